"""The Parquet store: files that never change, and a manifest that says which of them are live.

Replacing a Parquet file breaks any query that is reading it. So a commit adds new files and then swaps the
manifest, which notes when each file came and went. The views pick the files that were live when their query
began; retired files stay long enough for such queries to finish.
"""

import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse.schema import Table

FORMAT_VERSION = 2
RETIRED_SECONDS = 600
# Of a table that is written often, only this many retired files stay that long. The others go sooner.
RETIRED_KEPT, RETIRED_LEAST_SECONDS = 8, 30
# A write folds in the table's files under this size, so that small files never pile up.
SMALL_FILE_BYTES = 1_000_000
SMALL_FILE_ROWS = 20_000
_BATCH_ROWS = 5_000
# Sorts first, so DuckDB takes the columns from it, and the table's glob is never empty.
EMPTY_FILE = "0.parquet"


class Part(BaseModel):
    table: str
    file: str
    small: bool
    since: float
    until: float | None = None


class Stamp(BaseModel):
    """What a step's stored output was computed from, and the hash of its content, and facts to show."""

    inputs: str
    version: str
    facts: dict[str, str | int | float | bool] = {}


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    committed_at: float = 0
    parts: list[Part] = []
    stamps: dict[str, Stamp] = {}

    def live(self, table: Table) -> list[Part]:
        return [part for part in self.parts if part.table == table.name and part.until is None]

    def drop_expired(self, now: float) -> list[Part]:
        """Forget the retired files that no query should still be reading, and return them."""
        expired, newer = {}, Counter[str]()
        for until, part in sorted(((p.until, p) for p in self.parts if p.until), key=lambda pair: -pair[0]):
            newer[part.table] += 1
            if now - until > (
                RETIRED_SECONDS if newer[part.table] <= RETIRED_KEPT else RETIRED_LEAST_SECONDS
            ):
                expired[part.file] = part
        self.parts = [part for part in self.parts if part.file not in expired]
        return list(expired.values())


