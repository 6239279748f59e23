"""The manifest: which of a home's Parquet files are live, and when each came and went."""

import zlib
from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from explain_eval.warehouse.schema import Table

FORMAT_VERSION = 2
RETIRED_SECONDS = 600
# Of a table that is written often, only this many retired files stay that long. The others go sooner.
RETIRED_KEPT, RETIRED_LEAST_SECONDS = 8, 30


class Part(BaseModel):
    """One file. Format 1 recorded no checksum."""

    table: str
    file: str
    small: bool
    since: float
    until: float | None = None
    checksum: int | None = None


class Stamp(BaseModel):
    """What a step's stored output was computed from, and the hash of its content, and facts to show."""

    inputs: str
    version: str
    facts: dict[str, str | int | float | bool] = {}


class Manifest(BaseModel):
    """`complete_since` gives, for a table, the earliest moment whose files are all still listed."""

    format_version: int = FORMAT_VERSION
    committed_at: float = 0
    parts: list[Part]
    complete_since: dict[str, float] = {}
    stamps: dict[str, Stamp] = {}

    def live(self, table: Table) -> list[Part]:
        return [part for part in self.parts if part.table == table.name and part.until is None]

    def drop_expired(self, now: float) -> None:
        """Forget the retired files that no query should still be reading."""
        expired, newer = [], Counter[str]()
        for until, part in sorted(((p.until, p) for p in self.parts if p.until), key=lambda pair: -pair[0]):
            newer[part.table] += 1
            if now - until > (
                RETIRED_SECONDS if newer[part.table] <= RETIRED_KEPT else RETIRED_LEAST_SECONDS
            ):
                expired.append(part)
        self.forget(expired)

    def forget(self, parts: list[Part]) -> None:
        for part in parts:
            self.parts.remove(part)
            self.complete_since[part.table] = max(self.complete_since.get(part.table, 0), part.until or 0)


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total
