"""The data behind the lists and case pages, as JSON that the browser unpacks when it needs it."""

import base64
import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter

import orjson

from explain_eval.report.overview import SuiteOverview
from explain_eval.report.queries import Queries

CASES_PER_PACK = 50
MOST_LOCATIONS = 5_000
# The searches in one file share STEPS_IN_ALL, though each keeps the steps that a model is sent.
STEPS_IN_ALL = 100_000
LEAST_STEPS = 150
MOST_STEPS = 5_000
# Higher levels take twice the time to save a twentieth of the size.
GZIP_LEVEL = 4


@dataclass(frozen=True)
class Limits:
    """What one file may hold, so that it can be mailed. Bytes count prompts and replies, uncompressed."""

    replies: int = 10_000
    text_bytes: int = 32_000_000


def pack(content: bytes) -> str:
    """Base64 holds no character that means anything in HTML, so no text can break out of it."""
    return base64.b64encode(gzip.compress(content, GZIP_LEVEL, mtime=0)).decode()


def choose_cases(queries: Queries, limits: Limits | None) -> None:
    """Settle which cases have pages, for `index_json` and `detail_packs`."""
    most = limits or Limits()
    queries.run("candidates", unlimited=limits is None, most_replies=most.replies, most_bytes=most.text_bytes)


def index_json(queries: Queries, suites: Sequence[SuiteOverview]) -> bytes:
    """The suites, runs and verdicts: enough to list and filter every reply that has a page."""
    return orjson.dumps(
        {
            "suites": [
                {
                    "name": suite.set.suite,
                    "generated": suite.set.generated,
                    "system": suite.set.system_prompt,
                    "schema": suite.set.reply_schema,
                    "settings": suite.set.settings,
                }
                for suite in suites
            ],
            "runs": [
                {"id": run.run_id, "suite": run.suite, "label": run.label, "ruleWritten": run.rule_written}
                for suite in suites
                for run in suite.runs
                if run.paged
            ],
            "cases": orjson.Fragment(queries.rows("listed_cases", cases_per_pack=CASES_PER_PACK)[0].json),
        }
    )


def locations_json(queries: Queries) -> bytes:
    return str(queries.rows("locations", most=MOST_LOCATIONS)[0].json).encode()


def detail_packs(queries: Queries) -> Iterator[str]:
    queries.run("want_shown")
    details = _details(queries)
    while batch := list(islice(details, CASES_PER_PACK)):
        yield pack(b"[" + b",".join(batch) + b"]")


def case_json(queries: Queries, suite: str, case_id: str) -> bytes | None:
    queries.run("want_one", suite=suite, case_id=case_id)
    return next(_details(queries), None)


def _details(queries: Queries) -> Iterator[bytes]:
    """Each wanted case with its replies. Nesting them in SQL takes twenty times their size in memory."""
    steps = {"steps_in_all": STEPS_IN_ALL, "least_steps": LEAST_STEPS, "most_steps": MOST_STEPS}
    cases = {case.place: case for case in queries.stream("case_details", **steps)}
    for place, replies in groupby(queries.stream("reply_details"), key=attrgetter("place")):
        case = cases.pop(place)
        nested = {"plot": orjson.Fragment(case.plot or "null"), "replies": [vars(reply) for reply in replies]}
        yield orjson.dumps(vars(case) | nested)
