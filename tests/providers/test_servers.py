"""The settings in docs/models.md, against what each server is known to refuse and to send."""

import itertools
import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from explain_eval.providers.models import resolve_model
from explain_eval.providers.requests import Job, build_request
from explain_eval.providers.settings import ModelSettings, RequestSettings
from tests.loopback import Reply, error

PAGE = (Path(__file__).parents[2] / "docs" / "models.md").read_text()
DOCUMENTED = tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", PAGE)[1])["models"]
NO_STORE = 'Invalid JSON payload received. Unknown name "store": Cannot find field.'
NO_SCHEMA = "This response_format type is unavailable now"
NO_EFFORT = "output_config.effort: This model does not support the effort parameter."


def gemini(call):
    refusal = [{"error": {"code": 400, "message": NO_STORE, "status": "INVALID_ARGUMENT"}}]
    return Reply(status=400, body=refusal) if "store" in call.body else Reply()


def deepseek(call):
    if call.body["response_format"] != {"type": "json_object"}:
        return error(400, NO_SCHEMA, code="invalid_request_error")
    return (
        Reply() if "JSON" in call.body["messages"][0]["content"] and "max_tokens" in call.body else error(400)
    )


def foundry(call):
    return Reply() if "x-api-key" in call.headers and "authorization" not in call.headers else error(401)


def ollama(call):
    return Reply() if "max_tokens" in call.body and "authorization" not in call.headers else error(400)


def bearer(call):
    return Reply() if call.headers["authorization"] == "Bearer its-own-key" else error(401)


SERVERS = {"gemini": gemini, "deepseek": deepseek, "azure-claude": foundry, "ollama": ollama}
SERVERS |= dict.fromkeys(["azure", "openrouter", "groq", "vllm"], bearer)


@pytest.mark.parametrize("name", SERVERS)
def test_documented_settings_work_first_time(asker_for, server, monkeypatch, name):
    settings = ModelSettings(**DOCUMENTED[name])
    monkeypatch.setenv(settings.api_key_env or "UNUSED", "its-own-key")
    ask = asker_for(name, **{name: settings})
    # Only the last step is changed, so that the call goes to the loopback server.
    ask.model = replace(ask.model, address=server.env()[f"{settings.provider.upper()}_BASE_URL"])
    assert urlsplit(ask.model.address).hostname == "127.0.0.1"
    server.respond = SERVERS[name]
    assert ask(2) is None
    assert ask.outcomes == ["ok", "ok"]


@pytest.mark.parametrize(
    ("provider", "respond"),
    [
        ("openai", gemini),
        ("openai", lambda call: error(400, NO_SCHEMA) if "json_schema" in str(call.body) else Reply()),
        ("anthropic", lambda call: error(400, NO_EFFORT) if "effort" in str(call.body) else Reply()),
    ],
)
def test_behind_a_gateway_one_call_finds_the_setting_that_mends_it(asker_for, server, provider, respond):
    server.respond = respond
    ask = asker_for(f"{provider}:m")
    stop = ask(ask.jobs(50, reasoning_effort="low"))
    assert len(server.calls) == 1
    advised = tomllib.loads(re.search(r"with (.*)\.$", stop.message)[1])
    ask = asker_for("m", m=ModelSettings(provider=provider, model="m", **advised))
    ask(ask.jobs(1, reasoning_effort="low"))
    assert ask.outcomes == ["ok"]


@pytest.mark.parametrize(("model", "sent"), [("claude-haiku-4-5", False), ("claude-sonnet-5-5", True)])
def test_effort_goes_only_to_models_that_take_it(model, sent):
    request = build_request(
        resolve_model(f"anthropic:{model}", {}), "", "", None, RequestSettings(reasoning_effort="low")
    )
    assert (b"effort" in request.body) == sent
    assert b"effort" in (request.former or request).body


def test_with_no_schema_plain_text_is_asked_for(ask, server):
    ask.schema = None
    ask(1)
    assert not server.calls[0].body.keys() & {"response_format", "output_config"}


def groq(written):
    return error(400, "Failed to generate JSON.", code="json_validate_failed", failed_generation=written)


