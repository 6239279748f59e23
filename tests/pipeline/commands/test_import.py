import csv
import json
import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from explain_eval.assets.budget import Budget
from explain_eval.assets.logs import importing
from explain_eval.assets.logs.importing import Importer
from explain_eval.assets.readings import Terms
from explain_eval.assets.settings import Settings
from explain_eval.errors import UserError
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.logs import read_log
from explain_eval.scoring.text import text_suite
from explain_eval.warehouse.repair import repair
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.results import FINDINGS
from tests.running import cli, query

RUNS = "SELECT model, cases, graded, passed, not_graded, stale FROM runs ORDER BY model"

TERMS = Terms(Settings().limits, Budget("import"))


def row(case, true=True, **others):
    seats = 1000 + 10 * case
    return {"snapshot": {"seats": seats}, "reply": f"There are {seats if true else 77} seats.", **others}


def write(file, rows):
    file.write_text("".join(json.dumps(each) + "\n" for each in rows))
    return file


def add(home, rows, suite="seats", **options):
    """Returns the result, and the bad rows."""
    file = write(home.with_suffix(".jsonl"), rows) if isinstance(rows, list) else rows
    bad, fmt = [], LogFormat(**options)
    importer = Importer(Store(home), Settings().with_logged_suite(suite), suite, bad.append, lambda *_: None)
    return importer.add(read_log(file, fmt), fmt, TERMS), bad


@pytest.fixture
def home(tmp_path):
    return tmp_path / "results"


def test_a_log_needs_nothing_but_import_to_be_compared_and_gated(tmp_path, home):
    rows = [row(n, model == "v1" or n < 3, model=model) for n in range(12) for model in ("v1", "v2")]
    file = write(tmp_path / "Seat counts-2026-03.jsonl", [*rows, {"reply": "No snapshot."}])
    done = cli("import", file.name, cwd=tmp_path)
    assert done.returncode == 2
    assert "line 25: no 'snapshot'" in done.stderr
    assert "Rows added: 24; 1 left out as bad." in done.stderr
    assert "v1 is ahead of v2 on 12 shared cases" in done.stdout
    assert query(home, RUNS) == [("v1", 12, 12, 12, 0, False), ("v2", 12, 12, 3, 0, False)]
    assert query(home, "SELECT DISTINCT suite, stale FROM calls") == [("seat_counts", False)]
    assert query(home, "SELECT model_a, paired, cases FROM comparisons") == [("v1", True, 12)]
    assert cli("compare", "v2", "--baseline", "v1", cwd=tmp_path).returncode == 1


def test_runs_on_different_snapshots_are_compared_unpaired(home):
    add(home, [row(n, n < 25, model="v1" if n < 20 else "v2") for n in range(40)])
    assert query(home, "SELECT paired, difference FROM comparisons") == [(False, 0.75)]


def test_the_same_rows_add_nothing_in_any_format_and_new_ones_extend_the_run(tmp_path, home):
    rows = [row(n % 3, id=n, time=f"2026-03-0{n + 1}T10:00:00+10:00") for n in range(6)]
    add(home, rows[:4])
    with (tmp_path / "t.csv").open("w") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(each | {"snapshot": json.dumps(each["snapshot"], indent=1)} for each in rows + rows)
    result, _ = add(home, tmp_path / "t.csv")
    assert (result.added, result.known) == (2, 10)
    assert query(home, RUNS) == [("logged", 3, 6, 6, 0, False)]
    assert query(home, "SELECT repeat, hour(logged_at) FROM logged_replies ORDER BY id") == [
        *[(1, 0)] * 3,
        *[(2, 0)] * 3,
    ]


def breakdowns(home, *dimensions):
    sql = "SELECT dimension, value, passed, graded FROM breakdowns WHERE dimension IN ? ORDER BY ALL"
    return query(home, sql, dimensions)


def test_rates_break_down_by_tag_day_and_week(home):
    add(
        home,
        [
            row(
                0,
                time="2026-03-01 23:30-05:00",
                tags={"plan": "pro", "day": "off"},
                cost="$0.50",
                latency_s=2,
            ),
            row(1, False, time=1772323200000, tags=["beta", "plan=pro"], cost=1.5, latency_s="400 ms"),
            row(2, time="3 Mar 2026 2:30 pm", tags="beta; eu", cost=1, latency_s=1.2),
        ],
    )
    assert breakdowns(home, "day", "week", "plan", "tag", "tag day") == [
        ("day", "2026-03-01", 0, 1),
        ("day", "2026-03-02", 1, 1),
        ("day", "2026-03-03", 1, 1),
        ("plan", "pro", 1, 2),
        ("tag", "beta", 1, 2),
        ("tag", "eu", 1, 1),
        ("tag day", "off", 1, 1),
        ("week", "2026-02-23", 0, 1),
        ("week", "2026-03-02", 2, 2),
    ]
    assert query(home, "SELECT cost_usd, latency_median_ms FROM runs") == [(3, 1200)]


