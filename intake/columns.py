"""A column of text cells that knows where each came from.

Cells stay in Arrow and results go to NumPy through buffers, because Arrow's own conversions import
pandas, which takes longer than reading years of prices.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from explain_eval.errors import UserError

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]

_QUOTED_CHARACTERS = 60
_LISTED_TEXTS = 20


@dataclass(frozen=True, eq=False)
class Column:
    """Trimmed cells, never null. `separator` is None for a workbook or Parquet, whose cells were typed."""

    source: str
    name: str
    cells: pa.StringArray
    lines: Integers
    separator: str | None

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, keep: Mask) -> Self:
        """Only the rows marked in `keep`."""
        return replace(self, cells=filtered(self.cells, keep), lines=self.lines[keep])

    def filled(self) -> Mask:
        """Which cells are not blank."""
        return to_numpy(pc.binary_length(self.cells)) > 0

    def is_ascii(self) -> bool:
        """Whether every cell is."""
        return bool(pc.all(pc.string_is_ascii(self.cells), min_count=0).as_py())

    def matches(self, pattern: str) -> Mask:
        """Which cells contain the RE2 pattern."""
        return to_numpy(pc.match_substring_regex(self.cells, pattern).cast(pa.uint8())) > 0

    def substituted(self, pattern: str, replacement: str) -> Self:
        """The column with each match of the RE2 pattern replaced."""
        return replace(self, cells=pc.replace_substring_regex(self.cells, pattern, replacement))

    def as_names(self) -> Self:
        """With accents composed and spaces plain, so that names compare alike whatever saved them."""
        if self.is_ascii():
            return self
        return replace(self, cells=pc.utf8_normalize(self.cells, "NFC")).substituted(r"\p{Zs}", " ")

    def distinct(self) -> tuple[list[str], Integers]:
        """The different texts in order of first appearance, and each row's index into them."""
        encoded = self.cells.dictionary_encode()
        return encoded.dictionary.to_pylist(), to_numpy(encoded.indices).astype(np.int64)

    def cut(self, positions: Integers) -> tuple[Self, Self]:
        """Each cell's text before and from its own byte position.

        Arrow slices only at one position for all rows, so this lays new offsets over the same bytes.
        """
        _, offset_buffer, text = self.cells.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32)[self.cells.offset :][: len(self) + 1]
        bounds = np.repeat(offsets, 2)[:-1].copy()
        bounds[1::2] += positions
        halves = pa.StringArray.from_buffers(2 * len(self), pa.py_buffer(bounds), text)
        both = replace(self, cells=halves, lines=np.repeat(self.lines, 2))
        first = np.tile([True, False], len(self))
        return both.where(first), both.where(~first)

    def error(self, rows: Mask, problem: str) -> UserError:
        """An error about the first of the marked cells; `problem` continues the sentence."""
        row = int(rows.argmax())
        cell = quoted(self.cells[row].as_py())
        return UserError(f"{self.source}, line {self.lines[row]}: {cell} in {quoted(self.name)} {problem}")


def to_numpy(numbers: pa.Array) -> NDArray[Any]:
    """A read-only view of an Arrow array of numbers without nulls."""
    return np.from_dlpack(numbers)


def filtered(cells: pa.StringArray, keep: Mask) -> pa.StringArray:
    """Only the cells marked in `keep`."""
    if keep.all():
        return cells
    bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits]))


def quoted(text: str) -> str:
    """Text from a file made fit for a one-line message: short, with control characters escaped."""
    return repr(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "...")


def listed(texts: Iterable[str]) -> str:
    """The first few texts, quoted."""
    shown = [quoted(text) for text in texts]
    return ", ".join(shown[:_LISTED_TEXTS]) + (", ..." if len(shown) > _LISTED_TEXTS else "")
