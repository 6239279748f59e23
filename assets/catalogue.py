"""The whole graph: each suite's own steps, then those that all suites share, then the report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from explain_eval.assets.graph import Source, Step
from explain_eval.assets.settings import Settings
from explain_eval.assets.steps import custom, dispatch, search
from explain_eval.assets.steps.calls import calls_step
from explain_eval.assets.steps.reference import reference_step
from explain_eval.assets.steps.report import report_step
from explain_eval.assets.steps.scores import scores_step
from explain_eval.assets.steps.sets import prompts_step, scorer_source, self_test_step
from explain_eval.assets.steps.statistics import statistics_step
from explain_eval.assets.workspace import Workspace

# Each built-in suite's own steps, and the code that turns its snapshots into text.
_BUILT_IN: dict[str, tuple[tuple[Step, ...], tuple[str, ...]]] = {
    "dispatch": ((dispatch.PRICES, dispatch.SCHEDULES, dispatch.SNAPSHOTS), ("scoring/dispatch/suite.py",)),
    "search": ((search.ORDERS, search.TREES, search.TRACES), ("scoring/search/*.py",)),
}


@dataclass(frozen=True)
class Catalogue:
    """`steps` are in an order in which they can run."""

    steps: tuple[Step, ...]

    def step(self, name: str) -> Step:
        return next(step for step in self.steps if step.name == name)

    def sources(self, suites: Collection[str]) -> list[Source]:
        deps = (dep for step in self.steps if step.suite in suites for dep in step.deps)
        return list(dict.fromkeys(dep for dep in deps if isinstance(dep, Source)))

    def due(self, ws: Workspace, suites: Collection[str]) -> list[Step]:
        """The steps of these suites that are out of date, and all that depend on them."""
        due: list[Step] = []
        for step in self.steps:
            if (step.suite is None or step.suite in suites) and (
                any(dep in due for dep in step.deps) or not ws.is_current(step)
            ):
                due.append(step)
        return due


def build_catalogue(settings: Settings) -> Catalogue:
    suites = [_suite_steps(settings, suite) for suite in settings.suite_names]
    last = [steps[-1] for steps in suites]
    return Catalogue((*(step for steps in suites for step in steps), report_step(last)))


def _suite_steps(settings: Settings, suite: str) -> Sequence[Step]:
    own, render_code = _BUILT_IN.get(suite) or ((custom.snapshots_step(suite),), ())
    scorer = scorer_source(suite)
    prompts = prompts_step(suite, own[-1], render_code)
    self_test = self_test_step(suite, prompts, scorer)
    calls = calls_step(suite, prompts, self_test)
    scores = scores_step(suite, prompts, calls, self_test, scorer)
    statistics = statistics_step(suite, scores)
    history = [reference_step(suite, statistics)] if suite in settings.reference_suites else []
    return (*own, prompts, self_test, calls, scores, statistics, *history)
