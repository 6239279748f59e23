"""Two real Celery workers, with Redis and PostgreSQL, as scripts/workers.sh starts them.

The tests share one home, and each asks a model of its own name. The last leaves one worker dead.
"""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import dagster as dg
import pytest

from explain_eval.assets.settings import Settings
from explain_eval.providers.settings import Limits
from tests.loopback import KEY, Loopback, Reply, error
from tests.own_data import truthful
from tests.running import COMMAND, cli, evaluate, query
from tests.serving import dagster_ui, wait_for

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[2] / "scripts" / "workers.sh"
CASES = 6
LOCAL = f"cases = {CASES}\n"
ON_WORKERS = f"""{LOCAL}
[workers]
broker_url_env = "EXPLAIN_EVAL_BROKER_URL"
database_url_env = "EXPLAIN_EVAL_DATABASE_URL"
"""
DISPATCH = ("--suite", "dispatch")
INCOMPLETE, ERROR, INTERRUPTED = 3, 2, 130
NEVER_S = 600
RESULTS = (
    "FROM set_cases",
    "SELECT run_id, case_id, repeat, request, raw_reply, outcome FROM calls",
    "SELECT * EXCLUDE (call_id, latency_ms) FROM scores",
    "SELECT * EXCLUDE (call_id) FROM findings",
    "SELECT run_id, complete, passed, graded, ci_low, ci_high FROM runs",
    "FROM comparisons",
)


class Cluster:
    """A project folder, the script's folder, and the model that the workers ask."""

    def __init__(self, project, services, server):
        self.project, self.services, self.server = project, services, server
        self.home = project / "results"
        self.printed = ""

    def run(self, *arguments, exits=0):
        done = cli("run", "--yes", *arguments, cwd=self.project)
        self.printed += done.stdout + done.stderr
        assert done.returncode == exits, done.stderr
        return done.stderr

    @contextmanager
    def stalled_run(self, model, answered, in_flight):
        """A run that has had `answered` replies, and whose next calls hang. Any after those are answered."""
        turns, before = itertools.count(), len(self.server.calls)
        hanging = range(answered, answered + in_flight)
        self.server.respond = lambda call: (
            Reply(delay_s=NEVER_S) if next(turns) in hanging else truthful(call)
        )
        with subprocess.Popen(
            [*COMMAND, "run", "--yes", *DISPATCH, "--model", model, "--concurrency", str(in_flight)],
            cwd=self.project,
            # A test run in the background of a shell would pass on an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                wait_for(
                    lambda: len(self.server.calls) == before + hanging.stop or process.poll() is not None
                )
                assert process.poll() is None
                yield process
            finally:
                process.kill()

    def instance(self):
        return dg.DagsterInstance.from_config(str(self.home / "dagster" / "workers"))

    def steps_taken(self, runs=1):
        """The newest Dagster runs' steps, as (step, worker), once for each time that a worker began one."""
        with self.instance() as instance:
            events = [
                event
                for run in instance.get_runs(limit=runs)
                for event in instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ENGINE_EVENT)
            ]
        return [
            (event.step_key, worker.value.partition("@")[0])
            for event in events
            if (worker := event.dagster_event.engine_event_data.metadata.get("Celery worker"))
        ]

    def outcomes(self, model):
        return dict(query(self.home, "SELECT outcome, count(*) FROM calls WHERE model = ? GROUP BY 1", model))


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [str(probe.getsockname()[1]) for probe in probes]


