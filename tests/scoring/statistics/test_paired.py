from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, hypergeom

from explain_eval.scoring.statistics.exact import drawn
from explain_eval.scoring.statistics.paired import Difference, holm, paired, sign_flip_p, unpaired_difference

TABLE = [
    ((1, 1, 7, 12), -0.2857, -0.5069, -0.0256, 0.0703, None),
    ((59, 6, 16, 80), -0.0621, -0.1186, -0.0046, 0.0525, None),
    ((14, 6, 0, 0), 0.3000, 0.0768, 0.5190, 0.0312, "a"),
    ((11, 8, 1, 0), 0.3500, 0.0670, 0.5748, 0.0391, "a"),
    ((24, 0, 0, 0), 0, -0.1380, 0.1380, 1, None),
]
one_case = st.integers(1, 13).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
runs = st.dictionaries(st.sampled_from("abcdefghijkl"), one_case)


def two_runs(cells, repeats_a=(1,), repeats_b=(1,)):
    verdicts = np.repeat([(1, 1), (1, 0), (0, 1), (0, 0)], cells, axis=0).T
    asked = [np.resize(repeats, sum(cells)) for repeats in (repeats_a, repeats_b)]
    return [counts(passed * times, times) for passed, times in zip(verdicts, asked, strict=True)]


def counts(passed, asked):
    return {f"c{i}": (int(p), int(n)) for i, (p, n) in enumerate(np.broadcast(passed, asked))}


@pytest.mark.parametrize(("cells", "difference", "low", "high", "p_value", "ahead"), TABLE)
def test_published_figures(cells, difference, low, high, p_value, ahead):
    result = paired(*two_runs(cells))
    assert (result.both, result.only_a, result.only_b, result.neither) == cells
    figures = result.difference, result.low, result.high, result.p_value
    assert figures == pytest.approx((difference, low, high, p_value), abs=5.1e-5)
    assert result.ahead == ahead


@pytest.mark.parametrize("cells", [row[0] for row in TABLE])
def test_identical_repeats_change_nothing_even_when_uneven(cells):
    assert paired(*two_runs(cells, (5, 2, 9), (3, 7))) == paired(*two_runs(cells))


@given(st.integers(0, 40), st.integers(1, 40))
def test_the_convolution_agrees_with_the_binomial_test(only_a, only_b):
    a, b = two_runs((3, only_a, only_b, 2), (2,), (2,))
    expected = pytest.approx(binomtest(only_a, only_a + only_b).pvalue, abs=1e-11)
    assert paired(a, b).p_value == expected
    # A tied case that flips carries no evidence, but takes the test off its shortcut.
    assert paired(a | {"tie": (1, 2)}, b | {"tie": (1, 2)}).p_value == expected


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=9))
def test_repeats_agree_with_trying_every_sign(cases):
    a, b = np.array(cases).T
    totals = np.array(list(product((-1, 1), repeat=len(cases)))) @ (a - b)
    expected = np.mean(np.abs(totals) >= abs((a - b).sum()))
    assert paired(counts(a, 4), counts(b, 4)).p_value == pytest.approx(expected)


def test_more_repeats_on_one_side_do_not_put_the_other_ahead():
    # One model that passes 93%: asked once it may well pass all 24, asked five times it hardly can.
    assert paired(counts([1] * 24, 1), counts([4] * 8 + [5] * 16, 5)).ahead is None
    assert paired(counts([1] * 24, 1), counts([1] * 12 + [5] * 12, 5)).ahead == "a"


@given(runs, runs)
def test_swapping_the_runs_mirrors_the_result(a, b):
    forward, back = paired(a, b), paired(b, a)
    assert forward.cases == len(a.keys() & b.keys())
    assert 0 < forward.p_value == pytest.approx(back.p_value)
    if forward.cases:
        assert -1 <= forward.low <= forward.difference <= forward.high <= 1
        assert (forward.low, forward.high) == pytest.approx((-back.high, -back.low))


def test_only_cases_graded_in_both_count():
    assert paired({}, {}) == paired({"x": (1, 1)}, {"x": (0, 0), "y": (1, 1)}) == Difference()
    assert Difference().ahead is None


def test_two_runs_that_fail_everything():
    result = paired(*two_runs((0, 0, 0, 24)))
    assert (result.low, result.high, result.p_value) == pytest.approx((-0.138, 0.138, 1), abs=1e-4)


def test_draws_are_scipys_hypergeometric():
    values, chances = zip(*drawn(7, 12, 8), strict=True)
    assert sum(chances) == pytest.approx(1)
    assert chances == pytest.approx(hypergeom.pmf(values, 12, 7, 8))


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.9]) == [1, 1]
    assert holm([]) == []


def test_unpaired_runs_get_newcombes_interval_and_fishers_test():
    # Newcombe's own example for independent shares: 56/70 against 48/80.
    result = unpaired_difference({(1, 1): 56, (0, 1): 14}, {(1, 1): 48, (0, 1): 32})
    assert (result.difference, result.low, result.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert (result.paired, result.ahead) == (False, "a")
    assert unpaired_difference({(1, 1): 4}, {(0, 1): 4}).p_value == pytest.approx(2 / 70)
    assert unpaired_difference({(5, 5): 4}, {(0, 9): 4}).p_value == pytest.approx(2 / 70)
    assert unpaired_difference({(1, 2): 3}, {(2, 5): 3}).p_value == 1
    assert unpaired_difference({}, {(1, 1): 3}).difference is None


def test_the_test_of_a_very_long_run_agrees_with_the_exact_one(monkeypatch):
    joint = {(2, 3, 1, 3): 5100, (1, 3, 2, 3): 5000, (1, 1, 3, 4): 300, (3, 4, 1, 1): 250}
    exact = sign_flip_p(joint)
    monkeypatch.setattr("explain_eval.scoring.statistics.exact.MOST_VALUES", 100)
    assert sign_flip_p(joint) == pytest.approx(exact, rel=0.05)
