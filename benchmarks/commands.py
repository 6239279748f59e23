"""Time the other commands, the views and the report's pages as a home grows. Prints a Markdown table.

    python -m benchmarks.commands ../shared/data [--nights 365]

Commands are whole processes. Pages are timed in the Chromium on PATH.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb
from dagster import DagsterInstance
from playwright.sync_api import sync_playwright

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.launch import Launch
from explain_eval.assets.settings import Reference, Settings
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.main_job import MainJob
from explain_eval.warehouse import manifest

COMMANDS = (
    ("--help",),
    ("sql", "FROM runs"),
    ("compare",),
    ("plan",),
    ("report",),
    ("export", "calls", "-o", "calls.parquet"),
    ("score", "replies.jsonl"),
)
CASE_LINK = "a[href^='#case']"
REPLIES = "SELECT call_id, snapshot, raw_reply FROM calls JOIN prompts USING (suite, set_hash, case_id)"


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def command(folder: Path, *arguments: object) -> None:
    line = [sys.executable, "-P", "-m", "explain_eval.pipeline.cli", *map(str, arguments)]
    subprocess.run(line, cwd=folder, check=True, capture_output=True)


def add_nights(home: Path, data: Path, nights: int) -> None:
    """Reference runs of a baseline, with Dagster's history kept in memory."""
    settings = Settings(data=data, reference=Reference(models=("template:faulty",), max_calls=0))
    suites = settings.suite_names
    # Real nights are a day apart, by when the files that the last one replaced have gone.
    manifest.RETIRED_SECONDS = 0
    for night in range(nights):
        launch = Launch(id=f"night-{night}", suites=suites, models=("template:faulty",), reference=True)
        with DagsterInstance.ephemeral() as instance:
            MainJob(Evaluation(home, settings, launch)).build(None, Gate(), instance)


def measure(folder: Path, run: list[object]) -> Iterator[tuple[str, str]]:
    yield "`run`, nothing to do", f"{seconds(partial(command, folder, *run)):.2f}"
    with duckdb.connect(folder / "results" / "warehouse.duckdb", read_only=True) as warehouse:
        replies = warehouse.execute(REPLIES).fetchall()
        views = [view for (view,) in warehouse.execute("SHOW TABLES").fetchall()]
        read = {view: seconds(lambda v=view: warehouse.sql(f"FROM {v}").to_arrow_table()) for view in views}
    lines = (
        json.dumps({"id": id_, "snapshot": json.loads(case), "reply": text}) for id_, case, text in replies
    )
    (folder / "replies.jsonl").write_text("\n".join(lines))
    for arguments in COMMANDS:
        yield f"`{arguments[0]}`", f"{seconds(partial(command, folder, *arguments)):.2f}"
    slowest = max(read, key=read.__getitem__)
    yield "The view `runs`", f"{read['runs']:.3f}"
    yield "The slowest view, read whole", f"{read[slowest]:.2f} (`{slowest}`)"
    yield from measure_pages(folder / "results" / "report.html")
    yield "Replies in the home", f"{len(replies):,}"


def measure_pages(report: Path) -> Iterator[tuple[str, str]]:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()

        def show(action: Callable[[], object], selector: str) -> None:
            action()
            page.locator(f"{selector} >> visible=true").first.wait_for()

        opening = seconds(partial(show, partial(page.goto, report.as_uri()), ".js-plotly-plot"))
        listing = seconds(partial(show, partial(page.goto, f"{report.as_uri()}#replies"), CASE_LINK))
        case = seconds(
            partial(show, page.locator(f"{CASE_LINK} >> visible=true").first.click, ".js-plotly-plot")
        )
    yield "Report: open, list replies, show a case", f"{opening:.2f}, {listing:.2f}, {case:.2f}"
    yield "Report size (MB)", f"{report.stat().st_size / 1e6:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder with prices/ and points/")
    parser.add_argument("--nights", type=int, default=365, help="nightly runs in the last home")
    options = parser.parse_args()
    data = options.data.resolve()
    homes = {
        "Reference sets": ([], 0),
        "240 cases a suite": (["--cases", 240], 0),
        "1,000 cases, 5 repeats": (["--cases", 1000, "--repeats", 5], 0),
        f"{options.nights} nights": ([], options.nights),
    }
    rows: dict[str, list[str]] = {}
    for extra, nights in homes.values():
        with tempfile.TemporaryDirectory() as scratch:
            folder, run = Path(scratch), ["run", "--data", data, *extra]
            add_nights(folder / "results", data, nights)
            first = seconds(partial(command, folder, *run))
            for name, cell in (("`run`, both baselines", f"{first:.1f}"), *measure(folder, run)):
                rows.setdefault(name, []).append(cell)
    print(f"| Seconds | {' | '.join(homes)} |\n|---|{'--:|' * len(homes)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
