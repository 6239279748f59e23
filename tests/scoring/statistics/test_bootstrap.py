import tracemalloc

import numpy as np
import pytest

from explain_eval.scoring.statistics.bootstrap import mean_count, median_latency
from explain_eval.scoring.statistics.intervals import Interval

COUNTS = np.array([0] * 14 + [1] * 4 + [2] * 3 + [3, 5, 8])


def test_mean_count_is_the_seeded_percentile_bootstrap():
    means = np.random.default_rng(20261010).choice(COUNTS, (4000, 24)).mean(axis=1)
    result = mean_count(COUNTS, np.ones(24))
    assert result.estimate == pytest.approx(26 / 24)
    assert (result.low, result.high) == pytest.approx(np.percentile(means, [2.5, 97.5]))


def test_neither_identical_repeats_nor_order_move_the_interval():
    assert mean_count(COUNTS[::-1] * 7, np.full(24, 7)) == mean_count(COUNTS, np.ones(24))


def test_counts_that_never_vary_are_not_certain():
    assert mean_count([0] * 24, [1] * 24) == Interval(0, 0, pytest.approx(0.138, abs=1e-3))
    ones = mean_count([1] * 24, [1] * 24)
    assert ones.low < 1 < ones.high


def test_median_latency_is_the_seeded_percentile_bootstrap():
    latencies = np.arange(1, 25) ** 2.0
    medians = np.median(np.random.default_rng(20003).choice(latencies, (2000, 24)), axis=1)
    assert median_latency(latencies) == Interval(156.5, *np.percentile(medians, [2.5, 97.5]))


def test_too_little_data_gives_no_bounds():
    assert mean_count([], []) == mean_count([0], [0]) == median_latency([]) == Interval()
    assert median_latency([10, 30, 20]) == Interval(20, None, None)


def test_the_shortcuts_for_long_runs_agree_with_resampling(monkeypatch):
    counts, latencies = (
        np.random.default_rng(0).poisson(2, 2000),
        np.random.default_rng(0).lognormal(size=2000),
    )
    resampled = mean_count(counts, np.ones(2000)), median_latency(latencies)
    monkeypatch.setattr("explain_eval.scoring.statistics.bootstrap.MOST_RESAMPLED", 100)
    for slow, quick in zip(
        resampled, (mean_count(counts, np.ones(2000)), median_latency(latencies)), strict=True
    ):
        assert (quick.low, quick.high) == pytest.approx(
            (slow.low, slow.high), abs=(slow.high - slow.low) / 10
        )


@pytest.mark.slow
def test_fifty_thousand_replies_need_little_memory():
    values = np.random.default_rng(0).poisson(2, 50_000)
    mean_count(COUNTS, np.ones(24))
    tracemalloc.start()
    mean_count(values, np.ones(50_000))
    median_latency(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
