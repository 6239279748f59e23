"""Times: what each is said to be the time of, and whether it is."""

from typing import NamedTuple

from explain_eval.scoring.dispatch.anchors import is_listed
from explain_eval.scoring.dispatch.facts import BUY, EXTREME_TOPICS, SELL, SIDE_NAMES, Trade
from explain_eval.scoring.dispatch.passage import EXTREME_NOUNS, Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.reading.clocks import MIDDAY_MINUTES, Clock

_NEW_SUBJECT = "buy sell block blocks clock and break idle"
_NOON = 12 * 60
_MODIFIERS = "part price turn market whole"


class _Side(NamedTuple):
    """The side that a time is given for, and whether a word of its own clause says so outright."""

    name: str | None
    outright: bool = False


def check_times(passage: Passage) -> bool:
    """Returns whether a time is given for the field's own side. Fills `trades_at` for the figures to come."""
    given = [at for at, clock in passage.clocks.items() if _check_time(passage, at, clock)]
    return bool(given)


def _check_time(passage: Passage, at: int, clock: Clock) -> bool:
    facts, own = passage.facts, passage.side
    trades = {side: facts.trades_named(clock, side) for side in (BUY, SELL)}
    vague = clock.slack >= MIDDAY_MINUTES
    if not vague and (extreme := _extreme_said(passage, at, clock, in_a_block=any(trades.values()))):
        period = facts.extremes[extreme]
        if not clock.meets(period.start, period.end):
            _reject(passage, at, clock, "attributed", f"the {EXTREME_TOPICS[extreme].name} is at {period}")
            return False
        passage.mark(at, "supported")
        # "It charged at the 09:30 low" gives a charging time too.
        return own is not None and bool(trades[own]) and own in passage.sentence_tags(at)

    said = _side_said(passage, at)
    if said.name and _is_denied_inside(passage, at, clock, trades[said.name]):
        passage.contradict("wrong_time", at, facts.describe_trades(said.name))
        return False
    for side in (said.name, own):
        if side and trades[side]:
            passage.trades_at[at] = trades[side]
            passage.mark(at, "supported" if side == said.name else "unchecked")
            return own is not None and bool(trades[own]) and (side == said.name == own or not said.outright)

    # "Before noon" names half of the day, and no moment.
    half_of_day = clock.readings == ((_NOON, _NOON),) and passage.has(at - 1, "before after")
    if vague or (half_of_day and not facts.holds_time(clock)):
        passage.mark(at, "unchecked")
    elif said.name and not _is_context(passage, at, clock, said, trades):
        check = f"{passage.field}_times" if said.name == own else "attributed"
        _reject(passage, at, clock, check, facts.describe_trades(said.name))
    elif facts.holds_time(clock):
        passage.mark(at, "unchecked")
        passage.trades_at[at] = [] if said.name else trades[BUY] + trades[SELL]
        # "It bought nothing from 02:00 until 13:00" gives the ends of two blocks.
        return own is not None and said.name == own and facts.touches_blocks(clock, own)
    else:
        passage.unground(at, "not in the snapshot; " + "; ".join(map(facts.describe_trades, SIDE_NAMES)))
    return False


def _is_denied_inside(passage: Passage, at: int, clock: Clock, trades: list[Trade]) -> bool:
    """As in "it did not sell at 18:00", when 18:00 is well inside a selling block."""
    verb = passage.beside(at, LEFT, "link")
    denied = (
        passage.has(verb, "buy sell") and passage.has(verb - 1, "not") and passage.has(at - 1, "priced_at")
    )
    [(time, _), *others] = clock.readings
    return (
        denied and not (others or clock.is_range) and any(trade.start < time < trade.end for trade in trades)
    )


def _reject(passage: Passage, at: int, clock: Clock, check: str, truth: str) -> None:
    if passage.facts.holds_time(clock):
        passage.contradict("wrong_time", at, truth, check=check)
        return
    passage.unground(at, truth)
    if check != "attributed":
        passage.blame(check, "wrong_time", at, truth)


def _side_said(passage: Passage, at: int) -> _Side:
    """From the noun after the time, or the last verb before it, or the next after it, or else the field."""
    noun = passage.beside(at, RIGHT, _MODIFIERS)
    word = noun if passage.has(noun, "buy sell") else passage.find(at, LEFT, "buy sell", "break")
    word = word or passage.find(at, RIGHT, "buy sell", "divide than")
    if word is None:
        return _Side(passage.side)
    side, other = (BUY, SELL) if passage.has(word, BUY) else (SELL, BUY)
    # In "After the morning sale it took on more at 10:30" the sale is only a landmark.
    landmark = passage.find(word, LEFT, "before after between", "divide") is not None
    return _Side(side, not landmark and not has(passage.between(word, at), f"divide ~{other}"))


def _extreme_said(passage: Passage, at: int, clock: Clock, in_a_block: bool) -> str | None:
    """Whether this is given as the time of the day's "peak" or "low"."""
    extremes = passage.facts.extremes
    noun = passage.beside(at, RIGHT, _MODIFIERS)
    if passage.has(noun, "buy sell block"):
        return None
    for extreme, period in extremes.items():
        # A day has many dips, so in a block "the 04:00 dip" need not be the lowest.
        named = passage.has(noun, f"{extreme} {EXTREME_NOUNS[extreme]}")
        if named and (not in_a_block or clock.meets(period.start, period.end)):
            return extreme

    word = _extreme_beside(passage, at)
    said = word and _extreme_at(passage, word)
    if not word or not said:
        return None
    if not in_a_block:
        return said
    if has(passage.between(word, at), "again second_one"):
        return None
    if clock.meets(extremes[said].start, extremes[said].end):
        return None if clock.is_range else said
    # The time is a block's and not the extreme's: is it there as the block's?
    landmark = passage.has(passage.beside(at, LEFT, "definite"), "before after result ties")
    if landmark and not (passage.has(noun, said) and word > at):
        return None  # "Caught the peak from 17:00"
    if word in passage.figures:
        return said if clock.minutes <= passage.facts.day.interval_minutes else None
    return None if clock.is_range or passage.find(word, LEFT, "buy sell", "break") else said


