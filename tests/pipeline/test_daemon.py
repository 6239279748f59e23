"""The UI and its daemon, for real."""

import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.own_data import raise_prices, write_prices
from tests.running import COMMAND, cli, query
from tests.serving import dagster_ui, graphql, run_statuses, wait_for

pytestmark = pytest.mark.slow

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def settled(url, home, runs):
    """Waits until the home has this many complete runs, and every Dagster run has succeeded."""
    wait_for(
        lambda: (
            (home / "warehouse.duckdb").exists()
            and query(home, "SELECT count(*) FROM runs WHERE complete") == [(runs,)]
            and set(run_statuses(url)) == {"SUCCESS"}
        ),
        300,
    )


def test_the_daemon_follows_an_edited_file_and_the_button_rebuilds_for_free(tmp_path):
    prices = write_prices(tmp_path / "data")
    (tmp_path / "data" / "points").mkdir()
    places = "".join(f"Place {n},{n * 37 % 101},{n * 53 % 103}\n" for n in range(100))
    (tmp_path / "data" / "points" / "places.csv").write_text("name,x,y\n" + places)
    (tmp_path / "assets.py").write_text("raise SystemExit('a file of the user shadowed ours')")
    assert cli("run", "--data", "data", "--cases", 8, cwd=tmp_path).returncode == 0
    home = tmp_path / "results"
    with dagster_ui([*COMMAND, "ui"], tmp_path) as url:
        settled(url, home, runs=4)
        [(day,)] = query(home, "SELECT strftime(date, '%Y/%m/%d') FROM dispatch_cases LIMIT 1")
        raise_prices(prices, day)
        settled(url, home, runs=6)
        stale = "SELECT suite, stale, count(*) FROM runs WHERE complete GROUP BY ALL ORDER BY ALL"
        assert query(home, stale) == [("dispatch", False, 2), ("dispatch", True, 2), ("search", False, 2)]
        nodes = graphql(url, "{assetNodes {assetKey {path} staleStatus assetMaterializations {runId}}}")[
            "assetNodes"
        ]
        built = {node["assetKey"]["path"][0]: len(node["assetMaterializations"]) for node in nodes}
        assert (built["prices"], built["kd_trees"], built["search_scores"]) == (2, 1, 2)
        assert "STALE" not in {node["staleStatus"] for node in nodes}

        calls = query(home, "SELECT count(*) FROM calls")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET_BROWSER
            ).new_page()
            page.goto(f"{url}/asset-groups")
            page.get_by_role("button", name="Materialize all").click(timeout=90_000)
            dialog = page.get_by_role("dialog")
            dialog.get_by_role("button", name="All", exact=True).click()
            dialog.get_by_role("button", name="Launch backfill").click()
            backfills = "{partitionBackfillsOrError {... on PartitionBackfills {results {status}}}}"
            wait_for(lambda: "COMPLETED_SUCCESS" in str(graphql(url, backfills)), 400)
            page.goto(f"{url}/assets/dispatch_statistics?view=partitions&partition=template")
            page.get_by_text("stale_runs").first.wait_for(timeout=90_000)
        assert query(home, "SELECT count(*) FROM calls") == calls


def test_the_daemon_fires_the_reference_schedule(tmp_path, model_server):
    (tmp_path / "explain-eval.toml").write_text(
        'cases = 5\n[reference]\nmodels = ["anthropic:m"]\nsuites = ["dispatch"]\n'
        'cron = "* * * * *"\nmax_calls = 5\n'
    )
    home = tmp_path / "results"
    with dagster_ui([*COMMAND, "ui"], tmp_path):
        wait_for(lambda: (home / "warehouse.duckdb").exists() and query(home, "FROM reference_history"), 300)
    first = "SELECT model, status, pass_rate FROM reference_history ORDER BY started_at LIMIT 1"
    assert query(home, first) == [("anthropic:m", "baseline", 1.0)]
    assert query(home, "SELECT max(attempts) FROM runs WHERE NOT rule_written") == [(5,)]


def test_dagsters_own_dev_command_loads_the_checkout(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "dagster.yaml", tmp_path)
    homes = {"EXPLAIN_EVAL_HOME": str(tmp_path / "results"), "DAGSTER_HOME": str(tmp_path)}
    with dagster_ui([sys.executable, "-m", "dagster", "dev"], Path(__file__).parents[2], homes) as url:
        settled(url, tmp_path / "results", runs=4)
    assert query(tmp_path / "results", "SELECT count(DISTINCT (suite, model)) FROM runs") == [(4,)]
