"""How many cases a comparison needs and what they would cost, from what earlier runs have shown."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from explain_eval.assets.settings import MAX_CASES, Settings
from explain_eval.errors import UserError
from explain_eval.providers.cost import estimate
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job, build_request
from explain_eval.scoring.statistics.intervals import wilson_low
from explain_eval.scoring.statistics.paired import Difference
from explain_eval.scoring.statistics.sample_size import cases_needed, independent_disagreement, power
from explain_eval.scoring.statistics.wording import percent
from explain_eval.warehouse.choosing import Run, choose, query, read_runs, require_comparable
from explain_eval.warehouse.comparing import Result, Verdicts
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.views import connect

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ASSUMED_RATE = 0.95


@dataclass(frozen=True)
class Question:
    """The difference to show, and how surely. `rate` or `disagreement` overrides what earlier runs say."""

    difference: float
    power: float
    rate: float | None = None
    disagreement: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.difference <= 1:
            raise UserError(f"--difference is {self.difference:g}; give a share, such as 0.05 for 5 points.")
        if not 0 < self.power <= 0.999:
            raise UserError(f"--power is {self.power:g}; give a chance above 0 and up to 0.999, such as 0.8.")
        for name, value in (("rate", self.rate), ("disagreement", self.disagreement)):
            if value is not None and not self.difference <= value <= 1:
                raise UserError(f"--{name} is {value:g}; give a share between the difference and 1.")


class Disagreement(NamedTuple):
    """How often two runs' verdicts differ, and how that is known. A measured share has an upper bound."""

    disagreement: float
    source: str
    upper_bound: float | None = None


@dataclass(frozen=True)
class Cost:
    model: str
    cost_usd: float | None
    source: str


@dataclass(frozen=True)
class Plan:
    """`cases_at_most` allows for a measured disagreement being as high as its interval goes."""

    suite: str | None
    generated: bool
    difference: float
    power: float
    disagreement: float
    disagreement_source: str
    cases_needed: int
    cases_at_most: int | None
    can_be_drawn: bool
    current_cases: int | None
    current_power: float | None
    costs: list[Cost]


def make_plans(
    home: Path,
    question: Question,
    names: Sequence[str],
    suite: str | None,
    models: Sequence[Model],
    settings: Settings,
) -> list[Plan]:
    """A plan for each suite that has runs. `models` are priced as well as the earlier runs' own."""
    if not (Store(home).exists() or names or models):
        return [_plan(question, None, [], None, [])]
    with connect(home) as connection:
        runs, verdicts = read_runs(connection), Verdicts(connection)
        chosen = choose(runs, names, suite, across_prompts=False)
        plans = []
        for name in sorted({run.suite for run in chosen}):
            own = [run for run in chosen if run.suite == name]
            require_comparable(own, across_prompts=True)
            results = verdicts.results(own if names else _last_model_runs(runs, name))
            graded = [result for result in results if result.overall.graded]
            best = [result.run.run_id for result in graded[:2]]
            test = verdicts.difference(*best) if len(best) == 2 else None
            prices = {result.run.model: _measured_price(result.run) for result in graded[:2]}
            for model in models:
                prices.setdefault(model.name, _estimated_price(connection, name, model, settings))
            plans.append(_plan(question, own[0], graded, test, list(prices.values())))
    return plans


def _last_model_runs(runs: Sequence[Run], suite: str) -> list[Run]:
    """The models' runs on the set that one last ran on, stale or not. Baselines say nothing of models."""
    own = [run for run in runs if run.suite == suite and run.latest and not run.rule_written]
    return [run for run in own if run.set_hash == own[0].set_hash]


def _plan(
    question: Question,
    run: Run | None,
    results: Sequence[Result],
    test: Difference | None,
    per_reply: Sequence[Cost],
) -> Plan:
    difference = question.difference
    disagreement, source, upper_bound = _disagreement(question, results, test)
    if disagreement < difference:
        disagreement, source = difference, f"the least that the difference allows; {source}"
    cases = cases_needed(difference, disagreement, question.power)
    at_most = (
        cases_needed(difference, max(upper_bound, disagreement), question.power) if upper_bound else None
    )
    return Plan(
        suite=run.suite if run else None,
        generated=bool(run and run.generated),
        difference=difference,
        power=question.power,
        disagreement=disagreement,
        disagreement_source=source,
        cases_needed=cases,
        cases_at_most=at_most,
        can_be_drawn=cases <= MAX_CASES,
        current_cases=run.cases if run else None,
        current_power=power(run.cases, difference, disagreement) if run else None,
        costs=[
            Cost(c.model, None if c.cost_usd is None else c.cost_usd * cases, c.source) for c in per_reply
        ],
    )


def _disagreement(question: Question, results: Sequence[Result], test: Difference | None) -> Disagreement:
    """`results` are ranked, and `test` is of the two best: the ones that someone must choose between."""
    if question.disagreement is not None:
        return Disagreement(question.disagreement, "as given")
    if question.rate is None and test and test.disagreement is not None:
        a, b = (_name(result.run) for result in results[:2])
        source = f"{a} and {b} differed on {percent(test.disagreement)} of {test.cases:,} cases"
        return Disagreement(
            test.disagreement, source, 1 - float(wilson_low(1 - test.disagreement, test.cases))
        )
    better, origin = question.rate or ASSUMED_RATE, "rates"
    if question.rate is None and results:
        better, origin = results[0].overall.rate.estimate or 0, f"from {_name(results[0].run)}, rates"
    better = max(better, question.difference)
    worse = better - question.difference
    source = f"assumed: {origin} of {percent(better)} and {percent(worse)}, with unrelated failures"
    return Disagreement(independent_disagreement(better, worse), source)


def _name(run: Run) -> str:
    """An imported run's id is only a hash."""
    return run.model if run.imported else run.run_id


def _measured_price(run: Run) -> Cost:
    return Cost(
        run.model, run.cost_per_reply_usd, "rule-written" if run.rule_written else "from its last run"
    )


def _estimated_price(connection: "DuckDBPyConnection", suite: str, model: Model, settings: Settings) -> Cost:
    if model.is_application:
        return Cost(model.name, model.settings.cost_per_call_usd, "from its settings")
    jobs = [
        Job(case_id, 1, build_request(model, system, user, json.loads(schema), settings.request))
        for case_id, system, user, schema in query(connection, "prompt_sample", suite=suite)
    ]
    total_usd = estimate(model, jobs).cost_usd
    return Cost(model.name, None if total_usd is None else total_usd / len(jobs), "from the prompts' size")
