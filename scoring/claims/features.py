"""What the words around a claim say of each of its meanings, as features that have learned weights.

They never look at whether a meaning holds, so a false claim is read as a true one would be.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from explain_eval.scoring.claims.facts import Column, Fact, Row
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.subject import Subject, Tie
from explain_eval.scoring.reading.vocabulary import stem

Feature = tuple[Hashable, ...]


_GAPS = (0, 1, 2, 3, 3, 4, 4, 4, 5)


class Features:
    """`kind` is the kind of claim, and `form` has features of how it is written."""

    def __init__(self, subject: Subject, kind: str, form: Sequence[Feature]) -> None:
        self._subject, self.kind = subject, kind
        scene, passage, at = subject.scene, subject.scene.passage, subject.start
        roles, words = passage.roles, passage.words
        sides = passage.beside(at, -1), passage.beside(subject.stop - 1, 1)
        self._roles = [scene.joint_of(place, way) for place, way in zip(sides, (-1, 1), strict=True)]
        phrase = [
            place
            for place in passage.near(at, 6)
            if passage.phrases[place] == passage.phrases[at] and place not in passage.mentions
        ]
        self._words = dict.fromkeys(
            stem(words[place]) for place in phrase if roles[place] not in ("the", "filler", "be")
        )
        self._cues = [
            *enumerate(self._roles),
            *form,
            *dict.fromkeys((roles[place], place > at) for place in phrase if roles[place]),
            *(
                (side, words[place])
                for side, place in enumerate(sides)
                if place is not None and place not in passage.mentions
            ),
        ]
        start = passage.sentence_of[at].start
        near: list[tuple[Hashable, int]] = [
            (("near" if nth else "nearest", place > at), place)
            for nth, place in enumerate(scene.figures_near(at)[:4])
        ]
        near += [("earlier", place) for place in scene.figures_within(start - 30, start)[-2:]]
        self._said = [(zone, scene.said[place]) for zone, place in near if place in scene.said]
        self._said += [("parallel", each) for each in scene.parallels(at)]
        self._known: dict[Hashable, list[Feature]] = {}

    def of(self, meaning: Meaning | None) -> list[Feature]:
        """None stands for the claim having none of the meanings that were tried."""
        if meaning is None:
            cues = (("none", self.kind, cue) for cue in self._cues)
            return [("none", self.kind), *cues, *(("none", word) for word in self._words)]
        how, fact, base = meaning[:3]
        found = [*self._kept(how, self._of_how), *[(self.kind, how, *mark) for mark in meaning.marks]]
        if fact:
            found += self._kept((fact.column, how == "cell"), self._of_column)
            for row in fact.rows:
                found += self._kept((row, how == "cell"), self._of_row)
            found += self._of_neighbours(how, fact, base)
        if fact and base and not how.startswith(("rank", "end")):
            found += self._of_base(how, fact, base)
        return found

    def _kept(self, key: Hashable, features: Callable[[Any], Iterator[Feature]]) -> list[Feature]:
        return self._known.get(key) or self._known.setdefault(key, list(features(key)))

    def _of_how(self, how: str) -> Iterator[Feature]:
        yield self.kind, how
        yield from ((self.kind, how, cue) for cue in self._cues)

    def _of_column(self, key: tuple[Column, bool]) -> Iterator[Feature]:
        (column, is_cell), subject = key, self._subject
        use = self.kind, is_cell
        ties = subject.ties_to(column)
        for tie in ties:
            yield from _of_tie(use, "field", tie)
        yield use, "named", round(2 * subject.share_named(column)), min(len(ties), 2)
        yield use, "level", ties[0].level if ties else 0, subject.names_a_field
        yield use, "unit", column.unit.kind, bool(column.axes), subject.names_a_row
        for trait in column.traits:
            yield from (
                (use, trait),
                (use, trait, subject.is_base),
                (
                    use,
                    trait,
                    "named",
                    any(
                        tie.level > 2
                        and tie.reference.how != "unit"
                        and sum(trait not in each.traits for each in tie.reference.things[:9]) == 0
                        for tie in ties
                    ),
                ),
                (use, trait, 0, self._roles[0]),
                (use, trait, 1, self._roles[1]),
            )
        # Words that go with a key, though they do not name it.
        for term in (*column.own_words[:3], *column.traits, column.unit.kind):
            yield from (("with", word, term) for word in self._words if word != term)

    def _of_row(self, key: tuple[Row, bool]) -> Iterator[Feature]:
        (row, is_cell), subject = key, self._subject
        use = self.kind, is_cell
        ties = subject.ties_to(row)
        for tie in ties:
            yield from _of_tie(use, "row", tie)
        fields = {tie.reference.rivals for tie in ties}
        for tie in subject.naming_rows(row.axis)[:4] if row.is_item else ():
            if tie not in ties:
                yield use, "not", tie.level, tie.gap > 0, tie.reference.rivals in fields
        yield use, row.kind, bool(ties), subject.level_of(row.axis)
        yield use, row.kind, row.axis.in_time, len(row.axis.rows) > 2
        yield from ((use, row.kind, side, role) for side, role in enumerate(self._roles))
        yield from (("with", word, row.kind) for word in self._words if row.kind != "row")

    def _of_neighbours(self, how: str, fact: Fact, base: Fact | None) -> Iterator[Feature]:
        """How the meaning stands to those of the figures around."""
        for zone, said in self._said:
            if (other := said.fact) is None:
                continue
            own = (
                _kinship(fact, other),
                base and _kinship(base, other),
                said.base and _kinship(fact, said.base),
            )
            # Two figures that are swapped must not vouch for each other.
            if any(own) and not (how == said.how == "cell" and own[0] == "same"):
                yield self.kind, how, zone, said.how == "cell", own[0]
                yield self.kind, how, zone, said.how == how, *own
                yield self.kind, how == "cell", own[0], self._roles[0]

    def _of_base(self, how: str, fact: Fact, base: Fact) -> Iterator[Feature]:
        use = self.kind, how
        for name, subject in (("base", self._subject.base), ("base as subject", self._subject)):
            tie = subject.apart(base, fact)
            yield use, name, tie.level, tie.gap > 0
            yield self.kind, name, tie.level, tie.reference.how, tie.gap > 0
        yield use, "subject as base", self._subject.base.apart(fact, base).level
        yield use, "units", fact.column.unit.kind, base.column.unit.kind
        yield use, "kin", _kinship(fact, base), tuple(row.kind for row in base.rows[:2])
        if isinstance(fact.value, int | float) and fact.value and base.value:
            yield (
                use,
                "sizes",
                max(-4, min(4, round(2 * (math.log10(abs(fact.value)) - math.log10(abs(base.value)))))),
            )
        yield from ((use, "base", trait) for trait in base.column.traits)


def _of_tie(use: tuple[str, bool], thing: str, tie: Tie) -> Iterator[Feature]:
    how, side = tie.reference.how, (tie.gap > 0) - (tie.gap < 0)
    yield use, thing, tie.level, side
    yield thing, how, tie.level
    yield thing, tie.level, side, _GAPS[min(abs(tie.gap), 8)], use[0]
    yield thing, tie.level, side, tie.joint
    yield thing, tie.joint, use[1]


def _kinship(fact: Fact, other: Fact) -> str:
    if fact.rows != other.rows:
        if fact.column is not other.column:
            return ""
        pairs = list(zip(fact.rows, other.rows, strict=True))
        return (
            "before"
            if any(mine is theirs.before for mine, theirs in pairs)
            else "after"
            if any(mine.before is theirs for mine, theirs in pairs)
            else "column"
        )
    if fact.column is other.column:
        return "same"
    return (
        "before"
        if other.column.previous is fact.column
        else "after"
        if fact.column.previous is other.column
        else "rows"
        if fact.rows
        else "record"
    )
