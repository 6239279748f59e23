"""The Parquet store: files that never change, and a manifest that says which of them are live.

Replacing a Parquet file breaks any query that is reading it. So a commit adds new files and then swaps the
manifest, which notes when each file came and went. The views pick the files that were live when their query
began; retired files stay long enough for such queries to finish.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock
from pydantic import ValidationError

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse.manifest import FORMAT_VERSION, Manifest, Part, Stamp, checksum
from explain_eval.warehouse.schema import Table

# A write folds in the table's files under this size, so that small files never pile up.
SMALL_FILE_BYTES = 1_000_000
SMALL_FILE_ROWS = 20_000
_BATCH_ROWS, _BATCH_BYTES = 5_000, 2_000_000
# Sorts first, so DuckDB takes the columns from it, and the table's glob is never empty.
EMPTY_FILE = "0.parquet"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Write:
    """Rows for a table, with `constants` for the columns that are the same in all of them.

    They replace the `whole` table, or the rows that match every column of `where`; else they are added.
    `more` makes further rows as they are saved, so that they need never be in memory together.
    """

    table: Table
    rows: pa.Table
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    whole: bool = False
    constants: Mapping[str, object] = field(default_factory=dict)
    more: Callable[[], Iterable[pa.Table]] | None = None

    @cached_property
    def conformed(self) -> pa.Table:
        schema, count = self.table.schema, self.rows.num_rows
        columns = [
            pa.repeat(self.constants[name], count) if name in self.constants else self.rows[name]
            for name in schema.names
        ]
        return pa.table(columns, names=schema.names).cast(schema)

    def parts(self) -> Iterator[pa.Table]:
        """All the rows, as the table has them."""
        yield self.conformed
        for rows in self.more() if self.more else ():
            yield replace(self, rows=rows).conformed

    @classmethod
    def packed(cls, table: Table, parts: Iterable[pa.Table], **others: Any) -> "Write":
        """Holds all but the first of `parts` compressed, which takes a fifth of the memory for snapshots."""
        rest = iter(parts)
        first, packs = next(rest), list(map(_pack, rest))
        return cls(table, first, more=partial(map, _unpack, packs) if packs else None, **others)


def _pack(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write(rows)
    return bytes(sink.getvalue())


def _unpack(pack: bytes) -> pa.Table:
    return pa.ipc.open_stream(pack).read_all()


class Store:
    """The tables of one home. Given `as_of`, it reads them as that manifest had them."""

    def __init__(self, home: Path, as_of: Manifest | None = None) -> None:
        self.home = home.resolve()
        # DuckDB reads ? and \ as syntax. Dagster reads [ as a pattern, and then misses its settings.
        if odd := set("?\\[") & set(str(self.home)):
            raise UserError(
                f"A home's path cannot hold {min(odd)}, as {self.home} does. Give another with --home."
            )
        self._as_of = as_of
        self._manifest = self.home / "manifest.json"
        self._spare = self.home / "tables" / "manifest.spare.json"
        self._locks: dict[str, FileLock] = {}

    def exists(self) -> bool:
        written = (path for path in self.home.glob("tables/*/*.parquet") if path.name != EMPTY_FILE)
        return self._manifest.exists() or self._spare.exists() or any(written)

    def manifest(self) -> Manifest:
        if not self.exists():
            return Manifest(parts=[])
        manifest = _read_manifest(self._manifest) or _read_manifest(self._spare)
        if manifest is None:
            state = "damaged" if self._manifest.exists() else "missing"
            raise UserError(
                f"{self._manifest} is {state}, and it says which files hold the results. "
                "Restore it from a backup, or have `explain-eval repair` work it out from the files."
            )
        if manifest.format_version > FORMAT_VERSION:
            raise UserError(
                f"{self.home} holds results in format {manifest.format_version}, and this release reads "
                f"up to {FORMAT_VERSION}; upgrade explain-eval."
            )
        return manifest

    def lock(self, name: str) -> FileLock:
        """A lock across processes, freed when its holder dies. One thread may take it again."""
        (self.home / "locks").mkdir(parents=True, exist_ok=True)
        return self._locks.setdefault(name, FileLock(self.home / "locks" / f"{name}.lock"))

    def read(
        self, table: Table, columns: Sequence[str] | None = None, **where: str | Sequence[str]
    ) -> pa.Table:
        """The rows in which each column of `where` has the value, or one of the values, given."""
        names = list(columns or table.schema.names)
        return pa.Table.from_batches(self.scan(table, names, **where), _schema_of(table, names))

    def scan(
        self, table: Table, columns: Sequence[str], **where: str | Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        """As `read`, a few thousand rows at a time."""
        with ExitStack() as stack:
            # Opened at once, so that a slow scan outlasts their retirement.
            parts = (self._as_of or self.manifest()).live(table)
            for file in [stack.enter_context(pq.ParquetFile(self.path(part))) for part in parts]:
                matches, batches = _matches(file, where), _batches(file, _schema_of(table, columns))
                if matches is None:
                    yield from batches
                elif pc.any(matches).as_py():
                    yield from _filtered(batches, matches)

    def commit(self, *writes: Write, stamps: Mapping[str, Stamp] | None = None) -> Manifest:
        """Apply all the writes or none, and give the result. Give at most one write for a table."""
        with self._editing() as manifest:
            changes = [self._write(manifest, write) for write in writes]
            # Taken after the files are in place: a query that begins later is sure to list them.
            now = max(time.time(), manifest.committed_at + 1e-5)
            for added, retired in changes:
                manifest.parts += [part.model_copy(update={"since": now}) for part in added]
                for part in retired:
                    part.until = now
            manifest.committed_at = now
            manifest.stamps.update(stamps or {})
        return manifest

    def prepare(self, tables: Sequence[Table]) -> None:
        """Make the home, or add this release's tables and columns to it. Old rows get nulls.

        DuckDB needs the same columns in all of a table's files, so retired ones that lack any are removed.
        """
        with self._editing() as manifest:
            for table in tables:
                self.prepare_empty_file(table)
                for part in [part for part in manifest.parts if part.table == table.name]:
                    if set(table.schema.names) <= set(_column_names(self.path(part))):
                        continue
                    if part.until is None:
                        with pq.ParquetFile(self.path(part)) as file:
                            wider = self._add(table, _batches(file, table.schema))
                        manifest.parts.append(wider.model_copy(update={"since": part.since}))
                    manifest.forget([part])

    def prepare_empty_file(self, table: Table) -> None:
        path = self.home / "tables" / table.name / EMPTY_FILE
        if _column_names(path) != table.schema.names:
            _save([], table.schema, path)

    def damaged(self) -> list[Part]:
        """The live files that are missing, or are not as they were written."""
        suspects = [part for part in self.manifest().parts if part.until is None and not self._is_whole(part)]
        # Another process may have replaced one meanwhile.
        return [part for part in suspects if part in self.manifest().parts]

    def drop(self, parts: list[Part], with_table: Table) -> None:
        """Give up these files, and every stamp and all of `with_table`, which may vouch for their rows."""
        with self._editing() as manifest:
            for part in parts:
                self._set_aside(self.path(part))
            manifest.forget([*parts, *(part for part in manifest.live(with_table) if part not in parts)])
            manifest.stamps.clear()

    def recover(self) -> None:
        """Put back a lost manifest from its spare, and set aside the files of a commit that never ended."""
        with self.lock("store"):
            main, spare = _read_manifest(self._manifest), _read_manifest(self._spare)
            manifest = self.manifest()
            if spare and (main is None or main.committed_at < spare.committed_at):
                self._save_manifest(manifest := spare)
                _log.warning(
                    "%s was missing, damaged or behind, and its spare has replaced it.", self._manifest
                )
            listed = {EMPTY_FILE, *(part.file for part in manifest.parts)}
            for path in list(self.home.glob("tables/*/*.parquet")):
                if path.name not in listed:
                    self._set_aside(path)

    def has_lost_manifest(self) -> bool:
        return self.exists() and not (_read_manifest(self._manifest) or _read_manifest(self._spare))

    def salvage(self, keys: Mapping[Table, Sequence[str]]) -> None:
        """Make a manifest from the files. Of the rows with one key, those of the newest file count.

        Retired files cannot be told from live ones, so each table is written anew, and `recover` then sets
        the old files aside. One that cannot be read is listed as it is, and so shows as damaged.
        """
        now = time.time()
        manifest = Manifest(parts=[], committed_at=now)
        with self.lock("store"):
            for table, key in keys.items():
                paths = [p for p in self.home.glob(f"tables/{table.name}/*.parquet") if p.name != EMPTY_FILE]
                whole = sorted(filter(_column_names, paths), key=lambda path: -path.stat().st_mtime_ns)
                manifest.parts += [
                    Part(table=table.name, file=path.name, small=False, since=now)
                    for path in paths
                    if path not in whole
                ]
                if whole:
                    manifest.parts.append(self._add(table, _newest_rows(whole, table, key)))
            self._save_manifest(manifest)

    def _is_whole(self, part: Part) -> bool:
        path = self.path(part)
        if not _column_names(path):
            return False
        # Only a file that was touched after its commit is worth reading through.
        return part.checksum is None or path.stat().st_mtime <= part.since or checksum(path) == part.checksum

    def _set_aside(self, path: Path) -> None:
        """Not deleted, since it may be the last trace of calls that were paid for."""
        if path.exists():
            (self.home / "set-aside").mkdir(exist_ok=True)
            path.rename(self.home / "set-aside" / f"{path.parent.name}-{path.name}")

    @contextmanager
    def _editing(self) -> Iterator[Manifest]:
        with self.lock("store"):
            manifest = self.manifest()
            if not self.exists():
                # Files with no manifest mean damage, so a new home gets its manifest first.
                self._save_manifest(manifest)
            before = list(manifest.parts)
            yield manifest
            manifest.format_version = FORMAT_VERSION
            manifest.drop_expired(time.time())
            self._save_manifest(manifest)
            listed = {part.file for part in manifest.parts}
            for part in before:
                if part.file not in listed:
                    self.path(part).unlink(missing_ok=True)

    def _save_manifest(self, manifest: Manifest) -> None:
        """The spare comes first, so that it is never the older."""
        self._spare.parent.mkdir(exist_ok=True)
        for path in (self._spare, self._manifest):
            with replacing(path) as scratch:
                scratch.write_text(manifest.model_dump_json())

    def _write(self, manifest: Manifest, write: Write) -> tuple[list[Part], list[Part]]:
        """Save one write's files. Returns the parts to add and the parts to retire."""
        added, retired, small = [], [], list[pa.RecordBatch]()
        for part in manifest.live(write.table):
            if write.whole:
                retired.append(part)
                continue
            with pq.ParquetFile(self.path(part)) as file:
                matches = _matches(file, write.where)
                hit = matches is not None and pc.any(matches).as_py()
                if hit or (part.small and write.rows.num_rows):
                    retired.append(part)
                    kept = _batches(file, write.table.schema)
                    if hit:
                        kept = _filtered(kept, pc.invert(matches))
                    if part.small:
                        small += kept
                    elif not pc.all(matches).as_py():
                        added.append(self._add(write.table, kept))
        parts = write.parts()
        rows = pa.concat_tables([pa.Table.from_batches(small, write.table.schema), next(parts)])
        if rows.num_rows or write.more:
            added.append(self._add(write.table, chain([rows], parts)))
        return added, retired

    def _add(self, table: Table, batches: Iterable[pa.Table | pa.RecordBatch]) -> Part:
        part = Part(table=table.name, file=f"{uuid.uuid4().hex}.parquet", small=False, since=0)
        path = self.path(part)
        rows = _save(batches, table.schema, path)
        part.small = rows < SMALL_FILE_ROWS and path.stat().st_size < SMALL_FILE_BYTES
        part.checksum = checksum(path)
        return part

    def path(self, part: Part) -> Path:
        return self.home / "tables" / part.table / part.file


