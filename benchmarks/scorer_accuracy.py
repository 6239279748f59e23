"""How often the scorer fails a true reply, how many faults it catches, and how long it takes.

    python -m benchmarks.scorer_accuracy [--errors] [FILE...]

A fault counts as caught only if its true original passes.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.labelled import REPLIES, Edit, Labelled, read_labelled
from explain_eval.scoring.dispatch.suite import SUITE as DISPATCH
from explain_eval.scoring.search.suite import SUITE as SEARCH
from explain_eval.scoring.statistics.intervals import share
from explain_eval.scoring.text import text_suite
from explain_eval.scoring.verdicts import Verdict, score_reply

SUITES = {suite.name: suite for suite in (DISPATCH, SEARCH, text_suite())}


@dataclass(frozen=True)
class Accuracy:
    true_replies: int
    false_fails: Mapping[str, Verdict]
    faults: Counter[str]
    not_caught: Sequence[tuple[str, Edit]]
    cpu_ms_per_true_reply: float

    @property
    def caught(self) -> int:
        return self.faults.total() - len(self.not_caught)


def measure(replies: Iterable[Labelled]) -> Accuracy:
    cases, seconds, false_fails, not_caught = list(replies), 0.0, {}, []
    for case in cases:
        # Only true replies are timed, as their faulty copies find much of the work cached.
        suite, started = SUITES[case.suite], time.process_time()
        verdict = score_reply(suite, case.snapshot, case.reply)
        seconds += time.process_time() - started
        if not verdict.passed:
            false_fails[case.id] = verdict
        missed = (
            edit
            for edit in case.faults
            if not verdict.passed or score_reply(suite, case.snapshot, edit.reply).passed
        )
        not_caught += [(case.id, edit) for edit in missed]
    faults = Counter(edit.kind for case in cases for edit in case.faults)
    return Accuracy(len(cases), false_fails, faults, not_caught, 1000 * seconds / len(cases))


def _with_interval(count: int, total: int) -> str:
    interval = share(count, total)
    return f"{count:,} of {total:,}, {count / total:.1%} ({interval.low:.1%} to {interval.high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(REPLIES.glob("*-held-out.jsonl")))
    parser.add_argument("--errors", action="store_true", help="list each false fail and fault not caught")
    arguments = parser.parse_args()
    print(
        "95% Wilson intervals.\n\n"
        "| Replies | False fails | Faults caught | CPU per reply |\n|---|---|---|---|"
    )
    results = {path.stem: measure(read_labelled(path)) for path in arguments.files}
    for name, result in results.items():
        false_fails = _with_interval(len(result.false_fails), result.true_replies)
        caught = _with_interval(result.caught, result.faults.total())
        print(f"| {name} | {false_fails} | {caught} | {result.cpu_ms_per_true_reply:.1f} ms |")
    for name, result in results.items():
        missed = Counter(edit.kind for _, edit in result.not_caught)
        kinds = (f"{kind} {1 - missed[kind] / count:.0%}" for kind, count in sorted(result.faults.items()))
        print(f"\nCaught in {name}: {', '.join(kinds)}")
        for case_id, verdict in result.false_fails.items() if arguments.errors else ():
            print(f"false fail {case_id}: {verdict.findings[0]}")
        for case_id, edit in result.not_caught if arguments.errors else ():
            print(f"not caught {case_id}: {edit.kind} at {edit.field}:{edit.start}, {edit.text!r}")


if __name__ == "__main__":
    main()