def require_services():
    if not (
        shutil.which("redis-server")
        and any(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
        and find_spec("dagster_celery")
    ):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs Debian's redis-server and postgresql, and the workers extra")


def assert_no_secret_is_stored_or_shown(cluster):
    address = os.environ["EXPLAIN_EVAL_DATABASE_URL"].replace("+psycopg2", "")
    history = subprocess.run(["pg_dump", address], capture_output=True, check=True).stdout
    assert b"dispatch_calls" in history
    files = [
        path for path in (*cluster.project.rglob("*"), *cluster.services.glob("*.log")) if path.is_file()
    ]
    everything = b"".join([history, cluster.printed.encode(), *map(Path.read_bytes, files)])
    assert (cluster.services / "password").read_bytes() not in everything
    assert KEY.encode() not in everything


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    require_services()
    project = tmp_path_factory.mktemp("project")
    (project / "explain-eval.toml").write_text(ON_WORKERS)
    (project / "assets.py").write_text("raise SystemExit('a file of the user shadowed ours')")
    # Under root, the user postgres could not enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder, Loopback() as server, pytest.MonkeyPatch.context() as patch:
        services = Path(folder)
        services.chmod(0o711)
        patch.setenv("EXPLAIN_EVAL", str(Path(sys.executable).with_name("explain-eval")))
        for name, value in server.env().items():
            patch.setenv(name, value)
        redis_port, postgres_port = free_ports(2)
        command = [SCRIPT, "-d", services, "-r", redis_port, "-p", postgres_port]
        with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as script:
            try:
                assert "2 workers are ready" in script.stdout.readline()
                for line in (services / "env").read_text().splitlines():
                    patch.setenv(*line.removeprefix("export ").split("=", 1))
                pids = [int(file.read_text()) for file in services.glob("*.pid")]
                yield Cluster(project, services, server)
            finally:
                script.terminate()
        assert script.returncode == 0
        assert len(pids) == 4 and not any(Path("/proc", str(pid)).exists() for pid in pids)


@pytest.fixture
def cluster(running_cluster):
    running_cluster.server.calls.clear()
    running_cluster.server.respond = lambda call: Reply()
    return running_cluster


def test_two_workers_give_the_results_of_one_process(cluster, tmp_path):
    models = ("--model", "template", "--model", "template:faulty", "--model", "openai:same")
    (tmp_path / "explain-eval.toml").write_text(LOCAL)
    assert cli("run", "--yes", *models, cwd=tmp_path).returncode == 0
    cluster.run(*models)

    assert {worker for _, worker in cluster.steps_taken(3)} == {"worker1", "worker2"}
    assert len(cluster.server.calls) == 2 * 2 * CASES
    for sql in RESULTS:
        alone = query(tmp_path / "results", f"{sql} ORDER BY ALL")
        assert alone and query(cluster.home, f"{sql} ORDER BY ALL") == alone, sql
    assert_no_secret_is_stored_or_shown(cluster)


def test_one_cap_covers_the_resumed_runs_of_both_suites(cluster):
    for suite in ("dispatch", "search"):
        settings = Settings(cases=CASES, limits=Limits(max_calls=2))
        evaluate(cluster.home, [suite], settings, models=["openai:capped"])
    said = cluster.run("--model", "openai:capped", "--max-calls", 7, exits=INCOMPLETE)
    assert "cap of 7 calls" in said
    assert len(cluster.server.calls) == 7


def test_a_bad_key_on_a_worker_stops_the_command(cluster):
    cluster.server.respond = lambda call: error(401)
    said = cluster.run(*DISPATCH, "--model", "openai:locked", "--concurrency", 1, exits=ERROR)
    assert "OPENAI_API_KEY" in said
    assert cluster.outcomes("openai:locked") == {"bad_key": 1}


def test_ctrl_c_stops_the_calls_on_the_worker(cluster):
    with cluster.stalled_run("openai:cancelled", answered=2, in_flight=2) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == INTERRUPTED
    assert cluster.outcomes("openai:cancelled") == {"ok": 2, "interrupted": 2}
    assert len(cluster.server.calls) == 4


def test_the_daemon_rebuilds_on_the_workers(cluster):
    settings = cluster.project / "explain-eval.toml"
    (cluster.project / "prompt.md").write_text("Explain this search.")
    settings.write_text(f'{ON_WORKERS}[prompts]\nsearch = "prompt.md"\n')
    finished = dg.RunsFilter(
        tags={"dagster/sensor_name": "rebuild_on_change"},
        statuses=[dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE],
    )
    try:
        with dagster_ui([*COMMAND, "ui"], cluster.project), cluster.instance() as instance:
            assert wait_for(lambda: instance.get_runs(finished), 400)[0].is_success
    finally:
        settings.write_text(ON_WORKERS)
    assert {"search_prompts", "search_calls"} <= dict(cluster.steps_taken(9)).keys()
    assert cluster.server.calls == []
    assert_no_secret_is_stored_or_shown(cluster)


def test_a_home_that_no_worker_serves_is_refused_untouched(cluster, tmp_path):
    said = cluster.run(*DISPATCH, "--home", tmp_path / "other", exits=ERROR)
    assert "explain-eval worker" in said.splitlines()[-1]
    assert not (tmp_path / "other" / "manifest.json").exists()


def test_a_slow_worker_keeps_its_step_and_a_killed_one_loses_no_reply(cluster):
    from explain_eval.pipeline.broker import LEASE_S, RENEW_S

    def askers():
        return [worker for step, worker in cluster.steps_taken() if step == "dispatch_calls"]

    with cluster.stalled_run("openai:lost", answered=3, in_flight=2) as process:
        time.sleep(LEASE_S + 3 * RENEW_S)
        [victim] = askers()
        os.kill(int((cluster.services / f"{victim}.pid").read_text()), signal.SIGKILL)
        assert process.wait(300) == 0

    assert sorted(askers()) == ["worker1", "worker2"]
    assert cluster.outcomes("openai:lost") == {"ok": CASES, "interrupted": 2}
    asked = [call.user for call in cluster.server.calls]
    assert len(asked) == CASES + 2
    assert len(set(asked)) == CASES
    assert query(cluster.home, "SELECT complete, passed FROM runs WHERE model = 'openai:lost'") == [
        (True, CASES)
    ]
