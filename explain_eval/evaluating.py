"""`evaluate`: the command `run`, as a function."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import home_and_settings
from explain_eval.pipeline.estimates import refuse_unconfirmed
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.main_job import MainJob, from_options
from explain_eval.pipeline.progress import TerminalProgress
from explain_eval.pipeline.results import Results

_ARGUMENTS = {"max-cost": "max_cost_usd", "suite": "suites", "model": "models"}
_FLAGS = ("yes", "again", "moved", "batch", "across-prompts")


class _Progress(TerminalProgress):
    def say(self, message: str) -> None:
        super().say(self.reword(message))

    def reword(self, message: str) -> str:
        def argument(option: re.Match[str]) -> str:
            name = _ARGUMENTS.get(option[1], option[1].replace("-", "_"))
            return f"{name}=True" if option[1] in _FLAGS else f"{name}={option[2] or '...'}"

        return re.sub(r"(?<![\w/-])--([a-z]+(?:-[a-z]+)*)(?: (N)\b)?", argument, message)


def evaluate(
    models: str | Sequence[str] = (),
    *,
    suites: str | Sequence[str] | None = None,
    data: str | Path | None = None,
    cases: int | None = None,
    seed: int | None = None,
    repeats: int | None = None,
    prompt: str | Path | None = None,
    reader: str | None = None,
    again: bool = False,
    moved: bool = False,
    batch: bool = False,
    concurrency: int | None = None,
    retries: int | None = None,
    max_calls: int | None = None,
    max_cost_usd: float | None = None,
    yes: bool = False,
    min_rate: float | None = None,
    baseline: str | Path | None = None,
    max_drop: float | None = None,
    across_prompts: bool = False,
    home: str | Path | None = None,
    settings: str | Path | None = None,
) -> Results:
    """Compute the cases, ask the models, score the replies and give the rates, as `explain-eval run` does.

    With no `models` it uses the two baselines. It spends only with `yes=True` or under a cap. Bad input
    raises `UserError`. A failed gate or an incomplete run does not, and makes `passed` false.
    """
    progress = _Progress()
    try:
        gate = Gate(min_rate, None if baseline is None else str(baseline), max_drop)
        evaluation = from_options(
            *home_and_settings(home, settings),
            progress,
            models=[models] if isinstance(models, str) else models,
            suites=[suites] if isinstance(suites, str) else suites,
            data=data,
            cases=cases,
            seed=seed,
            repeats=repeats,
            prompt=prompt,
            again=again,
            moved=moved,
            batch=batch,
            reader=reader,
            also_read=[gate.baseline] if gate.baseline else [],
            concurrency=concurrency,
            retries=retries,
            max_calls=max_calls,
            max_cost_usd=max_cost_usd,
        )
        confirm = None if yes or evaluation.capped else refuse_unconfirmed
        with warnings.catch_warnings():
            # Inside a running event loop, Dagster cannot wind up its own, which our assets never use.
            warnings.filterwarnings("ignore", "coroutine 'BaseEventLoop.shutdown_asyncgens'")
            return MainJob(evaluation).run(confirm, gate, across_prompts)
    except UserError as error:
        raise UserError(progress.reword(str(error))) from None
    finally:
        progress.clear()
