"""A home in format 1 must open, whole, for good. These tests have the released code write one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from explain_eval.pipeline.summary import summarise
from explain_eval.warehouse.views import TABLES, connect
from tests.loopback import Loopback, Reply
from tests.own_data import truthful
from tests.running import cli, query

ROOT = Path(__file__).parents[2]
RELEASE = "dcb943f"
FORMAT_1 = json.loads((ROOT / "tests" / "data" / "format_1.json").read_text())
DRAWN = ("run", "--suite", "dispatch", "--cases", "12", "--seed", "3", "--model", "openai:old", "--yes")
OWN = ("run", "--suite", "invoice", "--model", "anthropic:old", "--model", "template", "--yes")
REVIEWING = """
from pathlib import Path
from warehouse.report.reviews import Review, record_review
from warehouse.views import connect

with connect(Path("results")) as warehouse:
    replies = warehouse.execute("SELECT run_id, call_id FROM scores WHERE model = 'openai:old'").fetchall()
for n, (run_id, call_id) in enumerate(replies[:3]):
    review = Review(run_id=run_id, call_id=call_id, passed=n > 0, quality=n + 1, note=f"note {n}")
    record_review(Path("results"), review, "a reviewer")
"""
# What people paid for or wrote. The other views are computed from these, and a new scorer may change them.
RECORD = {
    "calls": "* EXCLUDE (stale)",
    "sets": "*",
    "set_cases": "*",
    "reviews": "review_id, run_id, call_id, reviewer, reviewer_passed, quality, note, reviewed_at",
    "runs": "run_id, suite, model, set_hash, graded, complete, stale, attempts, started_at",
}


def test_every_released_column_is_still_stored():
    """Tables and columns may be added. To drop or retype one, migrate; do not edit the record of format 1."""
    today = {table.name: {c.name: str(c.type) for c in table.columns} for table in TABLES}
    for name, columns in FORMAT_1.items():
        assert columns.items() <= today[name].items()


def answer(call):
    if call.provider == "openai":
        return truthful(call)
    return Reply(text=json.dumps({"summary": "You owe 123,456.78.", "amount_due": 1}))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A project whose home the released code wrote, and what that code's own views showed of it."""
    code, project = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("project")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode and os.environ.get("CI") != "true":
        pytest.skip(f"needs a clone that holds commit {RELEASE}")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=code, check=True)
    with Loopback() as server:
        server.respond = answer

        def python(*arguments):
            env = os.environ | server.env() | {"PYTHONPATH": str(code)}
            command = [sys.executable, "-P", *arguments]
            return subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)

        for arguments in (("init",), DRAWN, OWN):
            done = python("-m", "pipeline.cli", *arguments)
            assert done.returncode == 0, done.stderr
        assert python("-c", REVIEWING).stderr == ""
        with duckdb.connect(project / "results" / "warehouse.duckdb", read_only=True) as old:
            views = [name for (name,) in old.execute("SHOW TABLES").fetchall()]
            columns = {view: old.table(view).columns for view in views}
            counts = {view: len(old.table(view)) for view in views}
            record = {}
            for view, chosen in RECORD.items():
                rows = old.sql(f"SELECT {chosen} FROM {view} ORDER BY ALL")
                record[view] = rows.columns, rows.fetchall()
        assert (counts["calls"], counts["reviews"], len(server.calls)) == (36, 3, 24)
        yield SimpleNamespace(project=project, server=server, columns=columns, counts=counts, record=record)


@pytest.fixture
def project(released, tmp_path):
    """A copy of that project, after the changelog's upgrade step for hooks."""
    copy = shutil.copytree(released.project, tmp_path / "project")
    hook = copy / "invoice" / "hook.py"
    hook.write_text(hook.read_text().replace("from scoring.", "from explain_eval.scoring."))
    return copy


def assert_the_record_is_whole(released, home):
    for view, (columns, rows) in released.record.items():
        now = query(home, f"SELECT {', '.join(columns)} FROM {view} ORDER BY ALL")
        # A rule-written baseline is written again when its template changes, which costs nothing.
        paid = [row for row in rows if "template" not in row]
        assert [row for row in now if "template" not in row] == paid, view


@pytest.mark.slow
def test_a_released_home_opens_with_everything_in_it(released, project):
    with connect(project / "results") as warehouse:
        for view, columns in released.columns.items():
            assert set(columns) <= set(warehouse.table(view).columns), view
            assert len(warehouse.table(view)) == released.counts[view], view
    assert_the_record_is_whole(released, project / "results")
    compared = cli("compare", "openai:old", "--min-rate", "0.7", cwd=project)
    assert (compared.returncode, "12/12" in compared.stdout) == (0, True), compared.stderr
    assert cli("report", cwd=project).returncode == 0


@pytest.mark.slow
def test_a_read_only_released_home_is_read_and_left_alone(project, monkeypatch):
    home = project / "results"
    before = (home / "manifest.json").read_bytes()
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    assert summarise(home, ["openai:old"]).suites[0].results[0].overall.graded == 12
    assert (home / "manifest.json").read_bytes() == before


@pytest.mark.slow
def test_repeating_a_finished_command_in_a_released_home_calls_no_model(released, project):
    requests = len(released.server.requests)
    for command in (DRAWN, OWN):
        done = cli(*command, cwd=project, env=released.server.env())
        assert done.returncode == 0, done.stderr
    assert len(released.server.requests) == requests
    assert_the_record_is_whole(released, project / "results")


@pytest.mark.slow
def test_a_released_home_that_lost_its_manifest_is_salvaged_whole(released, project):
    home, requests = project / "results", len(released.server.requests)
    (home / "manifest.json").unlink()
    refused = cli(*DRAWN, cwd=project, env=released.server.env())
    assert refused.returncode == 2 and "explain-eval repair" in refused.stderr
    assert cli("repair", cwd=project).returncode == 0
    assert_the_record_is_whole(released, home)
    assert cli(*DRAWN, cwd=project, env=released.server.env()).returncode == 0
    assert_the_record_is_whole(released, home)
    assert len(released.server.requests) == requests
