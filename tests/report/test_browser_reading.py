import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from explain_eval.report.build import write_report
from explain_eval.report.cases import Limits
from explain_eval.warehouse.figures import update_statistics
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables import calls, results
from explain_eval.warehouse.tables.search import POINTS, TRACE_STEPS
from tests.report.homes import BEFORE, HOSTILE, OPENING, Home, two_models
from tests.running import cli, query

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def invoices(tmp_path_factory):
    return write_report(two_models(tmp_path_factory.mktemp("invoices"))).as_uri()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The generated sample as the command leaves it, but that every place has a hostile name."""
    folder = tmp_path_factory.mktemp("sample")
    assert cli("run", "--repeats", 3, cwd=folder).returncode == 0
    store = Store(folder / "results")
    renamed = [row | {"name": HOSTILE} for row in store.read(POINTS, insertion_order="original").to_pylist()]
    store.commit(Write(POINTS, POINTS.of(renamed), whole=True))
    return Path(cli("report", cwd=folder).stdout.strip())


def first_row(report, sql):
    return query(report.parent, sql)[0]


def case_address(report, run_id, case_id, repeat=1):
    return f"{report.as_uri()}#case?run={run_id}&case={case_id}&repeat={repeat}"


def traces(page):
    """The lengths of the case chart's series."""
    expect(page.locator("#page-case .chart .legend")).to_be_visible()
    script = "chart => Object.fromEntries(chart.data.map(trace => [trace.name, trace.x.length]))"
    return page.locator("#page-case .chart").evaluate(script)


def test_filters_narrow_the_list_and_outlast_a_reload(page, invoices):
    page.goto(f"{invoices}#replies")
    cases = page.locator("#page-replies li b")
    expect(cases).to_have_count(12)
    page.get_by_role("combobox", name="Verdict").select_option("fail")
    expect(cases).to_have_text(["I1", "I2", "I4", "I5", "I5"])
    page.get_by_role("combobox", name="Run").select_option("run-1")
    page.get_by_role("combobox", name="Failed check").select_option("grounded")
    page.reload()
    expect(cases).to_have_text(["I2", "I5"])
    cases.first.click()
    expect(page.get_by_text("1 of 2")).to_be_visible()
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text("I5")


def test_a_wrong_claim_is_marked_by_code_point_and_text_stays_text(page, invoices):
    page.goto(f"{invoices}#case?run=run-1&case=I2&repeat=1")
    expect(page.locator(".field .text")).to_have_text(f"{OPENING}999. {HOSTILE}")
    assert page.locator(".field .claim.faulty").all_text_contents() == ["$999"]
    expect(page.locator(".field .findings")).to_contain_text("The total is $102.")
    page.get_by_text("Exact prompt").click()
    expect(page.get_by_text("Explain the invoice.")).to_be_visible()
    page.get_by_text("Raw reply", exact=True).click()
    assert json.loads(page.locator("[data-slot=raw]").inner_text()) == {"summary": f"{OPENING}999. {HOSTILE}"}


def test_a_model_name_stays_text_in_a_chart(page, invoices):
    page.goto(invoices)
    expect(page.locator(".chart .annotation-text")).to_have_text([f"openai:{HOSTILE}", "openai:small"])


def test_a_chart_follows_the_width_of_the_window(page, invoices):
    page.goto(invoices)
    expect(page.locator(".chart .point")).to_have_count(2)
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.locator(".chart svg").first).to_have_attribute("width", "328")


def test_disagreements_open_side_by_side(page, invoices):
    page.goto(f"{invoices}#disagreements?run=run-1")
    cases = page.locator("#page-disagreements li b")
    expect(cases).to_have_text(["I1", "I2", "I4"])
    cases.last.click()
    expect(page.locator(".verdict")).to_have_text(["✗ Failed", "✓ Passed"])
    left, right = page.locator(".reply").all()
    expect(left.locator("[data-slot=fields]")).to_have_text(HOSTILE)
    assert left.bounding_box()["y"] == right.bounding_box()["y"]


def test_a_dispatch_case_shades_its_blocks_beside_the_findings(page, sample):
    *reply, buys, sells, truth = first_row(
        sample,
        """SELECT run_id, case_id, repeat, buy_blocks, sell_blocks, truth FROM findings
           JOIN dispatch_cases USING (case_id) WHERE span_end > span_start ORDER BY case_id""",
    )
    page.goto(case_address(sample, *reply))
    assert traces(page) == {"Charging": buys, "Selling": sells, "Price": 49, "State of charge": 49}
    expect(page.locator(".field .findings").filter(has_text=truth).first).to_be_visible()
    expect(page.locator(".field .claim.faulty").first).to_be_visible()
    expect(page.locator(".reply header")).to_contain_text("not by a model")


