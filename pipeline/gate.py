"""The CI gate that `run` and `compare` share: its options, its rules and its exit codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from explain_eval.errors import UserError
from explain_eval.warehouse.choosing import Run, require_comparable, require_known

if TYPE_CHECKING:
    from explain_eval.warehouse.comparing import Result

Status = Literal["passed", "failed", "incomplete"]
# An error is 2. The highest code wins, so an incomplete run is never taken for a verdict on the model.
EXIT_CODES: dict[Status, int] = {"passed": 0, "failed": 1, "incomplete": 3}

MinRateOption = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Exit 1 if a pass rate's lower bound is under this, such as 0.8."),
]
BaselineOption = Annotated[
    str | None,
    typer.Option(metavar="RUN_OR_MODEL", help="Exit 1 if a run is significantly worse than this one."),
]
AcrossPromptsOption = Annotated[
    bool, typer.Option("--across-prompts", help="Pair runs that differ in prompt but not in snapshots.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]


@dataclass(frozen=True)
class Gate:
    min_rate: float | None = None
    baseline: str | None = None

    def __post_init__(self) -> None:
        if self.min_rate is not None and not 0 <= self.min_rate <= 1:
            raise UserError(f"--min-rate is {self.min_rate:g}; give a share from 0 to 1, such as 0.8.")

    def __bool__(self) -> bool:
        return self.min_rate is not None or self.baseline is not None


@dataclass(frozen=True)
class Ruling:
    """What one rule of the gate says of one run."""

    run_id: str
    rule: Literal["complete", "min_rate", "baseline"]
    status: Status
    reason: str


def find_baseline(runs: Sequence[Run], name: str, gated: Sequence[Run], across_prompts: bool) -> Run | None:
    """The run that `gated`, all of one suite, are held to. None when `name` is a run of another suite.

    A model means its latest run on the same set. If that model is the only one gated, it means the run
    before, which is how a model is held to its own past.
    """
    require_known(runs, name)
    suite, newest = gated[0].suite, min(gated, key=runs.index)
    named = [run for run in runs if name in (run.run_id, run.model)]
    if named[0].run_id == name and named[0].suite != suite:
        return None
    alone = all(run in named for run in gated)
    options = [run for run in named if run.suite == suite and not (alone and run == newest)]
    if not options:
        raise UserError(
            f"--baseline {name} has no other {suite} run to compare with; run it first, or give --suite."
        )

    def drawbacks(run: Run) -> tuple[bool, bool, bool]:
        abandoned = not run.complete and not run.latest
        return run.set_hash != newest.set_hash, run.snapshots_hash != newest.snapshots_hash, abandoned

    baseline = min(options, key=drawbacks)
    require_comparable([baseline, *gated], across_prompts)
    return baseline


def rulings(gate: Gate, result: "Result", baseline: "Result | None") -> list[Ruling]:
    for each in filter(None, (result, baseline)):
        if not each.run.complete:
            whose = "it" if each is result else "its baseline"
            reason = f"{whose} has replies not yet graded; continue with `explain-eval run`"
            return [Ruling(result.run.run_id, "complete", "incomplete", reason)]
    found = []
    if gate.min_rate is not None:
        found.append(_against_threshold(result, gate.min_rate))
    if baseline:
        found.append(_against_baseline(result, baseline))
    return found


def _against_threshold(result: "Result", min_rate: float) -> Ruling:
    from explain_eval.scoring.statistics.intervals import share

    low = result.overall.rate.low or 0
    if low >= min_rate:
        return Ruling(
            result.run.run_id, "min_rate", "passed", f"lower bound {low:.2%} reaches {min_rate:.2%}"
        )
    reason = f"lower bound {low:.2%} is under {min_rate:.2%}"
    if (share(result.run.cases, result.run.cases).low or 0) < min_rate:
        reason += f", which no score on {result.run.cases:,} cases can reach; draw more with --cases"
    return Ruling(result.run.run_id, "min_rate", "failed", reason)


def _against_baseline(result: "Result", baseline: "Result") -> Ruling:
    """Not adjusted for other runs, so a run's fate does not depend on which are gated beside it."""
    from explain_eval.scoring.statistics.paired import paired
    from explain_eval.scoring.statistics.wording import p_text, points

    test = paired(result.counts, baseline.counts)
    worse = test.ahead == "b"
    reason = (
        f"{'significantly' if worse else 'not shown to be'} worse than {baseline.run.run_id} "
        f"({points(test.difference or 0)} points, p {p_text(test.p_value)})"
    )
    return Ruling(result.run.run_id, "baseline", "failed" if worse else "passed", reason)
