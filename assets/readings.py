"""Readings as paid calls: each reply is read once by each reader, whichever run or command it came from.

A reader's calls are one series. A call's `case_id` is a hash of the reply and its snapshot, and of nothing
else, so a new prompt, address or version of the code never makes a stored reading be paid for again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from explain_eval.assets.budget import Budget
from explain_eval.assets.paid_calls import Calls, get_replies, has_pending_batch, to_pay_for
from explain_eval.assets.quotes import Confirm, Quote
from explain_eval.assets.runs import passed_its_test
from explain_eval.assets.settings import Settings
from explain_eval.errors import UserError
from explain_eval.providers.attempts import Stop
from explain_eval.providers.cost import estimate, require_price
from explain_eval.providers.models import Model, require_key, resolve_model
from explain_eval.providers.requests import Job, build_request
from explain_eval.providers.settings import Limits, RequestSettings
from explain_eval.scoring.baselines import BASELINES
from explain_eval.scoring.model_reader.request import PROMPT, SCHEMA, Listed, question
from explain_eval.scoring.sets import short_hash, snapshot_id
from explain_eval.scoring.suite import Reply, Snapshot, Suite, compact_json
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, RUNS
from explain_eval.warehouse.tables.results import (
    BREAKDOWNS,
    FINDINGS,
    PROGRESS,
    READER_TESTS,
    RULES,
    RUN_STATISTICS,
    SCORES,
)

if TYPE_CHECKING:
    from explain_eval.scoring.model_reader.vetting import Sample

# A reading is several times as long as its reply, and some models reason first.
_REQUEST = RequestSettings(max_tokens=16_000)
_USUAL_OUTPUT_TOKENS = 1_400


class ToRead(NamedTuple):
    """A reply, raw or parsed, and the outcome of the call that gave it."""

    snapshot: Snapshot
    reply: Reply
    outcome: str = "ok"


@dataclass(frozen=True)
class Terms:
    """The caps and manner of asking, and how to tell the user how it goes."""

    limits: Limits
    budget: Budget
    batch: bool = False
    say: Callable[[str], None] = lambda line: None
    count: Callable[[str, int, int], None] = lambda label, done, total: None
    confirm: Confirm | None = None

    def agree(self, quotes: Sequence[Quote]) -> None:
        if self.confirm and (paid := [quote for quote in quotes if quote.estimate.calls]):
            self.confirm(paid)


def reader_for(store: Store, settings: Settings, suite: Suite, spec: str | None) -> "Reader | None":
    """The reader that `spec` names, or else the suite's setting. None is the offline reader."""
    spec = spec or settings.readers.get(suite.name, RULES)
    if spec in BASELINES:
        raise UserError(f"{spec} writes replies and cannot read them. Give --reader a model, or {RULES}.")
    return (
        None if spec == RULES else Reader(store, resolve_model(spec, settings.models, settings.folder), suite)
    )


