"""The asset that imports a watched folder of logs, and raises the drop alarm on it."""

from collections.abc import Sequence

import dagster as dg

from explain_eval.assets.budget import Budget
from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.layout import Layout
from explain_eval.assets.quotes import Quote
from explain_eval.assets.readings import Terms
from explain_eval.assets.recording import Events, record
from explain_eval.assets.resources import EvaluationParam
from explain_eval.assets.versions import Built
from explain_eval.errors import UserError
from explain_eval.warehouse.tables.logs import LOG_HISTORY

_CHECKS = {
    "every_row_read": "No row of the logs was left out as bad, or for want of a reading.",
    "no_drop": "No model's pass rate has dropped significantly below that of its first days.",
    "alerts_delivered": "Every alert that was due reached the webhook.",
}
_BAD_ROWS_KEPT = 1_000


def logs_asset(at: Layout, suite: str) -> dg.AssetsDefinition:
    name = f"{suite}_logs"

    @dg.asset(
        **at.options(name, suite, LOG_HISTORY),
        check_specs=[at.check(name, check, doc, blocking=False) for check, doc in _CHECKS.items()],
    )
    @at.bound
    def logs(context: dg.AssetExecutionContext, evaluation: EvaluationParam) -> Events:
        """The replies in a folder of logs, scored, with each day's pass rate against the first days'."""
        yield from record(context, evaluation, lambda: _watch(evaluation, suite), always=True)

    return logs


def _watch(evaluation: Evaluation, suite: str) -> Built:
    from explain_eval.assets.logs.importing import Importer
    from explain_eval.intake.logs import read_log
    from explain_eval.warehouse.alerts import deliver
    from explain_eval.warehouse.log_drift import judge_logs

    store, settings, bad = evaluation.store, evaluation.settings, list[str]()
    watched = settings.logs.get(suite)
    if watched is None or watched.folder is None:
        raise UserError(f"The settings no longer give [logs.{suite}] a folder. Reload the definitions.")

    def reject(message: str) -> None:
        if len(bad) < _BAD_ROWS_KEPT:
            bad.append(message)

    importer = Importer(store, settings.with_logged_suite(suite), suite, reject, evaluation.progress.count)
    imported = importer.add(
        read_log(settings.folder / watched.folder.expanduser(), watched), watched, _terms(evaluation)
    )
    history, drops = judge_logs(store, suite, watched.min_drop, watched.since)
    problems = {
        "every_row_read": [*([imported.stop.message] if imported.stop else []), *bad],
        "no_drop": drops.open,
        "alerts_delivered": deliver(store, drops.alerts, settings.reference.webhook_url_env, send=True),
    }
    return Built([history], problems, {"rows_added": imported.added, "rows_known": imported.known})


def _terms(evaluation: Evaluation) -> Terms:
    """Nobody is there to ask, so a reader is paid only within the caps for scheduled runs."""
    settings = evaluation.settings
    caps = settings.reference.model_dump(include={"max_calls", "max_cost_usd"})
    confirm = _refuse if set(caps.values()) == {None} else None
    return Terms(settings.limits.model_copy(update=caps), Budget(evaluation.launch.id), confirm=confirm)


def _refuse(quotes: Sequence[Quote]) -> None:
    raise UserError(
        f"A schedule pays the reader {quotes[0].model} only under a cap. "
        "Set max_cost_usd or max_calls under [reference]."
    )
