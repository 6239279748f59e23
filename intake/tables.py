"""The one way to open a table: CSV, xlsx or Parquet, zipped or not.

The reader says what its header looks like, and that settles the rest: the separator, the title rows to
pass over, and which sheets of a workbook or tables of a report are meant.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from explain_eval.errors import UserError
from explain_eval.intake.files import Content, contents
from explain_eval.intake.header import Header, MissingColumn
from explain_eval.intake.limits import check_bytes, check_rows
from explain_eval.intake.sheets import BadRow, Row, Sheet, cell_text
from explain_eval.intake.table_format import TableFormat
from explain_eval.intake.text_sheets import text_sheets

if TYPE_CHECKING:
    from explain_eval.intake.columns import Column

Layout = TypeVar("Layout")


@dataclass(frozen=True)
class Table(Generic[Layout]):
    """A sheet whose header was found, and what the reader made of that header."""

    layout: Layout
    sheet: Sheet
    header: Row

    def rows(self) -> Iterator[tuple[int, Sequence[Any]] | BadRow]:
        """The line and cells of each row that is not blank, one at a time, however many there are."""
        for rows in self.sheet.below(self.header, list(range(len(self.header.cells)))):
            if isinstance(rows, BadRow):
                yield rows
            else:
                yield from zip(rows.lines, zip(*rows.columns, strict=True), strict=True)

    def read(self, *positions: int | None) -> dict[int, "Column"]:
        """The whole columns at these positions, without blank rows. A position of None is passed over."""
        import numpy as np

        from explain_eval.intake.columns import Column

        source, separator = self.sheet.source, self.sheet.separator
        wanted = sorted({position for position in positions if position is not None})
        lines: list[int] = []
        columns: dict[int, list[str]] = {position: [] for position in wanted}
        for rows in self.sheet.below(self.header, wanted):
            if isinstance(rows, BadRow):
                raise UserError(str(rows))
            lines += rows.lines
            check_rows(source, len(lines))
            for column, cells in zip(columns.values(), rows.columns, strict=True):
                column += map(str.strip, cells if separator else map(cell_text, cells))
        numbers = np.array(lines, dtype=np.int64)
        return {
            position: Column(source, self.header.cells[position].strip(), cells, numbers, separator)
            for position, cells in columns.items()
        }


def open_tables(
    path: Path, fmt: TableFormat, layout_of: Callable[[Header], Layout]
) -> Iterator[Table[Layout]]:
    """Each table in the file whose header `layout_of` accepts; it raises MissingColumn for other rows.

    A file, or a member of a zip, with no such table is an error.
    """
    for content in contents(path):
        check_bytes(content.source, content.size)
        if content.suffix == ".parquet":
            from explain_eval.intake.typed_sheets import ParquetSheet

            ParquetSheet(content).check_size()
        yield from tables_in(content, fmt, layout_of)


def tables_in(
    content: Content, fmt: TableFormat, layout_of: Callable[[Header], Layout]
) -> Iterator[Table[Layout]]:
    """As `open_tables`, with no limit of size, for a reader that takes one row at a time."""
    search = _HeaderSearch(fmt, layout_of, UserError(f"{content.source} is empty; export it again"))
    tables = filter(None, map(search.first_table, _sheets(content, fmt)))
    first = next(tables, None)
    if first is None:
        raise search.error
    yield first
    yield from tables


@dataclass
class _HeaderSearch(Generic[Layout]):
    """Tries rows as the header, and keeps the complaint about the one that looks most like a header."""

    fmt: TableFormat
    layout_of: Callable[[Header], Layout]
    error: UserError
    most_words: int = -1

    def first_table(self, readings: Sequence[Sheet]) -> Table[Layout] | None:
        for sheet in readings:
            rows = [row for row in sheet.top() if isinstance(row, BadRow) or "".join(row.cells).strip()]
            for row, following in zip_longest(rows, rows[1:]):
                if isinstance(row, BadRow):
                    # Another encoding explains why no header is found, unless a likely one came first.
                    if self.most_words < 2:
                        self.error, self.most_words = UserError(str(row)), sys.maxsize
                    continue
                names = [cell.strip() for cell in row.cells]
                width = len(following.cells) if isinstance(following, Row) else None
                place = f"{sheet.source}, line {row.line}" if row.line else sheet.source
                try:
                    return Table(self.layout_of(Header(place, names, self.fmt, width)), sheet, row)
                except MissingColumn as error:
                    words = sum(name[:1].isalpha() for name in names)
                    if words > self.most_words:
                        self.error, self.most_words = error, words
        return None


def _sheets(content: Content, fmt: TableFormat) -> Iterable[Sequence[Sheet]]:
    """For each table in the content, the ways in which it could be read."""
    if content.suffix not in (".xlsx", ".parquet"):
        return text_sheets(content, fmt)
    from explain_eval.intake.typed_sheets import (  # Slow to import, and seldom needed.
        ParquetSheet,
        workbook_sheets,
    )

    if content.suffix == ".parquet":
        return [[ParquetSheet(content)]]
    return ([sheet] for sheet in workbook_sheets(content, fmt))