def test_a_search_can_be_stepped_through(page, sample):
    run_id, case_id, comparisons, steps, raw_reply = first_row(
        sample,
        """SELECT run_id, case_id, comparisons, steps, raw_reply FROM calls JOIN search_cases USING (case_id)
           WHERE model = 'template' AND radius IS NOT NULL ORDER BY case_id""",
    )
    cited = sorted({step["step"] for step in json.loads(raw_reply)["key_steps"]})
    page.goto(case_address(sample, run_id, case_id))
    drawn = traces(page)
    assert (drawn["Visited"], drawn["Pruned"], drawn["Cited"]) == (
        comparisons,
        steps - comparisons,
        len(cited),
    )
    page.get_by_role("button", name=f"◇ {cited[0]}", exact=True).click()
    page.keyboard.press("]")
    expect(page.locator(".step")).to_contain_text(f"Step {cited[0] + 1} of {steps}")
    drawn = traces(page)
    assert drawn["Visited"] + drawn["Pruned"] == cited[0] + 1
    page.locator("#page-case .chart").evaluate(
        "chart => Plotly.Fx.hover(chart, [{curveNumber: 5, pointNumber: 0}], 'x2y2')"
    )
    expect(page.locator(".hovertext")).to_contain_text("</script><script>window.pwned=1</script>")


def test_every_page_fits_a_phone_and_marks_generated_data(page, sample):
    page.set_viewport_size({"width": 360, "height": 740})
    failed = "SELECT run_id, case_id FROM scores WHERE suite = '{}' AND NOT passed ORDER BY case_id"
    addresses = {
        f"{sample.as_uri()}#overview": "[data-suite=search] .legend, [data-suite=search] .annotation",
        f"{sample.as_uri()}#replies": "#page-replies li",
        f"{sample.as_uri()}#disagreements": "#page-disagreements li",
        case_address(sample, *first_row(sample, failed.format("dispatch"))): "#page-case .barlayer .point",
        f"{sample.as_uri()}#reviews": "#page-reviews .topic",
        case_address(sample, *first_row(sample, failed.format("search"))): "#page-case .legend",
    }
    for address, drawn in addresses.items():
        page.goto(address)
        expect(page.locator(drawn).first).to_be_visible()
        expect(page.locator(".generated")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_five_thousand_replies_are_listed_a_page_at_a_time(page, tmp_path):
    home = Home(cases=2_500).add_set()
    home.add_run("openai:small", "pf" * 1_250)
    home.add_run("template", "p" * 2_500)
    page.goto(f"{write_report(home.save(tmp_path)).as_uri()}#replies")
    expect(page.locator("#page-replies li")).to_have_count(50)
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("status")).to_have_text("5,000 replies; showing 51 to 100")
    page.get_by_role("searchbox").fill("i2499")
    page.locator("#page-replies li").first.click()
    expect(page.locator(".findings .truth")).to_contain_text("$2599")


def report_of(home, path, *limits):
    """With the real statistics and comparisons."""
    update_statistics(Store(home.save(path)), [run["run_id"] for run in home.rows[calls.RUNS]])
    return write_report(path, *limits).as_uri()


def test_going_back_returns_to_the_replys_own_page_and_no_page_lies_past_the_end(page, tmp_path):
    home = Home(cases=100).add_set()
    home.add_run("openai:small", "p" * 100)
    report = report_of(home, tmp_path)
    page.goto(f"{report}#replies")
    page.locator("#page-replies li").last.click()
    expect(page.get_by_text("50 of 100", exact=True)).to_be_visible()
    page.keyboard.press("j")
    expect(page.get_by_text("51 of 100")).to_be_visible()
    page.get_by_role("link", name="← Replies").click()
    expect(page.get_by_role("status")).to_have_text("100 replies; showing 51 to 100")
    page.goto("about:blank")
    page.goto(f"{report}#replies?start=900")
    expect(page.get_by_role("status")).to_have_text("100 replies; showing 51 to 100")


