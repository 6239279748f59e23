"""`explain-eval init`."""

from pathlib import Path
from typing import Annotated

import typer

from explain_eval.errors import UserError

_SETTINGS = "explain-eval.toml"
_FILES = (_SETTINGS, "invoice/prompt.md", "invoice/schema.json", "invoice/snapshots.jsonl", "invoice/hook.py")


def init(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path()) -> None:
    """Write commented settings and a small example suite that explains invoices.

    A file that is already there is left as it is.
    """
    written = [name for name in _FILES if _write_if_absent(name, folder)]
    for name in _FILES:
        typer.echo(f"{'wrote' if name in written else 'kept '} {folder / name}")
    if _SETTINGS not in written:
        typer.echo(
            "\nYour settings were kept. If they lack [suites.invoice], run `explain-eval init example` "
            f"and copy that section from example/{_SETTINGS}."
        )
    where = "" if folder == Path() else f", in {folder}"
    typer.echo(f"\nNext{where}: explain-eval run --suite invoice")


def _write_if_absent(name: str, folder: Path) -> bool:
    content = (Path(__file__).parents[1] / "starter" / name).read_bytes()
    target = folder / name
    if target.exists() or target.is_symlink():
        return False
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}; choose another folder.") from error
    return True
