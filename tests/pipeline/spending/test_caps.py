"""Caps hold, and every call is on record, through the real command and the UI's job."""

import itertools
import signal
import threading
from dataclasses import replace

import dagster as dg
import pytest

from explain_eval.pipeline.definitions import build_defs
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.results import FINDINGS
from tests.loopback import Reply, error
from tests.pipeline.spending.project import CASES, OUTPUT_TOKENS, reply_to

pytestmark = pytest.mark.slow
ERROR, INCOMPLETE = 2, 3


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGHUP])
def test_calls_in_flight_at_a_kill_are_logged_and_count(project, server, stop):
    def stall(call):
        if len(server.calls) in (4, 8, 10) and once.acquire(blocking=False):
            project.stop(stop)
        return Reply(delay_s=600)

    server.respond = stall
    command = "run --suite a --model openai:m --concurrency 4 --max-calls 10"
    for _ in range(3):
        once = threading.Lock()
        assert project.command(command) != 0
    assert project.command(command) == INCOMPLETE
    assert len(server.calls) == 10
    assert project.sql("SELECT outcome, count(*) FROM calls GROUP BY 1") == [("interrupted", 10)]


def test_batches_whose_polls_fail_count_for_every_model_and_every_later_command(project, server):
    server.intercept = lambda method, path, reply: error(500) if method == "GET" else reply
    command = (
        f"run --suite a --model openai:x --model openai:y --model anthropic:z --batch --max-calls {CASES}"
    )
    assert [project.command(command), project.command(command)] == [INCOMPLETE] * 2
    assert len(server.calls) == CASES
    server.intercept = lambda method, path, reply: reply
    project.command(command)
    assert project.sql("SELECT count(*) FROM calls") == [(len(server.calls),)] == [(CASES,)]


def test_replies_without_usage_count_at_their_own_models_price(project, server):
    project.configure(dear=(0.21875, "dear", server), cheap=(0.125, "cheap", server))
    server.respond = lambda call: Reply(body=reply_to(call).wire_body(call) | {"usage": None})
    assert project.command("run --suite a --model dear --model cheap --max-cost 2") == INCOMPLETE
    assert [call.body["model"] for call in server.calls] == ["dear"] * CASES + ["cheap"] * 2


@pytest.mark.parametrize(
    "change",
    [
        {"choices": []},
        {"usage": {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 5 + OUTPUT_TOKENS}},
    ],
    ids=["no choices", "only in the total"],
)
def test_every_token_that_is_reported_is_costed(project, server, change):
    project.configure(m=(0.25, "m", server))
    server.respond = lambda call: Reply(body=reply_to(call).wire_body(call) | change)
    assert project.command("run --suite a --model m --max-cost 1") == INCOMPLETE
    assert project.sql("SELECT count(*), sum(cost_usd) FROM calls") == [(len(server.calls), 1)] == [(4, 1)]


def test_fast_mode_is_costed(project):
    with (project.folder / "explain-eval.toml").open("a") as settings:
        settings.write(
            '\nmodels.fast = { provider = "anthropic", model = "claude-opus-5-5", options.speed = "fast" }'
        )
    assert project.command("run --suite a --model fast --model anthropic:claude-opus-5-5 --yes") == 0
    [(usual,), (fast,)] = project.sql("SELECT cost_usd FROM runs ORDER BY model")
    assert fast == pytest.approx(2 * usual)


@pytest.mark.parametrize("first_cap", [3, 10])
def test_a_second_launch_from_the_ui_counts_what_the_first_spent_on_any_suite(
    project, server, monkeypatch, first_cap
):
    for name, value in server.env().items():
        monkeypatch.setenv(name, value)
    defs = build_defs(["a", "b"], home=project.home, settings=project.folder / "explain-eval.toml")
    with dg.DagsterInstance.ephemeral() as instance:
        for cap in (first_cap, 10):
            config = {"resources": {"evaluation": {"config": {"models": ["openai:m"], "max_calls": cap}}}}
            defs.resolve_job_def("evaluate").execute_in_process(config, instance)
            assert len(server.calls) == cap


