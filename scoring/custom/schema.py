"""A user's reply schema: whether replies can be judged against it, and which fields it has."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jsonschema_rs

from explain_eval.errors import UserError

Schema = Mapping[str, Any]

_LOCAL = re.compile(r"#/(\$defs|definitions)/([^/~%]+)")
_HOLDS_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_ALTERNATIVES = ("anyOf", "oneOf", "allOf")


def check_schema(schema: Schema, file: Path) -> None:
    try:
        jsonschema_rs.meta.validate(dict(schema))
    except jsonschema_rs.ValidationError as error:
        place = ".".join(map(str, ("$", *error.instance_path)))
        raise UserError(f"{file}, at {place}: {error.message:.200}; mend the schema.") from error
    for place, part in _parts("$", schema):
        if "$ref" in part and _target(part, schema) is None:
            raise UserError(
                f'{file}, at {place}: "{part["$ref"]}" is not in this file; '
                'put it under "$defs" at the top, and refer to "#/$defs/NAME".'
            )
        if part.get("enum") == []:
            raise UserError(f'{file}, at {place}: no reply can fit an empty "enum"; list its choices.')
        if part.get("additionalProperties") is False and "patternProperties" not in part:
            for name in sorted(set(part.get("required", ())) - set(part.get("properties", ()))):
                raise UserError(
                    f'{file}, at {place}: "{name}" is required but not defined; add it to "properties".'
                )
    if not any(choice.get("type") == "object" for choice in _choices([schema], schema)):
        raise UserError(
            f'{file}: a reply must be one object; set "type": "object" and list its "properties".'
        )
    try:
        jsonschema_rs.validator_for(dict(schema), offline=True)
    except (jsonschema_rs.ValidationError, jsonschema_rs.ReferencingError) as error:
        raise UserError(f"{file}: {error.message:.200}; mend the schema.") from error


def field_names(schema: Schema) -> list[str]:
    return [name for choice in _choices([schema], schema) for name in choice.get("properties", ())]


def has_field(schema: Schema, path: str) -> bool:
    """Whether replies that fit `schema`, which has been checked, can hold the dotted `path`."""
    parts: list[Any] = [schema]
    for key in path.split("."):
        parts = [part for choice in _choices(parts, schema) if (part := _field(choice, key)) is not None]
    return bool(parts)


def _field(choice: Schema, key: str) -> Any:
    if key in choice.get("properties", ()):
        return choice["properties"][key]
    if key.isdecimal() and choice.keys() & {"items", "prefixItems"}:
        leading = choice.get("prefixItems", ())
        return leading[int(key)] if int(key) < len(leading) else choice.get("items")
    return choice.get("additionalProperties") or None


def _parts(place: str, part: Any) -> Iterator[tuple[str, Schema]]:
    if isinstance(part, list):
        for index, inner in enumerate(part):
            yield from _parts(f"{place}[{index}]", inner)
    elif isinstance(part, Mapping):
        yield place, part
        for keyword in _HOLDS_NAMED_SCHEMAS:
            for name, inner in part.get(keyword, {}).items():
                yield from _parts(f"{place}.{keyword}.{name}", inner)
        for keyword in (*_ALTERNATIVES, "items", "prefixItems", "additionalProperties"):
            yield from _parts(f"{place}.{keyword}", part.get(keyword))


def _target(reference: Schema, root: Schema) -> Any:
    if local := _LOCAL.fullmatch(reference["$ref"]):
        return root.get(local[1], {}).get(local[2])
    return root if reference["$ref"] == "#" else None


def _choices(parts: list[Any], root: Schema) -> list[Schema]:
    """`parts`, with all that their alternatives and references lead to."""
    found: dict[int, Schema] = {}
    pending = list(parts)
    while pending:
        part = pending.pop()
        if isinstance(part, Mapping) and id(part) not in found:
            found[id(part)] = part
            pending += [inner for keyword in _ALTERNATIVES for inner in part.get(keyword, ())]
            pending += [_target(part, root)] if "$ref" in part else []
    return list(found.values())
