"""From a model's raw text to a reply that fits its schema, or the reason that it does not."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import jsonschema_rs
import orjson

from explain_eval.scoring.suite import Reply

MAX_REPLY_CHARACTERS = 4_000_000
_MAX_DETAIL_CHARACTERS = 200
_PREAMBLE = re.compile(r"\ufeff?(?:\s*<(think|thinking)>.*?</\1>)?", re.DOTALL)
_FENCE = re.compile(r"```[ \t]*(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class Parsed(NamedTuple):
    """`outcome` is "ok", "bad_json" or "off_schema". There is a `reply` only when it is "ok"."""

    reply: Reply | None
    outcome: str
    detail: str = ""
    wrapped: bool = False


def parse_reply(raw: str | Reply, schema: Mapping[str, Any] | None, strict: bool = False) -> Parsed:
    """Reads JSON with no NaN and no lone surrogates, at most 255 levels deep, or text if there is no schema.

    Unless `strict`, the JSON may be `wrapped`: wholly inside a code fence, or after a think block or a
    byte-order mark. A reply that is already an object is held to the same rules. Of duplicate keys the last
    one counts.
    """
    if not isinstance(raw, str):
        return _parse_json(raw, schema) if schema is not None else Parsed(raw, "ok")
    if len(raw) > MAX_REPLY_CHARACTERS:
        return Parsed(None, "bad_json", f"longer than {MAX_REPLY_CHARACTERS:,} characters")
    skipped = preamble.end() if not strict and (preamble := _PREAMBLE.match(raw)) else 0
    if schema is None:
        # Spaces keep each span where it is in the whole text.
        return Parsed(" " * skipped + raw[skipped:], "ok", wrapped=skipped > 0)
    fence = None if strict else _FENCE.fullmatch(raw[skipped:].strip())
    parsed = _parse_json(fence[1] if fence else raw[skipped:], schema)
    return parsed._replace(wrapped=parsed.reply is not None and bool(fence or skipped))


def _parse_json(raw: str | Reply, schema: Mapping[str, Any]) -> Parsed:
    try:
        # Writing it out is what enforces the depth, which keeps every later walk clear of the stack's limit.
        reply = orjson.loads(orjson.dumps(orjson.loads(raw) if isinstance(raw, str) else raw))
    except (orjson.JSONDecodeError, orjson.JSONEncodeError) as error:
        return Parsed(None, "bad_json", str(error))
    if not isinstance(reply, dict):
        return Parsed(None, "off_schema", "not a JSON object")
    try:
        _validator(orjson.dumps(schema)).validate(reply)
    except jsonschema_rs.ValidationError as error:
        place = ".".join(map(str, error.instance_path))
        detail = f"{place}: {error.message}" if place else error.message
        return Parsed(None, "off_schema", detail[:_MAX_DETAIL_CHARACTERS])
    return Parsed(reply, "ok")


@lru_cache(maxsize=32)
def _validator(schema_json: bytes) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(
        orjson.loads(schema_json), mask="the value", offline=True, validate_formats=True
    )


def texts_of(reply: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a reply, with its path, such as `key_steps.2.why`."""
    if isinstance(reply, str):
        yield path, reply
    elif isinstance(reply, Mapping | list):
        for key, value in reply.items() if isinstance(reply, Mapping) else enumerate(reply):
            yield from texts_of(value, f"{path}.{key}" if path else str(key))
