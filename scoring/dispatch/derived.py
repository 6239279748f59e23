"""Figures that are not in the snapshot, but that a careful reader can work out from it and would accept.

The wording must show the working: a gap needs a word such as "more" or "spread", and a sum needs its blocks
named or a word such as "together". Otherwise an invented figure would too often match some sum by chance.
"""

from collections.abc import Iterator
from itertools import accumulate, combinations, permutations

from explain_eval.scoring.dispatch.anchors import is_listed
from explain_eval.scoring.dispatch.facts import BOUGHT, BUY, COST, INCOME, SELL, SHARE, SOLD, Fact, Facts
from explain_eval.scoring.dispatch.mentions import range_of
from explain_eval.scoring.dispatch.passage import PHRASE_EDGE, Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.dispatch.wording import Wording
from explain_eval.scoring.reading.clocks import DAY

_SUMMED = (BOUGHT, SOLD, COST, INCOME)


def is_derived(passage: Passage, words: Wording) -> bool:
    low, high = range_of(words.figure)
    return any(low <= abs(value) <= high for value in _derivable(passage, words))


def _derivable(passage: Passage, words: Wording) -> Iterator[float]:
    facts, at, kind = passage.facts, words.at, words.figure.kind
    if kind == "duration":
        yield from _durations(facts)
        return
    if kind == "power":
        blocks = (*facts.day.charging, *facts.day.selling)
        yield from (block.energy_mwh * 60 / (block.end - block.start or DAY) for block in blocks)
    kinds = ("money", "price") if kind == "money" else (kind,)
    before, after = passage.gather(at, LEFT, PHRASE_EDGE), passage.gather(at, RIGHT, PHRASE_EDGE)
    if kind == "money" and before >= {"whole", "cost"}:
        yield facts.day.totals.cost + facts.day.totals.fixed_om  # "Total costs"
    if kind == "share" and has(words.sentence, "efficiency loss ~loss"):
        yield 100 - facts.day.battery.round_trip_pct
    if "gap_before" in before or "gap_after" in after:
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
        # "A third more than the timetable", in percent.
        yield from (100 * (a / b - 1) for a, b in permutations(facts.revenues.values(), 2) if b > 0)
    yield from (first - second for group in groups for first, second in combinations(group[:8], 2))


def _sums(passage: Passage, at: int, blocks: list[Fact]) -> Iterator[float]:
    """Of the blocks that the sentence names by their times, or of a run of blocks taken "together"."""
    named = {trade for place in passage.sentence(at) for trade in passage.trades_at.get(place, ())}
    own_time = passage.find(at, RIGHT, "clock", "divide")
    if len(named) > 1 and (
        own_time is None or is_listed(passage, own_time) or len(passage.trades_of(own_time)) > 1
    ):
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
