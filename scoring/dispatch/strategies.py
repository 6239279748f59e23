"""Whether a result is said of the strategy that earned it, and the day of the strategy that ran it."""

from explain_eval.scoring.dispatch.day import PERFECT_FORESIGHT, STRATEGY_NAMES, strategy_name
from explain_eval.scoring.dispatch.facts import NET_REVENUE, SHARE, Fact
from explain_eval.scoring.dispatch.passage import PHRASE_EDGE, Objection, Passage
from explain_eval.scoring.dispatch.subjects import (
    ADJACENT_TOKENS,
    hinted_in,
    is_object,
    main_clause_before,
    maybe_described,
    named_in,
    previous_subjects,
)
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.dispatch.wording import Wording


def object_to_strategy(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    own = passage.facts.day.strategy
    if fact.strategy is None or fact.topic is NET_REVENUE:
        return None
    supposed = "would" in words.label and _follows_a_name(passage, words.at)
    if (
        fact.strategy == own
        and not supposed
        and (passage.field != "comparison" or "~strategy" not in words.sentence)
    ):
        return None  # A wrong name elsewhere is for `check_own_strategy`.
    named, possible = _owners(passage, words, fact)
    in_doubt = maybe_described(passage, words.at) if passage.field == "comparison" else set()
    if fact.strategy in possible | in_doubt:
        return None
    if not named and (fact.strategy == own or not _is_of_this_day(passage, words)):
        return None
    meant = [other for other in passage.facts.about(fact.topic) if other.strategy in (named or {own})]
    # If the owner has its own figure in the sentence too, a misreading is likelier than a swap.
    both_given = not set(meant).isdisjoint(passage.quoted_around(words.at))
    if both_given and "respectively" not in words.sentence and not _is_beside_a_name(passage, words.at):
        return None
    return Objection("wrong_strategy", meant[0] if meant else None)


def _is_beside_a_name(passage: Passage, at: int) -> bool:
    return _follows_a_name(passage, at) or bool(_owner_beside(passage, at, passage.figures[at].kind))


def _follows_a_name(passage: Passage, at: int) -> bool:
    """As in "the timetable would have made $5", with only the verb between."""
    name = passage.beside(at, LEFT, "link earn ~in ~out pause open")
    if passage.has(name, "unknown") and passage.has(name + 1, "would"):
        name -= 1  # "The time-of-day profile would ..."
    return passage.has(name, "name") and not is_object(passage, name)


def _is_of_this_day(passage: Passage, words: Wording) -> bool:
    """With no name given, the day's own result is meant, unless the words are of what might have been."""
    own = passage.facts.day.strategy
    supposed_next = passage.has(words.at + 1, "comma") and passage.has(words.at + 2, "would")  # "$5, if ..."
    if supposed_next or "would" in passage.around(words.at, "divide"):
        return False
    if "self" in words.near:
        return True
    if named_in(passage.around(words.at, "and break") | passage.gather(words.at, LEFT)) - {
        own,
        PERFECT_FORESIGHT,
    }:
        return False
    if passage.field != "comparison" and has(words.label, "revenue earn"):
        return True
    return previous_subjects(passage, words.at) == {own} and "unknown" not in passage.gather(words.at, LEFT)


def _owners(passage: Passage, words: Wording, fact: Fact) -> tuple[set[str], set[str]]:
    """The strategies that the figure is outright said of, and all that it may be said of."""
    at, kind = words.at, fact.topic.kind
    if "respectively" in words.sentence:
        owner = passage.paired_in_order(at, kind, "name")
        return (named_in(passage.tags[owner]),) * 2 if owner else (set(), set(STRATEGY_NAMES))

    if passage.answers_a_list(at):
        return set(), set(STRATEGY_NAMES)

    # In "54% of perfect foresight", perfect foresight is the base of the share and not its owner.
    base = {PERFECT_FORESIGHT} if fact.topic is SHARE and fact.strategy != PERFECT_FORESIGHT else set()
    if _follows_a_name(passage, at) and has(words.label, "earn"):
        base = set()
    trailing = passage.gather(at, RIGHT, f"{PHRASE_EDGE} more less than pause")
    named_after, possible = named_in(trailing) - base, hinted_in(trailing)
    if "~self" in trailing and (kind == "money" or "self" in trailing):
        possible.add(passage.facts.day.strategy)
    if passage.has(passage.beside(at, LEFT, "link"), "portion fraction share") and "of" in words.label:
        possible.add(PERFECT_FORESIGHT)  # "Half of the $5 that it could have made"
    if owner_beside := _owner_beside(passage, at, kind):
        return owner_beside, owner_beside

    named, possible_before, settled = _owners_before(passage, at, kind, base)
    if not settled and not named_after:
        possible |= previous_subjects(passage, at)
        if named and "unknown" in passage.gather(at, LEFT):
            possible |= set(STRATEGY_NAMES) - named  # The subject is there, in words that are not known.
    if possible_before is None:
        return named_after, possible if named_after else set(STRATEGY_NAMES)
    return named | named_after, possible | possible_before


def _owner_beside(passage: Passage, at: int, kind: str) -> set[str]:
    """The owner that the nearest words leave in no doubt."""
    other = passage.beside(at, LEFT, "link open or comma perfect_foresight ~perfect_foresight")
    join = passage.between(other, at)
    owners = {
        fact.strategy for fact in passage.accepted.get(other, ()) if fact.strategy and fact.topic.kind != kind
    }
    if owners and kind == "money" and "of" in join and not has(join, "mark or"):
        return {PERFECT_FORESIGHT}  # "54% of the $5 on offer"
    if owners and has(join, "open or") and not has(join, "~strategy of") and owners != {PERFECT_FORESIGHT}:
        return owners  # "$60,361, or 41%"
    name = passage.beside(at, RIGHT, "link pronoun with by offered")
    join = passage.between(at, name)
    tied = (
        passage.has(name, "strategy" if "by" in join else "name")
        and "of" not in join
        and (kind == "money" or "priced_at" in join)
    )
    tied = tied and not (kind == "share" and passage.has(name, PERFECT_FORESIGHT))
    if tied and not passage.has(passage.beside(name, RIGHT, "link open pause"), "figure"):
        return named_in(passage.tags[name])  # "The $5 that perfect foresight would earn"
    return set()


def _owners_before(
    passage: Passage, at: int, kind: str, base: set[str]
) -> tuple[set[str], set[str] | None, bool]:
    """As `_owners`, from the words to the left, and whether they hold the subject of the clause.

    Anything is possible (None) when the way back is barred by a like figure, which has used up its subject.
    """
    own = passage.facts.day.strategy
    named: set[str] = set()
    possible: set[str] = set()
    settled = earlier_clause = False
    for place in main_clause_before(passage, at):
        found = passage.tags[place]
        if "figure" in found:
            if any(other.topic.kind == kind and other.strategy for other in passage.matches[place]):
                return named, possible if named else None, settled
            if at - place <= ADJACENT_TOKENS and not earlier_clause:  # "$60,361, or 41%"
                possible.update(other.strategy for other in passage.accepted.get(place, ()) if other.strategy)
        elif settled and "pause" in found:
            break
        elif "break" in found or ("and" in found and passage.has(place - 1, "comma")):
            if settled:
                break
            possible.add(own)
            earlier_clause = True
        if earlier_clause and "strategy" in found and is_object(passage, place):
            continue  # "It beat the timetable, but got only 44%."
        # In "the persistence rule", the last word is only part of the name.
        if "strategy" in found or ("~strategy" in found and not passage.has(place - 1, "name")):
            possible |= hinted_in(found)
        if "~self" in found and not settled and _refers_back(passage, place):
            possible |= {own} if "self" in found else previous_subjects(passage, at)
        if "strategy" in found and (here := named_in(found) - base):
            if _is_tied(passage, place, at):
                return here, here, True
            named |= here
            settled = settled or not is_object(passage, place)
    return named, possible, settled


def _refers_back(passage: Passage, pronoun: int) -> bool:
    """Whether "it" is an earlier subject, unlike in "75% of it" and "with a crystal ball it would make"."""
    if passage.has(pronoun - 1, "of") and passage.has(pronoun, "pronoun"):
        return False
    name = passage.find(pronoun, LEFT, "strategy", "break and figure")
    return not (name and passage.has(pronoun + 1, "would") and not is_object(passage, name))


def _is_tied(passage: Passage, name: int, figure: int) -> bool:
    """As in "the timetable's $5", "the timetable ($5)" and "the timetable, which made $5"."""
    if passage.beside(name, RIGHT, "link open pause") == figure:
        # In "49% of the optimum ($5)" the sum may be the share's.
        vague = passage.has(name, PERFECT_FORESIGHT) and not passage.has(name, "name")
        return has(passage.between(name, figure), "possessive pause" if vague else "possessive pause open")
    following = passage.beside(name, RIGHT, "~revenue ~strategy whole")
    if following == figure - 1 and passage.has(following, "of"):
        return True  # "The timetable's total of $5"
    relative = passage.beside(name, RIGHT, "comma")
    unbroken = not has(passage.between(relative, figure), "divide ~self more less")
    return passage.has(relative, "relative") and unbroken


def check_own_strategy(passage: Passage) -> None:
    """A strategy named as the one that ran the day must be that one."""
    own = passage.facts.day.strategy
    for at in passage.having("strategy"):
        found, sentence = passage.tags[at], passage.sentence_tags(at)
        if own in found or "would" in sentence or is_object(passage, at):
            continue
        quoted = passage.quoted_around(at)
        if any(fact.strategy in found for fact in quoted):
            continue
        lead = passage.beside(at, LEFT, "link pause")
        introduced = (
            passage.has(lead, "using") and "not" not in sentence and not passage.has(at + 1, "possessive")
        )
        narrated = "yardstick" not in found if passage.field == "headline" else _opens_a_phrase(passage, at)
        narrated = narrated and passage.field != "comparison"
        # Beside the day's own result, only the name's own clause can show that it is there for contrast.
        scope = passage.around(at, "divide") if any(map(passage.facts.is_own_revenue, quoted)) else sentence
        own_hinted = own in sentence or f"~{own}" in passage.gather(at, LEFT) - passage.gather(
            at, LEFT, "divide"
        )
        in_passing = own_hinted or has(scope, "more less share fraction rank not contrast idle")
        if introduced or (narrated and not in_passing):
            passage.contradict("wrong_strategy", at, f"the day's strategy is {strategy_name(own)}")


def _opens_a_phrase(passage: Passage, at: int) -> bool:
    """Whether a name stands as itself, unlike the one in "a train timetable"."""
    return passage.has(at, "name") and not passage.has(at - 1, "unknown")
