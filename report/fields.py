"""A reply as the page shows it: a list of fields, each with its text, claims and findings."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from explain_eval.report.markdown import markdown_tree
from explain_eval.report.queries import Row
from explain_eval.scoring.replies import parse_reply

MOST_FIELDS = 500

Keys = tuple[str | int, ...]


def shown_reply(reply: Row, *, has_schema: bool) -> dict[str, Any]:
    """Past MOST_FIELDS, only the fields that have a finding are shown."""
    claims = orjson.loads(reply.claims)
    faulty = {finding["field"] for finding in reply.findings}
    # A log may hold objects even where its suite has no schema.
    is_object = reply.outcome == "ok" and (has_schema or any([*claims, *faulty]))
    if is_object and parse_reply(reply.raw, {}).reply is not None:
        # Read as a number, an integer of over 64 bits would be rounded.
        leaves = list(_leaves(json.loads(reply.raw, parse_int=orjson.Fragment)))
    else:
        leaves = [((), reply.raw)]
    fields = [
        {
            "path": path,
            "names": [key + 1 if isinstance(key, int) else key for key in keys],
            # Numbers go as text, since JavaScript would round the long ones.
            "text": value if isinstance(value, str) else orjson.dumps(value).decode(),
            "isText": isinstance(value, str),
            "tree": markdown_tree(value) if isinstance(value, str) and reply.outcome == "ok" else None,
        }
        for place, (keys, value) in enumerate(leaves)
        if (path := ".".join(map(str, keys))) in faulty or place < MOST_FIELDS
    ]
    return vars(reply) | {"claims": claims, "fields": fields, "fieldsLeftOut": len(leaves) - len(fields)}


def _leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if not value or not isinstance(value, dict | list):
        yield keys, value
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(inner, (*keys, key))
