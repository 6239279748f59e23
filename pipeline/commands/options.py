"""Options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

ERROR_EXIT = 2
DEFAULT_HOME = Path("results")


def _expanded(path: Path) -> Path:
    """A shell expands ~, but a .env file or a CI setting does not."""
    return path.expanduser()


HomeOption = Annotated[
    Path,
    typer.Option(
        "--home",
        envvar="EXPLAIN_EVAL_HOME",
        callback=_expanded,
        metavar="DIR",
        help="Folder that holds the results.",
    ),
]
SettingsOption = Annotated[
    Path | None,
    typer.Option(
        "--settings",
        envvar="EXPLAIN_EVAL_SETTINGS",
        metavar="FILE",
        help="Settings file. By default explain-eval.toml, if there is one here.",
    ),
]


def home_and_settings(home: str | Path | None, settings: str | Path | None) -> tuple[Path, Path | None]:
    """The defaults of the two options above, for callers in Python."""
    home = home or os.environ.get("EXPLAIN_EVAL_HOME") or DEFAULT_HOME
    settings = settings or os.environ.get("EXPLAIN_EVAL_SETTINGS")
    return Path(home).expanduser().resolve(), Path(settings).expanduser().resolve() if settings else None
