"""Made-up days, and a short way to score one sentence about them."""

from explain_eval.scoring.dispatch.suite import SUITE
from explain_eval.scoring.verdicts import score_reply


def blocks(money, *rows):
    return [dict(zip(("start", "end", "energy_mwh", "mean_price", money), row, strict=True)) for row in rows]


def results(*rows):
    strategies = ("perfect_foresight", "time_of_day", "rolling_persistence")
    return [
        {"strategy": strategy, "revenue": revenue, "pct_of_perfect": share}
        for strategy, (revenue, share) in zip(strategies, rows, strict=True)
    ]


DAY = {
    "region": "VIC1",
    "date": "2025-03-14",
    "currency": "AUD",
    "interval_minutes": 30,
    "strategy": "rolling_persistence",
    "battery": {"power_mw": 300, "capacity_mwh": 580, "round_trip_pct": 81, "cycle_limit": None},
    "prices": {
        "mean": 58.3,
        "negative_intervals": 5,
        "lowest": {"price": -25.0, "start": "04:00", "end": "04:30"},
        "highest": {"price": 131.75, "start": "07:00", "end": "07:30"},
    },
    "charging": blocks(
        "cost",
        ("00:00", "02:00", 600.0, 40.0, 23784),
        ("13:00", "15:00", 450.0, -2.02, -900),
        ("21:00", "21:30", 150.0, 70.5, 10480),
    ),
    "selling": blocks(
        "income",
        ("06:30", "08:30", 486.0, 95.2, 45851),
        ("17:30", "19:00", 364.5, 78.39, 28317),
        ("23:30", "24:00", 121.5, 88.1, 10608),
    ),
    "totals": {
        "charging_blocks": 3,
        "selling_blocks": 3,
        "bought_mwh": 1200.0,
        "sold_mwh": 972.0,
        "mean_buy_price": 28.06,
        "mean_sell_price": 88.01,
        "cost": 33364,
        "income": 84776,
        "cycles": 1.86,
        "revenue": 51412,
        "fixed_om": 6658,
        "net_revenue": 44754,
    },
    "comparison": results((80250, 100.0), (38900, 48.5), (51412, 64.1)),
}


def with_result(revenue, income):
    """The same day with other totals, for sentences that speak of nothing else."""
    totals = {"revenue": revenue, "net_revenue": revenue - 6658, "income": income, "cost": income - revenue}
    comparison = results((max(revenue, 0) + 15030, 100.0), (11169, 74.3), (revenue, -44.3))
    return {**DAY, "totals": {**DAY["totals"], **totals}, "comparison": comparison}


LOSING_DAY = with_result(-6659, 65788)
SPIKE_DAY = with_result(6321342, 6573745)
IDLE_DAY = {
    **with_result(0, 0),
    "charging": [],
    "selling": [],
    "comparison": results((0, None), (-120, None), (0, None)),
}
IDLE_DAY["totals"].update(bought_mwh=0, sold_mwh=0, mean_buy_price=None, mean_sell_price=None, cycles=0)


def verdict_with(snapshot=DAY, **fields):
    """The verdict on the template reply with some fields written over."""
    return score_reply(SUITE, snapshot, {**SUITE.templates["24_hour"](snapshot), **fields})


def findings_on(field, text, snapshot=DAY):
    """The findings with a span in the text, when it is the whole of its field."""
    findings = verdict_with(snapshot, **{field: text}).findings
    return [finding for finding in findings if finding.field == field and finding.end]