@dataclass(frozen=True)
class Write:
    """Rows for a table, with `constants` for the columns that are the same in all of them.

    They replace the `whole` table, or the rows that match every column of `where`; else they are added.
    """

    table: Table
    rows: pa.Table
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    whole: bool = False
    constants: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def conformed(self) -> pa.Table:
        schema, count = self.table.schema, self.rows.num_rows
        columns = [
            pa.repeat(self.constants[name], count) if name in self.constants else self.rows[name]
            for name in schema.names
        ]
        return pa.table(columns, names=schema.names).cast(schema)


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
        self._locks: dict[str, FileLock] = {}

    def exists(self) -> bool:
        return self._manifest.exists()

    def manifest(self) -> Manifest:
        if not self.exists():
            return Manifest()
        try:
            manifest = Manifest.model_validate_json(self._manifest.read_bytes())
        except ValidationError:
            raise UserError(f"{self._manifest} is damaged; restore it, or use another --home.") from None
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
            for file in [stack.enter_context(pq.ParquetFile(self._path(part))) for part in parts]:
                matches, start = _matches(file, where), 0
                if matches is not None and not pc.any(matches).as_py():
                    continue
                for batch in _batches(file, _schema_of(table, columns)):
                    yield batch if matches is None else batch.filter(matches.slice(start, len(batch)))
                    start += len(batch)

    def commit(self, *writes: Write, stamps: Mapping[str, Stamp] | None = None) -> Manifest:
        """Apply all the writes or none, and give the result. Give at most one write for a table."""
        with self._editing() as manifest:
            changes = [self._write(manifest, write) for write in writes]
            # Taken after the files are in place: a query that begins later is sure to list them.
            now = max(time.time(), manifest.committed_at)
            for added, retired in changes:
                manifest.parts += [part.model_copy(update={"since": now}) for part in added]
                for part in retired:
                    part.until = now
            manifest.committed_at = now
            manifest.stamps.update(stamps or {})
        return manifest

    def prepare(self, tables: Sequence[Table]) -> None:
        """Make the home, or add this release's tables and columns to it. Old rows get nulls."""
        with self._editing() as manifest:
            for table in tables:
                path = self.home / "tables" / table.name / EMPTY_FILE
                for part in [part for part in manifest.parts if part.table == table.name]:
                    self._widen(part, table)
                if not path.exists() or pq.read_schema(path).names != table.schema.names:
                    _save(table.schema.empty_table(), path)

    def _widen(self, part: Part, table: Table) -> None:
        """DuckDB needs the same columns in all of a table's files, retired ones included."""
        with pq.ParquetFile(self._path(part)) as file:
            if set(table.schema.names) <= set(file.schema_arrow.names):
                return
            with (
                replacing(self._path(part)) as scratch,
                pq.ParquetWriter(scratch, table.schema, compression="zstd") as writer,
            ):
                for batch in _batches(file, table.schema):
                    writer.write_batch(batch)

    @contextmanager
    def _editing(self) -> Iterator[Manifest]:
        with self.lock("store"):
            manifest = self.manifest()
            yield manifest
            manifest.format_version = FORMAT_VERSION
            expired = manifest.drop_expired(time.time())
            with replacing(self._manifest) as scratch:
                scratch.write_text(manifest.model_dump_json())
            for part in expired:
                self._path(part).unlink(missing_ok=True)

    def _write(self, manifest: Manifest, write: Write) -> tuple[list[Part], list[Part]]:
        """Save one write's files. Returns the parts to add and the parts to retire."""
        added, retired, small = [], [], []
        for part in manifest.live(write.table):
            if write.whole:
                retired.append(part)
                continue
            with pq.ParquetFile(self._path(part)) as file:
                matches = _matches(file, write.where)
                hit = matches is not None and pc.any(matches).as_py()
                if hit or (part.small and write.rows.num_rows):
                    retired.append(part)
                    kept = pa.Table.from_batches(_batches(file, write.table.schema), write.table.schema)
                    kept = kept.filter(pc.invert(matches)) if hit else kept
                    if part.small or kept.nbytes < SMALL_FILE_BYTES:
                        small.append(kept)
                    else:
                        added.append(self._add(write.table, kept))
        rows = pa.concat_tables([*small, write.conformed])
        if rows.num_rows:
            added.append(self._add(write.table, rows))
        return added, retired

    def _add(self, table: Table, rows: pa.Table) -> Part:
        part = Part(table=table.name, file=f"{uuid.uuid4().hex}.parquet", small=False, since=0)
        _save(rows, self._path(part))
        part.small = rows.num_rows < SMALL_FILE_ROWS and self._path(part).stat().st_size < SMALL_FILE_BYTES
        return part

    def _path(self, part: Part) -> Path:
        return self.home / "tables" / part.table / part.file


def _schema_of(table: Table, columns: Sequence[str]) -> pa.Schema:
    return pa.schema([table.schema.field(name) for name in columns])


def _batches(file: pq.ParquetFile, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """The file's rows, with nulls for a column that was added after the file was written."""
    stored = set(file.schema_arrow.names)
    for batch in file.iter_batches(_BATCH_ROWS, columns=[name for name in schema.names if name in stored]):
        columns = [batch[f.name] if f.name in stored else pa.nulls(len(batch), f.type) for f in schema]
        yield pa.record_batch(columns, schema=schema)


def _matches(file: pq.ParquetFile, where: Mapping[str, str | Sequence[str]]) -> pa.Array | None:
    matches = None
    for name, wanted in where.items():
        values = pa.array([wanted] if isinstance(wanted, str) else wanted, pa.string())
        batches = _batches(file, pa.schema([(name, pa.string())]))
        match = pa.concat_arrays([pc.is_in(batch[name], value_set=values) for batch in batches])
        matches = match if matches is None else pc.and_(matches, match)
    return matches


def _save(rows: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        pq.write_table(rows, scratch, compression="zstd")
