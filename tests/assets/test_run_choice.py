"""A run is one measurement of one thing, and is never rewritten."""

import pytest

from explain_eval.assets.settings import Settings
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.summary import summarise
from tests.loopback import Loopback, Reply, error
from tests.own_data import truthful, write_prices
from tests.running import evaluate, query

CASES = 4
RUNS = "SELECT passed, graded FROM runs ORDER BY started_at"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def run(tmp_path, home, model_server):
    """Runs the model `mine`, which the settings point at `model`. Gives the number of calls made."""
    write_prices(tmp_path / "data", days=12)
    model_server.respond = lambda call: Reply(text="{}") if call.body["model"] == "bad" else truthful(call)

    def run(model="good", models=("mine",), **launch):
        before, named = len(model_server.calls), {"mine": {"provider": "openai", "model": model}}
        evaluate(
            home,
            settings=Settings(data=tmp_path / "data", cases=CASES, models=named),
            models=models,
            **launch,
        )
        return len(model_server.calls) - before

    return run


@pytest.fixture
def elsewhere(monkeypatch):
    with Loopback() as server:
        server.respond = truthful
        server.take_over = lambda: monkeypatch.setenv("OPENAI_BASE_URL", server.env()["OPENAI_BASE_URL"])
        yield server


def gate(home):
    return summarise(home, ["mine"], Gate(min_rate=0.3)).exit_code


@pytest.mark.slow
def test_another_model_behind_a_name_is_a_new_run_from_the_first_moment(run, home, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    run()
    assert gate(home) == 0
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("explain_eval.assets.steps.calls.get_replies", interrupt)
        run("bad")
    assert gate(home) == 3
    assert run("bad") == CASES
    assert (query(home, RUNS), gate(home)) == ([(CASES, CASES), (0, CASES)], 1)
    [(first,)] = query(home, "SELECT min_by(run_id, started_at) FROM runs")
    assert summarise(home, ["mine"], Gate(baseline=first, max_drop=0.1)).exit_code == 1


@pytest.mark.slow
def test_pointing_a_name_back_costs_nothing_and_is_what_gets_gated(run, home):
    run("bad")
    run("good")
    assert run("bad") == 0
    assert (query(home, RUNS), gate(home)) == ([(0, CASES), (CASES, CASES), (0, CASES)], 1)
    assert query(home, "SELECT count(*) FROM calls") == [(2 * CASES,)]


@pytest.mark.slow
def test_another_server_is_asked_afresh_and_never_pooled(run, home, elsewhere):
    run()
    elsewhere.take_over()
    run(repeats=2)
    assert len(elsewhere.calls) == 2 * CASES
    assert query(home, RUNS) == [(CASES, CASES), (2 * CASES, 2 * CASES)]


@pytest.mark.slow
def test_a_server_that_moved_keeps_its_replies_from_then_on(run, home, elsewhere):
    run()
    elsewhere.take_over()
    run(moved=True)
    run()
    assert (elsewhere.calls, gate(home)) == ([], 0)
    assert run("bad", moved=True) == 0
    assert len(elsewhere.calls) == CASES


@pytest.mark.slow
def test_again_always_asks_everything_though_a_case_is_always_rejected(run, home, model_server):
    stuck = []

    def respond(call):
        stuck.extend([call.user] * (not stuck))
        return error(400) if (call.user, call.body["model"]) == (stuck[0], "stuck") else truthful(call)

    model_server.respond = respond
    both = {"model": "stuck", "models": ("mine", "openai:other")}
    assert [run(**both), run(**both, again=True), run(**both, again=True)] == [2 * CASES] * 3
    assert run(**both) == 1


def test_again_pays_once_though_its_launch_is_tried_twice(run):
    run()
    assert [run(id="one", again=True), run(id="one", again=True)] == [CASES, 0]
