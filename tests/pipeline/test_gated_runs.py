"""The gate and a damaged home, through the real command."""

import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import RUN_STATISTICS, SCORES
from tests.loopback import Reply
from tests.running import COMMAND, cli, query

pytestmark = pytest.mark.slow
PAGE = (Path(__file__).parents[2] / "docs" / "comparing.md").read_text("utf-8")
RUN = ("run", "--suite", "dispatch", "--cases", "12", "--model", "openai:m", "--yes")


@pytest.fixture
def run(tmp_path, model_server):
    def running(*options):
        return cli(*RUN, *options, cwd=tmp_path)

    assert running().returncode == 0
    return running


def test_a_regression_fails_every_time_until_it_is_accepted(run, model_server, tmp_path):
    [(first,)] = query(tmp_path / "results", "SELECT run_id FROM runs")
    assert run("--baseline", first, "--across-prompts").returncode == 0
    assert run("--cases", "13", "--baseline", first).returncode == 2
    assert len(model_server.calls) == 12
    grown = run("--cases", "13", "--baseline", first, "--across-prompts")
    assert grown.returncode == 0 and "on 12 shared cases" in " ".join(grown.stdout.split())

    model_server.respond = lambda call: Reply(stop="cut_off")
    for _ in range(2):
        failed = run("--again", "--baseline", "openai:m")
        assert failed.returncode == 1 and "max_tokens" in failed.stdout
    assert cli("baseline", "openai:m", cwd=tmp_path).returncode == 0
    assert run("--baseline", "openai:m").returncode == 0


def test_what_can_be_computed_is_rebuilt_and_nothing_is_paid_for_again(run, model_server, tmp_path):
    store = Store(tmp_path / "results")
    store.path(store.manifest().live(SCORES)[0]).unlink()
    store.path(store.manifest().live(RUN_STATISTICS)[0]).write_bytes(b"PAR1")
    (store.home / "manifest.json").unlink()
    assert cli("compare", "--min-rate", "0", cwd=tmp_path).returncode == 2
    mended = run()
    assert mended.returncode == 0 and "12/12" in mended.stdout and "tables/scores" in mended.stderr

    store.path(store.manifest().live(CALLS)[0]).unlink()
    for refused in (run(), cli("sql", "SELECT sum(cost_usd) FROM calls", cwd=tmp_path)):
        assert refused.returncode == 2 and "tables/calls" in refused.stderr
    assert len(model_server.calls) == 12
    assert cli("repair", "--give-up-lost", cwd=tmp_path).returncode == 0
    assert "12/12" in run().stdout


@pytest.mark.parametrize("most_bytes", [2_000, 200_000])
def test_a_write_that_finds_no_room_is_no_fault_of_the_program(tmp_path, most_bytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    command = [*COMMAND, "run", "--suite", "search"]
    full = subprocess.run(command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True)
    assert full.returncode == 2 and "free some space" in full.stderr and "Traceback" not in full.stderr
    assert cli("run", "--suite", "search", cwd=tmp_path).returncode == 0


def test_the_pull_request_recipe_works_as_written(tmp_path, model_server):
    [job] = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])["jobs"].values()
    env = os.environ | {"MODEL": job["env"]["MODEL"], "GITHUB_STEP_SUMMARY": "step.md"}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    (tmp_path / "requirements.txt").write_text("explain-eval\n")
    (tmp_path / "explain-eval.toml").write_text("cases = 12\n")

    def shell(script):
        # This environment has the package already, so pip has nothing to fetch.
        script = script.replace("pip install", "python -m pip install --no-index --no-deps")
        return subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=env).returncode

    assert shell(re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1]) == 0
    for respond, exit_code in ((model_server.respond, 0), (lambda call: Reply(text="Sorry."), 1)):
        shutil.rmtree(tmp_path / "results")
        model_server.respond = respond
        assert [shell(step["run"]) for step in job["steps"] if "run" in step] == [0, exit_code, 0]
        assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == str(exit_code)
    summaries = (tmp_path / "step.md").read_text()
    assert "gate passed" in summaries and "12 newly failing cases" in summaries
