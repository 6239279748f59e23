"""JSON values one at a time, from JSON Lines, one array, or objects printed over several lines each."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count
from typing import IO, Any

import orjson

from explain_eval.intake.files import undecoded
from explain_eval.intake.limits import MAX_ROW_CHARACTERS
from explain_eval.intake.sheets import BadRow
from explain_eval.intake.table_format import TableFormat

# A value, the line on which it starts, and that line's text if it is that line alone.
Value = tuple[int, Any, str]

_CHUNK_CHARACTERS = 1 << 18
_OPENING_LINES = 4
# An array of objects, or an object that goes on in the next line.
_SPREAD = re.compile(r'\s*(?:\[\s*(?:\{|\]?\s*\Z)|\{[^\n]*\n(?: +\S|\s*"))')
_BETWEEN = re.compile(r"[\s,\[\]]*")
_FIRST_KEY = re.compile(r'\{\s*"[^"\n]*"')
_TOO_LONG = f"over {MAX_ROW_CHARACTERS:,} characters; shorten it, or leave it out"
_DECODER = json.JSONDecoder(strict=False)


def json_values(file: IO[str], source: str, fmt: TableFormat) -> Iterator[Value | BadRow]:
    start = file.readline(_CHUNK_CHARACTERS).removeprefix("\ufeff")
    for _ in range(_OPENING_LINES):
        if start.strip()[-1:] in "[{,":
            start += file.readline(_CHUNK_CHARACTERS)
    if _SPREAD.match(start):
        return _Spread(start, file, source, fmt).values()
    return _by_line(start, file, source, fmt)


def parse_json(text: str) -> Any:
    """Strict JSON, or else as Python writes it, with NaN and lone surrogates. Raises ValueError."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        try:
            return _DECODER.decode(text)
        except RecursionError:
            raise ValueError("nested too deeply") from None


def _by_line(start: str, file: IO[str], source: str, fmt: TableFormat) -> Iterator[Value | BadRow]:
    *whole, begun = start.split("\n")
    first = [*whole, begun + file.readline(MAX_ROW_CHARACTERS)] if begun else whole
    lines = chain(first, iter(lambda: file.readline(MAX_ROW_CHARACTERS), ""))
    for number, line in zip(count(1), lines):
        if len(line) >= MAX_ROW_CHARACTERS:
            while line and not line.endswith("\n"):
                line = file.readline(_CHUNK_CHARACTERS)
            yield BadRow(source, number, _TOO_LONG)
        elif problem := undecoded(line, fmt):
            yield BadRow(source, number, problem)
        # Files that were joined keep their byte-order marks, and lines cut from an array their commas.
        elif line := line.strip(" \t\n\ufeff,"):
            try:
                yield number, parse_json(line), line
            except ValueError as error:
                yield BadRow(source, number, _not_json(error))


def _not_json(error: Exception) -> str:
    cause = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
    return f"not JSON ({cause}); give one JSON object for each row"


class _Spread:
    """Reads values that may share a line or take many, holding only a little of the file at a time."""

    def __init__(self, start: str, file: IO[str], source: str, fmt: TableFormat) -> None:
        self.file, self.source, self.fmt = file, source, fmt
        self.text, self.at, self.line = start, 0, 1

    def values(self) -> Iterator[Value | BadRow]:
        opening = None
        while gap := self._skip_between():
            if opening is None and (first_key := _FIRST_KEY.match(self.text, self.at)):
                # What every row starts with: its indented brace, or on one line its first key.
                opening = gap[gap.rindex("\n") :] if "\n" in gap else first_key[0]
            line = self.line
            try:
                value, end = self._decode()
            except (ValueError, RecursionError) as error:
                yield BadRow(self.source, line, _not_json(error))
                self._skip_to(opening or "\n{")
                continue
            problem = undecoded(self.text[self.at : end], self.fmt)
            yield BadRow(self.source, line, problem) if problem else (line, value, "")
            self._move(end)

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                # No token but a string is longer than -Infinity.
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - len("-Infinity")
                if len(self.text) - self.at > MAX_ROW_CHARACTERS:
                    raise ValueError(f"over {MAX_ROW_CHARACTERS:,} characters") from None
                if not (is_cut and self._read_on()):
                    raise

    def _skip_between(self) -> str:
        """What was passed over, with the next value's first character. It is empty at the end."""
        while True:
            between = _BETWEEN.match(self.text, self.at)
            end = between.end() if between else self.at
            if end < len(self.text) - 100 or not self._read_on():
                gap = self.text[self.at : end + 1] if end < len(self.text) else ""
                self._move(end)
                return "\n" * (self.line == 1 and gap == "{") + gap

    def _skip_to(self, opening: str) -> None:
        self._move(self.at + 1)
        while (found := self.text.find(opening, self.at)) < 0:
            self._move(max(self.at, len(self.text) - len(opening)))
            if not self._read_on():
                found = len(self.text)
                break
        self._move(found)

    def _move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def _read_on(self) -> bool:
        more = self.file.read(max(_CHUNK_CHARACTERS, len(self.text) - self.at))
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)