@pytest.mark.parametrize(
    ("reply", "outcome", "graded"),
    [
        (Reply(text='{"summ', stop="insufficient_system_resource"), "overloaded", False),
        (groq("{oops"), "off_schema", True),
        (groq("max completion tokens reached before generating a valid document"), "cut_off", True),
        (error(400, "The response was filtered.", code="content_filter"), "refusal", True),
        (Reply(body={"choices": [{"finish_reason": "content_filter"}]}), "refusal", True),
        (Reply(status=400, body=[{"error": {"message": "Please pass a valid API key"}}]), "bad_key", False),
        (Reply(body=[{"error": {"code": 429, "message": "Slow down."}}]), "rate_limit", False),
    ],
)
def test_the_models_failures_are_graded_and_the_servers_are_not(ask_one_sdk, server, reply, outcome, graded):
    server.script(reply)
    ask_one_sdk(1, retries=0)
    assert [(each.outcome, each.answered) for each in ask_one_sdk.attempts] == [(outcome, graded)]


@pytest.mark.parametrize(
    ("figures", "counted", "from_ollama", "outcome"),
    [
        (3000, 4096, False, "prompt_cut"),
        (1500, 2050, False, "prompt_cut"),
        (1500, 4096, True, "prompt_cut"),
        (9000, 6000, True, "prompt_cut"),
        (1500, 4096, False, "ok"),
        (3000, 2046, False, "ok"),
        (800, 2050, True, "ok"),
        (3000, 7000, True, "ok"),
        (3000, 1000, False, "ok"),
        (3000, 0, True, "ok"),
    ],
)
def test_a_reply_to_a_cut_prompt_is_not_graded(ask_one_sdk, server, figures, counted, from_ollama, outcome):
    marked = {"system_fingerprint": "fp_ollama"} if from_ollama else {}
    server.respond = lambda call: Reply(body=Reply(input_tokens=counted).wire_body(call) | marked)
    request = build_request(
        ask_one_sdk.model, "Explain.", json.dumps([42] * figures), None, RequestSettings()
    )
    ask_one_sdk([Job("long", 1, request)])
    assert [(each.outcome, each.answered) for each in ask_one_sdk.attempts] == [(outcome, outcome == "ok")]


@pytest.mark.parametrize(
    ("window", "counted", "outcome"),
    [(8192, 4096, "ok"), (32768, 2050, "prompt_cut"), (4096, 4096, "prompt_cut"), (4096, 2050, "prompt_cut")],
)
def test_ollama_is_asked_for_its_window_before_a_reply_is_left_ungraded(
    ask_one_sdk, server, window, counted, outcome
):
    marked = {"system_fingerprint": "fp_ollama"}
    server.respond = lambda call: Reply(body=Reply(input_tokens=counted).wire_body(call) | marked)
    loaded = Reply(
        body={"models": [{"name": f"{ask_one_sdk.model.model_id}:latest", "context_length": window}]}
    )
    server.intercept = lambda method, path, reply: loaded if path == "/api/ps" else reply
    request = build_request(ask_one_sdk.model, "Explain.", json.dumps([42] * 1500), None, RequestSettings())
    ask_one_sdk([Job("long", 1, request)])
    assert ask_one_sdk.outcomes == [outcome]


def test_a_guessed_count_that_is_a_windows_size_by_chance_is_no_cut(ask_one_sdk, server):
    server.respond = lambda call: Reply(input_tokens=len(call.user) // 4)
    requests = [
        build_request(ask_one_sdk.model, "", json.dumps([42] * figures), None, RequestSettings())
        for figures in (5000, 4096)
    ]
    ask_one_sdk([Job(request.hash, 1, request) for request in requests], concurrency=1)
    assert [(each.outcome, each.input_tokens) for each in ask_one_sdk.attempts] == [
        ("ok", 5000),
        ("ok", 4096),
    ]


@pytest.mark.parametrize("status", [200, 500])
def test_an_endless_response_is_cut_short(ask, server, status):
    server.script(Reply(status=status, body=itertools.repeat(b" " * 2**16)))
    ask(1, retries=0)
    assert [(each.outcome, each.detail) for each in ask.attempts] == [
        ("server_error", "the response was over 16 MB")
    ]


@pytest.mark.parametrize(
    "key", ["gsk_4f9Qx7TzLm2Vb8Nc", "AIzaSyD3xK9fL2mQ8vB7nC1", "0F3A9C1E5B7D24680F3A9C1E"]
)
def test_a_key_pasted_as_its_variables_name_is_never_shown(asker_for, server, key):
    ask = asker_for("m", m=ModelSettings.model_construct(provider="openai", model="m", api_key_env=key))
    stop = ask(1)
    assert "models.m.api_key_env" in stop.message
    assert key not in repr((stop, ask.model))
    assert not server.requests
