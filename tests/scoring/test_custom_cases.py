"""A suite's cases are the same whether they come from JSON, a table or a query."""

import json

import duckdb
import pandas as pd
import pytest

from explain_eval.errors import UserError
from explain_eval.scoring.custom.cases import load_cases
from explain_eval.scoring.custom.settings import SuiteSettings
from tests.intake.samples import as_csv, as_workbook, save

ROWS = [
    {"id": 1, "customer": "Ada, Ltd", "zip": "0800", "total": 12.5, "paid": True, "due": "2026-03-01"},
    {"id": 2, "customer": "Bo", "zip": "0810", "total": 7, "paid": False, "due": None},
]
CASES = {str(row["id"]): row for row in ROWS}
FRAME = pd.DataFrame(ROWS)
NESTED = [["ID", "Snapshot", "reply"], *([row["id"], json.dumps(row), "Hello."] for row in ROWS)]
FORMS = {
    "array.json": json.dumps(ROWS, indent=2),
    "plain.csv": FRAME.to_csv(index=False),
    "excel.csv": "\ufeffOrders, March;;;;;\n" + FRAME.to_csv(index=False, sep=";", decimal=",") + "Total\n",
    "title.csv": "Orders, March\n\n" + FRAME.to_csv(index=False),
    "totals.csv": FRAME.to_csv(index=False) + "Total,,,19.5,,\n",
    "fenced.csv": f"```csv\n{FRAME.to_csv(index=False)}```\n",
    "log.csv": as_csv(NESTED),
    "typed.parquet": FRAME.to_parquet(),
    "sheet.xlsx": as_workbook({"Orders": [list(ROWS[0]), *(list(row.values()) for row in ROWS)]}),
}


def load(folder, **settings):
    return load_cases("orders", SuiteSettings(folder=".", **settings), folder)


@pytest.mark.parametrize("name", FORMS)
def test_each_kind_of_file_gives_the_same_cases(name, tmp_path):
    save(tmp_path / name, FORMS[name])
    assert load(tmp_path, snapshots=name) == CASES


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,200.5", 1200.5),
        ("-1.200.300,5", -1200300.5),
        ("1\N{NO-BREAK SPACE}200,5", 1200.5),
        ("\N{MINUS SIGN}2,5", -2.5),
        ("1.200", "1.200"),
        ("10.200.100.1", "10.200.100.1"),
    ],
)
def test_a_cell_is_a_number_if_it_can_be_only_one(cell, value, tmp_path):
    save(tmp_path / "t.csv", f"name;amount\nTotal;{cell}\n")
    assert list(load(tmp_path, snapshots="t.csv").values()) == [{"name": "Total", "amount": value}]


def test_a_query_reads_files_beside_the_settings_or_a_database(tmp_path):
    save(tmp_path / "orders.parquet", FORMS["typed.parquet"])
    assert load(tmp_path, query="FROM 'orders.parquet'") == CASES
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute("CREATE TABLE orders AS FROM read_parquet(?)", [str(tmp_path / "orders.parquet")])
    query = (
        "SELECT count_if(paid) AS paid, max(due::DATE) AS due, sum(total::DECIMAL(9, 2)) AS total, "
        "list({name: customer} ORDER BY id) AS customers FROM orders"
    )
    [snapshot] = load(tmp_path, query=query, database="shop.duckdb").values()
    customers = [{"name": "Ada, Ltd"}, {"name": "Bo"}]
    assert json.dumps(snapshot) == json.dumps(
        {"paid": 1, "due": "2026-03-01", "total": 19.5, "customers": customers}
    )


def test_rows_without_an_id_keep_their_names_when_others_are_added(tmp_path):
    few, more = (load(tmp_path, query=f"SELECT range AS n FROM range({n}) ORDER BY n DESC") for n in (2, 3))
    assert few.items() < more.items()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM nowhere", "failed: Catalog Error"),
        ("CREATE TABLE t (a INT)", "not one SELECT"),
        ("FROM range(0)", "no snapshots"),
    ],
)
def test_a_bad_query_gets_one_line(tmp_path, query, message):
    with pytest.raises(UserError, match=rf"\AThe query of suite orders[^\n]*{message}[^\n]*\Z"):
        load(tmp_path, query=query)
