"""Seeded faults that are planted in the true replies, beside those that their writers marked."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from benchmarks.labelled import Edit, Labelled
from explain_eval.scoring.claims.assertions import LinkClaim, NameClaim, RankClaim
from scripts.training.rulings import Ruled

_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight")


class Planter:
    """It draws the names of strangers from the cases."""

    def __init__(self, cases: Sequence[Labelled]) -> None:
        data = " ".join(json.dumps(case.snapshot) for case in cases)
        self._names = sorted(set(re.findall(r'"([A-Z][\w ]{3,16})"[,}]', data)))

    def edits(self, case: Labelled, ruled: Sequence[Ruled]) -> Iterator[Edit]:
        """At most one of each kind."""
        draw, text = random.Random(case.id), case.reply
        if not isinstance(text, str):
            return
        kinds = {
            "swap": _swaps(text, ruled),
            "name": self._strangers(case, ruled, draw),
            "row": _renamings(text, ruled, draw),
            "rank": _runners_up(text, ruled, draw),
            "count": _miscounts(text, ruled),
        }
        for kind, found in kinds.items():
            if choices := list(found):
                start, end, new = draw.choice(choices)
                yield Edit(kind, "", start, end, new, text[:start] + new + text[end:])

    def _strangers(
        self, case: Labelled, ruled: Sequence[Ruled], draw: random.Random
    ) -> Iterator[tuple[int, int, str]]:
        """In every other reply, a row's figure is given to a name from some other data."""
        stranger = draw.choice(self._names)
        if draw.random() > 0.5 or stranger.split()[0].lower() in json.dumps(case.snapshot).lower():
            return
        for name in ruled:
            if isinstance(name.claim, NameClaim) and name.claim.labels and case.reply[name.start].isupper():
                facts = (each.ruling.holding for each in ruled if 0 < each.start - name.end < 25)
                rows = ([*held.fact.rows] for held in facts if held and held.fact and held.fact.column.peers)
                if any(name.claim.labels[0].rows[:1] == own != [] for own in rows):
                    yield name.start, name.end, stranger


def _swaps(text: str, ruled: Sequence[Ruled]) -> Iterator[tuple[int, int, str]]:
    """Two neighbouring figures of one row or one field change places, which writers seldom mark."""
    cells = [
        (each, meaning.fact)
        for each in ruled
        if (meaning := each.ruling.holding) and meaning.how == "cell" and meaning.fact
        if meaning.fact.column.peers
    ]
    for (first, one), (second, other) in pairwise(cells):
        is_alike = one.column.unit == other.column.unit and (
            one.column is other.column or one.rows == other.rows
        )
        if 0 < second.start - first.end < 45 and is_alike and one.value != other.value:
            parts = (
                text[second.start : second.end],
                text[first.end : second.start],
                text[first.start : first.end],
            )
            yield first.start, second.end, "".join(parts)


def _renamings(text: str, ruled: Sequence[Ruled], draw: random.Random) -> Iterator[tuple[int, int, str]]:
    """A name that goes with the names before it gives way to another from its field."""
    for _, start, end, claim, ruling in ruled:
        fact = ruling.holding and ruling.holding.fact
        if isinstance(claim, LinkClaim) and fact and fact.column.unit.kind == "name":
            others = sorted({each.value for each in fact.column.cells.values()} - {fact.value})
            if others and text[start:end].lower() == fact.value.lower():
                yield start, end, draw.choice(others)


def _runners_up(text: str, ruled: Sequence[Ruled], draw: random.Random) -> Iterator[tuple[int, int, str]]:
    """Another row is named after "followed by"."""
    for _, _, end, claim, ruling in ruled:
        fact = ruling.holding and ruling.holding.fact
        if isinstance(claim, RankClaim) and claim.kind == "next" and fact and fact.rows:
            row = fact.rows[-1]
            others = sorted({each.name for each in row.axis.rows} - {row.name, ""})
            if row.name and others and text.startswith(row.name, end + 1):
                yield end + 1, end + 1 + len(row.name), draw.choice(others)


def _miscounts(text: str, ruled: Sequence[Ruled]) -> Iterator[tuple[int, int, str]]:
    """A list is said to be one longer than it is."""
    longer = dict(pairwise(_NUMBERS))
    for _, start, end, _, ruling in ruled:
        if ruling.holding and ruling.holding.how == "count" and text[start:end].lower() in longer:
            yield start, end, longer[text[start:end].lower()]
