"""True replies written by rule, on the 24-hour and the 12-hour clock."""

from collections.abc import Callable, Sequence

from explain_eval.scoring.dispatch.day import (
    Block,
    Day,
    read_day,
    strategy_name,
    write_money,
    write_number,
    write_price,
)
from explain_eval.scoring.reading.clocks import on_12_hour_clock, on_24_hour_clock
from explain_eval.scoring.suite import Reply, Snapshot

ClockFormat = Callable[[int], str]

FAIR_TEST = "Each strategy can be run on the same prices, with the same battery."


def write_reply(snapshot: Snapshot, clock: ClockFormat) -> Reply:
    day = read_day(snapshot)
    strategy, result = strategy_name(day.strategy), tell_result(day.totals.revenue, day)
    return {
        "headline": f"Using {strategy}, the battery {result} on {day.date}.",
        "charging": _charging(day, clock),
        "selling": _selling(day, clock),
        "economics": f"{tell_trade(day)} {tell_net(day.totals.net_revenue, day)}",
        "comparison": _comparison(day),
    }


TEMPLATES: dict[str, Callable[[Snapshot], Reply]] = {
    "24_hour": lambda snapshot: write_reply(snapshot, on_24_hour_clock),
    "12_hour": lambda snapshot: write_reply(snapshot, on_12_hour_clock),
}


def tell_result(amount: float, day: Day) -> str:
    return f"{'lost' if amount < 0 else 'earned'} {write_money(abs(amount), day.currency)}"


def tell_trade(day: Day) -> str:
    cost = write_money(abs(day.totals.cost), day.currency)
    charging = f"it was paid {cost} to charge" if day.totals.cost < 0 else f"charging cost {cost}"
    return f"Over the whole day, selling {tell_result(day.totals.income, day)} and {charging}."


def tell_net(net_revenue: float, day: Day) -> str:
    fixed = write_money(day.totals.fixed_om, day.currency)
    return f"After fixed costs of {fixed}, the battery {tell_result(net_revenue, day)}."


def tell_block(verb: str, block: Block, day: Day, clock: ClockFormat) -> str:
    return (
        f"{verb} {write_number(block.energy_mwh)} MWh from {clock(block.start)} to {clock(block.end)} "
        f"at {write_price(block.mean_price, day.currency)}"
    )


def largest(blocks: Sequence[Block]) -> Block:
    return max(blocks, key=lambda block: block.energy_mwh)


def _charging(day: Day, clock: ClockFormat) -> str:
    low = day.prices.lowest
    market = f"The day's lowest price was {write_price(low.price, day.currency)} at {clock(low.start)}."
    if not day.charging:
        return f"The battery did not charge at any point, so it stayed empty from start to finish. {market}"
    block = tell_block("bought", largest(day.charging), day, clock)
    return f"The battery charged in {_count(day.charging)}. In the largest it {block}. {market}"


def _selling(day: Day, clock: ClockFormat) -> str:
    high = day.prices.highest
    market = f"The day's highest price was {write_price(high.price, day.currency)} at {clock(high.start)}."
    if not day.selling:
        return f"The battery did not sell at any point, so it sent nothing back to the grid. {market}"
    block = tell_block("sold", largest(day.selling), day, clock)
    return f"The battery sold in {_count(day.selling)}. In the largest it {block}. {market}"


def _count(blocks: Sequence[Block]) -> str:
    return "a single block" if len(blocks) == 1 else f"{len(blocks)} blocks"


def _comparison(day: Day) -> str:
    sentences = [FAIR_TEST]
    for other in day.comparison:
        if other.strategy != day.strategy:
            name = strategy_name(other.strategy).capitalize()
            sentences.append(f"{name} would have {tell_result(other.revenue, day)}.")
    return " ".join(sentences)
