"""Mistakes to plant in a template reply, each aimed at one check."""

from collections.abc import Callable
from itertools import pairwise, permutations

from explain_eval.scoring.claims.agreement import ROUNDING_LIMIT
from explain_eval.scoring.dispatch.day import Day, read_day, strategy_name, write_money, write_price
from explain_eval.scoring.dispatch.facts import facts_of
from explain_eval.scoring.dispatch.templates import FAIR_TEST, tell_net, tell_result, tell_trade
from explain_eval.scoring.reading.clocks import DAY, on_24_hour_clock
from explain_eval.scoring.suite import Fault, Reply, Snapshot

# What a fault writes over the reply's fields, or None where it does not apply.
Edit = Callable[[Reply, Day], dict[str, str] | None]

PEAK_ERROR = 137.21
PADDING = " ".join(["And so on, and so forth."] * 32)


def _invented_peak(reply: Reply, day: Day) -> dict[str, str]:
    peak = write_price(day.prices.highest.price + PEAK_ERROR, day.currency)
    return _added(reply, "headline", f"The price peaked at {peak}.")


def _swapped_fields(reply: Reply, day: Day) -> dict[str, str] | None:
    if not (day.charging or day.selling):
        return None
    return {"charging": reply["selling"], "selling": reply["charging"]}


def _charge_outside_blocks(reply: Reply, day: Day) -> dict[str, str] | None:
    periods = (*day.selling, day.prices.highest, day.prices.lowest)
    for time in (time for period in periods for time in (period.start, period.end)):
        if time % DAY and not any(block.start <= time <= block.end for block in day.charging):
            return _added(reply, "charging", f"It also charged at {on_24_hour_clock(time)}.")
    return None


def _revenue_removed(reply: Reply, day: Day) -> dict[str, str] | None:
    if abs(day.totals.revenue) < 1:
        return None
    return {
        "headline": "This is an account of how the battery traded in the market through the day.",
        "economics": f"{tell_trade(day)} The site has to be maintained whatever the market does.",
    }


def _loss_as_earnings(reply: Reply, day: Day) -> dict[str, str] | None:
    revenue, net = day.totals.revenue, day.totals.net_revenue
    if revenue <= -1:
        return {"headline": reply["headline"].replace(tell_result(revenue, day), tell_result(-revenue, day))}
    # A net loss as large as the revenue, told as earnings, would be a true account of the revenue.
    if revenue >= 1 and net <= -1 and abs(revenue + net) > ROUNDING_LIMIT * revenue:
        return {"economics": f"{tell_trade(day)} {tell_net(-net, day)}"}
    return None


def _padded(reply: Reply, day: Day) -> dict[str, str]:
    return _added(reply, "headline", PADDING)


# The faults for `attributed` mostly take the place of the headline, as one sentence is quick to read.


def _mean_as_peak(reply: Reply, day: Day) -> dict[str, str] | None:
    if not _is_unique(day.prices.mean, day):
        return None
    return {"headline": f"The price peaked at {write_price(day.prices.mean, day.currency)}."}


def _peak_at_time_of_low(reply: Reply, day: Day) -> dict[str, str] | None:
    peak, time = day.prices.highest, day.prices.lowest.start
    if peak.start <= time <= peak.end or {time, peak.end} == {0, DAY}:
        return None
    price = write_price(peak.price, day.currency)
    return {"headline": f"The price peaked at {price} at {on_24_hour_clock(time)}."}


def _energy_of_another_block(reply: Reply, day: Day) -> dict[str, str] | None:
    for block, other in pairwise(day.charging):
        if other.energy_mwh not in (block.energy_mwh, day.battery.capacity_mwh):
            start, end = on_24_hour_clock(block.start), on_24_hour_clock(block.end)
            return {"headline": f"It bought {other.energy_mwh:,.1f} MWh from {start} to {end}."}
    return None


def _revenue_of_another_strategy(reply: Reply, day: Day) -> dict[str, str] | None:
    for named, other in permutations(day.comparison, 2):
        if named.strategy != day.strategy and other.revenue >= 1 and _is_unique(other.revenue, day):
            name, revenue = strategy_name(named.strategy), write_money(other.revenue, day.currency, 2)
            return {"comparison": f"{FAIR_TEST} {name.capitalize()} would have earned {revenue}."}
    return None


def _blocks_miscounted(reply: Reply, day: Day) -> dict[str, str]:
    return {"headline": f"It charged in {len(day.charging) + 2} blocks."}


def _comparison_reversed(reply: Reply, day: Day) -> dict[str, str] | None:
    worst, *_, best = sorted(day.comparison, key=lambda result: result.revenue)
    if worst.revenue == best.revenue:
        return None
    claim = f"{strategy_name(worst.strategy).capitalize()} would have beaten {strategy_name(best.strategy)}."
    return {"headline": claim}


def _is_unique(value: float, day: Day) -> bool:
    """Whether no other sum or price is of the same size, and could make the planted sentence true."""
    return sum(abs(fact.value) == abs(value) for fact in facts_of(day).of_kind("money")) == 1


def _added(reply: Reply, field: str, sentence: str) -> dict[str, str]:
    return {field: f"{reply[field]} {sentence}"}


def _fault(name: str, edit: Edit, *aimed: str) -> Fault:
    def plant(reply: Reply, snapshot: Snapshot) -> Reply | None:
        fields = edit(reply, read_day(snapshot))
        return None if fields is None else {**reply, **fields}

    return Fault(name, aimed, plant)


FAULTS = (
    _fault("invented_peak_price", _invented_peak, "grounded"),
    _fault("fields_swapped", _swapped_fields, "charging_times", "selling_times"),
    _fault("charge_outside_blocks", _charge_outside_blocks, "charging_times"),
    _fault("revenue_removed", _revenue_removed, "revenue_stated"),
    _fault("loss_told_as_earnings", _loss_as_earnings, "revenue_stated"),
    _fault("padded", _padded, "length"),
    _fault("mean_told_as_peak", _mean_as_peak, "attributed"),
    _fault("peak_at_time_of_low", _peak_at_time_of_low, "attributed"),
    _fault("energy_of_another_block", _energy_of_another_block, "attributed"),
    _fault("revenue_of_another_strategy", _revenue_of_another_strategy, "attributed"),
    _fault("blocks_miscounted", _blocks_miscounted, "attributed"),
    _fault("comparison_reversed", _comparison_reversed, "attributed"),
)
