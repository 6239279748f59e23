import pytest
from pydantic import ValidationError

from explain_eval.errors import UserError
from explain_eval.providers.models import require_key, resolve_model
from explain_eval.providers.settings import ModelSettings


def test_any_model_id_is_accepted_and_a_bare_provider_has_a_default():
    assert resolve_model("openai:ft:my/model:v2", {}).model_id == "ft:my/model:v2"
    assert resolve_model("anthropic", {}).name == "anthropic:claude-haiku-4-5"


@pytest.mark.parametrize("spec", ["gpt-4o", "google:gemini", "openai:", ""])
def test_an_unknown_spec_lists_the_choices(spec):
    with pytest.raises(UserError, match=r"anthropic:MODEL.*local"):
        resolve_model(spec, {"local": ModelSettings(provider="openai", model="m")})


@pytest.mark.parametrize("key", ["", "  ", "sk-first\nsk-second", "sk-“quoted”"])
def test_a_missing_or_mangled_key_names_its_variable_only(monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(UserError, match="OPENAI_API_KEY") as raised:
        require_key(resolve_model("openai", {}))
    assert "sk-" not in str(raised.value)


def test_an_auth_token_serves_as_anthropics_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "token\n")
    assert require_key(resolve_model("anthropic", {})) == "token"


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
def test_settings_cannot_send_a_providers_key_elsewhere(variable):
    settings = ModelSettings(
        provider="openai", model="m", base_url="http://127.0.0.1:1", api_key_env=variable
    )
    with pytest.raises(UserError, match="not set for"):
        resolve_model("local", {"local": settings})


def test_a_key_that_was_set_for_a_gateway_is_not_for_the_hosted_address(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    settings = ModelSettings(provider="openai", model="m", base_url="https://api.openai.com/v1")
    assert resolve_model("direct", {"direct": settings}).key_variable is None


@pytest.mark.parametrize(
    "address",
    ["localhost:8080", "ftp://host", "http://me:secret@host", "http://host?key=secret", "http://h:x"],
)
def test_an_odd_address_is_refused_without_being_shown(monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    with pytest.raises(UserError, match="OPENAI_BASE_URL") as raised:
        resolve_model("openai", {})
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "fields",
    [
        {"api_key": "sk-secret"},
        {"api_key_env": "sk-secret"},
        {"options": {"stream": True}},
        {"options": {"max_tokens": "lots"}},
        {"options": {"output_config": 1}},
    ],
)
def test_bad_settings_are_refused_without_being_shown(fields):
    with pytest.raises(ValidationError) as raised:
        ModelSettings(provider="openai", model="m", **fields)
    assert "secret" not in str(raised.value)
