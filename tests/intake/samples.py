"""Made-up tables for the tests of both readers, and ways to save them."""

import csv
import datetime as dt
import io
import zipfile

import numpy as np
import openpyxl

AEMO_HEADER = ["REGION", "SETTLEMENTDATE", "TOTALDEMAND", "RRP", "PERIODTYPE"]


def day_prices(days=2, minutes=30, seed=0):
    """Prices to the cent, a row a day, with some negative and some in the thousands."""
    rng = np.random.default_rng(seed)
    shape = (days, 1440 // minutes)
    return (rng.choice([-80, 120, 9000], shape, p=[0.2, 0.7, 0.1]) * rng.random(shape)).round(2)


def stamped(prices, first="2025-01-13", end=True):
    """(time, price) for each interval."""
    step = dt.timedelta(days=1) / prices.shape[1]
    midnight = dt.datetime.fromisoformat(first)
    return [(midnight + (i + end) * step, price) for i, price in enumerate(prices.ravel().tolist())]


def aemo_rows(prices, first="2025-01-13", region="VIC1", stamp="%Y/%m/%d %H:%M:%S"):
    rows = [
        [region, f"{time:{stamp}}", "5000.5", str(price), "TRADE"] for time, price in stamped(prices, first)
    ]
    return [AEMO_HEADER, *rows]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def save(path, content):
    """Write bytes, text or rows."""
    if isinstance(content, list):
        content = as_csv(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def as_workbook(sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    workbook.save(data)
    return data.getvalue()
