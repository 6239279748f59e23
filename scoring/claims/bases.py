"""What a fact can be measured against: its last period, its target, its total, or something that
the text names.
"""

from collections.abc import Iterator

from explain_eval.scoring.claims.facts import NOT_NUMBERS, Column, Fact
from explain_eval.scoring.claims.keys import Unit
from explain_eval.scoring.claims.subject import Subject

# How usual each kind of base is.
_USUAL = {
    "previous": 0.0,
    "before": 0.0,
    "target": -0.3,
    "total": -0.3,
    "pair": -0.3,
    "said": -0.5,
    "first": -0.8,
}
_USUAL |= {"peer": -1.0, "row": -1.0, "named": -1.2, "mean": -1.5, "later": -1.5, "other": -2.5}


class Bases:
    """The bases of one claim. `subject` scores how strongly the text names each."""

    def __init__(self, claim: Subject) -> None:
        scene, at = claim.scene, claim.start
        self._claim, self.subject = claim, claim.base
        start = scene.passage.sentence_of[at].start
        places = [*scene.figures_near(at), *scene.figures_within(start - 30, start)[::-1]]
        meanings = (scene.said[place] for place in places if place in scene.said)
        facts = (fact for each in meanings for fact in (each.fact, each.base) if fact)
        self.said = [fact for fact in dict.fromkeys(facts) if fact.column.unit.kind not in NOT_NUMBERS][:4]
        self._named = [
            column
            for subject, most in ((self.subject, 2), (claim, 3))
            for column in sorted(
                (each for each in subject.strength if type(each) is Column and each.peers),
                key=subject.strength.__getitem__,
                reverse=True,
            )[:most]
        ]

    def of(self, fact: Fact) -> dict[Fact, str]:
        """Each base, with how it stands to the fact."""
        found: dict[Fact, str] = {}
        for how, base in self._related(fact):
            if (
                base
                and base is not fact
                and base not in found
                and not (base.path and base.column.unit.kind == "count")
            ):
                found[base] = how
        return found

    def score(self, fact: Fact, base: Fact, standing: str) -> float:
        """How strongly the text names what sets the base apart from the fact."""
        named = max(self.subject.apart(base, fact).weight, 0.4 * self._claim.apart(base, fact).weight)
        return named + _USUAL[standing] + 0.7 * (base in self.said)

    def _related(self, fact: Fact) -> Iterator[tuple[str, Fact | None]]:
        column, rows = fact.column, fact.rows
        if column.previous:
            yield "previous", beside(fact, column.previous)
        for place, row in enumerate(rows):
            axis = row.axis
            if row.before:
                yield "before", fact.along(place, row.before)
                yield "first", fact.along(place, axis.rows[0])
            if row is not axis.total:
                yield "total", fact.along(place, axis.total)
            if axis.mean in self.subject.strength or axis.mean in self._claim.strength:
                yield "mean", fact.along(place, axis.mean)
            for subject in (self.subject, self._claim):
                for other in subject.best_rows(axis)[:3]:
                    if (
                        (other in subject.strength or len(axis.rows) == 2)
                        and row not in other.parts
                        and other not in row.parts
                    ):
                        is_later = axis.in_time and other.is_item and row.is_item and other.place > row.place
                        yield (
                            "later" if is_later else "pair" if len(axis.rows) == 2 else "row",
                            fact.along(place, other),
                        )
        peers = [peer for peer in column.peers[:30] if peer is not column]
        for peer in peers:
            if len(peers) <= 8 or peer.traits & {"target", "total"}:
                yield _standing(column, peer, "peer"), peer.at(rows)
        for named in self._named:
            yield (
                _standing(column, named, "peer" if named.axes == column.axes else "named"),
                beside(fact, named),
            )
        for said in self.said:
            if said.column.axes == column.axes and said.column is not column:
                yield _standing(column, said.column, "peer"), said.column.at(rows)
            yield _standing(column, said.column, "said"), said
        for whole in self._claim.scene.facts.wholes:
            yield _standing(column, whole, "other"), beside(fact, whole)


def beside(fact: Fact, column: Column) -> Fact | None:
    """Another field's value at the same rows, or in total where it has other axes."""
    rows = {row.axis: row for row in fact.rows}
    return column.at(tuple([rows.get(axis, axis.total) for axis in column.axes]))


def are_alike(first: Unit, second: Unit) -> bool:
    """Whether two numbers could be in one kind of unit, and so be added or compared."""
    if first.kind == second.kind:
        return True
    guess, other = (first, second) if first.kind == "number" else (second, first)
    return guess.kind == "number" and not guess.sure and other.kind != "share"


def in_unit_of(fact: Fact, base: Fact) -> float:
    unit, other = fact.column.unit, base.column.unit
    value: float = base.value * other.size / unit.size if unit.kind == other.kind else base.value
    return value


def _standing(column: Column, other: Column, otherwise: str) -> str:
    if other.previous is column or not (column.traits - other.traits).isdisjoint(("previous", "target")):
        return "later"
    if "target" in other.traits - column.traits:
        return "target"
    return "total" if "total" in other.traits - column.traits else otherwise


def counterpart(fact: Fact, base: Fact, cell: Fact, place: int) -> Fact | None:
    """What stands to `cell` as `base` does to `fact`, where the two facts differ along the axis at
    `place`.
    """
    row = fact.rows[place]
    if base.column is fact.column and base.rows[place] is row.before:
        return cell.along(place, before) if (before := cell.rows[place].before) else None
    if row in base.rows:
        return base.along(base.rows.index(row), cell.rows[place])
    return base
