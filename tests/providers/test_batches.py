import json
import re
import time

import pytest

from explain_eval.providers import batches
from explain_eval.providers.batch_state import PendingBatch, pending_batches
from tests.loopback import KEY, Batch, Call, Loopback, Reply, error


class Crash(BaseException):
    """Stands for the process dying: nothing in the product catches it."""


def crash_on_save(monkeypatch, *, with_id):
    """Die just after the first note is saved, or just before the one that has the batch's id."""
    save = PendingBatch.save

    def dying_save(self, folder):
        if self.batch_id is None:
            save(self, folder)
            if with_id:
                return
        monkeypatch.setattr(PendingBatch, "save", save)
        raise Crash

    monkeypatch.setattr(PendingBatch, "save", dying_save)


def on_submit(server, *replacements):
    """Replace the answers to the next submissions, which still take effect."""
    left = list(replacements)
    server.intercept = lambda method, path, reply: (
        left.pop(0) if left and method == "POST" and path.endswith("/batches") else reply
    )


def leave_pending(ask, server, jobs):
    server.intercept = lambda method, path, reply: error(500) if method == "GET" else reply
    assert ask(jobs, batch=True).reason == "server_error"
    server.intercept = lambda method, path, reply: reply


def add_strangers_batches(server, provider, count, size):
    call = Call(provider, {"model": "other"}, {})
    for _ in range(count):
        name = f"batch_{len(server.batches)}"
        server.batches[name] = Batch(name, provider, [(f"x-{n}", call, Reply("theirs")) for n in range(size)])


def test_results_are_matched_by_id_and_the_bodies_are_those_hashed(ask, server):
    server.respond = lambda call: Reply(text=f"about {call.user}\u2028")
    jobs = ask.jobs(5)
    assert ask(jobs, batch=True) is None
    assert [(each.case_id, each.reply) for each in ask.attempts] == [
        (f"case {n}", f"about case {n}\u2028") for n in range(5)
    ]
    assert [call.body for call in server.calls] == [json.loads(job.request.body) for job in jobs]
    assert {(each.batch_id, each.latency_ms) for each in ask.attempts} == {("batch_0", None)}
    assert all(re.fullmatch(r"[\w-]{1,64}", name) for name, _, _ in server.batches["batch_0"].answers)
    assert not ask.state_dir.exists()


def test_each_item_has_its_own_outcome(ask, server):
    server.script(
        Reply(),
        Reply(stop="refusal"),
        Reply(stop="cut_off"),
        Reply(expired=True),
        error(500, f"echo {KEY}", type="api_error"),
        error(400, type="invalid_request_error"),
    )
    assert ask(6, batch=True) is None
    assert ask.outcomes == ["ok", "refusal", "cut_off", "expired", "server_error", "rejected"]
    assert KEY not in repr(ask.attempts)


def test_a_batch_costs_half(ask):
    ask(1)
    ask(2, batch=True)
    direct, batched = ask.attempts
    assert batched.cost_usd == pytest.approx(direct.cost_usd / 2) != 0


def test_it_polls_until_the_batch_ends_through_a_failed_poll(ask, server):
    server.hold_batches = True
    polls = [error(500), None]

    def intercept(method, path, reply):
        if method == "GET" and polls:
            server.hold_batches = len(polls) > 1
            return polls.pop(0) or reply
        return reply

    server.intercept = intercept
    assert ask(2, batch=True) is None
    assert ask.outcomes == ["ok", "ok"]


@pytest.mark.parametrize("batch", [True, False])
def test_a_rerun_collects_a_pending_batch_and_asks_only_for_the_rest(ask, server, batch):
    server.script(Reply(expired=True))
    leave_pending(ask, server, 3)
    assert ask(5, batch=batch) is None
    assert sorted(call.user for call in server.calls) == [f"case {n}" for n in range(5)]
    assert ask.outcomes == ["expired", "ok", "ok", "ok", "ok"]


def test_a_pending_item_whose_request_changed_is_logged_and_asked_again(ask, server):
    old, new = ask.jobs(1), ask.jobs(1, max_tokens=99)
    leave_pending(ask, server, old)
    ask(new)
    assert [each.request_hash for each in ask.attempts] == [old[0].request.hash, new[0].request.hash]


def test_a_crash_before_the_id_is_saved_does_not_submit_again(ask, server, provider, monkeypatch):
    add_strangers_batches(server, provider, 1, size=3)
    crash_on_save(monkeypatch, with_id=True)
    with pytest.raises(Crash):
        ask(3, batch=True)
    add_strangers_batches(server, provider, 3, size=3)
    server.batches["batch_1"].created_at = time.time() + 60

    assert ask(3, batch=True) is None
    assert len(server.calls) == 3
    assert [(each.batch_id, each.reply) for each in ask.attempts] == [("batch_1", "{}")] * 3


