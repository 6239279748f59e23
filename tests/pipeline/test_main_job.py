"""`explain-eval run`, as a process."""

import csv
import hashlib
import io
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import dagster as dg
import pyarrow.parquet as pq
import pytest

from tests.loopback import Reply
from tests.own_data import write_prices
from tests.running import COMMAND, cli, evaluate, query
from tests.serving import wait_for

REFERENCE = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "assets.py").write_text("raise SystemExit('a file of the user shadowed ours')")
    # A key that is set, at an address where nothing listens, must not be used unasked.
    keys = {"OPENAI_API_KEY": "sk-unused", "OPENAI_BASE_URL": "http://127.0.0.1:9/v1"}
    return folder, cli("run", cwd=folder, env=keys)


def stored(home):
    return {path: path.read_bytes() for path in (home / "manifest.json", *home.glob("tables/*/*"))}


def imported(*arguments, cwd, input=""):
    done = cli(*arguments, cwd=cwd, env={"PYTHONPROFILEIMPORTTIME": "1"}, input=input)
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_newcomer_gets_rates_a_comparison_and_next_steps(first_run):
    folder, done = first_run
    assert done.returncode == 0, done.stderr
    for text in ("GENERATED", "24/24", "86.2", "20/20", "83.9", "template:faulty", "report.html", "Next:"):
        assert text in done.stdout
    assert "Building prices" in done.stderr
    assert "Warning" not in done.stderr
    home = folder / "results"
    assert query(home, "SELECT count(*), bool_and(generated AND rule_written AND complete) FROM runs") == [
        (4, True)
    ]
    assert query(home, "SELECT suite FROM comparisons WHERE difference > 0 ORDER BY 1") == [
        ("dispatch",),
        ("search",),
    ]
    assert query(home, "SELECT count(*) > 0, bool_and(truth <> '') FROM findings") == [(True, True)]


def test_the_run_is_in_dagsters_history_with_telemetry_off(first_run):
    with dg.DagsterInstance.from_config(str(first_run[0] / "results" / "dagster")) as instance:
        assert not instance.telemetry_enabled
        assert [run.is_success for run in instance.get_runs()] == [True, True]
        assert dg.AssetKey("report") in instance.get_asset_keys()


def test_a_second_run_changes_nothing_and_loads_nothing_heavy(first_run):
    folder, _ = first_run
    before = stored(folder / "results")
    assert not imported("run", cwd=folder) & {"dagster", "numba", "openai", "anthropic"}
    assert stored(folder / "results") == before


def test_light_commands_import_neither_dagster_nor_an_sdk(first_run, tmp_path):
    folder, _ = first_run
    [(snapshot,)] = query(folder / "results", "SELECT snapshot FROM prompts WHERE case_id = 'E1'")
    line = json.dumps({"id": 1, "snapshot": json.loads(snapshot), "reply": {}})
    for arguments in (["sql", "FROM runs"], ["score", "-"], ["backtest", write_prices(tmp_path, days=3)]):
        assert not imported(*arguments, cwd=folder, input=line) & {"dagster", "openai", "anthropic"}
    assert not imported("--help", cwd=folder) & {"dagster", "numpy", "pyarrow", "duckdb"}


@pytest.mark.slow
def test_the_set_hash_is_the_same_in_another_home(first_run, tmp_path):
    evaluate(tmp_path, suites=("dispatch", "search"))
    hashes = "SELECT suite, set_hash FROM sets ORDER BY 1"
    assert query(tmp_path, hashes) == query(first_run[0] / "results", hashes)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_an_exported_set_gives_its_hash_again(first_run, tmp_path, ending):
    path = tmp_path / f"set.{ending}"
    assert cli("export", "set", "--suite", "search", "-o", path, cwd=first_run[0]).returncode == 0
    read = {
        "csv": lambda: list(csv.DictReader(io.StringIO(path.read_text()))),
        "jsonl": lambda: [json.loads(line) for line in path.read_text().splitlines()],
        "parquet": lambda: pq.read_table(path).to_pylist(),
    }
    rows = read[ending]()
    whole = {
        "system_prompt": rows[0]["system_prompt"],
        "schema": json.loads(rows[0]["reply_schema"]),
        "settings": json.loads(rows[0]["settings"]),
        "snapshots": {row["case_id"]: json.loads(row["snapshot"]) for row in rows},
        "user_prompts": {row["case_id"]: row["user_prompt"] for row in rows},
    }
    canonical = json.dumps(whole, sort_keys=True, separators=(",", ":"))
    assert hashlib.sha256(canonical.encode()).hexdigest()[:12] == rows[0]["set_hash"]


