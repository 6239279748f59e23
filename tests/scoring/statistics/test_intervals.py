import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from explain_eval.scoring.statistics.intervals import Interval, clustered_bounds, rate, share

case_counts = st.lists(
    st.integers(1, 9).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), min_size=1
)


def bounds(interval):
    return interval.low, interval.high


@pytest.mark.parametrize(("cases", "low"), [(24, 0.8620), (20, 0.8389)])
def test_a_perfect_score_still_leaves_room(cases, low):
    assert rate([1] * cases, [1] * cases) == Interval(1, pytest.approx(low, abs=5e-5), 1)


@pytest.mark.parametrize("cases", [1, 2, 7, 24, 60])
def test_one_reply_a_case_is_scipys_wilson(cases):
    for passed in range(cases + 1):
        wilson = pytest.approx(tuple(binomtest(passed, cases).proportion_ci(method="wilson")))
        assert bounds(share(passed, cases)) == wilson
        assert bounds(rate(np.arange(cases) < passed, np.ones(cases))) == wilson


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 50)), min_size=1))
def test_identical_repeats_change_nothing_even_when_uneven(cases):
    verdicts, repeats = np.array(cases).T
    assert rate(verdicts * repeats, repeats) == rate(verdicts, np.ones(len(cases)))


def test_repeats_that_differ_narrow_the_interval_but_less_than_new_cases_would():
    repeated = rate([4] * 12 + [3] * 6 + [5] * 6, [5] * 24)
    once, independent = share(19, 24), share(96, 120)
    assert once.low < repeated.low < independent.low
    assert independent.high - independent.low < repeated.high - repeated.low < once.high - once.low


def test_one_more_failure_does_not_raise_the_lower_bound_of_a_perfect_score():
    assert rate([4] + [5] * 23, [5] * 24).low < rate([5] * 24, [5] * 24).low


@given(case_counts)
def test_bounds_hold_the_estimate_and_mirror_for_failures(counts):
    passed, asked = np.array(counts).T
    passing, failing = rate(passed, asked), rate(asked - passed, asked)
    assert 0 <= passing.low <= passing.estimate <= passing.high <= 1
    assert passing.low < passing.high
    assert bounds(failing) == pytest.approx((1 - passing.high, 1 - passing.low))


def test_nothing_graded_gives_no_figure():
    assert rate([], []) == rate([0, 0], [0, 0]) == share(0, 0) == Interval(None, None, None)
    assert rate([1, 0], [1, 0]) == rate([1], [1])


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="between 0 and"):
        rate([3], [2])
    with pytest.raises(ValueError, match="not a share"):
        share(3, 2)


def test_covers_when_a_few_cases_always_fail_and_the_rest_seldom_do():
    rng = np.random.default_rng(1)
    chances = np.where(rng.random((4000, 20)) < 0.05, 0, 0.98)
    low, high = clustered_bounds(binom.rvs(20, chances, random_state=rng) / 20)
    assert np.mean((low <= 0.931) & (high >= 0.931)) > 0.94
