"""Times: what each is said to be the time of, and whether it is."""

from collections.abc import Iterable

from scoring.dispatch.day import Period
from scoring.dispatch.facts import BUY, LOW, PEAK, SELL, SIDE_NAMES, Facts, Trade
from scoring.dispatch.passage import SIDES, Passage
from scoring.reading.clocks import DAY, Clock, on_24_hour_clock
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import tags

_EXTREMES = {"peak": PEAK, "low": LOW}
_EXTREME_LABELS = tags("peak low")
_CLAUSE_EDGE = tags("break")
_ITEM_EDGE = tags("divide")
_NEW_SUBJECT = tags("buy sell block blocks clock and break idle")
_NOT_DONE = tags("not idle")
_LINKS = tags("link")
_MODIFIERS = tags("part price turn market")
_LANDMARK = tags("before after")


def check_times(passage: Passage) -> None:
    """Also notes in `trades_at` the blocks that each time names, for the figures that follow."""
    for at, clock in passage.mentions.items():
        if isinstance(clock, Clock):
            _check_time(passage, at, clock)


def _check_time(passage: Passage, at: int, clock: Clock) -> None:
    facts = passage.facts
    trades = {side: _trades_named(clock, facts.trades[side]) for side in (BUY, SELL)}
    side, outright = _side_said(passage, at)
    extreme = _extreme_said(passage, at, clock, any(trades.values()))

    if extreme:
        period = facts.extremes[extreme]
        if _meets(clock, period):
            passage.mark(at, "supported")
            if passage.side and trades[passage.side] and passage.side in passage.sentence_tags(at):
                passage.trades_at[at] = []  # "It charged at the 09:30 low" gives a charging time.
            return
        when = f"{on_24_hour_clock(period.start)}-{on_24_hour_clock(period.end)}"
        _reject(passage, at, clock, "attributed", f"the {_EXTREMES[extreme].name} is at {when}")
    elif side and trades[side]:
        passage.trades_at[at] = trades[side]
        passage.mark(at, "supported")
    elif passage.side and trades[passage.side]:
        passage.trades_at[at] = trades[passage.side]
        passage.mark(at, "present")
    elif side and not _is_context(passage, at, clock, side, trades, outright):
        check = f"{passage.field}_times" if side == passage.side else "attributed"
        _reject(passage, at, clock, check, facts.describe_trades(side))
    elif _in_snapshot(clock, facts):
        passage.mark(at, "present")
        if side is None and (named := trades[BUY] + trades[SELL]):
            passage.trades_at[at] = named
    else:
        passage.unground(at, _all_times(facts))


def _reject(passage: Passage, at: int, clock: Clock, check: str, truth: str) -> None:
    if _in_snapshot(clock, passage.facts):
        passage.contradict("wrong_time", at, truth, check=check)
    else:
        passage.unground(at, truth)
        if check != "attributed":
            passage.blame(check, "wrong_time", at, truth)


def _side_said(passage: Passage, at: int) -> tuple[str | None, bool]:
    """The side that the time is given for, and whether a word of its own clause says so outright."""
    noun = passage.beside(at, RIGHT, _MODIFIERS)
    word = noun if not SIDES.isdisjoint(passage.tags[noun]) else passage.find(at, LEFT, SIDES, _CLAUSE_EDGE)
    if word is None:
        word = passage.find(at, RIGHT, SIDES, _ITEM_EDGE)
    if word is None:
        return passage.side, False
    side = BUY if BUY in passage.tags[word] else SELL
    between = range(min(word, at) + 1, max(word, at))
    rivals = {f"~{other}" for other in SIDES - {side}} | _ITEM_EDGE
    # In "After the morning sale it took on more at 10:30" the sale is only a landmark.
    landmark = passage.find(word, LEFT, _LANDMARK, _ITEM_EDGE) is not None
    return side, not landmark and all(rivals.isdisjoint(passage.tags[place]) for place in between)


def _extreme_said(passage: Passage, at: int, clock: Clock, in_a_block: bool) -> str | None:
    """Whether this is given as the time of the day's "peak" or "low"."""
    following = passage.tags[passage.beside(at, RIGHT, _MODIFIERS)]
    if not tags("buy sell block").isdisjoint(following):
        return None
    if "~peak" in following or "~low" in following:
        for extreme, period in passage.facts.extremes.items():
            # A day has many dips, so in a block "the 04:00 dip" need not be the lowest.
            if f"{extreme}_noun" in following and (not in_a_block or _meets(clock, period)):
                return extreme

    word, extreme_found, priced = _nearest_extreme(passage, at)
    if word is None or extreme_found is None:
        return None
    period = passage.facts.extremes[extreme_found]
    if _meets(clock, period):
        return None if clock.is_range and in_a_block else extreme_found
    if not in_a_block:
        return extreme_found
    lead = passage.tags[passage.beside(at, LEFT, tags("definite"))]
    if not tags("before after result ties").isdisjoint(lead):
        return None
    if clock.is_range:
        return extreme_found if priced and _is_one_interval(clock, passage.facts) else None
    trading = not SIDES.isdisjoint(passage.gather(word, LEFT, _CLAUSE_EDGE))
    return extreme_found if priced or not trading else None