def test_cost_is_per_reply_and_counts_replies_kept_from_an_earlier_run(page, tmp_path):
    home = Home().add_set(BEFORE).add_set()
    home.add_run("openai:dear", "pppp", BEFORE)
    home.add_run("openai:dear", "pppppp")
    home.add_run("openai:cheap", "pppppf")
    for call in home.rows[calls.CALLS][4:8]:
        call["run_id"] = "run-1"
    for score in home.rows[results.SCORES]:
        score["cost_usd"] = 0.0017 if score["model"] == "openai:dear" else 0.0001
    page.goto(report_of(home, tmp_path))
    expect(page.locator("[data-label='Cost per reply']")).to_contain_text(
        ["US$0.0017 US$0.0102 for 6 replies", "US$0.000100 US$0.000600 for 6 replies"]
    )


def test_side_by_side_gives_the_tally_and_reaches_every_repeat(page, tmp_path):
    home = Home(cases=1).add_set()
    home.add_run("openai:steady", "p p p")
    home.add_run("openai:wobbly", "p f p")
    page.goto(f"{report_of(home, tmp_path)}#disagreements")
    expect(page.locator("#page-disagreements [data-slot=text]")).to_have_text(
        ["3 of 3 passed", "2 of 3 passed"]
    )
    page.locator("#page-disagreements li").click()
    expect(page.locator(".repeats")).to_contain_text(["3 of 3 repeats passed", "2 of 3 repeats passed"])
    page.locator(".reply").last.get_by_role("link", name="Repeat 3, passed").click()
    expect(page.locator(".verdict")).to_have_text(["✓ Passed", "✓ Passed"])
    expect(page.locator(".trail")).to_contain_text("1 of 1")


def test_the_leader_comes_first_and_its_long_name_fits_a_phone(page, tmp_path):
    leader = "openai:" + "very-long-name-" * 6 + "z"
    home = Home().add_set()
    for passes, model in enumerate(("a", "b", "c", "d", leader), start=2):
        home.add_run(model, ("p" * passes).ljust(6, "f"))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(report_of(home, tmp_path))
    names = page.locator(".chart .annotation-text")
    expect(names).to_contain_text(["name-z", "d", "c", "b", "a"])
    expect(page.locator(".sentences li:visible")).to_contain_text([leader] * 4)
    assert names.first.bounding_box()["width"] < 328
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_checks_of_a_users_own_suite_are_explained(page, tmp_path):
    assert cli("init", cwd=tmp_path).returncode == 0
    assert cli("run", "--suite", "invoice", cwd=tmp_path).returncode == 0
    page.goto((tmp_path / "results" / "report.html").as_uri())
    page.get_by_text("What each check asks").click()
    checks = query(tmp_path / "results", "SELECT DISTINCT unnest(map_keys(checks)) FROM scores")
    expect(page.locator(".glossary dd:visible")).to_have_count(len(checks))
    expect(page.locator(".glossary")).to_contain_text("It states these values from the data: ")


def test_a_gap_that_rounds_to_its_bound_is_not_called_more_than_itself(page, sample, tmp_path):
    store = Store(shutil.copytree(sample.parent, tmp_path / "results"))
    close = {"action": "prune", "distance": 0.00300001, "bound": 0.003}
    steps = [row | close for row in store.read(TRACE_STEPS).to_pylist()]
    store.commit(Write(TRACE_STEPS, TRACE_STEPS.of(steps), whole=True))
    reply = first_row(sample, "SELECT run_id, case_id FROM scores WHERE suite = 'search'")
    page.goto(case_address(write_report(store.home), *reply))
    expect(page.locator(".step")).to_contain_text("0.003, is more than the bound, by too little to show")


@pytest.mark.parametrize(
    "address", ["replies?run=gone", "disagreements?run=run-1&other=gone", "case?run=gone&case=I1&repeat=1"]
)
def test_an_address_of_a_run_that_is_not_here_says_so(page, invoices, address):
    page.goto(f"{invoices}#{address}")
    expect(page.locator("#problem")).to_contain_text("Run gone is not here")
    expect(page.locator("main > section:visible")).to_have_count(0)


@pytest.mark.parametrize("date", ["2026-03-03", "3 March 2026", "march 3,", "3 Mar"])
def test_the_case_filter_finds_a_date(page, invoices, date):
    page.goto(f"{invoices}#replies?run=run-1")
    page.get_by_role("searchbox").fill(date)
    expect(page.locator("#page-replies li b")).to_have_text(["I2"])


def test_a_list_says_when_the_file_holds_only_part_of_it(page, tmp_path):
    home = Home().add_set()
    home.add_run("openai:small", "pppfpf")
    page.goto(f"{report_of(home, tmp_path, Limits(replies=2))}#replies")
    expect(page.locator("#page-replies .notice")).to_contain_text("this file holds 2 of 6 replies")
