"""How often the scorer fails a true reply, and how many faults it catches, on labelled replies.

    python benchmarks/scorer_accuracy.py [--errors] [FILE...]

A file is JSON Lines of `id`, `snapshot`, `reply` and `fault` (null for a true reply), in which `a01-2` is a
faulty copy of `a01`. A fault counts as caught only if its true original passes.
"""

import argparse
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explain_eval.scoring.dispatch.suite import SUITE
from explain_eval.scoring.statistics.intervals import share
from explain_eval.scoring.verdicts import Verdict, score_reply

REPLIES = Path(__file__).resolve().parents[1] / "tests" / "data" / "replies"


@dataclass(frozen=True)
class Accuracy:
    true_replies: int
    faulty_replies: int
    false_fails: Mapping[str, Verdict]
    not_caught: Mapping[str, Mapping[str, Any]]
    cpu_ms_per_true_reply: float

    @property
    def caught(self) -> int:
        return self.faulty_replies - len(self.not_caught)


def measure(path: Path) -> Accuracy:
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    true, faulty = ([line for line in lines if bool(line["fault"]) == wanted] for wanted in (False, True))
    # Only true replies are timed: their faulty copies share four fields with them, which are cached.
    started = time.process_time()
    verdicts = {line["id"]: score_reply(SUITE, line["snapshot"], line["reply"]) for line in true}
    cpu_ms = 1000 * (time.process_time() - started) / len(true)
    not_caught = {
        line["id"]: line["fault"]
        for line in faulty
        if score_reply(SUITE, line["snapshot"], line["reply"]).passed
        or not verdicts[line["id"].rpartition("-")[0]].passed
    }
    false_fails = {name: verdict for name, verdict in verdicts.items() if not verdict.passed}
    return Accuracy(len(true), len(faulty), false_fails, not_caught, cpu_ms)


def _with_interval(count: int, total: int) -> str:
    interval = share(count, total)
    return f"{count} of {total}, {count / total:.1%} ({interval.low:.1%} to {interval.high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(REPLIES.glob("*.jsonl")))
    parser.add_argument("--errors", action="store_true", help="list each false fail and fault not caught")
    arguments = parser.parse_args()
    print(f"Scorer {SUITE.version}; 95% Wilson intervals.\n")
    print("| Replies | False fails | Faults caught | CPU per reply |\n|---|---|---|---|")
    results = {path.stem: measure(path) for path in arguments.files}
    for name, result in results.items():
        false_fails = _with_interval(len(result.false_fails), result.true_replies)
        caught = _with_interval(result.caught, result.faulty_replies)
        print(f"| {name} | {false_fails} | {caught} | {result.cpu_ms_per_true_reply:.2f} ms |")
    for result in results.values() if arguments.errors else ():
        for name, verdict in result.false_fails.items():
            print(f"false fail {name}: {verdict.findings[0]}")
        for name, fault in result.not_caught.items():
            print(f"not caught {name}: {fault['kind']} in {fault['field']}: {fault['text']!r}")


if __name__ == "__main__":
    main()