@dataclass(frozen=True)
class Reader:
    store: Store
    model: Model
    suite: Suite

    @property
    def id(self) -> str:
        return f"reading-{short_hash(replace(self.model.answerer, address='').as_json())}"

    def require_ready(self, limits: Limits) -> None:
        require_key(self.model)
        require_price(self.model, limits)

    def missing(self, replies: Iterable[ToRead]) -> list[Job]:
        """A job for each distinct reply that has no reading. A failed reading is asked for anew."""
        from explain_eval.scoring.model_reader.judging import reply_to_read

        calls = self.store.read(CALLS, ["case_id", "outcome", "answered"], series_id=self.id).to_pylist()
        done = {call["case_id"] for call in calls if call["outcome"] == "ok"}
        failures = Counter(call["case_id"] for call in calls if call["answered"])
        jobs = []
        for snapshot, raw, outcome in replies:
            reply = reply_to_read(self.suite, snapshot, raw, outcome)
            if reply is not None and (key := _key(snapshot, reply)) not in done:
                done.add(key)
                jobs.append(self.job(snapshot, reply, failures[key] + 1))
        return jobs

    def job(self, snapshot: Snapshot, reply: Reply, repeat: int) -> Job:
        asked = question(self.suite, snapshot, reply)
        request = build_request(self.model, PROMPT, compact_json(asked), SCHEMA, _REQUEST, asked)
        return Job(_key(snapshot, reply), repeat, request)

    def quote(
        self, jobs: Sequence[Job], batch: bool, run_id: str | None = None, set_hash: str | None = None
    ) -> Quote:
        unpaid = to_pay_for(self.store, self.id, jobs)
        price = estimate(self.model, unpaid, batch, _USUAL_OUTPUT_TOKENS)
        return Quote(run_id, self.suite.name, self.model.name, set_hash, price, "reading")

    def has_work(self, jobs: Sequence[Job]) -> bool:
        return bool(jobs) or has_pending_batch(self.store, self.id)

    def read(self, jobs: Sequence[Job], terms: Terms, run_id: str = "", set_hash: str = "") -> Stop | None:
        """Give each job one turn. Their cost is booked to the run, if there is one."""
        if not self.has_work(jobs):
            return None
        columns = {"run_id": run_id, "suite": self.suite.name, "set_hash": set_hash}
        label = f"{self.model.name} reading {self.suite.name}"
        return get_replies(
            self.store,
            Calls(self.id, self.model, jobs, columns, SCHEMA, "reading"),
            terms.limits,
            terms.budget,
            batch=terms.batch,
            say=terms.say,
            count=lambda done, total: terms.count(label, done, total),
        )

    def readings(self, replies: Sequence[ToRead]) -> list[Sequence[Listed] | None]:
        return stored_readings(self.store, self.id, self.suite, replies)

    def last_error(self) -> str:
        calls = self.store.read(CALLS, ["outcome", "error"], series_id=self.id).to_pylist()
        failed = [": ".join(filter(None, call.values())) for call in calls if call["outcome"] != "ok"]
        return f"The last failed reading by {self.model.name}: {failed[-1].rstrip('.')}." if failed else ""

    @property
    def is_tested(self) -> bool:
        return passed_its_test(self.store, self.suite.name, self.id)

    def test_samples(self, snapshots: Iterable[Snapshot]) -> list["Sample"]:
        from explain_eval.scoring.model_reader import vetting

        return [] if self.is_tested else vetting.samples(self.suite, snapshots)

    def test_jobs(self, samples: Sequence["Sample"]) -> list[Job]:
        return self.missing(ToRead(each.snapshot, each.reply) for each in samples)

    def test(self, samples: Sequence["Sample"], terms: Terms, run_id: str, set_hash: str) -> Stop | None:
        """Why the reader may not score this suite yet, if it may not."""
        from explain_eval.scoring.model_reader import vetting

        if self.is_tested:
            return None
        before, name = self.test_jobs(samples), self.model.name
        if stop := self.read(before, terms, run_id, set_hash):
            return stop
        if {job.key for job in before} & {job.key for job in self.test_jobs(samples)}:
            return Stop("rejected", f"The reader {name} did not answer its test. {self.last_error()}")
        readings = self.readings([ToRead(each.snapshot, each.reply) for each in samples])
        problems = [vetting.problem(self.suite, *pair) for pair in zip(samples, readings, strict=True)]
        key, found = {"suite": self.suite.name, "reader_id": self.id}, list(filter(None, problems))
        passed = vetting.passes(problems)
        row = key | {"reader": name, "passed": passed, "trials": len(samples), "problems": "\n".join(found)}
        self.store.commit(Write(READER_TESTS, READER_TESTS.of([row]), {k: [v] for k, v in key.items()}))
        if passed:
            return None
        return Stop(
            "unfit",
            f"The reader {name} failed {len(found)} of its {len(samples)} trials on {self.suite.name}: "
            f"{found[0]}. It read none of your replies. Choose a stronger reader, or {RULES}.",
        )


def stored_readings(
    store: Store, reader_id: str, suite: Suite, replies: Sequence[ToRead]
) -> list[Sequence[Listed] | None]:
    """For each reply its reading, or None if it lacks one. A reply that is not valid needs none."""
    from explain_eval.scoring.model_reader.judging import parse_reading, reply_to_read

    parsed = [reply_to_read(suite, *each) for each in replies]
    keys = [
        None if reply is None else _key(each.snapshot, reply)
        for each, reply in zip(replies, parsed, strict=True)
    ]
    where = {"series_id": [reader_id], "case_id": list(filter(None, keys)), "outcome": ["ok"]}
    raw = dict(zip(*store.read(CALLS, ["case_id", "raw_reply"], **where).to_pydict().values(), strict=True))
    return [[] if key is None else parse_reading(raw[key]) if key in raw else None for key in keys]


def reader_columns(reader: Reader | None) -> dict[str, str | None]:
    return {"reader": reader.model.name if reader else None, "reader_id": reader.id if reader else None}


def assign(store: Store, run_ids: Sequence[str], reader: Reader | None) -> None:
    """Give runs a reader. Another reader's verdicts go in the same commit, so that none can pass for its."""
    columns = reader_columns(reader)
    with store.lock("runs"):
        runs = store.read(RUNS, run_id=run_ids).to_pylist()
        if changed := [run | columns for run in runs if run | columns != run]:
            these = {"run_id": [run["run_id"] for run in changed]}
            derived = (SCORES, FINDINGS, RUN_STATISTICS, BREAKDOWNS, PROGRESS)
            store.commit(
                Write(RUNS, RUNS.of(changed), these),
                *(Write(table, table.of([]), these) for table in derived),
            )


def _key(snapshot: Snapshot, reply: Reply) -> str:
    return snapshot_id([snapshot, reply])
