"""Scoring one reply against one snapshot, for any suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from explain_eval.scoring.replies import parse_reply
from explain_eval.scoring.suite import CheckResult, Claim, Finding, Reply, Snapshot, Suite

VALID_REPLY = "valid_reply"
_UNUSABLE = {
    "refusal": "the model refused",
    "cut_off": "the reply was cut off",
    "off_schema": "the provider could not hold the reply to the schema",
}


@dataclass(frozen=True)
class Verdict:
    """`outcome` is "ok", or why the reply is unusable: refusal, cut_off, bad_json or off_schema."""

    outcome: str
    checks: Mapping[str, CheckResult]
    findings: Sequence[Finding] = ()
    claims: Sequence[Claim] = ()
    # The JSON was inside a code fence, or after a think block or a byte-order mark.
    wrapped: bool = False

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def failed_checks(self) -> tuple[str, ...]:
        return tuple(check for check, result in self.checks.items() if result == "fail")

    @property
    def counts(self) -> dict[str, int]:
        """How many claims were supported, contradicted and left unchecked."""
        statuses = [claim.status for claim in self.claims]
        supported, unchecked = statuses.count("supported"), statuses.count("unchecked")
        contradicted = len(statuses) - supported - unchecked
        return {"supported": supported, "contradicted": contradicted, "unchecked": unchecked}

    @property
    def ungrounded(self) -> int:
        """How many figures, times and dates are nowhere in the snapshot."""
        return sum(claim.status == "ungrounded" for claim in self.claims)


def score_reply(suite: Suite, snapshot: Snapshot, reply: str | Reply | None, outcome: str = "ok") -> Verdict:
    """`reply` is raw text or an object. `outcome` is the call's: a refused or cut-off reply is not read."""
    if outcome in _UNUSABLE:
        return _invalid(suite, outcome, _UNUSABLE[outcome])
    if not reply and not isinstance(reply, Mapping):
        return _invalid(suite, "bad_json", "no reply came")
    parsed = parse_reply(reply, suite.schema)
    if parsed.reply is None:
        return _invalid(suite, parsed.outcome, parsed.detail)

    judgement = suite.judge(parsed.reply, snapshot)
    checks: dict[str, CheckResult] = {VALID_REPLY: "pass"}
    checks.update((check, "n/a" if check in judgement.not_applicable else "pass") for check in suite.checks)
    checks.update((finding.check, "fail") for finding in judgement.findings)
    return Verdict("ok", checks, judgement.findings, judgement.claims)


def _invalid(suite: Suite, outcome: str, detail: str) -> Verdict:
    checks: dict[str, CheckResult] = {VALID_REPLY: "fail", **dict.fromkeys(suite.checks, "n/a")}
    finding = Finding(VALID_REPLY, outcome, "", 0, 0, detail, "a whole JSON object that fits the schema")
    return Verdict(outcome, checks, (finding,))
