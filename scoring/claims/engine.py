"""The way in: a text and some data give settled claims."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from explain_eval.scoring.claims.assertions import (
    Assertion,
    FigureClaim,
    LinkClaim,
    NameClaim,
    OrderClaim,
    RankClaim,
    TimeClaim,
)
from explain_eval.scoring.claims.evidence import Ruling
from explain_eval.scoring.claims.explaining import explain
from explain_eval.scoring.claims.glossary import NO_GLOSSARY, Glossary
from explain_eval.scoring.claims.lexicon import Names
from explain_eval.scoring.claims.model import shipped_model
from explain_eval.scoring.claims.reader import Reading, read
from explain_eval.scoring.claims.structure import read_facts
from explain_eval.scoring.claims.verifier import verify
from explain_eval.scoring.suite import Claim, ClaimStatus, Doubted, Finding

_TEXTS_KEPT = 20


class Settled(NamedTuple):
    """A claim and its outcome. `fault` is the kind of fault, or "" if it has none."""

    claim: Claim
    claimed: str
    fault: str
    is_doubted: bool

    def finding(self, check: str = "") -> Finding:
        """By default, what is nowhere in the data fails `grounded` and any other fault `attributed`."""
        field, start, end, status, paths, truth, _ = self.claim
        check = check or ("grounded" if status == "ungrounded" else "attributed")
        made = Doubted if self.is_doubted else Finding
        return made(check, self.fault, field, start, end, self.claimed, truth, paths[0] if paths else "")


class Text(NamedTuple):
    """`context` is what the text's place says of it, such as the name of its field."""

    field: str
    text: str
    context: str = ""


class Engine:
    """Settles the claims of any number of replies about one piece of data."""

    def __init__(self, data: Any, glossary: Glossary = NO_GLOSSARY) -> None:
        self._names, self._glossary = Names(read_facts(data, glossary), glossary), glossary
        self._verified: dict[Text, tuple[Reading, list[tuple[Assertion, Ruling]]]] = {}

    def settle(self, texts: Sequence[Text]) -> Iterator[Settled]:
        """The claims of one reply's texts, in order."""
        model, verified = shipped_model(), [self._verify(text) for text in texts]
        limit = (
            model.limit(demands(each for _, rulings in verified for each in rulings)) + self._glossary.caution
        )
        for text, (reading, rulings) in zip(texts, verified, strict=True):
            # A figure that ends a range is claimed twice, and a fault in either counts.
            by_start: dict[int, Settled] = {}
            for claim, ruling in rulings:
                is_let_be = (
                    bool(ruling.evidence) and model.doubt(ruling.family, ruling.evidence or {}) <= limit
                )
                settled = _settled(reading, claim, ruling, "" if is_let_be else ruling.fault, text.field)
                if settled and (
                    (known := by_start.get(settled.claim.start)) is None
                    or (settled.fault and not known.fault)
                ):
                    by_start[settled.claim.start] = settled
            yield from (by_start[start] for start in sorted(by_start))

    def read(self, text: Text) -> Reading:
        return read(text.text, f"{text.context}\n" if text.context else "", self._names, self._glossary)

    def _verify(self, text: Text) -> tuple[Reading, list[tuple[Assertion, Ruling]]]:
        """The result is kept, as a planted fault or a repeated call leaves most fields as they were."""
        if text not in self._verified:
            if len(self._verified) > _TEXTS_KEPT:
                self._verified.clear()
            reading = self.read(text)
            rulings = verify(reading, shipped_model())
            self._verified[text] = (
                reading,
                [(claim, ruling._replace(ranking=None)) for claim, ruling in rulings],
            )
        return self._verified[text]


def demands(rulings: Iterable[tuple[Assertion, Ruling]]) -> list[float]:
    """How much a reply asks of the reader: the logarithms of its copied figures, its other figures and its
    comparisons. The more it asks, the more chances there are to fail it wrongly."""
    counts = [0, 0, 0]
    for claim, ruling in rulings:
        if isinstance(claim, FigureClaim):
            counts[not (ruling.holding and ruling.holding.how == "cell")] += 1
        counts[2] += isinstance(claim, OrderClaim | RankClaim) and getattr(claim, "figure", None) is None
    return [math.log1p(count) for count in counts]


def _settled(reading: Reading, claim: Assertion, ruling: Ruling, fault: str, field: str) -> Settled | None:
    meaning = ruling.rival
    status: ClaimStatus = "contradicted" if ruling.in_data else "ungrounded"
    if not fault:
        meaning = ruling.holding
        if not (meaning or isinstance(claim, FigureClaim | TimeClaim)):
            return None  # Most such words are not about the data at all.
        status = "supported" if meaning else "unchecked"
    start, end = span_of(reading, claim)
    facts = [fact for fact in (meaning.fact, meaning.base) if fact] if meaning else []
    paths = tuple(dict.fromkeys(path for fact in facts for path in fact.paths))
    truth = ruling.note or (explain(meaning, not fault) if meaning else "not in the data" if fault else "")
    settled = Claim(field, start - reading.offset, end - reading.offset, status, paths, truth)
    return Settled(settled, reading.passage.text[start:end], fault, bool(ruling.evidence))


def span_of(reading: Reading, claim: Assertion) -> tuple[int, int]:
    """The claim's characters, counting the context's."""
    passage = reading.passage
    stop = claim.stop if isinstance(claim, NameClaim | LinkClaim) else passage.end_of(claim.at)
    return passage.quote(claim.at, stop)
