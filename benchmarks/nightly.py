"""Seeded simulation of a year of nightly runs: false alarms for an unchanged model, and power for a drop.

Run `python benchmarks/nightly.py`. It prints the nightly figures in docs/statistics.md, and exits 1 if more
than 5% of unchanged years raise an alarm.
"""

import sys
from itertools import product

import numpy as np

from explain_eval.scoring.statistics.intervals import ALPHA, Floats
from explain_eval.scoring.statistics.nightly import REFERENCE_NIGHTS, WINDOWS, judge_night
from explain_eval.scoring.statistics.paired import mcnemar_p

NIGHTS, YEARS, DROPS = 365, 400, 200
rng = np.random.default_rng(20261010)


def case_chances(cases: int, rate: float) -> Floats:
    """Each case's chance of failing. Some are harder than others: replies to one correlate at 0.2."""
    return rng.beta(4 * (1 - rate), 4 * rate, cases)


def runs(chances: Floats, nights: int, repeats: int = 1) -> Floats:
    return rng.binomial(repeats, chances, (nights, len(chances))) / repeats


def first_alarm(failing: Floats, start: int = 1) -> int | None:
    """The first night from `start` on which the rule raises an alarm."""
    for night in suspect_nights(failing):
        reference = range(min(night, REFERENCE_NIGHTS + 1))
        if night >= start and judge_night(failing[: night + 1], reference).alarm:
            return night
    return None


def suspect_nights(failing: Floats) -> list[int]:
    """To save time, the nights worth testing: those over two standard errors worse than the reference."""
    totals = np.vstack([np.zeros(failing.shape[1]), failing.cumsum(axis=0)])
    suspects: set[int] = set()
    for window in WINDOWS:
        nights = np.arange(window, len(failing))
        before = np.minimum(nights - window, REFERENCE_NIGHTS) + 1
        recent = totals[nights + 1] - totals[nights + 1 - window]
        mean = (recent + totals[before]) / (before + window)[:, None]
        variance = (mean * (1 - mean)).sum(axis=1) * window * before / (before + window - 1)
        suspects.update(nights[(recent - window * mean).sum(axis=1) > 2 * np.sqrt(variance)].tolist())
    return sorted(suspects)


def plain_test_alarms(failing: Floats) -> bool:
    """Whether McNemar at 5% against the baseline alone would have raised an alarm."""
    lost, gained = (failing[1:] > failing[0]).sum(axis=1), (failing[1:] < failing[0]).sum(axis=1)
    return bool(((lost > gained) & (mcnemar_p(lost, gained) <= ALPHA)).any())


def false_alarms() -> float:
    print("| Cases | Repeats | Rate | Years with a false alarm | With a lucky baseline | Plain 5% test |")
    print("|---|---|---|---|---|---|")
    worst = 0.0
    for (cases, repeats), rate in product(((20, 1), (24, 1), (24, 5), (100, 1), (500, 1)), (0.7, 0.95)):
        alarms = []
        for _ in range(YEARS):
            chances = case_chances(cases, rate)
            year = runs(chances, NIGHTS + 1, repeats)
            lucky = np.vstack([min(runs(chances, 10, repeats), key=np.sum), year[1:]])
            alarms.append((bool(first_alarm(year)), bool(first_alarm(lucky)), plain_test_alarms(year)))
        shares = np.mean(alarms, axis=0)
        worst = max(worst, shares[0])
        print(f"| {cases} | {repeats} | {rate:.0%} | {' | '.join(f'{s:.1%}' for s in shares)} |", flush=True)
    return worst


def power() -> None:
    print("\n| Cases | From 95% to | Drop on night 1: caught at once | within 14 nights |", end=" ")
    print("Drop on night 60: caught at once | within 14 nights |\n|---|---|---|---|---|---|")
    for cases, rate in ((24, 0.85), (24, 0.75), (24, 0.5), (100, 0.9), (100, 0.85), (500, 0.92), (500, 0.9)):
        cells = []
        for start in (1, 60):
            caught = []
            for _ in range(DROPS):
                chances = case_chances(cases, 0.95)
                worse = 1 - (1 - chances) * rate / 0.95
                night = first_alarm(np.vstack([runs(chances, start), runs(worse, 14)]), start)
                caught.append((night == start, night is not None))
            cells.extend(f"{share:.0%}" for share in np.mean(caught, axis=0))
        print(f"| {cases} | {rate:.0%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    worst_share = false_alarms()
    power()
    sys.exit(int(worst_share > ALPHA))
