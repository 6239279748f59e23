import numpy as np

from explain_eval.scoring.statistics.daily import judge_days


def statuses(days, min_drop=0.02):
    return [ruling.status for ruling in judge_days(days, min_drop)]


def test_a_collapse_is_caught_on_its_day_and_ends_with_the_recovery():
    assert statuses([(90, 100), (88, 100), (50, 100), (55, 100), (91, 100)]) == [
        "baseline",
        "steady",
        "drop",
        "drop",
        "steady",
    ]


def test_a_week_shows_a_drop_that_no_day_does():
    found = statuses([(180, 200)] * 30 + [(166, 200)] * 7)
    assert (found[30], found[-1]) == ("steady", "drop")


def test_heavy_traffic_does_not_alarm_on_a_wobble():
    days = [(900_000, 1_000_000), (890_000, 1_000_000)]
    assert (statuses(days)[1], statuses(days, min_drop=0.005)[1]) == ("steady", "drop")


def test_an_unchanged_product_seldom_alarms():
    draws = np.random.default_rng(0).binomial(60, 0.85, (40, 40)).tolist()
    assert sum("drop" in statuses([(passed, 60) for passed in days]) for days in draws) <= 2
