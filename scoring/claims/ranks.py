"""Settling a word such as "highest" or "second", and the ends of a range."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice

from explain_eval.scoring.claims.assertions import RankClaim
from explain_eval.scoring.claims.evidence import Ruling
from explain_eval.scoring.claims.keys import Unit
from explain_eval.scoring.claims.orders import choose
from explain_eval.scoring.claims.ranking import Tried
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.series import Orderings, value_of
from explain_eval.scoring.claims.sizes import Size
from explain_eval.scoring.claims.subject import Subject
from explain_eval.scoring.claims.sums import usual_pairs

_CLOSED = "other end", True, True


def rule_on_rank(scene: Scene, claim: RankClaim) -> Ruling:
    subject = Subject(scene, claim.at, scene.passage.end_of(claim.at))
    orderings = Orderings(subject, claim)
    if claim.figure is None or claim.figure not in scene.sizes:
        return choose(
            subject,
            claim,
            list(_of_rows(subject, claim, orderings)),
            "wrong_rank",
            "rank",
            orderings.evidence,
        )
    size, said = scene.sizes[claim.figure], scene.said.get(claim.figure)
    evidence = {"digits": size.digits, f"hedge {size.figure.hedge}": 1, f"said {said and said.how}": 1}
    evidence["is a value"] = any(fact.path for fact in size.matches())
    tried = list(_of_figure(subject, claim, orderings, size))
    # Two figures are hardly both ends of one series by chance.
    best = max(tried, default=None, key=lambda each: each[0].score + 3 * each[1])
    if best and best[1] and _CLOSED in best[0].marks and size.digits > 1 and claim.at not in scene.thorough:
        return Ruling(best[0])
    return choose(subject, claim, tried, "wrong_range", "range", orderings.evidence | evidence)


def _of_figure(subject: Subject, claim: RankClaim, orderings: Orderings, size: Size) -> Iterator[Tried]:
    """The figure is said to be the greatest or the least of some values. A range's other end tells which."""
    scene = subject.scene
    other = None if claim.other_end is None else scene.sizes.get(claim.other_end)
    matches = [
        fact
        for fact in size.matches()
        if fact.column.peers and (fact.value * size.figure.value >= 0 or not size.figure.signed)
    ]
    columns = [column for column in scene.facts.measures if column.axes and size.fit(column.unit)[1]]
    described = subject.best_facts(columns, lambda column: size.prior(column.unit), 3)
    # A worked-out end, such as a rate, is ranked among the like results for the other rows.
    worked = [each[:2] for end in (size, other) if end for each in islice(usual_pairs(scene.facts, end), 40)]
    pairs = {(fact.column, base.column) for fact, base in worked}
    is_stated = any(size.figure.kind != "share" or fact.column.unit.kind == "share" for fact in matches)
    operands = {fact.column: fact for fact, _ in worked if not (fact.parts or is_stated)}
    facts = [
        *nlargest(10, matches, key=subject.of),
        *(
            nlargest(4, (fact for fact in other.matches() if fact.column.peers), key=subject.of)
            if other
            else ()
        ),
        *(fact.column.ends()[0] if fact.parts else fact for fact in described),
        *operands.values(),
    ]
    for fact in dict.fromkeys(facts):
        unit, is_given = fact.column.unit, fact in matches
        score = subject.of(fact) + size.prior(unit) + min(size.digits, 3) * is_given
        if is_given and fact.column.traits & {"highest", "lowest"} and not fact.rows:
            yield Meaning("stated", fact, None, 1, score + 2), True
        for prior, how, series, base in orderings.series(
            fact, orderings.bases if fact.column in operands else None
        ):
            is_pair = bool(base and (fact.column, base.column) in pairs)
            if len(series) < 2 or not (is_pair if base else size.fit(unit)[1]):
                continue
            for way, odds in orderings.ways(fact, series, how, series[0][0]):
                (value, holder), (far, _) = (
                    (series[-1], series[0]) if claim.sign * way > 0 else (series[0], series[-1])
                )
                holds = _is_value(size, value, how, unit) or (
                    not (base or is_given) and size.is_near(value, unit)
                )
                is_closed = bool(other and _is_value(other, far, how, unit))
                marks = (
                    ("is given", is_given),
                    ("other end", bool(other), is_closed),
                    *orderings.marks(fact, base, prior, (way, odds), is_pair, series),
                )
                yield (
                    Meaning(
                        f"end{how[4:]}",
                        holder,
                        None,
                        value,
                        score + prior + odds + 4 * is_closed + 3 * is_pair,
                        marks,
                    ),
                    holds,
                )


