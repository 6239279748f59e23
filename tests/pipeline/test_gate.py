import pytest

from explain_eval.errors import UserError
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.summary import summarise
from tests.scored_home import ScoredHome


@pytest.fixture
def home(tmp_path):
    return ScoredHome(tmp_path)


def test_a_model_is_held_to_its_own_earlier_run(home):
    before = home.run("model")
    now = home.run("model", failing=range(6))
    for baseline in ("model", before):
        summary = summarise(home.path, [now], Gate(baseline=baseline))
        assert summary.exit_code == 1
        assert f"significantly worse than {before}" in summary.as_json()["gate"]["rulings"][0]["reason"]


def test_an_abandoned_run_is_passed_over_as_a_baseline(home):
    home.run("model")
    home.run("model", errors=range(20))
    assert summarise(home.path, [home.run("model")], Gate(baseline="model")).exit_code == 0


def test_an_incomplete_run_or_baseline_never_passes(home):
    partial, whole = home.run("partial", errors=[0]), home.run("whole")
    assert summarise(home.path, [partial]).exit_code == 3
    assert summarise(home.path, [partial], Gate(baseline=whole)).exit_code == 3
    assert summarise(home.path, [whole], Gate(baseline=partial)).exit_code == 3


def test_rule_written_runs_are_gated_only_when_named_or_alone(home):
    home.run("template:faulty", failing=range(8))
    gate = Gate(min_rate=0.8)
    assert summarise(home.path, gate=gate).exit_code == 1
    home.run("model")
    assert summarise(home.path, gate=gate).exit_code == 0
    assert summarise(home.path, ["model", "template:faulty"], gate).exit_code == 1


def test_the_baseline_must_reach_the_threshold_only_when_it_is_named_too(home):
    home.run("old", failing=range(8))
    home.run("new")
    gate = Gate(min_rate=0.8, baseline="old")
    assert summarise(home.path, gate=gate).exit_code == 0
    assert summarise(home.path, ["old", "new"], gate).exit_code == 1


def test_a_baseline_under_another_prompt_needs_across_prompts(home):
    home.run("model")
    home.use_set(prompt="new")
    now = home.run("model", failing=range(6))
    gate = Gate(baseline="model")
    with pytest.raises(UserError, match="differ in the prompt"):
        summarise(home.path, [now], gate)
    for names in ([now], ["model"], []):
        assert summarise(home.path, names, gate, across_prompts=True).exit_code == 1


def test_a_baseline_of_another_suite_cannot_pass_a_run_in_silence(home):
    baseline, dispatch, search = home.run("a"), home.run("b"), home.run("b", suite="search")
    with pytest.raises(UserError, match="is a run of dispatch"):
        summarise(home.path, [search], Gate(baseline=baseline))
    with pytest.raises(UserError, match="no other search run"):
        summarise(home.path, [dispatch, search], Gate(baseline="a"))
    summary = summarise(home.path, [dispatch, search], Gate(baseline=baseline))
    assert summary.as_json()["notes"] == [
        "search: Not held to the baseline, which is a run of another suite."
    ]


def test_one_model_on_two_suites_is_no_mistake(home):
    run_ids = [home.run("model"), home.run("model", suite="search")]
    assert [suite.suite for suite in summarise(home.path, run_ids).suites] == ["dispatch", "search"]
