"""Dispatch speed, side by side with Pyomo and HiGHS, energy-py-linear and PyPSA. Prints Markdown.

    python -m benchmarks.dispatch ../shared/data/prices

Every time is wall-clock and includes building the model and the full schedule. Slow methods are timed on
days spread evenly over the same period, and compared per day.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers import peer_python
from explain_eval.intake.prices.files import read_prices
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.intake.prices.market import Prices
from explain_eval.solvers.battery import Battery, Solver, Strategy
from explain_eval.solvers.settlement import Floats
from explain_eval.solvers.strategies import backtest, has_yesterday

Dates = NDArray[np.datetime64]
T = TypeVar("T")

BATTERY = Battery()
# Name, package, version, and the days it is timed on.
PEERS = (("energy-py-linear", "energypylinear", "1.4.1", 90), ("PyPSA", "pypsa", "1.4.0", 30))
ROLLING_SAMPLE_DAYS = 40
REPEATS = 5


@dataclass(frozen=True)
class Timing:
    method: str
    seconds: float
    dates: Dates
    revenue: Floats

    @property
    def ms_per_day(self) -> float:
        return 1000 * self.seconds / len(self.dates)


def timed(action: Callable[[], T], repeats: int) -> tuple[float, T]:
    """The median time, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def spread(dates: Dates, count: int) -> Dates:
    return np.unique(dates[np.linspace(0, len(dates) - 1, count, dtype=np.intp)])


def time_library(prices: Prices, strategy: Strategy, solver: Solver, dates: Dates) -> Timing:
    print(f"Timing {strategy} by {solver} on {len(dates)} days", file=sys.stderr)
    days = dates.tolist()
    backtest(prices, BATTERY, [strategy], solver, days[:1])
    repeats = REPEATS if solver == "dp" else 1
    seconds, results = timed(lambda: backtest(prices, BATTERY, [strategy], solver, days), repeats)
    method = "Dynamic programming" if solver == "dp" else "Pyomo with HiGHS"
    return Timing(method, seconds, dates, results.schedules[strategy].revenue)


def time_peer(prices: Prices, name: str, package: str, version: str, count: int, period: Dates) -> Timing:
    dates = spread(period, count)
    python = peer_python(package, f"{package}=={version}")
    print(f"Timing {name} on {len(dates)} days", file=sys.stderr)
    days = prices.per_mwh[np.isin(prices.dates, dates)] * BATTERY.loss_factor
    with tempfile.TemporaryDirectory() as folder:
        job, answer = Path(folder, "job.json"), Path(folder, "answer.json")
        job.write_text(json.dumps({"days": days.tolist(), "battery": BATTERY.model_dump()}))
        script = Path(__file__).with_name("dispatch_peer.py")
        command: list[str | Path] = [python, "-W", "ignore", script, package, job, answer]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        result = json.loads(answer.read_text())
    return Timing(f"{name} {version}", result["seconds"], dates, np.array(result["revenues"]))


def time_command(folder: Path, repeats: int, environment: dict[str, str]) -> Timing:
    program = Path(sys.executable).with_name("explain-eval")
    command = [str(program), "backtest", str(folder), "--strategy", "rolling_persistence"]
    seconds, run = timed(
        lambda: subprocess.run(
            command, check=True, capture_output=True, text=True, env=os.environ | environment
        ),
        repeats,
    )
    dates, _, revenues = zip(*(line.split(",") for line in run.stdout.splitlines()[1:]), strict=True)
    return Timing("`backtest`", seconds, np.array(dates, "datetime64[D]"), np.array(revenues, float))


def rows(task: str, ours: Timing, others: list[Timing], target: int) -> list[str]:
    """Our row, then a row for each other method. The target is against the first of them."""
    lines = [f"| {task} | {ours.method} | {len(ours.dates):,} | {ours.ms_per_day:.3f} | | | |"]
    for other in others:
        ratio = other.ms_per_day / ours.ms_per_day
        verdict = f"{target:,}x, {'met' if ratio >= target else 'missed'}" if other is others[0] else ""
        gap = np.abs(ours.revenue[np.isin(ours.dates, other.dates)] - other.revenue).max()
        lines.append(
            f"| | {other.method} | {len(other.dates):,} | {other.ms_per_day:,.1f} | {ratio:,.0f}x "
            f"| {verdict} | {gap:,.2f} |"
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prices", type=Path, nargs="?", default=Path("../shared/data/prices"))
    folder = parser.parse_args().prices
    prices = read_prices([folder], PriceFormat())
    all_days = prices.dates[has_yesterday(prices)]
    year = all_days[-365:]

    table = rows(
        "Perfect foresight, last 365 days",
        time_library(prices, "perfect_foresight", "dp", year),
        [
            time_library(prices, "perfect_foresight", "highs", year),
            *(time_peer(prices, *peer, year) for peer in PEERS),
        ],
        target=200,
    )
    table += rows(
        "Rolling persistence, last 365 days",
        time_library(prices, "rolling_persistence", "dp", year),
        [time_library(prices, "rolling_persistence", "highs", spread(year, ROLLING_SAMPLE_DAYS))],
        target=1000,
    )
    command = time_command(folder, REPEATS, {})
    table += rows(
        "Rolling persistence, all days, whole process",
        command,
        [time_library(prices, "rolling_persistence", "highs", spread(all_days, ROLLING_SAMPLE_DAYS))],
        target=200,
    )
    with tempfile.TemporaryDirectory() as empty_cache:
        first_ever = time_command(folder, 1, {"NUMBA_CACHE_DIR": empty_cache})

    print("| Task | Method | Days timed | ms a day | Our lead | Target | Largest gap in a day's revenue |")
    print("|---|---|--:|--:|--:|---|--:|")
    print(*table, sep="\n")
    print(
        f"\nThe whole `backtest` process takes {command.seconds:.2f} s, and {first_ever.seconds:.2f} s "
        "the first time, when it compiles. The peers' revenues differ on some days with negative prices: "
        "energy-py-linear must end the day empty, and PyPSA's linear model charges and discharges at once."
    )


if __name__ == "__main__":
    main()
