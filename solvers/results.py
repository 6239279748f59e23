"""A backtest's results, as arrays and as Arrow tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from explain_eval.solvers.battery import STRATEGIES, Strategy
from explain_eval.solvers.settlement import Schedules

# Columns of the schedule table, in the order of the arrays in `Schedules`.
_INTERVAL_COLUMNS = {
    "price": "price_per_mwh",
    "charge_mw": "charge_mw",
    "discharge_mw": "discharge_mw",
    "stored_mwh": "stored_mwh",
    "revenue": "interval_revenue",
}


@dataclass(frozen=True, eq=False)
class Backtest:
    """The schedules of each strategy that was run."""

    schedules: Mapping[Strategy, Schedules]

    def revenue_table(self) -> pa.Table:
        """A row per day and strategy, in date order: `date`, `strategy`, `revenue`."""
        return pa.concat_tables(
            _table(name, days.dates, {"revenue": days.revenue}) for name, days in self.schedules.items()
        ).sort_by("date")

    def schedule_table(self) -> pa.Table:
        """A row per strategy, day and interval, in that order. `start_minute` counts from midnight."""
        tables = []
        for name, days in self.schedules.items():
            count, intervals = days.price_per_mwh.shape
            minutes = np.arange(0, 1440, 1440 // intervals, dtype=np.int32)
            columns = {column: getattr(days, field).ravel() for column, field in _INTERVAL_COLUMNS.items()}
            dates = np.repeat(days.dates, intervals)
            tables.append(_table(name, dates, {"start_minute": np.tile(minutes, count), **columns}))
        return pa.concat_tables(tables)

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        """Read back a `schedule_table`, in its own row order. A strategy with no rows is left out."""
        intervals = len(table["start_minute"].unique())
        strategy = table["strategy"].combine_chunks().dictionary_encode()
        present = strategy.dictionary.to_pylist()
        schedules = {}
        for name in (name for name in STRATEGIES if name in present):
            rows = strategy.indices.to_numpy() == present.index(name)
            arrays = {
                field: table[column].to_numpy()[rows].reshape(-1, intervals)
                for column, field in _INTERVAL_COLUMNS.items()
            }
            schedules[name] = Schedules(dates=table["date"].to_numpy()[rows][::intervals], **arrays)
        return cls(schedules)


def _table(
    strategy: str, dates: NDArray[np.datetime64], columns: Mapping[str, NDArray[np.generic]]
) -> pa.Table:
    return pa.table({"date": dates, "strategy": pa.repeat(strategy, len(dates)), **columns})
