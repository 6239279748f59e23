"""What every asset does around its own work: skip it if nothing changed, and tell Dagster the result."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData  # It has no public name.

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.metadata import result_metadata
from explain_eval.assets.resources import DATA_VERSION_TAG, models_of
from explain_eval.assets.versions import Built, Stamped, of_model
from explain_eval.errors import UserError
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables.sets import CHECKS, SELF_TEST
from explain_eval.warehouse.views import TABLES

Events = Iterator[dg.MaterializeResult[Stamped] | dg.AssetCheckResult]
_PROBLEMS_SHOWN = 20
_OUR_FAULT = "This is a fault in explain-eval; please report it."


def record(
    context: dg.AssetExecutionContext,
    evaluation: Evaluation,
    make: Callable[[], Built],
    *,
    inputs: Collection[str] | None = None,
    upstream: str = "",
    always: bool = False,
) -> Events:
    """Build an asset from `inputs`, by default its dependencies. Rows that fail a check are not stored."""
    name, checks = context.asset_key.path[-1], list(context.assets_def.check_specs)
    with failing(evaluation, name):
        inputs = _dependencies(context) if inputs is None else inputs
        build = partial(_announced, evaluation, name, make)
        result = evaluation.versions.build(name, inputs, build, upstream=upstream, always=always)
    found = result.built.problems if result.built else {}
    problems = {check.name: found.get(check.name, ()) for check in checks}
    blocking = [check for check in checks if check.blocking]
    if result.built and blocking:
        writes = [*result.built.writes, _checks_write(name, problems)]
        if failed := next((check for check in blocking if problems[check.name]), None):
            evaluation.versions.fail(name, [write for write in writes if write.table in (CHECKS, SELF_TEST)])
            yield from _check_results(evaluation, problems)
            raise _failure(evaluation, _failed_check(failed, problems[failed.name]))
        result = replace(result, built=replace(result.built, writes=writes))
    yield _output(context, evaluation, result)
    yield from _check_results(evaluation, problems)


def record_models(
    context: dg.AssetExecutionContext,
    evaluation: Evaluation,
    make: Callable[[str], Built],
    *,
    problems: Callable[[], Mapping[str, Sequence[str]]] = dict,
    always: bool = False,
) -> Events:
    """As `record`, for the run's partition and for any other models that its launchpad names."""
    asset, results, errors = context.asset_key.path[-1], {}, []
    for model in models_of(context.run, evaluation):
        name = of_model(asset, model)
        try:
            with failing(evaluation, name):
                build = partial(make, model)
                results[model] = evaluation.versions.build(
                    name, _dependencies(context, model), build, always=always
                )
        except dg.Failure as error:
            errors.append(error)
            if model != context.partition_key:
                _note_attempt(context, model)
    own = results.pop(context.partition_key, None)
    for model, result in results.items():
        evaluation.versions.save(result)
        metadata = _metadata(context, evaluation, result, model)
        tags = {DATA_VERSION_TAG: result.stamp.version}
        context.log_event(dg.AssetMaterialization(context.asset_key, None, metadata, model, tags))
    if own:
        yield _output(context, evaluation, own, context.partition_key)
    yield from _check_results(evaluation, problems())
    if errors:
        raise errors[0]


def _note_attempt(context: dg.AssetExecutionContext, model: str) -> None:
    """Dagster shows a partition as failed when a failed run planned it, and plans only the run's own."""
    planned = AssetMaterializationPlannedData(context.asset_key, partition=model)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(
        context.job_name, context.op_execution_context.get_step_execution_context().step.key, planned
    )
    context.instance.report_dagster_event(event, context.run.run_id)


def _check_results(
    evaluation: Evaluation, problems: Mapping[str, Sequence[str]]
) -> Iterator[dg.AssetCheckResult]:
    # A worker's steps tell the command that began them why a model was given up on.
    stops = {"stops": {model: vars(stop) for model, stop in evaluation.stops.items()}}
    for name, found in problems.items():
        yield dg.AssetCheckResult(
            passed=not found,
            check_name=name,
            description=evaluation.progress.reword("\n".join(found[:_PROBLEMS_SHOWN])) or None,
            metadata={"problems": len(found), **(stops if found and evaluation.stops else {})},
        )


def _failure(evaluation: Evaluation, message: str) -> dg.Failure:
    return dg.Failure(evaluation.progress.reword(message), allow_retries=False)


@contextmanager
def failing(evaluation: Evaluation, name: str | None = None) -> Iterator[None]:
    """An asset that shows as failed stays stale until it is built again. A user's mistake is one line."""
    try:
        yield
    except Exception as error:
        if name:
            evaluation.versions.fail(name)
        if isinstance(error, UserError):
            raise _failure(evaluation, str(error)) from None
        raise


def _announced(evaluation: Evaluation, name: str, make: Callable[[], Built]) -> Built:
    evaluation.progress.say(f"Building {name}")
    return make()


def _dependencies(context: dg.AssetExecutionContext, model: str = "") -> list[str]:
    """The names of the asset's own dependencies. The user's assets above it are not among them."""
    spec = context.assets_def.get_asset_spec()
    graph = context.job_def.asset_layer.asset_graph
    return [
        of_model(key.path[-1], model) if graph.get(key).is_partitioned else key.path[-1]
        for key in (dep.asset_key for dep in spec.deps)
        if key.to_user_string() not in spec.metadata.get("upstream", "").split(", ")
    ]


def _output(
    context: dg.AssetExecutionContext, evaluation: Evaluation, result: Stamped, model: str = ""
) -> dg.MaterializeResult[Stamped]:
    metadata = _metadata(context, evaluation, result, model)
    return dg.MaterializeResult(
        value=result, metadata=metadata, data_version=dg.DataVersion(result.stamp.version)
    )


def _metadata(
    context: dg.AssetExecutionContext, evaluation: Evaluation, result: Stamped, model: str
) -> dict[str, Any]:
    spec = context.assets_def.get_asset_spec()
    table = next((table for table in TABLES if table.name == spec.metadata.get("dagster/table_name")), None)
    return result_metadata(evaluation, result, table, spec.tags.get("suite", ""), model)


def _checks_write(asset: str, problems: Mapping[str, Sequence[str]]) -> Write:
    rows = CHECKS.of(
        {"asset": asset, "check_name": name, "passed": not found, "problems": "\n".join(found)}
        for name, found in problems.items()
    )
    return Write(CHECKS, rows, where={"asset": [asset]})


def _failed_check(check: dg.AssetCheckSpec, problems: Sequence[str]) -> str:
    first, *others = problems
    more = f" (and {len(others)} more)" if others else ""
    remedy = check.metadata.get("remedy", _OUR_FAULT)
    return f"Check {check.name} failed: {first}{more}. No model was called. {remedy}"
