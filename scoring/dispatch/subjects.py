"""Which strategies the words of a sentence name, and which they leave to be understood."""

from collections.abc import Iterator, Set

from explain_eval.scoring.dispatch.day import PERFECT_FORESIGHT, STRATEGY_NAMES
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT

_SENTENCES_REMEMBERED = 3
ADJACENT_TOKENS = 4


def named_in(found: Set[str]) -> set[str]:
    return {strategy for strategy in STRATEGY_NAMES if strategy in found}


def hinted_in(found: Set[str]) -> set[str]:
    return {strategy for strategy in STRATEGY_NAMES if f"~{strategy}" in found}


def is_object(passage: Passage, at: int) -> bool:
    """Whether a strategy is named as what another is measured against, or as what was lacking."""
    for place in passage.walk(at, LEFT):
        if passage.has(place, "with"):
            return False
        if passage.has(place, "direct than not of contrast like"):
            return True
        if not passage.has(place, "link unknown ~strategy turn") or at - place > ADJACENT_TOKENS:
            break
    return False


def main_clause_before(passage: Passage, at: int) -> Iterator[int]:
    """The tokens to the left, without an aside that has closed: "The timetable, which cannot adapt, made"."""
    resume = at
    for place in passage.walk(at, LEFT):
        if place < resume:
            yield place
            opening = passage.has(place, "comma") and passage.find(place, LEFT, "relative", "comma figure")
            if opening and passage.has(opening - 1, "comma"):
                resume = opening - 1


def previous_subjects(passage: Passage, at: int) -> set[str]:
    """Whom a sentence without a named subject may be about: the day's strategy, or one lately named."""
    own, start = passage.facts.day.strategy, passage.sentence(at).start
    for _ in range(_SENTENCES_REMEMBERED):
        if start <= 1:
            break
        earlier, start = passage.sentence_tags(start - 1), passage.sentence(start - 1).start
        if "~strategy" in earlier:
            opening = passage.tags[passage.beside(start - 1, RIGHT, "link pause")]
            # In "that is 86% of perfect foresight", perfect foresight is no subject.
            others = hinted_in(earlier) - ({PERFECT_FORESIGHT} if "share" in earlier else set())
            return {own, *(named_in(opening) if "name" in opening else others)}
    return {own}


def maybe_described(passage: Passage, at: int) -> set[str]:
    """The other strategies that the field never names, if unknown words before `at` could be describing one.

    So "the naive method made $5" is let be, rather than pinned on the strategy named before it.
    """
    name = passage.find(at, LEFT, "strategy", "divide more less figure result")
    if name and not is_object(passage, name):
        return set()
    if "unknown" not in passage.gather(at, LEFT, "name") | passage.gather(at, RIGHT, "divide strategy"):
        return set()
    return {
        name for name in STRATEGY_NAMES if name != passage.facts.day.strategy and not passage.having(name)
    }
