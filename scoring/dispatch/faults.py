"""Mistakes to plant in a template reply, each aimed at one check."""

from collections.abc import Callable

from scoring.dispatch.day import Day, read_day, write_price
from scoring.dispatch.templates import tell_net, tell_result, tell_trade
from scoring.reading.clocks import DAY, on_24_hour_clock
from scoring.suite import Fault, Reply, Snapshot

# What a fault writes over the reply's fields, or None where it does not apply.
Edit = Callable[[Reply, Day], dict[str, str] | None]

PEAK_ERROR = 137.21
PADDING = " There is a good deal more that could be said about a day like this." * 18


def _invented_peak(reply: Reply, day: Day) -> dict[str, str]:
    peak = write_price(day.prices.highest.price + PEAK_ERROR, day.currency)
    return {"economics": f"{reply['economics']} The price peaked at {peak}."}


def _swapped_fields(reply: Reply, day: Day) -> dict[str, str] | None:
    if not (day.charging or day.selling):
        return None
    return {"charging": reply["selling"], "selling": reply["charging"]}


def _charge_outside_blocks(reply: Reply, day: Day) -> dict[str, str] | None:
    periods = (*day.selling, day.prices.highest, day.prices.lowest)
    for time in (time for period in periods for time in (period.start, period.end)):
        if time % DAY and not any(block.start <= time <= block.end for block in day.charging):
            return {"charging": f"{reply['charging']} It also charged at {on_24_hour_clock(time)}."}
    return None


def _revenue_removed(reply: Reply, day: Day) -> dict[str, str] | None:
    if abs(day.totals.revenue) < 1:
        return None
    return {
        "headline": f"This is an account of how the battery traded in {day.region} through the day.",
        "economics": f"{tell_trade(day)} The site has to be maintained whatever the market does.",
    }


def _loss_as_earnings(reply: Reply, day: Day) -> dict[str, str] | None:
    revenue, net = day.totals.revenue, day.totals.net_revenue
    if revenue <= -1:
        return {"headline": reply["headline"].replace(tell_result(revenue, day), tell_result(-revenue, day))}
    if revenue >= 1 and net <= -1:
        return {"economics": f"{tell_trade(day)} {tell_net(-net, day)}"}
    return None


def _padded(reply: Reply, day: Day) -> dict[str, str]:
    return {"comparison": reply["comparison"] + PADDING}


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
)
