"""Whether a figure is said of the block that it belongs to."""

from scoring.dispatch.facts import LOW, PEAK, REVENUE, Fact, Trade
from scoring.dispatch.passage import OF_SOME_BLOCK, Objection, Passage
from scoring.dispatch.wording import Wording
from scoring.reading.clocks import Clock
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import has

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
_NAMED_BY = {PEAK: "~peak ~market price", LOW: "~low ~market price", REVENUE: "revenue whole ~strategy"}
_ITEM_EDGE = "divide more less than"
_MEMORY_TOKENS = 40


def object_to_block(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    side = fact.topic.side
    if side is None:
        return _object_in_place_of_block(passage, words, fact)
    if objection := _object_to_partner(passage, words, fact):
        return objection
    named, certain = trades_meant(passage, words.at, fact.topic.kind)
    if not named:
        return _object_to_block_as_total(passage, words, fact)
    if fact.trade is None:
        # The day's total is out of place only right beside the time of one block.
        beside_one = certain and len(named) == 1 and named[0].side == side and "clock" in words.near
        if not beside_one or "whole" in words.sentence:
            return None
    elif fact.trade in named:
        return None
    elif all(trade.side != side for trade in named):
        # "Sold at 17:00 what it had bought for $5"
        if not certain or side in words.sentence or f"~{side}" in words.near:
            return None

    meant = _figure_of(passage, named[0], fact.topic.kind)
    if not certain and meant in passage.quoted_around(words.at):
        return None  # That block has its own figure here, so this one is about something else.
    return Objection("wrong_block", meant)


def _object_to_partner(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    """In "600 MWh at $40 for $24,000" the figures are all of one block, or all of the whole day."""
    partner = passage.beside(words.at, LEFT, "link")
    others = passage.accepted.get(partner)
    if (
        not others
        or not has(passage.between(partner, words.at), "priced_at")
        or "respectively" in words.sentence
    ):
        return None
    if any(other.topic.side is None or other.topic.kind == fact.topic.kind for other in others):
        return None
    if any(other.trade == fact.trade and other.topic.side == fact.topic.side for other in others):
        return None
    alike = (each for each in passage.facts.of_kind(fact.topic.kind) if each.topic.kind == fact.topic.kind)
    meant = (
        each for each in alike if (each.trade, each.topic.side) == (others[0].trade, others[0].topic.side)
    )
    return Objection("wrong_block", next(meant, None))


def _object_in_place_of_block(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    """The day's peak, low or revenue, told with no word for it beside a block that has a figure of its own."""
    hint = _NAMED_BY.get(fact.topic)
    if hint is None or passage.side is None or has(words.near | passage.around(words.at, "divide"), hint):
        return None
    named, certain = trades_meant(passage, words.at, fact.topic.kind)
    if len(named) != 1 or not certain or has(words.near, "than direct"):
        return None
    clock = passage.mentions[
        passage.find(words.at, LEFT, "clock") or passage.find(words.at, RIGHT, "clock") or 0
    ]
    at_extreme = isinstance(clock, Clock) and clock.minutes <= passage.facts.day.interval_minutes
    meant = _figure_of(passage, named[0], fact.topic.kind)
    if (at_extreme and fact.topic is not REVENUE) or meant in passage.quoted_around(words.at):
        return None
    return Objection("wrong_quantity", meant)


def _figure_of(passage: Passage, trade: Trade, kind: str) -> Fact:
    return next(fact for fact in passage.facts.of_trade(trade) if fact.topic.kind == kind)


def _object_to_block_as_total(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    if fact.trade is None or passage.field != "economics" or has(words.sentence, OF_SOME_BLOCK):
        return None
    if "whole" not in words.label and fact.topic.labels.isdisjoint(words.label):
        return None
    totals = passage.facts.about(fact.topic)
    if totals and totals[0] not in passage.quoted_around(words.at):
        return Objection("wrong_quantity", totals[0])
    return None


def trades_meant(passage: Passage, at: int, kind: str) -> tuple[list[Trade], bool]:
    """The blocks that a figure of this kind may be about, and whether a time beside it makes that certain."""
    if "respectively" in passage.sentence_tags(at):
        return passage.trades_at.get(passage.paired_in_order(at, kind, "clock") or 0, []), True

    before = passage.find(at, LEFT, "clock", _ITEM_EDGE)
    after = passage.find(at, RIGHT, "clock", "divide more less than close")
    if before and after and passage.has(after + 1, "open pause"):
        after = None  # That time has figures of its own to come.
    if not (before or after) and passage.has(at + 1, "comma"):
        # "$5, from 08:00 to 09:00." ends the statement, so the time is this figure's.
        alone = passage.beside(at + 1, RIGHT, "link")
        if (
            passage.has(alone, "clock")
            and passage.has(alone + 1, "end")
            and not passage.find(at, LEFT, "clock")
        ):
            after = alone
    if named := [trade for clock in (before, after) if clock for trade in _listed_with(passage, clock)]:
        given = any(_gives(passage, place, kind) for place in range(before or at, at))
        return named, after is not None or not given

    item = passage.around(at, _ITEM_EDGE)
    if (
        has(item, "part clock")
        or has(item - passage.gather(at, RIGHT, _ITEM_EDGE), "whole")
        or _turns(passage, at, item)
    ):
        return [] if "clock" in item else trades_described(passage, at, item), False
    named = _last_named(passage, at, kind)
    coming = passage.find(at, RIGHT, "clock", "break and" if named else "break and before after figure")
    if not named and passage.find(at, LEFT, "clock"):
        return [], False
    return (named + _listed_with(passage, coming) if coming else named), False


def _turns(passage: Passage, at: int, item: set[str]) -> bool:
    """Whether the item turns to another block. "Was the strongest" only says more of the same one."""
    word = passage.find(at, LEFT, "turn", _ITEM_EDGE) or passage.find(at, RIGHT, "turn", _ITEM_EDGE)
    if word is None:
        return False
    remark = passage.has(word + 1, "mark") and not has(item, " ".join(_PLACES))
    return not (remark and passage.has(passage.beside(word, LEFT, "link"), "comma"))


def trades_described(passage: Passage, at: int, said: set[str]) -> list[Trade]:
    """The blocks of the field's side that "the evening sale" or "the second" may be."""
    trades = passage.facts.trades[passage.side] if passage.side else []
    if "part" in said:
        return [trade for trade in trades if in_part_of_day(trade, said)]
    places = [place for name, place in _PLACES.items() if name in said]
    if len(places) != 1 or has(said, "size blocks deals number"):
        return []
    # It may count the day's blocks, those that the field has named, or those of the sentence before.
    times = [place for place, named in passage.trades_at.items() if place < at and named]
    latest = [place for place in times if place in passage.sentence(times[-1])]
    rows = [
        [[trade] for trade in trades],
        *([passage.trades_at[time] for time in row] for row in (times, latest)),
    ]
    return [trade for row in rows if len(row) > max(places[0], 0) for trade in row[places[0]]]


def in_part_of_day(trade: Trade, said: set[str]) -> bool:
    hours = (span for part in said & _PARTS_OF_DAY.keys() for span in _PARTS_OF_DAY[part])
    return any(trade.start < 60 * last and 60 * first < trade.end for first, last in hours)


def _last_named(passage: Passage, at: int, kind: str) -> list[Trade]:
    """The block that the text has been speaking of, back into earlier sentences, unless it has moved on."""
    for place in range(at - 1, max(0, at - _MEMORY_TOKENS), -1):
        if passage.trades_at.get(place):
            return _listed_with(passage, place)
        if passage.has(place, "blocks deals than direct") or _gives(passage, place, kind):
            break
        if not passage.has(place, "turn part whole") or "clock" in (
            item := passage.around(place, _ITEM_EDGE)
        ):
            continue
        if has(item | passage.tags[place], "part whole") or _turns(
            passage, place + 1, item | passage.tags[place]
        ):
            # "The second, at $5": a description holds to the end of its sentence, if it has no time.
            in_force = place in passage.sentence(at) and "clock" not in passage.sentence_tags(at)
            return trades_described(passage, place, item | passage.tags[place]) if in_force else []
    return []


def _gives(passage: Passage, at: int, kind: str) -> bool:
    return any(fact.topic.kind == kind and fact.topic.side for fact in passage.matches.get(at, ()))


def _listed_with(passage: Passage, clock: int) -> list[Trade]:
    """The blocks of a time, and of the times in a list with it: "at 06:00, 08:00 and 09:00"."""
    trades = list(passage.trades_at.get(clock, ()))
    for way in (LEFT, RIGHT) if trades else ():
        place = passage.beside(clock, way, "and comma link turn")
        while passage.has(place, "clock") and place in passage.sentence(clock):
            if "figure" in passage.around(place, _ITEM_EDGE) and "figure" in passage.around(
                clock, _ITEM_EDGE
            ):
                break  # "$5 at 06:00 and at 08:00 $6" is two statements.
            trades += passage.trades_at.get(place, ())
            place = passage.beside(place, way, "and comma link turn")
    return trades


def check_range_ends(passage: Passage, words: Wording) -> None:
    """A block's energy or money belongs to the whole block, so a range given with it must be the block's."""
    facts = passage.accepted[words.at]
    if any(fact.trade is None or fact.topic.kind == "price" for fact in facts) or "turn" in words.near:
        return
    trades = {fact.trade for fact in facts}
    clocks = (passage.find(words.at, way, "clock", _ITEM_EDGE) for way in (LEFT, RIGHT))
    named = [place for place in clocks if place and not trades.isdisjoint(passage.trades_at.get(place, ()))]
    if len(named) != 1 or has(words.sentence, "blocks deals each"):
        return
    clock = passage.mentions[named[0]]
    if isinstance(clock, Clock) and clock.is_range and not clock.slack:
        if not any(trade and (trade.start, trade.end) in clock.readings for trade in trades):
            passage.trades_at[named[0]] = []  # So that the block's next figure does not report it again.
            passage.contradict("wrong_time", named[0], passage.facts.describe(facts[0]))
