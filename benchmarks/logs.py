"""Time and memory of `explain-eval import`, as the log grows.

python -m benchmarks.logs [ROWS ...]
"""

import datetime as dt
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

SIZES = (10_000, 100_000, 1_000_000)
_START = dt.datetime(2026, 1, 1)


def write_log(file: Path, rows: int) -> None:
    """Two prompt versions over 90 days. Every snapshot differs, and a tenth of the replies are false."""
    draw = random.Random(0)
    with file.open("w") as log:
        for number in range(rows):
            orders, revenue = draw.randrange(100, 900), draw.randrange(10_000, 90_000)
            told = revenue * 2 if draw.random() < 0.1 else revenue
            row = {
                "id": number,
                "model": f"v{number % 2 + 1}",
                "time": (_START + dt.timedelta(days=90 * number / rows)).isoformat(),
                "latency_ms": draw.randrange(300, 3000),
                "tags": {"plan": draw.choice(["free", "pro"])},
                "snapshot": {"store_id": number, "orders": orders, "revenue_usd": revenue},
                "reply": f"The store took {orders} orders, for revenue of ${told:,}.",
            }
            log.write(json.dumps(row) + "\n")


def measure(folder: str, *arguments: str) -> str:
    """Wall and CPU seconds, and the peak memory of the command with its children, as cells of a table."""
    began, before, peak = time.monotonic(), psutil.Process().cpu_times(), 0
    command = [sys.executable, "-m", "explain_eval.pipeline.cli", *arguments]
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed")
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{time.monotonic() - began:.1f} | {cpu:.1f} | {peak / 2**20:,.0f}"


def main() -> None:
    print("| Rows | Command | Wall (s) | CPU (s) | Peak memory (MiB) |\n|--:|---|--:|--:|--:|")
    for rows in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as folder:
            write_log(Path(folder, "shop.jsonl"), rows)
            for name in ("import", "import, again"):
                print(f"| {rows:,} | {name} | {measure(folder, 'import', 'shop.jsonl')} |", flush=True)
            print(f"| {rows:,} | report | {measure(folder, 'report')} |", flush=True)


if __name__ == "__main__":
    main()
