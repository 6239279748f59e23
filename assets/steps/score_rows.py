"""Calls to rows of `scores` and `findings`. Scoring processes import this, so it stays light."""

from collections.abc import Sequence
from typing import Any

import orjson

from explain_eval.scoring.suite import Claim, Snapshot, Suite
from explain_eval.scoring.verdicts import Verdict, score_reply

Row = dict[str, Any]


def score_rows(suite: Suite, calls: Sequence[tuple[Row, Snapshot]]) -> tuple[list[Row], list[Row]]:
    scores, findings = [], []
    for call, snapshot in calls:
        verdict = score_reply(as_read(suite, call), snapshot, call.pop("raw_reply"), call["provider_outcome"])
        score, found = verdict_rows(suite, call, verdict)
        scores.append(score)
        findings += found
    return scores, findings


def as_read(suite: Suite, call: Row) -> Suite:
    """The suite that judges this reply: with its `reading`, if a model read it."""
    if "reading" not in call:
        return suite
    from explain_eval.scoring.model_reader.judging import with_reading

    return with_reading(suite, call.pop("reading"))


def verdict_rows(suite: Suite, call: Row, verdict: Verdict) -> tuple[Row, list[Row]]:
    """One reply's row of `scores`, and its rows of `findings`."""
    score = call | {
        "passed": verdict.passed,
        "outcome": verdict.outcome,
        "checks": list(verdict.checks.items()),
        "ungrounded": verdict.ungrounded if verdict.outcome == "ok" else None,
        "claims": _claims_json(verdict.claims),
        "scorer_version": suite.version,
        **{f"claims_{status}": count for status, count in verdict.counts.items()},
        "wrapped": verdict.wrapped,
    }
    return score, [
        call | vars(found) | {"check_name": found.check, "span_start": found.start, "span_end": found.end}
        for found in verdict.findings
    ]


def _claims_json(claims: Sequence[Claim]) -> str:
    by_field: dict[str, list[list[object]]] = {}
    for field, *rest in claims:
        by_field.setdefault(field, []).append(list(rest))
    return orjson.dumps(by_field).decode()
