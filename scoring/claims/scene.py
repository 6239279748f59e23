"""A text beside its data: what each word names, which figure it belongs to, and what each figure has said."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from explain_eval.scoring.claims.facts import Fact, Facts
from explain_eval.scoring.claims.model import Model
from explain_eval.scoring.claims.passage import Passage, Sentence
from explain_eval.scoring.claims.references import Reference
from explain_eval.scoring.claims.sizes import Size

_NOUNS = {"", "filler", "inside", "the", "possessive", "date", "clock", "total", "mean", "it", "gap", "sign"}
_PREPOSITIONS = {"of", "in", "on", "at", "for", "per", "slash"}
_TRAILING = _NOUNS | _PREPOSITIONS | {"from", "by", "we"}
_IN_BASE = _NOUNS | _PREPOSITIONS | {"than", "extreme", "we", "and"}
_JOINS = {"of", "to", "and", "than", "slash", "from", "comma", "open"}
_LONGEST_TRAIL = 9


class Meaning(NamedTuple):
    """One thing that a claim may mean.

    `how` says what is done with `fact` and `base`, such as cell, difference or share, and `value` is the
    result. `score` is a first guess at how well the words describe it, and `marks` are features for the
    ranking.
    """

    how: str
    fact: Fact | None = None
    base: Fact | None = None
    value: Any = None
    score: float = 0.0
    marks: tuple[tuple[Hashable, ...], ...] = ()
    # It is tried only because it holds. Training must not see it, or it would learn to favour the far-
    # fetched.
    is_sought: bool = False


class Scene:
    """`owners[i]` is the figure that token `i` trails, as "units in Lyon" trails 120. `bases[i]` is the word
    that makes it something to measure against, as "than" does in "more than Lyon". Either is -1 for none.
    """

    def __init__(
        self, passage: Passage, references: Sequence[Reference], facts: Facts, model: Model, thorough: range
    ) -> None:
        self.passage, self.facts, self.model, self.thorough = passage, facts, model, thorough
        self.at: dict[int, list[Reference]] = {}
        for reference in references:
            self.at.setdefault(reference.start, []).append(reference)
        self._places = sorted(self.at)
        self.named = {at for each in references for at in range(each.start, each.stop)}
        self.figures = [at for at, role in enumerate(passage.roles) if role == "figure"]
        # The likeliest meaning of each figure that has one that holds.
        self.said: dict[int, Meaning] = {}
        # The field, and any that it was measured against, of each ranking so far.
        self.ranked: list[object] = []
        self.sizes: dict[int, Size] = {}
        self.labelled: set[Sentence] = set()
        self.times_said: Counter[Fact | None] = Counter()
        self.owners, self.bases = [-1] * len(passage.roles), [-1] * len(passage.roles)
        for at, role in enumerate(passage.roles):
            if role == "figure":
                self._trail(at)
            elif role in ("than", "compare") or (role in ("from", "on") and self._is_after_change(at)):
                self._base(at)

    def say(self, at: int, meaning: Meaning | None) -> None:
        if (before := self.said.pop(at, None)) and before.how == "cell":
            self.times_said[before.fact] -= 1
        if meaning:
            self.said[at] = meaning
            self.times_said[meaning.fact] += meaning.how == "cell"

    def within(self, start: int, stop: int) -> list[int]:
        """The tokens of a stretch at which references begin."""
        return self._places[bisect_left(self._places, start) : bisect_left(self._places, stop)]

    def figures_within(self, start: int, stop: int) -> list[int]:
        return self.figures[bisect_left(self.figures, start) : bisect_left(self.figures, stop)]

    def figures_near(self, at: int, reach: int = 25) -> list[int]:
        """The sentence's other figures, nearest first."""
        near = self.passage.near(at, reach)
        places = [place for place in self.figures_within(near.start, near.stop) if place != at]
        return sorted(places, key=lambda place: abs(place - at))

    def is_strange(self, at: int) -> bool:
        """Whether it is a word that names nothing in the data, and has no part in the sentence's shape."""
        return not self.passage.roles[at] and at not in self.named and self.passage.words[at].isalpha()

    def role_of(self, at: int | None) -> str:
        if at is None:
            return "edge"
        return self.passage.roles[at] or (self.at[at][0].kind if at in self.at else "strange")

    def joint_of(self, at: int | None, way: int) -> str:
        """Its role, which also tells the "of" of "3 of 5" from that of "a high of 5"."""
        role = self.role_of(at)
        joins = at is not None and role in _JOINS and self.passage.role_beside(at, way) == "figure"
        return f"{role} figure" if joins else role

    def whole_of(self, at: int) -> int | None:
        """For the 3 of "3 of the 5 sites", the 5."""
        passage = self.passage
        join = passage.beside(at, 1)
        whole = passage.beside(join, 1) if join and passage.roles[join] in ("of", "slash") else None
        return whole if whole and passage.roles[whole] == "figure" else None

    def parallels(self, at: int) -> Iterator[Meaning]:
        """What the figures in this one's place say in the lines above and below."""
        passage = self.passage
        sentence = passage.sentence_of[at]
        nth = passage.figures_before[at] - passage.figures_before[sentence.start]
        for other in (sentence.above, sentence.below, sentence.above and sentence.above.above):
            places = self.figures_within(other.start, other.stop) if other else ()
            if nth < len(places) and places[nth] in self.said:
                yield self.said[places[nth]]

    def _trail(self, at: int) -> None:
        passage = self.passage
        roles, stop = passage.roles, min(passage.sentence_of[at].stop, at + _LONGEST_TRAIL)
        for place in range(at + 1, stop):
            role = roles[place]
            if role == "open":  # "$500 (Lyon)", but not "$500 (Lyon had $400)".
                closed = next((end for end in range(place, stop) if roles[end] in ("close", "figure")), place)
                if roles[closed] != "close":
                    return
            elif role not in _TRAILING and not (role == "extreme" and place == at + 1):
                return
            self.owners[place] = at

    def _is_after_change(self, at: int) -> bool:
        passage = self.passage
        before = passage.roles[max(passage.sentence_of[at].start, at - 7) : at]
        if passage.roles[at] == "on":  # "Up 5% on March"
            return before[-1:] == ["change"] or before[-2:] == ["change", "figure"]
        return "change" in before or "compare" in before or passage.role_beside(at, 1) == "figure"

    def _names_a_row(self, start: int, stop: int) -> bool:
        return any(each.kind == "row" for place in self.within(start, stop) for each in self.at[place])

    def _base(self, at: int) -> None:
        passage = self.passage
        roles, seen_figure = passage.roles, False
        start = passage.end_of(at)
        if roles[at] == "compare" and "than" in roles[start : min(passage.sentence_of[at].stop, start + 6)]:
            return  # In "more units than Lyon", the units are the subject's.
        for place in range(start, min(passage.sentence_of[at].stop, start + _LONGEST_TRAIL + 3)):
            role = roles[place]
            if (
                role == "figure"
                and passage.role_beside(place, -1) == "at"
                and not self._names_a_row(start, place)
            ):
                return  # "Under budget, at $5" gives the subject's figure.
            if role == "figure" and not seen_figure:
                seen_figure = True
            elif role in ("open", "with") and not seen_figure and passage.role_beside(place, 1) == "figure":
                pass
            elif role not in _IN_BASE or (role == "and" and (seen_figure or place + 1 not in self.at)):
                return
            self.bases[place] = at
