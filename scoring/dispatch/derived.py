"""Figures that are not in the snapshot, but that a careful reader can work out from it and would accept.

The wording must show the working: a gap needs a word such as "more" or "spread", and a sum needs its blocks
named or a word such as "together". Otherwise an invented figure would too often match some sum by chance.
"""

from collections.abc import Iterator
from itertools import accumulate, combinations

from scoring.dispatch.facts import BOUGHT, BUY, COST, EFFICIENCY, INCOME, SELL, SHARE, SOLD, Fact, Facts
from scoring.dispatch.passage import PHRASE_EDGE, Passage
from scoring.dispatch.wording import Wording
from scoring.reading.clocks import DAY
from scoring.reading.prose import LEFT, RIGHT

_SUMMED = (BOUGHT, SOLD, COST, INCOME)


def is_derived(passage: Passage, words: Wording) -> bool:
    low, high = words.figure.size_range()
    return any(low <= abs(value) <= high for value in _derivable(passage, words))


def _derivable(passage: Passage, words: Wording) -> Iterator[float]:
    facts, at, kind = passage.facts, words.at, words.figure.kind
    if kind == "duration":
        yield from _durations(facts)
        return
    kinds = ("money", "price") if kind == "money" else (kind,)
    if "gap_before" in passage.gather(at, LEFT, PHRASE_EDGE) or "gap_after" in passage.gather(
        at, RIGHT, PHRASE_EDGE
    ):
        for each in kinds:
            yield from _gaps(passage, at, each)
    for topic in _SUMMED:
        if topic.kind == kind:
            yield from _sums(passage, at, [fact for fact in facts.all if fact.topic is topic and fact.trade])


def _gaps(passage: Passage, at: int, kind: str) -> Iterator[float]:
    """Between two strategies, between the two sides or extremes, or between two figures of the sentence."""
    facts, totals = passage.facts, passage.facts.day.totals
    groups = [[fact.value for fact in passage.quoted_around(at) if fact.topic.kind == kind]]
    if kind == "money" and (passage.field == "comparison" or "~strategy" in passage.sentence_tags(at)):
        groups.append(list(facts.revenues.values()))
    elif kind == "energy":
        groups.append([totals.bought_mwh, totals.sold_mwh])
    elif kind == "price":
        groups.append([extreme.price for extreme in facts.extremes.values()])
        groups.append([totals.mean_buy_price or 0, totals.mean_sell_price or 0])
    elif kind == "share":
        groups.append([fact.value for fact in facts.about(SHARE)])
        groups.append([100, facts.about(EFFICIENCY)[0].value])
    return (first - second for group in groups for first, second in combinations(group[:8], 2))


def _sums(passage: Passage, at: int, blocks: list[Fact]) -> Iterator[float]:
    """Of the blocks that the sentence names by their times, or of a run of blocks taken "together"."""
    named = {trade for place in passage.sentence(at) for trade in passage.trades_at.get(place, ())}
    if len(named) > 1:
        yield sum(fact.value for fact in blocks if fact.trade in named)
    if "together" in passage.sentence_tags(at):
        for first in range(len(blocks)):
            yield from list(accumulate(fact.value for fact in blocks[first : first + 4]))[1:]


def _durations(facts: Facts) -> Iterator[float]:
    """In minutes: from one time of the snapshot to another, or spent in all on one side or below zero."""
    day = facts.day
    periods = [*day.charging, *day.selling, *facts.extremes.values()]
    times = sorted({0, DAY, *(time for period in periods for time in (period.start, period.end))})
    yield from (later - earlier for earlier, later in combinations(times, 2))
    yield from (sum(trade.end - trade.start for trade in facts.trades[side]) for side in (BUY, SELL))
    yield day.prices.negative_intervals * day.interval_minutes
    if day.battery.power_mw:
        yield round(day.battery.capacity_mwh / day.battery.power_mw) * 60
        yield day.battery.capacity_mwh / day.battery.power_mw * 60
