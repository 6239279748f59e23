"""The one way to open a table: CSV, xlsx or Parquet, zipped or not.

The reader says what its header looks like, and that settles the rest: the separator, the title rows to
pass over, and which sheets of a workbook or tables of a report are meant.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import pyarrow.compute as pc

from explain_eval.errors import UserError
from explain_eval.intake.columns import Column
from explain_eval.intake.files import Content, contents
from explain_eval.intake.header import Header, MissingColumn
from explain_eval.intake.sheets import Row, Sheet
from explain_eval.intake.table_format import TableFormat
from explain_eval.intake.text_sheets import text_sheets

Layout = TypeVar("Layout")


@dataclass(frozen=True)
class Table(Generic[Layout]):
    """A sheet whose header was found, and what the reader made of that header."""

    layout: Layout
    sheet: Sheet
    header: Row

    def read(self, *positions: int | None) -> dict[int, Column]:
        """The columns at these positions, without blank rows. A position of None is passed over."""
        wanted = sorted({position for position in positions if position is not None})
        body = self.sheet.below(self.header, wanted)
        return {
            position: Column(
                self.sheet.source,
                self.header.cells[position].strip(),
                pc.utf8_trim_whitespace(cells),
                body.lines,
                self.sheet.separator,
            )
            for position, cells in zip(wanted, body.columns, strict=True)
        }


def open_tables(
    path: Path, fmt: TableFormat, layout_of: Callable[[Header], Layout]
) -> Iterator[Table[Layout]]:
    """Each table in the file whose header `layout_of` accepts; it raises MissingColumn for other rows.

    A file, or a member of a zip, with no such table is an error.
    """
    for content in contents(path):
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
            for row in sheet.top():
                names = [cell.strip() for cell in row.cells]
                if not any(names):
                    continue
                place = f"{sheet.source}, line {row.line}" if row.line else sheet.source
                try:
                    return Table(self.layout_of(Header(place, names, self.fmt)), sheet, row)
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
        parquet_sheet,
        workbook_sheets,
    )

    if content.suffix == ".parquet":
        return [[parquet_sheet(content)]]
    return ([sheet] for sheet in workbook_sheets(content, fmt))