def test_a_crash_before_submitting_does_not_adopt_a_strangers_batch(ask, server, provider, monkeypatch):
    crash_on_save(monkeypatch, with_id=False)
    with pytest.raises(Crash):
        ask(3, batch=True)
    add_strangers_batches(server, provider, 1, size=3)
    assert ask(3, batch=True) is None
    assert [(each.batch_id, each.reply) for each in ask.attempts] == [("batch_1", "{}")] * 3


@pytest.mark.parametrize("retries", [0, 1])
def test_a_submission_whose_answer_is_lost_is_found_again(ask, server, retries):
    on_submit(server, Reply(hang_up=True))
    if ask(3, batch=True, retries=retries):
        ask(3, batch=True)
    assert len(server.batches) == 1
    assert ask.outcomes == ["ok"] * 3


def test_a_crash_while_recording_records_nothing_twice(ask, server):
    def record_then_crash(answered, total):
        if (answered, total) == (1, 4):
            raise Crash

    server.script(error(500))
    jobs = ask.jobs(4)
    ask.count = record_then_crash
    with pytest.raises(Crash):
        ask(jobs, batch=True)
    ask([jobs[0], *jobs[2:]], batch=True)
    assert [each.case_id for each in ask.attempts] == [job.case_id for job in jobs]
    assert len(server.calls) == 4


def test_many_jobs_are_split(ask, server, monkeypatch):
    monkeypatch.setattr(batches, "MOST_ITEMS", 2)
    ask(5, batch=True)
    assert [len(batch.answers) for batch in server.batches.values()] == [2, 2, 1]
    assert len({each.case_id for each in ask.attempts}) == 5


def test_only_what_fits_the_cap_is_submitted(ask, server):
    assert ask(5, batch=True, max_calls=3).reason == "max_calls"
    assert len(server.calls) == len(ask.attempts) == 3


@pytest.mark.parametrize(("status", "words"), [(401, "key was refused"), (404, "without --batch")])
def test_a_refused_submission_leaves_nothing_pending(ask, server, status, words):
    on_submit(server, error(status))
    assert words in ask(2, batch=True).message
    assert not list(pending_batches(ask.state_dir))


def test_a_batch_that_the_server_does_not_know_is_not_paid_for_again_unasked(ask, server):
    leave_pending(ask, server, 2)
    server.batches.clear()
    assert str(ask.state_dir) in ask(2).message
    assert len(server.calls) == 2


def test_a_damaged_note_is_named(ask_one_sdk, server):
    leave_pending(ask_one_sdk, server, 1)
    (note,) = ask_one_sdk.state_dir.iterdir()
    note.write_text("{")
    assert note.name in ask_one_sdk(1).message


def test_a_batch_that_fails_whole_says_why(asker_for, server):
    ask = asker_for("openai")
    failed = {"status": "failed", "output_file_id": None, "errors": {"data": [{"code": "model_not_found"}]}}
    server.intercept = lambda method, path, reply: (
        Reply(body=reply.body | failed) if path.endswith("batch_0") else reply
    )
    assert ask(2, batch=True).reason == "unknown_model"
    assert ask.outcomes == ["unknown_model"] * 2


def test_the_key_does_not_follow_a_results_url_to_another_address(asker_for, server):
    ask = asker_for("anthropic")
    with Loopback() as elsewhere:
        moved = {"results_url": f"{elsewhere.url}/results"}
        server.intercept = lambda method, path, reply: (
            Reply(body=reply.body | moved) if path.endswith("batch_0") else reply
        )
        ask(1, batch=True)
    assert ask.outcomes == ["ok"]
    assert not elsewhere.requests


@pytest.mark.parametrize("cap", [None, 20, 13])
def test_a_short_queue_gets_smaller_batches_and_the_refused_ones_cost_nothing(ask_one_sdk, server, cap):
    server.batch_queue = 6
    stop = ask_one_sdk(20, batch=True, max_calls=cap)
    assert (stop and stop.reason) == ("max_calls" if cap == 13 else None)
    assert ask_one_sdk.outcomes == ["ok"] * (cap or 20)
    assert len({call.user for call in server.calls}) == len(server.calls) == (cap or 20)
    assert set(server.files) <= set(server.deleted)


def test_a_queue_with_no_room_stops_the_run(ask_one_sdk, server):
    server.batch_queue = 0
    assert "without --batch" in ask_one_sdk(20, batch=True).message
    assert not ask_one_sdk.attempts
    assert not ask_one_sdk.state_dir.exists()


def test_nothing_is_left_at_the_provider(ask, server, provider):
    server.script(error(500))
    ask(2, batch=True)
    left = {"openai": ["file-0", "batch_0-output", "batch_0-errors"], "anthropic": ["batch_0"]}
    assert server.deleted == left[provider]


def test_a_key_that_may_not_delete_loses_nothing(ask, server):
    server.intercept = lambda method, path, reply: error(403) if method == "DELETE" else reply
    assert ask(2, batch=True) is None
    assert ask.outcomes == ["ok", "ok"]
