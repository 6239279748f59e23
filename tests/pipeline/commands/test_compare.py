import json
from xml.etree import ElementTree

import pytest
import typer
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.compare import compare
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import FINDINGS
from explain_eval.warehouse.tables.reviews import CORRECTED_RATES
from tests.scored_home import ScoredHome

app = typer.Typer()
app.command()(compare)
LONG_NAME = "[bold]openai:" + "long-" * 12


def run(home, *arguments):
    arguments = [*arguments, "--home", str(home.path)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False, env={"COLUMNS": "80"})


def text(home, *arguments):
    return " ".join(run(home, *arguments).stdout.split())


def document(home, *arguments):
    return json.loads(run(home, "--json", *arguments).stdout)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = ScoredHome(tmp_path_factory.mktemp("home"))
    home.use_set(snapshots="other-days")
    home.other_days = home.run("good")
    home.use_set(prompt="terse", settings='{"temperature": 0}')
    home.old_prompt = home.run("good", failing=range(9), scorer="v0")
    home.use_set()
    home.run("template")
    home.run("template:faulty", failing=range(8))
    home.good = home.run("good")
    home.run("middling", failing=range(6))
    home.run(LONG_NAME, failing=[0], flipping=[3, 20], repeats=3)
    home.search = home.run("searcher", suite="search", errors=[1, 2])
    return home


def test_the_current_runs_are_ranked_in_80_columns(home):
    result = run(home)
    assert result.exit_code == 0
    assert max(map(len, result.stdout.splitlines())) <= 80
    shown = text(home)
    assert "1 good 24/24 100.0% 86.2-100.0% 0.00200 1.25 s typical days 18/18 100.0% 82.4-100.0%" in shown
    assert "edge cases 6/6 2 [bold]openai:" in shown
    assert "template (rule-written)" in shown
    assert "GENERATED" in shown
    assert "no difference shown" in shown and "equal" not in shown
    assert "Stale runs left out: 2." in shown
    assert "c3=2/3, c20=2/3." in shown
    assert "searcher has 2 of its replies not graded" in shown and "2 server" in shown


def test_holm_withdraws_a_lead_that_one_test_alone_would_give(home):
    (alone,) = document(home, "good", "middling")["comparisons"]
    assert (alone["p_value"], alone["ahead"]) == (pytest.approx(1 / 32), home.good)
    assert "good is ahead of middling" in text(home, "good", "middling")
    (among,) = (
        pair
        for pair in document(home)["comparisons"]
        if pair["run_b"] == alone["run_b"] and pair["run_a"] == home.good
    )
    assert (among["p_holm"], among["ahead"]) == (pytest.approx(3 / 32), None)


def test_json_has_rates_and_flips(home):
    (row,) = document(home, LONG_NAME)["runs"]
    assert (row["passed"], row["graded"], row["generated"], row["rule_written"]) == (67, 72, True, False)
    assert row["ci_low"] < row["pass_rate"] < row["ci_high"]
    assert [case["case_id"] for case in row["flipped_cases"]] == ["c3", "c20"]


def test_another_prompt_is_refused_unless_asked_for(home):
    with pytest.raises(UserError, match="differ in the prompt and request settings; add --across-prompts"):
        run(home, home.good, home.old_prompt)
    for names in ([home.good, home.old_prompt], ["good"]):
        shown = text(home, "--across-prompts", *names)
        assert f"{home.good} is ahead of {home.old_prompt}" in shown
        assert "Paired across prompts" in shown
        assert "Different versions of the scorer" in shown


def test_across_prompts_takes_in_only_the_same_snapshots(home):
    with pytest.raises(UserError, match="differ in the snapshots"):
        run(home, "--across-prompts", home.good, home.other_days)
    run_ids = {row["run_id"] for row in document(home, "--across-prompts")["runs"]}
    assert home.old_prompt in run_ids and home.other_days not in run_ids


def test_a_stale_run_can_be_looked_at(home):
    assert "Stale: this is no longer the current set." in text(home, home.old_prompt)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["goood"], "No run or model here is called 'goood'"),
        (["--suite", "dispach"], "choose from: dispatch, search"),
        (["good", "searcher"], "different suites"),
        (["--min-rate", "80"], "share from 0 to 1"),
        (["--min-rate", "nan"], "share from 0 to 1"),
        (["--baseline", "nobody"], "No run or model here is called 'nobody'"),
        (["middling", "--baseline", "middling"], "no other dispatch run"),
    ],
)
def test_mistakes_get_one_line(home, arguments, message):
    with pytest.raises(UserError, match=message) as error:
        run(home, *arguments)
    assert "\n" not in str(error.value)


