"""The last resort for a figure: any sum that gives it, and how likely that was by chance."""

import datetime as dt
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, islice

from explain_eval.scoring.claims.evidence import Evidence
from explain_eval.scoring.claims.facts import Fact, Facts
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.sizes import RATIOS, Size
from explain_eval.scoring.claims.subject import Subject
from explain_eval.scoring.claims.sums import plain
from explain_eval.scoring.reading.figures import Figure

# Months, weeks and days in longer periods, and the minutes of an hour.
_CALENDAR = (12, 52, 365, 7, 30, 31, 24, 60, 1000)
# Money is multiplied or divided by them only in a sentence that speaks of a period or a rate.
_OF_CALENDAR = re.compile(r"day|daily|night|week|month|year|annu|hour|minute|\bper\b|/")
_MOST_OPERANDS = 300


def search(subject: Subject, size: Size, described: Sequence[Fact]) -> tuple[Meaning | None, Evidence]:
    """Whether any sum on the numbers close at hand gives the figure, and then any on all the data's.

    The evidence is how unlikely each success was by chance.
    """
    scene, figure, at = subject.scene, size.figure, subject.start
    passage, evidence = scene.passage, {}
    scale = 1 if figure.kind in RATIOS else figure.unit_size
    low, high = max(size.low / scale, 1e-300), max(size.high / scale, 1e-300)

    def written(places: Sequence[int]) -> dict[float, Fact | None]:
        figures = (passage.mentions[place] for place in places if place != at)
        return {abs(each.value) / each.unit_size: None for each in figures if isinstance(each, Figure)}

    meaning = None
    totals = [each for fact in described[:5] for each in _subtotals(fact, scene.facts)]
    own = written(scene.figures_near(at)[:6])
    earlier = written(scene.figures_within(at - 60, at)[-8:])
    for values in (own, earlier):
        if len(values) > 2 and any(low <= total <= high for total in accumulate(values)):
            evidence["written total"] = size.digits
    if size.digits > 1.2 and (total := next((each for each in totals if low <= plain(each) <= high), None)):
        evidence["subtotal"] = size.digits - math.log10(len(totals)) + 3
        meaning = Meaning("sum", total, None, total.value, -5)
    near = passage.near(at)
    is_timed = figure.kind != "money" or _OF_CALENDAR.search(" ".join(passage.words[near.start : near.stop]))
    constants = _CALENDAR if is_timed else ()
    peers = (peer.at(fact.rows) for fact in described[:3] for peer in fact.column.peers[:12])
    close = own | earlier | {plain(fact): fact for fact in (*described, *peers) if fact}
    for name, operands in (("written", own), ("close", close), ("wide", close)):
        if name == "wide" and size.digits < 2:
            break
        if name == "wide":
            facts = (
                fact
                for column in scene.facts.measures
                for fact in islice((*column.sums.values(), *islice(column.cells.values(), 12)), 14)
            )
            operands = operands | {plain(fact): fact for fact in (*totals, *islice(facts, _MOST_OPERANDS))}
        if found := _some_sum(
            sorted(value for value in operands if value), low, high, figure.kind, constants
        ):
            how, first, second = found
            evidence[f"{name} odds"] = size.digits - 2 * math.log10(len(operands)) + 5
            evidence[f"{name} {how}"] = 1
            if not meaning and ((name == "written" and size.digits > 1.2) or evidence[f"{name} odds"] > 5):
                meaning = Meaning(f"some {how}", operands[first], operands.get(second), figure.value, -5)
            break
    if figure.kind == "duration" and (
        span := next((each for each in _spans(scene.facts) if size.low <= each.value <= size.high), None)
    ):
        evidence["span"], meaning = 1, meaning or span
    return meaning, evidence


