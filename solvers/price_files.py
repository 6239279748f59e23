"""Price files to whole days of prices."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pyarrow import csv

from solvers.market import LeftOutDay, Prices
from solvers.price_format import PriceFormat


def price_files(paths: Iterable[Path]) -> list[Path]:
    """The files that `read_prices` reads."""
    return [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


def read_prices(paths: Iterable[Path], fmt: PriceFormat) -> Prices:
    """Read AEMO's monthly files."""
    minutes = fmt.interval_minutes or 30
    options = csv.ConvertOptions(timestamp_parsers=["%Y/%m/%d %H:%M:%S"])
    dates, days, left_out = [], [], []
    for file in price_files(paths):
        table = csv.read_csv(file, convert_options=options)
        ends = table["SETTLEMENTDATE"].to_numpy().astype("datetime64[m]")
        step = ends[1] - ends[0]
        found, firsts = np.unique((ends - step).astype("datetime64[D]"), return_index=True)
        for date, day in zip(found, np.split(table["RRP"].to_numpy(), firsts[1:]), strict=True):
            if len(day) * step == np.timedelta64(1, "D"):
                dates.append(date)
                days.append(day.reshape(1440 // minutes, -1).mean(axis=1))
            else:
                left_out.append(LeftOutDay(date.item(), "incomplete"))
    return Prices(table["REGION"][0].as_py(), "AUD", minutes, np.array(dates), np.array(days), tuple(left_out))
