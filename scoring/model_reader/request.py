"""What a reader is asked, and the form of its answer."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from explain_eval.scoring.suite import Reply, Snapshot, Suite, compact_json

PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
COMPARISONS = ("=", "about", "!=", ">", ">=", "<", "<=")
# About 15,000 tokens. A reader needs the data's shape and spelling, and its queries see the rest.
MAX_DATA_CHARACTERS = 50_000


class Listed(NamedTuple):
    """One claim, as the reader wrote it."""

    quote: str
    query: str
    comparison: str
    value: str


def _object(properties: Mapping[str, Any]) -> dict[str, Any]:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


_TEXT = {"type": "string"}
_CLAIM = dict.fromkeys(Listed._fields, _TEXT) | {"comparison": {**_TEXT, "enum": list(COMPARISONS)}}
SCHEMA = _object({"claims": {"type": "array", "items": _object(_CLAIM)}})


def question(suite: Suite, snapshot: Snapshot, reply: Reply) -> dict[str, Any]:
    """The user message, to be sent as JSON so that no reply can pose as the data or the task."""
    task = {"task": suite.prompt} if suite.prompt else {}
    shown, most = snapshot, 1024
    while len(compact_json(shown)) > MAX_DATA_CHARACTERS and most > 1:
        most //= 2
        shown = _shortened(snapshot, most)
    return {**task, "data": shown, "reply": reply}


def _shortened(value: Any, most: int) -> Any:
    """Keeps `most` items of each list. Objects and texts get more room, as their parts are less alike."""
    if isinstance(value, list):
        left_out = [f"... and {len(value) - most} more"] if len(value) > most else []
        return [_shortened(item, most) for item in value[:most]] + left_out
    if isinstance(value, Mapping):
        kept = {key: _shortened(item, most) for key, item in islice(value.items(), 8 * most)}
        return kept | ({"...": f"and {len(value) - len(kept)} more"} if len(kept) < len(value) else {})
    if isinstance(value, str) and len(value) > 100 * most:
        return f"{value[: 100 * most]}..."
    return value
