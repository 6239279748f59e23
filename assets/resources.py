"""The one resource, `evaluation`: a home and its settings, with what the launchpad asks for."""

from contextlib import suppress
from pathlib import Path

import dagster as dg
from pydantic import Field

from explain_eval.assets.catalogue import Catalogue
from explain_eval.assets.dagster_assets import as_failure, observe
from explain_eval.assets.launch import Launch
from explain_eval.assets.settings import Settings, load_settings, validated, with_changes
from explain_eval.assets.workspace import Progress, Workspace
from explain_eval.errors import UserError

REFERENCE_TAG = "explain-eval/reference-tick"


class LaunchConfig(dg.Config):
    """The launchpad's fields. Left as they are, they spend nothing."""

    models: list[str] = Field([], description="Such as anthropic:MODEL or openai:MODEL. None: the baselines.")
    repeats: int | None = Field(
        None, description="Times to ask each case. By default 1, or as the run was begun."
    )
    again: bool = Field(False, description="Begin new runs, and pay again, though these are finished.")
    batch: bool = Field(False, description="Use the providers' batch APIs.")
    max_calls: int | None = Field(None, description="Stop once these runs have made this many calls.")
    max_cost_usd: float | None = Field(None, description="Stop before these runs cost more than this.")
    data: str | None = Field(None, description="Folder with prices/ and points/.")
    cases: int | None = Field(None, description="Draw this many cases, in place of the reference sets.")
    seed: int | None = Field(None, description="Seed of the draw.")
    from_settings: bool = Field(False, description="Drop the last launch's data, cases, seed and prompt.")


class _Logged(Progress):
    def say(self, message: str) -> None:
        dg.get_dagster_logger().info(message)


def evaluation_resource(
    home: Path, settings_file: Path | None, catalogue: Catalogue
) -> dg.ResourceDefinition:
    """Settings are read anew for each run, so an edit needs no reload."""

    @dg.resource(
        config_schema=LaunchConfig.to_config_schema(), description="Which models to ask, and on what."
    )
    def evaluation(context: dg.InitResourceContext) -> Workspace:
        run = context.run
        with as_failure():
            settings = load_settings(settings_file)
            if run and REFERENCE_TAG in run.tags:
                settings, launch = _reference_launch(settings, run.tags[REFERENCE_TAG])
            else:
                # A re-execution is the same launch, so it continues its runs even under `again`.
                launch_id = (run.root_run_id or run.run_id) if run else Launch().id
                settings, launch = _asked_launch(settings, LaunchConfig(**context.resource_config), launch_id)
            if run:
                launch = launch.model_copy(update={"execution": run.run_id})
            ws = Workspace(home, settings, launch, _Logged())
        for suite in settings.suite_names:
            # A suite whose input is missing fails in its own step, and need not stop the others.
            with suppress(UserError):
                if context.instance:
                    observe(context.instance, ws, catalogue.sources([suite]))
        return ws

    return evaluation


def _asked_launch(settings: Settings, config: LaunchConfig, launch_id: str) -> tuple[Settings, Launch]:
    place = "The launchpad"
    limits = with_changes(
        settings.limits, place, max_calls=config.max_calls, max_cost_usd=config.max_cost_usd
    )
    chosen = {
        "data": config.data and settings.folder / config.data,
        "cases": config.cases,
        "seed": config.seed,
    }
    asked = config.model_dump(include={"models", "repeats", "again", "batch"})
    launch = validated(
        Launch, {"id": launch_id, "selection": chosen, "over_last": not config.from_settings, **asked}, place
    )
    return settings.model_copy(update={"limits": limits}), launch


def _reference_launch(settings: Settings, tick: str) -> tuple[Settings, Launch]:
    """Models, set and caps come from today's settings alone, whatever the run's config says."""
    reference = settings.reference
    if not reference.models:
        raise UserError(
            "The settings list no reference models. Add them under [reference], or stop the schedule."
        )
    limits = settings.limits.model_copy(update=reference.model_dump(include={"max_calls", "max_cost_usd"}))
    launch = Launch(
        id=f"tick-{tick}",
        models=reference.models,
        repeats=reference.repeats,
        reference=True,
    )
    return settings.model_copy(update={"limits": limits}), launch
