"""A column of text cells that knows where each came from."""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from explain_eval.errors import UserError
from explain_eval.intake.quoting import quoted

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Column:
    """Trimmed cells. `separator` is None for a workbook or Parquet, whose cells were typed."""

    source: str
    name: str
    cells: list[str]
    lines: Integers
    separator: str | None

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, keep: Mask) -> Self:
        """Only the rows marked in `keep`."""
        if keep.all():
            return self
        return replace(self, cells=list(compress(self.cells, keep.tolist())), lines=self.lines[keep])

    def filled(self) -> Mask:
        """Which cells are not blank."""
        return np.fromiter(map(bool, self.cells), bool, len(self))

    def matches(self, pattern: str) -> Mask:
        """Which cells contain the pattern."""
        return np.fromiter(map(bool, map(re.compile(pattern, re.ASCII).search, self.cells)), bool, len(self))

    def all_match(self, pattern: str) -> bool:
        """Whether every cell contains the pattern."""
        return all(map(re.compile(pattern, re.ASCII).search, self.cells))

    def substituted(self, pattern: str, replacement: str) -> Self:
        """The column with each match of the pattern replaced."""
        compiled = re.compile(pattern)
        return replace(self, cells=[compiled.sub(replacement, cell) for cell in self.cells])

    def as_names(self) -> Self:
        """With accents composed and spaces plain, so that names compare alike whatever saved them."""
        if all(map(str.isascii, self.cells)):
            return self
        composed = replace(self, cells=[unicodedata.normalize("NFC", cell) for cell in self.cells])
        return composed.substituted(r"[^\S\x00-\x7f]", " ")

    def distinct(self) -> tuple[list[str], Integers]:
        """The different texts in order of first appearance, and each row's index into them."""
        codes = {text: code for code, text in enumerate(dict.fromkeys(self.cells))}
        return list(codes), np.fromiter(map(codes.__getitem__, self.cells), np.int64, len(self))

    def error(self, rows: Mask, problem: str) -> UserError:
        """An error about the first of the marked cells; `problem` continues the sentence."""
        row = int(rows.argmax())
        cell = quoted(self.cells[row])
        return UserError(f"{self.source}, line {self.lines[row]}: {cell} in {quoted(self.name)} {problem}")
