"""Settling a word such as "rose", "more" or "loss": which two values it orders, and whether it has
them right.
"""

from collections.abc import Iterator
from itertools import pairwise

from explain_eval.scoring.claims.assertions import OrderClaim, RankClaim
from explain_eval.scoring.claims.bases import Bases, are_alike, in_unit_of
from explain_eval.scoring.claims.evidence import Evidence, Ruling, decades, of_contest, of_setting, of_tie
from explain_eval.scoring.claims.facts import Column
from explain_eval.scoring.claims.features import Feature
from explain_eval.scoring.claims.ranking import Ranking, Tried
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.sizes import Size
from explain_eval.scoring.claims.subject import Subject
from explain_eval.scoring.reading.figures import Figure

_FILLERS = ("filler", "inside", "the", "by", "of", "open", "colon", "gap", "than")
# A first guess that holds needs no ranking, if it scores this well and leads by this much.
_PLAIN, _CLEAR = 4.0, 2.5
_LINKING = {"go", "gone", "went", "come", "get", "yet", "any", "longer", "always"}
_SUITED = {"change": {"previous": 1.5, "before": 1.5, "first": 1.0, "pair": 0.5}, "compare": {"target": 0.5}}


def rule_on_order(scene: Scene, claim: OrderClaim) -> Ruling:
    passage, at = scene.passage, claim.at
    subject = Subject(scene, at, passage.end_of(at))
    clause = (place for place in scene.figures_near(at, 14) if passage.clauses[place] == passage.clauses[at])
    if any(
        place in scene.said and scene.said[place].how in ("count above", "count below") for place in clause
    ):
        return Ruling()  # In "three of them rose", it was settled with the count.
    order = _Order(subject, claim)
    tried = [*order.of_data(), *order.as_written()]
    fault = "wrong_sign" if claim.kind == "sign" else "wrong_direction"
    return choose(subject, claim, tried, fault, "order", order.evidence)


def choose(
    subject: Subject,
    claim: OrderClaim | RankClaim,
    tried: list[Tried],
    fault: str,
    family: str,
    evidence: Evidence,
) -> Ruling:
    """A claim is in doubt unless it is more likely to hold than to fail."""
    scene = subject.scene
    best, worst = (
        max(
            (meaning for meaning, holds in tried if holds == truth), default=None, key=lambda each: each.score
        )
        for truth in (True, False)
    )
    if claim.at not in scene.thorough and (
        not worst or (best and best.score > max(_PLAIN, worst.score + _CLEAR))
    ):
        return Ruling(best if best and best.score > _PLAIN else None)
    is_field = any(each.kind == "word" and each.how == "same" for each in scene.at.get(claim.at, ()))
    form = [
        ("word", scene.passage.words[claim.at]),
        ("kind", claim.kind),
        ("rank", min(3, getattr(claim, "rank", 0))),
        ("field", is_field),
    ]
    ranking = Ranking(
        subject, "next" if claim.kind == "next" else family if family != "order" else claim.kind, tried, form
    )
    held = ranking.held and ranking.held.meaning
    if (
        not (ranking.rival and (rival := ranking.rival.meaning))
        or ranking.rival.odds < -3
        or ranking.holds > 0.8
    ):
        return Ruling(held if ranking.holds > 0.6 else None, ranking=ranking)
    evidence = (
        evidence
        | ranking.evidence()
        | of_setting(subject)
        | of_contest(subject, held and held.fact, rival.fact)
    )
    evidence |= {
        f"kind {claim.kind}": 1,
        f"word {scene.passage.words[claim.at]}": 1,
        "of merit": claim.of_merit,
        "sign": claim.sign,
    }
    evidence |= {
        "is field": is_field,
        "negated": is_negated(scene, claim.at),
        "best": rival.score + 10,
        f"rival {rival.how}": 1,
    }
    evidence["lead"] = rival.score - held.score if held else 20
    if held:
        evidence |= {
            f"held {held.how}": 1,
            "same fact": held.fact is rival.fact,
            "same base": held.base is rival.base,
        }
    if rival.fact:
        evidence["rate of no rate"] = evidence.get("is rate", 0) and not is_rate_field(rival.fact.column)
        evidence |= of_tie("its row", subject.apart(rival.fact, None, True)) | of_tie(
            "its field", subject.apart(rival.fact, None, False)
        )
    if rival.fact and rival.base:
        evidence["base column"] = (rival.base.column is rival.fact.column) + 2 * (
            rival.base.column is rival.fact.column.previous
        )
        evidence["base apart"] = decades(rival.fact.value, in_unit_of(rival.fact, rival.base))
        evidence |= {
            "base target": "target" in rival.base.column.traits,
            "base said": scene.times_said[rival.base],
        }
        evidence |= of_tie("base", subject.base.apart(rival.base, rival.fact))
        evidence |= of_tie("base as subject", subject.apart(rival.base, rival.fact))
    return Ruling(held if ranking.holds > 0.6 else None, rival, fault, family, evidence, ranking=ranking)


