"""Filling a data folder from public sources, and the manifest that says where each file came from."""

import datetime as dt
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from explain_eval.errors import UserError
from explain_eval.intake.downloads import download, failure, new_client
from explain_eval.intake.header import Header
from explain_eval.intake.sources import Source
from explain_eval.intake.table_format import TableFormat
from explain_eval.intake.tables import open_tables

MANIFEST = "manifest.json"


class Fetched(BaseModel):
    """One file's entry in the manifest. A month that had not ended is not `complete`."""

    model_config = ConfigDict(frozen=True)

    source: str
    fetched_at: dt.datetime
    sha256: str
    complete: bool


_ENTRIES = TypeAdapter(dict[str, Fetched])


def fetch_sources(sources: Sequence[Source], folder: Path, tell: Callable[[str], None]) -> int:
    """Download what `folder` lacks, and return how many files that was.

    Files are checked beside the folder and then renamed into it, so it never holds a partial download,
    and is not even made until there is a file for it.
    """
    downloaded = 0
    try:
        entries = _read_manifest(folder / MANIFEST)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with new_client() as client, TemporaryDirectory(prefix=".fetch-", dir=folder.parent) as scratch:
            for number, source in enumerate(sources, 1):
                key, target = source.path.as_posix(), folder / source.path
                if _is_current(entries.get(key), target):
                    continue
                tell(f"[{number}/{len(sources)}] {target.name}")
                staged = Path(scratch, target.name)
                entries[key] = _fetch(client, source, staged, tell)
                _move(staged, target)
                manifest = Path(scratch, MANIFEST)
                manifest.write_bytes(_ENTRIES.dump_json(entries, indent=2))
                _move(manifest, folder / MANIFEST)
                downloaded += 1
    except OSError as error:
        raise UserError(f"Cannot write to {folder} ({error.strerror}); choose another --home") from None
    return downloaded


def _read_manifest(path: Path) -> dict[str, Fetched]:
    try:
        return _ENTRIES.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError:
        raise UserError(f"{path} is damaged; delete it, and fetch will download every file again") from None


def _is_current(entry: Fetched | None, file: Path) -> bool:
    return entry is not None and entry.complete and file.exists() and _sha256(file) == entry.sha256


def _fetch(client: httpx2.Client, source: Source, staged: Path, tell: Callable[[str], None]) -> Fetched:
    download(client, source.url, staged, tell)
    complete = _check(source, staged)
    if not complete:
        tell("  the month is not complete yet; the next fetch will get it again")
    now = dt.datetime.now(dt.UTC).replace(microsecond=0)
    return Fetched(source=source.url, fetched_at=now, sha256=_sha256(staged), complete=complete)


def _check(source: Source, file: Path) -> bool:
    """Refuse what is not the expected table, such as an error page. Return whether it is complete."""

    def positions(header: Header) -> list[int]:
        return [header.require(name, name) for name in source.columns]

    try:
        table = next(open_tables(file, TableFormat(), positions))
        first_column = table.read(*table.layout)[table.layout[0]]
    except UserError:
        raise failure(source.url, f"the answer is not a whole table of {', '.join(source.columns)}") from None
    if not len(first_column):
        raise failure(source.url, "the table has no rows")
    return source.final_stamp is None or bool(first_column.matches(f"^{source.final_stamp}").any())


def _move(staged: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(target)


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
