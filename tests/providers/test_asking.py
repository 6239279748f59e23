import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from explain_eval.providers import pacing
from tests.loopback import Reply, error


def test_a_transient_error_gets_one_retry_and_both_attempts_are_recorded(ask, server):
    server.script(error(500))
    assert ask(1) is None
    assert [(each.attempt, each.outcome) for each in ask.attempts] == [(1, "server_error"), (2, "ok")]


@pytest.mark.parametrize(("limits", "attempts"), [({}, 2), ({"retries": 0}, 1), ({"retries": 3}, 4)])
def test_retries_run_out(ask_one_sdk, server, limits, attempts):
    server.respond = lambda call: error(500)
    assert ask_one_sdk(1, **limits) is None
    assert len(ask_one_sdk.attempts) == len(server.calls) == attempts


@pytest.mark.parametrize("reply", [Reply(stop="refusal"), Reply(stop="cut_off"), error(400)])
def test_what_would_happen_again_is_not_retried(ask_one_sdk, server, reply):
    server.script(reply)
    ask_one_sdk(1)
    assert len(server.calls) == 1


@pytest.mark.parametrize("retry_after", ["0.1", "86400", "inf", "soon", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_retry_after_is_obeyed_up_to_its_cap(ask_one_sdk, server, retry_after):
    server.script(error(429, retry_after=retry_after))
    ask_one_sdk(1, max_retry_wait_s=0.15)
    first, second = ask_one_sdk.attempts
    assert 0.1 <= (second.started_at - first.started_at).total_seconds() < 10


@pytest.mark.parametrize(
    ("reply", "words"),
    [(error(401), "_API_KEY"), (error(402), "out of quota"), (error(404), "unknown or retired")],
)
def test_a_fatal_error_costs_one_call(ask, server, reply, words):
    server.respond = lambda call: reply
    stop = ask(500, concurrency=32)
    assert words in stop.message
    assert "\n" not in stop.message
    assert ask.outcomes == [stop.reason]
    assert len(server.calls) == 1


def test_calls_in_flight_at_a_fatal_error_are_kept(ask_one_sdk, server):
    server.script(Reply(), Reply(delay_s=0.3), Reply(delay_s=0.3), error(402))
    assert ask_one_sdk(50, concurrency=3).reason == "no_quota"
    assert ask_one_sdk.outcomes == ["ok", "no_quota", "ok", "ok"]


def test_a_dead_server_is_given_up(ask, server):
    server.__exit__()
    stop = ask(5000)
    assert "cannot be reached" in stop.message
    assert len(ask.attempts) < 3 * pacing.MOST_JOBS_LOST_IN_A_ROW
    assert {attempt.cost_usd for attempt in ask.attempts} == {0}


def test_cases_that_always_fail_do_not_keep_a_resume_from_the_others(ask_one_sdk, server):
    *failing, untried = ask_one_sdk.jobs(pacing.MOST_JOBS_LOST_IN_A_ROW + 1)
    server.respond = lambda call: Reply() if call.user == untried.case_id else error(400)
    ask_one_sdk(failing, concurrency=1)
    ask_one_sdk([*failing, untried], concurrency=1)
    assert "ok" in ask_one_sdk.outcomes


def test_scattered_failures_do_not_stop_the_run(ask_one_sdk, server):
    server.respond = lambda call: Reply() if call.user.endswith("0") else error(400)
    assert ask_one_sdk(60, concurrency=1) is None
    assert ask_one_sdk.outcomes.count("ok") == 6


def test_concurrency_is_reached_and_not_passed_even_behind_a_slow_probe(ask, server, monkeypatch):
    monkeypatch.setattr(pacing, "PROBE_S", 0.01)
    wave = threading.Barrier(5, timeout=20)
    server.respond = lambda call: Reply(delay_s=0.01 * wave.wait())
    ask(15, concurrency=5)
    assert ask.outcomes == ["ok"] * 15
    assert server.most_in_flight == 5


def test_a_rate_limit_slows_the_run_instead_of_losing_cases(ask_one_sdk, server):
    server.respond = lambda call: (
        error(429, retry_after=0.05) if server.in_flight > 3 else Reply(delay_s=0.02)
    )
    assert ask_one_sdk(60, concurrency=16, max_retry_wait_s=1) is None
    assert ask_one_sdk.outcomes.count("ok") == 60
    assert 0 < ask_one_sdk.outcomes.count("rate_limit") < 30


class HostInterrupt(BaseException):
    """What a host such as Dagster makes of a signal."""


def test_a_signal_stops_it_promptly_with_every_call_recorded(ask, server):
    def interrupt(*_):
        raise HostInterrupt

    def respond(call):
        if len(server.calls) == 7 and first.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGTERM)
        return Reply(delay_s=60)

    first = threading.Lock()
    server.script(Reply(), Reply(), Reply())
    server.respond = respond
    previous = signal.signal(signal.SIGTERM, interrupt)
    try:
        with pytest.raises(HostInterrupt):
            ask(100, concurrency=4)
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert ask.outcomes == ["ok"] * 3 + ["interrupted"] * 4


def test_it_works_off_the_main_thread(ask_one_sdk):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(ask_one_sdk, 3).result() is None
    assert ask_one_sdk.outcomes == ["ok"] * 3


def test_nothing_more_is_asked_once_the_log_cannot_be_written(ask_one_sdk, server):
    def record(*_):
        raise OSError("disk full")

    ask_one_sdk.count = record
    with pytest.raises(OSError, match="disk full"):
        ask_one_sdk(100)
    assert len(server.calls) == 1


@pytest.mark.parametrize("batch", [False, True])
def test_attempts_are_numbered_on_from_an_earlier_process(ask_one_sdk, server, batch):
    server.script(error(500), error(500))
    ask_one_sdk(1)
    ask_one_sdk(1, batch=batch)
    assert [each.attempt for each in ask_one_sdk.attempts] == [1, 2, 3]
