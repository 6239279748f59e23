"""The lines that `run` ends with: where the report is, and what to type next."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from explain_eval.assets.evaluation import Evaluation
from explain_eval.pipeline.commands.options import DEFAULT_HOME
from explain_eval.pipeline.results import Results
from explain_eval.scoring.baselines import BASELINES


def print_next_steps(evaluation: Evaluation, results: Results) -> None:
    print(f"\nReport: {results.report and _near(results.report)}\n\nNext:")
    generated = any(result.run.generated for each in results.summary.suites for result in each.results)
    for command, purpose in _next_steps(evaluation, generated):
        print(f"  {purpose:<24}{command}")


def _next_steps(evaluation: Evaluation, generated: bool) -> Iterator[tuple[str, str]]:
    home, program = evaluation.store.home, _program()
    at_home = "" if home == DEFAULT_HOME.resolve() else f" --home {shlex.quote(_near(home))}"
    if generated:
        yield f"{program} fetch{at_home}", "Get the real data"
    if set(evaluation.launch.models) <= set(BASELINES):
        yield (
            f"{program} run --model anthropic:claude-haiku-4-5{_same_set(evaluation)}{at_home}",
            "Ask a model",
        )
    else:
        yield f"{program} review{at_home}", "Check the verdicts"
    yield f'{program} sql "FROM finding_kinds"{at_home}', "See what went wrong"
    yield f"{program} ui{at_home}", "Open the Dagster UI"


def _same_set(evaluation: Evaluation) -> str:
    """The options that chose this launch's sets."""
    launch = evaluation.launch
    suites = launch.suites if len(launch.suites) < len(evaluation.settings.suite_names) else ()
    options = [("suite", suite) for suite in suites] + list(launch.selection)
    return "".join(
        f" --{name} {shlex.quote(_near(value) if isinstance(value, Path) else str(value))}"
        for name, value in options
        if value is not None
    )


def _program() -> str:
    """This command as the user can type it, also when its environment is not activated."""
    return (
        "explain-eval" if shutil.which("explain-eval") else shlex.quote(_near(Path(sys.argv[0]).absolute()))
    )


def _near(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
