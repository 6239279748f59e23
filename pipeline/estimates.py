"""What a launch would send and cost, as `--dry-run` and the question before spending show it."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TextIO

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.paid_calls import to_pay_for
from explain_eval.assets.run_choice import ChosenRun
from explain_eval.assets.runs import Run
from explain_eval.errors import UserError
from explain_eval.pipeline.terminal import print_table
from explain_eval.providers.cost import Estimate, estimate


@dataclass(frozen=True)
class Quote:
    run: Run
    estimate: Estimate

    def as_json(self) -> dict[str, object]:
        names = ("run_id", "suite", "model", "set_hash")
        return {name: getattr(self.run, name) for name in names} | asdict(self.estimate)


def quote(evaluation: Evaluation, chosen: ChosenRun) -> Quote:
    if chosen.model is None:
        return Quote(chosen.run, Estimate(0, 0, 0, 0, 0.0, 0.0))
    jobs = to_pay_for(evaluation.store, chosen.run.series_id, chosen.jobs)
    return Quote(chosen.run, estimate(chosen.model, jobs, evaluation.launch.batch))


def print_quotes(quotes: Sequence[Quote], file: TextIO) -> None:
    rows = [[each.run.suite, each.run.model, *_cells([each.estimate])] for each in quotes]
    if len(rows) > 1:
        rows.append(["total", "", *_cells([each.estimate for each in quotes])])
    print_table(["suite", "model", "calls", "bytes", "tokens", "cost", "at most"], rows, range(2, 7), file)
    print("Tokens and cost are estimates. 'at most' is if every reply reached request.max_tokens.", file=file)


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
