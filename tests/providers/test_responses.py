"""Each outcome, through each SDK, over HTTP."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explain_eval.providers.attempts import GRADED
from explain_eval.providers.responses import read_response
from tests.loopback import Reply, error


def completion(message, finish_reason="stop", **usage):
    return Reply(body={"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage})


def message(*content, **usage):
    return Reply(body={"content": list(content), "stop_reason": "end_turn", "usage": usage})


def test_a_reply_is_recorded_with_all_that_is_known_of_it(ask, server):
    server.script(Reply(text='{"summary": "é"}', input_tokens=1200, output_tokens=34, delay_s=0.02))
    (job,) = ask.jobs(1)
    assert ask([job]) is None
    (attempt,) = ask.attempts
    assert (attempt.outcome, attempt.reply, attempt.attempt) == ("ok", '{"summary": "é"}', 1)
    assert attempt.answered_by == ask.model.model_id + "-answering"
    assert (attempt.input_tokens, attempt.output_tokens) == (1200, 34)
    assert attempt.latency_ms >= 20
    assert attempt.request_hash == hashlib.sha256(job.request.body).hexdigest()
    assert server.calls[0].body == json.loads(job.request.body)


EITHER_PROVIDER = [
    (Reply(stop="refusal"), "refusal"),
    (Reply(text='{"summ', stop="cut_off"), "cut_off"),
    (Reply(text=""), "ok"),
    (Reply(text="half a pair: \ud83d"), "ok"),
    (error(401), "bad_key"),
    (error(403), "bad_key"),
    (error(402), "no_quota"),
    (error(429, type="insufficient_quota", code="rate_limit_exceeded"), "no_quota"),
    (error(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}), "no_quota"),
    (error(429, type="rate_limit_error", details={"error_code": "contract_spend_limit_reached"}), "no_quota"),
    (error(400, "Your credit balance is too low to access the API."), "no_quota"),
    (error(404, type="not_found_error"), "unknown_model"),
    (error(400, code="model_not_found"), "unknown_model"),
    (error(400, "The model `old-1` has been deprecated."), "unknown_model"),
    (error(400, "The prompt is too long for this model.", type="invalid_request_error"), "rejected"),
    (error(429), "rate_limit"),
    (error(529, type="overloaded_error"), "overloaded"),
    (error(500), "server_error"),
    (error(504), "timeout"),
    (Reply(status=502, body=b"<html>\n\x1b[2JBad gateway \xff</html>"), "server_error"),
    (Reply(hang_up=True), "network_error"),
    (Reply(headers={"Content-Encoding": "gzip"}), "network_error"),
    (error(200), "server_error"),
    (error(200, code=429), "rate_limit"),
    (error(200, type="overloaded_error"), "overloaded"),
    (error(200, code="invalid_api_key"), "bad_key"),
    (Reply(body={"error": "the model is loading"}), "server_error"),
    (Reply(body={"choices": [], "content": None}), "server_error"),
    (Reply(body=b"[" * 100_000), "server_error"),
    (Reply(body=b""), "server_error"),
]


def test_outcomes_that_both_providers_share(ask, server):
    for (reply, _), job in zip(EITHER_PROVIDER, ask.jobs(len(EITHER_PROVIDER)), strict=True):
        server.script(reply)
        ask([job], retries=0)
    assert ask.outcomes == [outcome for _, outcome in EITHER_PROVIDER]
    assert len(server.calls) == len(EITHER_PROVIDER), "an SDK retried by itself"
    for attempt in ask.attempts:
        if attempt.outcome in GRADED:
            attempt.reply.encode()
        else:
            assert attempt.detail.isprintable()
            assert len(attempt.detail) <= 400


@pytest.mark.parametrize(
    ("spec", "reply", "outcome"),
    [
        ("anthropic", Reply(stop="model_context_window_exceeded"), "cut_off"),
        ("anthropic", Reply(stop="schema_enforcement_failed"), "off_schema"),
        ("anthropic", message({"type": "thinking", "thinking": "Hmm"}), "cut_off"),
        ("anthropic", message({"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "{}"}), "ok"),
        ("openai", completion({"content": None, "refusal": "I cannot."}), "refusal"),
        ("openai", completion({"content": ""}, completion_tokens_details={"reasoning_tokens": 9}), "cut_off"),
        ("openai", completion({"content": None, "reasoning_content": "Hmm"}), "cut_off"),
        ("openai", completion({"content": [{"type": "text", "text": "{}"}]}), "ok"),
        ("openai", completion({"content": "{"}, "error"), "server_error"),
    ],
)
def test_outcomes_of_one_provider(asker_for, server, spec, reply, outcome):
    server.script(reply)
    ask = asker_for(spec)
    ask(retries=0)
    assert ask.outcomes == [outcome]


def test_a_slow_server_times_out(ask, server):
    server.script(Reply(delay_s=30))
    ask(retries=0, timeout_s=0.05)
    assert ask.outcomes == ["timeout"]
    assert ask.attempts[0].cost_usd is None


def test_input_tokens_include_cached_ones_for_both_providers():
    anthropic = message(input_tokens=10, cache_read_input_tokens=80, cache_creation_input_tokens=10)
    openai = completion({}, prompt_tokens=100, prompt_tokens_details={"cached_tokens": 80})
    for answer in read_response("anthropic", anthropic.body), read_response("openai", openai.body):
        assert (answer.input_tokens, answer.cache_read_tokens) == (100, 80)


FIELDS = ["error", "message", "code", "type", "details", "choices", "content", "usage", "text", "stop_reason"]
BODIES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
)


@given(st.sampled_from(["anthropic", "openai"]), BODIES)
def test_any_body_gives_a_reply_or_a_reason(provider, body):
    answer = read_response(provider, body)
    assert answer.reply is not None or answer.detail
