"""From a suite's data to its set: the cases, what a model is sent for each, and the scorer's self-test."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, cast

import dagster as dg
from dagster import AssetExecutionContext as Context

from explain_eval.assets.layout import Layout
from explain_eval.assets.recording import Events, failing, record
from explain_eval.assets.resources import EvaluationParam
from explain_eval.assets.sources import Observed
from explain_eval.assets.steps import custom, dispatch, search, sets
from explain_eval.assets.versions import Stored
from explain_eval.scoring.sets import short_hash
from explain_eval.warehouse.tables.dispatch import DAILY_REVENUES, DISPATCH_CASES, PRICES
from explain_eval.warehouse.tables.search import POINTS, SEARCH_CASES, TREE_NODES
from explain_eval.warehouse.tables.sets import SELF_TEST, SET_CASES, SNAPSHOTS

Upstream = Sequence[dg.AssetKey]


def dispatch_assets(at: Layout, upstream: Upstream) -> list[dg.AssetsDefinition]:
    @dg.asset(
        **at.options("prices", "dispatch", PRICES, deps=["price_files", *upstream]),
        check_specs=[
            at.check(
                "prices",
                "price_coverage",
                "Most days are complete, and each of those has one price for every interval.",
                remedy="Add the missing prices, or check the time zone and interval under [prices].",
            )
        ],
    )
    @at.bound
    def prices(context: Context, evaluation: EvaluationParam) -> Events:
        """Market prices by interval, for complete days alone. The other days are listed, never filled in."""
        yield from record(context, evaluation, lambda: dispatch.build_prices(evaluation))

    @dg.asset(
        **at.options(
            "daily_schedules", "dispatch", DAILY_REVENUES, ins={"prices": "prices"}, deps=["battery_settings"]
        ),
        check_specs=[
            at.check("daily_schedules", "feasible_and_balanced", "Schedules keep to the battery's limits."),
            at.check("daily_schedules", "none_above_perfect_foresight", "No strategy beats the optimum."),
        ],
    )
    @at.bound
    def schedules(context: Context, evaluation: EvaluationParam, prices: Stored) -> Events:
        """Every day's revenue and schedule under perfect foresight, time of day and rolling persistence."""
        yield from record(context, evaluation, lambda: dispatch.build_schedules(evaluation, prices))

    @dg.asset(
        **at.options(
            "dispatch_snapshots",
            "dispatch",
            DISPATCH_CASES,
            ins={"prices": "prices", "schedules": "daily_schedules"},
            deps=["battery_settings", "dispatch_draw_settings"],
        )
    )
    @at.bound
    def snapshots(context: Context, evaluation: EvaluationParam, prices: Stored, schedules: Stored) -> Events:
        """The days that make the set, each summed up as the figures that a model must explain."""
        yield from record(context, evaluation, lambda: dispatch.build_cases(evaluation, prices, schedules))

    return [prices, schedules, snapshots]


def search_assets(at: Layout, upstream: Upstream) -> list[dg.AssetsDefinition]:
    @dg.asset(**at.options("insertion_orders", "search", POINTS, deps=["point_files", *upstream]))
    @at.bound
    def orders(context: Context, evaluation: EvaluationParam) -> Events:
        """The named points, in each of the five orders of insertion."""
        yield from record(context, evaluation, lambda: search.build_orders(evaluation))

    @dg.asset(**at.options("kd_trees", "search", TREE_NODES, ins={"orders": "insertion_orders"}))
    @at.bound
    def trees(context: Context, evaluation: EvaluationParam, orders: Stored) -> Events:
        """The k-d tree that each order gives when its points go in one by one."""
        yield from record(context, evaluation, lambda: search.build_kd_trees(orders))

    @dg.asset(
        **at.options(
            "search_traces",
            "search",
            SEARCH_CASES,
            ins={"orders": "insertion_orders", "trees": "kd_trees"},
            deps=["search_draw_settings"],
        ),
        check_specs=[
            at.check("search_traces", "agrees_with_brute_force", "Measuring every point finds the same.")
        ],
    )
    @at.bound
    def traces(context: Context, evaluation: EvaluationParam, orders: Stored, trees: Stored) -> Events:
        """The searches that make the set, step by step, each summed up for a model to explain."""
        yield from record(context, evaluation, lambda: search.build_traces(evaluation, orders, trees))

    return [orders, trees, traces]


