"""A sheet is a grid of cells, not yet known to have a header: what each kind of file is turned into."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

# How a footer begins: a summary, a credit or a count of rows.
NOTE = (
    r"(?i)^(#|©|```|"
    r"(totals?|sum|average|mean|min|max|sources?|notes?|copyright|generated|exported|\d+ rows)\b)"
)
_TOTALS = re.compile(r"(?i)totals?:?")


class Row(NamedTuple):
    """A row's cells, and the number of the line on which it ends."""

    line: int
    cells: Sequence[str]


class Rows(NamedTuple):
    """Some columns of rows that follow each other, and the line on which each row starts."""

    lines: Sequence[int]
    columns: list[list[Any]]


class BadRow(NamedTuple):
    """A row that cannot be used. `problem` gives the cause and the remedy. Line 0 is the whole file."""

    source: str
    line: int
    problem: str

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.problem}" if self.line else self.problem


class Sheet(Protocol):
    """One table's worth of a file."""

    @property
    def source(self) -> str: ...

    @property
    def separator(self) -> str | None: ...

    def top(self) -> Iterable[Row | BadRow]:
        """The rows that could be the header, as text."""

    def below(self, header: Row, positions: list[int]) -> Iterable[Rows | BadRow]:
        """The cells at `positions` of each row under the header that is not blank.

        They are text, except in a workbook or Parquet.
        """


def is_footer(cells: Sequence[object]) -> bool:
    """A note by itself, or totals, which are blank under the columns that cannot be added up."""
    if len(cells) < 2 or not re.match(NOTE, first := str(cells[0])):
        return False
    rest = [cell_text(cell) for cell in cells[1:]]
    if _TOTALS.fullmatch(first.strip()) and "" in rest:
        return not any(map(str.isalpha, "".join(rest)))
    return not any(cells[1:])


def cell_text(value: object) -> str:
    """A typed cell as text, without loss, so that one parser serves all files."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dt.timedelta):  # How a workbook holds the clock time 24:00.
        hours, minutes = divmod(round(value.total_seconds() / 60), 60)
        return f"{hours}:{minutes:02}"
    return "" if value is None else str(value)