def test_a_changed_prompt_leaves_nothing_to_compare_and_says_why(tmp_path):
    home = ScoredHome(tmp_path)
    home.run("model")
    home.use_set(prompt="new")
    with pytest.raises(UserError, match="No run is on a current set"):
        run(home)
    home.run("model")
    with pytest.raises(UserError, match="differ in the prompt; add --across-prompts"):
        run(home)


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        (["good", "--min-rate", "0.86"], 0),
        (["good", "--min-rate", "0.87"], 1),
        (["middling", "--baseline", "good"], 1),
        (["good", "--baseline", "middling"], 0),
        ([LONG_NAME, "--baseline", "good"], 0),
        (["searcher", "--min-rate", "0"], 3),
        (["--min-rate", "0.99"], 3),
        (["searcher"], 0),
    ],
)
def test_exit_codes(home, arguments, exit_code):
    assert run(home, *arguments).exit_code == exit_code
    assert run(home, "--json", *arguments).exit_code == exit_code


def test_an_unreachable_threshold_points_to_more_cases(home):
    assert "no score on 24 cases can reach" in text(home, "good", "--min-rate", "0.9")
    assert "can reach" not in text(home, "middling", "--min-rate", "0.8")


def test_the_summary_tells_cut_off_replies_from_false_ones(tmp_path):
    home = ScoredHome(tmp_path)
    home.run("short", failing=range(24), outcome="cut_off")
    home.run("wrong", failing=range(5))
    shown = text(home)
    assert "short: Failed replies: 24 cut off (raise max_tokens" in shown
    assert "wrong: Failed replies: 5 for what they say (grounded 5)." in shown


def test_many_models_get_a_line_each(tmp_path):
    home = ScoredHome(tmp_path)
    for number in range(20):
        home.run(f"model-{number}", failing=range(number))
    shown = run(home).stdout
    assert len(shown.splitlines()) < 20 + 40
    assert "#1 is ahead of 7 of the other 19 runs" in shown
    assert len(document(home)["comparisons"]) == 190


def test_ci_files_hold_the_ruling_and_the_newly_failing_cases_as_text(tmp_path):
    home, claimed = ScoredHome(tmp_path), "a | b\n![x](http://127.0.0.1/x) <img src=x> `c` \x00 ]]>"
    home.run("old", failing=[0])
    finding = {"run_id": home.run("new", failing=range(8)), "case_id": "c1", "check_name": "grounded"}
    Store(tmp_path).commit(Write(FINDINGS, FINDINGS.of([finding | {"claimed": claimed, "truth": "17"}])))
    markdown, junit = tmp_path / "out" / "summary.md", tmp_path / "out" / "junit.xml"
    files = ["--markdown", str(markdown), "--junit", str(junit)]
    assert run(home, "new", "--baseline", "old", "--min-rate", "0.4", *files).exit_code == 1

    page = ElementTree.fromstring(f"<p>{MarkdownIt().enable('table').render(markdown.read_text())}</p>")
    assert page.findtext("h2") == "explain-eval: gate failed"
    assert page.findtext("h4") == "new: 7 newly failing cases"
    quoted = "a | b ![x](http://127.0.0.1/x) <img src=x> `c` \\x00 ]]>"
    assert [cell.text for cell in page.findall("table")[-1].find("tbody/tr")] == [
        "c1",
        "grounded",
        quoted,
        "17",
    ]
    report = ElementTree.parse(junit).getroot()
    assert (report.get("tests"), report.get("failures"), report.get("errors")) == ("2", "1", "0")
    assert "c1: grounded: claimed a | b" in report.findtext(".//failure")

    with pytest.raises(UserError):
        run(home, "nobody", *files)
    assert markdown.read_text() == junit.read_text() == ""


def test_the_rate_after_review_shows_beside_the_scorers(tmp_path):
    home = ScoredHome(tmp_path)
    key = {"run_id": home.run("model", failing=range(6)), "graded": 24, "passed": 18}
    figures = {"corrected_rate": 0.875, "corrected_low": 0.8, "corrected_high": 0.9}
    Store(tmp_path).commit(Write(CORRECTED_RATES, CORRECTED_RATES.of([key | figures])))
    assert "18/24 75.0% 55.1-88.0% 0.00200 1.25 s after review 87.5% 80.0-90.0%" in text(home)
