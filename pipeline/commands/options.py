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
ReaderOption = Annotated[
    str | None,
    typer.Option(
        metavar="SPEC",
        help="A model that lists each reply's claims for the code to check, at the cost of a call. "
        "By default the suite's setting, or else rules, which is free and offline.",
    ),
]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Spend without asking. Outside a terminal, give this or a cap.")
]
BatchOption = Annotated[bool, typer.Option("--batch", help="Use the providers' batch APIs.")]
ReadingCallsOption = Annotated[int | None, typer.Option(metavar="N", help="Cap on this command's readings.")]
ReadingCostOption = Annotated[
    float | None, typer.Option(metavar="USD", help="Cap on the cost of this command's readings.")
]


def home_and_settings(home: str | Path | None, settings: str | Path | None) -> tuple[Path, Path | None]:
    """The defaults of the two options above, for callers in Python."""
    home = home or os.environ.get("EXPLAIN_EVAL_HOME") or DEFAULT_HOME
    settings = settings or os.environ.get("EXPLAIN_EVAL_SETTINGS")
    return Path(home).expanduser().resolve(), Path(settings).expanduser().resolve() if settings else None
