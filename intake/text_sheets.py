"""Delimited text as sheets: plain CSV, and AEMO's MMS reports, which hold several tables in one file."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import itemgetter

from explain_eval.intake.files import Content, undecoded
from explain_eval.intake.limits import HEADER_SEARCH_ROWS, MAX_ROW_CHARACTERS, check_bytes
from explain_eval.intake.sheets import NOTE, BadRow, Row, Rows, Sheet
from explain_eval.intake.table_format import TableFormat

_SEPARATORS = ",;\t|"
_TOP_CHARACTERS = 100_000
_BLOCK_LINES = 200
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

    def below(self, header: Row, positions: list[int]) -> Iterator[Rows | BadRow]:
        lines = _Lines(islice(self.lines(), header.line - self.first_line + 1, None))
        line, full = header.line + 1, len(header.cells)
        while block := lines.peek(_BLOCK_LINES):
            if rows := self._regular(block, full):
                lines.waiting.clear()
                yield Rows(
                    range(line, line + len(rows)), [list(map(itemgetter(at), rows)) for at in positions]
                )
                line += len(rows)
            else:
                line = yield from self._one_by_one(lines, line, line + len(block), header, positions)

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)

    def _regular(self, block: list[str], full: int) -> list[list[str]] | None:
        """The rows, if each line is one that needs no closer look. Most are, and this is much the quicker."""
        with suppress(csv.Error):
            rows = list(self._split(block))
            fit = len(rows) == len(block) and set(map(len, rows)) == {full}
            if fit and all(map(str.strip, map("".join, rows))) and not undecoded("".join(block), self.fmt):
                return rows
        return None

    def _one_by_one(
        self, lines: "_Lines", line: int, until: int, header: Row, positions: list[int]
    ) -> Generator[Rows | BadRow, None, int]:
        """The rows that start before line `until`. Returns the number of the next line."""
        reported_to = 0
        while line < until or line <= reported_to:
            taken: list[str] = []
            try:
                cells = next(self._split(lines.handed_to(taken)))
                if len(cells) != len(header.cells):
                    cells = [] if line <= reported_to else _fitted(cells, header, lines)
            except csv.Error as error:
                if line > reported_to:
                    reported_to = line + len(taken) - 1
                    extent = f" by line {reported_to}" if reported_to > line else ""
                    yield BadRow(self.source, line, f"{error}{extent}; {self._remedy}")
                # A stray quote swallows the rows after it, so read on from the bad row's second line.
                lines.waiting.extendleft(reversed(taken[1:]))
                line += 1
                continue
            text = "".join(cells)
            if problem := undecoded(text, self.fmt):
                yield BadRow(self.source, line, problem)
            elif text.strip():
                yield Rows([line], [[cells[at]] for at in positions])
            line += len(taken)
        return line

    @property
    def _remedy(self) -> str:
        return (
            f"look there for a cut-off row, a stray quote or a {self.separator!r} in a value without quotes"
        )


class _Lines:
    """Lines that can be looked at before they are taken, and put back after."""

    def __init__(self, unread: Iterator[str]) -> None:
        self.unread = unread
        self.waiting = deque[str]()

    def peek(self, least: int) -> list[str]:
        self.waiting.extend(islice(self.unread, max(0, least - len(self.waiting))))
        return list(self.waiting)

    def handed_to(self, taken: list[str]) -> Iterator[str]:
        while line := self.waiting.popleft() if self.waiting else next(self.unread, ""):
            taken.append(line)
            yield line


def _fitted(cells: list[str], header: Row, lines: _Lines) -> list[str]:
    """A row of another width than the header is bad, unless nothing can be in the wrong column."""
    full = len(header.cells)
    named = (
        at for at, name in enumerate(header.cells, 1) if name.strip() and not name.startswith(_ZONE_LABEL)
    )
    too_long = "".join(cells[full:]).strip()
    too_short = len(cells) < max(named) and "".join(cells[1:]).strip()
    if too_long or too_short:
        following = sum(not line.isspace() for line in lines.peek(_BLOCK_LINES))
        if following >= _FOOTER_LINES or not re.match(NOTE, cells[0]):
            raise csv.Error(f"{len(cells)} fields where the header has {full}")
        cells = cells[:1]
    return [*cells, *[""] * full][:full]
