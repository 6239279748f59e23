"""A reply's prose, as the engine is to read it.

Each suite says how to get this from a reply and a snapshot.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from explain_eval.scoring.claims.engine import Engine, Settled, Text
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.suite import Claim, Finding, Judgement, Snapshot

# About 30,000 words.
MAX_CHARACTERS = 200_000


class Prose(NamedTuple):
    """`view` gives the data that the texts are checked against: the snapshot, with any derived facts."""

    texts: Sequence[Text]
    snapshot: Snapshot
    glossary: Glossary
    view: Callable[[Snapshot], Any] | None = None

    def settle(self) -> Iterator[Settled]:
        try:
            engine = _engine(orjson.dumps(self.snapshot), self.glossary, self.view)
        except orjson.JSONEncodeError:  # Such as a whole number of over 64 bits.
            engine = self.engine()
        return engine.settle(self.texts)

    def judgement(self, checks: Sequence[str] = ("grounded", "attributed")) -> Judgement:
        """A fault under a check that is not among `checks` leaves its claim unchecked."""
        characters = sum(len(text.text) for text in self.texts)
        if characters > MAX_CHARACTERS:
            # No check passes on text that was not read.
            field, limit = self.texts[0].field, f"at most {MAX_CHARACTERS:,} are read"
            return Judgement(
                [
                    Finding(check, "too_long", field, 0, 0, f"{characters:,} characters", limit)
                    for check in checks
                ]
            )
        findings, claims = [], []
        for settled in self.settle():
            finding = settled.finding() if settled.fault else None
            is_off = finding is not None and finding.check not in checks
            findings += [finding] if finding and not is_off else []
            claims.append(Claim(*settled.claim[:3], "unchecked") if is_off else settled.claim)
        return Judgement(findings, claims)

    def engine(self) -> Engine:
        return Engine(self.view(self.snapshot) if self.view else self.snapshot, self.glossary)


@lru_cache(maxsize=8)
def _engine(snapshot: bytes, glossary: Glossary, view: Callable[[Snapshot], Any] | None) -> Engine:
    """Kept, as a case is scored for many replies in a row."""
    return Prose((), orjson.loads(snapshot), glossary, view).engine()
