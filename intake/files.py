"""From paths to bytes: which files in a folder or a zip hold tables, and their content."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from explain_eval.errors import UserError
from explain_eval.intake.limits import MAX_ZIP_DEPTH, check_bytes

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".zip")
# Hidden files, and the lock file that Excel keeps beside an open workbook.
_IGNORED_PREFIXES = (".", "~$")


@dataclass(frozen=True)
class Content:
    """One file's bytes. `source` names it in messages; `suffix` is in lower case."""

    source: str
    suffix: str
    data: bytes


def table_files(path: Path) -> list[Path]:
    """A file itself, or the tables directly inside a folder, by name."""
    if not path.exists():
        raise UserError(f"{path} does not exist; check the path")
    if not path.is_dir():
        return [path]
    try:
        files = sorted(file for file in path.iterdir() if _is_table(file) and not file.is_dir())
    except OSError as error:
        raise _unreadable(path, error) from None
    if not files:
        raise UserError(f"{path} holds no {_suffix_list()} file; name the folder that has them, or a file")
    return files


def contents(path: Path) -> Iterator[Content]:
    """The file's content, or that of each table inside it if it is a zip."""
    try:
        check_bytes(str(path), path.stat().st_size)
        content = Content(str(path), path.suffix.lower(), path.read_bytes())
    except OSError as error:
        raise _unreadable(path, error) from None
    unpacked_bytes = 0

    def unpack(packed: Content, depth: int) -> Iterator[Content]:
        nonlocal unpacked_bytes
        if packed.suffix != ".zip":
            yield packed
            return
        if depth == MAX_ZIP_DEPTH:
            raise UserError(f"{packed.source}: zips are nested more than {MAX_ZIP_DEPTH} deep; unpack it")
        try:
            with zipfile.ZipFile(io.BytesIO(packed.data)) as archive:
                members = [info for info in archive.infolist() if _is_table(PurePath(info.filename))]
                if not members:
                    raise UserError(f"{packed.source} holds no {_suffix_list()} file; check the zip")
                unpacked_bytes += sum(info.file_size for info in members)
                check_bytes(f"{path}, unpacked,", unpacked_bytes)
                for info in members:
                    yield from unpack(_member(packed.source, archive, info), depth + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise UserError(
                f"{packed.source} cannot be unzipped ({error}); get it again or unpack it"
            ) from None

    yield from unpack(content, 0)


def _member(source: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Content:
    # Only these two methods stop at the size asked for, so only with them does the limit hold.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("it uses a compression method other than deflate")
    with archive.open(info) as member:
        data = member.read(info.file_size)
    return Content(f"{source}, member {info.filename!r}", PurePath(info.filename).suffix.lower(), data)


def _is_table(path: PurePath) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES and not path.name.startswith(_IGNORED_PREFIXES)


def _suffix_list() -> str:
    return f"{', '.join(_TABLE_SUFFIXES[:-1])} or {_TABLE_SUFFIXES[-1]}"


def _unreadable(path: Path, error: OSError) -> UserError:
    return UserError(f"{path} cannot be read ({error.strerror}); check the path and its permissions")
