"""For any suite: each run is asked for the replies that it is owed, and every attempt is logged."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, Timeout

from explain_eval.assets.graph import Check, Output, Step
from explain_eval.assets.ledger import editing_ledger, read_ledger
from explain_eval.assets.run_choice import AGAIN, plans
from explain_eval.assets.runs import Plan, Run, requests_of, stored_runs, take_up
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError
from explain_eval.providers.attempts import GRADED, Attempt, Record, Stop
from explain_eval.providers.batch_state import pending_batches
from explain_eval.providers.cost import Budget, estimate
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job
from explain_eval.scoring.baselines import baseline_reply
from explain_eval.scoring.replies import parse_reply
from explain_eval.scoring.sets import short_hash
from explain_eval.warehouse.audit import Journal, journal, seal_abandoned, series_lock
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.sets import SET_CASES, SETS

_RUN_COLUMNS = ("run_id", "series_id", "suite", "model", "set_hash")
COMPLETE = Check("every_case_answered", "No run of this launch is still owed a reply.", blocking=False)


def calls_step(suite: str, prompts: Step, self_test: Step) -> Step:
    def build(ws: Workspace) -> Output:
        ws.remember_selection(suite)
        seal_abandoned(ws.store)
        wanted = plans(ws, [prompts])
        take_up(ws, wanted)
        problems = [problem for plan in wanted if (problem := _fill(ws, plan))]
        logged = ws.store.read(CALLS, ["call_id"], suite=suite).num_rows
        version = short_hash(
            [logged, [(run.run_id, run.repeats) for run in stored_runs(ws.store, suite=suite)]]
        )
        return Output(
            [], {COMPLETE.name: problems}, {"runs": ", ".join(p.run.run_id for p in wanted)}, version
        )

    return Step(
        name=f"{suite}_calls",
        group=f"{suite}_evaluation",
        doc="The audit log: every attempt at a reply. It asks only for what the launch's runs are owed.",
        deps=(prompts, self_test),
        code=("assets/steps/calls.py", "assets/runs.py", "assets/run_choice.py", "providers/*.py"),
        tables=(CALLS,),
        build=build,
        checks=(COMPLETE,),
        suite=suite,
        due=lambda ws: any(
            not p.is_registered(ws.store) or _has_work(ws.store, p) for p in plans(ws, [prompts])
        ),
    )


def stops(ws: Workspace) -> dict[str, Stop]:
    """Why each model that was given up on in this launch was given up on."""
    return read_ledger(ws).stops


def batch_folder(store: Store, run: Run) -> Path:
    return store.home / "batches" / run.series_id


def _has_work(store: Store, plan: Plan) -> bool:
    """A batch that is paid for is collected even if the set has moved on."""
    return bool(plan.owed(store)) or any(pending_batches(batch_folder(store, plan.run)))


def _fill(ws: Workspace, plan: Plan) -> str | None:
    """Ask for what the run is owed. Says so if some of it is still owed afterwards."""
    run = plan.run
    if not _has_work(ws.store, plan):
        return None
    with (
        _turn(ws),
        _holding(ws, series_lock(ws.store, run.series_id)),
        journal(ws.store, run.series_id) as log,
    ):
        jobs = plan.owed(ws.store)
        record = _recorder(ws, plan, log, len(jobs))
        if plan.model is None:
            _write_baseline(ws, plan, jobs, record)
        elif run.model not in stops(ws):
            try:
                stop = _ask(ws, plan, plan.model, jobs, record)
            except UserError as error:
                stop = Stop("rejected", str(error))
            if stop:
                with editing_ledger(ws) as ledger:
                    ledger.stops[run.model] = stop
    if not (owed := plan.owed(ws.store)):
        return None
    stop = stops(ws).get(run.model)
    reason = stop.message if stop else "See the outcome column of `calls`, and launch again to continue."
    return f"{run.run_id} is incomplete: {len(owed)} replies were not graded. {reason}"


@contextmanager
def _turn(ws: Workspace) -> Iterator[None]:
    """Steps of one capped launch take turns, so that each knows what the others spent."""
    limits = ws.settings.limits
    if limits.max_calls is None and limits.max_cost_usd is None:
        yield
        return
    with _holding(ws, ws.store.lock(f"launch-{short_hash(ws.launch.id)}")):
        seal_abandoned(ws.store)  # The last turn may have ended with its worker's death.
        yield


def _holding(ws: Workspace, lock: BaseFileLock) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        ws.progress.say("Another process is asking for this run. Waiting for it.")
        return lock.acquire()


def _ask(ws: Workspace, plan: Plan, model: Model, jobs: Sequence[Job], record: Record) -> Stop | None:
    from explain_eval.providers.batches import BatchBook
    from explain_eval.providers.calls import get_replies

    def recorded(batch_id: str) -> set[tuple[str, int]]:
        rows = ws.store.read(CALLS, ["case_id", "repeat"], batch_id=batch_id)
        return set(zip(*rows.to_pydict().values(), strict=True))

    book = BatchBook(batch_folder(ws.store, plan.run), recorded, ws.progress.say)
    budget = _budget(ws, model, jobs)
    return get_replies(model, jobs, ws.settings.limits, budget, record, book, batch=ws.launch.batch)


def _budget(ws: Workspace, model: Model, jobs: Sequence[Job]) -> Budget:
    """The caps cover all the launch's runs, with what they spent before a resume."""
    begun = stored_runs(ws.store, launch=[ws.launch.id, AGAIN + ws.launch.id])
    paid = [*read_ledger(ws).run_ids, *(run.run_id for run in begun if not run.rule_written)]
    costs = ws.store.read(CALLS, ["cost_usd"], run_id=paid)["cost_usd"]
    spent = sum(costs.drop_null().to_pylist())
    if costs.null_count and ws.settings.limits.max_cost_usd is not None:
        # A call that timed out may have been billed in full.
        spent += costs.null_count * (estimate(model, jobs[:1]).worst_cost_usd or 0)
    return Budget(ws.settings.limits, len(costs), spent)


