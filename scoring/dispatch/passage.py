"""One field of a reply while it is being read: its prose, the day's facts, and what has been found so far."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from explain_eval.scoring.dispatch.facts import BUY, SELL, Fact, Facts, Trade
from explain_eval.scoring.dispatch.mentions import without_names
from explain_eval.scoring.dispatch.tags import Vocabulary
from explain_eval.scoring.dispatch.tokens import GRAMMAR, LEFT, RIGHT, Prose
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.figures import Figure, with_known_currency
from explain_eval.scoring.suite import Claim, ClaimStatus, Finding

FIELD_SIDES = {"charging": BUY, "selling": SELL}

# A figure's own words run to the next figure, or to the edge of its list item or clause.
PHRASE_EDGE = "figure divide comma close"
# Words that show a sentence to be about a block and not the whole day.
OF_SOME_BLOCK = "clock part turn block blocks deal number once"
# Nouns that name an extreme when they follow its price or its time, as in "the $320 high".
EXTREME_NOUNS = {"peak": "peak_noun", "low": "low_noun"}
_LISTED_NAMES = "revenue cost income buy sell mean before ~net ~income ~peak ~low ~strategy"


class Objection(NamedTuple):
    """Why a true figure is wrong where it stands. `meant` is the fact that the words point to, if known."""

    kind: str
    meant: Fact | None = None


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(GRAMMAR, Path(__file__).with_name("vocabulary.toml"))


class Passage(Prose):
    """Tokens key what is known of them.

    `matches` has the facts of a figure's size, and `accepted` those among them that its words allow.
    `trades_at` has the blocks that a time names.
    """

    def __init__(self, field: str, text: str, facts: Facts) -> None:
        plain = with_known_currency(without_names(text, [facts.day.region]), facts.day.currency)
        super().__init__(plain, vocabulary(), about_times=True)
        self.text = text
        self.field = field
        self.side = FIELD_SIDES.get(field)
        self.facts = facts
        self.figures = {at: mention for at, mention in self.mentions.items() if isinstance(mention, Figure)}
        self.clocks = {at: mention for at, mention in self.mentions.items() if isinstance(mention, Clock)}
        self.matches = {at: facts.matching(figure) for at, figure in self.figures.items()}
        self.accepted: dict[int, list[Fact]] = {}
        self.trades_at: dict[int, list[Trade]] = {}
        self.findings: list[Finding] = []
        self.claims: list[Claim] = []

    def near(self, at: int) -> set[str]:
        """The tags of a token's own words, on both sides."""
        return self.gather(at, LEFT, PHRASE_EDGE) | self.gather(at, RIGHT, "figure divide mark")

    def trades_of(self, at: int) -> list[Trade]:
        """The blocks that a time names, or that a figure belongs to."""
        return self.trades_at.get(at) or [fact.trade for fact in self.accepted.get(at, ()) if fact.trade]

    def quoted_around(self, at: int, tokens_before: int = 0) -> list[Fact]:
        """The facts that the other figures of the sentence, and of some tokens before it, may be."""
        sentence = self.sentence(at)
        others = range(max(0, sentence.start - tokens_before), sentence.stop)
        return [fact for other in others if other != at for fact in self.matches.get(other, ())]

    def answers_a_list(self, at: int) -> bool:
        """Whether a list of figures begins here, after a list of names: "income and cost were $5 and $3"."""
        following = self.beside(at, RIGHT, "and comma")
        if following == at + 1 or following not in self.figures:
            return False
        join = self.find(at, LEFT, "and comma", "figure unknown break")
        return join is not None and self.has(join - 1, _LISTED_NAMES)

    def paired_in_order(self, at: int, kind: str, owner: str) -> int | None:
        """The token tagged `owner` that "respectively" gives to a figure, if there is one for each figure."""
        sentence = self.sentence(at)
        owners = [place for place in sentence if self.has(place, owner)]
        alike = [
            place
            for place in sentence
            if any(fact.topic.kind == kind for fact in self.matches.get(place, ()))
        ]
        return owners[alike.index(at)] if at in alike and len(alike) == len(owners) > 1 else None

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
