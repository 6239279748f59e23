"""The two resources: `evaluation`, made from the launchpad's fields, and the IO manager over the store."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import dagster as dg
from pydantic import Field

from explain_eval.assets.due import BY_MODEL
from explain_eval.assets.evaluation import Evaluation, Progress
from explain_eval.assets.launch import Launch
from explain_eval.assets.layout import Layout
from explain_eval.assets.run_choice import model_name
from explain_eval.assets.settings import Settings, load_settings, validated, with_changes
from explain_eval.assets.sources import observed
from explain_eval.assets.versions import Stamped, Stored
from explain_eval.errors import UserError
from explain_eval.scoring.baselines import BASELINES
from explain_eval.warehouse import views

EvaluationParam = dg.ResourceParam[Evaluation]
DATA_VERSION_TAG = "dagster/data_version"
PARTITION_TAG = "dagster/partition"
REFERENCE_TAG = "explain-eval/reference-tick"
REBUILD_TAG = "explain-eval/rebuild"
UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]
_BACKFILL_TAG = "dagster/backfill"
_NO_PARTITION_TAG = "explain-eval/no-partition-chosen"
_WORDING = {
    r"--max-cost\b": "max_cost_usd",
    r"--max-calls\b": "max_calls",
    r"with --suite\b": "by selecting its assets",
    r"--model\b": "models",
    r"--(data|cases|seed|repeats|again|moved|batch|reader)\b": r"\1",
    r"(?s)^(.*(which is not set|key was refused).*)$": r"\1 A new key needs a restart of Dagster.",
}


class ParquetIOManager(dg.IOManager):
    """Commits an asset's tables together with its stamp, and hands on only assets that are current."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    def handle_output(self, context: dg.OutputContext, obj: Stamped) -> None:
        self._evaluation.versions.save(obj)

    def load_input(self, context: dg.InputContext) -> Stored:
        try:
            return self._evaluation.versions.load(context.asset_key.path[-1])
        except UserError as error:
            raise dg.Failure(str(error), allow_retries=False) from None


class _Logged(Progress):
    def say(self, message: str) -> None:
        dg.get_dagster_logger().info(self.reword(message))

    def reword(self, message: str) -> str:
        for option, field in _WORDING.items():
            message = re.sub(option, field, message)
        return message


class LaunchSettings(dg.ConfigurableResource[Evaluation]):
    """The launchpad's fields. Left as they are, they ask for the run's partition alone."""

    models: list[str] = Field(
        default=[], description="Models to ask beside the partition's, such as openai:MODEL."
    )
    repeats: int | None = Field(
        default=None, description="Times to ask each case. A continued run keeps its own."
    )
    again: bool = Field(default=False, description="Begin new runs, and pay again.")
    moved: bool = Field(
        default=False, description="The server has only changed its address, so keep its replies."
    )
    batch: bool = Field(default=False, description="Use the providers' batch APIs.")
    reader: str | None = Field(
        default=None, description="A model to read the claims, or rules. By default, each suite's setting."
    )
    max_calls: int | None = Field(default=None, description="Stop once these runs have made this many calls.")
    max_cost_usd: float | None = Field(
        default=None, description="Stop before these runs cost more than this."
    )
    data: str | None = Field(default=None, description="Folder with prices/ and points/.")
    cases: int | None = Field(
        default=None, description="Draw this many cases, in place of the reference sets."
    )
    seed: int | None = Field(default=None, description="Seed of the draw.")
    from_settings: bool = Field(
        default=False, description="Drop the last launch's data, cases, seed and prompt."
    )


def evaluation_resource(
    at: Layout, home: Path, settings_file: Path | None, suites: Sequence[str]
) -> LaunchSettings:
    class EvaluationResource(LaunchSettings):
        """Which models to ask, and on what. The settings file is read anew for each run."""

        def create_resource(self, context: dg.InitResourceContext) -> Evaluation:
            run, instance = cast(dg.DagsterRun, context.run), cast(dg.DagsterInstance, context.instance)
            selected = run.asset_selection
            asked = [suite for suite in suites if not selected or at.key(f"{suite}_calls") in selected]
            try:
                settings = load_settings(settings_file)
                if REFERENCE_TAG in run.tags:
                    settings, launch = _reference_launch(settings, run, asked)
                else:
                    settings, launch = _asked_launch(self, settings, run, instance, asked)
                evaluation = Evaluation(home, settings, launch, _Logged())
                evaluation.recover()
                views.prepare(evaluation.store)
            except UserError as error:
                raise dg.Failure(_Logged().reword(str(error)), allow_retries=False) from None
            by_model = {at.key(f"{suite}_{name}") for suite in suites for name in BY_MODEL}
            if not selected or by_model & selected:
                _give_partition(run, instance, launch)
                add_partitions(instance, at, models_of(run, evaluation))
            # With a view of its own, as the user's assets may yet rewrite the files that this hashes.
            observe(instance, at, evaluation.afresh(), suites)
            evaluation.versions.reload()
            return evaluation

    return EvaluationResource()


