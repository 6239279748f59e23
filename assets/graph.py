"""What an asset is made from: a source to observe, or a step to carry out. Neither knows of Dagster."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from explain_eval.scoring.sets import short_hash
from explain_eval.warehouse.schema import Table
from explain_eval.warehouse.store import Write

if TYPE_CHECKING:
    from explain_eval.assets.workspace import Workspace

Fact = str | int | float | bool
_PACKAGES = Path(__file__).resolve().parents[1]


@dataclass(frozen=True, eq=False)
class Source:
    """Something outside the pipeline. `content` gives JSON that changes just when it does."""

    name: str
    group: str
    doc: str
    content: Callable[["Workspace"], object]


@dataclass(frozen=True)
class Check:
    """A blocking check stops every step after its own, paid calls among them."""

    name: str
    doc: str
    blocking: bool = True
    remedy: str = "This is a fault in explain-eval; please report it."


@dataclass(frozen=True)
class Output:
    """A step's rows to store, each check's problems, and facts to show.

    A step that stores its own rows gives the hash of what it holds as `version`.
    """

    writes: Sequence[Write] = ()
    problems: Mapping[str, Sequence[str]] = field(default_factory=dict)
    facts: Mapping[str, Fact] = field(default_factory=dict)
    version: str = ""


@dataclass(frozen=True, eq=False)
class Step:
    """One asset. `code` globs the project files that decide its output.

    A step's output depends on its `deps` and `code` alone, and is built again only when they change. A step
    that has `due` instead adds to the home's history: it stores its own rows, and `due` says if any are owed.
    """

    name: str
    group: str
    doc: str
    deps: tuple["Source | Step", ...]
    code: tuple[str, ...]
    tables: tuple[Table, ...]
    build: Callable[["Workspace"], Output]
    checks: tuple[Check, ...] = ()
    suite: str | None = None
    due: Callable[["Workspace"], bool] | None = None

    @cached_property
    def code_version(self) -> str:
        return code_hash(self.code)


@lru_cache
def code_hash(patterns: tuple[str, ...]) -> str:
    return short_hash(file_hashes(path for pattern in patterns for path in _PACKAGES.glob(pattern)))


def file_hashes(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """Each file's name and content hash. Where it lies, and when it was touched, do not count."""
    return sorted((path.name, _file_hash(path, path.stat().st_ctime_ns)) for path in paths)


@lru_cache(maxsize=4096)
def _file_hash(path: Path, changed_ns: int) -> str:
    """`changed_ns` is here for the cache, which spares the daemon reading every file on every tick."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
