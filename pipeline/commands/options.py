"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ERROR_EXIT = 2
DEFAULT_HOME = Path("results")

HomeOption = Annotated[
    Path,
    typer.Option("--home", envvar="EXPLAIN_EVAL_HOME", metavar="DIR", help="Folder that holds the results."),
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
