"""The evidence on a figure that is in doubt."""

import math

from explain_eval.scoring.claims.evidence import Evidence, decades, of_contest, of_setting
from explain_eval.scoring.claims.ranking import NO_ODDS, Ranking
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.sizes import RATIOS, Size
from explain_eval.scoring.claims.values import Values


def of_figure(values: Values, ranking: Ranking, slip: Meaning | None, top: float) -> Evidence:
    """`slip` is the best value in another unit or scale, and `top` the first score of the best in its own."""
    scene, subject, size, figure = values.scene, values.subject, values.size, values.size.figure
    options = [(each.meaning, each.odds - NO_ODDS, each.holds) for each in ranking.options if each.meaning]
    cells = [each for each in options if each[0].how == "cell"]
    held, rival = (next((each for each in cells if each[2] == truth), None) for truth in (True, False))
    alike = next((each for each in options if not each[2] and apart(size, each[0]) < 0.3), None)
    found = of_setting(subject) | of_contest(subject, held and held[0].fact, rival and rival[0].fact)
    found |= ranking.evidence() | _of_form(values)
    for name, option in (("held cell", held), ("rival cell", rival), ("alike", alike)):
        if option and (fact := option[0].fact):
            found[f"{name} odds"], found[f"{name} is {option[0].how}"] = option[1], 1
            found[f"{name} unit"], found[f"{name} apart"] = (
                size.prior(fact.column.unit) + 5,
                apart(size, option[0]),
            )
            found[f"{name} said"] = scene.times_said[fact]
    if held and held[0].fact:
        found["exact"] = size.is_exact(held[0].value, held[0].fact.column.unit)
    by_chance = 0.3 ** max(size.digits, 1)
    found["near against"] = ranking.odds_against(lambda each: apart(size, each) < 0.15, by_chance)
    found["alike against"] = ranking.odds_against(lambda each: apart(size, each) < 0.5, by_chance)
    found["cell against"] = ranking.odds_against(
        lambda each: each.how == "cell" and apart(size, each) < 1, by_chance
    )
    found["surprise"] = size.digits * math.log(10) + found["odds of holding"]
    if slip and (fact := slip.fact):
        found |= {slip.how: 1, "slip sure": fact.column.unit.sure, "slip behind": top - slip.score + 10}
        found |= {"slip exact": slip.value, "slip kind": fact.column.unit.kind == figure.kind}
        found |= {"slip said": scene.times_said[fact], "slip described": subject.of(fact) + 10}
        found["slip as written"] = f"{abs(fact.value):g}" in scene.passage.words[values.at]
        found["slip odds"] = next((odds for meaning, odds, _ in cells if meaning.fact is fact), 0)
    if figure.hedge in ("over", "under") or subject.is_base:
        # 97.5 bears out "over 90".
        word = scene.bases[values.at]
        says_over = figure.hedge == "over" or (word >= 0 and scene.passage.meanings[word].sign > 0)
        within = (
            odds
            for each, odds, _ in options
            if (abs(_shown(size, each)) >= abs(figure.value)) == says_over and apart(size, each) < 0.5
        )
        found["bound"] = next(within, 0)
    return found


def apart(size: Size, meaning: Meaning) -> float:
    """How many powers of ten lie between the figure and what the meaning gives."""
    return decades(_shown(size, meaning), size.figure.value)


def _shown(size: Size, meaning: Meaning) -> float:
    """The meaning's value on the figure's scale."""
    figure, how, value = size.figure, meaning.how, float(meaning.value)
    if how in ("share", "change", "part") or (how == "ratio" and figure.kind in ("share", *RATIOS)):
        return value * (1 if figure.kind in RATIOS else 100)
    if not meaning.fact or how.startswith(("count", "distinct", "ratio", "product")):
        return value * figure.unit_size
    shown = (value * factor for factor in size.fit(meaning.fact.column.unit)[1] or (1,))
    return min(shown, key=lambda each: decades(each, figure.value))


def _of_form(values: Values) -> Evidence:
    scene, at, figure = values.scene, values.at, values.size.figure
    words, number = scene.passage.words, min(abs(figure.value) / figure.unit_size, 1e15)
    return {
        f"kind {figure.kind}": 1,
        f"hedge {figure.hedge}": 1,
        "digits": values.size.digits,
        "in words": figure.in_words,
        "signed": figure.signed,
        "number": min(number, 1e6),
        "whole": number % 1 == 0,
        "round": number % 5 == 0,
        "matches": min(len(values.matches), 9),
        "kind in data": any(unit.kind == figure.kind for unit in scene.facts.units),
        "is change": values.is_change,
        "hyphenated": scene.passage.text.startswith("-", figure.end) or "-" in words[at][2:],
        "is end": bool(values.end),
        "after a name": values.is_after_name,
        "in a key": str(round(number)) in scene.facts.key_numbers,
        "times written": sum(words[place] == words[at] for place in scene.figures_within(at - 200, at + 200)),
    }
