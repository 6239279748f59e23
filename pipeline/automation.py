"""What the daemon does unasked: rebuild what a change outdates, and start the scheduled reference runs."""

import datetime as dt
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import dagster as dg

from explain_eval.assets.due import Due, due
from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.layout import Layout
from explain_eval.assets.resources import (
    PARTITION_TAG,
    REBUILD_TAG,
    REFERENCE_TAG,
    UNDER_WAY,
    add_partitions,
    observe,
)
from explain_eval.assets.run_choice import model_name
from explain_eval.assets.runs import stored_runs
from explain_eval.assets.settings import Settings, load_settings
from explain_eval.assets.sources import observed
from explain_eval.assets.versions import CODE, of_model
from explain_eval.errors import UserError
from explain_eval.pipeline.execution import close_abandoned_runs, selection
from explain_eval.scoring.baselines import BASELINES
from explain_eval.scoring.sets import short_hash

SENSOR_SECONDS = 10
# Dagster does not export the class that `define_asset_job` gives.
Job = Any


def source_sensor(
    at: Layout,
    job: Job,
    assets: Sequence[dg.AssetsDefinition],
    home: Path,
    settings_file: Path | None,
    suites: Sequence[str],
    status: dg.DefaultSensorStatus,
) -> dg.SensorDefinition:
    """One sensor, and not a condition on each asset: it starts no run just to look."""

    @dg.sensor(
        name=at.name("rebuild_on_change"),
        job=job,
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=status,
    )
    def rebuild_on_change(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Hashes data files, prompts, settings and the scorer, and rebuilds what is stale.

        Its runs write the baselines and score stored replies. They never call a model.
        """
        try:
            evaluation = Evaluation(home, load_settings(settings_file))
            evaluation.recover()
        except UserError as error:
            raise dg.Failure(str(error)) from None
        instance = context.instance
        close_abandoned_runs(instance, evaluation.store)
        if _is_building(instance, at, assets):
            return dg.SkipReason("Waiting for the runs under way, whose results decide what is stale.")
        used = [run.model for run in stored_runs(evaluation.store, suite=suites)]
        add_partitions(instance, at, [*BASELINES, *evaluation.settings.models, *used])
        tried, now, requests = json.loads(context.cursor or "[]"), [], []
        for suite in suites:
            for each in _rebuilds(evaluation, suite):
                # A build that fails is tried again only once something has changed.
                now.append(_attempt(evaluation, suite, each))
                if now[-1] not in tried:
                    observe(instance, at, evaluation, [suite])
                    tags = {REBUILD_TAG: "true", **({PARTITION_TAG: each.model} if each.model else {})}
                    keys = selection(at, assets, evaluation, each)
                    requests.append(dg.RunRequest(asset_selection=keys, tags=tags))
        context.update_cursor(json.dumps(now))
        return requests or dg.SkipReason(
            "The last rebuild failed, and nothing has changed since." if now else "Nothing has changed."
        )

    return rebuild_on_change


def _rebuilds(evaluation: Evaluation, suite: str) -> list[Due]:
    versions = evaluation.versions
    asked = [(suite, name) for name in BASELINES if not versions.is_current(of_model(f"{suite}_calls", name))]
    runs = due(evaluation, [suite], asked, read=False)
    if runs and runs[0].sets:
        # The other models need the set, so they follow on a later tick.
        ending = [name for name in runs[-1].assets if name in (f"{suite}_reference_history", "report")]
        return [replace(runs[0], assets=list(dict.fromkeys([*runs[0].assets, *ending])))]
    # Each review outdates the report, and is not worth a run.
    return [each for each in runs if each.assets != ["report"] or not versions.is_stored("report")]


def _attempt(evaluation: Evaluation, suite: str, rebuild: Due) -> str:
    """A hash of all that the outcome of a rebuild depends on."""
    names = [CODE, *(source.name for source in observed(suite))]
    names += (
        []
        if rebuild.sets
        else [of_model(f"{suite}_{log}", str(rebuild.model)) for log in ("calls", "readings")]
    )
    state: list[object] = [suite, bool(rebuild.sets) or [rebuild.model, rebuild.assets]]
    for name in names:
        try:
            state.append(evaluation.versions.version(name))
        except UserError as error:
            state.append(str(error))
    return short_hash(state)


def _is_building(instance: dg.DagsterInstance, at: Layout, assets: Sequence[dg.AssetsDefinition]) -> bool:
    """A run that began over an hour ago is waiting for a batch, or was lost."""
    recent = dg.RunsFilter(statuses=UNDER_WAY, created_after=dt.datetime.now(dt.UTC) - dt.timedelta(hours=1))
    jobs = at.name("evaluate"), at.name("reference_runs")
    ours = {key for asset in assets for key in asset.keys}
    return any(
        run.job_name in jobs or ours & (run.asset_selection or set()) for run in instance.get_runs(recent)
    )


def reference_schedule(at: Layout, job: Job, settings: Settings) -> dg.ScheduleDefinition:
    reference = settings.reference

    def request(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        tick = context.scheduled_execution_time.astimezone(dt.UTC).strftime("%Y%m%dT%H%M")
        for model in dict.fromkeys(model_name(settings, spec) for spec in reference.models):
            yield dg.RunRequest(run_key=f"{tick}-{model}", tags={REFERENCE_TAG: tick, PARTITION_TAG: model})

    description = f"Asks {', '.join(reference.models)} afresh, within the cap under [reference]."
    return _schedule(at.name("reference_schedule"), job, settings, description, execution_fn=request)


def logs_schedule(at: Layout, job: Job, settings: Settings) -> dg.ScheduleDefinition:
    return _schedule(
        at.name("logs_schedule"),
        job,
        settings,
        "Imports and judges the logs. It calls no model but a reader.",
    )


def _schedule(
    name: str, job: Job, settings: Settings, description: str, **more: Any
) -> dg.ScheduleDefinition:
    reference = settings.reference
    try:
        return dg.ScheduleDefinition(
            name=name,
            job=job,
            cron_schedule=reference.cron,
            execution_timezone=reference.time_zone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description=description,
            **more,
        )
    except dg.DagsterInvalidDefinitionError:
        raise UserError(
            f'reference.cron is not a cron line: {reference.cron!r}. Write it like "0 2 * * *".'
        ) from None
