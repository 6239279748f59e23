"""Time and peak memory of the statistics and of `compare`, as runs grow long.

Run `python benchmarks/long_runs.py`. It prints the figures under "Long runs" in docs/statistics.md.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Each is the number of runs, and the replies in each.
SHAPES = ((2, 100_000), (2, 1_000_000), (5, 1_000_000))
CHUNK = 50_000
FILL = "import sys, runpy; runpy.run_path(sys.argv[1])['fill'](sys.argv[2], *map(int, sys.argv[3:]))"
FIGURE = """
import sys, pathlib
from explain_eval.warehouse.figures import update_statistics
from explain_eval.warehouse.store import Store
update_statistics(Store(pathlib.Path(sys.argv[1])), [f"run-{n}" for n in range(int(sys.argv[2]))])
"""


def fill(home: str, runs: int, replies: int) -> None:
    """Scored logs on the same snapshots, in which each run passes a little less often than the last."""
    import duckdb

    from explain_eval.warehouse import views
    from explain_eval.warehouse.schema import Table
    from explain_eval.warehouse.store import Store, Write
    from explain_eval.warehouse.tables.calls import CALLS, RUNS
    from explain_eval.warehouse.tables.results import SCORES
    from explain_eval.warehouse.tables.sets import CURRENT_SETS, SET_CASES, SETS

    store = Store(Path(home))
    views.prepare(store)

    def add(table: Table, select: str) -> None:
        rows = duckdb.sql(f"SELECT 'long' AS suite, 'logs' AS set_hash, {select}").to_arrow_table()
        nulls = dict.fromkeys(set(table.schema.names) - set(rows.column_names))
        store.commit(Write(table, rows, constants=nulls))

    each_run = f"'run-' || r AS run_id, 'model-' || r AS model FROM range({runs}) AS runs(r)"
    add(SETS, f"{replies} AS cases, false AS generated")
    add(CURRENT_SETS, "1")
    add(RUNS, f"'log' AS origin, false AS rule_written, 1 AS repeats, {each_run}")
    for start in range(0, replies, CHUNK):
        case, cases = (
            "left(md5(n::TEXT), 16) AS case_id",
            f"range({start}, {min(start + CHUNK, replies)}) AS c(n)",
        )
        add(SET_CASES, f"{case}, n AS position, false AS edge FROM {cases}")
        add(CALLS, f"{case}, 1 AS repeat, true AS answered, 'ok' AS outcome, {each_run}, {cases}")
        add(
            SCORES,
            f"""{case}, hash(n, r) % 1000 > 100 + r AS passed, 'ok' AS outcome, hash(r, n) % 3 AS ungrounded,
            MAP {{'valid_reply': 'pass', 'grounded': if(passed, 'pass', 'fail')}} AS checks,
            MAP {{'day': (n % 365)::TEXT, 'team': (n % 7)::TEXT}} AS reply_labels,
            hash(n) % 5000 AS latency_ms, 0.001 AS cost_usd, {each_run}, {cases}""",
        )


def measure(*arguments: object) -> str:
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    print("| Runs | Replies in each | Statistics: CPU, peak memory | `compare` |\n|--:|--:|--:|--:|")
    for runs, replies in SHAPES:
        with tempfile.TemporaryDirectory() as home:
            # In a process of its own, since a child's peak memory starts from its parent's.
            measure("-c", FILL, __file__, home, runs, replies)
            figures = measure("-c", FIGURE, home, runs)
            compare = measure("-m", "explain_eval.pipeline.cli", "compare", "--home", home)
        print(f"| {runs} | {replies:,} | {figures} | {compare} |", flush=True)


if __name__ == "__main__":
    main()
