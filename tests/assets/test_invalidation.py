import dataclasses
import os

import pytest

from explain_eval.assets import parallel
from explain_eval.assets.evaluation import Evaluation, Progress
from explain_eval.assets.settings import Settings, load_settings
from explain_eval.assets.steps import dispatch
from explain_eval.errors import UserError
from explain_eval.scoring.dispatch import suite as dispatch_suite
from explain_eval.scoring.suite import Judgement
from explain_eval.solvers import checks
from tests.loopback import error
from tests.own_data import raise_prices, write_prices
from tests.running import cli, evaluate, query

MODEL = ("openai:m",)
EVALUATION = ["dispatch_self_test", "dispatch_calls", "dispatch_scores", "dispatch_statistics"]


@pytest.fixture
def prices(tmp_path):
    return write_prices(tmp_path / "data")


@pytest.fixture
def run(tmp_path, prices, model_server):
    def run(models=MODEL, settings=None, cases=8, prompt=None, **launch):
        selection = {"data": tmp_path / "data", "cases": cases, "prompt": prompt}
        built = evaluate(tmp_path / "home", settings=settings, selection=selection, models=models, **launch)
        return [name for name in built if name != "report"]

    return run


@pytest.fixture
def ask(tmp_path):
    return lambda sql: query(tmp_path / "home", sql)


def use_scorer(monkeypatch, **changes):
    monkeypatch.setattr(dispatch_suite, "SUITE", dataclasses.replace(dispatch_suite.SUITE, **changes))


def test_touching_a_file_rebuilds_nothing(run, prices):
    assert "prices" in run()
    os.utime(prices)
    prices.write_bytes(prices.read_bytes())
    assert run() == []


@pytest.mark.slow
def test_a_change_that_leaves_the_prices_the_same_stops_at_prices(run, prices):
    run()
    header, *rows = prices.read_text().splitlines()
    prices.write_text("\n".join([header, *reversed(rows)]))
    assert run() == ["prices"]


def test_an_edited_day_marks_runs_stale_and_only_its_case_is_asked_again(run, ask, prices, model_server):
    run()
    original = prices.read_text()
    [(first,)] = ask("SELECT run_id FROM runs")
    [(case, day)] = ask(
        "SELECT case_id, strftime(date, '%Y/%m/%d') FROM dispatch_cases WHERE sample <> 'edge' LIMIT 1"
    )
    before = dict(ask("SELECT case_id, snapshot FROM prompts"))
    raise_prices(prices, day)
    run()
    changed = {c for c, snapshot in ask("SELECT case_id, snapshot FROM prompts") if before.get(c) != snapshot}
    assert case in changed
    assert len(model_server.calls) == 8 + len(changed) < 16
    assert ask("SELECT run_id = '" + first + "', stale, graded FROM runs ORDER BY started_at") == [
        (True, True, 8),
        (False, False, 8),
    ]
    assert {c for (c,) in ask("SELECT case_id FROM calls WHERE stale")} == changed

    prices.write_text(original)
    run()
    assert ask("SELECT run_id FROM runs WHERE NOT stale") == [(first,)]
    assert len(model_server.calls) == 8 + len(changed)


@pytest.mark.slow
def test_changing_back_finds_the_earlier_run_even_after_a_new_series(run, ask, tmp_path, model_server):
    prompt = tmp_path / "prompt.md"
    prompt.write_text("Explain the day.")
    run()
    assert run(prompt=prompt) == ["dispatch_prompts", *EVALUATION]
    run(prompt=prompt, again=True)
    assert len(model_server.calls) == 24
    run()
    assert len(model_server.calls) == 24
    assert ask("SELECT count(*), count(*) FILTER (stale) FROM runs") == [(3, 2)]


@pytest.mark.slow
def test_stale_runs_are_out_of_the_comparisons(run, ask):
    run(models=("template", *MODEL))
    assert ask("SELECT count(*) FROM comparisons") == [(1,)]
    run(models=("template",), cases=9)
    assert ask("SELECT count(*) FROM comparisons") == [(0,)]


@pytest.mark.slow
def test_more_cases_and_more_repeats_keep_the_replies_already_paid_for(run, ask, model_server):
    run(cases=5)
    run(cases=8)
    assert len(model_server.calls) == 8
    run(repeats=3)
    assert len(model_server.calls) == 24
    assert run() == []
    assert ask("SELECT graded, not_graded, repeats FROM runs WHERE NOT stale") == [(24, 0, 3)]
    assert ask("SELECT sum(attempts) FROM runs") == [(24,)]


@pytest.mark.slow
def test_a_scorer_change_rescores_every_run_and_calls_no_model(run, ask, monkeypatch, model_server):
    run(cases=5)
    run()
    use_scorer(monkeypatch, version="next")
    assert run() == ["dispatch_self_test", "dispatch_scores", "dispatch_statistics"]
    assert ask("SELECT scorer_version, count(*) FROM scores GROUP BY 1") == [("next", 13)]
    assert len(model_server.calls) == 8