def is_negated(scene: Scene, at: int) -> bool:
    passage = scene.passage
    before = passage.beside(at, -1, ("filler", "inside", "the", "be", "we", "it"))
    if before is not None and passage.roles[before] == "" and passage.words[before] in _LINKING:
        before = passage.beside(before, -1)
    return before is not None and passage.roles[before] == "not"


def ways_of(scene: Scene, claim: OrderClaim | RankClaim, column: Column) -> Iterator[tuple[int, float]]:
    """Better may be more or less. Each comes with how unlikely it is for this field."""
    if not claim.of_merit:
        yield 1, 0.0
        if claim.kind == "change" and not {"rank", "position", "pos"}.isdisjoint(column.own_words):
            yield -1, 0.0  # To fall in a ranking is to get a higher number.
        return
    is_timed = column.unit.kind == "duration"
    usual = (
        -1
        if "unwanted" in column.traits
        or (is_timed and (column.unit.size < 60 or "duration" in scene.passage.meanings[claim.at].topics))
        else 1
    )
    yield usual, 0.0
    if claim.kind not in ("place", "ordinal", "next"):
        yield -usual, -3.0 if "unwanted" in column.traits or "profit" in column.traits else -1.5
    elif usual < 0:  # It may be second for its cost either way.
        yield 1, 0.0


def way_marks(claim: OrderClaim | RankClaim, column: Column, way: int, odds: float) -> Iterator[Feature]:
    """From these the weights learn of which fields less is better."""
    yield "way", odds
    if claim.of_merit:
        yield "merit", way, column.unit.kind, "target" in column.traits
        yield from (("merit", way, word) for word in column.own_words[:3])


def speaks_of_rate(scene: Scene, at: int) -> bool:
    passage = scene.passage
    return any(
        passage.roles[place] in ("per", "mean") or "rate" in passage.meanings[place].topics
        for place in passage.near(at, 5)
        if passage.phrases[place] == passage.phrases[at]
    )


def is_rate_field(column: Column) -> bool:
    return column.unit.kind == "share" or not column.traits.isdisjoint(("rate", "mean", "level"))