def snapshots_from_files(at: Layout, suite: str, upstream: Upstream) -> dg.AssetsDefinition:
    files, draw = f"{suite}_suite_files", f"{suite}_draw_settings"

    @dg.asset(**at.options(f"{suite}_snapshots", suite, SNAPSHOTS, deps=[files, draw, *upstream]))
    @at.bound
    def snapshots(context: Context, evaluation: EvaluationParam) -> Events:
        """The computed results that a model must explain, from the suite's folder."""
        yield from record(context, evaluation, lambda: custom.build_from_files(evaluation, suite))

    return snapshots


def snapshots_from_asset(
    at: Layout, suite: str, source: dg.AssetKey, upstream: Upstream
) -> dg.AssetsDefinition:
    name, draw = f"{suite}_snapshots", f"{suite}_draw_settings"

    @dg.asset(**at.options(name, suite, SNAPSHOTS, ins={"rows": source}, deps=[draw, *upstream]))
    @at.bound
    def snapshots(context: Context, evaluation: EvaluationParam, rows: Any) -> Events:
        """The computed results that a model must explain, from the asset above."""
        with failing(evaluation, name):
            cases = custom.upstream_snapshots(evaluation, suite, source.to_user_string(), rows)
        version = short_hash(list(cases.items()))
        yield from record(
            context, evaluation, lambda: custom.build_cases(evaluation, suite, cases), upstream=version
        )

    return snapshots


def set_assets(at: Layout, suite: str, cases: str) -> list[dg.AssetsDefinition]:
    """`cases` names the asset that holds the suite's snapshots."""

    @dg.asset(
        **at.options(
            f"{suite}_prompts", suite, SET_CASES, ins={"cases": cases}, deps=[f"{suite}_instructions"]
        )
    )
    @at.bound
    def prompts(context: Context, evaluation: EvaluationParam, cases: Stored) -> Events:
        """What a model is sent for each case, and the set hash. A new hash marks earlier runs stale."""
        yield from record(context, evaluation, lambda: sets.build_prompts(evaluation, suite, cases))
        evaluation.remember_selection(suite)

    @dg.asset(
        **at.options(
            f"{suite}_self_test",
            suite,
            SELF_TEST,
            ins={"prompts": f"{suite}_prompts"},
            deps=[f"{suite}_scorer"],
        ),
        check_specs=[
            at.check(
                f"{suite}_self_test",
                "scorer_self_test",
                "Every template reply passes, and each planted fault is caught by its own check alone.",
                remedy='See `explain-eval sql "FROM self_test WHERE NOT ok"`, and mend what it names.',
            )
        ],
    )
    @at.bound
    def self_test(context: Context, evaluation: EvaluationParam, prompts: Stored) -> Events:
        """The scorer, tried on replies whose verdict is known. A miss blocks calls and scoring."""
        yield from record(context, evaluation, lambda: sets.build_self_test(evaluation, suite, prompts))

    return [prompts, self_test]


def source_asset(at: Layout, suite: str, source: Observed) -> dg.AssetsDefinition:
    group = at.group(suite, source.name)
    spec = dg.AssetSpec(at.key(source.name), group_name=group, description=source.doc, kinds={"file"})

    @at.bound
    def content_hash(evaluation: EvaluationParam) -> Iterator[dg.ObserveResult]:
        with failing(evaluation):
            version = str(evaluation.versions.version(source.name))
        yield dg.ObserveResult(spec.key, data_version=dg.DataVersion(version))

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        observable = dg.multi_observable_source_asset(name=at.name(source.name), specs=[spec])(content_hash)
    return cast(dg.AssetsDefinition, observable)
