import pytest

from explain_eval.errors import UserError
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.summary import summarise
from explain_eval.warehouse.baselines import save_baseline
from explain_eval.warehouse.choosing import read_runs
from explain_eval.warehouse.comparing import Verdicts
from explain_eval.warehouse.views import connect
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


def ruling(home, run_id, across_prompts=False, **gate):
    summary = summarise(home.path, [run_id], Gate(**gate), across_prompts=across_prompts)
    return summary.exit_code, summary.as_json()["gate"]["rulings"][-1]["reason"]


def test_a_failed_run_is_no_baseline_until_someone_accepts_it(home):
    good = home.run("model")
    for _ in range(3):
        bad = home.run("model", failing=range(24))
        exit_code, reason = ruling(home, bad, baseline="model")
        assert exit_code == 1 and good in reason
    home.pin(bad)
    assert ruling(home, bad, baseline="model") == (0, "it is itself the baseline")
    exit_code, reason = ruling(home, home.run("model", failing=range(24)), baseline="model")
    assert exit_code == 0 and bad in reason


def test_a_baseline_that_can_never_be_finished_leaves_a_way_on(home):
    home.run("model", errors=[0])
    mended = home.run("model")
    exit_code, reason = ruling(home, mended, baseline="model")
    assert exit_code == 3 and f"explain-eval baseline {mended}" in reason
    home.pin(mended)
    assert ruling(home, mended, baseline="model")[0] == 0


def test_a_run_that_passes_becomes_the_baseline_and_one_under_the_threshold_does_not(home):
    first, second = home.run("model"), home.run("model", failing=range(3))
    third = home.run("model")
    assert second in ruling(home, third, baseline="model")[1]
    assert first in ruling(home, third, baseline="model", min_rate=0.8)[1]


@pytest.mark.parametrize("new_prompts", [False, True])
def test_small_drops_that_each_pass_do_not_add_up(home, new_prompts):
    home.run("model", failing=range(12))
    best, rulings = home.run("model"), []
    for lost in (3, 6, 9, 9):
        if new_prompts:
            home.use_set(prompt=f"edit {len(rulings)}")
        rulings.append(ruling(home, home.run("model", failing=range(lost)), new_prompts, baseline="model"))
    assert [exit_code for exit_code, _ in rulings] == [0, 1, 1, 1]
    assert best in rulings[1][1]


def test_a_lucky_run_does_not_raise_the_standard_for_good(home):
    for lost in (4, 0, 4):
        home.run("model", failing=range(lost))
    assert ruling(home, home.run("model", failing=range(7)), baseline="model")[0] == 0


def test_nobody_is_told_to_continue_a_run_that_was_replaced(home):
    replaced, newest = home.run("model", errors=[0]), home.run("model")
    for reason in (ruling(home, replaced, min_rate=0.5)[1], ruling(home, newest, baseline=replaced)[1]):
        assert "has replaced it" in reason and "continue" not in reason and "finish" not in reason


def test_a_rejected_prompt_stays_rejected_and_can_be_taken_back(home):
    good = home.run("model")
    home.use_set(prompt="worse")
    for _ in range(2):
        bad = home.run("model", failing=range(12))
        assert ruling(home, bad, across_prompts=True, baseline="model")[0] == 1
    with pytest.raises(UserError, match=f"add --across-prompts.*explain-eval baseline {bad}"):
        ruling(home, bad, baseline="model")
    assert ruling(home, good, across_prompts=True, baseline="model")[0] == 0


def test_passing_on_a_few_cases_does_not_make_a_broken_model_the_baseline(home):
    good = home.run("model")
    home.use_set(cases=3)
    home.run("model", failing=range(3))
    home.use_set(cases=25)
    exit_code, reason = ruling(home, home.run("model", failing=range(25)), True, baseline="model")
    assert exit_code == 1 and good in reason


def test_an_unchanged_run_is_its_own_baseline_and_an_added_case_is_left_out(home):
    before = home.run("model")
    assert ruling(home, before, across_prompts=True, baseline=before)[0] == 0
    home.use_set(cases=25)
    exit_code, reason = ruling(home, home.run("model", failing=[24]), across_prompts=True, baseline=before)
    assert exit_code == 0 and "+0.0 points on 24 shared cases" in reason


def test_a_model_that_the_provider_does_not_know_is_not_left_out_of_a_gate(home):
    home.run("good")
    home.run("mistyped", errors=range(24), error="unknown_model")
    assert summarise(home.path, gate=Gate(min_rate=0.8)).exit_code == 3
    assert summarise(home.path, ["good"], Gate(min_rate=0.8)).exit_code == 0


def test_max_drop_passes_only_when_a_larger_drop_is_ruled_out(home):
    home.use_set(cases=15)
    before, after = home.run("model", failing=range(6)), home.run("model", failing=range(2, 14))
    exit_code, reason = ruling(home, after, baseline=before)
    assert exit_code == 0 and "-40.0 points" in reason and "a drop of up to 66.8 points" in reason
    assert ruling(home, after, baseline=before, max_drop=0.6)[0] == 1
    assert ruling(home, after, baseline=before, max_drop=0.7)[0] == 0
    with pytest.raises(UserError, match="Add --baseline"):
        Gate(max_drop=0.1)


@pytest.fixture
def saved(tmp_path):
    first, path = ScoredHome(tmp_path / "first"), tmp_path / "baseline.json"
    first.run("model", failing=[0])
    with connect(first.path) as connection:
        save_baseline(Verdicts(connection), read_runs(connection), path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_baseline_gates_a_new_home(tmp_path, saved, encoding):
    assert saved.stat().st_size < 1000
    saved.write_text(saved.read_text(), encoding=encoding, newline="\r\n")
    home = ScoredHome(tmp_path / "second")
    home.use_set(prompt="new", cases=25)
    assert ruling(home, home.run("new", failing=[0]), baseline=str(saved))[0] == 0
    summary = summarise(
        home.path, [home.run("new", failing=range(8))], Gate(baseline=str(saved)), with_cases=True
    )
    [(count, cases)] = summary.suites[0].failing.values()
    assert (summary.exit_code, count, cases[0].case_id) == (1, 7, "c1")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "<<<<<<< HEAD", "line 1"),
        ('"0/1"', '"2/1"', "more passes"),
        ("dispatch", "other", "no dispatch run"),
    ],
)
def test_a_spoilt_baseline_file_is_named(tmp_path, saved, old, new, message):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(UserError, match=f"baseline.json.*{message}"):
        summarise(tmp_path / "first", gate=Gate(baseline=str(saved)))