def resources(at: Layout, evaluation: object) -> dict[str, object]:
    key = at.name("evaluation")

    @dg.io_manager(required_resource_keys={key}, description="The home's Parquet tables.")
    def parquet_store(context: dg.InitResourceContext) -> ParquetIOManager:
        return ParquetIOManager(getattr(context.resources, key))

    return {key: evaluation, at.name("parquet_store"): parquet_store}


def models_of(run: dg.DagsterRun, evaluation: Evaluation) -> list[str]:
    """The run's partition. A launch that is not split into a run for each model adds its other models."""
    launch = evaluation.launch
    return list(dict.fromkeys([run.tags[PARTITION_TAG], *(() if launch.by_model else launch.models)]))


def sends_alerts(run: dg.DagsterRun) -> bool:
    """The sensor's rebuild is what judges a tick whose calls failed."""
    return REFERENCE_TAG in run.tags or REBUILD_TAG in run.tags


def ticks_under_way(context: dg.AssetExecutionContext) -> set[tuple[str, str | None]]:
    """The launch and model of each other scheduled run that has not ended."""
    return {
        (_tick_launch(run), _chosen_partition(run))
        for run in context.instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY))
        if REFERENCE_TAG in run.tags and run.run_id != context.run.run_id
    }


def add_partitions(instance: dg.DagsterInstance, at: Layout, models: Iterable[str]) -> None:
    instance.add_dynamic_partitions(str(at.models.name), list(dict.fromkeys(models)))


def observe(instance: dg.DagsterInstance, at: Layout, evaluation: Evaluation, suites: Iterable[str]) -> None:
    """Tell Dagster of each source whose content is not what it last saw."""
    for suite in suites:
        for source in observed(suite):
            # A source that cannot be read fails the asset below it, and need not stop the others.
            with suppress(UserError):
                key, version = at.key(source.name), str(evaluation.versions.version(source.name))
                last = instance.fetch_observations(key, limit=1).records
                seen = last[0].asset_observation if last else None
                if seen is None or seen.tags.get(DATA_VERSION_TAG) != version:
                    instance.report_runless_asset_event(
                        dg.AssetObservation(
                            key, None, {"content_hash": version}, tags={DATA_VERSION_TAG: version}
                        )
                    )


def _give_partition(run: dg.DagsterRun, instance: dg.DagsterInstance, launch: Launch) -> None:
    """Dagster cannot run partitioned assets with no partition, so such a launch takes its first model's."""
    if PARTITION_TAG not in run.tags:
        tags = {PARTITION_TAG: launch.models[0], _NO_PARTITION_TAG: "true"}
        instance.add_run_tags(run.run_id, tags)
        # The steps of this process read the run as it was loaded.
        cast(dict[str, str], run.tags).update(tags)


def _chosen_partition(run: dg.DagsterRun) -> str | None:
    return None if _NO_PARTITION_TAG in run.tags else run.tags.get(PARTITION_TAG)


def _asked_launch(
    config: LaunchSettings,
    settings: Settings,
    run: dg.DagsterRun,
    instance: dg.DagsterInstance,
    suites: list[str],
) -> tuple[Settings, Launch]:
    place, backfill = "The launchpad", run.tags.get(_BACKFILL_TAG)
    limits = with_changes(
        settings.limits, place, max_calls=config.max_calls, max_cost_usd=config.max_cost_usd
    )
    models = [model_name(settings, spec) for spec in config.models]
    siblings = instance.get_runs(dg.RunsFilter(tags={_BACKFILL_TAG: backfill})) if backfill else [run]
    for partition in filter(None, map(_chosen_partition, siblings)):
        # A model that the settings no longer name fails in its own step.
        with suppress(UserError):
            models.append(model_name(settings, partition))
    asked = {
        # A re-execution is the same launch, so it continues its runs even under `again`.
        "id": backfill or run.root_run_id or run.run_id,
        "suites": suites,
        "models": list(dict.fromkeys(models if models or _chosen_partition(run) else BASELINES)),
        "selection": {
            "data": config.data and settings.folder / config.data,
            "cases": config.cases,
            "seed": config.seed,
        },
        "keep_choices": not config.from_settings,
        "by_model": bool(backfill),
        "needs_cap": bool(backfill),
        **{name: getattr(config, name) for name in ("repeats", "again", "moved", "batch", "reader")},
    }
    return settings.model_copy(update={"limits": limits}), validated(Launch, asked, place)


def _tick_launch(run: dg.DagsterRun) -> str:
    return f"tick-{run.tags[REFERENCE_TAG]}"


def _reference_launch(settings: Settings, run: dg.DagsterRun, suites: list[str]) -> tuple[Settings, Launch]:
    """Models and caps come from today's settings alone, whatever the run's config says."""
    reference, partition = settings.reference, _chosen_partition(run)
    models = [model_name(settings, spec) for spec in reference.models]
    if not models or partition not in (None, *models):
        raise UserError("The settings no longer list this model under [reference]. Reload the definitions.")
    limits = settings.limits.model_copy(update=reference.model_dump(include={"max_calls", "max_cost_usd"}))
    launch = Launch(
        id=_tick_launch(run),
        suites=tuple(suites),
        models=tuple(models),
        keep_choices=True,
        repeats=reference.repeats,
        reference=True,
        by_model=partition is not None,
    )
    return settings.model_copy(update={"limits": limits}), launch
