"""A figure as a value of the data: which values have its size, and which its words describe."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from explain_eval.scoring.claims.facts import Column, Fact
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.subject import Subject
from explain_eval.scoring.reading.vocabulary import stem


class Values:
    """`end` is 1 for a figure that is said to be the greatest of some, -1 for the least, and otherwise 0."""

    def __init__(self, scene: Scene, at: int, end: int) -> None:
        self.scene, self.at, self.end, self.size = scene, at, end, scene.sizes[at]
        self.subject = Subject(scene, at, at + 1)
        passage, figure = scene.passage, self.size.figure
        left, right = passage.role_beside(at, -1), passage.role_beside(at, 1)
        self.is_change = left in ("change", "by") or right in ("change", "compare") or figure.signed
        self._as_change = 2.0 if self.is_change else -2.0 if left in ("to", "from", "at") else -0.5
        # As the number of "Category 2" is.
        self.is_after_name = (
            at > 0 and not passage.roles[at - 1] and passage.text[passage.spans[at - 1][0]].isupper()
        )
        self.matches = [
            fact for fact in self.size.matches() if not (fact.path and fact.column.unit.kind == "count")
        ]
        self._described: list[Fact] | None = None

    def holds(self, fact: Fact) -> bool:
        return self.size.agrees(fact.value, fact.column.unit) and self._has_sign_of(fact)

    def score(self, fact: Fact) -> float:
        return self.subject.of(fact) + self._fit(fact.column) + 2 * self._is_end(fact)

    def meaning(self, fact: Fact) -> Meaning:
        marks = ("unit", self.size.fit(fact.column.unit)[0]), ("end", bool(self.end), self._is_end(fact))
        return Meaning("cell", fact, None, fact.value, self.score(fact), marks)

    def best(self, facts: Iterable[Fact]) -> Meaning | None:
        fact = max(facts, key=self.score, default=None)
        return self.meaning(fact) if fact else None

    def described(self) -> list[Fact]:
        if self._described is None:
            columns = [column for column in self.scene.facts.numeric if self.size.fit(column.unit)[1]]
            best = self.subject.best_facts(columns, self._fit, 4)
            if self.size.is_count:  # `selections.py` counts some of the rows.
                best = [fact for fact in best if not ("tally" in fact.column.traits and fact.rows[-1].parts)]
            ends = (
                fact.column.ends()[self.end > 0]
                for fact in best
                if self.end and fact.rows and fact.column.peers
            )
            self._described = list(dict.fromkeys([*best, *ends]))
        return self._described

    def slips_of_place(self, fact: Fact) -> Iterator[Fact | None]:
        """What a slip of one row or one period would have been made from."""
        for place, row in enumerate(fact.rows):
            yield from (
                fact.along(place, best) for best in self.subject.best_rows(row.axis)[:2] if best is not row
            )
        for peer in fact.column.peers[:30]:
            is_other_period = peer.previous is fact.column or peer is fact.column.previous
            if is_other_period and self.size.fit(peer.unit)[1]:
                yield peer.at(fact.rows)

    def slips_of_unit(self) -> Iterator[Meaning]:
        """The facts that have the figure's digits, in another unit or at another scale.

        A meaning's `how` is the kind of slip, and its `value` whether the digits are the very same.
        """
        for how, other in self.size.slipped():
            for fact in nlargest(2, other.matches(), key=self.subject.of):
                unit = fact.column.unit
                if not self.size.agrees(fact.value, unit) and "tally" not in fact.column.traits:
                    score = self.subject.of(fact) + other.prior(unit)
                    yield Meaning(how, fact, None, other.is_exact(fact.value, unit), score)

    def labelled(self, facts: Sequence[Fact]) -> list[Fact]:
        """The values that a line such as "- North, units sold: 120" names in full, with no word to spare."""
        passage, at = self.scene.passage, self.at
        sentence = passage.sentence_of[at]
        if at != sentence.stop - 1 or passage.roles[at - 1] != "colon" or not 1 < at - sentence.start < 20:
            return []
        label = {
            place: stem(passage.words[place])
            for place in range(sentence.start, at - 1)
            if passage.words[place][-1].isalnum()
        }
        references = (
            each for place in self.scene.within(sentence.start, at) for each in self.scene.at[place]
        )
        rows = [
            each
            for each in references
            if each.how in ("whole", "lower_case", "date") and each.kind == "row" and len(each.things) == 1
        ]

        def is_named(fact: Fact) -> bool:
            own, naming = (
                set(map(stem, fact.column.name.split())),
                [each for each in rows if each.things[0] in fact.rows],
            )
            rest = {
                word
                for place, word in label.items()
                if not any(each.start <= place < each.stop for each in naming)
            }
            return rest <= own <= {*label.values()} and {each.things[0] for each in naming} == set(fact.rows)

        named_rows = (fact for each in rows for fact in each.things[0].facts[:40] if fact.column.peers)
        scalars = (fact for column in self.scene.facts.measures[:200] if (fact := column.cells.get(())))
        return [
            fact
            for fact in dict.fromkeys((*facts, *named_rows, *scalars))
            if not fact.parts and is_named(fact)
        ]

    def _fit(self, column: Column) -> float:
        is_change = "change" in column.traits or ("signed" in column.traits and "profit" not in column.traits)
        return self.size.prior(column.unit) + self._as_change * is_change

    def _is_end(self, fact: Fact) -> bool:
        return bool(self.end and fact.rows and fact is fact.column.ends()[self.end > 0])

    def _has_sign_of(self, fact: Fact) -> bool:
        """A fall of 7% is -7%, and a credit of 75 may be shown as -75."""
        figure, column, passage = self.size.figure, fact.column, self.scene.passage
        if figure.value * fact.value >= 0:
            return True
        if figure.value < 0:
            return not column.signs and column.traits.isdisjoint(("signed", "profit", "change"))
        if figure.signed or figure.kind in ("celsius", "fahrenheit") or column.signs:
            meanings = (passage.meanings[place] for place in passage.near(self.at))
            return not figure.signed and any(
                each.sign or column.signs.keys() & each.topics for each in meanings
            )
        return True
