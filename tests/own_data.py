"""Small data folders and a loopback model, for tests of the pipeline."""

import datetime as dt
import json
import random

from explain_eval.scoring.dispatch.suite import SUITE as DISPATCH
from tests.loopback import Reply


def write_prices(folder, days=40):
    """Half-hourly prices in AEMO's layout, from 1 March 2024."""
    (folder / "prices").mkdir(parents=True, exist_ok=True)
    rng, start = random.Random(1), dt.datetime(2024, 3, 1)
    rows = [
        f"VIC1,{start + dt.timedelta(minutes=30 * (n + 1)):%Y/%m/%d %H:%M:%S},"
        f"{(200 if 34 <= n % 48 < 40 else 40) + rng.uniform(-30, 30):.2f}"
        for n in range(days * 48)
    ]
    path = folder / "prices" / "prices.csv"
    path.write_text("\n".join(["REGION,SETTLEMENTDATE,RRP", *rows]) + "\n")
    return path


def raise_prices(path, day):
    """Edit one day, such as 2024/03/20, but for its last half-hour."""
    lines = [line.split(",") for line in path.read_text().splitlines()]
    for line in lines:
        if line[1].startswith(day) and not line[1].endswith("00:00:00"):
            line[2] = f"{float(line[2]) * 1.01:.2f}"
    path.write_text("".join(",".join(line) + "\n" for line in lines))


def truthful(call):
    """A model that explains a dispatch case correctly."""
    return Reply(text=json.dumps(DISPATCH.templates["24_hour"](json.loads(call.user))))
