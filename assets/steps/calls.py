"""For any suite: a model's run is asked for the replies that it is missing."""

from collections.abc import Iterator
from datetime import UTC, datetime

from explain_eval.assets.abandoned_batches import settle_batches
from explain_eval.assets.budget import Budget
from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.paid_calls import (
    Calls,
    call_row,
    get_replies,
    has_pending_batch,
    store_requests,
    to_pay_for,
    unanswered,
)
from explain_eval.assets.parallel import chunks
from explain_eval.assets.run_choice import ChosenRun, begin_runs, choose_run, model_name, open_to, resolve
from explain_eval.assets.runs import Run, missing_replies, stored_runs
from explain_eval.assets.steps.sets import current_set
from explain_eval.assets.versions import Built, Fact
from explain_eval.errors import UserError
from explain_eval.providers.attempts import Attempt, Stop
from explain_eval.providers.models import Model
from explain_eval.scoring.baselines import BASELINES, baseline_reply
from explain_eval.scoring.sets import CaseSet
from explain_eval.scoring.suite import compact_json
from explain_eval.warehouse.audit import SEAL_ROWS, series_lock
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS

CAPS = ("max_calls", "max_cost")


def ask(evaluation: Evaluation, cases: CaseSet, name: str) -> Built:
    """A cap leaves the run incomplete. Any other reason to give up on the model is an error."""
    store = evaluation.store
    if (known := model_name(evaluation.settings, name)) != name:
        raise UserError(f"The partition {name} is another name for {known}. Launch that partition.")
    [chosen] = begin_runs(evaluation, [(cases, name)])
    if asking := has_work(store, chosen):
        if chosen.model is None:
            _write_baseline(evaluation, chosen)
        elif stop := evaluation.stops.get(name) or _pay(evaluation, chosen, chosen.model):
            evaluation.stops[name] = stop
            if stop.reason not in CAPS:
                raise UserError(stop.message)
    run = chosen.run
    if chosen.model:
        settle_batches(evaluation, resumed=_newest_series(evaluation))
    facts: dict[str, Fact] = {
        "run_id": run.run_id,
        "repeats": run.repeats,
        "missing_replies": missing_replies(store, run),
    }
    return Built(facts=facts, changed=asking)


def _newest_series(evaluation: Evaluation) -> list[str]:
    launch = evaluation.launch
    names = [model_name(evaluation.settings, spec) for spec in launch.models]
    runs = open_to(evaluation, stored_runs(evaluation.store, suite=launch.suites, model=names))
    return list({(run.suite, run.model): run.series_id for run in runs}.values())


def has_work(store: Store, chosen: ChosenRun) -> bool:
    """A batch that is paid for is collected even if the set has moved on."""
    series_id = chosen.run.series_id
    return has_pending_batch(store, series_id) or bool(unanswered(store, series_id, chosen.jobs))


def incomplete_runs(evaluation: Evaluation, cases: CaseSet) -> list[str]:
    """What is missing from each model's newest run on the set, whichever launch began it."""
    runs = stored_runs(evaluation.store, suite=cases.suite, set_hash=cases.hash)
    problems = []
    for run in {run.model: run for run in runs}.values():
        if missing := missing_replies(evaluation.store, run):
            stop = evaluation.stops.get(run.model)
            reason = stop.message if stop else f"Launch {run.model} again to continue."
            problems.append(f"{run.run_id} is incomplete: {missing:,} replies are missing. {reason}")
    return problems


def _pay(evaluation: Evaluation, chosen: ChosenRun, model: Model) -> Stop | None:
    store, limits, launch, run = evaluation.store, evaluation.settings.limits, evaluation.launch, chosen.run
    if (stop := uncapped_backfill(evaluation, model)) and to_pay_for(store, run.series_id, chosen.jobs):
        return stop
    return get_replies(
        store,
        Calls(run.series_id, model, chosen.jobs, _columns(chosen), chosen.cases.schema),
        limits,
        launch_budget(evaluation, run),
        batch=launch.batch,
        say=evaluation.progress.say,
        count=lambda done, total: evaluation.progress.count(f"{run.model} on {run.suite}", done, total),
    )


def uncapped_backfill(evaluation: Evaluation, model: Model) -> Stop | None:
    message = f"A backfill pays for {model.name} only under a cap. Set --max-cost or --max-calls."
    return Stop("rejected", message) if evaluation.launch.needs_cap and not evaluation.capped else None


def launch_budget(evaluation: Evaluation, run: Run) -> Budget:
    launch = evaluation.launch
    models = [each for spec in launch.models if (each := resolve(evaluation.settings, spec))]
    return Budget(launch.id, {run.run_id, *_continued_runs(evaluation)} if evaluation.capped else (), models)


def _continued_runs(evaluation: Evaluation) -> Iterator[str]:
    """The runs of the whole launch, whose earlier calls and readings count against its caps."""
    names = [model_name(evaluation.settings, spec) for spec in evaluation.launch.models or BASELINES]
    for suite in evaluation.launch.suites:
        prompts = f"{suite}_prompts"
        for name in names:
            if evaluation.versions.is_current(prompts):
                cases = current_set(evaluation, suite, evaluation.versions.load(prompts))
                yield choose_run(evaluation, cases, name).run.run_id
            else:
                # Its set is yet to be built, and may turn out to be that of its newest run.
                runs = open_to(evaluation, stored_runs(evaluation.store, suite=suite, model=name))
                yield from (run.run_id for run in runs[-1:])


def _columns(chosen: ChosenRun) -> dict[str, str]:
    cases = chosen.cases
    return {
        "run_id": chosen.run.run_id,
        "suite": cases.suite,
        "set_hash": cases.hash,
        "prompt_version": cases.prompt_version,
        "settings": compact_json(cases.settings),
    }


def _write_baseline(evaluation: Evaluation, chosen: ChosenRun) -> None:
    store, run, suite = evaluation.store, chosen.run, evaluation.suite(chosen.run.suite)
    columns = _columns(chosen) | {"series_id": run.series_id, "model": run.model}
    with series_lock(store, run.series_id):
        jobs = unanswered(store, run.series_id, chosen.jobs)
        store_requests(store, jobs)
        attempts = (
            Attempt(
                "ok",
                baseline_reply(
                    suite, run.model, job.case_id, chosen.cases.snapshots[job.case_id], job.repeat
                ),
                case_id=job.case_id,
                repeat=job.repeat,
                request_hash=job.request.hash,
                attempt=1,
                started_at=datetime.now(UTC),
                latency_ms=None,
                cost_usd=0.0,
                columns=job.columns,
            )
            for job in jobs
        )
        for some in chunks(attempts, SEAL_ROWS):
            store.commit(
                Write(CALLS, CALLS.of(call_row(each, columns, chosen.cases.schema) for each in some))
            )
