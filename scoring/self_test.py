"""The test that a scorer must pass before it scores: templates pass, and planted faults are caught."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from explain_eval.scoring.suite import Doubted, Reply, Snapshot, Suite
from explain_eval.scoring.verdicts import VALID_REPLY, score_reply

NO_REPLY = "no_usable_reply"


@dataclass(frozen=True)
class Trial:
    """One template, or one fault planted in the first template, scored on one case.

    `fired` are the checks that failed. `detail` describes the first unexpected finding.
    """

    case_id: str
    kind: Literal["template", "fault"]
    name: str
    aimed: tuple[str, ...]
    fired: tuple[str, ...]
    detail: str

    @property
    def ok(self) -> bool:
        """An aimed check fired, if there is one, and no other did."""
        return bool(self.fired) == bool(self.aimed) and set(self.fired) <= set(self.aimed)


def self_test(suite: Suite, snapshots: Mapping[str, Snapshot]) -> list[Trial]:
    """A trial for each case and template, and for each fault that applies to the case."""
    return [trial for case_id, snapshot in snapshots.items() for trial in _trials(suite, case_id, snapshot)]


def _trials(suite: Suite, case_id: str, snapshot: Snapshot) -> Iterator[Trial]:
    def trial(name: str, reply: Reply | None, aimed: tuple[str, ...] = ()) -> Trial:
        verdict = score_reply(suite, snapshot, reply)
        # One stray doubt among a thousand cases must not keep a set from being scored.
        findings = [each for each in verdict.findings if each.check in aimed or not isinstance(each, Doubted)]
        fired = tuple(
            check for check in verdict.failed_checks if any(each.check == check for each in findings)
        )
        surprises = (
            f"{finding.check} in {finding.field}: {finding.claimed} ({finding.truth})"
            for finding in findings
            if finding.check not in aimed
        )
        detail = next(surprises, "not caught" if aimed and not fired else "")
        return Trial(case_id, "fault" if aimed else "template", name, aimed, fired, detail)

    replies = {
        name: reply for name, write in suite.templates.items() if (reply := write(snapshot)) is not None
    }
    for name, reply in replies.items():
        yield trial(name, reply)
    yield trial(NO_REPLY, None, (VALID_REPLY,))
    if replies:
        first = next(iter(replies.values()))
        for fault in suite.faults:
            if (planted := fault.plant(first, snapshot)) is not None:
                yield trial(fault.name, planted, fault.aimed)
