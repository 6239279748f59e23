"""Labelled replies. tests/data/replies/README.md has their format."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from explain_eval.scoring.replies import texts_of

REPLIES = Path(__file__).resolve().parents[1] / "tests" / "data" / "replies"
_MARK = re.compile("⟦([^¦]*)¦([^¦]*)¦([^⟧]*)⟧")


class Edit(NamedTuple):
    """`text` takes the place of the characters from `start` to `end` of one field, and makes `reply`."""

    kind: str
    field: str
    start: int
    end: int
    text: str
    reply: Any


class Labelled(NamedTuple):
    """A true reply, and the edits that would each make it false."""

    id: str
    suite: str
    topic: str
    snapshot: Any
    reply: Any
    faults: list[Edit]


def read_labelled(*paths: Path) -> Iterator[Labelled]:
    for path in paths:
        for number, line in enumerate(map(json.loads, path.read_bytes().splitlines()), 1):
            for nth, marked in enumerate(line["replies"], 1):
                name = f"{path.stem}:{number}.{nth}"
                yield labelled(name, line["suite"], line.get("topic", name), line["snapshot"], marked)


def labelled(name: str, suite: str, topic: str, snapshot: Any, marked: Any) -> Labelled:
    faults = []
    for field, text in texts_of(marked):
        for mark in _MARK.finditer(text):
            start = len(_true(text[: mark.start()]))
            false = text[: mark.start()] + mark[2] + text[mark.end() :]
            faults.append(
                Edit(mark[3], field, start, start + len(mark[1]), mark[2], _true(marked, text, false))
            )
    return Labelled(name, suite, topic, snapshot, _true(marked), faults)


def _true(value: Any, old: str | None = None, new: str = "") -> Any:
    """With the true side of every mark, once the text `old` has been swapped for `new`."""
    if isinstance(value, dict):
        return {key: _true(part, old, new) for key, part in value.items()}
    if isinstance(value, list):
        return [_true(part, old, new) for part in value]
    return _MARK.sub(r"\1", new if value is old else value) if isinstance(value, str) else value
