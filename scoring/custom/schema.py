"""Whether both providers can enforce a user's reply schema, found out before any call is paid for."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jsonschema_rs

from explain_eval.errors import UserError

Schema = Mapping[str, Any]

MAX_LEVELS = 10
_KINDS = {"type", "enum", "const", "anyOf", "$ref"}
_KEYWORDS = _KINDS | {"properties", "required", "additionalProperties", "items", "format", "$defs"}
_NOTES = {"title", "description"}
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_LOCAL = "#/$defs/"


def check_schema(schema: Schema, file: Path) -> None:
    try:
        jsonschema_rs.meta.validate(dict(schema))
    except jsonschema_rs.ValidationError as error:
        place = ".".join(map(str, ("$", *error.instance_path)))
        raise UserError(f"{file}, at {place}: {error.message:.200}; mend the schema.") from error
    if schema.get("type") != "object" or not schema.get("properties") or "anyOf" in schema:
        raise UserError(
            f'{file}: a reply must be one object; set "type": "object" and list its "properties".'
        )
    definitions = schema.get("$defs", {})
    pending: list[tuple[str, Schema | bool, int]] = [("$", schema, 0)]
    pending += [(f"$.$defs.{name}", part, 1) for name, part in definitions.items()]
    # A definition is followed once for each level, however often it is used.
    seen = set()
    while pending:
        place, part, level = pending.pop()
        if (place, level) in seen:
            continue
        seen.add((place, level))
        if level > MAX_LEVELS:
            raise UserError(f"{file}, at {place}: over {MAX_LEVELS} levels deep, or recursive; flatten it.")
        if isinstance(part, bool) or not part.keys() & _KINDS:
            raise UserError(f'{file}, at {place}: providers need a type for each value; add a "type".')
        if level and "$defs" in part:
            raise UserError(f'{file}, at {place}: "$defs" is nested; move it to the top of the file.')
        for problem in _problems(part, definitions):
            raise UserError(f"{file}, at {place}: {problem}.")
        pending += [(where, inner, level + 1) for where, inner in _parts(place, part, definitions)]


def _problems(part: Schema, definitions: Schema) -> Iterator[str]:
    for keyword in sorted(part.keys() - _KEYWORDS - _NOTES):
        yield f'not every provider accepts "{keyword}"; remove it, and check that rule in settings or a hook'
    if part.get("format", _FORMATS[0]) not in _FORMATS:
        yield f'not every provider accepts the format "{part["format"]}"; use one of {", ".join(_FORMATS)}'
    if "$ref" in part and not (part["$ref"].startswith(_LOCAL) and _name(part) in definitions):
        yield f'"{part["$ref"]}" is not in this file; put it under "$defs" and refer to "{_LOCAL}NAME"'
    if part.get("enum") == []:
        yield 'no reply can fit an empty "enum"; list its choices'
    types = part.get("type", [])
    if "array" in types and "items" not in part:
        yield 'providers need to know what a list holds; add "items"'
    if "object" in types or part.keys() & {"properties", "additionalProperties"}:
        if part.get("additionalProperties") is not False:
            yield 'providers need each object closed; add "additionalProperties": false'
        fields, required = set(part.get("properties", ())), set(part.get("required", ()))
        for name in sorted(fields - required):
            yield f'OpenAI needs every field required; add "{name}" to "required", and allow null if need be'
        for name in sorted(required - fields):
            yield f'"{name}" is required but not defined; add it to "properties"'


def _parts(place: str, part: Schema, definitions: Schema) -> Iterator[tuple[str, Schema | bool]]:
    for name, inner in part.get("properties", {}).items():
        yield f"{place}.properties.{name}", inner
    for index, inner in enumerate(part.get("anyOf", ())):
        yield f"{place}.anyOf[{index}]", inner
    if "items" in part:
        yield f"{place}.items", part["items"]
    if "$ref" in part:
        yield f"$.$defs.{_name(part)}", definitions[_name(part)]


def _name(reference: Schema) -> str:
    return str(reference["$ref"]).removeprefix(_LOCAL)


def has_field(schema: Schema, path: str) -> bool:
    """Whether replies that fit `schema`, which has been checked, can hold the dotted `path`."""
    parts = [schema]
    for key in path.split("."):
        choices = _choices(parts, schema.get("$defs", {}))
        parts = [choice["properties"][key] for choice in choices if key in choice.get("properties", ())]
        parts += [choice["items"] for choice in choices if "items" in choice and key.isdecimal()]
    return bool(parts)


def _choices(parts: list[Schema], definitions: Schema) -> list[Schema]:
    """`parts`, with all that their `anyOf` and `$ref` lead to."""
    found: dict[int, Schema] = {}
    pending = list(parts)
    while pending:
        part = pending.pop()
        if id(part) not in found:
            found[id(part)] = part
            pending += part.get("anyOf", ())
            pending += [definitions[_name(part)]] if "$ref" in part else []
    return list(found.values())
