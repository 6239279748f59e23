"""Logged replies whose truth someone has labelled, set against the scorer's verdicts."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from explain_eval.intake.logs import LoggedReply
from explain_eval.intake.quoting import quoted
from explain_eval.pipeline.log_scoring import ScoredRow
from explain_eval.scoring.statistics.review import Tally, accuracy, tally

_LABELS = {"true": True, "pass": True, "false": False, "fail": False, "disputed": None}


class Labelled(NamedTuple):
    """`true` is None for a disputed reply. `in_place` is None unless the row says where its errors lie."""

    id: str
    true: bool | None
    passed: bool
    in_place: bool | None


def labelled(scored: ScoredRow) -> Labelled:
    """Raises ValueError, with the remedy, for a row whose label cannot be read."""
    row, verdict = scored.row, scored.verdict
    true, spans = _truth(row), _spans(row.field("false_sentences"))
    in_place = any(
        found.start < end and start < max(found.end, found.start + 1)
        for found in verdict.findings
        for start, end in spans
    )
    return Labelled(str(row.id), true, verdict.passed, in_place if spans and true is False else None)


def figures(replies: Sequence[Labelled]) -> dict[str, Tally]:
    """The false fails and catches, and each stricter count of catches that the labels allow."""
    found = accuracy([(reply.passed, reply.true) for reply in replies if reply.true is not None])
    originals = {reply.id: reply.passed for reply in replies if reply.true}
    copies = [(reply, reply.id.rpartition("-")[0]) for reply in replies if reply.true is False]
    stricter = {
        "catches_in_place": tally(reply.in_place for reply in replies if reply.in_place is not None),
        "catches_with_original_passed": tally(
            originals[original] and not reply.passed for reply, original in copies if original in originals
        ),
    }
    return vars(found) | {name: counts for name, counts in stricter.items() if counts.total}


def _truth(row: LoggedReply) -> bool | None:
    if (label := row.field("label")) is not None:
        if str(label).lower() not in _LABELS:
            raise ValueError(f"the label is {quoted(str(label))}; give true, false or disputed")
        return _LABELS[str(label).lower()]
    if "label" in row.fields or "fault" not in row.fields:
        raise ValueError(
            'no label; give "label" as true, false or disputed, or "fault" as null for a true reply'
        )
    return not row.field("fault") or row.field("fault") == "null"


def _spans(value: Any) -> list[tuple[int, int]]:
    try:
        spans = json.loads(value) if isinstance(value, str) else value
        return [(int(start), int(end)) for start, end in spans or ()]
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise ValueError("false_sentences must be a list of spans, such as [[0, 24]]") from None
