"""The bytes that are sent for one case, and their hash."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from explain_eval.errors import UserError
from explain_eval.providers.models import Model
from explain_eval.providers.schemas import Schema, enforceable, format_1_schema
from explain_eval.providers.settings import RequestSettings
from explain_eval.providers.templates import fill

_TAKES_NO_EFFORT = re.compile(r"claude-(haiku|sonnet)-4-5")
_SCHEMA_IN_PROMPT = "\n\nReply with one JSON object, and nothing else. It must fit this JSON Schema:\n"


@dataclass(frozen=True, slots=True)
class Request:
    """`hash` is the SHA-256 of `body`. The address is left out, so a server may move without a new bill.

    `former` is the same question as a format 1 home asked it, where that differs.
    """

    body: bytes
    hash: str
    max_output_tokens: int
    former: "Request | None" = None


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


class _Form(NamedTuple):
    """How a question is put: the schema that is enforced, or else spelt out, and what is left out."""

    enforced: Schema | None
    spelt_out: str = ""
    json_mode: bool = False
    omit: frozenset[str] = frozenset()


def build_request(
    model: Model,
    system: str,
    user: str,
    schema: Mapping[str, Any] | None,
    settings: RequestSettings,
    value: object = None,
) -> Request:
    """With no schema, the reply is asked for as plain text. An application is given `value`."""
    if model.is_application:
        return _request(_application_fields(model, system, user, value))
    enforced, formerly = _schemas(model.provider, orjson.dumps(schema)) if schema else (None, None)
    omit = {*model.settings.omit, *model.habits.omit}
    if (
        model.provider == "anthropic"
        and _TAKES_NO_EFFORT.search(model.model_id)
        and settings.reasoning_effort
    ):
        omit.add("reasoning_effort")
    form = _Form(enforced, omit=frozenset(omit))
    mode = model.settings.structured_output or model.habits.structured_output
    if schema and (enforced is None or mode != "json_schema"):
        form = _Form(None, _SCHEMA_IN_PROMPT + orjson.dumps(schema).decode(), mode != "prompt", form.omit)
    request = _request(_fields(model, system, user, form, settings))
    if form == _Form(formerly) or model.settings.omit or model.settings.structured_output:
        return request
    return replace(request, former=_request(_fields(model, system, user, _Form(formerly), settings)))


def stored_request(body: bytes) -> Request:
    return _request(orjson.loads(body))


@lru_cache(maxsize=32)
def _schemas(provider: str, schema_json: bytes) -> tuple[Schema | None, Schema]:
    schema = orjson.loads(schema_json)
    return enforceable(provider, schema), format_1_schema(provider, schema)


def _request(fields: Mapping[str, Any]) -> Request:
    body = orjson.dumps(fields)
    max_output_tokens = fields.get("max_completion_tokens") or fields.get("max_tokens", 0)
    return Request(body, hashlib.sha256(body).hexdigest(), max_output_tokens)


def _application_fields(model: Model, system: str, user: str, value: object) -> dict[str, Any]:
    """Only `input` reaches the application. The rest is here so that a change in it changes the hash."""
    if model.settings.body is not None:
        try:
            value = fill(model.settings.body, {"input": value, "system": system, "prompt": user})
        except LookupError as error:
            raise UserError(
                f"models.{model.name}.body uses {{{{{error}}}}}, which a case does not have. "
                "Use {{input}}, one of its fields as {{input.NAME}}, {{system}} or {{prompt}}."
            ) from None
    answerer = model.answerer
    return {"model": answerer.model, "version": answerer.version, "options": answerer.options, "input": value}


def _fields(model: Model, system: str, user: str, form: _Form, settings: RequestSettings) -> dict[str, Any]:
    settings = settings.model_copy(update=dict.fromkeys(form.omit & {"temperature", "reasoning_effort"}))
    build_fields = _anthropic_fields if model.provider == "anthropic" else _openai_fields
    fields = build_fields(model, system + form.spelt_out, user, form, settings) | dict.fromkeys(form.omit)
    # Sorted, so that moving lines about in the settings file does not make every call stale.
    for name, option in orjson.loads(orjson.dumps(dict(model.options), option=orjson.OPT_SORT_KEYS)).items():
        fields[name] = (fields.get(name) or {}) | option if name == "output_config" else option
    return {name: value for name, value in fields.items() if value is not None}


def _anthropic_fields(
    model: Model, system: str, user: str, form: _Form, settings: RequestSettings
) -> dict[str, Any]:
    if settings.temperature is not None and "temperature" not in model.options:
        # Dropping it quietly would put two different questions under one set hash.
        raise UserError(
            f"{model.name} takes no temperature. Remove request.temperature from the settings, "
            "or set it in the options of the models that do take one."
        )
    effort = {"effort": settings.reasoning_effort} if settings.reasoning_effort else {}
    shape = {"format": {"type": "json_schema", "schema": form.enforced}} if form.enforced else {}
    return {
        "model": model.model_id,
        "max_tokens": settings.max_tokens,
        "system": system,
        "messages": [{"role": "user", "content": user}],
        "output_config": shape | effort or None,
    }


def _openai_fields(
    model: Model, system: str, user: str, form: _Form, settings: RequestSettings
) -> dict[str, Any]:
    shape: dict[str, Any] | None = {"type": "json_object"} if form.json_mode else None
    if form.enforced:
        shape = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": form.enforced},
        }
    # Some compatible servers know only the older name, and OpenAI refuses the two together.
    older_name = "max_completion_tokens" in form.omit
    return {
        "model": model.model_id,
        "max_completion_tokens": None if "max_tokens" in model.options else settings.max_tokens,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
        "response_format": shape,
        "temperature": settings.temperature,
        "reasoning_effort": settings.reasoning_effort,
        "store": False,
    } | ({"max_tokens": settings.max_tokens} if older_name else {})
