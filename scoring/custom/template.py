"""A true reply for a user's suite that has no template of its own, in the form that its schema asks for."""

from collections.abc import Mapping
from typing import Any

from explain_eval.scoring.custom.checks import value_at
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.reading.length import count_words
from explain_eval.scoring.replies import parse_reply, texts_of
from explain_eval.scoring.suite import Reply, Snapshot
from explain_eval.scoring.text_template import lines_of

_EMPTY: dict[str, Any] = {
    "string": "",
    "array": [],
    "boolean": False,
    "integer": 0,
    "number": 0,
    "null": None,
}
_PADDING = "That is as given."


def write_reply(
    settings: SuiteSettings, schema: Mapping[str, Any] | None, snapshot: Snapshot
) -> Reply | None:
    """None where the data has no number, or the schema asks for more than a rule can fill in."""
    fields = {"": {"type": "string"}} if schema is None else schema.get("properties", {})
    reply = {name: _blank(part) for name, part in fields.items()}
    reply |= {name: value_at(snapshot, path) for name, path in settings.equal.items() if name in reply}
    texts = [name for name in reply if reply[name] == "" and name not in settings.equal]
    if not texts or not settings.equal.keys() <= reply.keys():
        return None
    for path, allowed in settings.stated.items():
        if (value := value_at(snapshot, path)) is not None:
            if (name := next((name for name in texts if not allowed or name in allowed), None)) is None:
                return None
            reply[name] += f"- {path.replace('_', ' ').replace('.', ' ')}: {value}\n"

    def words(more: str = "") -> int:
        return count_words([more, *(text for _, text in texts_of(reply))])

    most = settings.max_words or float("inf")
    lines = [line for line in map(str, lines_of(snapshot)) if words(line) <= most]
    for line in lines:
        reply[texts[0]] += f"{line}\n" if words(line) <= most else ""
    while words() < (settings.min_words or 0):
        reply[texts[0]] += f"{_PADDING}\n"
    if not lines or words() > most:
        return None
    return reply[""] if schema is None else parse_reply(reply, schema).reply


def _blank(part: Mapping[str, Any]) -> Any:
    kind = part.get("type")
    return (
        part["enum"][0] if part.get("enum") else _EMPTY.get(kind[0] if isinstance(kind, list) else kind or "")
    )
