import json

import pytest
import typer
from typer.testing import CliRunner

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.plan import plan
from explain_eval.scoring.statistics.sample_size import cases_needed
from tests.scored_home import ScoredHome

app = typer.Typer()
app.command()(plan)


def output(path, *arguments):
    return CliRunner().invoke(app, [*arguments, "--home", str(path)], catch_exceptions=False).stdout


def only_plan(path, *arguments):
    (found,) = json.loads(output(path, "--json", *arguments))["plans"]
    return found


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = ScoredHome(tmp_path_factory.mktemp("home"))
    home.run("template")
    home.run("template:faulty", failing=range(8))
    home.run("a", failing=[0, 1])
    home.run("b", failing=[1, 2, 3, 4, 5, 6])
    home.run("c", failing=range(12))
    return home.path


def test_with_no_runs_it_states_its_assumption(tmp_path):
    shown = " ".join(output(tmp_path / "absent").split())
    assert shown.startswith("463 cases show a gap of 5 points, 80% of the time.")
    assert "assumed: rates of 95.0% and 90.0%" in shown
    assert not (tmp_path / "absent").exists()


def test_it_learns_disagreement_and_cost_from_the_two_best_models(home):
    found = only_plan(home)
    assert found["disagreement"] == 0.25
    assert found["cases_needed"] == cases_needed(0.05, 0.25) < found["cases_at_most"]
    assert {cost["model"]: cost["cost_usd"] for cost in found["costs"]} == dict.fromkeys(
        "ab", pytest.approx(0.002 * found["cases_needed"])
    )
    assert max(map(len, output(home).splitlines())) <= 80


def test_named_runs_and_given_figures_come_first(home):
    assert only_plan(home, "template", "template:faulty")["disagreement"] == pytest.approx(1 / 3)
    assert only_plan(home, "--disagreement", "0.1")["cases_needed"] == cases_needed(0.05, 0.1)
    assert only_plan(home, "--rate", "0.95")["disagreement"] == pytest.approx(0.14)
    assert "rates of 50.0% and 45.0%" in only_plan(home, "c")["disagreement_source"]


def test_runs_cannot_disagree_less_than_they_differ(home):
    assert only_plan(home, "--difference", "0.4")["disagreement"] == 0.4


def test_a_model_that_has_not_run_is_priced_from_the_prompts(home):
    costs = only_plan(home, "--model", "anthropic:claude-haiku-4-5", "--model", "openai:unheard-of")["costs"]
    assert 0.1 < costs[2]["cost_usd"] < 20
    assert costs[3]["cost_usd"] is None


@pytest.mark.parametrize(
    "arguments",
    [("--difference", "5"), ("--difference", "nan"), ("--power", "1"), ("--disagreement", "0.01")],
)
def test_impossible_questions_are_refused(tmp_path, arguments):
    with pytest.raises(UserError, match=arguments[0]):
        output(tmp_path, *arguments)


def test_model_runs_on_an_older_set_beat_baselines_on_the_current_one(tmp_path):
    home = ScoredHome(tmp_path)
    home.run("a")
    home.run("b", failing=range(3))
    home.use_set(snapshots="more-days")
    home.run("template")
    home.run("template:faulty", failing=range(8))
    assert only_plan(tmp_path)["disagreement"] == 0.125
