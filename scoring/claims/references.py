"""The stretches of a text that name things in the data. `lexicon.py` and `pointers.py` find them."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from explain_eval.scoring.claims.facts import Label
from explain_eval.scoring.claims.passage import Passage
from explain_eval.scoring.reading.notation import fold

# A reference to more rows than this tells nothing of any one of them, though it still names their total.
MOST_ROWS = 200
_FITS = {
    "topic": 0.6,
    "hint": 0.4,
    "unit": 0.3,
    "root": 0.8,
    "short": 0.6,
    "initials 2": 0.3,
    "own_unit": 0.5,
}
_FITS |= {
    "range_end": 0.6,
    "own_period": 0.4,
    "part": 0.6,
    "shared_part": 0.4,
    "shared_root": 0.3,
    "shared_capital_part": 0.5,
    "shared_topic": 0.3,
}
_FITS |= {"total": 0.6, "mean": 0.9, "first": 0.5, "second": 0.4, "third": 0.4, "last": 0.5, "current": 0.5}
_FITS |= {"previous": 0.8, "lower_case": 0.9, "shared_period": 0.4, "shared_hint": 0.3}


class Reference(NamedTuple):
    """Tokens from `start` to `stop` that name some `things`, which are columns or rows.

    `kind` is word or period for columns, and row or group for rows. References with one `key` say the same,
    and those with one `rivals` compete. `how` tells how the words name the things.
    """

    start: int
    stop: int
    kind: str
    how: str
    key: Hashable
    rivals: Hashable
    things: Sequence[Any]

    @property
    def fit(self) -> float:
        """1 for words that name the things outright, and less for those that only might."""
        return _FITS.get(self.how, 1.0)

    @property
    def names_rows(self) -> bool:
        return self.kind == "row" and self.fit > 0.55 and self.how != "range_end"


class Spot(NamedTuple):
    """A name from the data, at characters `start` to `end` of a text."""

    start: int
    end: int
    labels: Sequence[Label]
    how: str


def range_end(passage: Passage, at: int) -> int | None:
    """The second end of a range such as "5 to 9" or "between May and July" that begins at this token."""
    roles, sentence = passage.roles, passage.sentence_of[at]
    if at + 1 < sentence.stop and roles[at + 1] == roles[at]:
        return at + 1 if "-" in fold(passage.text[passage.spans[at][1] : passage.spans[at + 1][0]]) else None
    join = passage.beside(at, 1)
    if join is None or not (
        roles[join] in ("to", "dash") or (roles[join] == "and" and passage.role_beside(at, -1) == "between")
    ):
        return None
    last = passage.beside(join, 1)
    return last if last is not None and roles[last] == roles[at] else None
