"""Delimited text as sheets: plain CSV, and AEMO's MMS reports, which hold several tables in one file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from explain_eval.errors import UserError
from explain_eval.intake.columns import Mask, filtered, to_numpy
from explain_eval.intake.files import Content
from explain_eval.intake.limits import HEADER_SEARCH_ROWS, check_rows
from explain_eval.intake.sheets import NOTE, Body, Row, Sheet, gather
from explain_eval.intake.table_format import TableFormat

_SEPARATORS = ",;\t|"
_TOP_CHARACTERS = 100_000
_FOOTER_LINES = 10
# ENTSO-E ends its header with the bidding zone, under which the rows have no field.
_ZONE_LABEL = "BZN|"
# In an MMS report a line's first field is C for a comment, I for a table's header or D for its data.
_MMS_HEADER = re.compile(rf'\n"?I"?[{_SEPARATORS}].*(?i:SETTLEMENTDATE)')
_MMS_BREAK = re.compile(rf'\n(?="?[CI]"?[{_SEPARATORS}])')


def text_sheets(content: Content, fmt: TableFormat) -> Iterator[list[Sheet]]:
    """For each table in the text, the ways to read it: one for each separator."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content.data), fmt.encoding).read().removeprefix("\ufeff")
    except UnicodeError as error:
        line = content.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{content.source}, line {line}: this is not {fmt.encoding} text; save it as CSV UTF-8 or xlsx, "
            f"or give its encoding (such as cp1252 or utf-16) with {fmt.setting('encoding')}"
        ) from None
    first_line = 1
    for part in _MMS_BREAK.split(text) if _MMS_HEADER.search(text, 0, _TOP_CHARACTERS) else [text]:
        last_line = first_line + part.count("\n")
        check_rows(content.source, last_line)
        yield [_TextSheet(content.source, separator, part, first_line) for separator in _SEPARATORS]
        first_line = last_line + 1


@dataclass(frozen=True)
class _TextSheet:
    source: str
    separator: str
    text: str
    first_line: int

    def top(self) -> Iterator[Row]:
        reader = csv.reader(
            io.StringIO(self.text[:_TOP_CHARACTERS]), delimiter=self.separator, skipinitialspace=True
        )
        for cells in islice(reader, HEADER_SEARCH_ROWS):
            yield Row(self.first_line - 1 + reader.line_num, cells)

    def below(self, header: Row, positions: Sequence[int]) -> Body:
        above = header.line - self.first_line + 1
        text = "".join(self.text.split("\n", above)[above:]).rstrip("\n")
        with suppress(pa.ArrowInvalid):
            if body := self._read_regular(text, header, positions):
                return body
        return gather(self._checked_rows(text, header), positions)

    def _read_regular(self, text: str, header: Row, positions: Sequence[int]) -> Body | None:
        """Arrow's reader, ten times as fast, for text in which each line is one row of the header's width."""
        if '"' in text and f'{self.separator} "' in text:
            return None
        wanted = [str(position) for position in positions]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(header.cells)))), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
            ),
        )
        if len(table) != text.count("\n") + 1:
            return None
        columns = [column.combine_chunks() for column in table.columns]
        keep = ~self._blank_rows(text, columns)
        return Body([filtered(column, keep) for column in columns], header.line + 1 + np.flatnonzero(keep))

    def _blank_rows(self, text: str, columns: Sequence[pa.StringArray]) -> Mask:
        blank = np.ones(len(columns[0]), dtype=bool)
        for column in columns:
            blank &= to_numpy(pc.binary_length(pc.utf8_trim_whitespace(column))) == 0
            if not blank.any():
                return blank
        lines = text.split("\n")  # They may yet have something in the columns that were not read.
        blank[blank] = [not lines[row].strip(f'{self.separator} \t"') for row in np.flatnonzero(blank)]
        return blank

    def _checked_rows(self, text: str, header: Row) -> Iterator[Row]:
        """Rows one by one. Those of another width are refused unless nothing can be in the wrong column."""
        named = (
            at for at, name in enumerate(header.cells, 1) if name.strip() and not name.startswith(_ZONE_LABEL)
        )
        width = max(named)
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True)
        line, footer_starts = header.line, header.line + text.count("\n") + 1 - _FOOTER_LINES
        try:
            for cells in reader:
                too_long = "".join(cells[len(header.cells) :]).strip()
                too_short = len(cells) < width and "".join(cells[1:]).strip()
                misfits = too_long or too_short
                if misfits and not (line >= footer_starts and re.match(NOTE, cells[0])):
                    raise csv.Error(f"{len(cells)} fields where the header has {len(header.cells)}")
                yield Row(line + 1, cells[:1] if misfits else cells)
                line = header.line + reader.line_num
        except csv.Error as error:
            raise UserError(
                f"{self.source}, line {line + 1}: {error}; look there for a cut-off row, a stray quote "
                f"or a {self.separator!r} in a value without quotes"
            ) from None
