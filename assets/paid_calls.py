"""Getting replies from a model: each is paid for once, within the budget, and every attempt is logged."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cached_property
from typing import Any, Literal

from filelock import Timeout

from explain_eval.assets.budget import Budget, Spending, batch_folder
from explain_eval.assets.parallel import chunks
from explain_eval.errors import UserError
from explain_eval.providers.attempts import GRADED, Attempt, Stop
from explain_eval.providers.batch_state import not_in, pending_batches
from explain_eval.providers.cost import Allowance
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job, Request
from explain_eval.providers.settings import Limits
from explain_eval.scoring.replies import parse_reply
from explain_eval.warehouse.audit import INTENT, Journal, journal, series_lock
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, REQUESTS, RUN_REQUESTS, RUNS
from explain_eval.warehouse.tables.sets import SET_CASES, SETS

_REQUESTS_A_PART = 200


@dataclass(frozen=True)
class Calls:
    """The replies that are wanted of one model, whether or not the series has some of them already.

    `columns` go on each row of the log, under each job's own. Replies are checked against `schema`.
    """

    series_id: str
    model: Model
    jobs: Sequence[Job]
    columns: Mapping[str, str]
    schema: Mapping[str, Any] | None = None
    purpose: Literal["reply", "reading"] = "reply"


def get_replies(
    store: Store,
    calls: Calls,
    limits: Limits,
    budget: Budget,
    *,
    batch: bool = False,
    say: Callable[[str], None] = lambda line: None,
    count: Callable[[int, int], None] = lambda answered, total: None,
) -> Stop | None:
    """Give each unanswered job one turn, and say why if some were never reached.

    Batches that are already paid for are collected first. A job in one of them has had its turn.
    """
    from explain_eval.providers.calls import take_turns

    lock = series_lock(store, calls.series_id)
    try:
        holding = lock.acquire(blocking=False)
    except Timeout:
        say("Another process is asking for this run. Waiting for it.")
        holding = lock.acquire()
    with holding, journal(store, calls.series_id) as log:
        jobs = unanswered(store, calls.series_id, calls.jobs)
        store_requests(store, jobs)
        books = _Books(store, calls, limits, budget, log, say, lambda answered: count(answered, len(jobs)))
        try:
            return take_turns(calls.model, jobs, limits, books, batch=batch)
        except UserError as error:
            return Stop("cannot_start", str(error))


def collect_abandoned(store: Store, calls: Calls, limits: Limits) -> Stop | None:
    """Record the ended batches of a series that is not being asked. Raises Timeout if it is."""
    from explain_eval.providers.batches import collect_ended

    with series_lock(store, calls.series_id).acquire(blocking=False), journal(store, calls.series_id) as log:
        books = _Books(store, calls, limits, Budget(calls.series_id), log, lambda _: None, lambda _: None)
        return collect_ended(calls.model, limits, books)


def unanswered(store: Store, series_id: str, jobs: Sequence[Job]) -> list[Job]:
    """The jobs that the series has no reply to, each with the number of attempts that it has had."""
    columns = store.read(CALLS, ["case_id", "repeat", "request_hash", "answered"], series_id=series_id)
    *key_columns, flags = columns.to_pydict().values()
    keys = list(zip(*key_columns, strict=True))
    attempts, answered = Counter(keys), {key for key, flag in zip(keys, flags, strict=True) if flag}
    return [
        replace(job, earlier_attempts=attempts[job.key]) if job.key in attempts else job
        for job in jobs
        if job.key not in answered
    ]


def to_pay_for(store: Store, series_id: str, jobs: Sequence[Job]) -> list[Job]:
    return not_in(pending_batches(batch_folder(store, series_id)), unanswered(store, series_id, jobs))


def has_pending_batch(store: Store, series_id: str) -> bool:
    return any(pending_batches(batch_folder(store, series_id)))


def as_answered(store: Store, requests: Mapping[str, Request]) -> Mapping[str, Request]:
    """One model's requests, in their former form if this home has already paid for replies to that."""
    former = {case_id: request.former for case_id, request in requests.items() if request.former}
    hashes = [request.hash for request in former.values()]
    if former and True in store.read(CALLS, ["answered"], request_hash=hashes)[0].to_pylist():
        return {**requests, **former}
    return requests


