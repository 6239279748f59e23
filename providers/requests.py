"""The bytes that are sent for one case, and their hash."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from explain_eval.errors import UserError
from explain_eval.providers.models import Model
from explain_eval.providers.schemas import schema_for
from explain_eval.providers.settings import RequestSettings


@dataclass(frozen=True, slots=True)
class Request:
    """`hash` is the SHA-256 of `body`. The address is left out, so a server may move without a new bill."""

    body: bytes
    hash: str
    max_output_tokens: int


@dataclass(frozen=True, slots=True)
class Job:
    """One reply to get. Its attempts are numbered on from `earlier_attempts`, and logged with `columns`."""

    case_id: str
    repeat: int
    request: Request
    earlier_attempts: int = 0
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, int, str]:
        return self.case_id, self.repeat, self.request.hash


def build_request(
    model: Model,
    system: str,
    user: str,
    schema: Mapping[str, Any] | None,
    settings: RequestSettings,
    value: object = None,
) -> Request:
    """With no schema, the reply is asked for as plain text. An application is given `value`."""
    build_fields = _anthropic_fields if model.provider == "anthropic" else _openai_fields
    fields = build_fields(model, system, user, schema and schema_for(model.provider, schema), settings)
    # Sorted, so that moving lines about in the settings file does not make every call stale.
    for name, option in orjson.loads(orjson.dumps(dict(model.options), option=orjson.OPT_SORT_KEYS)).items():
        fields[name] = (fields.get(name) or {}) | option if name == "output_config" else option
    body = orjson.dumps({name: value for name, value in fields.items() if value is not None})
    return _request(body, fields)


def stored_request(body: bytes) -> Request:
    return _request(body, orjson.loads(body))


def _request(body: bytes, fields: Mapping[str, Any]) -> Request:
    max_output_tokens = fields.get("max_completion_tokens") or fields.get("max_tokens", 0)
    return Request(body, hashlib.sha256(body).hexdigest(), max_output_tokens)


def _anthropic_fields(
    model: Model, system: str, user: str, schema: Any, settings: RequestSettings
) -> dict[str, Any]:
    if settings.temperature is not None and "temperature" not in model.options:
        # Dropping it quietly would put two different questions under one set hash.
        raise UserError(
            f"{model.name} takes no temperature. Remove request.temperature from the settings, "
            "or set it in the options of the models that do take one."
        )
    effort = {"effort": settings.reasoning_effort} if settings.reasoning_effort else {}
    shape = {"format": {"type": "json_schema", "schema": schema}} if schema else {}
    return {
        "model": model.model_id,
        "max_tokens": settings.max_tokens,
        "system": system,
        "messages": [{"role": "user", "content": user}],
        "output_config": shape | effort or None,
    }


def _openai_fields(
    model: Model, system: str, user: str, schema: Any, settings: RequestSettings
) -> dict[str, Any]:
    return {
        "model": model.model_id,
        # Some compatible servers know only the older name, and OpenAI refuses the two together.
        "max_completion_tokens": None if "max_tokens" in model.options else settings.max_tokens,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
        "response_format": schema
        and {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": schema},
        },
        "temperature": settings.temperature,
        "reasoning_effort": settings.reasoning_effort,
        "store": False,
    }
