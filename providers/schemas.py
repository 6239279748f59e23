"""A reply schema, in the form that each provider's structured output accepts.

Replies are judged against the whole schema. So a rule that cannot be sent as a keyword is still enforced,
and the model is told of it in the field's description.
"""

from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

import orjson

Schema = dict[str, Any]

# OpenAI's limits, which are the lower. Going too deep is also how recursion shows.
_MOST_LEVELS, _MOST_PARTS = 10, 5000
_ANTHROPIC_MOST_UNIONS, _ANTHROPIC_MOST_OPTIONAL = 16, 24
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_KEPT = {"type", "enum", "const", "title", "description", "required", "$ref", "$defs", "definitions"}
_SAYS_NOTHING = {"$schema", "$id", "$comment", "discriminator", "deprecated", "readOnly", "writeOnly"}
_INEXPRESSIBLE = {"allOf", "prefixItems", "patternProperties", "$dynamicRef"}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_FORMAT_1_DROPPED = {
    "anthropic": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "maxItems", "uniqueItems"},
    "openai": {"uniqueItems"},
}


class _Unenforceable(Exception):
    pass


def enforceable(provider: str, schema: Schema) -> Schema | None:
    """A schema that the provider can hold a model to, in the same order. None if there is no such thing."""
    for require_all in (True,) if provider == "openai" else (False, True):
        adapter = _Adapter(provider, schema, require_all)
        try:
            sent = adapter.adapt(schema, 0)
        except _Unenforceable:
            return None
        if "$ref" in sent or (provider == "anthropic" and adapter.unions > _ANTHROPIC_MOST_UNIONS):
            return None
        if adapter.optional <= _ANTHROPIC_MOST_OPTIONAL:
            break
    for holder in sent.keys() & {"$defs", "definitions"}:
        pointers = {name: f"#/{holder}/{name}" for name in sent[holder]}
        sent[holder] = {name: adapter.used[at] for name, at in pointers.items() if at in adapter.used}
    return sent


class _Adapter:
    """Walks a schema with its references followed, and counts what the providers limit."""

    def __init__(self, provider: str, root: Schema, require_all: bool) -> None:
        self._provider = provider
        self._root = root
        self._require_all = require_all
        self._parts = 0
        self.unions = 0
        self.optional = 0
        self.used: dict[str, Schema] = {}

    def adapt(self, part: Any, level: int) -> Schema:
        self._parts += 1
        if level > _MOST_LEVELS or self._parts > _MOST_PARTS or not isinstance(part, dict):
            raise _Unenforceable
        if len(part.get("allOf", ())) == 1 and isinstance(part["allOf"][0], dict):
            part = part["allOf"][0] | {name: value for name, value in part.items() if name != "allOf"}
        if "$ref" in part:
            return self._reference(part, level)
        _require_definite(part)
        sent: Schema = {}
        told: Schema = {}
        for keyword, value in part.items():
            if keyword == "properties":
                sent[keyword] = {name: self.adapt(inner, level + 1) for name, inner in value.items()}
            elif keyword == "items":
                sent[keyword] = self.adapt(value, level + 1)
            elif keyword in ("anyOf", "oneOf"):
                sent["anyOf"] = [self.adapt(inner, level + 1) for inner in value]
            elif keyword == "additionalProperties":
                sent[keyword] = False
            elif keyword in _KEPT or (keyword == "format" and value in _FORMATS):
                sent[keyword] = value
            elif keyword not in _SAYS_NOTHING:
                told[keyword] = value
        if told:
            sent["description"] = f"{sent.get('description', '')} {orjson.dumps(told).decode()}".lstrip()
        if "properties" in sent:
            self._close(sent)
        sent = self._with_typed_choices(sent)
        self.unions += "anyOf" in sent or isinstance(sent.get("type"), list)
        return sent

    def _reference(self, part: Schema, level: int) -> Schema:
        """OpenAI refuses a reference that has anything beside it, so such a one is written out."""
        pointer = part["$ref"]
        target = reduce(getitem, pointer.split("/")[1:], self._root)
        if len(part) == 1:
            self.used[pointer] = self.adapt(target, level + 1)
            return part
        if not isinstance(target, dict):
            raise _Unenforceable
        return self.adapt(target | {name: value for name, value in part.items() if name != "$ref"}, level + 1)

    def _close(self, sent: Schema) -> None:
        sent["additionalProperties"] = False
        if self._require_all:
            sent["required"] = list(sent["properties"])
        self.optional += len(sent["properties"]) - len(sent.get("required", ()))

    def _with_typed_choices(self, sent: Schema) -> Schema:
        """OpenAI wants a type beside each list of choices, and Anthropic refuses more than one there."""
        choices = [sent["const"]] if "const" in sent else sent.get("enum")
        types = sent.get("type")
        if choices is None or isinstance(types, str) or bool(types) == (self._provider == "openai"):
            return sent
        by_type: dict[str, list[Any]] = {}
        for choice in choices:
            if type(choice) not in _TYPES:
                raise _Unenforceable
            by_type.setdefault(_TYPES[type(choice)], []).append(choice)
        kinds = [
            {"type": name} | ({} if name == "null" else {"enum": each}) for name, each in by_type.items()
        ]
        rest = {name: value for name, value in sent.items() if name not in ("type", "enum", "const")}
        return rest | (kinds[0] if len(kinds) == 1 else {"anyOf": kinds})


def _require_definite(part: Schema) -> None:
    """Both providers need a type for each value, and the name of each field."""
    types = part.get("type", ())
    if (
        part.keys() & _INEXPRESSIBLE
        or not part.keys() & {"type", "enum", "const", "anyOf", "oneOf"}
        or ("array" in types and "items" not in part)
        or ("object" in types and "properties" not in part)
        or ("properties" in part and part.keys() & {"anyOf", "oneOf"})
        or isinstance(part.get("additionalProperties"), dict)
        or set(part.get("required", ())) - set(part.get("properties", ()))
    ):
        raise _Unenforceable


def format_1_schema(provider: str, schema: Any) -> Any:
    """The schema as the requests in a format 1 home carried it, so that their replies are found again."""
    if isinstance(schema, list):
        return [format_1_schema(provider, part) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    sent = {name: value for name, value in schema.items() if name not in _FORMAT_1_DROPPED[provider]}
    for keyword in sent.keys() & {"properties", "$defs", "definitions"}:
        sent[keyword] = {name: format_1_schema(provider, part) for name, part in sent[keyword].items()}
    for keyword in sent.keys() & {"items", "prefixItems", "anyOf", "allOf", "oneOf"}:
        sent[keyword] = format_1_schema(provider, sent[keyword])
    if provider == "anthropic" and sent.get("minItems", 0) > 1:
        sent["minItems"] = 1
    if "properties" in sent:
        sent["additionalProperties"] = False
        if provider == "openai":
            sent["required"] = list(sent["properties"])
    return sent