def test_a_scorer_that_misses_a_fault_blocks_calls_in_this_launch_and_the_next(
    run, ask, tmp_path, monkeypatch, model_server
):
    run(models=("template",))
    with monkeypatch.context() as patch:
        use_scorer(patch, version="blind", judge=lambda reply, snapshot: Judgement())
        with pytest.raises(UserError, match="scorer_self_test"):
            run()
        with pytest.raises(UserError, match="scorer_self_test"):
            run()
        assert ask("SELECT check_name FROM checks WHERE NOT passed") == [("scorer_self_test",)]
    assert model_server.calls == []
    run()
    assert ask("SELECT count(*) FROM checks WHERE NOT passed") == [(0,)]
    assert len(model_server.calls) == 8


@pytest.mark.parametrize("check", ["price_coverage", "feasibility", "none_above_perfect_foresight"])
def test_a_failed_data_check_blocks_calls_and_keeps_the_earlier_tables(
    run, ask, prices, monkeypatch, model_server, check
):
    run(models=("template",))
    before = ask("SELECT sum(revenue) FROM daily_revenues")
    raise_prices(prices, "2024/03/20")
    monkeypatch.setattr(checks, check, lambda *_: ["it is wrong"])
    for _ in range(2):
        with pytest.raises(UserError, match="it is wrong"):
            run()
    assert model_server.calls == []
    assert ask("SELECT sum(revenue) FROM daily_revenues") == before
    assert ask("SELECT stale FROM runs") == [(False,)]


@pytest.mark.slow
def test_a_launch_with_no_choices_keeps_the_last_until_the_setting_is_edited(run, tmp_path):
    run()
    kept = Evaluation(tmp_path / "home", Settings()).selection("dispatch")
    assert (kept.data, kept.cases) == (tmp_path / "data", 8)
    edited = Evaluation(tmp_path / "home", Settings(cases=12)).selection("dispatch")
    assert (edited.data, edited.cases) == (tmp_path / "data", 12)


@pytest.mark.slow
def test_attempts_are_numbered_on_across_resumes(run, ask, model_server):
    model_server.script(error(400))
    run()
    run()
    assert ask("SELECT attempt, outcome FROM calls WHERE attempt > 1 OR NOT answered ORDER BY 1") == [
        (1, "rejected"),
        (2, "ok"),
    ]


@pytest.mark.slow
def test_a_run_scored_on_several_cores_gets_the_same_rows(tmp_path, monkeypatch):
    evaluate(tmp_path / "one", selection={"cases": 60})
    monkeypatch.setattr(parallel, "FEWEST_REPLIES", 0)
    evaluate(tmp_path / "several", selection={"cases": 60})
    for rows in (
        "SELECT * EXCLUDE call_id FROM scores",
        "SELECT * EXCLUDE call_id FROM findings",
        "FROM self_test",
    ):
        one, several = (query(tmp_path / home, f"{rows} ORDER BY ALL") for home in ("one", "several"))
        assert one == several != []


@pytest.mark.slow
def test_a_launch_that_names_no_repeats_continues_the_run_as_it_was_begun(run, ask):
    run(repeats=3, settings=Settings(limits={"max_calls": 10}))
    run()
    assert ask("SELECT repeats, graded, complete FROM runs") == [(3, 24, True)]


@pytest.mark.slow
def test_a_larger_set_keeps_the_series_that_has_its_replies(run, tmp_path, model_server):
    prompt = tmp_path / "prompt.md"
    prompt.write_text("Explain the day.")
    run()
    run(prompt=prompt, again=True)
    run(cases=9)
    assert len(model_server.calls) == 8 + 8 + 1


@pytest.mark.slow
def test_a_batch_collected_after_the_prompt_changed_is_filed_under_its_own_run(
    run, ask, tmp_path, model_server, monkeypatch
):
    def leave(self, message):
        if "Waiting for batch" in message:
            raise InterruptedError

    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(Progress, "say", leave)
        run(batch=True)
    prompt = tmp_path / "prompt.md"
    prompt.write_text("Explain the day.")
    run(prompt=prompt)
    run()
    assert ask("SELECT attempts, graded FROM runs") == [(8, 8), (8, 8)]
    assert ask("SELECT DISTINCT stale FROM calls WHERE batch_id IS NOT NULL") == [(False,)]


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), [('"lines"', '"items"'), ('"charges"', '"details"')])
def test_reshaping_ones_own_suite_leaves_its_earlier_scores_alone(tmp_path, old, new):
    assert cli("init", cwd=tmp_path).returncode == 0
    settings, home = load_settings(tmp_path / "explain-eval.toml"), tmp_path / "home"
    evaluate(home, ("invoice",), settings)
    before = query(home, "SELECT run_id, passed FROM runs ORDER BY 1")
    for path in (tmp_path / "invoice").glob("*.*"):
        path.write_text(
            path.read_text().replace(old, new).replace(old.replace('"', "'"), new.replace('"', "'"))
        )
    evaluate(home, ("invoice",), settings)
    assert query(home, "SELECT run_id, passed FROM runs WHERE stale ORDER BY 1") == before
    assert query(home, "SELECT pass_rate FROM runs WHERE model = 'template' AND NOT stale") == [(1.0,)]


@pytest.mark.slow
def test_a_file_edited_while_it_is_read_is_not_stored_under_the_old_hash(run, prices, monkeypatch):
    read = dispatch.read_prices
    monkeypatch.setattr(
        dispatch, "read_prices", lambda *both: raise_prices(prices, "2024/03/20") or read(*both)
    )
    with pytest.raises(UserError, match="changed while"):
        run()
