"""Which of its meanings a claim most likely has, by the learned weights of their features."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from explain_eval.scoring.claims.features import Feature, Features
from explain_eval.scoring.claims.model import feature_name
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.subject import Subject

# A meaning, and whether the claim is true if it means that.
Tried = tuple[Meaning, bool]
# How many meanings of each sort are ranked.
_ROOM = {"cell": 6, "count": 10, "other": 10, "sought": 4}
# What a meaning's first score counts for, before the weights correct it.
FIRST_GUESS = 0.5
# Odds in the evidence count up from this, so that a missing option has the least.
NO_ODDS = -21


class Option(NamedTuple):
    """`odds` is the logarithm of its probability.

    The option with no meaning is that the claim has none of these.
    """

    odds: float
    meaning: Meaning | None
    holds: bool
    features: Sequence[Feature]


class Ranking:
    """`kind` is the kind of claim. The options are in order, the likeliest first."""

    def __init__(
        self, subject: Subject, kind: str, tried: Sequence[Tried], form: Sequence[Feature] = ()
    ) -> None:
        self.kind, features, weights = kind, Features(subject, kind, form), subject.scene.model.weights
        slope, options = FIRST_GUESS + weights["score", kind], []
        for meaning, holds in (*_shortlist(tried), (None, False)):
            own = features.of(meaning)
            total = sum(map(weights.__getitem__, own)) + (slope * meaning.score if meaning else 0)
            options.append(Option(total, meaning, holds, own))
        options.sort(key=lambda option: -option.odds)
        top = options[0].odds
        whole = top + math.log(sum(math.exp(option.odds - top) for option in options))
        self.options = [Option(odds - whole, meaning, holds, own) for odds, meaning, holds, own in options]
        self.held = next((each for each in self.options if each.holds), None)
        self.rival = next((each for each in self.options if each.meaning and not each.holds), None)
        self.none = next(each.odds for each in self.options if not each.meaning)
        self.holds = sum(math.exp(each.odds) for each in self.options if each.holds)

    def odds_against(self, could_slip: Callable[[Meaning], bool], by_chance: float) -> float:
        """How much likelier the claim is to be a slip from one of its meanings than to be true.

        `by_chance` is how likely it is to read as it does if it has none of them.
        """
        slips = (
            each for each in self.options if each.meaning and not each.holds and could_slip(each.meaning)
        )
        against = sum(math.exp(each.odds) for each in slips) + 1e-9
        return math.log(against / (self.holds + by_chance * math.exp(self.none) + 1e-9)) - NO_ODDS

    def evidence(self) -> dict[str, float]:
        found = {
            "odds of holding": math.log(self.holds + 1e-9) - NO_ODDS,
            "odds of none": self.none - NO_ODDS,
        }
        found["odds of failing"] = math.log(max(1 - self.holds - math.exp(self.none), 1e-9)) - NO_ODDS
        found["odds against"] = self.odds_against(lambda meaning: True, 0.3)
        for name, each in (("held", self.held), ("rival", self.rival)):
            if each and each.meaning:
                found |= {
                    f"{name} odds": each.odds - NO_ODDS,
                    f"{name} is {each.meaning.how}": 1,
                    f"{name} place": self.options.index(each) + 1,
                }
                found |= {f"{name} {feature_name(mark)}": 1 for mark in each.meaning.marks}
                found[f"{name} over none"] = each.odds - self.none - NO_ODDS
        return found


def _shortlist(tried: Sequence[Tried]) -> Iterator[Tried]:
    """The best of each sort by their first scores. One that holds may still get in, as sought."""
    room, seen = dict(_ROOM), set()
    for meaning, holds in sorted(tried, key=lambda each: (each[0].is_sought, -each[0].score)):
        sort = meaning.how[:5] if meaning.how[:5] in _ROOM else "other"
        sort = sort if room[sort] and not meaning.is_sought else "sought"
        if room[sort] and (holds or sort != "sought") and (key := (*meaning[:3], holds)) not in seen:
            room[sort] -= 1
            seen.add(key)
            yield meaning._replace(is_sought=True) if sort == "sought" else meaning, holds
