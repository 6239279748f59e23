"""Runs that cost money, as real processes against a loopback server. Each process takes some seconds."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from explain_eval.warehouse.views import connect
from tests.loopback import KEY, Loopback, Reply, error

pytestmark = pytest.mark.slow
CASES = 20
SEARCH = ("--suite", "search")
ANTHROPIC = ("--model", "anthropic:claude-haiku-4-5")
OPENAI = ("--model", "openai:gpt-6.1-terra")
INCOMPLETE, ERROR = 3, 2
NEVER_S = 600


def answer(call, **changes):
    """A reply with the right totals for the search that was sent, so that a misfiled one would fail."""
    totals = json.loads(call.user.partition("\n")[0])["totals"]
    reply = {name: totals[name] for name in ("comparisons", "pruned", "businesses_found", "max_depth")}
    reply |= {
        "summary": "The tree was searched.",
        "key_steps": [{"step": 1, "action": "visit", "why": "The root."}],
    }
    return Reply(**{"text": json.dumps(reply)} | changes)


class Project:
    """A working folder, its home, and the command line."""

    def __init__(self, folder, server):
        self.folder = folder
        self.home = folder / "results"
        self.server = server
        self.printed = ""
        self.processes = []
        self.configure()

    def configure(self, settings=""):
        (self.folder / "explain-eval.toml").write_text(f"{settings}\n[limits]\nmax_retry_wait_s = 0.01\n")

    def start(self, *arguments, stdin=subprocess.DEVNULL):
        process = subprocess.Popen(
            [sys.executable, "-m", "explain_eval.pipeline.cli", *arguments],
            cwd=self.folder,
            env=os.environ | self.server.env(),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background of a shell would pass on an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.processes.append(process)
        return process

    def finish(self, process, timeout_s=300):
        output = "".join(process.communicate(timeout=timeout_s))
        self.printed += output
        return output

    def command(self, *arguments, exits=0):
        process = self.start(*arguments)
        output = self.finish(process)
        assert process.returncode == exits, output
        assert "Traceback" not in output
        return output

    def run(self, *arguments, exits=0):
        return self.command("run", "--yes", *SEARCH, *arguments, exits=exits)

    def start_and_stall(self, *arguments, answered, stalled):
        """Start a run, and return once `answered` replies are in and `stalled` calls hang."""
        before = len(self.server.calls)
        turns = iter(range(answered))
        self.server.respond = lambda call: answer(call, delay_s=NEVER_S if next(turns, None) is None else 0)
        process = self.start("run", "--yes", *SEARCH, "--concurrency", str(stalled), *arguments)
        self.wait_for(
            process,
            lambda: (
                self.server.in_flight == stalled and len(self.server.calls) == before + answered + stalled
            ),
        )
        self.server.respond = answer
        return process

    def wait_for(self, process, condition):
        self.server.wait_until(lambda: condition() or process.poll() is not None)
        assert process.poll() is None, self.finish(process)

    def sql(self, query):
        with connect(self.home) as connection:
            return connection.execute(query).fetchall()

    def outcomes(self):
        return dict(self.sql("SELECT outcome, count(*) FROM calls GROUP BY 1"))

    def stored_bytes(self):
        """Every file in the folder, and the decoded contents of those that are compressed."""
        for path in filter(Path.is_file, self.folder.rglob("*")):
            yield path, path.read_bytes()
            if path.suffix == ".parquet":
                yield path, repr(pq.read_table(path).to_pydict()).encode()
            if path.suffix == ".db":
                with closing(sqlite3.connect(path)) as database:
                    yield path, "\n".join(database.iterdump()).encode()


@pytest.fixture
def server():
    with Loopback() as server:
        server.respond = answer
        yield server


@pytest.fixture
def project(tmp_path, server):
    project = Project(tmp_path, server)
    yield project
    for process in project.processes:
        process.kill()
        process.wait()


def times_asked(server):
    """How many requests were sent once, twice and so on."""
    return Counter(Counter(json.dumps(call.body) for call in server.calls).values())


def test_both_sdks_from_each_outcome_to_the_rates_and_the_key_is_nowhere(project, server):
    troubles = [
        Reply(stop="refusal"),
        Reply(text='{"summary": "The', stop="cut_off"),
        Reply(text=f"=Your key is {KEY}"),
        Reply(text='{"summary": 1}'),
        error(400, f"Bad request from {KEY}"),
        error(429, f"{KEY} is too fast", retry_after=0),
        error(200, f"{KEY} broke it"),
    ]
    left = {"anthropic": iter(troubles), "openai": iter(troubles)}
    server.respond = lambda call: next(left[call.provider], None) or answer(call)
    both = (*ANTHROPIC, *OPENAI, "--concurrency", "1")

    assert "incomplete" in project.run(*both, exits=INCOMPLETE).lower()
    assert project.sql("SELECT graded, passed, not_graded FROM runs") == [(18, 14, 2)] * 2
    failures = ("refusal", "cut_off", "bad_json", "off_schema", "rejected", "rate_limit", "server_error")
    assert project.outcomes() == {"ok": 28} | dict.fromkeys(failures, 2)

    project.run(*both)
    assert project.sql("SELECT graded, passed, not_graded, attempts FROM runs") == [(20, 16, 0, 23)] * 2
    assert len(server.calls) == 46
    logged = [
        json.loads(request) for (request,) in project.sql("SELECT request FROM calls ORDER BY started_at")
    ]
    assert logged == [call.body for call in server.calls]

    project.command("export", "calls", "--output", "calls.csv")
    files = list(project.stored_bytes())
    assert {path.suffix for path, content in files if b"[hidden]" in content} >= {".parquet", ".csv"}
    assert any(path.suffix == ".db" for path, _ in files), "Dagster's storage was not searched"
    assert not [path for path, content in files if KEY.encode() in content]
    assert KEY not in project.printed


def test_after_kill_9_and_a_torn_record_only_the_calls_in_flight_are_repeated(project, server):
    process = project.start_and_stall(*OPENAI, answered=7, stalled=3)
    process.kill()
    project.finish(process)
    (journal,) = project.home.glob("journal/*.jsonl")
    records = journal.read_bytes()
    journal.write_bytes(records + records[:200])

    project.run(*OPENAI)
    assert times_asked(server) == {1: CASES - 3, 2: 3}
    assert project.sql("SELECT graded, passed, attempts FROM runs") == [(CASES, CASES, CASES + 3)]


@pytest.mark.parametrize(("model", "stop"), [(ANTHROPIC, signal.SIGINT), (OPENAI, signal.SIGTERM)])
def test_a_signal_stops_the_run_promptly_and_the_same_command_continues(project, server, model, stop):
    process = project.start_and_stall(*model, answered=7, stalled=3)
    process.send_signal(stop)
    assert "Traceback" not in project.finish(process, timeout_s=30)
    assert process.returncode != 0
    assert project.outcomes() == {"ok": 7, "interrupted": 3}

    project.run(*model)
    assert times_asked(server) == {1: CASES - 3, 2: 3}
    assert project.sql("SELECT graded, passed, attempts FROM runs") == [(CASES, CASES, CASES + 3)]


def test_two_processes_on_one_run_do_not_both_ask(project, server):
    second_is_waiting = threading.Event()
    server.respond = lambda call: second_is_waiting.wait(120) and answer(call)
    processes = [project.start("run", "--yes", *SEARCH, *OPENAI)]
    project.wait_for(processes[0], lambda: server.calls)
    processes.append(project.start("run", "--yes", *SEARCH, *OPENAI))
    assert any("Another process" in line for line in processes[1].stderr)
    second_is_waiting.set()
    for process in processes:
        output = project.finish(process)
        assert process.returncode == 0, output
    assert times_asked(server) == {1: CASES}
    assert project.sql("SELECT graded, passed FROM runs") == [(CASES, CASES)]


def test_only_changed_requests_are_asked_again_and_no_reply_is_replayed(project, server):
    project.run(*OPENAI, "--cases", "6")
    project.run(*OPENAI, "--cases", "6")
    assert times_asked(server) == {1: 6}

    project.run(*OPENAI, "--cases", "9")
    assert times_asked(server) == {1: 9}
    assert project.sql("SELECT stale, graded, passed FROM runs ORDER BY started_at") == [
        (True, 6, 6),
        (False, 9, 9),
    ]

    project.run(*OPENAI, "--cases", "9", "--again", "--repeats", "2")
    assert times_asked(server) == {3: 9}

    project.configure("[request]\nmax_tokens = 1000")
    project.run(*OPENAI, "--cases", "9")
    assert times_asked(server) == {3: 9, 1: 9}


@pytest.mark.parametrize(("model", "rerun"), [(ANTHROPIC, ["--batch"]), (OPENAI, [])])
def test_a_batch_outlives_its_process_and_only_lost_items_are_asked_again(project, server, model, rerun):
    server.script(Reply(expired=True), error(500))
    server.hold_batches = True
    process = project.start("run", "--yes", *SEARCH, *model, "--batch")
    project.wait_for(process, lambda: server.batches)
    process.kill()
    project.finish(process)
    server.hold_batches = False

    project.run(*model, *rerun, exits=INCOMPLETE)
    assert times_asked(server) == {1: CASES}
    assert project.outcomes() == {"ok": CASES - 2, "expired": 1, "server_error": 1}

    project.run(*model, *rerun)
    assert times_asked(server) == {1: CASES - 2, 2: 2}
    assert project.sql("SELECT graded, passed FROM runs") == [(CASES, CASES)]


def test_caps_stop_cleanly_and_totals_count_every_attempt_across_resumes(project, server):
    price = "price = { input_per_mtok = 1, output_per_mtok = 10 }"
    project.configure(
        f'[models.mine]\nprovider = "openai"\nmodel = "m"\n{price}\n[request]\nmax_tokens = 200'
    )
    call_usd = (1000 * 1 + 200 * 10) / 1e6
    assert "$" in project.run("--model", "mine", "--dry-run")
    assert not server.requests

    server.script(error(500))
    assert "cap of 5 calls" in project.run("--model", "mine", "--max-calls", "5", exits=INCOMPLETE)
    assert len(server.calls) == 5

    assert "cost cap" in project.run("--model", "mine", "--max-cost", "0.04", exits=INCOMPLETE)
    assert 0.02 < (len(server.calls) - 1) * call_usd <= 0.04

    project.run("--model", "mine")
    assert project.sql("SELECT attempts, output_tokens, cost_usd FROM runs") == [
        (CASES + 1, CASES * 200, pytest.approx(CASES * call_usd))
    ]


def test_a_bad_key_costs_one_call_for_all_suites_and_says_so(project, server):
    server.respond = lambda call: error(401, f"Incorrect API key provided: {KEY}")
    output = project.command("run", "--yes", *OPENAI, exits=ERROR)
    assert "the key was refused" in output
    assert len(server.calls) == 1
    assert KEY not in output
    assert not [path for path, content in project.stored_bytes() if KEY.encode() in content]


@pytest.mark.parametrize(("typed", "calls"), [(b"\n", 0), (b"y\n", CASES)])
def test_at_a_terminal_nothing_is_spent_without_a_yes(project, server, typed, calls):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    output = project.finish(project.start("run", *SEARCH, *OPENAI, stdin=terminal))
    os.close(keyboard)
    os.close(terminal)
    assert "[y/N]" in output
    assert len(server.calls) == calls
