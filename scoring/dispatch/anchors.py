"""Which blocks a phrase is about: by a time beside it, by a description, or by what was last spoken of."""

from itertools import pairwise

from explain_eval.scoring.dispatch.facts import Trade
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT

ITEM_EDGE = "divide more less than"

# In hours, and generous on purpose: people disagree about when the afternoon ends.
_PARTS_OF_DAY = {
    "night": ((0, 7), (18, 24)),
    "small_hours": ((0, 7),),
    "morning": ((0, 12),),
    "midday": ((9, 16),),
    "daytime": ((6, 19),),
    "afternoon": ((12, 19),),
    "evening": ((16, 24),),
}
_PLACES = {"first_one": 0, "second_one": 1, "third_one": 2, "last_one": -1}
_LIST_JOINS = "and comma link turn"
_MEMORY_TOKENS = 40


def trades_meant(passage: Passage, at: int, kind: str) -> tuple[list[Trade], bool]:
    """The blocks that a figure of this kind may be about, and whether a time beside it makes that certain."""
    if "respectively" in passage.sentence_tags(at):
        return passage.trades_at.get(passage.paired_in_order(at, kind, "clock") or 0, []), True
    if _is_in_a_bare_list(passage, at) and (time := passage.paired_in_order(at, kind, "clock")):
        return passage.trades_at.get(time, []), True

    before, after = _times_beside(passage, at)
    if named := [trade for clock in (before, after) if clock for trade in _listed_with(passage, clock)]:
        return named, after is not None or not _has_figure(passage, range(before or at, at), kind)

    item = passage.around(at, ITEM_EDGE)
    if "clock" in item:
        return [], False
    if "part" in item or "whole" in passage.gather(at, LEFT, ITEM_EDGE) or _turns(passage, at, item):
        return trades_described(passage, at, item), False

    several = passage.find(at, LEFT, "number", "break")
    if several and passage.has(several - 1, "turn") and passage.figures[several].value > 1:
        return [], False  # "The first three, beginning at 01:00, cost ..."
    named = _last_named(passage, at, kind)
    if not named and passage.find(at, LEFT, "clock"):
        return [], False
    coming = passage.find(at, RIGHT, "clock", "break and" if named else "break and before after figure")
    return (named + _listed_with(passage, coming) if coming else named), False


def trades_described(passage: Passage, at: int, said: set[str]) -> list[Trade]:
    """The blocks of the field's side that "the evening sale" or "the second" may be."""
    trades = passage.facts.trades[passage.side] if passage.side else []
    if "part" in said:
        return [trade for trade in trades if in_part_of_day(trade, said)]
    places = [place for name, place in _PLACES.items() if name in said]
    if len(places) != 1 or has(said, "blocks deals number"):
        return []
    # It may count the day's blocks, those that the field has named, or those named last.
    times = {place: named for place, named in passage.trades_at.items() if place < at and named}
    latest = passage.sentence(max(times, default=at))
    rows = (
        [[trade] for trade in trades],
        list(times.values()),
        [named for place, named in times.items() if place in latest],
    )
    return [trade for row in rows if len(row) > max(places[0], 0) for trade in row[places[0]]]


def in_part_of_day(trade: Trade, said: set[str]) -> bool:
    hours = (span for part in said & _PARTS_OF_DAY.keys() for span in _PARTS_OF_DAY[part])
    return any(trade.start < 60 * last and 60 * first < trade.end for first, last in hours)


def is_listed(passage: Passage, clock: int) -> bool:
    """Whether a time is an item in a list of times."""
    return any(passage.has(passage.beside(clock, way, _LIST_JOINS), "clock") for way in (LEFT, RIGHT))


def _is_in_a_bare_list(passage: Passage, at: int) -> bool:
    """Whether figures follow all the times, in their order: "at 06:00 and 08:00, for $5 and $6"."""
    sentence = passage.sentence(at)
    if not (passage.has(at - 1, "and comma") or passage.has(at + 1, "and comma")) or passage.find(
        at, RIGHT, "clock"
    ):
        return False
    figures = [
        place for place in sentence if passage.has(place, "figure") and not passage.has(place, "number")
    ]
    if len(figures) < 2 or passage.has(passage.beside(figures[0], LEFT, "link"), "between"):
        return False
    joined = all(passage.beside(first, RIGHT, "and comma") == second for first, second in pairwise(figures))
    return joined and not passage.find(figures[0], RIGHT, "clock")


