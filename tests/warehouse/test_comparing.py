import pytest

from explain_eval.scoring.statistics.intervals import share
from explain_eval.warehouse.choosing import read_runs
from explain_eval.warehouse.comparing import Tally, Verdicts
from explain_eval.warehouse.views import connect
from tests.scored_home import ScoredHome


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    home = ScoredHome(tmp_path_factory.mktemp("home"))
    home.run("template")
    home.run("template:faulty", failing=range(8))
    home.run("down", errors=range(24))
    home.run("weak", failing=[0, 1, 2, 3, 4, 23])
    home.run("strong")
    with connect(home.path) as connection:
        verdicts = Verdicts(connection)
        results = verdicts.results(read_runs(connection))
        return results, verdicts.pairs([result.run for result in results])


@pytest.fixture
def results(compared):
    return {result.run.model: result for result in compared[0]}


def test_models_rank_by_rate_and_baselines_come_after_them(results):
    assert list(results) == ["strong", "weak", "down", "template", "template:faulty"]


def test_typical_cases_are_kept_apart_from_edge_cases(results):
    weak = results["weak"]
    assert weak.typical == Tally(13, 18, share(13, 18))
    assert (weak.edge.passed, weak.edge.graded, weak.overall.passed) == (5, 6, 18)


def test_errors_are_listed_and_not_graded(results):
    assert results["down"].errors == {"server": 24}
    assert results["down"].overall == Tally(0, 0, share(0, 0))


def test_baselines_and_empty_runs_do_not_weaken_a_test_between_models(compared):
    pairs = {(pair.a.model, pair.b.model): pair for pair in compared[1]}
    assert pairs["strong", "weak"].p_holm == pytest.approx(2 / 2**6)
    assert pairs["strong", "weak"].ahead.model == "strong"
    assert pairs["template", "template:faulty"].p_holm == pytest.approx(5 * 2 / 2**8)
    assert pairs["weak", "template"].ahead is None
