import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.queue_coverage import CHANGES, covers
from explain_eval.scoring.statistics.intervals import Interval
from explain_eval.scoring.statistics.review import (
    Sampled,
    Tally,
    accuracy,
    agreement,
    true_pass_rate,
    whole_run_accuracy,
)


def read(scorer, views, round_=0, reach=0.1):
    return [
        Sampled(reach * (n + 1) / len(views), round_, scorer, scorer, view) for n, view in enumerate(views)
    ]


def test_strata_are_weighed_by_their_size_not_their_reviews():
    rate = true_pass_rate(360, 40, read(True, [True] * 10) + read(False, [False] * 10))
    assert rate.low < rate.estimate == pytest.approx(0.9)


def test_there_is_no_estimate_until_the_larger_stratum_has_a_review():
    assert true_pass_rate(360, 40, read(False, [False])) == true_pass_rate(0, 0, []) == Interval()
    assert true_pass_rate(2, 0, read(True, [True])).estimate == 1


def test_a_stratum_with_no_review_could_hold_anything():
    assert true_pass_rate(9, 1, read(True, [True] * 9)) == Interval(0.9, 0.9, 1)


def test_reading_everything_leaves_no_doubt_but_the_disputes():
    passes = read(True, [True] * 6)
    assert true_pass_rate(6, 4, passes + read(False, [True, False, False, False])) == Interval(0.7, 0.7, 0.7)
    assert true_pass_rate(6, 4, passes + read(False, [None, None, False, False])) == Interval(0.7, 0.6, 0.8)


def test_replies_that_were_added_later_are_not_drowned_by_an_earlier_full_reading():
    sample = read(True, [True] * 20, reach=0.99) + read(True, [False] * 20, round_=1, reach=0.1)
    assert true_pass_rate(220, 0, sample).estimate == pytest.approx((20 + 180 / 6) / 220)


@given(
    st.lists(st.builds(Sampled, st.floats(0.001, 0.999), st.integers(0, 2), *[st.booleans()] * 3)),
    st.integers(0, 99),
)
def test_an_estimate_lies_within_its_interval_and_between_0_and_1(sample, unread):
    passes = sum(reply.scorer_passed for reply in sample)
    sizes = passes + unread, len(sample) - passes + unread // 2
    for rate in (true_pass_rate(*sizes, sample), *whole_run_accuracy(*sizes, sample)):
        assert (
            rate == Interval()
            or 0 <= round(rate.low, 9) <= round(rate.estimate, 9) <= round(rate.high, 9) <= 1
        )


@pytest.mark.parametrize("change", CHANGES)
def test_the_queue_covers_the_truth_however_the_run_changes(change):
    rng = np.random.default_rng(0)
    point = {"replies": 60, "rate": 0.8, "reviews": 16, "wrong": 0.2}
    assert np.mean([covers(rng, CHANGES[change], **point) for _ in range(200)]) > 0.92


def test_false_fails_and_catches_are_counted_apart():
    found = accuracy([(True, True), (False, True), (True, True), (False, False), (True, False)])
    assert (found.false_fails, found.catches) == (Tally(1, 3), Tally(1, 2))


def test_the_whole_run_has_fewer_false_fails_than_a_queue_that_favours_fails():
    sample = read(True, [True] * 9 + [False]) + read(False, [True] * 5 + [False] * 5)
    false_fails, catches = whole_run_accuracy(900, 100, sample)
    assert (false_fails.estimate, catches.estimate) == pytest.approx((50 / 860, 50 / 140))
    assert false_fails.low < false_fails.estimate < false_fails.high < 5 / 14


def test_kappa_allows_for_chance():
    found = agreement(
        [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    )
    assert (found.agreed, found.kappa.estimate) == (Tally(35, 50), pytest.approx(0.4))
    # The large-sample interval is 0.15 to 0.65.
    assert (found.kappa.low, found.kappa.high) == pytest.approx((0.15, 0.65), abs=0.05)


def test_a_little_full_agreement_leaves_doubt_and_one_verdict_gives_no_kappa():
    kappa = agreement([(True, True), (False, False)] * 2).kappa
    assert kappa.low < 0.5 < kappa.estimate == 1
    assert agreement([(True, True)] * 5).kappa == Interval()