class _Order:
    def __init__(self, subject: Subject, claim: OrderClaim) -> None:
        self._scene = scene = subject.scene
        self._subject, self._claim = subject, claim
        passage, at, last = scene.passage, claim.at, subject.stop - 1
        self._sign = claim.sign * (-1 if is_negated(scene, at) else 1)
        figures = [
            place
            for place in scene.figures_near(at, 14)
            if passage.clauses[place] == passage.clauses[at] or place < at
        ]
        after, before = passage.beside(last, 1, _FILLERS), passage.beside(at, -1, ("filler", "inside"))
        if before is not None and passage.roles[before] == "":  # "Five points higher"
            before = passage.beside(before, -1)
        # The 7% of "fell 7%" shows which two values are meant, though not which way round.
        amounts = [place for place in (before, after) if place in figures and scene.bases[place] < 0]
        amounts += [place for place in figures if place > at and passage.role_beside(place, -1) == "by"][:1]
        self._given: dict[object, float] = {}
        for place in figures[::-1]:
            if (said := scene.said.get(place)) and said.fact:
                is_own = passage.phrases[place] == passage.phrases[at]
                if said.base and said.how in ("difference", "change", "share"):
                    self._given[said.fact, said.base] = self._given[said.base, said.fact] = (
                        7.0 if place in amounts else 2.0 if is_own else 1.0
                    )
                elif said.how == "cell" and scene.bases[place] >= at:
                    self._given[None, said.fact] = 4.0 if place - at < 9 else 1.5
                elif said.how == "cell":
                    is_result = place > at and passage.role_beside(place, -1) in ("to", "at") and is_own
                    is_last = (
                        place < at and not scene.figures_within(place + 1, at - 2) and scene.bases[place] < 0
                    )
                    is_last = is_last and not any(
                        scene.owners[each] != place for each in scene.within(place + 1, at)
                    )
                    self._given[said.fact] = (
                        5.0 if place in amounts else 4.0 if is_result else 3.0 if is_last else 1.0
                    )
        self._amounts = {
            scene.said[place].fact
            for place in amounts
            if place in scene.said and scene.said[place].how == "cell"
        }
        self._amount_places = amounts
        self._figures, self._after = figures, after
        self.evidence: Evidence = {
            "amounts": len(amounts),
            "amount said": sum(place in scene.said for place in amounts),
        }
        self.evidence["given"] = max(self._given.values(), default=0)
        self.evidence["counted"] = any(
            isinstance(each := passage.mentions[place], Figure) and each.in_words and each.kind == "number"
            for place in figures
            if place < at
        )

    def of_data(self) -> Iterator[Tried]:
        scene, subject, claim, given, sign = self._scene, self._subject, self._claim, self._given, self._sign
        bases = Bases(subject)
        facts = [*subject.best_facts(scene.facts.measures, lambda column: 0.0, 3)[:4], *bases.said]
        mark = scene.passage.mentions.get(self._after or -1)
        topics = scene.passage.meanings[claim.at].topics
        self.evidence["is rate"] = is_rate = speaks_of_rate(scene, claim.at)
        for fact in dict.fromkeys(facts):
            column, score = fact.column, subject.of(fact) + given.get(fact, 0.0)
            own = next((column.signs[topic] for topic in topics if topic in column.signs), 0)
            # Any value above 0 would bear out "rose", so only a change, or a value that can be negative, may.
            if (
                own
                or (sign and not column.signs and column.traits & {"signed", "change"})
                or (sign < 0 and claim.kind == "sign" and "profit" in column.traits)
            ):
                prior = (
                    3.0
                    if fact in self._amounts or own
                    else 1.0
                    if "change" in column.traits or claim.kind == "sign"
                    else -2.0
                )
                for way, odds in ways_of(scene, claim, column):
                    said = own * (-1 if is_negated(scene, claim.at) else 1) or sign * way
                    marks: tuple[Feature, ...] = (("prior", prior), ("way", odds), ("given", given.get(fact)))
                    yield (
                        Meaning("sign", fact, None, fact.value, score + prior + odds, marks),
                        fact.value * said > 0,
                    )
            if claim.kind == "sign" or not sign or fact in self._amounts:
                continue
            if claim.kind == "compare" and isinstance(mark, Figure) and self._after not in scene.said:
                size = Size(mark, scene.facts)
                for factor in size.fit(column.unit)[1][:1]:
                    holds = (fact.value * factor - mark.value) * sign >= 0 or (
                        mark.value > 0 > fact.value and (-fact.value * factor - mark.value) * sign >= 0
                    )
                    yield Meaning("mark", fact, None, fact.value, score + size.prior(column.unit) + 1), holds
            for base, standing in bases.of(fact).items():
                if not are_alike(column.unit, base.column.unit) or (
                    standing == "later" and claim.kind == "change"
                ):
                    continue
                both = score + bases.score(fact, base, standing) + _SUITED[claim.kind].get(standing, 0.0)
                both += given.get((fact, base), 0.0) + given.get((None, base), 0.0)
                both -= (
                    2 * min(1.5, decades(fact.value, in_unit_of(fact, base)))
                    + (column.unit.kind != base.column.unit.kind)
                    + 2 * (standing == "total")
                )
                gap = fact.value - in_unit_of(fact, base)
                # Two decimals that are the same may differ in the digits that were rounded off.
                is_level_enough = (
                    sign != claim.sign or claim.of_merit or (claim.kind == "compare" and fact.value % 1 > 0)
                )
                if gap == 0 and fact.column is not base.column and (fact.parts or base.parts):
                    continue  # A total, and the same total as the data states it.
                if (
                    fact.value < 0 > base.value
                    and "outgoing" in column.traits
                    and not column.traits & {"change", "profit"}
                ):
                    gap = -gap  # A larger outflow is lower.
                for way, odds in ways_of(scene, claim, column):
                    marks = (
                        (standing,),
                        *way_marks(claim, column, way, odds),
                        ("rate", is_rate, is_rate_field(column)),
                        ("given", given.get(fact)),
                        ("both", given.get((fact, base))),
                        ("base", given.get((None, base))),
                    )
                    yield (
                        Meaning("order", fact, base, gap, both + odds, marks),
                        gap * sign * way > 0 or (gap == 0 and is_level_enough),
                    )

    def as_written(self) -> Iterator[Tried]:
        """ "Rose from 5 to 9" needs no data."""
        scene, passage, claim = self._scene, self._scene.passage, self._claim
        figures, start = sorted(self._figures), passage.sentence_of[claim.at].start
        if passage.words[start] in ("that", "this", "it", "that's"):
            figures = [*scene.figures_within(start - 8, start)[-1:], *figures]
        figures = [at for at in figures if at not in self._amount_places]
        for first, second in pairwise(figures) if self._sign and not claim.of_merit else ():
            a, b = passage.mentions[first], passage.mentions[second]
            if (
                isinstance(a, Figure)
                and isinstance(b, Figure)
                and a.kind == b.kind
                and a.value != b.value
                and second > claim.at
            ):
                joints = passage.role_beside(first, -1), passage.role_beside(second, -1)
                if (
                    joints in (("from", "to"), ("to", "from"))
                    and 0 < first - claim.at < 7
                    and claim.kind == "change"
                    and not any(
                        scene.role_of(place) in ("strange", "change", "comma", "range", "figure")
                        for place in range(claim.at + 1, first)
                        if place not in self._amount_places
                    )
                ):
                    old, new = (a, b) if joints[0] == "from" else (b, a)
                    yield (
                        Meaning("written", None, None, (old.value, new.value), 16.0, (joints,)),
                        (new.value - old.value) * self._sign > 0,
                    )
                elif claim.kind == "compare" and first > claim.at and joints[1] == "than":
                    # As in "cheaper than Lyon, at $5 against $9".
                    yield (
                        Meaning("written", None, None, (b.value, a.value), 10.0, (("against", joints[0]),)),
                        (a.value - b.value) * self._sign > 0,
                    )
                elif first < claim.at and scene.bases[second] >= claim.at and decades(a.value, b.value) < 0.4:
                    yield (
                        Meaning(
                            "written",
                            None,
                            None,
                            (b.value, a.value),
                            6.0,
                            (
                                ("base", scene.bases[first] >= 0),
                                ("gaps", min(4, (claim.at - first) // 3), min(4, (second - claim.at) // 3)),
                            ),
                        ),
                        (a.value - b.value) * self._sign > 0,
                    )
