import hashlib
import json

import pytest

from explain_eval.report import queue
from explain_eval.report.queries import reading
from explain_eval.report.review_figures import suite_reviews
from explain_eval.report.reviews import Mark
from explain_eval.scoring.statistics.intervals import share
from explain_eval.scoring.statistics.review import Tally
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import SCORES
from explain_eval.warehouse.tables.reviews import REVIEWS
from tests.report.homes import OPENING, Home, review, two_models
from tests.running import cli, query


@pytest.fixture
def home(tmp_path):
    """In run-1 the scorer passes cases 0, 1 and 3."""
    return two_models(tmp_path)


@pytest.fixture
def large(tmp_path):
    """The scorer passes the even cases."""
    home = Home(cases=40).add_set()
    home.add_run("openai:small", "pf" * 20)
    return home.save(tmp_path)


def suite(home):
    with reading(home) as queries:
        return suite_reviews(queries)[0]


def figures(home):
    return next(figures for run, figures in suite(home).runs if run.run_id == "run-1")


def offered(home, reviewer="ada"):
    case = queue.take_turn(home, "run-1", reviewer).case
    return case and int(case[1:])


def stored(home, columns):
    return query(home, f"SELECT {columns} FROM reviews ORDER BY reviewed_at")


def rescore(home, **changes):
    store = Store(home)
    store.commit(
        Write(SCORES, SCORES.of(row | changes for row in store.read(SCORES).to_pylist()), whole=True)
    )


def test_a_second_review_stands_and_the_first_is_kept(home):
    review(home, 2, False, note="first")
    review(home, 2, True, note="second", quality=4)
    assert stored(home, "note, latest, standing, upheld, quality") == [
        ("first", False, False, True, None),
        ("second", True, True, False, 4),
    ]
    assert figures(home).upheld(False) == Tally(0, 1)


def test_agreement_is_counted_apart_for_passes_and_fails(home):
    for case, passed in {0: True, 1: True, 2: True, 4: False, 5: False}.items():
        review(home, case, passed)
    found = figures(home)
    assert (found.upheld(True), found.upheld(False)) == (Tally(2, 2), Tally(2, 3))
    assert vars(found.after_review) == pytest.approx(vars(share(4, 6)))
    assert found.true_rate.estimate is None


def test_a_review_keeps_its_meaning_after_a_rescore_and_measures_each_reader(home):
    review(home, 2, True)
    rescore(home, passed=True, reader="openai:reader")
    assert stored(home, "reviewer_passed, scorer_passed, upheld") == [(True, False, True)]
    assert (figures(home).upheld(True), figures(home).upheld(False)) == (Tally(1, 1), Tally(0, 0))
    false_fails = {row.reader: accuracy.false_fails for row, accuracy in suite(home).readers}
    assert false_fails == {"rules": Tally(1, 1), "openai:reader": Tally(0, 1)}


def test_rejected_findings_and_missed_errors_are_counted_once_each(home):
    finding = {"field": "summary", "start": len(OPENING) - 1, "end": len(OPENING) + 3}
    for name in ("ada", "bo"):
        review(home, 2, True, name, marks=[Mark(kind="rejected", check="grounded", **finding)])
    review(home, 5, False, marks=[Mark(kind="missed", **finding)])
    review(home, 0, False, marks=[Mark(kind="missed", **finding)])
    [(row, accuracy)] = suite(home).readers
    assert (row.rejected, row.findings, row.missed, accuracy.catches) == (1, 2, 1, Tally(1, 2))


def test_the_queue_offers_each_reply_once_and_ends_at_the_reviewers_own_rate(home):
    verdicts = []
    while (case := offered(home)) is not None:
        verdicts.append(case in (0, 1, 3))
        review(home, case, case != 4)
    assert verdicts == [False, True] * 3
    corrected = query(home, "SELECT corrected_rate, corrected_low, corrected_high FROM runs ORDER BY run_id")
    assert corrected == [pytest.approx([5 / 6] * 3), (None, None, None)]


def test_a_picked_reply_cannot_pass_for_the_queues(home):
    first = offered(home)
    review(home, 0, True)
    review(home, first, True, "bo")
    assert stored(home, "source") == [("picked",), ("picked",)]
    assert offered(home) == first


def test_the_queue_carries_on_from_reviews_that_the_first_release_stored(large):
    order = sorted(range(40), key=lambda n: hashlib.sha256(f"0:I{n}/1".encode()).digest())
    fails, passes = ([n for n in order if n % 2 == odd] for odd in (1, 0))
    rows = [
        {
            "run_id": "run-1",
            "suite": "invoices",
            "call_id": f"run-1-{n}",
            "reviewer": "ada",
            "source": "queue",
        }
        | {"reviewer_passed": n != fails[0], "scorer_passed": n % 2 == 0, "reviewed_at": n}
        for n in fails[:4] + passes[:4]
    ]
    Store(large).commit(Write(REVIEWS, REVIEWS.of(rows)))
    assert figures(large).true_rate.estimate == pytest.approx(7 / 8)
    assert offered(large) == fails[4]


def test_two_people_get_different_replies_but_for_one_in_five(large):
    had = {"ada": [], "bo": []}
    for _ in range(5):
        for name, case in {name: offered(large, name) for name in had}.items():
            had[name].append(case)
            review(large, case, True, name)
    assert len({*had["ada"][:4], *had["bo"][:4]}) == 8
    assert had["ada"][4] in had["bo"][:4]
    assert had["bo"][4] in had["ada"][:4]


def test_a_reply_that_someone_left_unread_goes_to_the_next_person(home, monkeypatch):
    left = offered(home)
    assert offered(home, "bo") != left
    monkeypatch.setattr(queue, "HELD_SECONDS", 0)
    assert offered(home, "cy") == left


def test_a_dispute_is_neither_upheld_nor_overruled_until_it_is_settled(home):
    review(home, 2, True)
    review(home, 2, False, "bo")
    assert (figures(home).upheld(False), len(suite(home).disputes)) == (Tally(0, 0), 1)
    review(home, 2, True, "bo", settles=True)
    assert (figures(home).upheld(False), suite(home).disputes) == (Tally(0, 1), [])
    [(pair, agreement)] = suite(home).pairs
    assert (pair.first, pair.second, agreement.agreed) == ("ada", "bo", Tally(0, 1))


def test_reviews_are_exported_with_their_replies(home):
    review(home, 2, True, note="=1+1")
    review(home, 2, False, run="run-2")
    done = cli("export", "reviews", "--run", "run-1", "--format", "jsonl", "--home", home, cwd=home)
    [row] = map(json.loads, done.stdout.splitlines())
    assert (row["reviewer"], row["note"], row["agreed_passed"]) == ("ada", "=1+1", True)
    assert "$999" in row["raw_reply"]
