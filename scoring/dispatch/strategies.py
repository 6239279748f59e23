"""Whether a result is said of the strategy that earned it, and the day of the strategy that ran it."""

from collections.abc import Iterator

from scoring.dispatch.day import PERFECT_FORESIGHT, STRATEGY_NAMES, strategy_name
from scoring.dispatch.facts import NET_REVENUE, SHARE, Fact
from scoring.dispatch.passage import PHRASE_EDGE, Objection, Passage
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import Tags, tags

_STRATEGY = tags("strategy")
_RELATIVE = tags("relative")
_ASIDE_STOPS = tags("comma figure")
_COMPARED = tags("more less than")
_TRAILING_EDGE = PHRASE_EDGE | _COMPARED | tags("pause")
_BEFORE_A_NAME = tags("link unknown ~strategy turn")
_MAKES_AN_OBJECT = tags("direct than not of")


def named_in(found: Tags | set[str]) -> set[str]:
    return {strategy for strategy in STRATEGY_NAMES if strategy in found}


def hinted_in(found: Tags | set[str]) -> set[str]:
    return {strategy for strategy in STRATEGY_NAMES if f"~{strategy}" in found}


def is_object(passage: Passage, at: int) -> bool:
    """Whether a strategy is named as what another is measured against, or as what was lacking."""
    for place in passage.walk(at, LEFT):
        found = passage.tags[place]
        if not _MAKES_AN_OBJECT.isdisjoint(found) or ("break" in found and "contrast" in found):
            return True
        if _BEFORE_A_NAME.isdisjoint(found) or at - place > 4:
            break
    return False


def main_clause_before(passage: Passage, at: int) -> Iterator[int]:
    """The tokens to the left, leaving out an aside that has closed: "The timetable, which cannot adapt, made"."""
    resume = at
    for place in passage.walk(at, LEFT):
        if place < resume:
            yield place
            opening = (
                passage.find(place, LEFT, _RELATIVE, _ASIDE_STOPS) if "comma" in passage.tags[place] else None
            )
            if opening is not None and "comma" in passage.tags[opening - 1]:
                resume = opening - 1


def previous_subjects(passage: Passage, at: int) -> set[str]:
    """Whom a sentence without a named subject may be about: the day's strategy, or the one last named."""
    start = passage.sentence(at).start
    for _ in range(3):
        if start <= 1:
            break
        sentence = passage.sentence(start - 1)
        if earlier := hinted_in(passage.sentence_tags(start - 1)):
            first = next(place for place in sentence if "~strategy" in passage.tags[place])
            opens = "name" in passage.tags[first] and first - sentence.start <= 1
            return {passage.facts.day.strategy, *(named_in(passage.tags[first]) if opens else earlier)}
        start = sentence.start
    return {passage.facts.day.strategy}


def object_to_strategy(
    passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]
) -> Objection | None:
    if fact.strategy is None:
        return None
    own, sentence = passage.facts.day.strategy, passage.sentence_tags(at)
    if "~strategy" not in sentence and fact.strategy == own:
        return None
    named, possible = _owners(passage, at, fact)
    if fact.strategy in possible or "respectively" in sentence:
        return None
    if not named:
        # With no name given, the day's result is meant, unless the words are of what might have been.
        implied = "self" in near or (
            passage.field != "comparison" and not label.isdisjoint(("revenue", "earn"))
        )
        if not implied or "would" in sentence or "strategy" in sentence or fact.strategy == own:
            return None
        named = {own}
    topic = fact.topic
    meant = [other for other in passage.facts.all if other.topic is topic and other.strategy in named]
    if topic is NET_REVENUE or passage.field != "comparison" and fact.strategy == own:
        return None  # Left to `check_own_strategy`, which knows a passing mention from a claim.
    return Objection("wrong_strategy", meant[0] if meant else None)


def _owners(passage: Passage, at: int, fact: Fact) -> tuple[set[str], set[str]]:
    """The strategies that the figure is outright said of, and all that it may be said of."""
    own, kind = passage.facts.day.strategy, fact.topic.kind
    # In "54% of perfect foresight", perfect foresight is the base of the share and not its owner.
    base = {PERFECT_FORESIGHT} if fact.topic is SHARE and fact.strategy != PERFECT_FORESIGHT else set()
    trailing = passage.gather(at, RIGHT, _TRAILING_EDGE)
    named, possible = named_in(trailing) - base, hinted_in(trailing)
    if "self" in trailing or "~self" in trailing:
        possible.add(own)
    if "share" in passage.tags[passage.beside(at, LEFT, tags("link"))] and "of" in passage.gather(
        at, LEFT, PHRASE_EDGE
    ):
        possible.add(PERFECT_FORESIGHT)

    subject_found = False
    for place in main_clause_before(passage, at):
        found = passage.tags[place]
        if "figure" in found:
            if at - place <= 4 and kind not in found:  # "$60,361, or 41%"
                possible.update(other.strategy or "" for other in passage.accepted.get(place, ()))
            if any(other.topic.kind == kind and other.strategy for other in passage.matches[place]):
                # What is further back has had its figure.
                return (
                    (named, possible) if subject_found or named else (set(), possible | set(STRATEGY_NAMES))
                )
        elif subject_found and "break" in found:
            break
        elif "~strategy" in found or "~self" in found:
            possible |= hinted_in(found)
            if "~self" in found and not subject_found:
                possible |= {own} if "self" in found else previous_subjects(passage, at)
            if here := named_in(found) - base:
                named |= here
                if not tags("possessive open relative").isdisjoint(
                    passage.gather(place, RIGHT, tags("figure"))
                ):
                    if "name" in found and _is_tied(passage, place, at):
                        return here, here | hinted_in(trailing)
                subject_found = subject_found or not is_object(passage, place)
    if not subject_found:
        possible |= previous_subjects(passage, at) if not named_in(trailing) - base else set()
    return named, possible


def _is_tied(passage: Passage, name: int, figure: int) -> bool:
    """As in "the timetable's $5", "the timetable ($5)" and "the timetable, which made $5"."""
    between = [passage.tags[place] for place in range(name + 1, figure)]
    if all("link" in found or "open" in found for found in between):
        return True
    return any("relative" in found for found in between[:2]) and all(
        found.isdisjoint(("divide", "~self", "more", "less")) for found in between[2:]
    )


def check_own_strategy(passage: Passage) -> None:
    """A strategy named as the one that ran the day must be that one."""
    own = passage.facts.day.strategy
    for at in passage.having(_STRATEGY):
        found, sentence = passage.tags[at], passage.sentence_tags(at)
        if own in found or "would" in sentence or is_object(passage, at):
            continue
        lead = passage.tags[passage.beside(at, LEFT, tags("link pause"))]
        in_passing = not sentence.isdisjoint((own, "more", "less", "share", "rank", "not", "contrast"))
        narrated = passage.field == "headline" or (passage.field != "comparison" and "name" in found)
        quoted = any(
            fact.strategy in found
            for place, facts in passage.matches.items()
            if place in passage.sentence(at)
            for fact in facts
        )
        if not quoted and (("using" in lead and "not" not in sentence) or (narrated and not in_passing)):
            passage.contradict("wrong_strategy", at, f"the day's strategy is {strategy_name(own)}")