def test_importing_again_with_more_options_labels_the_rows_that_are_here(home):
    rows = [row(n, n, at=f"2026-03-0{n + 1}", team="ab"[n]) for n in range(2)]
    add(home, rows)
    result, _ = add(home, rows, time_column="at", tag_columns=["team"])
    assert (result.added, result.relabelled) == (0, 2)
    assert add(home, rows)[0].known == 2
    assert breakdowns(home, "team", "week") == [
        ("team", "a", 0, 1),
        ("team", "b", 1, 1),
        ("week", "2026-02-23", 0, 1),
        ("week", "2026-03-02", 1, 1),
    ]
    assert query(home, "SELECT count(*), count(DISTINCT call_id) FROM scores") == [(2, 2)]


def test_a_bad_value_costs_only_its_row(home):
    rows = [
        row(0, time="soon"),
        row(1, time="01/02/2026"),
        row(2, cost=-1),
        row(3, model="x" * 300),
        row(4, snapshot=json.loads("[" * 300 + "]" * 300)),
        row(
            5,
            reply="There are 1050 seats. \ud83d",
            snapshot={"seats": 1050, "big": 2**70, "gap": float("nan")},
        ),
    ]
    result, bad = add(home, rows)
    assert (result.added, [int(re.search(r"line (\d+):", each)[1]) for each in bad]) == (1, [1, 2, 3, 4, 5])
    assert "--date-order" in bad[1]


def test_a_snapshot_that_is_not_the_suites_is_a_bad_row(home):
    reply = dict.fromkeys(["headline", "charging", "selling", "economics", "comparison"], "It earned $5.")
    result, [bad] = add(home, [row(0, reply=reply)], suite="dispatch")
    assert (result.added, result.run_ids) == (0, [])
    assert "Not a dispatch snapshot" in bad


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model_column": "verison"}, "No row has the column 'verison'"), ({"model_column": "id"}, "over 100")],
)
def test_a_wrong_option_stores_nothing(home, options, message):
    with pytest.raises(UserError, match=message):
        add(home, [row(n, id=n) for n in range(101)], **options)
    assert not Store(home).exists()


def test_a_changed_scorer_scores_the_stored_rows_again(home, monkeypatch):
    add(home, [row(0), row(1, False)])
    suite = text_suite("seats")
    lenient = replace(suite, version="new", judge=lambda *_: suite.judge(row(0)["reply"], row(0)["snapshot"]))
    monkeypatch.setattr(importing, "load_suite", lambda *_: lenient)
    assert add(home, [row(0)])[0].rescored == 2
    assert query(home, "SELECT passed, graded, scorer_version FROM runs") == [(2, 2, "new")]
    assert query(home, "SELECT count(*) FROM findings") == [(0,)]


def test_a_stopped_import_continues(home, monkeypatch):
    monkeypatch.setattr(importing, "_TASK_ROWS", 2)
    monkeypatch.setattr(importing, "_PART_BYTES", 1)
    file, fmt = write(home.with_suffix(".jsonl"), [row(n % 4, n % 2) for n in range(7)]), LogFormat()

    def stop(label, done, total):
        if done > 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Importer(Store(home), Settings().with_logged_suite("seats"), "seats", print, stop).add(
            read_log(file, fmt), fmt, TERMS
        )
    assert add(home, file)[0].added == 3
    assert query(home, RUNS) == [("logged", 4, 7, 3, 0, False)]


@pytest.mark.parametrize("seed", range(2))
def test_a_growing_log_gives_what_one_import_of_it_gives(home, seed):
    draw = random.Random(seed)
    cells = [(draw.randrange(4), draw.random() < 0.5, draw.choice("ab")) for _ in range(30)]
    rows = [row(n, true, model=model) for n, true, model in cells]
    for end in (len(rows) // 3, len(rows)):
        add(home, rows[:end])
    graded = "SELECT model, count(DISTINCT (case_id, repeat)) FROM scores GROUP BY ALL"
    assert dict(query(home, graded)) == Counter(model for *_, model in cells)
    assert query(home, "SELECT cases FROM sets") == [(len({n for n, *_ in cells}),)]
    assert query(home, "SELECT count(DISTINCT position) FROM set_cases") == query(
        home, "SELECT cases FROM sets"
    )


def test_the_public_replies_are_four_runs_of_150(shared_data, home):
    add(home, shared_data / "explanations.jsonl")
    assert query(home, "SELECT cases, graded FROM runs") == [(150, 150)] * 4


@pytest.mark.slow
def test_an_import_restores_lost_findings_and_does_not_blame_the_scorer(tmp_path, home):
    add(home, [row(1, False), row(2)])
    store = Store(home)
    store.path(store.manifest().live(FINDINGS)[0]).unlink()
    repair(store)
    done = cli("import", "results.jsonl", "--suite", "seats", cwd=tmp_path)
    assert "2 scored again" in done.stderr and "changed" not in done.stderr
    assert query(home, "SELECT claimed FROM findings") == [("77",)]


@pytest.mark.parametrize("write_snapshot", [dict, json.dumps])
def test_an_integer_of_over_64_bits_keeps_its_digits(home, write_snapshot):
    long = 10**24 + 7
    add(home, [{"snapshot": write_snapshot({"order": long}), "reply": {"order": long}}])
    stored = query(home, "SELECT snapshot, raw_reply FROM calls JOIN set_cases USING (case_id)")
    assert stored == [(f'{{"order":{long}}}',) * 2]
