"""Market prices as the solvers take them: whole days, one row each."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# ISO 4217's code for "no currency", for files that name none.
UNNAMED_CURRENCY = "XXX"


@dataclass(frozen=True)
class LeftOutDay:
    """A day that has some prices but cannot be solved."""

    date: dt.date
    reason: str


@dataclass(frozen=True, eq=False)
class Prices:
    """Complete days in date order: `per_mwh[i, j]` is day `dates[i]`, interval `j` counted from midnight."""

    region: str
    currency: str
    interval_minutes: int
    dates: NDArray[np.datetime64]
    per_mwh: NDArray[np.float64]
    left_out: tuple[LeftOutDay, ...] = ()
    generated: bool = False
