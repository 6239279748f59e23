"""Which assets are stale, as the Dagster runs that would bring them up to date: one for each model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.runs import stored_runs
from explain_eval.assets.versions import of_model

# The assets of a suite that have a partition for each model, in order.
BY_MODEL = ("calls", "readings", "scores", "statistics")


@dataclass(frozen=True)
class Due:
    """One Dagster run. The stale assets above those in `sets` come with them."""

    model: str | None
    assets: Sequence[str]
    sets: Sequence[str] = ()


def stale_sets(evaluation: Evaluation, suites: Collection[str]) -> list[str]:
    """The self-test rests on all the other assets of a set, so it is stale if any of them is."""
    tests = (f"{suite}_self_test" for suite in suites)
    return [name for name in tests if not evaluation.versions.is_current(name)]


def due(
    evaluation: Evaluation, suites: Collection[str], asked: Sequence[tuple[str, str]], read: bool = True
) -> list[Due]:
    """`asked` holds each suite and model whose calls are to run, and with `read` its readings too.

    No other model is ever called.
    """
    is_current, by_model = evaluation.versions.is_current, dict[str, list[str]]()
    stored = [(run.suite, run.model) for run in stored_runs(evaluation.store, suite=list(suites))]
    for suite, model in dict.fromkeys([*asked, *stored]):
        names = [f"{suite}_{name}" for name in BY_MODEL if read or name != "readings"]
        if (suite, model) not in asked:
            names = [name for name in names[-2:] if not is_current(of_model(name, model))]
        if names:
            by_model.setdefault(model, []).extend(names)
    sets = stale_sets(evaluation, suites)
    histories = [
        f"{each}_reference_history" for each in suites if each in evaluation.settings.reference_suites
    ]
    last = [name for name in histories if by_model or not is_current(name)]
    if not (by_model or sets or last) and is_current("report"):
        return []
    runs: list[tuple[str | None, list[str]]] = [*by_model.items()] or [(None, [])]
    runs[-1][1].extend([*last, "report"])
    return [Due(model, names, () if place else sets) for place, (model, names) in enumerate(runs)]
