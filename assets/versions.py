"""The one rule for staleness: an asset is current while all that it was built from has the same version.

Each stored asset has a stamp in the store's manifest, which lists the versions of its inputs and of the code.
Dagster supplies the inputs when it builds the asset. The stamps then answer without Dagster, so a command
with nothing to do never imports it, and paid calls do not rest on a history that a user may wipe.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import pyarrow as pa

from explain_eval.errors import UserError
from explain_eval.scoring.sets import SHOWN_DIGITS, short_hash
from explain_eval.warehouse.manifest import Stamp
from explain_eval.warehouse.schema import Table
from explain_eval.warehouse.store import Store, Write

Fact = str | int | float | bool
_HASHED_ROWS = 1_000
CODE = "code"
# An asset of the user's. Only Dagster can load it, so its version is known only while building from it.
UPSTREAM = "upstream"


@dataclass(frozen=True)
class Built:
    """An asset's rows, the problems that each of its checks found, and facts to show.

    An asset that streams its rows to the store has no `writes`, and says if it `changed` any.
    """

    writes: Sequence[Write] = ()
    problems: Mapping[str, Sequence[str]] = field(default_factory=dict)
    facts: Mapping[str, Fact] = field(default_factory=dict)
    changed: bool = True


@dataclass(frozen=True)
class Stamped:
    """What an asset hands to the IO manager. `built` is None when the stored rows are still current."""

    name: str
    stamp: Stamp
    built: Built | None


@dataclass(frozen=True)
class Stored:
    """An upstream asset, as the IO manager hands it on. `scan` is as the store's."""

    facts: Mapping[str, Fact]
    scan: Callable[..., Iterator[pa.RecordBatch]]

    def read(self, table: Table, **where: str) -> pa.Table:
        return pa.Table.from_batches(self.scan(table, table.schema.names, **where), table.schema)


@dataclass(frozen=True)
class Source:
    """An input that no asset builds. `content` gives JSON that changes just when the input does.

    The user's files are read once in a launch, so that an edit cannot change it halfway. A source that is
    `live` is a part of the home that the launch itself adds to.
    """

    content: Callable[[], object]
    live: bool = False


@cache
def code_version() -> str:
    """A hash of the whole installed package, so that no file that matters can be left out of it."""
    package = Path(__file__).parents[1]
    # In a checkout the folders are links, which `rglob` would not enter from above.
    files = [path for top in package.iterdir() for path in (top, *top.rglob("*")) if path.is_file()]
    return short_hash(
        {
            path.relative_to(package).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in files
            if "__pycache__" not in path.parts and not path.name.startswith(".")
        }
    )


def of_model(asset: str, model: str) -> str:
    """The name of one partition."""
    return f"{asset}[{model}]"


