"""The home's Dagster instance: one history for the command line and the UI."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import dagster as dg
from sqlalchemy.exc import DatabaseError

from explain_eval.assets.settings import Workers
from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse.store import Store

_POSTGRES = """
# Written anew at each start, from ../dagster.yaml. Edit that file.
storage:
  postgres:
    postgres_url:
      env: "{variable}"
"""
# A home of format 1 was given this, which discards the output of the UI's steps too.
_DISCARDING = """\
# Steps report through Dagster's event log. Capturing their output as well would hide `run`'s progress.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
# Captured, the steps' output would not reach the terminal that shows a command's progress.
_UNCAPTURED = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}


def open_instance(home: Path, workers: Workers | None) -> dg.DagsterInstance:
    folder = dagster_home(home, workers)
    overrides: dict[str, Any] = {} if workers else dict(_UNCAPTURED)
    if "storage:" not in (folder / "dagster.yaml").read_text():
        overrides["event_log_storage"] = {
            "module": "explain_eval.pipeline.event_log",
            "class": "OpenEventLog",
            "config": {"base_dir": str(folder / "history" / "runs")},
        }
    # Two processes that create Dagster's databases at once trip over each other.
    with Store(home).lock("dagster"), damage_named(folder):
        return dg.DagsterInstance.local_temp(str(folder), overrides=overrides)


@contextmanager
def damage_named(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, DatabaseError) as error:
        raise UserError(
            f"Dagster cannot use its history in {folder}: {getattr(error, 'orig', error)}. If it is damaged, "
            "delete history/ and schedules/ there. The results are kept elsewhere, and stay whole."
        ) from None


def dagster_home(home: Path, workers: Workers | None = None) -> Path:
    """The instance's folder. Its `dagster.yaml` is written once, and is then the user's to edit."""
    folder = Store(home).home / "dagster"
    folder.mkdir(parents=True, exist_ok=True)
    own = folder / "dagster.yaml"
    text = (own if own.exists() else files("explain_eval.pipeline") / "dagster.yaml").read_text()
    if not own.exists() or _DISCARDING in text:
        with replacing(own) as scratch:
            scratch.write_text(text.replace(_DISCARDING, ""))
    if workers is None:
        return folder
    # Workers cannot share SQLite. Theirs is a second instance, so the first is whole if they are given up.
    shared = folder / "workers"
    shared.mkdir(exist_ok=True)
    storage = _POSTGRES.format(variable=workers.database_url_env)
    with replacing(shared / "dagster.yaml") as scratch:
        scratch.write_bytes(own.read_bytes() + storage.encode())
    return shared
