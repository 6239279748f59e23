"""`explain_eval.check`, on the values that programs hold."""

import dataclasses
import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pydantic
import pytest

from explain_eval import UserError, check


@dataclasses.dataclass
class Invoice:
    total_usd: Decimal
    due: dt.date


class InvoiceModel(pydantic.BaseModel):
    total_usd: Decimal
    due: dt.date


TOTAL, DUE = Decimal("820.50"), dt.date(2026, 3, 14)


@pytest.mark.parametrize(
    "data",
    [
        {"total_usd": TOTAL, "due": DUE},
        {"total_usd": np.float32(820.5), "due": np.datetime64(DUE)},
        Invoice(TOTAL, DUE),
        InvoiceModel(total_usd=TOTAL, due=DUE),
        pd.DataFrame({"total_usd": [820.5], "due": [pd.Timestamp(DUE)]}),
    ],
    ids=["decimal", "numpy", "dataclass", "pydantic", "dataframe"],
)
def test_figures_and_dates_are_checked_whatever_holds_them(data):
    assert check("The total is $820.50, due on 14 March 2026.", data).passed
    wrong = check("The total is $910.50, due on 19 March 2026.", data)
    assert [finding.claimed for finding in wrong.findings] == ["$910.50", "19 March 2026"]


def test_a_suite_is_found_by_its_name_in_the_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="no suite 'bills'"):
        check("Hello.", {}, "bills")
    assert check("Not JSON.", {}, "dispatch").outcome == "bad_json"


def test_checking_imports_nothing_heavy_and_stores_nothing(tmp_path):
    program = (
        "import sys, explain_eval\n"
        "assert not explain_eval.check('The total is $910.', {'total_usd': 820}).passed\n"
        "explain_eval.assert_truthful('The total is $820.', {'total_usd': 820})\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()
    heavy = {"dagster", "duckdb", "numba", "pandas", "pyarrow", "scipy", "anthropic", "openai", "aiohttp"}
    assert heavy.intersection(loaded) == set()
    assert list(tmp_path.iterdir()) == []
