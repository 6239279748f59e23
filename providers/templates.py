"""Filling in the body that is posted to an endpoint. Values are placed in the JSON, never spliced into it."""

import re
from collections.abc import Mapping
from typing import Any

import orjson

_SLOT = re.compile(r"\{\{\s*([^{}\s]+)\s*\}\}")


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A string that is one {{slot}} becomes that value. Within longer text, a value is written as JSON."""
    if isinstance(template, dict):
        return {name: fill(part, values) for name, part in sorted(template.items())}
    if isinstance(template, list):
        return [fill(part, values) for part in template]
    if not isinstance(template, str):
        return template
    if whole := _SLOT.fullmatch(template):
        return value_at(values, whole[1])
    return _SLOT.sub(lambda slot: _as_text(value_at(values, slot[1])), template)


def has_slot(template: Any) -> bool:
    return bool(_SLOT.search(orjson.dumps(template).decode()))


def value_at(value: Any, path: str) -> Any:
    """Follow a path such as `choices.0.text` or `choices[0].text`. A LookupError holds the path."""
    for key in re.findall(r"[^.\[\]]+", path):
        if isinstance(value, Mapping) and key in value:
            value = value[key]
        elif isinstance(value, list) and re.fullmatch(r"-?\d+", key) and -len(value) <= int(key) < len(value):
            value = value[int(key)]
        else:
            raise LookupError(path)
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
