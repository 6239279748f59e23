"""What is known for and against a doubtful claim, as named numbers that `model.py` weighs."""

import math
from typing import NamedTuple

from explain_eval.scoring.claims.facts import Fact
from explain_eval.scoring.claims.ranking import Ranking
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.subject import Subject, Tie

# A name that is missing stands for 0.
Evidence = dict[str, float]


class Ruling(NamedTuple):
    """The likeliest meaning that holds, and the likeliest that does not.

    A claim with no `evidence` is in no doubt: it is false if it has a `fault`, and otherwise it is supported
    by `holding` or unchecked. With evidence, the trees of its `family` decide whether it has that fault.
    """

    holding: Meaning | None = None
    rival: Meaning | None = None
    fault: str = ""
    family: str = ""
    evidence: Evidence | None = None
    in_data: bool = True
    # The truth, where no fact gives it.
    note: str = ""
    ranking: Ranking | None = None


def of_setting(subject: Subject) -> Evidence:
    """The shape of the sentence around a claim."""
    scene, at, last = subject.scene, subject.start, subject.stop - 1
    passage = scene.passage
    roles, near, sentence = passage.roles, passage.near(at), passage.sentence_of[at]
    found: Evidence = {f"in {sentence.kind}": 1, "is base": subject.is_base}
    for side, way, edge in (("left", -1, at), ("right", 1, last)):
        place = passage.beside(edge, way)
        found[f"{side} {scene.role_of(place)}"] = 1
        found[f"second {side} {scene.role_of(None if place is None else passage.beside(place, way))}"] = 1
        strange = (
            abs(place - edge)
            for place in range(edge + way, edge + 7 * way, way)
            if place in near and scene.is_strange(place)
        )
        found[f"strange {side}"] = next(strange, 7)
    phrase, clause = passage.phrases[at], passage.clauses[at]
    for place in near:
        if not at <= place <= last and passage.clauses[place] == clause:
            role = "strange" if scene.is_strange(place) else roles[place]
            zone = "phrase" if passage.phrases[place] == phrase else "clause"
            name = f"{zone} {role} {'before' if place < at else 'after'}"
            found[name] = found.get(name, 0) + 1
    found["supposing"] = "if" in roles[near.start : near.stop]
    for role in ("gap", "before", "after", "together", "per", "not", "it"):
        found[f"sentence {role}"] = role in roles[near.start : near.stop]
    found["respectively"] = "respectively" in roles[near.start : near.stop]
    found["from the end"] = min(60, len(roles) - sentence.stop)
    found["tokens"] = min(60, len(roles))
    others = scene.figures_near(at)
    found["figures"], found["figures unsaid"] = len(others), sum(place not in scene.said for place in others)
    # In a text that mostly copies its figures, one that is no copy is more suspect.
    everywhere = [scene.said.get(place) for place in scene.figures_within(at - 300, at + 300) if place != at]
    found["all figures"] = len(everywhere)
    found["share copied"] = (
        sum(bool(each and each.how == "cell" and each.fact and each.fact.path) for each in everywhere) + 1
    ) / (len(everywhere) + 2)
    found["columns in all"], found["axes in all"] = min(len(scene.facts.columns), 60), len(scene.facts.axes)
    found["opens with a word"] = scene.is_strange(sentence.start)
    return found


def of_contest(subject: Subject, held: Fact | None, rival: Fact | None) -> Evidence:
    """What the text says for the fact that would make a claim true, and for one that would make it false."""
    scene = subject.scene
    found: Evidence = {}
    near = [scene.said[at] for at in scene.figures_near(subject.start) if at in scene.said]
    start = scene.passage.sentence_of[subject.start].start
    earlier = [scene.said[at] for at in scene.figures_within(start - 30, start) if at in scene.said][-2:]
    parallel = list(scene.parallels(subject.start))
    own = scene.said.get(subject.start)
    for name, fact, other in (("held", held, rival), ("rival", rival, held)):
        if fact is None:
            continue
        found |= of_tie(f"{name} row", subject.apart(fact, other, True))
        found |= of_tie(f"{name} field", subject.apart(fact, other, False))
        found |= {f"{name} {trait}": 1 for trait in (*fact.column.traits, *(row.kind for row in fact.rows))}
        found[f"{name} score"], found[f"{name} axes"] = subject.of(fact) + 10, len(fact.rows) + 1
        found[f"{name} length"] = min(30, len(fact.column.cells))
        found[f"{name} named"] = subject.share_named(fact.column)
        found[f"{name} said"] = scene.times_said[fact] - bool(own and own.how == "cell" and own.fact is fact)
        found[f"{name} least row"] = min((subject.strength.get(row, 0) for row in fact.rows), default=-1)
        for zone, meanings in (
            ("nearest", near[:1]),
            ("near", near),
            ("earlier", earlier),
            ("parallel", parallel),
        ):
            if any(each.base is fact for each in meanings):
                found[f"{name} {zone} base"] = 1
            if any(each.base and each.fact is fact for each in meanings):
                found[f"{name} {zone} worked"] = 1
            for said in (each.fact for each in meanings if each.fact):
                for part, is_same in (
                    ("fact", said is fact),
                    ("column", said.column is fact.column),
                    ("rows", bool(fact.rows) and said.rows == fact.rows),
                    ("later", said.column.previous is fact.column and said.rows == fact.rows),
                    ("earlier", fact.column.previous is said.column and said.rows == fact.rows),
                ):
                    if is_same:
                        found[f"{name} {zone} {part}"] = 1
    if held and rival:
        found["same column"], found["same rows"] = held.column is rival.column, held.rows == rival.rows
        found["same unit"] = held.column.unit == rival.column.unit
        found["other period"] = held.column is rival.column.previous or rival.column is held.column.previous
        found["in time"] = any(row.axis.in_time for row in held.rows if row not in rival.rows)
        for part in ("row", "field"):
            found[f"{part} lead"] = found.get(f"rival {part} weight", 0) - found.get(f"held {part} weight", 0)
    return found


def of_tie(name: str, tie: Tie) -> Evidence:
    if not tie.level:
        return {}
    values = {"weight": tie.weight, "level": tie.level, "gap": tie.gap, "fit": tie.reference.fit}
    values |= {"things": len(tie.reference.things), tie.reference.how: 1}
    return {f"{name} {part}": value for part, value in values.items()}


def decades(first: float, second: float) -> float:
    """How many powers of ten lie between two sizes."""
    return abs(math.log10(abs(first)) - math.log10(abs(second))) if first and second else 9
