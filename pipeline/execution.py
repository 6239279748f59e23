"""Having Dagster build what is due, in this process or on workers."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

import dagster as dg
from filelock import Timeout

from explain_eval.assets.due import Due, due, stale_sets
from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.graph import build_assets
from explain_eval.assets.launch import Launch
from explain_eval.assets.layout import Layout
from explain_eval.assets.resources import PARTITION_TAG, add_partitions, observe, resources
from explain_eval.assets.settings import Settings
from explain_eval.errors import UserError
from explain_eval.pipeline.executors import executor_for
from explain_eval.pipeline.instance import damage_named, open_instance
from explain_eval.providers.attempts import Stop
from explain_eval.warehouse import views
from explain_eval.warehouse.store import Store

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Names a lock that the command holds for as long as it lives.
_OWNER_TAG = "explain-eval/command"
_AT = Layout()


def materialize(
    evaluation: Evaluation,
    suites: Sequence[str],
    asked: Sequence[tuple[str, str]] = (),
    instance: dg.DagsterInstance | None = None,
) -> None:
    """Ask each suite and model in `asked`, and build what is stale, in a Dagster run for each model."""
    store, workers = evaluation.store, evaluation.settings.workers
    views.prepare(store)
    evaluation.versions.reload()
    assets = build_assets(_AT, evaluation.settings, suites)
    with (
        nullcontext(instance) if instance else open_instance(store.home, workers) as instance,
        damage_named(Path(instance.root_directory)),
        store.lock(f"command-{evaluation.launch.id}"),
    ):
        close_abandoned_runs(instance, store)
        observe(instance, _AT, evaluation, suites)

        def execute(run: Due) -> None:
            keys = selection(_AT, assets, evaluation, run)
            tags = {_OWNER_TAG: evaluation.launch.id, **({PARTITION_TAG: run.model} if run.model else {})}
            add_partitions(instance, _AT, filter(None, [run.model]))
            with _plain_errors():
                if workers:
                    _execute_on_workers(evaluation, suites, keys, instance, tags)
                else:
                    _job(evaluation, assets, keys).execute_in_process(_QUIET, instance, tags=tags)

        for run in due(evaluation, suites, asked):
            try:
                execute(run)
            except UserError as error:
                # A model that was given up on fails its own Dagster run, and must not hold up the others.
                stop = evaluation.stops.get(run.model or "")
                if stop is None or str(error) != evaluation.progress.reword(stop.message):
                    raise
        # Those runs stopped short of their scores, or had other models' replies read.
        if (
            evaluation.stops
            or evaluation.launch.reader
            or evaluation.settings.readers
            or evaluation.launch.also_read
        ):
            for run in due(evaluation, suites, ()):
                execute(run)


def rehearse(evaluation: Evaluation, suites: Collection[str]) -> None:
    """Build the stale sets in memory alone. A later `materialize` stores them without building them again."""
    evaluation.versions.reload(in_memory=True)
    assets = build_assets(_AT, evaluation.settings, list(suites))
    keys = selection(_AT, assets, evaluation, Due(None, [], stale_sets(evaluation, suites)))
    with _plain_errors(), dg.DagsterInstance.ephemeral() as instance:
        _job(evaluation, assets, keys).execute_in_process(_QUIET, instance)


def selection(
    at: Layout, assets: Sequence[dg.AssetsDefinition], evaluation: Evaluation, run: Due
) -> list[dg.AssetKey]:
    """The run's assets, after those of its sets that are stale."""
    ours = [asset for asset in assets if asset.is_materializable]
    above = dg.AssetSelection.assets(*map(at.key, run.sets)).upstream().resolve(ours) if run.sets else ()
    stale = [
        each.key
        for each in ours
        if each.key in above and not evaluation.versions.is_current(each.key.path[-1])
    ]
    return [*stale, *map(at.key, run.assets)]


def close_abandoned_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """Fail the runs of commands that were killed. Left "started", they would fill the daemon's queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        if owner := run.tags.get(_OWNER_TAG):
            with suppress(Timeout), store.lock(f"command-{owner}").acquire(blocking=False):
                instance.report_run_failed(
                    run, "The command that ran this was killed. Run it again to continue."
                )


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except dg.Failure as failure:
        raise UserError(failure.description) from None
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None


def _job(
    evaluation: Evaluation, assets: Sequence[dg.AssetsDefinition], keys: Sequence[dg.AssetKey]
) -> dg.JobDefinition:
    return dg.Definitions(
        assets=assets,
        jobs=[dg.define_asset_job("evaluate", keys)],
        resources=resources(_AT, dg.ResourceDefinition.hardcoded_resource(evaluation)),
        executor=executor_for(evaluation.settings.workers, evaluation.store.home),
    ).resolve_job_def("evaluate")


def _execute_on_workers(
    evaluation: Evaluation,
    suites: Sequence[str],
    keys: Sequence[dg.AssetKey],
    instance: dg.DagsterInstance,
    tags: dict[str, str],
) -> None:
    job = dg.build_reconstructable_job(
        __name__,
        job_on_worker.__name__,
        reconstructable_kwargs={
            "home": str(evaluation.store.home),
            "folder": str(evaluation.settings.folder),
            "settings_json": evaluation.settings.model_dump_json(exclude_unset=True),
            "launch_json": evaluation.launch.model_dump_json(),
            "suites": list(suites),
            "names": [key.path[-1] for key in keys],
        },
        # Dagster puts this folder on the path, so it must hold no module of the user's.
        reconstructor_working_directory=instance.root_directory,
    )
    evaluation.progress.say(
        f"Running {len(keys)} steps on the workers. `explain-eval ui` shows their progress."
    )
    result = dg.execute_job(job, instance, run_config=_QUIET, tags=tags, raise_on_error=True)
    evaluation.versions.reload()
    for check in result.get_asset_check_evaluations():
        if stops := check.metadata.get("stops"):
            evaluation.stops |= {
                model: Stop(**stop) for model, stop in cast(dict[str, Any], stops.value).items()
            }
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            raise UserError(failure.user_failure_data.description)
        raise RuntimeError(f"{event.step_key} failed on its worker: {failure.error_display_string}")


def job_on_worker(
    home: str, folder: str, settings_json: str, launch_json: str, suites: list[str], names: list[str]
) -> dg.JobDefinition:
    """The job again, from the settings and options that the command line priced and had confirmed."""
    settings = Settings.model_validate_json(settings_json)
    settings._folder = Path(folder)
    evaluation = Evaluation(Path(home), settings, Launch.model_validate_json(launch_json))
    return _job(evaluation, build_assets(_AT, settings, suites), [_AT.key(name) for name in names])
