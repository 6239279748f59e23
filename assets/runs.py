"""Runs as they are stored, and the calls that each is still owed.

A *series* is a line of calls to one model. A *run* is a series seen against one set: it grades the series'
calls that carried the set's requests. So a changed set makes a new run that keeps every unchanged reply,
and only a new series asks everything afresh.
"""

import datetime as dt
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from explain_eval.assets.ledger import editing_ledger, read_ledger
from explain_eval.assets.workspace import Workspace
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job, Request
from explain_eval.scoring.sets import CaseSet
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, REQUESTS, RUN_REQUESTS, RUNS


@dataclass(frozen=True)
class Run:
    """A row of the runs table."""

    run_id: str
    series_id: str
    suite: str
    model: str
    set_hash: str
    rule_written: bool
    origin: str
    launch: str
    repeats: int
    started_at: dt.datetime


@dataclass(frozen=True)
class Plan:
    """A run as this launch wants it. `model` is None for a baseline."""

    run: Run
    model: Model | None
    cases: CaseSet
    requests: Mapping[str, Request]

    @cached_property
    def request_hashes(self) -> dict[str, str]:
        return {case_id: request.hash for case_id, request in self.requests.items()}

    def owed(self, store: Store) -> list[Job]:
        """A job for each reply that the series lacks, every case's first before any second."""
        columns = ["case_id", "repeat", "request_hash", "answered"]
        calls = store.read(CALLS, columns, series_id=self.run.series_id).to_pydict()
        attempts, answered = Counter[tuple[str, int]](), set()
        for case_id, repeat, request_hash, ok in zip(*calls.values(), strict=True):
            if self.request_hashes.get(case_id) == request_hash:
                attempts[case_id, repeat] += 1
                if ok:
                    answered.add((case_id, repeat))
        return [
            Job(case_id, repeat, request, attempts[case_id, repeat])
            for repeat in range(1, self.run.repeats + 1)
            for case_id, request in self.requests.items()
            if (case_id, repeat) not in answered
        ]

    def is_registered(self, store: Store) -> bool:
        return (
            stored_runs(store, run_id=self.run.run_id) == [self.run]
            and requests_of(store, [self.run.run_id]).get(self.run.run_id) == self.request_hashes
        )


def stored_runs(store: Store, **where: str | Sequence[str]) -> list[Run]:
    """Oldest first."""
    return [Run(**row) for row in store.read(RUNS, None, **where).sort_by("started_at").to_pylist()]


def requests_of(store: Store, run_ids: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each run's request hash for each case."""
    by_run: dict[str, dict[str, str]] = {}
    for row in store.read(RUN_REQUESTS, run_id=run_ids).to_pylist():
        by_run.setdefault(row["run_id"], {})[row["case_id"]] = row["request_hash"]
    return by_run


def unshown_mark(store: Store, plan: Plan) -> Path:
    """There from when `run --again` takes a run up until it shows the result.

    Without it, that command would pay for everything again if it was stopped after the last reply.
    """
    return store.home / "ledgers" / f"{plan.run.run_id}.unshown"


def take_up(ws: Workspace, wanted: Sequence[Plan]) -> None:
    """Store these runs, and tell the execution's other steps of those that cost money."""
    register(ws.store, wanted)
    if paid := {plan.run.run_id for plan in wanted if plan.model} - read_ledger(ws).run_ids:
        with editing_ledger(ws) as ledger:
            ledger.run_ids |= paid


def register(store: Store, wanted: Sequence[Plan]) -> None:
    """Store runs, and the requests that they will send, before any is sent."""
    with store.lock("runs"):
        changed = [plan for plan in wanted if not plan.is_registered(store)]
        if not changed:
            return
        bodies = {request.hash: request.body for plan in changed for request in plan.requests.values()}
        known = store.read(REQUESTS, ["request_hash"], request_hash=list(bodies))
        for request_hash in known["request_hash"].to_pylist():
            del bodies[request_hash]
        these = {"run_id": [plan.run.run_id for plan in changed]}
        asked = (
            {"run_id": plan.run.run_id, "case_id": case_id, "request_hash": request_hash}
            for plan in changed
            for case_id, request_hash in plan.request_hashes.items()
        )
        store.commit(
            Write(RUNS, RUNS.of(asdict(plan.run) for plan in changed), where=these),
            Write(RUN_REQUESTS, RUN_REQUESTS.of(asked), where=these),
            Write(
                REQUESTS, REQUESTS.of({"request_hash": key, "request": body} for key, body in bodies.items())
            ),
        )
