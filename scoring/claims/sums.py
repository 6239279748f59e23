"""Worked-out figures: the differences, sums, shares, changes and ratios that a figure may be."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice
from operator import itemgetter

from explain_eval.scoring.claims.bases import Bases, are_alike, beside, in_unit_of
from explain_eval.scoring.claims.facts import Column, Fact, Facts
from explain_eval.scoring.claims.keys import Unit
from explain_eval.scoring.claims.ranking import Tried
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.sizes import RATIOS, Size
from explain_eval.scoring.claims.subject import LOOSE, Subject
from explain_eval.scoring.reading.figures import Figure

_SHARE, _UNKNOWN = Unit("share", 100.0, True), Unit()
_CUES = {
    "difference": {"change", "compare", "gap", "sign", "than", "by", "after"},
    "change": {"change", "compare", "than", "by", "sign"},
    "sum": {"total", "together", "after", "before"},
    "share": {"share", "of", "times"},
    "ratio": {"per", "mean", "slash", "times"},
    "product": {"total", "at", "per"},
    "rest": {"gap", "not"},
}
_MOST_FACTS, _MOST_PAIRS = 5, 14
_MOST_USUAL = 5_000


def plain_sum(subject: Subject, size: Size, described: Sequence[Fact]) -> Meaning | None:
    """The commonest sums, on the facts at hand.

    One that gives the figure to enough digits leaves no doubt.
    """
    scene, figure = subject.scene, size.figure
    said = [
        each.fact
        for at in scene.figures_near(subject.start)[:3]
        if (each := scene.said.get(at)) and each.fact and each.fact.column.peers
    ]
    cues, tries = _cues(subject, figure), 0
    for fact in dict.fromkeys((*said[:2], *described[:1])):
        column = fact.column
        if (
            any(
                row.is_item and subject.level_of(row.axis) > LOOSE and not subject.strength.get(row, 0) > 1.4
                for row in fact.rows
            )
            or not column.peers
        ):
            continue
        bases = [
            beside(fact, column.previous) if column.previous else None,
            *(each for each in said if each is not fact and each.column.previous is not column),
        ]
        bases += [
            peer.at(fact.rows) for peer in column.peers[:20] if "target" in peer.traits and peer is not column
        ]
        bases += [fact.along(place, row.axis.total) for place, row in enumerate(fact.rows) if row.is_item]
        for base in filter(None, bases):
            for how, value, unit in _sums(fact, base, size):
                tries += 1 if how in cues else 2
                is_sure = size.digits - math.log10(tries) > (0.3 if how in cues else 1)
                if is_sure and size.agrees(value, unit) and not (figure.signed and figure.value * value < 0):
                    return Meaning(how, fact, base, value)
    return None


def sums_of(subject: Subject, size: Size) -> tuple[list[Tried], list[Fact]]:
    """The sums on the facts that the words describe, and those facts."""
    scene, figure = subject.scene, size.figure
    bases, cues = Bases(subject), _cues(subject, figure)
    wanted = "share" if figure.kind == "share" or figure.kind in RATIOS else figure.kind

    def fit(column: Column) -> float:
        if wanted == "share":
            return -1.0 * (column.unit.kind == "share") - 1.0 * ("change" in column.traits)
        return 0.5 * size.prior(column.unit) - 1.0 * ("change" in column.traits)

    facts = subject.best_facts(scene.facts.measures, fit, 4)[:6]
    scores = {fact: subject.of(fact) + fit(fact.column) for fact in (*facts, *bases.said)}
    for place, fact in enumerate(bases.said):
        scores[fact] += 2.0 / (1 + place)
    for said in scene.parallels(subject.start):
        cues[said.how] = cues.get(said.how, 0) + 1
        scores |= {
            fact: score + 1.5
            for fact, score in scores.items()
            if said.fact and said.fact.column is fact.column
        }
    if (together := _together(subject, facts)) is not None:
        scores[together] = scores[facts[0]]
    pairs = [
        (score + bases.score(fact, base, standing), fact, base, standing)
        for fact, score in nlargest(_MOST_FACTS, scores.items(), key=itemgetter(1))
        for base, standing in bases.of(fact).items()
        if next(_sums(fact, base, size), None)
    ]
    pairs = nlargest(_MOST_PAIRS, pairs, key=itemgetter(0))
    guessed = len(pairs)
    # A usual sum may be meant though the words name neither of its facts, as the ends of a range do not.
    usual = nlargest(6, usual_pairs(scene.facts, size), key=lambda pair: subject.of(pair[0]))
    pairs += [
        (subject.of(fact) + fit(fact.column) + bases.score(fact, base, standing), fact, base, standing)
        for fact, base, standing in usual
    ]
    tried: list[Tried] = []
    seen = set()
    for number, (score, fact, base, standing) in enumerate(pairs):
        for how, value, unit in _sums(fact, base, size) if (fact, base) not in seen else ():
            holds = size.agrees(value, unit) and not (figure.signed and figure.value * value < 0)
            if holds or number < guessed:
                whole = score + cues.get(how, 0) + _SUITED.get((how, standing), -1.0)
                marks = (standing,), (size.fit(unit)[0],), ("cue", cues.get(how), standing)
                tried.append((Meaning(how, fact, base, value, whole, marks, number >= guessed), holds))
        seen.add((fact, base))
    for fact, score in scores.items():
        unit = fact.column.unit
        if unit.kind == "share" and wanted == "share":
            rest = 100 / unit.size - fact.value
            tried.append(
                (Meaning("rest", fact, None, rest, score - 2 + cues.get("rest", 0)), size.agrees(rest, unit))
            )
        if fact is together and size.fit(unit)[1]:
            tried.append(
                (
                    Meaning("listed", fact, None, fact.value, score + cues.get("sum", 0)),
                    size.agrees(fact.value, unit),
                )
            )
    return tried, [*scores]


def usual_pairs(facts: Facts, size: Size) -> Iterator[tuple[Fact, Fact, str]]:
    """The pairs of facts in one record, or of a fact and its total, that give the figure."""
    if facts.worked is None:
        facts.worked = sorted(islice(_usual_results(facts), _MOST_USUAL), key=itemgetter(0))
    figure = size.figure
    scale = 0.01 if figure.kind in RATIOS else figure.unit_size
    first, last = (bisect_left(facts.worked, end / scale, key=itemgetter(0)) for end in (size.low, size.high))
    return iter(dict.fromkeys((fact, base, standing) for _, standing, fact, base in facts.worked[first:last]))


def _usual_results(facts: Facts) -> Iterator[tuple[float, str, Fact, Fact]]:
    for column in facts.measures:
        peers = [
            (peer, "peer")
            for peer in column.peers[:10]
            if peer is not column
            and peer is not column.previous
            and ("previous" in peer.traits) == ("previous" in column.traits)
        ]
        peers += [(column.previous, "previous")] if column.previous else []
        for fact in islice((*column.sums.values(), *islice(column.cells.values(), 30)), 32):
            size = plain(fact)
            others = [(peer.at(fact.rows), standing) for peer, standing in peers]
            for place, row in enumerate(fact.rows):
                others += [
                    (fact.along(place, row.axis.total), "total"),
                    (fact.along(place, row.before) if row.before else None, "before"),
                ]
            for base, standing in others:
                if base and base is not fact and (other := plain(base)):
                    yield 100 * size / other, standing, fact, base
                    if standing == "peer":
                        yield size / other, standing, fact, base
                    if standing != "total" and other / 3 < size < other * 3:
                        yield abs(size - other), standing, fact, base
                        yield 100 * abs(size - other) / other, standing, fact, base


# The sums that are usual with each kind of base.
_SUITED = {
    (how, standing): 0.5
    for how in ("difference", "change")
    for standing in ("previous", "before", "first", "target", "pair")
}
_SUITED |= {
    ("share", "total"): 0.8,
    ("share", "target"): 0.3,
    ("share", "peer"): 0.3,
    ("share", "named"): 0.3,
    ("share", "said"): 0.0,
}
_SUITED |= {
    (how, standing): 0.0 for how in ("difference", "ratio") for standing in ("peer", "said", "named", "row")
}


def _cues(subject: Subject, figure: Figure) -> dict[str, float]:
    """How strongly the words beside a figure say that it is each kind of sum."""
    passage, at = subject.scene.passage, subject.start
    sentence = passage.sentence_of[at]
    beside = {passage.role_beside(at, -1), passage.role_beside(at, 1)}
    phrase = {
        passage.roles[place] for place in passage.near(at, 7) if passage.phrases[place] == passage.phrases[at]
    }
    if sentence.header:
        cell, edges = bisect_right(sentence.cells, at), [*sentence.header.cells, sentence.header.stop]
        beside |= set(passage.roles[edges[cell - 1] : edges[cell]]) if 0 < cell < len(edges) else set()
    beside |= {"change"} if figure.signed else set()
    if passage.role_beside(at, -1) in ("to", "from", "of"):
        beside, phrase = (
            beside - {"of"} | {passage.role_beside(at, 1)},
            phrase - {"change"} if "of" not in beside else phrase,
        )
    return {how: 2.0 if roles & beside else 1.0 for how, roles in _CUES.items() if roles & (beside | phrase)}


def _together(subject: Subject, facts: Sequence[Fact]) -> Fact | None:
    """The sum of the fields that the claim lists, as in "fuel and tolls came to $90"."""
    if not facts:
        return None
    first, roles = facts[0], subject.scene.passage.roles
    parts = [
        part
        for peer in first.column.peers[:30]
        if peer.unit == first.column.unit and (part := peer.at(first.rows)) and part is not first
        if (tie := subject.apart(part, first)).level > LOOSE and tie.reference.fit > 0.55
        if "and" in roles[slice(*sorted((tie.reference.start, subject.apart(first, part).reference.start)))]
    ]
    return (
        Fact(first.column, first.rows, first.value + sum(part.value for part in parts), "", [first, *parts])
        if parts
        else None
    )


def _sums(fact: Fact, base: Fact, size: Size) -> Iterator[tuple[str, float, Unit]]:
    unit, other, kind = fact.column.unit, base.column.unit, size.figure.kind
    is_ratio = kind == "share" or kind in RATIOS
    if alike := are_alike(unit, other):
        value = in_unit_of(fact, base)
        if (
            size.fit(unit)[1]
            and kind not in RATIOS
            and (kind != "share" or unit.kind == "share")
            and fact.value != 2 * value
            and (0 < abs(value) < 200 * abs(fact.value) and abs(fact.value) < 200 * abs(value))
        ):
            yield "difference", fact.value - value, unit
            if base.column is not fact.column.previous:
                yield "sum", fact.value + value, unit
        if value and is_ratio and abs(fact.value / value) < (3 if kind in ("share", "fraction") else 1000):
            yield "share", fact.value / value, _SHARE
        if value and kind in ("share", "fraction") and 0.01 < abs(fact.value / value) < 20:
            yield "change", (fact.value - value) / abs(value), _SHARE
        # As wins are of wins and losses.
        is_twin = fact.rows == base.rows and "previous" not in fact.column.traits | base.column.traits
        if kind == "share" and is_twin and unit.kind == "number" and fact.value > 0 < value:
            yield "part", fact.value / (fact.value + value), _SHARE
    if base.value not in (0, 1) and fact.column is not base.column and not (is_ratio and alike):
        result = _SHARE if is_ratio else unit._replace(size=1.0) if unit.kind == "money" else _UNKNOWN
        if other.kind != "share":
            yield "ratio", plain(fact) / plain(base), result
        if not is_ratio and not (
            {unit.kind, other.kind} <= {"money"}
            or ("money" in fact.column.traits and "money" in base.column.traits)
        ):
            yield "product", plain(fact) * plain(base) / (100 if other.kind == "share" else 1), result


def plain(fact: Fact) -> float:
    """Its size as a reply would write it: dollars for cents, and percent for a fraction."""
    unit = fact.column.unit
    size: float = abs(fact.value) * (unit.size if unit.kind in ("money", "share", "number") else 1)
    return size
