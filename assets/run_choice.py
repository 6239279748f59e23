"""Which run a launch continues or begins, for one model on one set.

A launch continues the model's newest run on the set only if that run sent the same requests to the same
thing. Otherwise it begins a new run, which keeps the replies that this same thing has already given.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import orjson

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.paid_calls import as_answered
from explain_eval.assets.runs import Run, missing_replies, requests_of, store_runs, stored_runs
from explain_eval.assets.settings import Settings
from explain_eval.providers.models import Answerer, Model, resolve_model
from explain_eval.providers.requests import Job, Request, build_request
from explain_eval.scoring.baselines import BASELINES, baseline_reply
from explain_eval.scoring.sets import CaseSet
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS


@dataclass(frozen=True)
class ChosenRun:
    """A run with what it takes to ask for it. `model` is None for a baseline."""

    run: Run
    model: Model | None
    cases: CaseSet
    requests: Mapping[str, Request]

    @cached_property
    def jobs(self) -> list[Job]:
        """One for each reply, every case's first before any second."""
        columns = {case_id: {"prompt_hash": self.cases.prompt_hash(case_id)} for case_id in self.requests}
        return [
            Job(case_id, repeat, request, columns=columns[case_id])
            for repeat in range(1, self.run.repeats + 1)
            for case_id, request in self.requests.items()
        ]


def resolve(settings: Settings, spec: str) -> Model | None:
    """None for a baseline."""
    return None if spec in BASELINES else resolve_model(spec, settings.models, folder=settings.folder)


def model_name(settings: Settings, spec: str) -> str:
    model = resolve(settings, spec)
    return model.name if model else spec


def choose_run(evaluation: Evaluation, cases: CaseSet, spec: str) -> ChosenRun:
    """Nothing is stored, so a run can be priced before it is begun."""
    model = resolve(evaluation.settings, spec)
    name = model.name if model else spec

    def build_requests() -> Mapping[str, Request]:
        built = {case_id: _request(evaluation, cases, name, model, case_id) for case_id in cases.snapshots}
        return as_answered(evaluation.store, built)

    requests = evaluation.once(("requests", cases.suite, cases.hash, name), build_requests)
    launch = evaluation.launch
    new = Run(
        run_id="",
        series_id="",
        suite=cases.suite,
        model=name,
        set_hash=cases.hash,
        rule_written=model is None,
        origin="reference" if launch.reference else "manual",
        launch=launch.id,
        repeats=launch.repeats or 1,
        started_at=utc_now(),
        answerer=model.answerer.as_json() if model else None,
    )
    return ChosenRun(_continued_or_new(evaluation, new, _hashes(requests)), model, cases, requests)


def begin_runs(evaluation: Evaluation, wanted: Sequence[tuple[CaseSet, str]]) -> list[ChosenRun]:
    """Choose and store runs, under a lock, so that two launches cannot give one id to different runs."""
    with evaluation.store.lock("runs"):
        chosen = [choose_run(evaluation, cases, spec) for cases, spec in wanted]
        store_runs(evaluation.store, {each.run: _hashes(each.requests) for each in chosen})
    evaluation.run_ids |= {(each.run.suite, each.run.model): each.run.run_id for each in chosen}
    return chosen


def open_to(evaluation: Evaluation, runs: Sequence[Run]) -> list[Run]:
    """The runs that this launch may continue, or take replies from."""
    launch = evaluation.launch
    if launch.again or launch.reference:
        return [run for run in runs if run.launch == launch.id]
    return [run for run in runs if run.origin == "manual"]


def _continued_or_new(evaluation: Evaluation, new: Run, hashes: Mapping[str, str]) -> Run:
    store, launch = evaluation.store, evaluation.launch
    earlier = stored_runs(store, suite=new.suite, model=new.model)
    usable = open_to(evaluation, earlier)
    on_set = [run for run in usable if run.set_hash == new.set_hash]
    asked = requests_of(store, [run.run_id for run in on_set])
    same = [run for run in on_set if asked[run.run_id] == hashes]
    if same and same[-1] is on_set[-1] and same[-1].answerer in (None, new.answerer):
        run = same[-1]
        repeats = launch.repeats or run.repeats
        if repeats < run.repeats and not missing_replies(store, run):
            repeats = run.repeats  # A finished run is not cut down.
        return replace(run, repeats=repeats, answerer=new.answerer)
    answerers = {new.answerer}
    if launch.moved and usable and _differ_in_address_alone(usable[-1].answerer, new.answerer):
        answerers.add(usable[-1].answerer)
    # A series that asked this set other things is closed to it. Its newest run says who answers it now.
    closed = {run.series_id for run in on_set if run not in same}
    newest = {run.series_id: run for run in usable if run.series_id not in closed}
    kin = [run for run in newest.values() if run.answerer is None or run.answerer in answerers]
    series_id = _series_to_share(store, kin, hashes) or _next_series(new, earlier)
    before = [run for run in earlier if (run.series_id, run.set_hash) == (series_id, new.set_hash)]
    if before:
        new = replace(new, repeats=launch.repeats or before[-1].repeats)
    run_id = f"{series_id}-{new.set_hash}" + (f"-{len(before) + 1}" if before else "")
    return replace(new, run_id=run_id, series_id=series_id)


def _differ_in_address_alone(first: str | None, second: str | None) -> bool:
    if first is None or second is None:
        return False
    return replace(Answerer.from_json(first), address="") == replace(Answerer.from_json(second), address="")


def _series_to_share(store: Store, runs: Sequence[Run], hashes: Mapping[str, str]) -> str | None:
    """The newest series that has answered any of these requests, or else the newest."""
    series = [run.series_id for run in runs]
    calls = store.read(CALLS, ["series_id", "answered"], series_id=series, request_hash=list(hashes.values()))
    useful = set(calls.filter(calls["answered"])["series_id"].to_pylist())
    return max(series, key=lambda each: (each in useful, _series_number(each)), default=None)


def _next_series(run: Run, earlier: Sequence[Run]) -> str:
    """A name that is safe in a path, and that no other model's name can give."""
    slug = re.sub(r"[^a-z0-9]+", "-", run.model.lower()).strip("-")[:40]
    if not run.rule_written:
        slug += "-" + hashlib.sha256(run.model.encode()).hexdigest()[:4]
    numbers = [_series_number(each.series_id) for each in earlier]
    return f"{run.suite}-{slug}-{'ref' if run.origin == 'reference' else ''}{max(numbers, default=0) + 1}"


def _series_number(series_id: str) -> int:
    return int(series_id.rpartition("-")[2].removeprefix("ref"))


def _hashes(requests: Mapping[str, Request]) -> dict[str, str]:
    return {case_id: request.hash for case_id, request in requests.items()}


def _request(evaluation: Evaluation, cases: CaseSet, name: str, model: Model | None, case_id: str) -> Request:
    snapshot = cases.snapshots[case_id]
    if model:
        prompts = cases.system_prompt, cases.user_prompts[case_id]
        return build_request(model, *prompts, cases.schema, evaluation.settings.request, value=snapshot)
    # A baseline is sent nothing. Hashing its reply makes a changed template begin a new run.
    reply = baseline_reply(evaluation.suite(cases.suite), name, case_id, snapshot, 1)
    reply_hash = hashlib.sha256(reply.encode()).hexdigest()
    body = orjson.dumps(
        {"baseline": name, "prompt_hash": cases.prompt_hash(case_id), "reply_hash": reply_hash}
    )
    return Request(body, hashlib.sha256(body).hexdigest(), 0)
