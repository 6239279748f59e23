"""What a launch would send and cost, as `--dry-run` and the question before spending show it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TextIO

from explain_eval.assets.runs import Plan, Run
from explain_eval.assets.steps.calls import batch_folder
from explain_eval.assets.workspace import Workspace
from explain_eval.pipeline.terminal import print_table
from explain_eval.providers.batch_state import not_in, pending_batches
from explain_eval.providers.cost import Estimate, estimate


@dataclass(frozen=True)
class Quote:
    run: Run
    estimate: Estimate

    def as_json(self) -> dict[str, object]:
        names = ("run_id", "suite", "model", "set_hash")
        return {name: getattr(self.run, name) for name in names} | asdict(self.estimate)


def quote(ws: Workspace, plan: Plan) -> Quote:
    if plan.model is None:
        return Quote(plan.run, Estimate(0, 0, 0, 0, 0.0, 0.0))
    jobs = not_in(pending_batches(batch_folder(ws.store, plan.run)), plan.owed(ws.store))
    return Quote(plan.run, estimate(plan.model, jobs, ws.launch.batch))


def print_quotes(quotes: Sequence[Quote], file: TextIO) -> None:
    rows = [[each.run.suite, each.run.model, *_cells([each.estimate])] for each in quotes]
    if len(rows) > 1:
        rows.append(["total", "", *_cells([each.estimate for each in quotes])])
    print_table(["suite", "model", "calls", "bytes", "tokens", "cost", "at most"], rows, range(2, 7), file)
    print("Tokens and cost are estimates. 'at most' is if every reply reached request.max_tokens.", file=file)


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