def _nearest_extreme(passage: Passage, at: int) -> tuple[int | None, str | None, bool]:
    """The label or price of an extreme with no other subject between it and the time; and if it is a price."""
    for way, stops in ((LEFT, _NEW_SUBJECT), (RIGHT, _NEW_SUBJECT | _ITEM_EDGE)):
        for place in passage.walk(at, way, stops):
            found = passage.tags[place]
            if "figure" in found:
                extreme = _extreme_priced(passage, place)
                if extreme:
                    return place, extreme, True
                break
            if way == LEFT and not _EXTREME_LABELS.isdisjoint(found):
                if "figure" in passage.gather(at, RIGHT, _ITEM_EDGE):
                    break  # The figure to come shows better what is meant.
                return place, "peak" if "peak" in found else "low", False
        if way == LEFT and passage.find(at, LEFT, SIDES, _ITEM_EDGE) is not None:
            break
    return None, None, False


def _extreme_priced(passage: Passage, at: int) -> str | None:
    topics = {fact.topic for fact in passage.matches[at]}
    if "number" in passage.tags[at]:
        return None
    for extreme, topic in _EXTREMES.items():
        if topic in topics and (len(topics) == 1 or extreme in passage.near(at)):
            return extreme
    return None


def _is_context(
    passage: Passage, at: int, clock: Clock, side: str, trades: dict[str, list[Trade]], outright: bool
) -> bool:
    """Whether a time outside the side's blocks may be there for some other reason than to claim a trade."""
    sentence = passage.sentence_tags(at)
    word = passage.find(at, LEFT, SIDES)
    own_words = passage.gather(at, LEFT, SIDES | _CLAUSE_EDGE) | passage.gather(at, RIGHT, _ITEM_EDGE | SIDES)
    negated = word is not None and "not" in passage.gather(word, LEFT, _ITEM_EDGE)
    if (
        negated
        or not _NOT_DONE.isdisjoint(own_words)
        or (passage.field == "comparison" and "would" in sentence)
    ):
        return True
    if not _LANDMARK.isdisjoint(passage.tags[passage.beside(at, LEFT, _LINKS)]):
        return True
    if not outright and not _NOT_DONE.isdisjoint(sentence) and _in_snapshot(clock, passage.facts):
        return True
    other = SELL if side == BUY else BUY
    if trades[other] and (
        (not outright and other in sentence) or (side != passage.side and f"~{other}" in own_words)
    ):
        return True
    return any(
        _meets(clock, period) and (not outright or f"~{extreme}" in sentence)
        for extreme, period in passage.facts.extremes.items()
    )


def _trades_named(clock: Clock, trades: list[Trade]) -> list[Trade]:
    """The blocks that hold a time, or that a range covers if both of its ends are in blocks."""
    slack = clock.slack
    for start, end in clock.readings:
        if start == end:
            named = [trade for trade in trades if trade.start - slack <= start <= trade.end + slack]
        elif _within(start, trades, slack) and _within(end, trades, slack):
            spans = [(start, end)] if start < end else [(start, DAY), (0, end)]
            named = [trade for trade in trades for a, b in spans if trade.start < b and a < trade.end]
        else:
            continue
        if named:
            return named
    return []


def _within(time: int, periods: Iterable[Trade | Period], slack: int) -> bool:
    return any(period.start - slack <= time <= period.end + slack for period in periods)


def _meets(clock: Clock, period: Period) -> bool:
    return any(
        _within(start, [period], clock.slack) if start == end else start < period.end and period.start < end
        for start, end in clock.readings
    )


def _is_one_interval(clock: Clock, facts: Facts) -> bool:
    start, end = clock.readings[0]
    return end - start == facts.day.interval_minutes


def _in_snapshot(clock: Clock, facts: Facts) -> bool:
    """The day's own start and end count, as in "it was empty by midnight"."""
    periods: list[Trade | Period] = [*facts.trades[BUY], *facts.trades[SELL], *facts.extremes.values()]
    return any(
        all(time in (0, DAY) or _within(time, periods, clock.slack) for time in reading)
        for reading in clock.readings
    )


def _all_times(facts: Facts) -> str:
    return "not in the snapshot; " + "; ".join(facts.describe_trades(side) for side in SIDE_NAMES)
