"""What the daemon does unasked: rebuild what a change outdates, and start the scheduled reference runs."""

import datetime as dt
import json
from pathlib import Path

import dagster as dg

from explain_eval.assets.catalogue import Catalogue
from explain_eval.assets.dagster_assets import observe
from explain_eval.assets.resources import REFERENCE_TAG
from explain_eval.assets.settings import Settings, load_settings
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError
from explain_eval.pipeline.execution import close_abandoned_runs

EVALUATE = dg.define_asset_job(
    "evaluate", description="From data to report. Name models in the launchpad; with none it spends nothing."
)
SENSOR_SECONDS = 10
_REBUILD_TAG = "explain-eval/rebuild"


def source_sensor(home: Path, settings_file: Path | None, catalogue: Catalogue) -> dg.SensorDefinition:
    """One sensor, and not a condition on each asset: it starts no run to look, and one run to rebuild."""

    @dg.sensor(
        job=EVALUATE, minimum_interval_seconds=SENSOR_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def rebuild_on_change(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Hashes data files, prompts, settings and the scorer, and rebuilds what depends on a change.

        Its runs name no model, so they write the baselines and spend nothing.
        """
        try:
            ws = Workspace(home, load_settings(settings_file))
        except UserError as error:
            return dg.SkipReason(str(error))
        close_abandoned_runs(context.instance, ws.store)
        if _is_rebuilding(context):
            return dg.SkipReason("Waiting for the last rebuild, whose result decides what is due.")
        seen, errors, due = json.loads(context.cursor or "{}"), [], []
        for suite in ws.settings.suite_names:
            sources = catalogue.sources([suite])
            steps = [step for step in catalogue.steps if step.suite == suite]
            try:
                state = [*map(ws.version, sources), *(step.code_version for step in steps)]
                # Acting on change alone keeps a step that fails from being tried for ever.
                if state != seen.get(suite):
                    observe(context.instance, ws, sources)
                    due += catalogue.due(ws, [suite])
                    seen[suite] = state
            except UserError as error:
                errors.append(str(error))
        context.update_cursor(json.dumps(seen))
        if not any(step.suite for step in due):
            return dg.SkipReason(" ".join(errors) or "Nothing has changed.")
        return dg.RunRequest(
            asset_selection=[dg.AssetKey(step.name) for step in dict.fromkeys(due)],
            tags={_REBUILD_TAG: "true"},
        )

    return rebuild_on_change


def _is_rebuilding(context: dg.SensorEvaluationContext) -> bool:
    """A run that began over an hour ago is taken to have been lost."""
    status = dg.DagsterRunStatus
    under_way = dg.RunsFilter(
        tags={_REBUILD_TAG: "true"},
        statuses=[status.QUEUED, status.NOT_STARTED, status.STARTING, status.STARTED],
        created_after=dt.datetime.now(dt.UTC) - dt.timedelta(hours=1),
    )
    return context.instance.get_runs_count(under_way) > 0


def reference_schedule(settings: Settings, catalogue: Catalogue) -> dg.ScheduleDefinition:
    reference = settings.reference
    job = dg.define_asset_job(
        "reference_runs",
        [step.name for step in catalogue.steps if step.suite in (None, *settings.reference_suites)],
        description="A fresh run of each reference model on each suite, when its schedule starts it.",
    )

    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        tick = context.scheduled_execution_time.astimezone(dt.UTC).strftime("%Y%m%dT%H%M")
        return dg.RunRequest(run_key=tick, tags={REFERENCE_TAG: tick})

    try:
        return dg.ScheduleDefinition(
            name="reference_schedule",
            job=job,
            cron_schedule=reference.cron,
            execution_timezone=reference.time_zone,
            execution_fn=request,
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description=f"Asks {', '.join(reference.models)} afresh, within the cap under [reference].",
        )
    except dg.DagsterInvalidDefinitionError:
        raise UserError(
            f'reference.cron is not a cron line: {reference.cron!r}. Write it like "0 2 * * *".'
        ) from None
