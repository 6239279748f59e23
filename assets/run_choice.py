"""Which run a launch continues or begins, for each of its models and suites."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import orjson

from explain_eval.assets.graph import Step
from explain_eval.assets.ledger import read_ledger
from explain_eval.assets.runs import Plan, Run, stored_runs, unshown_mark
from explain_eval.assets.settings import Settings
from explain_eval.assets.steps.sets import current_set, set_hash
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError
from explain_eval.providers.models import Model, resolve_model
from explain_eval.providers.requests import Request, build_request
from explain_eval.scoring.baselines import BASELINES, baseline_reply
from explain_eval.scoring.sets import CaseSet
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS

AGAIN = "again-"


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


def _specs(ws: Workspace, suite: str) -> list[str]:
    """The launch's models, each once. By default, the baselines that the suite can write."""
    specs = ws.launch.models or (BASELINES if ws.suite(suite).templates else ())
    if not ws.suite(suite).templates and set(specs) & set(BASELINES):
        raise UserError(
            f"The {suite} suite has no template, so no baseline. Add one in its hook, or name a model."
        )
    return list(dict.fromkeys(model_name(ws.settings, spec) for spec in specs))


def _usual(ws: Workspace, prompts: Step, spec: str) -> Plan:
    """The newest run on this set; failing that, an earlier series carried over to it, or the first."""
    cases, model = current_set(ws, prompts), resolve(ws.settings, spec)
    requests = {case_id: _request(ws, cases, spec, model, case_id) for case_id in cases.snapshots}
    origin = "reference" if ws.launch.reference else "manual"
    earlier = stored_runs(ws.store, suite=cases.suite, model=spec)
    own = [run for run in earlier if run.origin == origin == "manual"]
    run = Run(
        "", "", cases.suite, spec, set_hash(ws, prompts), model is None, origin, ws.launch.id, 1, utc_now()
    )
    if on_this_set := [other for other in own if other.set_hash == run.set_hash]:
        run = on_this_set[-1]
    else:
        run = _in_series(run, _series_to_carry(ws.store, own, requests) or _next_series(run, earlier))
    plan, repeats = Plan(run, model, cases, requests), ws.launch.repeats or run.repeats
    if repeats < run.repeats and not plan.owed(ws.store):
        return plan  # A finished run is not cut down.
    return replace(plan, run=replace(run, repeats=repeats))


def _series_to_carry(store: Store, runs: Sequence[Run], requests: Mapping[str, Request]) -> str | None:
    """The newest series that has answered any of these requests, or else the newest."""
    calls = store.read(
        CALLS,
        ["series_id", "answered"],
        series_id=[run.series_id for run in runs],
        request_hash=[request.hash for request in requests.values()],
    )
    useful = set(calls.filter(calls["answered"])["series_id"].to_pylist())
    best = max(runs, key=lambda run: (run.series_id in useful, _series_number(run)), default=None)
    return best.series_id if best else None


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
        return replace(
            plan, run=replace(on_this_set[-1], repeats=ws.launch.repeats or on_this_set[-1].repeats)
        )
    if not begun and not ws.launch.reference and _unfinished(ws, plan):
        # It joins this launch, so that repeating the command does not begin the launch's other runs anew.
        return replace(plan, run=replace(plan.run, launch=launch))
    run = replace(plan.run, launch=launch, repeats=ws.launch.repeats or 1, started_at=utc_now())
    return replace(plan, run=_in_series(run, begun[-1].series_id if begun else _next_series(run, earlier)))


def _unfinished(ws: Workspace, plan: Plan) -> bool:
    """Whether the run is owed replies by the measure that it was begun with, or was never shown."""
    begun = stored_runs(ws.store, run_id=plan.run.run_id)
    return bool(begun) and (
        unshown_mark(ws.store, plan).exists() or bool(replace(plan, run=begun[0]).owed(ws.store))
    )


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