def test_sql_prints_tables_csv_and_short_errors(first_run):
    folder, _ = first_run
    text = "SELECT '=1+1' AS a, -2 AS b, chr(27) || '[2J' AS c"
    assert cli("sql", "--csv", text, cwd=folder).stdout.startswith("a,b,c\n'=1+1,-2,")
    assert "\x1b" not in cli("sql", text, cwd=folder).stdout
    wrong = cli("sql", "FROM rns", cwd=folder)
    assert (wrong.returncode, wrong.stderr.count("\n")) == (2, 1)
    assert len(cli("export", "calls", "--format", "jsonl", cwd=folder).stdout.splitlines()) == 88


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["--data", "nowhere"], "", "no data folder"),
        (["--data", "data"], "", "no points/ folder"),
        (["--data", "data", "--suite", "dispatch"], "", "--cases"),
        (["--data", "no-column", "--suite", "dispatch"], "", "price"),
        ([], "[battery]\ncapacity_mwh = -5", "capacity_mwh is -5"),
        (["--model", "openai:m"], "", "OPENAI_API_KEY"),
        (["--model", "gpt"], "", "Unknown model 'gpt'"),
        (["--suite", "dispach"], "", "no suite 'dispach'"),
        (["--repeats", "0"], "", "repeats"),
        (["--home", "a[1]"], "", "cannot hold ["),
        (["--model", "template", "--baseline", "template"], "", "no other dispatch run"),
        (["--baseline", "nobody"], "", "--baseline nobody"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_results_whole(
    first_run, tmp_path, arguments, settings, cause
):
    home = first_run[0] / "results"
    prices = write_prices(tmp_path / "data", days=3)
    shutil.copytree(tmp_path / "data", tmp_path / "no-column")
    (tmp_path / "no-column" / "prices" / prices.name).write_text(
        "SETTLEMENTDATE,DEMAND,OTHER\n2024/03/01 00:30:00,1,2\n"
    )
    (tmp_path / "explain-eval.toml").write_text(settings)
    before = stored(home)
    done = cli("run", "--home", home, *arguments, cwd=tmp_path)
    [error] = [line for line in done.stderr.splitlines() if not line.startswith("Building")]
    assert cause in error
    assert (done.returncode, done.stdout) == (2, "")
    assert stored(home) == before


@pytest.mark.slow
def test_a_dry_run_and_a_declined_bill_spend_and_change_nothing(first_run, model_server):
    folder, _ = first_run
    before = stored(folder / "results")
    arguments = ["run", "--suite", "dispatch", "--cases", "30", "--model", "openai:unpriced"]
    [quote] = json.loads(cli(*arguments, "--dry-run", "--json", cwd=folder).stdout)["dry_run"]
    assert (quote["calls"], quote["cost_usd"]) == (30, None)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\n")
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, stdin=terminal, capture_output=True, text=True)
    assert "unknown" in done.stderr
    assert "Go ahead?" in done.stderr
    assert done.returncode == 2
    assert model_server.requests == []
    assert stored(folder / "results") == before


@pytest.mark.slow
def test_the_real_data_gives_the_reference_figures(shared_data, tmp_path):
    done = cli("run", "--data", shared_data, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "GENERATED" not in done.stdout
    assert "Days left out for a gap or a clock change: 1." in done.stderr
    home = tmp_path / "results"
    dispatch = f"""
        SELECT count(*), count(*) FILTER (round(ours.revenue) = theirs.revenue), list(case_id) FILTER (
            (ours.buy_blocks, ours.sell_blocks) <> (theirs.buy_blocks, theirs.sell_blocks)
            AND case_id <> 'E3')
        FROM dispatch_cases ours JOIN '{REFERENCE}/reference_dispatch.csv' theirs
        USING (case_id, sample, date, strategy)
    """
    assert query(home, dispatch) == [(24, 24, None)]
    search = f"""
        SELECT count(*) FROM search_cases JOIN '{REFERENCE}/reference_search.csv'
        USING (case_id, kind, insertion_order, comparisons, steps, steps_sent)
        WHERE insertion_order <> 'random_sorted'
    """
    assert query(home, search) == [(16,)]
    assert query(home, "SELECT sum(bytes) < 150000 FROM prompts WHERE suite = 'search'") == [(True,)]
    templates = "SELECT suite, count(*) FROM self_test WHERE kind = 'template' AND ok GROUP BY 1 ORDER BY 1"
    assert query(home, templates) == [("dispatch", 48), ("search", 20)]
    assert query(home, "SELECT bool_and(ok) FROM self_test") == [(True,)]


@pytest.mark.slow
def test_the_self_test_passes_on_a_thousand_drawn_cases_of_each_suite(shared_data, tmp_path):
    evaluate(tmp_path, suites=("dispatch", "search"), selection={"data": shared_data, "cases": 1000})
    assert query(tmp_path, "SELECT count(DISTINCT (suite, case_id)), bool_and(ok) FROM self_test") == [
        (2000, True)
    ]


@pytest.mark.slow
def test_a_killed_commands_dagster_run_is_closed_by_the_next(tmp_path, model_server):
    model_server.respond = lambda call: Reply(delay_s=60)
    arguments = ["run", "--suite", "search", "--cases", "2"]
    with subprocess.Popen(
        [*COMMAND, *arguments, "--model", "openai:m", "--yes"], cwd=tmp_path, stdin=subprocess.DEVNULL
    ) as first:
        wait_for(lambda: model_server.calls)
        first.kill()
    assert cli(*arguments, cwd=tmp_path).returncode == 0
    with dg.DagsterInstance.from_config(str(tmp_path / "results" / "dagster")) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS"] * 3 + ["FAILURE"]


@pytest.mark.parametrize("arguments", [["compare", "--min-rate", "0"], ["export", "calls"]])
def test_a_closed_pipe_is_not_taken_for_a_failed_gate(first_run, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], cwd=first_run[0], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")
