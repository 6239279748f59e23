"""`explain-eval plan`."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption, SettingsOption
from explain_eval.pipeline.gate import JsonOption

if TYPE_CHECKING:
    from explain_eval.pipeline.sizing import Plan


def plan(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN_OR_MODEL", help="Earlier runs to learn from. By default, the two best models."
        ),
    ] = None,
    difference: Annotated[
        float, typer.Option(metavar="SHARE", help="The gap in pass rate to show; 0.05 is 5 points.")
    ] = 0.05,
    power: Annotated[float, typer.Option(metavar="SHARE", help="The chance of showing it.")] = 0.8,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Assume this pass rate for the better model.")
    ] = None,
    disagreement: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Assume that verdicts differ on this share of cases."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Price this model too. May be repeated.")
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite.")] = None,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Say how many cases a difference needs, and what they would cost. Calls no model."""
    from explain_eval.assets.settings import load_settings
    from explain_eval.pipeline.sizing import Question, make_plans
    from explain_eval.providers.models import resolve_model
    from explain_eval.scoring.baselines import BASELINES

    question = Question(difference, power, rate, disagreement)
    settings = load_settings(settings_file)
    models = [
        resolve_model(spec, settings.models, settings.folder) for spec in model or () if spec not in BASELINES
    ]
    plans = make_plans(home, question, names or (), suite, models, settings)
    if as_json:
        print(json.dumps({"plans": [asdict(each) for each in plans]}, indent=2))
    else:
        print("\n\n".join(map(_text, plans)))


def _text(plan: "Plan") -> str:
    place = f"{plan.suite}{' (GENERATED sample data)' * plan.generated}: " if plan.suite else ""
    heading = (
        f"{place}{plan.cases_needed:,} cases show a gap of {plan.difference * 100:g} points, "
        f"{plan.power * 100:g}% of the time."
    )
    rows = (
        textwrap.fill(
            text, 80, initial_indent=f"  {label:14}", subsequent_indent=" " * 16, break_on_hyphens=False
        )
        for label, text in _rows(plan)
    )
    return "\n".join([textwrap.fill(heading, 80), *rows])


def _rows(plan: "Plan") -> Iterator[tuple[str, str]]:
    yield "Disagreement", f"{plan.disagreement:.1%} ({plan.disagreement_source})"
    if plan.cases_at_most:
        yield "To be safe", f"{plan.cases_at_most:,} cases, if disagreement is at the top of its interval"
    if plan.current_power is not None:
        yield "This set", f"{plan.current_cases:,} cases show it {plan.current_power:.1%} of the time"
    for cost in plan.costs:
        amount = "price unknown" if cost.cost_usd is None else f"${cost.cost_usd:,.2f} ({cost.source})"
        yield "Cost", f"{cost.model}: {amount}"
    if not plan.costs:
        yield (
            "Cost",
            f"{'' if plan.suite else 'after a first `explain-eval run`, '}give --model SPEC to price it",
        )
    if plan.can_be_drawn:
        suite = f" --suite {plan.suite}" if plan.suite else ""
        yield "Next", f"explain-eval run{suite} --cases {plan.cases_needed} --model ..."
    else:
        yield "Next", "no set can hold that many cases; plan for a larger difference"