class Versions:
    """One launch's view of which assets are current. With `in_memory`, what it saves stays out of the home.

    Assets are read as they stood at the start, or as this launch left them, so another process cannot swap
    a set under it.
    """

    def __init__(self, store: Store, sources: Callable[[str], Source | None]) -> None:
        self._store = store
        self._source = sources
        self._source_versions: dict[str, str] = {}
        self._rehearsed: dict[str, Stamped] = {}
        self.reload()

    def reload(self, in_memory: bool = False) -> None:
        """Look at the home again. What was built in memory is kept, so that it need not be built twice."""
        manifest = self._store.manifest()
        self.in_memory = in_memory
        self._stamps = dict(manifest.stamps)
        self._at_start = Store(self._store.home, as_of=manifest)
        self._readers: dict[str, Callable[..., Iterator[pa.RecordBatch]]] = {}

    def version(self, name: str) -> str | None:
        """The hash of a source's content, or of a current asset's."""
        if name == CODE:
            return code_version()
        if source := self._source(name):
            if source.live or name not in self._source_versions:
                self._source_versions[name] = short_hash(source.content())
            return self._source_versions[name]
        return self._stamps[name].version if self.is_current(name) else None

    def is_current(self, name: str) -> bool:
        if not self.is_stored(name):
            return False
        stamp = self._stamps[name]
        if "file" in stamp.facts and not (self._store.home / str(stamp.facts["file"])).exists():
            return False
        try:
            return all(
                key == UPSTREAM or self.version(key) == then for key, then in json.loads(stamp.inputs).items()
            )
        except UserError:
            return False  # Building it will name the source that cannot be read.

    def is_stored(self, name: str) -> bool:
        """False after a failed build, and for a stamp of format 1, which does not list its inputs."""
        return name in self._stamps and self._stamps[name].inputs.startswith("{")

    def facts(self, name: str) -> Mapping[str, Fact]:
        return self._stamps[name].facts if name in self._stamps else {}

    def load(self, name: str) -> Stored:
        """Refusing what is out of date is how a failed check blocks later launches too."""
        if not self.is_current(name):
            raise _out_of_date(name)
        return Stored(self._stamps[name].facts, self._readers.get(name, self._at_start.scan))

    def build(
        self, name: str, inputs: Iterable[str], make: Callable[[], Built], *, upstream: str = "", always: bool
    ) -> Stamped:
        """Call `make`, unless the asset was built from these very inputs and need not `always` run."""
        versions = {each: self._input_version(each) for each in (CODE, *sorted(inputs))}
        listed = json.dumps(versions | ({UPSTREAM: upstream} if upstream else {}))
        if not always and self.is_current(name) and self._stamps[name].inputs == listed:
            return Stamped(name, self._stamps[name], None)
        if (rehearsed := self._rehearsed.pop(name, None)) and rehearsed.stamp.inputs == listed:
            return rehearsed
        built = make()
        for each, version in versions.items():
            # Stored under the hash of what the file held before, the rows would pass for current for ever.
            if (source := self._source(each)) and not source.live and short_hash(source.content()) != version:
                raise UserError(f"{each} changed while it was being read. Run again.")
        version = _content_hash(built.writes) if built.writes else short_hash([listed, built.facts])
        return Stamped(name, Stamp(inputs=listed, version=version, facts=dict(built.facts)), built)

    def save(self, result: Stamped) -> None:
        """Commit an asset's rows together with its stamp."""
        if result.built is None:
            return
        writes = result.built.writes
        self._stamps[result.name] = result.stamp
        if self.in_memory:
            self._rehearsed[result.name] = result
            self._readers[result.name] = partial(_scan, writes)
        else:
            manifest = self._store.commit(*writes, stamps={result.name: result.stamp})
            self._readers[result.name] = Store(self._store.home, as_of=manifest).scan

    def fail(self, name: str, findings: Sequence[Write] = ()) -> None:
        """Keep the earlier rows, but leave the asset stale even if its inputs change back."""
        failed = Stamp(inputs="", version="")
        self.save(Stamped(name, failed, Built(findings)))

    def store_findings(self) -> None:
        """Store what the checks that failed in memory found, and nothing else."""
        self.reload()
        for result in self._rehearsed.values():
            if result.built and result.built.writes and not result.stamp.inputs:
                self.save(result)

    def _input_version(self, name: str) -> str:
        if name == CODE or self._source(name):
            return str(self.version(name))
        if not self.is_stored(name):
            raise _out_of_date(name)
        return self._stamps[name].version


def _out_of_date(name: str) -> UserError:
    return UserError(f"{name} is missing or out of date. Materialize it too, with the assets above it.")


def _scan(
    writes: Sequence[Write], table: Table, columns: Sequence[str], **_: str
) -> Iterator[pa.RecordBatch]:
    for rows in next(write for write in writes if write.table is table).parts():
        yield from rows.select(columns).to_batches()


def _content_hash(writes: Sequence[Write]) -> str:
    digest = hashlib.sha256()
    for part in (part for write in writes for part in write.parts()):
        for start in range(0, len(part), _HASHED_ROWS):
            rows = part.slice(start, _HASHED_ROWS)
            # Copied, so that the bytes do not depend on how the table lay in memory.
            for batch in rows.take(pa.arange(0, len(rows))).combine_chunks().to_batches():
                digest.update(batch.serialize())
    return digest.hexdigest()[:SHOWN_DIGITS]
