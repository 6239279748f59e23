"""The Dagster code location that `workspace.yaml` and `explain-eval ui` load."""

import os
from pathlib import Path

import dagster as dg

from explain_eval.assets.catalogue import build_catalogue
from explain_eval.assets.dagster_assets import all_assets
from explain_eval.assets.resources import evaluation_resource
from explain_eval.assets.settings import load_settings
from explain_eval.pipeline.automation import EVALUATE, reference_schedule, source_sensor
from explain_eval.pipeline.commands.options import DEFAULT_HOME
from explain_eval.pipeline.executors import executor_for


def build_defs(home: Path, settings_file: Path | None = None) -> dg.Definitions:
    settings = load_settings(settings_file)
    catalogue = build_catalogue(settings)
    return dg.Definitions(
        assets=all_assets(catalogue),
        jobs=[EVALUATE],
        sensors=[source_sensor(home, settings_file, catalogue)],
        schedules=[reference_schedule(settings, catalogue)] if settings.reference.models else [],
        resources={"evaluation": evaluation_resource(home, settings_file, catalogue)},
        executor=executor_for(settings.workers, home),
    )


@dg.definitions
def defs() -> dg.Definitions:
    settings_file = os.environ.get("EXPLAIN_EVAL_SETTINGS")
    home = Path(os.environ.get("EXPLAIN_EVAL_HOME") or DEFAULT_HOME)
    return build_defs(home.expanduser().resolve(), Path(settings_file).resolve() if settings_file else None)
