"""From a suite's set to the report. From calls to statistics there is a partition for each model."""

from collections.abc import Sequence

import dagster as dg
from dagster import AssetExecutionContext as Context

from explain_eval.assets.layout import Layout
from explain_eval.assets.recording import Events, record, record_models
from explain_eval.assets.resources import EvaluationParam, sends_alerts, ticks_under_way
from explain_eval.assets.sources import ALL_TABLES, RESULTS
from explain_eval.assets.steps.calls import ask, incomplete_runs
from explain_eval.assets.steps.readings import read, unread_runs
from explain_eval.assets.steps.reference import judge_reference_runs
from explain_eval.assets.steps.report import build_report
from explain_eval.assets.steps.scores import update_figures, update_scores
from explain_eval.assets.steps.sets import current_set
from explain_eval.assets.versions import Stored
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.results import REFERENCE_HISTORY, RUN_STATISTICS, SCORES


def calls_asset(at: Layout, suite: str) -> dg.AssetsDefinition:
    name, ins = f"{suite}_calls", {"prompts": f"{suite}_prompts", "self_test": f"{suite}_self_test"}
    complete = at.check(name, "every_case_answered", "Each model's newest run is complete.", blocking=False)

    @dg.asset(**at.options(name, suite, CALLS, by_model=True, ins=ins), check_specs=[complete])
    @at.bound
    def calls(context: Context, evaluation: EvaluationParam, prompts: Stored, self_test: Stored) -> Events:
        """The audit log: every attempt at a reply. It asks only for the replies that a run is missing."""
        cases = current_set(evaluation, suite, prompts)
        yield from record_models(
            context,
            evaluation,
            lambda model: ask(evaluation, cases, model),
            problems=lambda: {complete.name: incomplete_runs(evaluation, cases)},
            always=True,
        )

    return calls


def readings_asset(at: Layout, suite: str) -> dg.AssetsDefinition:
    name, deps, ins = f"{suite}_readings", [f"{suite}_calls"], {"prompts": f"{suite}_prompts"}
    complete = at.check(name, "every_reply_read", "The reader has read each newest run.", blocking=False)

    @dg.asset(**at.options(name, suite, CALLS, deps=deps, by_model=True, ins=ins), check_specs=[complete])
    @at.bound
    def readings(context: Context, evaluation: EvaluationParam, prompts: Stored) -> Events:
        """A model's list of each reply's claims, asked for once. With the default reader it asks nothing."""
        cases = current_set(evaluation, suite, prompts)
        yield from record_models(
            context,
            evaluation,
            lambda model: read(evaluation, cases, model),
            problems=lambda: {complete.name: unread_runs(evaluation, cases)},
            always=True,
        )

    return readings


def scores_asset(at: Layout, suite: str) -> dg.AssetsDefinition:
    deps = [f"{suite}_calls", f"{suite}_readings"]
    ins = {"prompts": f"{suite}_prompts", "self_test": f"{suite}_self_test"}

    @dg.asset(**at.options(f"{suite}_scores", suite, SCORES, deps=deps, by_model=True, ins=ins))
    @at.bound
    def scores(context: Context, evaluation: EvaluationParam, prompts: Stored, self_test: Stored) -> Events:
        """Each reply's verdict, check by check, and each wrong claim with the true value."""
        yield from record_models(
            context, evaluation, lambda model: update_scores(evaluation, suite, model, prompts)
        )

    return scores


def statistics_asset(at: Layout, suite: str) -> dg.AssetsDefinition:
    name, deps = f"{suite}_statistics", [f"{suite}_scores"]

    @dg.asset(**at.options(name, suite, RUN_STATISTICS, deps=deps, by_model=True))
    @at.bound
    def statistics(context: Context, evaluation: EvaluationParam) -> Events:
        """Each run's pass rate with its 95% interval, where it fails, and the paired comparisons."""
        yield from record_models(context, evaluation, lambda model: update_figures(evaluation, suite, model))

    return statistics


def history_asset(at: Layout, suite: str) -> dg.AssetsDefinition:
    name = f"{suite}_reference_history"
    checks = {
        "no_drop": "No reference model has dropped significantly below its baseline.",
        "same_model_answered": "The model behind each reference name has not changed.",
        "alerts_delivered": "Every alert that was due reached the webhook.",
    }

    @dg.asset(
        **at.options(name, suite, REFERENCE_HISTORY, deps=[f"{suite}_statistics"]),
        check_specs=[at.check(name, check, doc, blocking=False) for check, doc in checks.items()],
    )
    @at.bound
    def history(context: Context, evaluation: EvaluationParam) -> Events:
        """Each scheduled reference run against its model's baseline, to show a model that changed."""
        busy, send = ticks_under_way(context), sends_alerts(context.run)
        yield from record(
            context,
            evaluation,
            lambda: judge_reference_runs(evaluation, suite, busy, send),
            inputs=[RESULTS],
            always=True,
        )

    return history


def report_asset(at: Layout, results: Sequence[str]) -> dg.AssetsDefinition:
    @dg.asset(**at.options("report", None, None, deps=results))
    @at.bound
    def report(context: Context, evaluation: EvaluationParam) -> Events:
        """Rates, comparisons and every reply with its claims marked, as one HTML file that opens offline."""
        yield from record(context, evaluation, lambda: build_report(evaluation.store), inputs=[ALL_TABLES])

    return report
