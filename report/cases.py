"""The data behind the lists and case pages, as JSON that the browser unpacks when it needs it."""

import base64
import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any

import orjson

from explain_eval.report.fields import shown_reply
from explain_eval.report.queries import Queries

CASES_PER_PACK = 50
MOST_LOCATIONS = 5_000
# The searches in one file share STEPS_IN_ALL, though each keeps the steps that a model is sent.
STEPS_IN_ALL = 100_000
LEAST_STEPS = 150
MOST_STEPS = 5_000
# Higher levels take twice the time to save a twentieth of the size.
GZIP_LEVEL = 4
_CASE_FIELDS = ("place", "suite", "id", "edge", "labels", "snapshot")


@dataclass(frozen=True)
class Limits:
    """What one file may hold, so that it can be mailed. Bytes count prompts and replies, uncompressed."""

    replies: int = 10_000
    text_bytes: int | None = 32_000_000


# The review server sends one case at a time, so only its lists are limited.
SERVED = Limits(replies=100_000, text_bytes=None)


def pack(content: bytes) -> str:
    """Base64 holds no character that means anything in HTML, so no text can break out of it."""
    return base64.b64encode(gzip.compress(content, GZIP_LEVEL, mtime=0)).decode()


def choose_cases(queries: Queries, limits: Limits) -> None:
    """Settle which replies have pages, for `index_json` and `detail_packs`."""
    queries.run("candidates", most_replies=limits.replies)
    queries.run("shown", most_bytes=limits.text_bytes)


def index_json(queries: Queries) -> bytes:
    """The sets, runs and verdicts: enough to list and filter every reply that has a page."""
    runs = [
        {
            "id": run.run_id,
            "suite": run.suite,
            "set": run.set_hash,
            "label": run.label,
            "ruleWritten": run.rule_written,
            "current": run.current,
            "graded": run.graded,
        }
        for run in queries.rows("runs")
        if run.paged
    ]
    return orjson.dumps(
        {
            "sets": list(map(vars, queries.rows("shown_sets"))),
            "runs": runs,
            "cases": orjson.Fragment(queries.json("listed_cases", cases_per_pack=CASES_PER_PACK)),
        }
    )


def detail_packs(queries: Queries) -> Iterator[str]:
    details = _details(queries)
    while batch := list(islice(details, CASES_PER_PACK)):
        yield pack(b"[" + b",".join(batch) + b"]")


def case_json(queries: Queries, run_id: str, case_id: str) -> bytes:
    """A pack of the cases that have this id in the run's suite."""
    queries.run("candidate", run_id=run_id, case_id=case_id)
    queries.run("shown", most_bytes=None)
    return b"[" + b",".join(_details(queries)) + b"]"


def _details(queries: Queries) -> Iterator[bytes]:
    """Each shown case with its replies. Nesting them in SQL takes twenty times their size in memory."""
    schemas = {
        row.set_hash for row in queries.rows("shown_sets") if row.reply_schema not in (None, "", "null")
    }
    has_schema = {run.run_id: run.set_hash in schemas for run in queries.rows("runs")}
    plots = dict(_plots(queries))
    cases: dict[int, dict[str, Any]] = {}
    for row in queries.stream("case_details"):
        case = cases.setdefault(row.place, {name: getattr(row, name) for name in _CASE_FIELDS})
        case.setdefault("prompts", {})[row.set_hash] = row.prompt
        if row.current:
            case["plot"] = orjson.Fragment(plots.get((row.suite, row.id), "null"))
    for place, replies in groupby(queries.stream("reply_details"), key=attrgetter("place")):
        shown = [shown_reply(reply, has_schema=has_schema[reply.run]) for reply in replies]
        yield orjson.dumps({"plot": None, **cases.pop(place), "replies": shown})


def _plots(queries: Queries) -> Iterator[tuple[tuple[str, str], str]]:
    """Each as JSON, with its suite and case id."""
    yield from ((("dispatch", row.case_id), row.plot) for row in queries.stream("day_plots"))
    steps = queries.run(
        "plotted_steps", steps_in_all=STEPS_IN_ALL, least_steps=LEAST_STEPS, most_steps=MOST_STEPS
    )
    for case_id, own in groupby(iter(steps.fetchone, None), key=itemgetter(0)):
        yield ("search", case_id), '{"steps":[' + ",".join(step for _, step in own) + "]}"