def _extreme_beside(passage: Passage, at: int) -> int | None:
    """The figure, or label of an extreme, that the time goes with: no other subject comes between them."""
    coming = passage.find(at, RIGHT, "figure", f"{_NEW_SUBJECT} divide")
    if word := passage.find(at, LEFT, "figure peak low", _NEW_SUBJECT):
        if coming and passage.has(coming - 1, "of") and passage.has(at - 1, "article definite"):
            return coming  # "... to a 6:30 pm crest of $70"
        # A figure still to come shows better than a label what is meant.
        return coming if coming and not (word in passage.figures and _extreme_at(passage, word)) else word
    if passage.find(at, LEFT, "buy sell", "divide"):
        return None
    if coming or not passage.has(at + 1, "comma") or has(passage.sentence_tags(at), "buy sell"):
        return coming
    if "clock" in passage.gather(at + 1, RIGHT, "divide"):
        return None
    # "At 18:00, the price hit $163."
    when = passage.has(at + 2, "relative")
    figure = passage.find(at + 2 if when else at + 1, RIGHT, "figure", f"{_NEW_SUBJECT} divide")
    close = figure and (when or figure <= at + 3 or "unknown" not in passage.between(at, figure))
    return figure if close else None


def _extreme_at(passage: Passage, at: int) -> str | None:
    """The extreme that a label names, or that a price is: by being nothing else, or by a label of its own."""
    if at not in passage.figures:
        return "peak" if passage.has(at, "peak") else "low"
    priced = passage.has(at, "money price") or passage.figures[at].step < 1
    topics = {fact.topic for fact in passage.matches[at]} if priced else set()
    for extreme, topic in EXTREME_TOPICS.items():
        if topic in topics and (len(topics) == 1 or extreme in passage.near(at)):
            return extreme
    return None


def _is_context(passage: Passage, at: int, clock: Clock, said: _Side, trades: dict[str, list[Trade]]) -> bool:
    """Whether a time outside the side's blocks may be there for some other reason than to claim a trade."""
    own_words = passage.gather(at, LEFT, "buy sell break pause") | passage.gather(at, RIGHT, "divide")
    other = SELL if said.name == BUY else BUY
    return (
        _denies_a_trade(passage, at, said, own_words)
        or (bool(trades[other]) and _refers_to_other_side(passage, at, said, other, own_words))
        or _refers_to_an_extreme(passage, at, clock, said, own_words)
    )


def _denies_a_trade(passage: Passage, at: int, said: _Side, own_words: set[str]) -> bool:
    """As in "it sat out the 04:00 dip", "it did not sell at 14:30" and "before prices rose at 06:30"."""
    sentence = passage.sentence_tags(at)
    verb = passage.find(at, LEFT, "buy sell")
    return bool(
        has(own_words, "not idle than")
        or (verb and passage.find(verb, LEFT, "not idle", "divide"))
        or passage.find(at, LEFT, "before after", "divide buy sell clock figure ~self")
        or (passage.field == "comparison" and "would" in sentence)
        or (not said.outright and has(sentence, "not idle") and not is_listed(passage, at))
    )


def _refers_to_other_side(passage: Passage, at: int, said: _Side, other: str, own_words: set[str]) -> bool:
    """As in "it charged overnight, for use in the 06:30 window"."""
    if is_listed(passage, at):
        return False
    if said.name != passage.side and f"~{other}" in own_words:
        return True
    item = passage.around(at, "divide")
    if "figure" in item:
        return False
    earlier = passage.find(at, LEFT, "clock")
    if earlier and passage.trades_at.get(earlier) and not has(item, "turn deal"):
        # The side's own time has been given, and other words lead on to this one.
        leads_on = has(passage.between(earlier, at), "unknown definite")
        if leads_on and (not passage.clocks[at].is_range or passage.has(at - 1, "definite")):
            return not has(passage.between(earlier, at), said.name or "")
    return other in passage.sentence_tags(at) and not said.outright


def _refers_to_an_extreme(passage: Passage, at: int, clock: Clock, said: _Side, own_words: set[str]) -> bool:
    """The time of the peak or the low, with a hint of it or with nothing that speaks of trading."""
    if clock.minutes > passage.facts.day.interval_minutes:
        return False
    names_something = passage.has(at - 1, "definite") and passage.has(
        at + 1, "unknown"
    )  # "The 04:00 giveaway"
    of_trading = not names_something and (
        said.outright
        or has(own_words, "deal deals turn energy")
        or is_listed(passage, at)
        or passage.has(passage.beside(at, LEFT, "link comma"), "deal")
        or passage.has(passage.beside(at, RIGHT, "link mark"), "money energy")
    )
    return any(
        clock.meets(period.start, period.end)
        and (f"~{extreme}" in passage.sentence_tags(at) or not of_trading)
        for extreme, period in passage.facts.extremes.items()
    )
