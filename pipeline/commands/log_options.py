"""Options that say how a file of logged replies is written, for `score` and `import`."""

from pathlib import Path
from typing import Annotated

import typer

LogArgument = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        readable=False,
        help="JSON Lines, a JSON array, CSV, xlsx or Parquet; a folder of them; or - for stdin.",
    ),
]
SnapshotColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="Column of the data, if not snapshot. Dots lead into JSON.")
]
ReplyColumn = Annotated[str | None, typer.Option(metavar="NAME", help="Column of the reply, if not reply.")]
IdColumn = Annotated[str | None, typer.Option(metavar="NAME", help="Column of the row's id, if not id.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The text's encoding, if not UTF-8.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The one sheet of a workbook to read.")]
