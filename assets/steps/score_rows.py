"""Calls to rows of `scores` and `findings`. Scoring processes import this, so it stays light."""

from collections.abc import Sequence
from typing import Any

import orjson

from scoring.suite import Claim, Snapshot, Suite
from scoring.verdicts import score_reply

Row = dict[str, Any]


def score_rows(suite: Suite, calls: Sequence[tuple[Row, Snapshot]]) -> tuple[list[Row], list[Row]]:
    scores, findings = [], []
    for call, snapshot in calls:
        verdict = score_reply(suite, snapshot, call.pop("raw_reply"), call["provider_outcome"])
        scores.append(
            call
            | {
                "passed": verdict.passed,
                "outcome": verdict.outcome,
                "checks": list(verdict.checks.items()),
                "ungrounded": verdict.ungrounded if verdict.outcome == "ok" else None,
                "claims": _claims_json(verdict.claims),
                "scorer_version": suite.version,
            }
        )
        findings += [
            call | vars(found) | {"check_name": found.check, "span_start": found.start, "span_end": found.end}
            for found in verdict.findings
        ]
    return scores, findings


def _claims_json(claims: Sequence[Claim]) -> str:
    by_field: dict[str, list[tuple[int, int, str]]] = {}
    for field, start, end, status in claims:
        by_field.setdefault(field, []).append((start, end, status))
    return orjson.dumps(by_field).decode()
