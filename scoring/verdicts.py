"""Scoring one reply against one snapshot, for any suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from explain_eval.scoring.replies import parse_reply, texts_of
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
    parsed = parse_reply(reply, suite.schema, suite.strict_json)
    if parsed.reply is None:
        return _invalid(suite, parsed.outcome, parsed.detail)

    judgement = suite.judge(parsed.reply, snapshot)
    findings = judgement.findings
    if not findings and "grounded" in suite.checks and all(c.status != "supported" for c in judgement.claims):
        field = next((field for field, _ in texts_of(parsed.reply)), "")
        truth = "a reply must state something that the data bears out"
        findings = [Finding("grounded", "no_claim", field, 0, 0, "nothing that can be checked", truth)]
    checks: dict[str, CheckResult] = {VALID_REPLY: "pass"}
    checks.update((check, "n/a" if check in judgement.not_applicable else "pass") for check in suite.checks)
    checks.update((finding.check, "fail") for finding in findings)
    return Verdict("ok", checks, findings, judgement.claims, parsed.wrapped)


def _invalid(suite: Suite, outcome: str, detail: str) -> Verdict:
    checks: dict[str, CheckResult] = {VALID_REPLY: "fail", **dict.fromkeys(suite.checks, "n/a")}
    wanted = "a whole reply" if suite.schema is None else "a whole JSON object that fits the schema"
    finding = Finding(VALID_REPLY, outcome, "", 0, 0, detail, wanted)
    return Verdict(outcome, checks, (finding,))