def _subtotals(fact: Fact, facts: Facts) -> Iterator[Fact]:
    """The sums of a record's like fields, of a column's largest, first and last rows, and of those
    that share a name.
    """
    column = fact.column

    def running(parts: Sequence[Fact]) -> Iterator[Fact]:
        for count, value in enumerate(accumulate(part.value for part in parts), 1):
            if count > 1:
                yield Fact(column, fact.rows, value, "", parts[:count])

    alike = (peer for peer in column.peers[:14] if peer.unit == column.unit)
    peers = [
        each
        for peer in alike
        if (peer.traits ^ column.traits).isdisjoint(("previous", "so_far", "target", "total"))
        and (each := peer.at(fact.rows))
    ]
    for first in range(min(4, len(peers))):
        yield from running(peers[first:])
    if len(column.axes) == 1 and len(column.cells) < 60:
        cells, axis = list(column.cells.values()), column.axes[0]
        ordered = sorted(cells, key=lambda cell: -abs(cell.value))
        for parts in (ordered[:4], ordered[::-1], cells[:5], cells[:-5:-1]):
            yield from running(parts)
        groups = [label.rows for label in facts.labels[:100] if label.axis is axis and len(label.rows) > 1]
        marks = (
            each for each in axis.columns if each.traits & {"flag", "signed"} or each.unit.kind == "duration"
        )
        groups += [[rows[0] for rows, mark in each.cells.items() if mark.value > 0] for each in marks]
        for rows in groups[:12]:
            for is_in in (True, False):
                yield from list(running([cell for cell in cells if (cell.rows[0] in rows) == is_in]))[-1:]
        # Such as each line's price times its quantity.
        for peer in column.peers[:8]:
            if peer is not column:
                scale = peer.unit.size / 100 if peer.unit.kind == "share" else 1
                products = (
                    cell.value * other.value * scale for cell in cells if (other := peer.cells.get(cell.rows))
                )
                yield Fact(column, (axis.total,), sum(products), "", cells)


def _some_sum(
    values: Sequence[float], low: float, high: float, kind: str, constants: Sequence[float]
) -> tuple[str, float, float] | None:
    """Two of the sorted values that give a result between `low` and `high`, and how."""
    ranges: list[tuple[str, float, float, float]] = []
    if kind == "share" or kind in RATIOS:
        least, most = (low / 100, high / 100) if kind == "share" else (low, high)
        ranges += [("share", a, a * least, a * most) for a in values]
        ranges += [("change", a, a * (1 + least), a * (1 + most)) for a in values]
        ranges += [("change", a, a * (1 - most), a * (1 - least)) for a in values]
    if kind not in RATIOS:
        small = [a for a in values if a <= 100] if kind == "share" else values
        ranges += [("difference", a, a + low, a + high) for a in small]
        ranges += [("sum", a, low - a, high - a) for a in small]
    if kind != "share" and kind not in RATIOS:
        ranges += [("ratio", a, a * low, a * high) for a in (*values, *constants)]
        ranges += [("product", a, low / a, high / a) for a in (*values, *constants)]
        ranges += [("product", a, 100 * low / a, 100 * high / a) for a in values if a < 100]
    for how, other, least, most in ranges:
        place = bisect_left(values, least)
        if place < len(values) and values[place] <= most and values[place] != other and other != 1:
            return how, values[place], other
    return None


def _spans(facts: Facts) -> Iterator[Meaning]:
    """The minutes that each period lasts, and those between two times or two dates."""
    periods = list(islice(facts.periods, 12))
    for period in periods:
        yield Meaning("length", facts.periods[period][0], None, period[1] - period[0])
    for first, last in combinations(sorted(periods), 2):
        yield Meaning("length", facts.periods[last][0], facts.periods[first][0], last[1] - first[0])
    days = sorted(day for day in facts.days if day.weekday and day.year)
    for one, other in combinations(days if len(days) <= 8 else (days[0], days[-1]), 2):
        apart = (dt.date(other.year, other.month, other.day) - dt.date(one.year, one.month, one.day)).days
        for ends in (0, 1):
            yield Meaning("days", facts.days[other][0], facts.days[one][0], 1440 * (apart + ends))