def test_two_commands_at_once_share_the_cap_of_their_runs(project, server):
    server.respond = lambda call: replace(reply_to(call), delay_s=0.3)
    other = project.start("run --suite b --suite a --model openai:m --concurrency 1 --max-calls 11")
    project.command("run --suite a --suite b --model openai:m --concurrency 1 --max-calls 11")
    other.join(300)
    assert project.sql("SELECT count(*) FROM calls") == [(len(server.calls),)] == [(11,)]


def test_an_endless_response_ends_and_counts_at_its_worst(project, server):
    project.configure(m=(0.25, "m", server))
    server.respond = lambda call: Reply(body=itertools.repeat(b" " * 2**16))
    assert project.command("run --suite a --model m --max-cost 0.5") == INCOMPLETE
    assert project.sql("SELECT error FROM calls") == [("the response was over 16 MB",)] * 2


@pytest.mark.parametrize("key", ["gsk_4f9Qx7TzLm2Vb8Nc", "sk-proj-4f9Qx7TzLm2Vb8Nc"])
def test_a_key_pasted_into_api_key_env_is_not_printed(project, key):
    with (project.folder / "explain-eval.toml").open("a") as settings:
        settings.write(f'\nmodels.m = {{ provider = "openai", model = "m", api_key_env = "{key}" }}')
    assert project.command("run --suite a --model m --yes") == ERROR
    assert "models.m.api_key_env" in project.printed
    assert key[-12:] not in project.printed


def test_a_function_is_gated_on_its_present_source(project):
    command = "run --suite a --model python:app:explain --yes --min-rate 0.5"
    sources = [
        "async def explain(case): return case",
        "def explain(case): return {'n': -1}",
        "explain = 1 / 0",
    ]
    codes = []
    for source in sources:
        (project.folder / "app.py").write_text(source)
        codes.append(project.command(command))
    assert codes == [0, 1, ERROR]
    assert "app.py, line 1" in project.printed


def test_a_baseline_whose_runs_on_the_set_were_all_rejected_is_refused_before_spending(project, server):
    command = "run --suite a --model openai:m --yes"
    assert project.command(command) == 0
    project.write_suite("a", "A worse prompt.")
    server.respond = lambda call: reply_to(call, wrong=True)
    assert project.command(f"{command} --baseline openai:m --across-prompts") == 1
    assert project.command(f"{command} --baseline openai:m --again") == ERROR
    assert "no accepted run" in project.printed and len(server.calls) == 2 * CASES


@pytest.mark.parametrize("change", ["--model m --again", "--model m", "--model openai:other"])
def test_an_abandoned_batch_joins_the_bill_at_its_own_price_and_holds_nothing_up(project, server, change):
    project.configure(m=(0.25, "first", server))
    server.hold_batches = True
    process = project.start("run --suite a --model m --batch --yes")
    server.wait_until(lambda: any(method == "GET" for method, _, _ in server.requests))
    project.stop(signal.SIGKILL)
    process.join()
    project.configure(m=(1, "second" if change == "--model m" else "first", server))
    assert project.command(f"run --suite a {change} --yes") == 0
    assert "has not ended" in project.printed
    server.hold_batches = False
    assert project.command(f"run --suite a {change.removesuffix(' --again')} --yes") == 0
    assert project.sql("SELECT graded, cost_usd FROM runs ORDER BY started_at")[0] == (CASES, CASES * 0.25)
    assert len(server.calls) == 2 * CASES and not list(project.home.glob("batches/*"))


def test_a_run_of_one_suite_restores_the_lost_findings_of_all(project, server):
    server.respond = lambda call: reply_to(call, wrong=True)
    (project.folder / "log.jsonl").write_text('{"snapshot": {"seats": 1000}, "reply": "There are 77 seats."}')
    for command in ("run --suite a --suite b --model openai:m --yes", "import log.jsonl --suite logged"):
        assert project.command(command) == 0
    findings = "SELECT suite, count(*) FROM findings GROUP BY 1 ORDER BY 1"
    before, store = project.sql(findings), Store(project.home)
    assert [suite for suite, _ in before] == ["a", "b", "logged"]
    store.path(store.manifest().live(FINDINGS)[0]).unlink()
    assert project.command("run --suite a --model openai:m --yes") == 0
    assert project.sql(findings) == before and len(server.calls) == 2 * CASES
