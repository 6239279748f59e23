import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain_eval.scoring.statistics.intervals import rate
from explain_eval.scoring.statistics.paired import paired
from explain_eval.warehouse.figures import update_statistics
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import BREAKDOWNS, COMPARISONS, RUN_STATISTICS, SCORES
from tests.scored_home import ScoredHome

check = st.sampled_from(["pass", "fail", "n/a"])
replies = st.lists(st.tuples(st.integers(15, 20), check, check, st.sampled_from("xy")), max_size=15)


def counted(verdicts):
    counts = defaultdict(lambda: (0, 0))
    for case, passed in verdicts:
        counts[case] = counts[case][0] + passed, counts[case][1] + 1
    return dict(counts)


def expected(verdicts):
    counts = counted(verdicts).values()
    interval = rate([passed for passed, _ in counts], [asked for _, asked in counts])
    return pytest.approx((len(verdicts), interval.estimate, interval.low, interval.high))


def figures(row):
    return row["graded"], row["pass_rate"], row["ci_low"], row["ci_high"]


@settings(max_examples=10)
@given(replies)
def test_the_figures_are_those_of_a_plain_count(rows):
    with tempfile.TemporaryDirectory() as folder:
        home, store = ScoredHome(Path(folder)), Store(Path(folder))
        run_id, perfect = home.run("model", errors=range(24)), home.run("a perfect one")
        scores = (
            {
                **home.current["dispatch"],
                "run_id": run_id,
                "case_id": f"c{case}",
                "passed": "fail" not in (a, b),
            }
            | {
                "checks": [("a", a), ("b", b)],
                "reply_labels": [("tag", tag)],
                "cost_usd": 0.5,
                "claims_supported": 2,
            }
            for case, a, b, tag in rows
        )
        store.commit(Write(SCORES, SCORES.of(scores)))
        update_statistics(store, [run_id, perfect], {"only_a": ["a"]})
        [run] = store.read(RUN_STATISTICS, run_id=run_id).to_pylist()
        parts = {
            (row["dimension"], row["value"]): row for row in store.read(BREAKDOWNS, run_id=run_id).to_pylist()
        }
        [pair] = store.read(COMPARISONS).to_pylist()

    overall = [(case, "fail" not in (a, b)) for case, a, b, _ in rows]
    passes = sum(passed for _, passed in overall)
    assert figures(run) == expected(overall)
    assert run["cost_per_pass_usd"] == (pytest.approx(0.5 * len(rows) / passes) if passes else None)
    assert run["claims_supported"] == (2 * len(rows) or None)
    for part, verdicts in {
        ("check", "b"): [(case, b == "pass") for case, _, b, _ in rows if b != "n/a"],
        ("check", "only_a"): [(case, a != "fail") for case, a, _, _ in rows],
        ("tag", "x"): [verdict for verdict, row in zip(overall, rows, strict=True) if row[3] == "x"],
        ("cases", "edge"): [(case, passed) for case, passed in overall if case >= 18],
    }.items():
        assert figures(parts[part]) == expected(verdicts) if verdicts else part not in parts
    test = paired(dict.fromkeys(range(24), (1, 1)), counted(overall))
    assert (pair["cases"], pair["ci_low"], pair["p_value"]) == pytest.approx(
        (test.cases, test.low, test.p_value)
    )
