"""Whether a figure is said of the block that it belongs to."""

from scoring.dispatch.facts import Fact, Trade
from scoring.dispatch.passage import OF_SOME_BLOCK, Objection, Passage
from scoring.reading.clocks import Clock
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import tags

# Generous on purpose: people disagree about when the afternoon ends.
_PARTS_OF_DAY = {
    "night": ((0, 7), (18, 24)),
    "small_hours": ((0, 7),),
    "morning": ((0, 12),),
    "midday": ((9, 16),),
    "daytime": ((6, 19),),
    "afternoon": ((12, 19),),
    "evening": ((16, 24),),
}
_CLOCK = tags("clock")
_ITEM_EDGE = tags("divide more less than")
_LIST_JOINS = tags("and comma link ~buy ~sell turn")


def object_to_block(
    passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]
) -> Objection | None:
    side = fact.topic.side
    if side is None:
        return None
    named, certain = trades_meant(passage, at, fact.topic.kind)
    sentence = passage.sentence_tags(at)
    if fact.trade is None:
        # The day's total, given as the figure of one block.
        if (
            not certain
            or len(named) != 1
            or named[0].side != side
            or "whole" in sentence
            or "clock" not in near
        ):
            return None
    elif not named:
        # One block's figure, given as the day's total.
        of_the_day = "whole" in label or (
            passage.field == "economics" and not label.isdisjoint(fact.topic.labels)
        )
        if of_the_day and sentence.isdisjoint(OF_SOME_BLOCK) and passage.field != "headline":
            totals = passage.facts.about(fact.topic)
            if passage.side is None and totals and not passage.quotes_elsewhere(at, totals[0]):
                return Objection("wrong_quantity", totals[0])
        return None
    elif fact.trade in named or _in_part_of_day(fact.trade, _item_tags(passage, at)):
        return None
    elif all(trade.side != side for trade in named) and (
        side in sentence or f"~{side}" in near or not certain
    ):
        return None

    meant = [
        other
        for other in passage.facts.all
        if other.trade == named[0] and other.topic.kind == fact.topic.kind
    ]
    if not certain and passage.quotes_elsewhere(at, meant[0]):
        return None
    return Objection("wrong_block", meant[0])


def trades_meant(passage: Passage, at: int, kind: str) -> tuple[list[Trade], bool]:
    """The blocks that a figure may be about, and whether a time in its own list item makes that certain."""
    before = passage.find(at, LEFT, _CLOCK, _ITEM_EDGE)
    after = passage.find(at, RIGHT, _CLOCK, _ITEM_EDGE | tags("close"))
    if before is not None and after is not None and _has_own_figures(passage, after):
        after = None
    named = [trade for clock in (before, after) if clock for trade in _listed_with(passage, clock)]
    if named:
        return named, not _kind_given_between(passage, before, at, kind) or after is not None

    item = _item_tags(passage, at)
    if "part" in item and passage.side:
        return [trade for trade in passage.facts.trades[passage.side] if _in_part_of_day(trade, item)], False
    if not item.isdisjoint(("turn", "whole", "part", "clock")):
        return [], False
    named = _last_named(passage, at, kind)
    coming = passage.find(at, RIGHT, _CLOCK, tags("break and"))
    if coming is not None and (
        named or passage.find(at, RIGHT, _CLOCK, tags("figure before after")) == coming
    ):
        named = named + _listed_with(passage, coming)
    return named, False


def _last_named(passage: Passage, at: int, kind: str) -> list[Trade]:
    """The block that the text has been speaking of, back into the sentences before, unless it has turned."""
    for place in range(at - 1, max(0, at - 40), -1):
        found = passage.tags[place]
        if passage.trades_at.get(place):
            return _listed_with(passage, place)
        given = any(fact.topic.kind == kind and fact.topic.side for fact in passage.matches.get(place, ()))
        if given or not found.isdisjoint(("blocks", "deals", "than", "direct")):
            break
        if not found.isdisjoint(("turn", "part", "whole")) and "clock" not in _item_tags(passage, place):
            break
    return []


def _listed_with(passage: Passage, clock: int) -> list[Trade]:
    """The blocks of a time, and of the times in a list with it: "at 06:00, 08:00 and 09:00"."""
    trades = list(passage.trades_at.get(clock, ()))
    for way in (LEFT, RIGHT) if trades else ():
        place = clock
        while "clock" in passage.tags[place := passage.beside(place, way, _LIST_JOINS)]:
            trades += passage.trades_at.get(place, ())
    return trades


def _has_own_figures(passage: Passage, clock: int) -> bool:
    return "open" in passage.tags[clock + 1] or "pause" in passage.tags[clock + 1]


def _kind_given_between(passage: Passage, first: int | None, last: int, kind: str) -> bool:
    places = range(first or last, last)
    return any(fact.topic.kind == kind for place in places for fact in passage.accepted.get(place, ()))


def _item_tags(passage: Passage, at: int) -> set[str]:
    return passage.gather(at, LEFT, _ITEM_EDGE) | passage.gather(at, RIGHT, _ITEM_EDGE)


def _in_part_of_day(trade: Trade, said: set[str]) -> bool:
    """Parts of the day are only heeded where no time is given, as a time is the more exact."""
    return "clock" not in said and overlaps_part_of_day(trade, said)


def overlaps_part_of_day(trade: Trade, said: set[str]) -> bool:
    hours = (span for part in said & _PARTS_OF_DAY.keys() for span in _PARTS_OF_DAY[part])
    return any(trade.start < 60 * last and 60 * first < trade.end for first, last in hours)


def check_range_ends(passage: Passage, at: int, fact: Fact) -> None:
    """A block's energy or money belongs to the whole block, so a range given with it must be the block's."""
    trade = fact.trade
    if trade is None or fact.topic.kind == "price":
        return
    clocks = [passage.find(at, way, _CLOCK, _ITEM_EDGE) for way in (LEFT, RIGHT)]
    named = [place for place in clocks if place is not None and trade in passage.trades_at.get(place, ())]
    if len(named) != 1 or not passage.sentence_tags(at).isdisjoint(("blocks", "deals", "each")):
        return
    clock = passage.mentions[named[0]]
    if isinstance(clock, Clock) and clock.is_range and not clock.slack:
        spans = {(other.trade.start, other.trade.end) for other in passage.accepted[at] if other.trade}
        whole_day = any(other.trade is None for other in passage.accepted[at])
        if spans.isdisjoint(clock.readings) and not whole_day and "turn" not in passage.near(at):
            passage.trades_at[named[0]] = []
            passage.blame("attributed", "wrong_time", named[0], passage.facts.describe(fact))
