"""The sets of values that a fact can be ranked in: its column, its like fields, its changes or its rates."""

from collections.abc import Hashable, Iterator, Sequence
from operator import itemgetter

from explain_eval.scoring.claims.assertions import RankClaim
from explain_eval.scoring.claims.bases import Bases, are_alike, counterpart, in_unit_of
from explain_eval.scoring.claims.evidence import Evidence
from explain_eval.scoring.claims.facts import Fact, Row
from explain_eval.scoring.claims.orders import is_rate_field, speaks_of_rate, way_marks, ways_of
from explain_eval.scoring.claims.subject import AROUND, Subject

Series = Sequence[tuple[float, Fact]]
value_of = itemgetter(0)
_SORTS = ("total", "previous", "target", "so_far", "rate", "level", "change")
# Past this many rows, one field is ranked against another only where the words speak of a rate.
_LONG = 500


class Orderings:
    """The sets of values that one claim may rank a fact in."""

    def __init__(self, subject: Subject, claim: RankClaim) -> None:
        self._scene = scene = subject.scene
        self._subject, self._claim = subject, claim
        passage, at = scene.passage, claim.at
        phrase = [place for place in passage.near(at, 5) if passage.phrases[place] == passage.phrases[at]]
        # "The biggest fall" is the lowest change.
        self._trend = next(
            (passage.meanings[place].sign for place in phrase if passage.roles[place] in ("change", "sign")),
            0,
        )
        self._is_rate = speaks_of_rate(scene, at)
        self.bases = Bases(subject)
        self.evidence: Evidence = {"rank": claim.rank, "trend": self._trend, "is rate": self._is_rate}

    def marks(
        self,
        fact: Fact,
        base: Fact | None,
        prior: float,
        way: tuple[int, float],
        given: float,
        series: Series,
    ) -> tuple[tuple[Hashable, ...], ...]:
        of_peers = series[0][1].column is not series[-1][1].column
        marks: list[tuple[Hashable, ...]] = [
            ("prior", round(prior)),
            *way_marks(self._claim, fact.column, *way),
            ("given", given),
            ("trend", self._trend),
            ("peers", of_peers, bool(fact.rows)),
            ("rate", self._is_rate, is_rate_field(fact.column)),
        ]
        if base:
            tie = max(
                self._subject.apart(base, fact),
                self._subject.base.apart(base, fact),
                key=lambda tie: tie.weight,
            )
            marks += [
                ("base", tie.level),
                ("base joint", tie.joint),
                ("joint", self._subject.apart(fact, base).joint),
                ("units", fact.column.unit.kind, base.column.unit.kind),
                ("smaller", abs(fact.value) <= abs(base.value)),
            ]
            marks += [("against", trait, bool(self._trend)) for trait in base.column.traits]
        return tuple(marks)

    def ways(self, fact: Fact, series: Series, how: str, value: float) -> Iterator[tuple[int, float]]:
        """Of values below 0, the largest may be the lowest."""
        for way, odds in ways_of(self._scene, self._claim, fact.column):
            can_fall = how != "rank" or series[0][0] < 0
            is_negative = value < (1 if how == "rank by ratio" else 0)
            if can_fall and self._trend < 0 and self._claim.figure != self._claim.at:
                yield from ((-way, odds), (way, odds - 2))
            else:
                yield way, odds
                if can_fall and (is_negative or self._claim.of_merit):
                    yield -way, odds - 1.5

    def series(self, fact: Fact, bases: Bases | None) -> Iterator[tuple[float, str, Series, Fact | None]]:
        """Each set of values that the fact may be ranked in, with how likely that is."""
        column, subject = fact.column, self._subject
        plain = -1.5 * bool(self._trend and not column.traits & {"change", "signed"})
        # The fields of a table's row are seldom of one sort.
        is_record = all(len(row.axis.rows) < 3 or row.axis.in_time for row in fact.rows)
        peers = (
            peer
            for peer in column.peers[:40]
            if is_record and peer.unit == column.unit and (peer.traits ^ column.traits).isdisjoint(_SORTS)
        )
        alike = [each for peer in peers if (each := peer.at(fact.rows))]
        if len(alike) > 1 and fact in alike:
            yield (
                -1.0 - 2 * bool(fact.rows),
                "rank",
                sorted(((each.value, each) for each in alike), key=value_of),
                None,
            )
        for place, row in enumerate(fact.rows):
            if not row.is_item or "tally" in column.traits or len(row.axis.rows) < 2:
                continue
            shape = -1.0 * (len(row.axis.rows) == 2 and row.axis.in_time)
            # "On Monday the high is 31" need only be Monday's highest.
            scopes = [
                group
                for group in subject.best_rows(row.axis)
                if group.kind == "subtotal"
                and not group.name
                and row in group.parts
                and subject.strength[group] > 0.5
            ][:2]
            topics = [
                scope
                for scope in scopes
                if any(
                    tie.level >= AROUND and tie.gap < 0 and row in tie.reference.things[:50]
                    for tie in subject.ties.values()
                )
            ]
            for scope in (*scopes, None):
                prior = 0.0 if scope in topics or not topics else -1.0
                yield (
                    shape + plain + prior - 1.0 * (bool(scope) and scope not in topics),
                    "rank",
                    self._along(fact, place, scope, None, ""),
                    None,
                )
            for base, standing in bases.of(fact).items() if bases else ():
                if len(row.axis.rows) > _LONG and standing == "peer" and not self._is_rate:
                    continue
                if standing in ("previous", "before", "target", "peer") or (
                    standing == "pair" and base.rows[place] is row
                ):
                    is_change = standing != "peer"
                    named = 0.5 * self.bases.score(fact, base, standing) + shape
                    named += (1.0 if self._trend else -2.0) if is_change else (0.0 if self._is_rate else -2.0)
                    for how in (
                        ("difference", "ratio") if are_alike(column.unit, base.column.unit) else ("ratio",)
                    ):
                        if len(series := self._along(fact, place, None, base, how)) > 1:
                            yield named, f"rank by {how}", series, base
        if len(fact.rows) > 1 and all(row.is_item for row in fact.rows):
            kept = self._scene.facts.series
            if column not in kept:
                kept[column] = sorted(((each.value, each) for each in column.cells.values()), key=value_of)
            yield plain - 0.5, "rank", kept[column], None

    def _along(self, fact: Fact, place: int, scope: Row | None, base: Fact | None, how: str) -> Series:
        """The values along one axis, in order. They are kept, as a long table is costly to sort."""
        kept, own = self._scene.facts.series, fact.rows[place]
        shift = base and (
            base.column,
            tuple(row is own.before if row in (own, own.before) else row for row in base.rows),
        )
        key = fact.column, fact.rows[:place], fact.rows[place + 1 :], scope, shift, how
        if key not in kept:
            cells = (
                fact.along(place, row) for row in (scope.parts if scope else own.axis.rows) if row.is_item
            )
            values = (
                (_against(cell, counterpart(fact, base, cell, place), how) if base else cell.value, cell)
                for cell in cells
                if cell
            )
            kept[key] = sorted(((value, cell) for value, cell in values if value is not None), key=value_of)
        return kept[key]


def _against(fact: Fact, base: Fact | None, how: str) -> float | None:
    if base is None or (how == "ratio" and not base.value):
        return None
    value: float = fact.value - in_unit_of(fact, base) if how == "difference" else fact.value / base.value
    return value
