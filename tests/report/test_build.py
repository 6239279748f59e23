import json
import re

import pytest

from explain_eval.report.build import write_report
from explain_eval.report.cases import CASES_PER_PACK, Limits
from explain_eval.warehouse.tables import results, sets
from tests.report.homes import BEFORE, HOSTILE, TODAY, Home, review, two_models, unpacked, visible_text
from tests.running import cli


def page_of(home, *limits):
    return write_report(home, *limits).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    return page_of(two_models(tmp_path_factory.mktemp("home")))


def test_the_overview_gives_rates_cost_and_the_set_hash(html):
    text = visible_text(html)
    assert "openai:small 3 of 6 50.0% 18.8% to 81.2%" in text
    assert "US$0.0100 US$0.0600 for 6 replies" in text
    assert TODAY in text
    assert "Generated data" not in text


def test_text_from_models_and_data_never_reaches_the_html(html):
    assert "<script>window.pwned" not in html
    assert "<img" not in html
    assert "Ledger of &lt;/script&gt;" in html
    raw_replies = [reply["raw"] for case in unpacked(html, 0) for reply in case["replies"]]
    assert HOSTILE in raw_replies


def test_the_page_names_nothing_outside_itself(html):
    assert {link[0] for link in re.findall(r'\b(?:href|src)="([^"]+)"', html) if link != "data:,"} == {"#"}
    assert "default-src 'none'" in html
    assert "connect-src 'none'" in html


def test_a_finding_comes_with_its_span_and_the_true_value(html):
    [case] = [case for case in unpacked(html, 0) if case["id"] == "I2"]
    [reply] = [reply for reply in case["replies"] if reply["run"] == "run-1"]
    [finding] = reply["findings"]
    assert json.loads(reply["raw"])["summary"][finding["start"] : finding["end"]] == "$999"
    assert finding["truth"] == "The total is $102."


def test_a_comparison_is_a_sentence_that_leads_to_its_cases(html):
    assert "No difference shown between <b>openai:small</b> and <b>openai:&lt;/script&gt;" in html
    assert 'href="#disagreements?run=run-1&amp;other=run-2">See the 3 cases' in html


@pytest.mark.parametrize("command", ["report", "review"])
def test_a_folder_with_no_results_is_refused(tmp_path, command):
    done = cli(command, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "holds no results" in done.stderr


@pytest.mark.slow
def test_five_thousand_replies_with_their_traces_can_be_mailed(tmp_path):
    size = ("--cases", 1000, "--repeats", 5)
    assert cli("run", "--suite", "search", "--model", "template:faulty", *size, cwd=tmp_path).returncode == 0
    report = tmp_path / "results" / "report.html"
    cases = unpacked(report.read_text(encoding="utf-8"), "index")["cases"]
    assert sum(len(case["replies"]) for case in cases) == 5_000
    assert report.stat().st_size < 10_000_000


def test_a_home_stopped_by_a_check_says_so(tmp_path):
    home = Home()
    home.add(sets.CHECKS, asset="prices", check_name="coverage", passed=False, problems="No full day.\nMore.")
    text = visible_text(page_of(home.save(tmp_path)))
    assert "The check coverage on prices failed, so later steps did not run. No full day." in text
    assert "no set of cases yet" in text


def test_errors_are_listed_and_give_no_rate(tmp_path):
    home = Home().add_set()
    home.add_run("openai:broke", "ee")
    text = visible_text(page_of(home.save(tmp_path)))
    assert "there is no pass rate" in text
    assert "openai:broke has 6 replies not graded" in text
    assert re.search(r"Quota No credit &lt;/script&gt;.* 2 ", text)


def test_a_stale_run_is_set_apart_with_what_changed(tmp_path):
    home = Home().add_set(BEFORE, prompt="Be brief.").add_set()
    earlier = home.add_run("openai:old", "ffffff", BEFORE)
    current = home.add_run("template", "pppppp")
    page = page_of(home.save(tmp_path))
    text = visible_text(page)
    assert f"{BEFORE} stale: prompt changed" in text
    assert "openai:old Stale 6" in text
    assert "template rule-written, not a model 6 of 6" in text
    assert [run["id"] for run in unpacked(page, "index")["runs"]] == [current, earlier]


def test_a_year_of_nights_is_charted_and_only_the_latest_have_pages(tmp_path):
    home = Home().add_set()
    for night in range(365):
        status, verdicts = ("drop", "ffffff") if night == 364 else ("steady", "pppppf")
        run_id = home.add_run("openai:small", verdicts)
        home.add(results.REFERENCE_HISTORY, run_id=run_id, status=status, reason=f"Night {night}.")
    review(home.save(tmp_path), 0, True, run="run-9")
    page = page_of(tmp_path)
    [series] = re.findall(r"data-chart=\"history\" data-series='([^']*)'", page)
    assert len(json.loads(series)) == 365
    assert "Drop Night 364." in visible_text(page)
    assert [run["id"] for run in unpacked(page, "index")["runs"]] == ["run-365", "run-364", "run-9"]


def test_each_case_is_in_the_pack_that_the_index_names(tmp_path):
    home = Home(cases=2 * CASES_PER_PACK + 1).add_set()
    home.add_run("openai:small", "p" * home.cases)
    page = page_of(home.save(tmp_path))
    packed = [(number, case["id"]) for number in range(3) for case in unpacked(page, number)]
    assert packed == [(case["pack"], case["id"]) for case in unpacked(page, "index")["cases"]]
    assert len(packed) == home.cases


@pytest.mark.parametrize("limits", [Limits(replies=2), Limits(text_bytes=720)])
def test_past_a_limit_failures_are_kept_first_and_the_figures_stay_whole(tmp_path, limits):
    home = Home().add_set()
    home.add_run("openai:small", "pppfpf")
    page = page_of(home.save(tmp_path), limits)
    assert [case["id"] for case in unpacked(page, 0)] == ["I3", "I5"]
    assert "4 of 6 66.7%" in visible_text(page)
