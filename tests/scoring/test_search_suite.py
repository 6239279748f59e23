import json
import time
import timeit
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain_eval.errors import UserError
from explain_eval.scoring.custom.schema import check_schema
from explain_eval.scoring.search.suite import SUITE
from explain_eval.scoring.self_test import self_test
from explain_eval.scoring.verdicts import score_reply
from explain_eval.spatial.generated import generate_places
from explain_eval.spatial.point_files import read_points
from explain_eval.spatial.point_format import PointFormat
from explain_eval.spatial.snapshots import build_snapshot
from tests.spatial.sets import grid_points, places_at, snapshots_of, traced

GENERATED = {"original": generate_places()}
ORDERS, DRAWN = traced(GENERATED, 60, seed=5)
SNAPSHOTS = snapshots_of(GENERATED) | {
    trace.query.case_id: build_snapshot(trace, ORDERS[trace.query.insertion_order]) for trace in DRAWN
}


@pytest.fixture(scope="module")
def real(shared_data):
    return read_points(shared_data / "points", PointFormat())


def verdict_on(case_id="C01", **changes):
    snapshot = SNAPSHOTS[case_id]
    return score_reply(SUITE, snapshot, {**SUITE.templates["plain"](snapshot), **changes})


def verdict_on_text(case_id, field, text):
    if field == "summary":
        return verdict_on(case_id, summary=text)
    step, action, *_ = SNAPSHOTS[case_id]["trace"]["rows"][int(field) - 1]
    return verdict_on(case_id, key_steps=[{"step": step, "action": action, "why": text}])


def test_a_finding_gives_the_span_and_the_truth():
    (finding,) = verdict_on(summary="It made 16 comparisons.").findings
    assert (finding.check, finding.field, finding.start, finding.end) == ("attributed", "summary", 8, 10)
    assert (finding.claimed, finding.truth) == ("16", "comparisons is 20")


@pytest.mark.parametrize("total", ["comparisons", "pruned", "businesses_found", "max_depth"])
def test_each_total_is_checked(total):
    assert verdict_on(**{total: 7}).failed_checks == ("totals",)


@pytest.mark.parametrize("step", [-1, 0, 151, 615, 10**18])
def test_only_steps_that_were_sent_may_be_cited(step):
    verdict = verdict_on("C19", key_steps=[{"step": step, "action": "visit", "why": "It is 0.003 away."}])
    assert verdict.failed_checks == ("steps_cited",)
    assert verdict.checks["actions"] == "n/a"


def test_a_whole_number_may_be_written_with_a_point():
    assert verdict_on(comparisons=20.0, key_steps=[{"step": 16.0, "action": "prune", "why": ""}]).passed


def test_a_name_that_reads_as_a_claim_is_no_claim():
    places = places_at([(0, 0), (5, 5)])
    places.names[:] = ["77 Comparisons at 9pm"] * 2
    snapshot = snapshots_of({"original": places}, 1)["S0001"]
    reply = {**SUITE.templates["plain"](snapshot), "summary": "It found 77 comparisons at 9PM."}
    assert score_reply(SUITE, snapshot, reply).passed


def test_the_snapshot_of_another_suite_is_refused():
    with pytest.raises(UserError, match="Not a search snapshot"):
        score_reply(SUITE, {"date": "2025-01-01"}, SUITE.templates["plain"](SNAPSHOTS["C01"]))


WORDS = (
    "step steps 0 3 -1 1e99 2.5 12:30 one - to , . # ( ) pruned at visited nodes gap of bound % about depth"
)


@given(st.lists(st.sampled_from(WORDS.split())).map(" ".join), st.sampled_from(["summary", "1", "16"]))
def test_any_text_gets_a_verdict_whose_spans_quote_it(text, field):
    for finding in verdict_on_text("C01", field, text).findings:
        assert finding.claimed == text[finding.start : finding.end]


@pytest.mark.parametrize("phrase", ["step 3 has a gap of 0.5, ", "tree ", "1. ", "x split, ", "steps 1, "])
def test_time_is_linear_in_the_length_of_a_reply(phrase):
    def seconds(characters):
        text = (phrase * characters)[:characters]
        return timeit.timeit(lambda: verdict_on_text("C01", "16", text), timer=time.process_time, number=1)

    assert seconds(50_000) < 30 * seconds(5_000) + 0.05


def test_a_megabyte_of_prose_fails_unread():
    assert {finding.kind for finding in verdict_on(summary="1 " * 500_000).findings} == {"too_long"}


def test_figures_that_are_right_are_marked_as_checked():
    supported = {claim.field for claim in verdict_on(pruned=0).claims if claim.status == "supported"}
    assert {"summary", "comparisons", "key_steps.0.step", "key_steps.0.action"} <= supported
    assert "pruned" not in supported


def check_self_test(snapshots):
    trials = self_test(SUITE, snapshots)
    assert [trial for trial in trials if not trial.ok] == []
    return {check for trial in trials for check in trial.fired}


@pytest.mark.parametrize("count", [None, 100, pytest.param(1_000, marks=pytest.mark.slow)])
def test_the_self_test_passes_on_generated_points_and_exercises_every_check(count):
    assert check_self_test(snapshots_of(GENERATED, count)) == {"valid_reply", *SUITE.checks}


@pytest.mark.parametrize("count", [None, 100, pytest.param(1_000, marks=pytest.mark.slow)])
def test_the_self_test_passes_on_real_points(real, count):
    check_self_test(snapshots_of(real, count))


@given(grid_points, st.sampled_from([1e-9, 1e-3, 1, 15, 1e3, 1e7, 1e20]))
def test_the_self_test_passes_on_any_points_in_any_units(points, unit):
    check_self_test(snapshots_of({"original": places_at([(x * unit, y * unit) for x, y in points])}, 4))


def test_the_reference_prompts_take_under_150_kb(real):
    prompts = [SUITE.prompt + SUITE.render(snapshot) for snapshot in snapshots_of(real).values()]
    assert len("".join(prompts).encode()) + 20 * len(json.dumps(SUITE.schema)) < 150_000


def test_a_prompt_holds_the_totals_and_the_steps_and_says_when_it_is_cut():
    head, _, columns, *rows, last = SUITE.render(SNAPSHOTS["C19"]).split("\n")
    assert json.loads(head)["totals"] == SNAPSHOTS["C19"]["totals"]
    assert columns.startswith("step,action,")
    assert [row.partition(",")[0] for row in rows] == [str(step) for step in range(1, 151)]
    assert last == "The trace is cut here, after 150 of 615 steps."
    assert "cut here" not in SUITE.render(SNAPSHOTS["C01"])


def test_both_providers_accept_the_schema():
    check_schema(SUITE.schema, Path("schema.json"))
