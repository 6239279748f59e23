"""Logged replies as rows of the warehouse's tables. Scoring processes import this, so it stays light."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import pyarrow as pa

from explain_eval.assets.steps.score_rows import as_read, verdict_rows
from explain_eval.errors import UserError
from explain_eval.intake.sheets import BadRow
from explain_eval.scoring.logged import score_logged
from explain_eval.scoring.suite import Suite
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.logs import LOG_SET, LOGGED_REPLIES
from explain_eval.warehouse.tables.results import FINDINGS, SCORES
from explain_eval.warehouse.tables.sets import SET_CASES

Row = dict[str, Any]

TABLES = (LOGGED_REPLIES, CALLS, SET_CASES, SCORES, FINDINGS)
# What every run is broken down by already.
_TAKEN_NAMES = ("check", "cases", "day", "week", "tag")


@dataclass(frozen=True)
class Scored:
    """`tables` is by name. `replaced` holds the call ids of the rows that were stored before."""

    tables: dict[str, pa.Table]
    replaced: list[str]
    bad: list[BadRow]


def score_group(suite: Suite, logged: Sequence[Row]) -> Scored:
    rows: dict[str, list[Row]] = {table.name: [] for table in TABLES}
    replaced, bad = [], []
    # A case's replies together, so that its facts are worked out once.
    for row in sorted(logged, key=lambda row: str(row["case_id"])):
        row["set_hash"], reply = LOG_SET, orjson.loads(row["reply_json"])
        if row.get("position") is not None:
            rows[SET_CASES.name].append(row | {"edge": False, "labels": [], "user_prompt": ""})
        # A reply that its reader has yet to read is stored, and not graded.
        is_graded = row.get("reading", ()) is not None
        try:
            verdict = score_logged(
                as_read(suite, row) if is_graded else suite, orjson.loads(row["snapshot"]), reply
            )
        except UserError as error:
            bad.append(BadRow(row["file"], row["line"], str(error)))
            continue
        if is_graded:
            score, findings = verdict_rows(suite, row | {"reply_labels": _labels(row)}, verdict)
            rows[SCORES.name].append(score)
            rows[FINDINGS.name] += findings
        rows[LOGGED_REPLIES.name].append(row)
        if row.get("is_new"):
            rows[CALLS.name].append(_call(row, reply, verdict.outcome))
        else:
            replaced.append(row["call_id"])
    tables = {table.name: table.of(rows[table.name]) for table in TABLES}
    return Scored(tables, replaced, sorted(bad))


def _labels(row: Row) -> list[tuple[str, str]]:
    labels = {f"tag {name}" if value and name in _TAKEN_NAMES else name: value for name, value in row["tags"]}
    if row["logged_at"]:
        day = row["logged_at"].date()
        labels |= {"day": str(day), "week": str(day - dt.timedelta(days=day.weekday()))}
    return list(labels.items())


def _call(row: Row, reply: object, outcome: str) -> Row:
    return row | {
        "series_id": row["run_id"],
        "attempt": 1,
        "started_at": row["logged_at"] or row["imported_at"],
        "outcome": outcome,
        "provider_outcome": "ok",
        "answered": True,
        "raw_reply": reply if isinstance(reply, str | None) else row["reply_json"],
    }
