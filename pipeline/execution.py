"""Running assets in this process or on workers, on the home's Dagster instance."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import dagster as dg
from filelock import Timeout

from explain_eval.assets.catalogue import Catalogue, build_catalogue
from explain_eval.assets.dagster_assets import observe, step_asset
from explain_eval.assets.graph import Step
from explain_eval.assets.launch import Launch
from explain_eval.assets.settings import Settings
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError
from explain_eval.pipeline.executors import executor_for
from explain_eval.pipeline.instance import dagster_home
from explain_eval.warehouse.store import Store

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Names a lock that the command holds for as long as it lives.
_OWNER_TAG = "explain-eval/command"


def execute(ws: Workspace, catalogue: Catalogue, suites: Collection[str], steps: Sequence[Step]) -> None:
    # Two processes that create Dagster's databases at once trip over each other.
    with ws.store.lock("dagster"):
        instance = dg.DagsterInstance.from_config(str(dagster_home(ws.store.home, ws.settings.workers)))
        observe(instance, ws, catalogue.sources(suites))
    tags = {_OWNER_TAG: ws.launch.id}
    with instance, ws.store.lock(f"command-{ws.launch.id}"):
        close_abandoned_runs(instance, ws.store)
        try:
            if ws.settings.workers:
                _execute_on_workers(ws, instance, steps, tags)
            else:
                _job(ws, steps).execute_in_process(instance=instance, run_config=_QUIET, tags=tags)
        except dg.Failure as failure:
            raise UserError(failure.description) from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None


def close_abandoned_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """Fail the runs of commands that were killed. Left "started", they would fill the daemon's queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        if owner := run.tags.get(_OWNER_TAG):
            with suppress(Timeout), store.lock(f"command-{owner}").acquire(blocking=False):
                instance.report_run_failed(
                    run, "The command that ran this was killed. Run it again to continue."
                )


def _job(ws: Workspace, steps: Sequence[Step]) -> dg.JobDefinition:
    return dg.Definitions(
        assets=[step_asset(step) for step in steps],
        jobs=[dg.define_asset_job("evaluate")],
        resources={"evaluation": dg.ResourceDefinition.hardcoded_resource(ws)},
        executor=executor_for(ws.settings.workers, ws.store.home),
    ).resolve_job_def("evaluate")


def _execute_on_workers(
    ws: Workspace, instance: dg.DagsterInstance, steps: Sequence[Step], tags: dict[str, str]
) -> None:
    job = dg.build_reconstructable_job(
        __name__,
        job_on_worker.__name__,
        reconstructable_kwargs={
            "home": str(ws.store.home),
            "folder": str(ws.settings.folder),
            "settings_json": ws.settings.model_dump_json(exclude_unset=True),
            "launch_json": ws.launch.model_dump_json(),
            "steps": [step.name for step in steps],
        },
        # Dagster puts this folder on the path. In the working folder, a user's assets.py would shadow ours.
        reconstructor_working_directory=instance.root_directory,
    )
    ws.progress.say(f"Running {len(steps)} steps on the workers. `explain-eval ui` shows their progress.")
    result = dg.execute_job(job, instance, run_config=_QUIET, tags=tags, raise_on_error=True)
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            raise UserError(failure.user_failure_data.description)
        raise RuntimeError(f"{event.step_key} failed on its worker: {failure.error_display_string}")


def job_on_worker(
    home: str, folder: str, settings_json: str, launch_json: str, steps: list[str]
) -> dg.JobDefinition:
    """The job again, from the settings and options that the command line priced and had confirmed."""
    settings = Settings.model_validate_json(settings_json)
    settings._folder = Path(folder)
    ws = Workspace(Path(home), settings, Launch.model_validate_json(launch_json))
    catalogue = build_catalogue(settings)
    return _job(ws, [catalogue.step(name) for name in steps])
