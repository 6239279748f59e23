"""Delimited text as sheets: plain CSV, and AEMO's MMS reports, which hold several tables in one file."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from explain_eval.intake.files import Content, undecoded
from explain_eval.intake.limits import HEADER_SEARCH_ROWS, MAX_ROW_CHARACTERS, check_bytes
from explain_eval.intake.sheets import NOTE, BadRow, Row, Sheet
from explain_eval.intake.table_format import TableFormat

_SEPARATORS = ",;\t|"
_TOP_CHARACTERS = 100_000
_FOOTER_LINES = 10
# ENTSO-E ends its header with the bidding zone, under which the rows have no field.
_ZONE_LABEL = "BZN|"
# In an MMS report a line's first field is C for a comment, I for a table's header or D for its data.
_MMS_HEADER = re.compile(rf'\n"?I"?[{_SEPARATORS}].*(?i:SETTLEMENTDATE)')
_MMS_BREAK = re.compile(rf'\n(?="?[CI]"?[{_SEPARATORS}])')

# The default, 128 kB, is less than a logged snapshot may hold.
csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


def text_sheets(content: Content, fmt: TableFormat) -> Iterator[list[Sheet]]:
    """For each table in the text, the ways to read it: one for each separator."""

    def readings(top: str, lines: Callable[[], Iterator[str]], first_line: int) -> list[Sheet]:
        return [_TextSheet(content.source, each, fmt, top, lines, first_line) for each in _SEPARATORS]

    with content.text(fmt) as file:
        top = file.read(_TOP_CHARACTERS).removeprefix("\ufeff")
        if not _MMS_HEADER.search(top):
            yield readings(top, partial(content.lines, fmt), 1)
            return
        check_bytes(content.source, content.size)
        first_line = 1
        for part in _MMS_BREAK.split(top + file.read()):
            yield readings(part[:_TOP_CHARACTERS], partial(io.StringIO, part), first_line)
            first_line += part.count("\n") + 1


@dataclass(frozen=True)
class _TextSheet:
    source: str
    separator: str
    fmt: TableFormat
    top_text: str
    lines: Callable[[], Iterator[str]]
    first_line: int

    def top(self) -> Iterator[Row | BadRow]:
        reader = csv.reader(io.StringIO(self.top_text), delimiter=self.separator, skipinitialspace=True)
        for cells in islice(reader, HEADER_SEARCH_ROWS):
            line = self.first_line - 1 + reader.line_num
            problem = undecoded("".join(cells), self.fmt)
            yield BadRow(self.source, line, problem) if problem else Row(line, cells)

    def below(self, header: Row, positions: list[int]) -> Iterator[Row | BadRow]:
        """A row of another width than the header is bad, unless nothing can be in the wrong column."""
        full = len(header.cells)
        named = (
            at for at, name in enumerate(header.cells, 1) if name.strip() and not name.startswith(_ZONE_LABEL)
        )
        least = max(named)
        lines = _Lines(islice(self.lines(), header.line - self.first_line + 1, None))
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        line, reported_to, taken = header.line + 1, 0, lines.taken
        while True:
            taken.clear()
            try:
                cells = next(reader)
                if len(cells) != full and line <= reported_to:
                    cells = []  # More of the bad row above.
                elif len(cells) != full:
                    cells = _fitted(cells, least, full, lines)
            except StopIteration:
                return
            except csv.Error as error:
                if line > reported_to:
                    reported_to = line + len(taken) - 1
                    extent = f" by line {reported_to}" if reported_to > line else ""
                    yield BadRow(self.source, line, f"{error}{extent}; {self._remedy}")
                # A stray quote swallows the rows after it, so read on from the bad row's second line.
                lines.waiting.extendleft(reversed(taken[1:]))
                reader = csv.reader(lines, reader.dialect)
                line += 1
                continue
            text = "".join(cells)
            if problem := undecoded(text, self.fmt):
                yield BadRow(self.source, line, problem)
            elif text.strip():
                yield Row(line, [cells[position] for position in positions])
            line += len(taken)

    @property
    def _remedy(self) -> str:
        return (
            f"look there for a cut-off row, a stray quote or a {self.separator!r} in a value without quotes"
        )


class _Lines:
    """Lines that can be put back. `taken` gathers those that are handed out."""

    def __init__(self, unread: Iterator[str]) -> None:
        self.unread = unread
        self.waiting = deque[str]()
        self.taken: list[str] = []

    def __iter__(self) -> Iterator[str]:
        while line := self.waiting.popleft() if self.waiting else next(self.unread, ""):
            self.taken.append(line)
            yield line

    def are_nearly_over(self) -> bool:
        while sum(not line.isspace() for line in self.waiting) < _FOOTER_LINES:
            if not (line := next(self.unread, "")):
                return True
            self.waiting.append(line)
        return False


def _fitted(cells: list[str], least: int, full: int, lines: _Lines) -> list[str]:
    """The row at the header's width. Of a footer that does not fit, only the first cell is kept."""
    too_long = "".join(cells[full:]).strip()
    too_short = len(cells) < least and "".join(cells[1:]).strip()
    if too_long or too_short:
        if not (re.match(NOTE, cells[0]) and lines.are_nearly_over()):
            raise csv.Error(f"{len(cells)} fields where the header has {full}")
        cells = cells[:1]
    return list(islice(chain(cells, [""] * full), full))
