"""Time runs beside Inspect AI and a bare SDK loop, against an instant server, and print a Markdown table.

Run `python benchmarks/harness.py [--data DIR]`; `--help` lists the sizes. Every figure is for a whole
process. Ours starts from the price files in a fresh home and ends with scores, statistics and a report.
The peers are handed the finished prompts. Each tool is run once beforehand, to compile its code.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil
from peers import peer_python

PARTS = Path(__file__).resolve().parent / "harness_parts"
CONNECTIONS = "32"
REFERENCE_CALLS = 44
INSPECT = ("inspect-ai==0.3.299", "openai>=3.77,<4")
# The kernel gives peak memory in bytes on macOS, and in KiB elsewhere.
RSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    wall_s: float
    cpu_s: float
    peak_mib: float


def peak_family_mib(process: psutil.Process) -> float:
    """The most resident memory of a process and its children together, sampled until it ends."""
    peak = 0
    while process.is_running():
        with suppress(psutil.Error):
            # Between fork and exec, a child shows its parent's memory as its own.
            children = [
                child for child in process.children(recursive=True) if child.cmdline() != process.cmdline()
            ]
            peak = max(peak, sum(member.memory_info().rss for member in (process, *children)))
        time.sleep(0.2)
    return peak / 2**20


class Bench:
    """Runs commands against the server, and checks that each made the calls that it is credited with."""

    def __init__(self, port: int, scratch: Path, rounds: int) -> None:
        self.tally = scratch / "tally.json"
        self._port = port
        self._scratch = scratch
        self._rounds = rounds
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("OPENAI_", "EXPLAIN_EVAL_"))
        }
        self._env = inherited | {"OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "OPENAI_API_KEY": "unused"}

    def fresh_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def once(self, command: Command, calls: int, folder: Path | None = None) -> Measurement:
        folder = folder or self.fresh_folder()
        with (folder / "output.txt").open("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=folder, env=self._env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            with ThreadPoolExecutor(1) as aside:
                family_mib = aside.submit(peak_family_mib, psutil.Process(process.pid))
                _, status, usage = os.wait4(process.pid, 0)
                wall_s = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            made = self._take_tally()
            if process.returncode or made != calls:
                output.seek(0)
                sys.exit(
                    f"{command} exited {process.returncode} after {made} of {calls} calls:\n{output.read()}"
                )
        return Measurement(
            wall_s, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss / RSS_PER_MIB, family_mib.result())
        )

    def median(self, command: Command, calls: int, folder: Path | None = None) -> Measurement:
        rounds = [self.once(command, calls, folder) for _ in range(self._rounds)]
        return Measurement(*map(statistics.median, zip(*map(astuple, rounds), strict=True)))

    def _take_tally(self) -> int:
        connection = HTTPConnection("127.0.0.1", self._port)
        connection.request("GET", "/tally")
        tally = connection.getresponse().read()
        connection.close()
        self.tally.write_bytes(tally)
        return int(json.loads(tally)["calls"])


@contextmanager
def instant_server() -> Iterator[int]:
    with subprocess.Popen([sys.executable, PARTS / "server.py"], stdout=subprocess.PIPE) as server:
        try:
            yield int(next(server.stdout or iter(())))
        finally:
            server.kill()


def print_row(job: str, tool: str, figures: Measurement, inspect: Measurement | None) -> None:
    speed = f"{inspect.wall_s / figures.wall_s:.1f}x" if inspect else ""
    memory = f"{figures.peak_mib / inspect.peak_mib:.2f}x" if inspect else ""
    cells = (
        job,
        tool,
        f"{figures.wall_s:.2f}",
        f"{figures.cpu_s:.2f}",
        f"{figures.peak_mib:.0f}",
        speed,
        memory,
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(
    bench: Bench, ours: Command, calls: int, repeats: int, peers: Mapping[str, Command]
) -> Measurement:
    """Give Inspect AI's figures. Ours goes first, so that the tally has the requests for the peers."""
    figures = {"explain-eval": bench.median(ours, calls)}
    requests = bench.tally.rename(bench.tally.with_name("requests.json"))
    for name, peer in peers.items():
        command = [*peer, requests, str(repeats), CONNECTIONS]
        if calls == REFERENCE_CALLS:
            bench.once(command, calls)
        figures[name] = bench.median(command, calls)
    for name, measured in figures.items():
        print_row(f"{calls:,} calls", name, measured, figures["Inspect AI"])
    return figures["Inspect AI"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="folder with prices/ and points/; by default, generated data"
    )
    parser.add_argument("--cases", type=int, default=1000, help="dispatch cases in the larger runs")
    parser.add_argument("--repeats", type=int, default=5, help="repeats in the run beside the peers")
    parser.add_argument("--most-repeats", type=int, default=50, help="repeats in the run of ours alone")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of this many runs")
    options = parser.parse_args()

    peers: dict[str, Command] = {
        "Inspect AI": [peer_python("inspect-ai", *INSPECT), PARTS / "inspect_eval.py"],
        "bare SDK loop": [sys.executable, PARTS / "sdk_loop.py"],
    }
    reference = [
        sys.executable,
        "-m",
        "explain_eval.pipeline.cli",
        "run",
        "--yes",
        "--model",
        "openai:instant",
        "--concurrency",
        CONNECTIONS,
    ]
    reference += ["--data", str(options.data.resolve())] if options.data else []
    drawn = [*reference, "--suite", "dispatch", "--cases", str(options.cases), "--repeats"]

    with instant_server() as port, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(port, Path(scratch), options.rounds)
        finished = bench.fresh_folder()
        bench.once(reference, REFERENCE_CALLS, finished)

        print(
            "| Job | Tool | Wall (s) | CPU (s) | Peak memory (MiB) | Speed vs Inspect | Memory vs Inspect |"
        )
        print("|---|---|--:|--:|--:|--:|--:|")
        inspect = compare(bench, reference, REFERENCE_CALLS, 1, peers)
        again = bench.median([*reference, "--again"], REFERENCE_CALLS, finished)
        print_row(f"{REFERENCE_CALLS} calls, sets already built", "explain-eval", again, inspect)
        print_row("nothing to do", "explain-eval", bench.median(reference, 0, finished), inspect)
        compare(
            bench, [*drawn, str(options.repeats)], options.cases * options.repeats, options.repeats, peers
        )
        most_calls = options.cases * options.most_repeats
        largest = bench.once([*drawn, str(options.most_repeats)], most_calls)
        print_row(f"{most_calls:,} calls", "explain-eval", largest, None)


if __name__ == "__main__":
    main()