def _is_value(size: Size, value: float, how: str, unit: Unit) -> bool:
    if how != "rank by ratio":
        return size.agrees(value, unit)
    results = (
        (100 * value, 100 * value - 100)
        if size.figure.kind == "share"
        else (value * size.figure.unit_size, value * unit.size)
    )
    return any(size.low <= abs(result) <= size.high for result in results)


def _of_rows(subject: Subject, claim: RankClaim, orderings: Orderings) -> Iterator[Tried]:
    """A row, or a field, is said to have a rank among its like.

    A meaning's `base` is the fact that truly has the rank, and its `value` the rank of its own fact.
    """
    scene, passage = subject.scene, subject.scene.passage
    given: dict[object, float] = {}
    for place in scene.figures_near(claim.at, 14)[::-1]:
        if (said := scene.said.get(place)) and said.fact:
            is_own = passage.clauses[place] == passage.clauses[claim.at] and not scene.figures_within(
                min(place, claim.at) + 1, max(place, claim.at)
            )
            given[said.fact.column, said.base and said.base.column] = 2.5 if is_own else 1.0
            given[said.fact] = 1.0 * is_own
    # "Followed by" and "came second" rank by whatever was ranked before.
    for column in scene.ranked[-1:] if claim.rank > 1 else ():
        given[column] = given.get(column, 0) + (3 if claim.kind != "extreme" else 0.5)
    facts = [
        *subject.best_facts(
            scene.facts.measures, lambda column: 0.5 * bool(column.axes) + given.get((column, None), 0), 5
        )[:8],
        *orderings.bases.said,
    ]
    best: Meaning | None = None
    for number, fact in enumerate(dict.fromkeys(each for each in facts if not each.parts)):
        column, score = fact.column, subject.of(fact) + given.get(fact, 0)
        if ("highest" if claim.sign > 0 else "lowest") in column.traits:
            yield (
                Meaning("stated", fact, None, 1, score - 2 * bool(fact.rows), (("rows", bool(fact.rows)),)),
                True,
            )
        for prior, how, series, base in orderings.series(
            fact, orderings.bases if number < 3 or fact in orderings.bases.said else None
        ):
            value = next(
                (value for value, each in series[:500] if each is fact),
                fact.value if how == "rank" else None,
            )
            if value is None or len(series) < claim.rank:
                continue
            whole = score + prior + given.get((column, base and base.column), 0)
            lower, upper = bisect_left(series, value, key=value_of), bisect_right(series, value, key=value_of)
            for way, odds in orderings.ways(fact, series, how, value):
                from_top = claim.sign * way > 0
                first, last = (
                    (len(series) - upper + 1, len(series) - lower) if from_top else (lower + 1, upper)
                )
                holder = series[-claim.rank if from_top else claim.rank - 1][1]
                marks = orderings.marks(
                    fact, base, prior, (way, odds), given.get((column, base and base.column), 0), series
                )
                meaning = Meaning(how, fact, holder, first, whole + odds, marks)
                if first <= claim.rank <= last and (not best or meaning.score > best.score):
                    best, ranked = meaning, (column, base and base.column)
                yield meaning, first <= claim.rank <= last
                # The row that has the rank may be meant, however little the text says for it.
                if holder is not fact and (holder.column is column or not given.get(fact)):
                    yield (
                        Meaning(
                            how,
                            holder,
                            holder,
                            claim.rank,
                            whole + odds - score + subject.of(holder) - 1,
                            marks,
                            True,
                        ),
                        True,
                    )
    if best:
        scene.ranked.append(ranked)
