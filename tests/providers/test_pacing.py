from explain_eval.providers.pacing import Pacer, retry_wait_s
from explain_eval.providers.settings import Limits

LIMITS = Limits(concurrency=16)


def note(pacer, outcome, now, retry_after_s=None, in_flight=0, retries_waiting=0):
    pacer.note(outcome, retry_after_s, now, in_flight, retries_waiting)


def test_backoff_doubles_up_to_the_cap_unless_the_server_names_a_wait():
    for failures, usual_s in (1, 1), (2, 2), (4, 8):
        assert 0.75 * usual_s <= retry_wait_s(failures, None, LIMITS) <= 1.25 * usual_s
    assert retry_wait_s(5000, None, LIMITS) == retry_wait_s(1, 3600, LIMITS) == 30
    assert retry_wait_s(4, 2.5, LIMITS) == 2.5


def test_a_rate_limit_pauses_everything_then_halves_the_window_which_grows_back():
    pacer = Pacer(LIMITS, now=0)
    note(pacer, "rate_limit", now=10, retry_after_s=5, in_flight=8)
    assert (pacer.window(14), pacer.next_change(14), pacer.window(15)) == (0, 15, 4)
    for _ in range(50):
        note(pacer, "ok", now=16, retries_waiting=1)
    assert pacer.window(16) == 4
    for _ in range(500):
        note(pacer, "ok", now=17)
    assert pacer.window(17) == 16


def test_a_rate_limit_that_outlasts_a_minute_is_hopeless():
    pacer = Pacer(LIMITS, now=0)
    for now in 0, 30, 60:
        note(pacer, "rate_limit", now, retry_after_s=3600)
        assert pacer.hopeless(now) == (now == 60)
    note(pacer, "ok", now=90)
    assert not pacer.hopeless(90)


def test_one_slow_case_is_not_hopeless_but_three_in_a_row_are():
    pacer = Pacer(LIMITS, now=0)
    for now in 300, 600, 900:
        note(pacer, "timeout", now)
        pacer.note_job_lost()
        assert pacer.hopeless(now) == (now == 900)
