"""From paths to bytes: which files in a folder or a zip hold tables, and their content."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Self, cast

from explain_eval.errors import UserError
from explain_eval.intake import limits
from explain_eval.intake.limits import MAX_ZIP_DEPTH, check_bytes
from explain_eval.intake.table_format import TableFormat

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".zip")
# Hidden files, and the lock file that Excel keeps beside an open workbook.
_IGNORED_PREFIXES = (".", "~$")
# UTF-16 that is read as UTF-8 has a NUL in every other place.
_UNDECODED = re.compile("[\udc80-\udcff]|\0.\0")


@dataclass(frozen=True)
class Content:
    """One file's bytes. `source` names it in messages; `suffix` is in lower case."""

    source: str
    suffix: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, source: str, suffix: str, data: bytes) -> Self:
        return cls(source, suffix, len(data), partial(io.BytesIO, data))

    def whole(self) -> bytes:
        check_bytes(self.source, self.size)
        with self.open() as file:
            return file.read()

    @contextmanager
    def text(self, fmt: TableFormat) -> Iterator[IO[str]]:
        """Bytes that are not text stay in it, for `undecoded` to find, so that they spoil only their row."""
        try:
            with io.TextIOWrapper(self.open(), fmt.encoding, "surrogateescape") as file:
                yield file
        except UnicodeError:
            raise UserError(f"{self.source}: {_not_text(fmt)}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{self.source} cannot be read ({error}); check it, or get it again") from None

    def lines(self, fmt: TableFormat) -> Iterator[str]:
        with self.text(fmt) as file:
            yield from file


def undecoded(text: str, fmt: TableFormat) -> str | None:
    """The complaint about text that holds bytes of another encoding."""
    is_plain = text.isascii() and "\0" not in text
    return None if is_plain or not _UNDECODED.search(text) else _not_text(fmt)


def table_files(path: Path, suffixes: Sequence[str] = TABLE_SUFFIXES) -> list[Path]:
    """A file itself, or the tables directly inside a folder, by name."""
    if not path.exists():
        raise UserError(f"{path} does not exist; check the path")
    if not path.is_dir():
        return [path]
    try:
        files = sorted(file for file in path.iterdir() if _is_table(file, suffixes) and not file.is_dir())
    except OSError as error:
        raise _unreadable(path, error) from None
    if not files:
        raise UserError(f"{path} holds no {_one_of(suffixes)} file; name the folder that has them, or a file")
    return files


def contents(path: Path, suffixes: Sequence[str] = TABLE_SUFFIXES) -> Iterator[Content]:
    """The file's content, or that of each table inside it if it is a zip."""
    try:
        with path.open("rb") as file:
            content = Content(str(path), path.suffix.lower(), path.stat().st_size, lambda: path.open("rb"))
            if not file.seekable():  # A pipe can be read only once.
                content = Content.of(content.source, content.suffix, file.read(limits.MAX_BYTES + 1))
                check_bytes(content.source, content.size)
    except OSError as error:
        raise _unreadable(path, error) from None
    if content.suffix == ".gz" and ".gz" in suffixes:
        content = replace(content, suffix=Path(path.stem).suffix.lower(), open=partial(_gunzipped, path))
    unpacked_bytes = 0

    def unpack(packed: Content, depth: int) -> Iterator[Content]:
        nonlocal unpacked_bytes
        if packed.suffix != ".zip":
            yield packed
            return
        if depth == MAX_ZIP_DEPTH:
            raise UserError(f"{packed.source}: zips are nested more than {MAX_ZIP_DEPTH} deep; unpack it")
        try:
            with zipfile.ZipFile(io.BytesIO(packed.whole())) as archive:
                members = [
                    info for info in archive.infolist() if _is_table(PurePath(info.filename), suffixes)
                ]
                if not members:
                    raise UserError(f"{packed.source} holds no {_one_of(suffixes)} file; check the zip")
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
    return Content.of(f"{source}, member {info.filename!r}", PurePath(info.filename).suffix.lower(), data)


def _gunzipped(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path))


def _is_table(path: PurePath, suffixes: Sequence[str]) -> bool:
    return path.suffix.lower() in suffixes and not path.name.startswith(_IGNORED_PREFIXES)


def _one_of(suffixes: Sequence[str]) -> str:
    return f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"


def _not_text(fmt: TableFormat) -> str:
    return (
        f"this is not {fmt.encoding} text; save it as UTF-8, "
        f"or give its encoding (such as cp1252 or utf-16) with {fmt.setting('encoding')}"
    )


def _unreadable(path: Path, error: OSError) -> UserError:
    return UserError(f"{path} cannot be read ({error.strerror}); check the path and its permissions")