def _write_baseline(ws: Workspace, plan: Plan, jobs: Sequence[Job], record: Record) -> None:
    suite = ws.suite(plan.run.suite)
    for job in jobs:
        record(
            Attempt(
                "ok",
                baseline_reply(
                    suite, plan.run.model, job.case_id, plan.cases.snapshots[job.case_id], job.repeat
                ),
                case_id=job.case_id,
                repeat=job.repeat,
                request_hash=job.request.hash,
                attempt=1,
                started_at=datetime.now(UTC),
                latency_ms=None,
                cost_usd=0.0,
            )
        )


def _origins(store: Store, run: Run) -> dict[str, dict[str, str]]:
    """By request hash, the columns that say whose call it is.

    A batch can come back after the set has moved on, so earlier runs of the series are looked at too.
    """
    earlier = stored_runs(store, series_id=run.series_id) if batch_folder(store, run).exists() else []
    origins: dict[str, dict[str, str]] = {}
    for each in (*earlier, run):
        where = {"suite": each.suite, "set_hash": each.set_hash}
        for shared in store.read(SETS, ["prompt_version", "settings"], **where).to_pylist():
            shared |= {name: getattr(each, name) for name in _RUN_COLUMNS}
            asked = requests_of(store, [each.run_id])[each.run_id]
            for case in store.read(SET_CASES, ["case_id", "prompt_hash"], **where).to_pylist():
                origins[asked[case["case_id"]]] = shared | {"prompt_hash": case["prompt_hash"]}
    return origins


def _recorder(ws: Workspace, plan: Plan, log: Journal, total: int) -> Record:
    cases, run = plan.cases, plan.run
    origins = _origins(ws.store, run)
    # For a batch's request that no run wants any more, as after a change to the model's options.
    unclaimed = {name: getattr(run, name) for name in _RUN_COLUMNS}
    answers = 0

    def record(attempt: Attempt) -> None:
        nonlocal answers
        outcome: str = attempt.outcome
        detail = attempt.detail
        if outcome == "ok":
            _, outcome, detail = parse_reply(attempt.reply or "", cases.schema)
        log.append(
            {
                **{name: value for name, value in vars(attempt).items() if name not in ("reply", "detail")},
                **origins.get(attempt.request_hash, unclaimed),
                "raw_reply": attempt.reply,
                "call_id": uuid.uuid4().hex,
                "started_at": attempt.started_at.astimezone(UTC).replace(tzinfo=None),
                "outcome": outcome,
                "provider_outcome": attempt.outcome,
                "answered": attempt.outcome in GRADED,
                "error": detail or None,
            }
        )
        answers += attempt.outcome in GRADED
        ws.progress.count(f"{run.model} on {run.suite}", answers, total)

    return record
