import dataclasses
import datetime as dt
import enum
import json
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import pytest

from explain_eval import UserError
from explain_eval.scoring.plain_data import plain_data


class Plan(enum.StrEnum):
    GOLD = "gold"


class Cents(int):
    pass


class Pair(NamedTuple):
    low: int
    high: int


@dataclasses.dataclass(slots=True)
class Line:
    cost: Decimal


class Bill(pydantic.BaseModel):
    due: dt.date
    lines: list[Line]


DAYS = pd.to_datetime(["2026-03-01", "2026-03-02"])
SALES = pd.DataFrame({"shop": ["a", "a", "b"], "year": [2025, 2026, 2026], "sold": [1, 2, 4]})


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (Decimal("12.50"), 12.5),
        (Decimal("12345678901234567891"), 12345678901234567891),
        (Decimal("NaN"), None),
        (Fraction(1, 4), 0.25),
        (Cents(5), 5),
        (float("inf"), None),
        (dt.date(2026, 3, 1), "2026-03-01"),
        (dt.datetime(2026, 3, 1, 14, 30), "2026-03-01T14:30:00"),
        (dt.time(9, 5), "09:05:00"),
        (dt.timedelta(minutes=90), "5400 seconds"),
        ({Plan.GOLD: Plan.GOLD, dt.date(2026, 3, 1): 1, 7: 2}, {"gold": "gold", "2026-03-01": 1, "7": 2}),
        ((UUID(int=1), Path("a/b")), ["00000000-0000-0000-0000-000000000001", "a/b"]),
        ({"b", "c", "a", "d"}, ["a", "b", "c", "d"]),
        (Pair(1, 2), {"low": 1, "high": 2}),
        (
            Bill(due="2026-03-01", lines=[Line(Decimal("1.5"))]),
            {"due": "2026-03-01", "lines": [{"cost": 1.5}]},
        ),
        ([np.int8(3), np.float32(0.1), np.float64(2.5), np.True_, np.str_("x")], [3, 0.1, 2.5, True, "x"]),
        (np.array([[1.0, np.nan]]), [[1.0, None]]),
        (np.array(7), 7),
        (np.array(["2026-03-01", "NaT"], "M8[ns]"), ["2026-03-01", None]),
        (np.datetime64("2026-03"), "2026-03"),
        (np.array([(1, 2.5)], [("n", "i4"), ("x", "f4")]), [{"n": 1, "x": 2.5}]),
        (np.ma.array([1, 2], mask=[False, True]), [1, None]),
        (SALES[SALES.shop == "b"], [{"shop": "b", "year": 2026, "sold": 4}]),
        (pd.DataFrame({"n": [1, 2]}, DAYS.rename("day")).head(1), [{"day": "2026-03-01", "n": 1}]),
        (pd.DataFrame({"x": np.float32([0.1])}), [{"x": 0.1}]),
        (pd.DataFrame({"n": pd.array([None], "Int64"), "at": [pd.NaT]}), [{"n": None, "at": None}]),
        (SALES.groupby("shop").sold.sum(), {"sold": {"a": 3, "b": 4}}),
        (SALES.sold, {"sold": [1, 2, 4]}),
        (SALES.iloc[2], {"shop": "b", "year": 2026, "sold": 4}),
        (SALES.groupby("shop").agg({"sold": ["max"]}).head(1), [{"shop": "a", "sold max": 2}]),
        (DAYS.to_period("M")[:1], ["2026-03"]),
        (pa.table({"cost": [Decimal("1.5")]}), [{"cost": 1.5}]),
    ],
)
def test_a_programs_values_become_json_values(value, plain):
    # As text, so that 1 is not True, nor a NumPy number a plain one.
    assert json.dumps(plain_data(value)) == json.dumps(plain)


@pytest.mark.parametrize("value", [object(), b"bytes", 1j, Line, Bill])
def test_a_value_of_no_known_kind_is_named_by_its_place(value):
    with pytest.raises(UserError, match=r"^data\.rows\.1: a \w+ cannot be checked"):
        plain_data({"rows": [1, value]})


def test_a_value_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(UserError, match="holds itself"):
        plain_data(loop)


@pytest.mark.parametrize("value", [{1: "a", "1": "b"}, pd.DataFrame([[1, 2]], columns=["n", "n"])])
def test_two_values_under_one_name_are_refused_and_not_dropped(value):
    with pytest.raises(UserError, match="two values are named"):
        plain_data(value)
