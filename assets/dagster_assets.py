"""Sources and steps as Dagster assets. The command line and the UI both run these."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import cast

import dagster as dg

from explain_eval.assets.catalogue import Catalogue
from explain_eval.assets.graph import Source, Step
from explain_eval.assets.metadata import column_schema, result_metadata
from explain_eval.assets.workspace import Workspace
from explain_eval.errors import UserError

DATA_VERSION_TAG = "dagster/data_version"
_PROBLEMS_SHOWN = 20


@contextmanager
def as_failure() -> Iterator[None]:
    """Show a user's mistake in the UI as its one line."""
    try:
        yield
    except UserError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def source_asset(source: Source) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(source.name, group_name=source.group, description=source.doc, kinds={"file"})

    def content_hash(evaluation: dg.ResourceParam[Workspace]) -> dg.ObserveResult:
        with as_failure():
            return dg.ObserveResult(source.name, data_version=dg.DataVersion(evaluation.version(source)))

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        observed = dg.multi_observable_source_asset(name=source.name, specs=[spec])(content_hash)
    return cast(dg.AssetsDefinition, observed)


def step_asset(step: Step) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=step.name,
        specs=[
            dg.AssetSpec(
                step.name,
                deps=[dep.name for dep in step.deps],
                description=step.doc,
                group_name=step.group,
                code_version=step.code_version,
                metadata=column_schema(step),
                kinds={"parquet"} if step.tables else {"html"},
                # What fails a blocking check is not stored, so nothing is materialised.
                skippable=True,
            )
        ],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=step.name, description=check.doc, blocking=check.blocking)
            for check in step.checks
        ],
    )
    def asset(
        evaluation: dg.ResourceParam[Workspace],
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        with as_failure():
            result = evaluation.materialize(step)
        if result.version:
            metadata = result_metadata(evaluation, step, result)
            yield dg.MaterializeResult(
                step.name, metadata=metadata, data_version=dg.DataVersion(result.version)
            )
        for name, problems in result.output.problems.items():
            yield dg.AssetCheckResult(
                passed=not problems,
                asset_key=step.name,
                check_name=name,
                description="\n".join(problems[:_PROBLEMS_SHOWN]) or None,
                metadata={"problems": len(problems)},
            )

    return asset


def all_assets(catalogue: Catalogue) -> list[dg.AssetsDefinition]:
    suites = {str(step.suite) for step in catalogue.steps}
    return [*map(source_asset, catalogue.sources(suites)), *map(step_asset, catalogue.steps)]


def observe(instance: dg.DagsterInstance, ws: Workspace, sources: Iterable[Source]) -> None:
    """Tell Dagster of each source whose content is not what it last saw."""
    for source in sources:
        version = ws.version(source)
        last = instance.fetch_observations(dg.AssetKey(source.name), limit=1).records
        seen = last[0].asset_observation if last else None
        if seen is None or seen.tags.get(DATA_VERSION_TAG) != version:
            instance.report_runless_asset_event(
                dg.AssetObservation(
                    source.name, metadata={"content_hash": version}, tags={DATA_VERSION_TAG: version}
                )
            )
