"""What a launch would send and cost, as `--dry-run` and the question before spending show it."""

import os
import sys
import uuid
from collections.abc import Sequence
from typing import TextIO

from explain_eval.assets.budget import Budget
from explain_eval.assets.evaluation import Evaluation, Progress
from explain_eval.assets.paid_calls import to_pay_for
from explain_eval.assets.quotes import Confirm, Quote
from explain_eval.assets.readings import Terms
from explain_eval.assets.run_choice import ChosenRun
from explain_eval.assets.settings import with_changes
from explain_eval.errors import UserError
from explain_eval.pipeline.terminal import print_table
from explain_eval.providers.cost import Estimate, estimate
from explain_eval.providers.settings import Limits


def quote(evaluation: Evaluation, chosen: ChosenRun) -> Quote:
    run, price = chosen.run, Estimate(0, 0, 0, 0, 0.0, 0.0)
    if chosen.model:
        jobs = to_pay_for(evaluation.store, run.series_id, chosen.jobs)
        price = estimate(chosen.model, jobs, evaluation.launch.batch)
    return Quote(run.run_id, run.suite, run.model, run.set_hash, price)


def consent(yes: bool, limits: Limits) -> Confirm | None:
    """A command asks at a terminal. Elsewhere it needs --yes or a cap."""
    if yes:
        return None
    if os.isatty(0):
        return confirm_at_terminal
    return refuse_unconfirmed if limits.max_calls is None and limits.max_cost_usd is None else None


def reading_terms(
    limits: Limits, progress: Progress, yes: bool, batch: bool, max_calls: int | None, max_cost: float | None
) -> Terms:
    """How `score` and `import` pay a reader. A log has no end, so the caps are for the one command."""
    limits = with_changes(limits, "In the options", max_calls=max_calls, max_cost_usd=max_cost)
    return Terms(
        limits, Budget(uuid.uuid4().hex[:12]), batch, progress.say, progress.count, consent(yes, limits)
    )


def print_quotes(quotes: Sequence[Quote], file: TextIO) -> None:
    lines: dict[tuple[str, str], list[Estimate]] = {}
    for each in quotes:
        label = each.model if each.purpose == "reply" else f"{each.model} (reader)"
        lines.setdefault((each.suite, label), []).append(each.estimate)
    rows = [[*names, *_cells(estimates)] for names, estimates in lines.items()]
    if len(rows) > 1:
        rows.append(["total", "", *_cells([each.estimate for each in quotes])])
    print_table(["suite", "model", "calls", "bytes", "tokens", "cost", "at most"], rows, range(2, 7), file)
    print("Tokens and cost are estimates. 'at most' is if every call reached its max_tokens.", file=file)


def confirm_at_terminal(quotes: Sequence[Quote]) -> None:
    print_quotes(quotes, sys.stderr)
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError("Not confirmed, so nothing was asked or spent. --yes skips this question.")


def refuse_unconfirmed(quotes: Sequence[Quote]) -> None:
    calls, _, _, cost, _ = _cells([each.estimate for each in quotes])
    raise UserError(
        f"This would make {calls} calls (estimated cost: {cost}), so nothing was asked or spent. "
        "Confirm it with --yes, or cap it with --max-cost or --max-calls."
    )


def _cells(estimates: Sequence[Estimate]) -> list[str]:
    return [
        f"{sum(each.calls for each in estimates):,}",
        f"{sum(each.request_bytes for each in estimates):,}",
        f"{sum(each.input_tokens + each.output_tokens for each in estimates):,}",
        _dollars([each.cost_usd for each in estimates]),
        _dollars([each.worst_cost_usd for each in estimates]),
    ]


def _dollars(amounts: Sequence[float | None]) -> str:
    total = sum(filter(None, amounts))
    return "unknown" if None in amounts else f"${total:,.{4 if 0 < total < 0.1 else 2}f}"