def store_requests(store: Store, jobs: Sequence[Job]) -> None:
    bodies = {job.request.hash: job.request.body for job in jobs}
    with store.lock("runs"):
        for known in store.read(REQUESTS, ["request_hash"], request_hash=list(bodies))[0].to_pylist():
            bodies.pop(known, None)
        if bodies:
            rows = ({"request_hash": key, "request": body} for key, body in bodies.items())
            store.commit(Write.packed(REQUESTS, map(REQUESTS.of, chunks(rows, _REQUESTS_A_PART))))


def call_row(
    attempt: Attempt, columns: Mapping[str, str], schema: Mapping[str, Any] | None
) -> dict[str, Any]:
    """An attempt as a row of `calls`."""
    outcome: str = attempt.outcome
    detail = attempt.detail
    if outcome == "ok":
        parsed = parse_reply(attempt.reply or "", schema)
        outcome, detail = parsed.outcome, parsed.detail
    return {
        **{name: value for name, value in vars(attempt).items() if name in _CALL_COLUMNS},
        **columns,
        **attempt.columns,
        "raw_reply": attempt.reply,
        "started_at": attempt.started_at.astimezone(UTC).replace(tzinfo=None),
        "outcome": outcome,
        "provider_outcome": attempt.outcome,
        "answered": attempt.outcome in GRADED,
        "error": detail or None,
    }


_CALL_COLUMNS = frozenset(CALLS.schema.names)


class _Books:
    def __init__(
        self,
        store: Store,
        calls: Calls,
        limits: Limits,
        budget: Budget,
        log: Journal,
        say: Callable[[str], None],
        count: Callable[[int], None],
    ) -> None:
        self._store = store
        self._calls = calls
        self._log = log
        self._say = say
        self._count = count
        self._answered = 0
        self._spending = Spending(store, budget, limits, calls.model)
        self.batch_folder = batch_folder(store, calls.series_id)
        self.columns: Mapping[str, str] = {
            **calls.columns,
            "series_id": calls.series_id,
            "model": calls.model.name,
            "address": calls.model.address,
            "purpose": calls.purpose,
            "budget_id": budget.id,
        }

    def allowance(self) -> AbstractContextManager[Allowance]:
        return self._spending.allowance()

    def others_in_flight(self) -> bool:
        return self._spending.any_in_flight()

    def intend(self, attempt: Attempt) -> None:
        self._log.append(call_row(attempt, self.columns, None) | {INTENT: True})

    def record(self, attempt: Attempt) -> None:
        if attempt.batch_id and not attempt.columns:
            attempt = replace(attempt, columns=self._format_1_owners.get(attempt.request_hash, {}))
        self._log.append(call_row(attempt, self.columns, self._calls.schema))
        self._answered += attempt.outcome in GRADED
        self._count(self._answered)

    def recorded(self, batch_id: str) -> set[tuple[str, int]]:
        rows = self._store.read(CALLS, ["case_id", "repeat"], batch_id=batch_id)
        return set(zip(*rows.to_pydict().values(), strict=True))

    def say(self, progress: str) -> None:
        self._say(progress)

    @cached_property
    def _format_1_owners(self) -> dict[str, dict[str, str]]:
        """By request hash, the columns that a batch's note from format 1 does not hold."""
        owners = {}
        runs = self._store.read(RUNS, series_id=self._calls.series_id).sort_by("started_at")
        for run in runs.select(["run_id", "suite", "set_hash"]).to_pylist():
            where = {"suite": run["suite"], "set_hash": run["set_hash"]}
            cases = self._store.read(SET_CASES, ["case_id", "prompt_hash"], **where).to_pylist()
            prompts = {case["case_id"]: case["prompt_hash"] for case in cases}
            for shared in self._store.read(SETS, ["prompt_version", "settings"], **where).to_pylist():
                for asked in self._store.read(RUN_REQUESTS, run_id=run["run_id"]).to_pylist():
                    owners[asked["request_hash"]] = run | shared | {"prompt_hash": prompts[asked["case_id"]]}
        return owners
