"""Opening the warehouse from Python."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from explain_eval.pipeline.commands.options import home_and_settings
from explain_eval.warehouse import views


def connect(home: str | Path | None = None) -> DuckDBPyConnection:
    """A read-only connection to a home's views. By default, to the home that the commands use."""
    return views.connect(home_and_settings(home, None)[0])
