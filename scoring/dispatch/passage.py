"""One field of a reply while it is being read: its prose, the day's facts, and what has been found so far."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from scoring.dispatch.facts import BUY, SELL, Fact, Facts, Trade
from scoring.reading.figures import Figure
from scoring.reading.prose import GRAMMAR, LEFT, RIGHT, Prose
from scoring.reading.vocabulary import Vocabulary, tags
from scoring.suite import Claim, ClaimStatus, Finding

FIELD_SIDES = {"charging": BUY, "selling": SELL}
SIDES = tags("buy sell")
OF_SOME_BLOCK = tags("clock part turn block blocks deal number once")

# A figure's own words run to the next figure, or the edge of its list item or clause.
PHRASE_EDGE = tags("figure divide comma close")
_TRAILING_EDGE = PHRASE_EDGE | tags("open pause")


class Objection(NamedTuple):
    """Why a true figure is wrong where it stands. `meant` is the fact that the words point to, if known."""

    kind: str
    meant: Fact | None = None


@cache
def _vocabulary() -> Vocabulary:
    return Vocabulary(GRAMMAR, Path(__file__).with_name("vocabulary.toml"))


class Passage(Prose):
    """`matches` holds, for each figure, the facts of its size; `accepted` those that its words allow too."""

    def __init__(self, field: str, text: str, facts: Facts) -> None:
        super().__init__(text, _vocabulary())
        self.field = field
        self.side = FIELD_SIDES.get(field)
        self.facts = facts
        self.figures = {at: mention for at, mention in self.mentions.items() if isinstance(mention, Figure)}
        self.matches = {at: facts.matching(figure) for at, figure in self.figures.items()}
        self.accepted: dict[int, list[Fact]] = {}
        self.trades_at: dict[int, list[Trade]] = {}
        self.findings: list[Finding] = []
        self.claims: list[Claim] = []

    def near(self, at: int) -> set[str]:
        """The tags of a figure's own words, on both sides."""
        return self.gather(at, LEFT, PHRASE_EDGE) | self.gather(at, RIGHT, _TRAILING_EDGE)

    def quotes_elsewhere(self, at: int, fact: Fact) -> bool:
        """Whether another figure of the sentence gives this fact, and so has first claim on its label."""
        sentence = self.sentence(at)
        return any(
            fact in found for other, found in self.matches.items() if other != at and other in sentence
        )

    def mark(self, at: int, status: ClaimStatus, last: int | None = None) -> None:
        self.claims.append(Claim(self.field, self.spans[at][0], self.spans[last or at][1], status))

    def blame(self, check: str, kind: str, at: int, truth: str, last: int | None = None) -> None:
        """Records a finding on the tokens from `at` to `last`."""
        start, end = self.spans[at][0], self.spans[last or at][1]
        self.findings.append(Finding(check, kind, self.field, start, end, self.text[start:end], truth))

    def contradict(
        self, kind: str, at: int, truth: str, last: int | None = None, check: str = "attributed"
    ) -> None:
        self.mark(at, "contradicted", last)
        self.blame(check, kind, at, truth, last)

    def unground(self, at: int, truth: str) -> None:
        self.mark(at, "ungrounded")
        self.blame("grounded", "ungrounded", at, truth)
