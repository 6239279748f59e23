import json

import pytest

from explain_eval.errors import UserError
from explain_eval.providers.models import resolve_model
from explain_eval.providers.requests import build_request
from explain_eval.providers.settings import ModelSettings, RequestSettings

SCHEMA = {
    "type": "object",
    "properties": {
        "minimum": {"type": "integer", "minimum": 0},
        "items": {
            "type": "array",
            "minItems": 3,
            "maxItems": 5,
            "items": {"type": "object", "properties": {"why": {"type": "string", "maxLength": 9}}},
        },
    },
    "required": ["minimum"],
}


def request(spec, user="case", options=None, **settings):
    provider, _, model_id = spec.partition(":")
    model = resolve_model(
        "m", {"m": ModelSettings(provider=provider, model=model_id or "m", options=options or {})}
    )
    return build_request(model, "Explain.", user, SCHEMA, RequestSettings(**settings))


def test_no_sampling_is_fixed_by_default_and_openai_stores_nothing():
    assert set(json.loads(request("anthropic").body)) == {
        "model",
        "max_tokens",
        "system",
        "messages",
        "output_config",
    }
    body = json.loads(request("openai").body)
    assert body.pop("store") is False
    assert set(body) == {"model", "max_completion_tokens", "messages", "response_format"}


def test_the_hash_follows_the_question_but_not_the_address(provider, monkeypatch):
    first = request(provider, options={"a": 1, "b": {"c": 1, "d": 2}})
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", "http://127.0.0.1:1")
    assert request(provider, options={"b": {"d": 2, "c": 1}, "a": 1}) == first
    others = [
        request(provider),
        request(provider, "other"),
        request(provider, max_tokens=9),
        request(f"{provider}:x"),
    ]
    assert len({first.hash, *(other.hash for other in others)}) == 5


def test_options_can_use_the_older_token_limit():
    built = request("openai", options={"max_tokens": 50})
    assert "max_completion_tokens" not in json.loads(built.body)
    assert built.max_output_tokens == 50


def test_effort_sits_beside_the_schema():
    for built in (
        request("anthropic", reasoning_effort="low"),
        request("anthropic", options={"output_config": {"effort": "low"}}),
    ):
        assert set(json.loads(built.body)["output_config"]) == {"format", "effort"}


def test_a_temperature_is_not_dropped_quietly():
    assert json.loads(request("openai", temperature=0).body)["temperature"] == 0
    with pytest.raises(UserError, match="takes no temperature"):
        request("anthropic", temperature=0)
