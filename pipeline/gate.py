"""The CI gate that `run` and `compare` share: its options, its rules and its exit codes."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from explain_eval.errors import UserError

if TYPE_CHECKING:
    from explain_eval.scoring.statistics.paired import Difference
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
    typer.Option(
        metavar="RUN_MODEL_OR_FILE",
        help="Exit 1 if a run is significantly worse than this run, model or saved .json baseline.",
    ),
]
MaxDropOption = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="Exit 1 unless a larger drop from --baseline is ruled out, such as 0.1."
    ),
]
AcrossPromptsOption = Annotated[
    bool, typer.Option("--across-prompts", help="Pair runs of different sets on the cases that they share.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
MarkdownOption = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the results as Markdown.")
]
JunitOption = Annotated[
    Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write the results as JUnit XML.")
]


@dataclass(frozen=True)
class Ruling:
    """What one rule of the gate says of one run."""

    run_id: str
    rule: Literal["complete", "min_rate", "baseline", "max_drop"]
    status: Status
    reason: str


@dataclass(frozen=True)
class Gate:
    min_rate: float | None = None
    baseline: str | None = None
    max_drop: float | None = None

    def __post_init__(self) -> None:
        for option, share, example in (("min-rate", self.min_rate, 0.8), ("max-drop", self.max_drop, 0.1)):
            if share is not None and not 0 <= share <= 1:
                raise UserError(f"--{option} is {share:g}; give a share from 0 to 1, such as {example}.")
        if self.max_drop is not None and self.baseline is None:
            raise UserError("--max-drop limits the drop from a baseline. Add --baseline.")

    def __bool__(self) -> bool:
        return self.min_rate is not None or self.baseline is not None

    @property
    def baseline_file(self) -> Path | None:
        return Path(self.baseline) if self.baseline and self.baseline.lower().endswith(".json") else None

    def on_rate(self, result: "Result") -> list[Ruling]:
        from explain_eval.scoring.statistics.intervals import share

        if self.min_rate is None:
            return []
        run, low = result.run, result.overall.rate.low or 0
        if low >= self.min_rate:
            return [
                Ruling(run.run_id, "min_rate", "passed", f"lower bound {low:.2%} reaches {self.min_rate:.2%}")
            ]
        reason = f"lower bound {low:.2%} is under {self.min_rate:.2%}"
        if (share(run.cases, run.cases).low or 0) < self.min_rate:
            reason += f", which no score on {run.cases:,} cases can reach; it takes more cases"
        return [Ruling(run.run_id, "min_rate", "failed", reason)]

    def on_drop(self, run_id: str, baseline: str, test: "Difference") -> Ruling:
        """Not adjusted for other runs, so a run's fate does not depend on which are gated beside it."""
        from explain_eval.scoring.statistics.wording import compared_on, p_text, points

        possible = 1.0 if test.low is None else -test.low
        cases = compared_on(test.cases, test.paired)
        shown = f"{points(test.difference or 0)} points {cases}, p {p_text(test.p_value)}"
        left = (
            f"a drop of up to {possible * 100:.1f} points is still possible"
            if possible > 0
            else "any drop is ruled out"
        )
        if self.max_drop is None:
            left += ", which --max-drop can limit" * ((test.difference or 0) < 0)
            if test.ahead == "b":
                return Ruling(run_id, "baseline", "failed", f"significantly worse than {baseline} ({shown})")
            return Ruling(
                run_id, "baseline", "passed", f"not shown to be worse than {baseline} ({shown}); {left}"
            )
        drop = f"a drop of over {self.max_drop * 100:g} points from {baseline}"
        if possible <= self.max_drop:
            return Ruling(run_id, "max_drop", "passed", f"{drop} is ruled out ({shown}); {left}")
        advice = "; more cases would narrow that" * (-(test.difference or 0) < self.max_drop)
        return Ruling(run_id, "max_drop", "failed", f"{drop} is not ruled out ({shown}); {left}{advice}")
