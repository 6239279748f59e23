import dataclasses
import datetime as dt
import hashlib

import numpy as np
import pytest

from explain_eval.errors import UserError
from explain_eval.intake.prices.market import LeftOutDay
from explain_eval.solvers.battery import STRATEGIES, Battery
from explain_eval.solvers.cases import Case, numbered_draw, pick_cases
from explain_eval.solvers.generated import generate_prices
from explain_eval.solvers.snapshots import build_snapshots
from explain_eval.solvers.strategies import backtest
from tests.solvers.price_days import between, days_of, only

GENERATED = generate_prices()


def pick(prices, count=None, seed=0):
    return pick_cases(prices, backtest(prices, Battery(), ["perfect_foresight"]), count, seed)


def without(date):
    return only(GENERATED, GENERATED.dates != np.datetime64(date))


def test_edge_cases_follow_the_prices():
    per_mwh = GENERATED.per_mwh.copy()
    planted = {
        "2025-03-03": -1,
        "2025-09-09": -2,
        "2025-04-04": [50] * 47 + [99_000],
        "2021-07-20": [0] * 24 + [90_000] * 24,
        "2025-05-05": 7,
        "2019-01-01": [-5] * 47 + [900_000],
    }
    for date, day in planted.items():
        per_mwh[GENERATED.dates == np.datetime64(date)] = day
    prices = dataclasses.replace(GENERATED, per_mwh=per_mwh)
    assert [str(case.date) for case in pick(prices)[2:6]] == [
        "2025-03-03",
        "2025-04-04",
        "2021-07-20",
        "2025-05-05",
    ]
    drawn = {case.case_id: str(case.date) for case in pick(prices, 24)}
    assert (drawn["E3"], drawn["E4"]) == ("2025-03-03", "2019-01-01")


@pytest.mark.parametrize("date", ["2020-07-17", "2021-07-18", "2025-04-25"])
def test_the_reference_set_names_a_missing_day(date):
    with pytest.raises(UserError, match=f"needs {date} .*--cases"):
        pick(without(date))


def test_the_reference_set_says_why_a_day_was_left_out():
    left_out = (LeftOutDay(dt.date(2021, 1, 6), "47 of 48 intervals"),)
    with pytest.raises(UserError, match=r"case C1.*47 of 48 intervals"):
        pick(dataclasses.replace(without("2021-01-06"), left_out=left_out))


def test_the_reference_set_needs_its_training_years():
    with pytest.raises(UserError, match=r"from 2018-01-01.*--cases"):
        pick(between(GENERATED, "2020-01-01", "2025-12-31"))


def test_a_draw_has_distinct_days_in_rotation_and_its_edge_cases_apart():
    cases = pick(GENERATED, 1000)
    drawn = [case for case in cases if case.sample == "drawn"]
    edges = [case for case in cases if case.sample == "edge"]
    assert len({case.case_id for case in cases}) == len(drawn) + len(edges) == 1000
    assert [case.case_id for case in edges] == ["E1", "E2", "E3", "E4", "E5", "E6"]
    assert len({case.date for case in drawn} - {case.date for case in edges}) == len(drawn)
    assert all(case.strategy == STRATEGIES[i % 3] for i, case in enumerate(drawn))


@pytest.mark.parametrize("count", [1, 4, 23, 500])
def test_a_larger_draw_extends_a_smaller(count):
    assert pick(GENERATED, count, seed=7) == pick(GENERATED, 1000, seed=7)[:count]


def test_the_draw_depends_on_the_seed_alone():
    assert [str(case.date) for case in pick(GENERATED, 3)] == ["2019-06-16", "2019-10-12", "2025-06-13"]
    assert pick(GENERATED, 3, seed=1) != pick(GENERATED, 3)


def test_without_the_training_years_a_draw_avoids_the_first_quarter():
    prices = between(GENERATED, "2025-01-01", "2025-02-09")
    cases = pick(prices, 30)
    assert min(case.date for case in cases) >= dt.date(2025, 1, 11)
    assert len(build_snapshots(cases, prices, backtest(prices, Battery()), Battery())) == 30


def test_no_edge_case_is_invented_or_repeated():
    rising = days_of(*([10] * 24 + [100 + day] * 24 for day in range(8)))
    assert [case.case_id for case in pick(rising, 7) if case.sample == "edge"] == ["E4", "E5", "E6"]
    two_days = days_of([10] * 48, [-5] * 24 + [100] * 24)
    assert [case.case_id for case in pick(two_days, 3)] == ["E3", "E5", "E6"]


@pytest.mark.parametrize("count", [0, 40])
def test_a_count_that_cannot_be_met_states_the_range(count):
    with pytest.raises(UserError, match=r"31 complete days .* --cases from 1 to 2\d"):
        pick(between(GENERATED, "2025-01-01", "2025-01-31"), count)


def test_one_day_gives_no_cases():
    with pytest.raises(UserError, match="Add more days"):
        pick(only(GENERATED, [0]), 1)


def test_another_month_of_prices_changes_only_the_cases_that_its_days_replace():
    before = pick(between(GENERATED, "2018-01-01", "2025-11-30"), 300)
    changed = set(pick(GENERATED, 300)) - set(before)
    assert 0 < len(changed) < 12
    assert all(case.date >= dt.date(2025, 12, 1) for case in changed)


def test_a_numbered_draw_is_kept_for_its_own_seed_and_grows():
    def numbered(count, seed):
        days = GENERATED.dates[400:900].tolist()
        days.sort(key=lambda date: hashlib.sha256(f"{seed}:{date}".encode()).digest())
        return [Case(f"D{n + 1:04}", "drawn", date, STRATEGIES[n % 3]) for n, date in enumerate(days[:count])]

    sets = [numbered(30, 0), numbered(20, 1), numbered(10, 0), pick(GENERATED)]
    assert [numbered_draw(sets, seed) for seed in range(3)] == [sets[0], sets[1], ()]
    cases = pick_cases(GENERATED, backtest(GENERATED, Battery(), ["perfect_foresight"]), 60, 0, sets[0])
    drawn = [case for case in cases if case.sample == "drawn"]
    assert drawn[:30] == sets[0]
    assert len({case.date for case in drawn}) == 54