def _schema_of(table: Table, columns: Sequence[str]) -> pa.Schema:
    return pa.schema([table.schema.field(name) for name in columns])


def _batches(file: pq.ParquetFile, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """The file's rows, with nulls for a column that was added after the file was written."""
    stored = set(file.schema_arrow.names)
    size, names = _BATCH_ROWS, [name for name in schema.names if name in stored]
    if file.num_row_groups and "snapshot" in names:
        group = file.metadata.row_group(0)
        size = min(size, 1 + _BATCH_BYTES * group.num_rows // (1 + group.total_byte_size))
    for batch in file.iter_batches(size, columns=names):
        columns = [batch[f.name] if f.name in stored else pa.nulls(len(batch), f.type) for f in schema]
        yield pa.record_batch(columns, schema=schema)


def _filtered(batches: Iterable[pa.RecordBatch], keep: pa.Array) -> Iterator[pa.RecordBatch]:
    start = 0
    for batch in batches:
        yield batch.filter(keep.slice(start, len(batch)))
        start += len(batch)


def _newest_rows(newest_first: Sequence[Path], table: Table, key: Sequence[str]) -> Iterator[pa.RecordBatch]:
    owners: dict[tuple[object, ...], Path] = {}
    for path in newest_first:
        with pq.ParquetFile(path) as file:
            for batch in _batches(file, table.schema):
                keys = zip(*batch.select(key).to_pydict().values(), strict=True)
                yield batch.filter([owners.setdefault(each, path) is path for each in keys])


def _matches(file: pq.ParquetFile, where: Mapping[str, str | Sequence[str]]) -> pa.Array | None:
    matches = None
    for name, wanted in where.items():
        values = pa.array([wanted] if isinstance(wanted, str) else wanted, pa.string())
        batches = _batches(file, pa.schema([(name, pa.string())]))
        match = pa.concat_arrays([pc.is_in(batch[name], value_set=values) for batch in batches])
        matches = match if matches is None else pc.and_(matches, match)
    return matches


def _save(batches: Iterable[pa.Table | pa.RecordBatch], schema: pa.Schema, path: Path) -> int:
    """Returns the number of rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = 0
    with replacing(path) as scratch, pq.ParquetWriter(scratch, schema, compression="zstd") as writer:
        for batch in filter(len, batches):
            writer.write(batch)
            rows += len(batch)
    return rows


def _column_names(path: Path) -> list[str]:
    """None at all for a file that is missing or cut short."""
    with suppress(FileNotFoundError), path.open("rb") as file, suppress(OSError, ValueError):
        return list(pq.read_schema(file).names)
    return []


def _read_manifest(path: Path) -> Manifest | None:
    with suppress(FileNotFoundError, ValidationError):
        return Manifest.model_validate_json(path.read_bytes())
    return None
