"""What a claim is about: a score for each fact, by how closely the words around the claim name it."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import combinations, product
from typing import Any

from explain_eval.scoring.claims.facts import Axis, Column, Fact, Row
from explain_eval.scoring.claims.references import MOST_ROWS, Reference
from explain_eval.scoring.claims.scene import Scene

# How a reference stands to a claim. It is in the claim's own phrase, or the subject of its clause, or loose
# in its sentence, or in a sentence or heading before. Or it belongs to something else.
OWN, SUBJECT, LOOSE, AROUND, FOREIGN = 5, 4, 3, 2, 1
_WEIGHTS = {OWN: 4.0, SUBJECT: 2.8, LOOSE: 1.5, AROUND: 1.2, FOREIGN: 0.5}
_AROUND = {"field": 2.0, "last": 1.0, "intro": 1.2, "heading": 1.1, "earlier": 0.7, "paragraph": 0.5}
_TRAIT_PRIORS = {"previous": -1.5, "target": -1.0, "so_far": -0.8, "forecast": -0.3, "flag": -2.0}
_TRAIT_PRIORS |= {"identifier": -2.0, "in_text": -0.5, "row_number": -2.0, "highest": -0.4, "lowest": -0.4}
_ROW_PRIORS = {
    "row": -1.0,
    "latest": -0.5,
    "previous": -1.0,
    "total": -0.4,
    "mean": -2.0,
    "stated total": 0.0,
}
_ROW_PRIORS |= {"subtotal": -1.2, "submean": -2.5}
_ENDS_PHRASE = {"comma", "open", "and", "cell", "which", "next", "stop"}
_REACH = 40


@dataclass(eq=False, slots=True)
class Tie:
    """`gap` counts the tokens from the claim to the reference, and is negative for one that comes before."""

    weight: float
    level: int
    gap: int
    reference: Reference
    # The role of the token that lies next to the reference, on the claim's side.
    joint: str = ""


NO_TIE = Tie(0.0, 0, 0, Reference(0, 0, "", "", None, None, ()))


class Subject:
    """The claim has the tokens from `start` to `stop`. With `of_base`, this is what it measures against."""

    def __init__(
        self, scene: Scene, start: int, stop: int, of_base: bool = False, without_own: bool = False
    ) -> None:
        self.scene, self.start, self.stop = scene, start, stop
        self.is_base = of_base or scene.bases[start] >= 0
        self.ties: dict[Hashable, Tie] = {}
        self.strength: dict[Hashable, float] = {}
        self._ties_to: dict[Hashable, list[Tie]] = {}
        self._named: dict[Axis, list[Tie]] = {}
        self._naming: dict[Axis, list[Tie]] = {}
        self._best_rows: dict[Axis, list[Row]] = {}
        self._scores: dict[Hashable, float] = {}
        places = self._in_base() if of_base else self._in_sentence()
        self._tie([each for each in places if not (without_own and start <= each[0] < stop)], not of_base)
        strength, ties_to = self.strength, self._ties_to
        for tie in sorted(self.ties.values(), key=_weight, reverse=True):
            weight, things = tie.weight, tie.reference.things
            if things and type(first := things[0]) is Row:
                self._named.setdefault(first.axis, []).append(tie)
                if len(things) > MOST_ROWS or tie.reference.how == "dates":
                    continue
            for thing in things:
                if thing in strength:
                    strength[thing] += weight
                    ties_to[thing].append(tie)
                else:
                    strength[thing], ties_to[thing] = weight, [tie]

    def _in_sentence(self) -> Iterator[tuple[int, int]]:
        """Each token that begins a reference with its level, the nearest first on each side."""
        scene, start, stop = self.scene, self.start, self.stop
        passage, owners, bases, named = scene.passage, scene.owners, scene.bases, scene.at
        roles, near = passage.roles, passage.near(start, _REACH)
        is_figure, own_base = roles[start] == "figure", bases[start]
        yield from (
            (at, OWN) for at in range(start, stop) if at in named and roles[at] not in ("date", "clock")
        )
        level, has_words = OWN, False
        # In "3 of the 5 sites failed", the words after the 5 are those of the 3 too.
        owner = (is_figure and scene.whole_of(start)) or start
        after = max(stop, owner + 1)
        next_phrase = next((passage.phrases[at] for at in scene.figures_within(after, near.stop)), -1)
        for at in range(after, near.stop):
            role = roles[at]
            if is_figure:
                level = OWN if owners[at] == owner else min(level, LOOSE)
            if role == "dash" and not is_figure:
                level = min(level, LOOSE)
            elif role in ("break", "dash", "cell"):
                level = FOREIGN
            elif role == "figure":
                level = FOREIGN if is_figure else level
            elif role in _ENDS_PHRASE and owners[at] != owner:
                level = min(level, LOOSE)
            if at in named:
                is_other = bases[at] not in (-1, own_base) or (is_figure and owners[at] not in (-1, owner))
                # The words that open the next figure's phrase are its label.
                is_other = is_other or (
                    is_figure and level < OWN and passage.phrases[at] == next_phrase != passage.phrases[start]
                )
                yield at, FOREIGN if is_other else level
        level, inside = OWN, False
        for at in range(start - 1, near.start - 1, -1):
            role = roles[at]
            if role == "figure":
                level = level if inside or (not is_figure and not has_words) else min(level, SUBJECT)
            elif role in ("close", "open") and (inside or role == "close"):
                inside = role == "close"
            elif has_words and role in _ENDS_PHRASE:
                level = min(level, SUBJECT)
            elif has_words and role in ("break", "dash"):
                level = LOOSE
            elif role in ("", "date", "clock") or at in named:
                has_words = has_words or not inside
            if at in named:
                if inside or bases[at] not in (-1, own_base):
                    yield at, LOOSE if inside else FOREIGN
                else:
                    yield at, min(level, LOOSE) if owners[at] >= 0 and is_figure else level

    def _in_base(self) -> Iterator[tuple[int, int]]:
        scene = self.scene
        near = scene.passage.near(self.start, 20)
        words = [scene.bases[at] for at in range(self.stop, near.stop) if scene.bases[at] >= self.start]
        for at in scene.within(near.start, near.stop):
            if scene.bases[at] >= 0:
                yield at, OWN if words and scene.bases[at] == words[0] else LOOSE
            elif scene.owners[at] == self.start and "of" in scene.passage.roles[self.stop : at]:
                yield at, OWN  # "40% of sales"

    def _tie(self, places: list[tuple[int, int]], with_context: bool) -> None:
        scene, ties = self.scene, self.ties
        sentence, roles = scene.passage.sentence_of[self.start], scene.passage.roles
        if sentence.header and with_context:
            cell, edges = (
                bisect_right(sentence.cells, self.start),
                [*sentence.header.cells, sentence.header.stop],
            )
            if 0 < cell < len(edges):
                places += [(at, OWN) for at in scene.within(edges[cell - 1], edges[cell])]
            places = [(at, OWN if at < (*sentence.cells[1:], 0)[0] else level) for at, level in places]
        # Of rivals, such as two names from one list, the closer outdoes the other unless they are listed
        # together.
        leaders: dict[Hashable, tuple[int, int, int]] = {}
        for at, level in sorted(places, key=lambda place: -place[1]):
            for each in scene.at[at]:
                own, leader = level, leaders.get(each.rivals)
                if leader is None:
                    if each.fit > 0.55 and level > FOREIGN:
                        leaders[each.rivals] = at, each.stop, level
                elif each.kind == "word":
                    is_anothers = leader[2] == OWN and bool(scene.figures_within(at, self.start))
                    own = (
                        level
                        if level >= leader[2]
                        else FOREIGN
                        if is_anothers and not self.is_base
                        else min(level, LOOSE)
                    )
                elif each.rivals is not None and self._are_listed(leader, each):
                    own, leaders[each.rivals] = leader[2], (at, each.stop, leader[2])
                elif each.rivals is not None:
                    own = LOOSE if level == leader[2] == OWN else FOREIGN
                gap = at - self.stop + 1 if at >= self.stop else min(0, each.stop - 1 - self.start)
                weight = _WEIGHTS[own] * each.fit / (1 + 0.04 * min(abs(gap), 10) * (at >= sentence.start))
                if each.key not in ties or weight > ties[each.key].weight:
                    joint = roles[at - 1] if gap > 1 else roles[each.stop] if gap < -1 else ""
                    # In "after the refund, it is $740", the refund went into the figure.
                    lead = scene.passage.role_beside(at, -1)
                    joint = f"led by {lead}" if lead in ("after", "before") else joint
                    ties[each.key] = Tie(weight, own, gap, each, joint)
        for zone, first, last in sentence.around if with_context else ():
            met = set(leaders)
            # "It" is the first row that the last sentence named.
            is_meant = zone == "last" and "it" in roles[sentence.start : self.start][:4]
            for at in scene.within(max(first, last - _REACH), last):
                for each in scene.at[at]:
                    is_outdone = each.rivals in met and each.kind != "word"
                    weight = _WEIGHTS[AROUND] * _AROUND.get(zone, 0.3) * each.fit
                    weight *= 0.3 if is_outdone or scene.bases[at] >= 0 else 1
                    if is_meant and each.names_rows and each.rivals not in leaders:
                        is_meant, ties[each.key] = False, Tie(_WEIGHTS[SUBJECT], SUBJECT, -50, each, "it")
                    if each.fit > 0.55 and scene.bases[at] < 0:
                        leaders.setdefault(each.rivals, (at, at, AROUND))
                    if each.key not in ties or weight > ties[each.key].weight:
                        ties[each.key] = Tie(weight, FOREIGN if is_outdone else AROUND, -50, each, zone)

    def _are_listed(self, leader: tuple[int, int, int], other: Reference) -> bool:
        passage = self.scene.passage
        if other.start < self.start < leader[0] or leader[0] < self.start < other.start:
            return False
        first, last = (other.stop, leader[0]) if other.start < leader[0] else (leader[1], other.start)
        between = passage.roles[first:last]
        # In "$5 for Lyon and Nantes $6", Nantes has a figure of its own.
        if other.start > self.start and passage.role_beside(other.stop - 1, 1) in (
            "figure",
            "be",
            "at",
            "open",
        ):
            return False
        return len(between) < 5 and set(between) <= {"and", "comma", "the", "", "slash", "to", "inside"}

    @cached_property
    def base(self) -> "Subject":
        return Subject(self.scene, self.start, self.stop, of_base=True)

    @cached_property
    def names_a_row(self) -> int:
        return max(map(self.level_of, self._named), default=0)

    @cached_property
    def names_a_field(self) -> int:
        return max(
            (
                tie.level
                for tie in self.ties.values()
                if tie.reference.kind == "word" and tie.reference.fit > 0.55
            ),
            default=0,
        )

    def level_of(self, axis: Axis) -> int:
        """How closely any one of its rows is named."""
        return max((tie.level for tie in self.naming_rows(axis)), default=0)

    def naming_rows(self, axis: Axis) -> list[Tie]:
        """The names, dates and times that pick out some of its rows. The strongest is first."""
        if axis not in self._naming:
            self._naming[axis] = [tie for tie in self._named.get(axis, ()) if tie.reference.names_rows]
        return self._naming[axis]

    def ties_to(self, thing: Column | Row) -> Sequence[Tie]:
        """The strongest is first."""
        return self._ties_to.get(thing, ())

    def of_column(self, column: Column) -> float:
        if (score := self._scores.get(column)) is None:
            score = self.strength.get(column, 0.0) - 0.3 * len(column.own_words)
            for trait in column.traits:
                is_wanted = self.is_base and trait in ("previous", "target")
                score += 1.0 if is_wanted else _TRAIT_PRIORS.get(trait, 0.0)
            self._scores[column] = score
        return score

    def of_row(self, row: Row) -> float:
        earlier = self.is_base and row.kind == "previous"
        if row.kind == "total" and row.axis.in_time and len(row.axis.rows) == 2:
            return self.strength.get(row, 0.0) - 2.5  # Two periods are compared, and seldom added.
        return self.strength.get(row, 0.0) + (0.5 if earlier else _ROW_PRIORS[row.kind])

    def of(self, fact: Fact) -> float:
        score = self.of_column(fact.column)
        for row in fact.rows:
            score += self.of_row(row)
        return score

    def apart(self, fact: Fact | None, other: Fact | None, of_rows: bool | None = None) -> Tie:
        """The strongest reference that fits one fact and not the other: of any kind, or only of
        rows or of fields.
        """
        best, ties_to = NO_TIE, self._ties_to
        if fact is None:
            return best
        if not of_rows and fact.column in ties_to and not (other and other.column is fact.column):
            shared = ties_to.get(other.column, ()) if other else ()
            for tie in ties_to[fact.column]:
                if tie not in shared:
                    best = tie
                    break
        for row in fact.rows if of_rows is not False else ():
            if row in ties_to and not (other and row in other.rows):
                shared = [tie for each in other.rows for tie in ties_to.get(each, ())] if other else ()
                best = next(
                    (tie for tie in ties_to[row] if tie.weight > best.weight and tie not in shared), best
                )
        return best

    def share_named(self, column: Column, level: int = LOOSE) -> float:
        """The share of the words of a field's own key that are tied to the claim."""
        ties, words = self.ties, column.own_words
        return sum(word in ties and ties[word].level >= level for word in words) / len(words) if words else -1

    def best_rows(self, axis: Axis) -> list[Row]:
        """The rows that the text is most likely to mean, with the total and mean of each group that
        it names.
        """
        if (rows := self._best_rows.get(axis)) is None:
            named = self._named.get(axis, [])
            items: list[Any] = [row for tie in named for row in tie.reference.things[:MOST_ROWS]]
            rows = nlargest(4, dict.fromkeys([*items, *axis.rows[:-3:-1]]), key=self.of_row)
            rows += [*(self._groups(axis, named) if len(items) > 1 else ()), axis.total]
            rows = self._best_rows[axis] = sorted(dict.fromkeys(rows), key=self.of_row, reverse=True)
        return rows

    def best_facts(self, columns: Sequence[Column], fit: Callable[[Column], float], count: int) -> list[Fact]:
        """`fit` adds what the claim's own form says for a column, such as its unit."""

        def promise(column: Column) -> float:
            score = self.of_column(column) + fit(column)
            for axis in column.axes:
                score += self.of_row(self.best_rows(axis)[0])
            return score

        if len(columns) > 60:
            rows = (row for axis in self._named for row in self.best_rows(axis)[:3])
            touched = {*self.strength, *(fact.column for row in rows for fact in row.facts[:20])}
            columns = [column for at, column in enumerate(columns) if at < 20 or column in touched]
        found: dict[Fact, None] = {}
        for column in sorted(columns, key=promise, reverse=True)[:count]:
            width = 4 if len(column.axes) < 2 else 3 if len(column.axes) == 2 else 2
            for rows_of_fact in product(*[self.best_rows(axis)[:width] for axis in column.axes[:6]]):
                if (fact := column.at(rows_of_fact)) and not (fact.path and column.unit.kind == "count"):
                    found[fact] = None
        # Where rows lie under other rows, few pairs of them hold anything.
        if wanted := {column for column in columns if len(column.axes) > 1}:
            for row in (row for axis in self._named for row in self.best_rows(axis)[:2]):
                found.update(
                    (fact, None)
                    for fact in row.facts[:12]
                    if fact.column in wanted and fact.column.unit.kind != "count"
                )
        return sorted(found, key=lambda fact: self.of(fact) + fit(fact.column), reverse=True)[: 2 * count]

    def _groups(self, axis: Axis, named: list[Tie]) -> Iterator[Row]:
        """The rows of one name, those that two names share, and those that the sentence lists one by one."""
        several = [tie for tie in named if len(tie.reference.things) > 1][:3]
        found = [(tie.weight, [tie], tie.reference.things) for tie in several]
        for first, second in combinations(several, 2):
            ones, others = first.reference, second.reference
            if ones.rivals != others.rivals and len(ones.things) + len(others.things) < 20 * MOST_ROWS:
                shared = set(others.things)
                found.append(
                    (
                        first.weight + second.weight,
                        [first, second],
                        [row for row in ones.things if row in shared],
                    )
                )
        single = (
            tie
            for tie in named
            if len(tie.reference.things) == 1 and tie.reference.kind == "row" and tie.gap > -50
        )
        listed = list({tie.reference.things[0]: tie for tie in list(single)[::-1]}.values())
        listed = nlargest(5, listed, key=_weight)
        for size in range(2, len(listed) + 1):
            found.append(
                (
                    listed[size - 1].weight,
                    [listed[size - 1]],
                    [tie.reference.things[0] for tie in listed[:size]],
                )
            )
        for weight, ties, rows in sorted(found, key=lambda group: -group[0]):
            for kind, whole in (("subtotal", axis.total), ("submean", axis.mean)):
                if (
                    1 < len(rows) < len(axis.rows)
                    and (
                        group := axis.group(kind, rows, "" if len(ties[0].reference.things) > 1 else "listed")
                    )
                    not in self.strength
                ):
                    self.strength[group] = weight + self.strength.get(whole, 0.0)
                    self._ties_to[group] = [*ties, *self.ties_to(whole)]
                    if kind == "subtotal" or whole in self.strength:
                        yield group


def _weight(tie: Tie) -> float:
    return tie.weight
