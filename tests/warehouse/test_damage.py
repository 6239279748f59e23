"""Damage is named, and a query gives the right rows or an error."""

import json
import shutil
import subprocess
import sys
import time

import duckdb
import pytest

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse import manifest, views
from explain_eval.warehouse.repair import repair
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import SCORES
from tests.running import query
from tests.scored_home import ScoredHome

COUNT = "SELECT count(*) FROM calls"
HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-20]),
    "overwritten": lambda path: path.write_bytes(
        path.read_bytes()[:10] + b"\xff" * 4 + path.read_bytes()[14:]
    ),
}


@pytest.fixture
def store(tmp_path):
    ScoredHome(tmp_path / "home").run("model", errors=[0, 1])
    views.prepare(made := Store(tmp_path / "home"))
    return made


def live_file(store, table):
    return store.path(store.manifest().live(table)[0])


def add_call(store):
    store.commit(Write(CALLS, CALLS.of([{"call_id": "added"}])))


def analyst(home):
    return duckdb.connect(home / "warehouse.duckdb", read_only=True)


@pytest.mark.parametrize("harm", HARMS)
def test_lost_calls_are_named_and_given_up_only_on_request(store, harm):
    time.sleep(0.02)
    HARMS[harm](path := live_file(store, CALLS))
    for attempt in (lambda: views.connect(store.home), lambda: repair(store)):
        with pytest.raises(UserError, match=f"{path.name} is (missing|damaged).*backup"):
            attempt()
    assert repair(store, give_up_records=True) == [path]
    assert query(store.home, COUNT) == [(0,)]


def test_a_run_that_lost_its_scores_is_not_complete(store):
    live_file(store, SCORES).unlink()
    with pytest.raises(UserError, match="explain-eval run"):
        views.connect(store.home)
    repair(store)
    assert query(store.home, "SELECT graded, not_graded FROM runs") == [(0, 24)]


@pytest.mark.parametrize("harm", HARMS)
def test_the_manifest_comes_back_from_its_spare(store, harm, caplog):
    HARMS[harm](store.home / "manifest.json")
    assert query(store.home, COUNT) == [(2,)]
    assert "manifest.json was missing" in caplog.text


def test_with_no_manifest_at_all_the_files_are_not_taken_for_a_new_home(store):
    for path in store.home.rglob("manifest*.json"):
        path.unlink()
    with pytest.raises(UserError, match=r"manifest\.json is missing"):
        add_call(store)


@pytest.mark.parametrize("place", ["views/*.duckdb", "warehouse.duckdb", "tables/calls/0.parquet"])
def test_the_views_are_made_again(store, place):
    next(store.home.glob(place)).write_bytes(b"cut")
    assert query(store.home, COUNT) == [(2,)]
    with analyst(store.home) as connection:
        assert connection.execute(COUNT).fetchall() == [(2,)]


@pytest.mark.parametrize(
    "text", [COUNT, "FROM stored.calls WHERE model = 'model'", "SELECT attempts FROM runs"]
)
def test_another_client_gets_an_error_for_a_missing_file(store, text):
    live_file(store, CALLS).unlink()
    with analyst(store.home) as connection, pytest.raises(duckdb.Error, match="tables/calls is missing"):
        connection.execute(text).fetchall()


def count_after_a_slow_first_stage(store, meanwhile):
    def slow(_):
        meanwhile()
        return "x"

    with analyst(store.home) as connection:
        connection.create_function("slow", slow, ["BIGINT"], "VARCHAR", side_effects=True)
        connection.execute("SET threads = 1")
        text = "WITH first AS MATERIALIZED (SELECT slow(range) AS name FROM range(1)) "
        return connection.execute(f"{text}{COUNT} WHERE (SELECT name FROM first) <> case_id").fetchall()


def test_a_commit_long_into_a_query_leaves_it_its_rows(store, monkeypatch):
    later = time.time() + 25
    monkeypatch.setattr(time, "time", lambda: later)
    assert count_after_a_slow_first_stage(store, lambda: add_call(store)) == [(2,)]
    # These start after the commit, by a clock that is behind it.
    assert query(store.home, COUNT) == [(3,)]
    with analyst(store.home) as connection:
        assert connection.execute(COUNT).fetchall() == [(3,)]


def test_a_query_that_outlasts_its_files_fails(store, monkeypatch):
    monkeypatch.setattr(manifest, "RETIRED_SECONDS", -1)
    with pytest.raises(duckdb.Error, match="Run it again"):
        count_after_a_slow_first_stage(store, lambda: add_call(store))


def test_a_snapshot_keeps_its_moment(store):
    with views.snapshot(store.home) as connection:
        add_call(store)
        assert connection.execute(COUNT).fetchall() == [(2,)]


def test_an_attached_copy_never_reads_the_original(store, tmp_path):
    copy = shutil.copytree(store.home, tmp_path / "copy")
    add_call(store)

    def count(connection):
        with connection:
            connection.execute(f"ATTACH '{copy}/warehouse.duckdb' AS copied (READ_ONLY)")
            return connection.execute("SELECT count(*) FROM copied.calls").fetchall()

    with pytest.raises(duckdb.Error, match="not where their file is"):
        count(duckdb.connect())
    views.prepare(Store(copy))
    assert count(duckdb.connect()) == [(2,)]
    with pytest.raises(duckdb.Error, match="not where their file is"):
        count(analyst(store.home))


KILLED = """
import os, sys
from pathlib import Path
from explain_eval.files import replacing
with replacing(Path(sys.argv[1])) as scratch:
    scratch.touch()
    os._exit(0)
"""


def test_what_a_kill_left_is_cleared_and_a_write_in_progress_is_not(store):
    for place in ("report.html", "tables/calls/x.parquet"):
        subprocess.run([sys.executable, "-c", KILLED, store.home / place], check=True)
    unfinished = shutil.copy(live_file(store, CALLS), store.home / "tables" / "calls" / "unfinished.parquet")
    assert len(list(store.home.rglob("*.tmp"))) == 2
    with replacing(store.home / "views" / "note") as scratch:
        scratch.touch()
        repair(store)
        assert list(store.home.rglob("*.tmp")) == [scratch]
    assert not unfinished.exists() and (store.home / "set-aside" / "calls-unfinished.parquet").exists()


def test_an_older_manifest_put_back_hides_no_call(store):
    older = (store.home / "manifest.json").read_text()
    add_call(store)
    (store.home / "manifest.json").write_text(json.dumps(json.loads(older)))
    assert query(store.home, COUNT) == [(3,)]


def test_a_slow_query_draws_no_progress_bar(store):
    # DuckDB turns its bar on when the main module has no file, as under -c or in a forked process.
    script = """
import pathlib, sys
from explain_eval.warehouse import views
with views.snapshot(pathlib.Path(sys.argv[1])) as first, views.connect(pathlib.Path(sys.argv[1])) as second:
    asked = "SELECT current_setting('enable_progress_bar')"
    print([each.execute(asked).fetchone()[0] for each in (first, second)])
"""
    assert subprocess.check_output([sys.executable, "-c", script, store.home]) == b"[False, False]\n"
