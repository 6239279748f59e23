"""`fetch` against a stand-in for the two portals, on loopback."""

import calendar
import datetime as dt
import hashlib
import json
import re
import socket
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import typer
from typer.testing import CliRunner

from explain_eval.errors import UserError
from explain_eval.intake import downloads, limits
from explain_eval.intake.prices.files import read_prices
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.intake.sources import reference_months
from explain_eval.pipeline.commands.fetch import fetch
from explain_eval.spatial.point_files import read_points
from explain_eval.spatial.point_format import PointFormat
from tests.intake.samples import aemo_rows, as_csv, day_prices

BUSINESSES = "\ufeffcensus_year;trading_name;longitude;latitude\r\n2018;Shop;144.9;-37.8\r\n2018;Stall;;\r\n"
JANUARY = ("--from", "2025-01", "--to", "2025-01", "--no-points")


@cache
def month_csv(year, month, region="VIC1"):
    prices = day_prices(calendar.monthrange(year, month)[1], 60)
    return as_csv(aemo_rows(prices, f"{year}-{month:02}-01", region)).encode()


class Portal(BaseHTTPRequestHandler):
    """Gives the server's scripted (status, body, headers) answers first, and then the right ones."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.script:
            status, body, headers = self.server.script.pop(0)
        elif month := re.fullmatch(r"/aemo/PRICE_AND_DEMAND_(\d{4})(\d\d)_(\w+)\.csv", self.path):
            status, body, headers = 200, month_csv(int(month[1]), int(month[2]), month[3]), {}
        else:
            status, body, headers = 200, BUSINESSES.encode(), {}
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def portal():
    with ThreadingHTTPServer(("127.0.0.1", 0), Portal) as server:
        server.asked, server.script = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(portal, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("EXPLAIN_EVAL_AEMO_URL", f"http://127.0.0.1:{portal.server_port}/aemo")
    monkeypatch.setenv("EXPLAIN_EVAL_CITY_URL", f"http://127.0.0.1:{portal.server_port}/city/")
    app = typer.Typer()
    app.command()(fetch)
    return lambda *flags: CliRunner().invoke(app, ["--home", str(tmp_path), *flags], catch_exceptions=False)


def test_by_default_it_gets_what_the_reference_sets_need_once(run, portal, tmp_path):
    result = run()
    assert "[58/58]" in result.stderr
    assert "58 downloaded" in result.stdout
    assert portal.asked[-1].endswith("industry-classification/exports/csv?refine=census_year:2018")
    prices = read_prices([tmp_path / "data" / "prices"], PriceFormat())
    assert {"2018-01-01", "2021-08-11", "2024-12-31", "2025-12-31"} <= set(map(str, prices.dates))
    places = read_points(tmp_path / "data" / "points", PointFormat())["original"]
    assert (places.names, places.without_coordinates) == (["Shop"], 1)

    assert "0 downloaded, 58 already there" in run().stdout
    assert len(portal.asked) == len(reference_months()) + 1


def test_a_region_and_range_with_its_manifest(run, portal, tmp_path):
    run("--region", "sa1", "--from", "2024-12", "--to", "2025-01", "--no-points")
    manifest = json.loads((tmp_path / "data" / "manifest.json").read_text())
    assert list(manifest) == [f"prices/PRICE_AND_DEMAND_{month}_SA1.csv" for month in (202412, 202501)]
    entry = manifest["prices/PRICE_AND_DEMAND_202501_SA1.csv"]
    assert entry["source"].endswith(portal.asked[-1])
    assert entry["sha256"] == hashlib.sha256(month_csv(2025, 1, "SA1")).hexdigest()
    assert dt.datetime.now(dt.UTC) - dt.datetime.fromisoformat(entry["fetched_at"]) < dt.timedelta(minutes=5)
    assert "several regions" in run(*JANUARY).stderr


def test_a_partial_month_and_a_changed_file_are_fetched_again(run, portal, tmp_path):
    file = tmp_path / "data" / "prices" / "PRICE_AND_DEMAND_202501_VIC1.csv"
    portal.script.append((200, b"".join(month_csv(2025, 1).splitlines(keepends=True)[:100]), {}))
    assert "not complete yet" in run(*JANUARY).stderr
    run(*JANUARY)
    assert file.read_bytes() == month_csv(2025, 1)
    file.write_text("edited")
    run(*JANUARY)
    assert (file.read_bytes(), len(portal.asked)) == (month_csv(2025, 1), 3)


def test_passing_faults_are_retried_and_redirects_followed(run, portal):
    portal.script += [
        (503, b"busy", {}),
        (429, b"", {"Retry-After": "0"}),
        (200, b"REGION,SETT", {"Content-Length": 999}),
        (302, b"", {"Location": "/aemo/PRICE_AND_DEMAND_202501_VIC1.csv"}),
    ]
    result = run(*JANUARY)
    assert result.stderr.count("trying again") == 3
    assert "1 downloaded" in result.stdout


@pytest.mark.parametrize(
    ("answer", "attempts", "cause"),
    [
        ((404, b"<html>No</html>", {}), 1, "answered 404"),
        ((500, b"", {}), 4, "answered 500"),
        ((200, b"<html>Please prove that you are human</html>", {}), 1, "not a whole table"),
        ((200, b"", {}), 1, "not a whole table"),
        ((200, b"REGION,SETTLEMENTDATE,RRP\n", {}), 1, "no rows"),
        ((200, b"REGION,SETTLEMENTDATE,RRP\nVIC1,2025/01", {}), 1, "not a whole table"),
        ((200, b"REGION,SETT", {"Content-Length": 999}), 4, "broke off"),
        ((200, b"0" * 60_000, {}), 1, "more than"),
    ],
    ids=["missing", "failing", "error page", "empty", "header only", "cut row", "cut transfer", "too large"],
)
def test_a_failed_download_leaves_nothing(answer, attempts, cause, run, portal, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    portal.script += [answer] * attempts
    with pytest.raises(UserError, match=cause):
        run(*JANUARY)
    assert (len(portal.asked), list(tmp_path.iterdir())) == (attempts, [])


def test_offline_it_says_so_and_names_the_way_round(run, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"offline.*--data"):
            run("--aemo-url", f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--region", "WA1"], "no region 'WA1'"),
        (["--from", "January"], "not a month"),
        (["--to", "2025-01"], "add --from"),
        (["--from", "2025-03", "--to", "2025-01"], "no prices from"),
        (["--from", "2025-03", "--to", "2999-01"], "no prices from"),
        (["--aemo-url", "prices"], "not a web address"),
    ],
)
def test_bad_flags_are_refused_before_any_request(flags, cause, run, portal):
    with pytest.raises(UserError, match=cause):
        run(*flags)
    assert portal.asked == []