def _times_beside(passage: Passage, at: int) -> tuple[int | None, int | None]:
    """The times before and after a figure in its own list item."""
    before = passage.find(at, LEFT, "clock", ITEM_EDGE)
    after = passage.find(at, RIGHT, "clock", f"{ITEM_EDGE} close")
    if before and after and passage.has(after + 1, "open pause"):
        return before, None  # The later time has figures of its own to come.
    if not after and passage.has(at + 1, "comma") and not passage.find(at, LEFT, "clock"):
        # "$5, from 08:00 to 09:00." ends the statement, so the time is this figure's.
        last = passage.beside(at + 1, RIGHT, "link")
        if passage.has(last, "clock") and passage.has(last + 1, "end"):
            return None, last
    return before, after


def _listed_with(passage: Passage, clock: int) -> list[Trade]:
    """The blocks of a time, and of the times in a list with it: "at 06:00, 08:00 and 09:00"."""
    if passage.has(passage.beside(clock, LEFT, "definite"), "than direct not after before by"):
        return []  # In "cheaper than the 02:00 block, at $5" the time is only a point of reference.
    trades = list(passage.trades_at.get(clock, ()))
    for way in (LEFT, RIGHT) if trades else ():
        place = passage.beside(clock, way, _LIST_JOINS)
        while passage.has(place, "clock") and place in passage.sentence(clock):
            if all("figure" in passage.around(time, f"{ITEM_EDGE} mark") for time in (place, clock)):
                break  # "$5 at 06:00 and at 08:00 $6" is two statements.
            trades += passage.trades_at.get(place, ())
            place = passage.beside(place, way, _LIST_JOINS)
    return trades


def _last_named(passage: Passage, at: int, kind: str) -> list[Trade]:
    """The block that the text has been speaking of, back into earlier sentences, unless it has moved on."""
    for place in range(at - 1, max(0, at - _MEMORY_TOKENS), -1):
        if passage.trades_at.get(place):
            if place in passage.sentence(at):
                return _listed_with(passage, place)
            # After a full stop, any block of the sentence before may be meant.
            return [
                trade
                for time in reversed(passage.sentence(place))
                for trade in passage.trades_at.get(time, ())
            ]
        if (
            _is_plural(passage, place)
            or passage.has(place, "than direct")
            or _has_figure(passage, range(place, place + 1), kind)
        ):
            break
        if passage.has(place, "sequel") or (
            passage.has(place, "deal block") and passage.has(place - 1, "article")
        ):
            break  # "... and then a top-up cost $5."
        if passage.has(place, "turn part whole") and not passage.has(
            place + 1, "peak low peak_noun low_noun"
        ):
            item = passage.around(place, ITEM_EDGE) | passage.tags[place]
            if "clock" not in item and (has(item, "part whole") or _turns(passage, place + 1, item)):
                # "The second, at $5": a description holds to the end of a sentence that has no time.
                in_force = place in passage.sentence(at) and "clock" not in passage.sentence_tags(at)
                return trades_described(passage, place, item) if in_force else []
    return []


def _turns(passage: Passage, at: int, item: set[str]) -> bool:
    """Whether the item turns to another block. "..., was the strongest:" only says more of the same one."""
    word = passage.find(at, LEFT, "turn", ITEM_EDGE) or passage.find(at, RIGHT, "turn", ITEM_EDGE)
    if word is None or (word > at and passage.has(word, "again")):
        return False
    if passage.has(word, "most least additional") and _has_one_time(passage, word):
        return False  # "At 04:00, it made its richest sale: $5", or "another $5".
    remark = passage.has(word + 1, "mark") and passage.has(passage.beside(word, LEFT, "link"), "comma")
    return not remark or not item.isdisjoint(_PLACES)


def _is_plural(passage: Passage, at: int) -> bool:
    """Whether a word is a plural of blocks, as "sells" is not in "the battery sells"."""
    return passage.has(at, "blocks deals") and not (passage.has(at - 1, "object pronoun"))


def _has_one_time(passage: Passage, at: int) -> bool:
    """Whether the sentence's only time comes before `at`, and is no mere landmark."""
    times = [place for place in passage.sentence(at) if place in passage.clocks]
    if len(times) != 1 or times[0] > at or passage.find(times[0], LEFT, "before after", "divide"):
        return False
    return not has(passage.between(times[0], at), "and break turn") and not passage.find(
        at, RIGHT, "turn part"
    )


def _has_figure(passage: Passage, places: range, kind: str) -> bool:
    """Whether a block's figure of this kind is given among the tokens."""
    facts = (fact for place in places for fact in passage.matches.get(place, ()))
    return any(fact.topic.kind == kind and fact.topic.side for fact in facts)
