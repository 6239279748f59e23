import pytest

from explain_eval.report.queries import reading
from explain_eval.report.reviews import Review, read_queue, record_review, review_figures
from explain_eval.scoring.statistics.intervals import share
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import SCORES
from tests.report.homes import two_models
from tests.running import query


@pytest.fixture
def home(tmp_path):
    """In run-1 the scorer passes cases 0, 1 and 3."""
    return two_models(tmp_path)


def review(home, case, passed, **rest):
    record_review(home, Review(run_id="run-1", call_id=f"run-1-{case}", passed=passed, **rest), "ada")


def figures(home):
    with reading(home) as queries:
        return review_figures(queries)["run-1"]


def offered(home):
    with reading(home) as queries:
        return read_queue(queries, "run-1").next


def stored(home, columns):
    return query(home, f"SELECT {columns} FROM reviews ORDER BY reviewed_at")


def test_a_second_review_stands_and_the_first_is_kept(home):
    review(home, 2, False, note="first")
    review(home, 2, True, note="second", quality=4)
    assert stored(home, "note, latest, upheld, quality") == [
        ("first", False, True, None),
        ("second", True, False, 4),
    ]
    assert (figures(home).fails.reviewed, figures(home).fails.upheld) == (1, 0)


def test_agreement_is_counted_apart_for_passes_and_fails(home):
    for case, passed in {0: True, 1: True, 2: True, 4: False, 5: False}.items():
        review(home, case, passed)
    found = figures(home)
    assert (found.passes.share, found.fails.share) == (share(2, 2), share(2, 3))
    assert vars(found.after_review) == pytest.approx(vars(share(4, 6)))
    assert found.queue.rate.estimate is None


def test_a_review_keeps_its_meaning_after_a_rescore(home):
    review(home, 2, True)
    store = Store(home)
    rows = [row | {"passed": True} for row in store.read(SCORES).to_pylist()]
    store.commit(Write(SCORES, SCORES.of(rows), whole=True))
    assert stored(home, "reviewer_passed, scorer_passed, upheld") == [(True, False, True)]
    assert (figures(home).passes.upheld, figures(home).fails.reviewed) == (1, 0)


def test_the_queue_offers_each_reply_once_and_ends_at_the_readers_own_rate(home):
    verdicts = []
    while reply := offered(home):
        verdicts.append(reply.passed)
        review(home, reply.case_id[1:], reply.case_id != "I4", from_queue=True)
    assert verdicts == [False, True] * 3
    assert list(vars(figures(home).queue.rate).values()) == pytest.approx([5 / 6] * 3)


def test_a_picked_reply_cannot_pass_for_the_queues(home):
    first = offered(home)
    other = "0" if first.case_id != "I0" else "1"
    review(home, other, True, from_queue=True)
    review(home, first.case_id[1:], True)
    assert stored(home, "source") == [("picked",), ("picked",)]
    assert offered(home).case_id == first.case_id


def test_a_slip_in_the_queue_can_be_put_right(home):
    case = offered(home).case_id[1:]
    review(home, case, True, from_queue=True)
    review(home, offered(home).case_id[1:], True, from_queue=True)
    assert figures(home).queue.rate.estimate == 1
    review(home, case, False, from_queue=True)
    assert figures(home).queue.rate.estimate == 0.5
