import numpy as np
import pytest

from explain_eval.scoring.statistics.intervals import Interval, share
from explain_eval.scoring.statistics.review import Upheld, queue_order, true_pass_rate, upheld

VERDICTS = {f"r{i}": i >= 40 for i in range(400)}


def test_upheld_shares_are_kept_apart():
    reviews = {"r0": False, "r1": True, "r2": False, "r99": True, "not graded": False}
    assert upheld(VERDICTS, reviews, False) == Upheld(3, 2, share(2, 3))
    assert upheld(VERDICTS, reviews, True) == Upheld(1, 1, share(1, 1))
    assert upheld(VERDICTS, {}, True).share == Interval()


def test_the_queue_is_seeded_and_takes_the_verdicts_by_turns():
    order = queue_order(VERDICTS, seed=1)
    assert sorted(order) == sorted(VERDICTS)
    assert [VERDICTS[reply] for reply in order[:80]] == [False, True] * 40
    assert order == queue_order(dict(reversed(VERDICTS.items())), seed=1) != queue_order(VERDICTS, seed=2)


def test_strata_are_weighed_by_their_size_not_their_reviews():
    reviews = {reply: VERDICTS[reply] for reply in queue_order(VERDICTS)[:20]}
    result = true_pass_rate(VERDICTS, reviews)
    assert (result.passes_reviewed, result.fails_reviewed) == (10, 10)
    assert result.rate.low < result.rate.estimate == pytest.approx(0.9)


def test_reviews_after_a_gap_do_not_count():
    order = queue_order(VERDICTS)
    in_turn = dict.fromkeys(order[:6], True)
    picked = dict.fromkeys(order[20:40], False)
    assert true_pass_rate(VERDICTS, in_turn | picked) == true_pass_rate(VERDICTS, in_turn)


def test_an_unread_stratum_gives_no_estimate_but_an_empty_one_is_no_obstacle():
    assert true_pass_rate(VERDICTS, {queue_order(VERDICTS)[0]: False}).rate == Interval()
    assert true_pass_rate({}, {}).rate == Interval()
    passes = {"a": True, "b": True}
    assert true_pass_rate(passes, {queue_order(passes)[0]: True}).rate.estimate == 1


def test_reading_everything_leaves_no_doubt():
    assert true_pass_rate(VERDICTS, VERDICTS | {"r0": True}).rate == Interval(0.9025, 0.9025, 0.9025)


def test_the_queue_covers_a_truth_that_the_scorer_missed():
    rng = np.random.default_rng(0)
    truth = {reply: verdict != (rng.random() < 0.2) for reply, verdict in VERDICTS.items()}
    true_rate = np.mean(list(truth.values()))
    covered = []
    for seed in range(200):
        reviews = {reply: truth[reply] for reply in queue_order(VERDICTS, seed)[:60]}
        estimate = true_pass_rate(VERDICTS, reviews, seed).rate
        covered.append(estimate.low <= true_rate <= estimate.high)
    assert np.mean(covered) > 0.92
