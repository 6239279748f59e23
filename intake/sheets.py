"""A sheet is a grid of text, not yet known to have a header: what each kind of file is turned into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from explain_eval.intake.columns import Integers

# How a footer begins: a summary, a credit or a count of rows.
NOTE = (
    r"(?i)^(#|©|(totals?|sum|average|mean|min|max|sources?|notes?|copyright|generated|exported|\d+ rows)\b)"
)


@dataclass(frozen=True)
class Row:
    """A row's cells, and the number of the line on which it ends."""

    line: int
    cells: Sequence[str]


@dataclass(frozen=True, eq=False)
class Body:
    """Some columns of the rows that are not blank, and those rows' line numbers."""

    columns: list[pa.StringArray]
    lines: Integers


class Sheet(Protocol):
    """One table's worth of a file."""

    @property
    def source(self) -> str: ...

    @property
    def separator(self) -> str | None: ...

    def top(self) -> Iterable[Row]:
        """The rows that could be the header."""

    def below(self, header: Row, positions: Sequence[int]) -> Body:
        """The columns at `positions`, under the header."""


def gather(rows: Iterable[Row], positions: Sequence[int]) -> Body:
    """Pick columns out of rows, one row at a time."""
    columns: list[list[str]] = [[] for _ in positions]
    lines = []
    for row in rows:
        if "".join(row.cells).strip():
            lines.append(row.line)
            for column, position in zip(columns, positions, strict=True):
                column.append(row.cells[position] if position < len(row.cells) else "")
    return Body([pa.array(column, pa.string()) for column in columns], np.array(lines, dtype=np.int64))
