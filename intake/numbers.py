"""Columns of numbers as people write them, read to the same value as Python's `float`."""

import unicodedata
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from explain_eval.intake.columns import Column
from explain_eval.intake.table_format import DecimalMark, TableFormat

_NO_VALUE = r"(?i)^(|[-–—]|#?n/?a|n/e|nan|null|none)$"  # noqa: RUF001
_TIDYING = (
    ("\N{MINUS SIGN}", "-"),
    (r"^([-(]?)[$€£] ?| ?[$€£]$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
)
_MARKS: dict[DecimalMark, str] = {"point": r"\.", "comma": ","}
_GROUPING: dict[DecimalMark, str] = {"point": "[, ']", "comma": "[. ']"}
_NUMBER = r"^[+-]?((\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?$"


def read_numbers(column: Column, fmt: TableFormat, largest: float) -> NDArray[np.float64]:
    """The column's numbers, with NaN for a cell that is blank or says that it has no value."""
    numbers = np.full(len(column), np.nan)
    filled = column.filled()
    numbers[filled] = _read_filled(column.where(filled), fmt)
    if (too_large := np.abs(numbers) > largest).any():
        raise column.error(too_large, f"is beyond ±{largest:g}; correct it or leave it blank")
    return numbers


def _read_filled(column: Column, fmt: TableFormat) -> NDArray[np.float64]:
    expected = fmt.decimal or ("comma" if column.separator == ";" else "point")
    # Python would read 1_5 as fifteen.
    if (expected == "point" or column.separator is None) and "_" not in "".join(column.cells):
        with suppress(ValueError):
            return np.array(column.cells, dtype=np.float64)

    tidy = replace(column, cells=[unicodedata.normalize("NFKC", cell) for cell in column.cells])
    for pattern, replacement in _TIDYING:
        tidy = tidy.substituted(pattern, replacement)
    has_value = ~tidy.matches(_NO_VALUE)
    tidy = tidy.where(has_value)
    mark = _decimal_mark(tidy, column.where(has_value), fmt, expected)
    plain = tidy.substituted(_GROUPING[mark], "").substituted(",", ".")
    numbers = np.full(len(column), np.nan)
    numbers[has_value] = np.array(plain.cells, dtype=np.float64)
    return numbers


def _decimal_mark(tidy: Column, written: Column, fmt: TableFormat, expected: DecimalMark) -> DecimalMark:
    """The one mark with which every cell is a number. It never varies within a column."""
    unfit = {
        mark: ~tidy.matches(_NUMBER.format(mark=_MARKS[mark], grouping=_GROUPING[mark]))
        for mark in ([fmt.decimal] if fmt.decimal else _MARKS)
    }
    best = min(unfit, key=lambda mark: (unfit[mark].sum(), mark != expected))
    if unfit[best].any():
        raise written.error(
            unfit[best], f"is not a number with a decimal {best}; correct it or leave it blank"
        )
    if len(unfit) > 1 and not any(rows.any() for rows in unfit.values()):
        # Every mark stands before exactly three digits. Only the one that goes with the separator is trusted.
        doubtful = tidy.matches("[.,]") & ~tidy.matches(_MARKS[expected])
        if doubtful.any():
            raise written.error(
                doubtful,
                f"could have a decimal mark or a thousands mark; "
                f"say point or comma with {fmt.setting('decimal')}",
            )
    return best
