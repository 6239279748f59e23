"""Which run a launch continues or begins, and which calls that run is still owed.

A *series* is a line of calls to one model. A *run* is a series seen against one set: it grades the series'
calls that carried the set's requests. So a changed set makes a new run that keeps every unchanged reply,
and only a new series asks everything afresh.
"""

import datetime as dt
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import orjson

from assets.graph import Step
from assets.ledger import editing_ledger, read_ledger
from assets.settings import Settings
from assets.steps.sets import current_set, set_hash
from assets.workspace import Workspace
from intake.errors import UserError
from providers.models import Model, resolve_model
from providers.requests import Job, Request, build_request
from scoring.baselines import BASELINES, baseline_reply
from scoring.sets import CaseSet
from warehouse.schema import utc_now
from warehouse.store import Store, Write
from warehouse.tables.calls import CALLS, REQUESTS, RUN_REQUESTS, RUNS

AGAIN = "again-"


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


def resolve(settings: Settings, spec: str) -> Model | None:
    """None for a baseline."""
    return None if spec in BASELINES else resolve_model(spec, settings.models)


def model_name(settings: Settings, spec: str) -> str:
    model = resolve(settings, spec)
    return model.name if model else spec


def plans(ws: Workspace, prompts: Sequence[Step]) -> list[Plan]:
    """This launch's runs on these suites' current sets. They are settled once, and nothing is stored."""
    settled: dict[str, list[Plan]] = ws.once(("plans",), dict)
    if open_suites := [step for step in prompts if step.name not in settled]:
        usual = {
            step: [_usual(ws, step, spec) for spec in _specs(ws, str(step.suite))] for step in open_suites
        }
        launch = _again_launch(ws, (plan for found in usual.values() for plan in found))
        for step, found in usual.items():
            settled[step.name] = [_afresh(ws, plan, launch) if launch else plan for plan in found]
    return [plan for step in prompts for plan in settled[step.name]]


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
        for known in store.read(REQUESTS, ["request_hash"], request_hash=list(bodies))[
            "request_hash"
        ].to_pylist():
            del bodies[known]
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


def _specs(ws: Workspace, suite: str) -> list[str]:
    """The launch's models, each once. By default, the baselines that the suite can write."""
    specs = ws.launch.models or (BASELINES if ws.suite(suite).templates else ())
    if not ws.suite(suite).templates and set(specs) & set(BASELINES):
        raise UserError(
            f"The {suite} suite has no template, so no baseline. Add one in its hook, or name a model."
        )
    return list(dict.fromkeys(model_name(ws.settings, spec) for spec in specs))


def _usual(ws: Workspace, prompts: Step, spec: str) -> Plan:
    """The newest run on this set; failing that, the newest series carried over to it."""
    cases, model = current_set(ws, prompts), resolve(ws.settings, spec)
    origin = "reference" if ws.launch.reference else "manual"
    earlier = stored_runs(ws.store, suite=cases.suite, model=spec)
    own = [run for run in earlier if run.origin == origin == "manual"]
    run = Run(
        "", "", cases.suite, spec, set_hash(ws, prompts), model is None, origin, ws.launch.id, 0, utc_now()
    )
    on_this_set = [other for other in own if other.set_hash == run.set_hash]
    if on_this_set:
        run = on_this_set[-1]
    else:
        newest = max(own, key=_series_number, default=None)
        run = _in_series(run, newest.series_id if newest else _next_series(run, earlier))
    requests = {case_id: _request(ws, cases, spec, model, case_id) for case_id in cases.snapshots}
    plan = Plan(run, model, cases, requests)
    if run.repeats > ws.launch.repeats and not plan.owed(ws.store):
        return plan  # A finished run is not cut down.
    return replace(plan, run=replace(run, repeats=ws.launch.repeats))


def _again_launch(ws: Workspace, usual: Iterable[Plan]) -> str | None:
    """The name under which runs begin afresh: that of an interrupted `--again`, if this one takes it up."""
    if ws.launch.reference:
        return ws.launch.id
    if not ws.launch.again:
        return None
    interrupted = (
        plan.run.launch for plan in usual if plan.run.launch.startswith(AGAIN) and _unfinished(ws, plan)
    )
    return next(interrupted, AGAIN + ws.launch.id)


def _afresh(ws: Workspace, plan: Plan, launch: str) -> Plan:
    if plan.run.run_id in read_ledger(ws).run_ids:
        return plan  # Already taken up: by the command line, or by this step on a worker that was lost.
    earlier = stored_runs(ws.store, suite=plan.run.suite, model=plan.run.model)
    begun = [run for run in earlier if run.launch == launch]
    if on_this_set := [run for run in begun if run.set_hash == plan.run.set_hash]:
        return replace(plan, run=replace(on_this_set[-1], repeats=ws.launch.repeats))
    if not begun and not ws.launch.reference and _unfinished(ws, plan):
        return plan
    run = replace(plan.run, launch=launch, repeats=ws.launch.repeats, started_at=utc_now())
    return replace(plan, run=_in_series(run, begun[-1].series_id if begun else _next_series(run, earlier)))


def _unfinished(ws: Workspace, plan: Plan) -> bool:
    """Whether the run was begun, and is owed replies by the measure that it was begun with."""
    begun = stored_runs(ws.store, run_id=plan.run.run_id)
    return bool(begun and replace(plan, run=begun[0]).owed(ws.store))


def _in_series(run: Run, series_id: str) -> Run:
    return replace(run, series_id=series_id, run_id=f"{series_id}-{run.set_hash}")


def _next_series(run: Run, earlier: Sequence[Run]) -> str:
    """A name that is safe in a path, and that no other model's name can give."""
    slug = re.sub(r"[^a-z0-9]+", "-", run.model.lower()).strip("-")[:40]
    if not run.rule_written:
        slug += "-" + hashlib.sha256(run.model.encode()).hexdigest()[:4]
    nightly = "ref" if run.origin == "reference" else ""
    return f"{run.suite}-{slug}-{nightly}{max(map(_series_number, earlier), default=0) + 1}"


def _series_number(run: Run) -> int:
    return int(run.series_id.rpartition("-")[2].removeprefix("ref"))


def _request(ws: Workspace, cases: CaseSet, spec: str, model: Model | None, case_id: str) -> Request:
    if model:
        return build_request(
            model, cases.system_prompt, cases.user_prompts[case_id], cases.schema, ws.settings.request
        )
    # A baseline is sent nothing. Hashing its reply makes a changed template write again.
    reply = baseline_reply(ws.suite(cases.suite), spec, case_id, cases.snapshots[case_id], 1)
    reply_hash = hashlib.sha256(reply.encode()).hexdigest()
    body = orjson.dumps(
        {"baseline": spec, "prompt_hash": cases.prompt_hash(case_id), "reply_hash": reply_hash}
    )
    return Request(body, hashlib.sha256(body).hexdigest(), 0)
