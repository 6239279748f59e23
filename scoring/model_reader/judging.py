"""A suite's judgement with a model's reading: its claims, and the offline reader's for all that they miss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from explain_eval.scoring.claims.agreement import agrees
from explain_eval.scoring.model_reader.quotes import Span, Text
from explain_eval.scoring.model_reader.request import SCHEMA, Listed
from explain_eval.scoring.model_reader.settling import Settled, settle
from explain_eval.scoring.model_reader.values import numbers_in
from explain_eval.scoring.replies import parse_reply
from explain_eval.scoring.suite import Claim, Finding, Judgement, Reply, Snapshot, Suite
from explain_eval.scoring.verdicts import score_reply

# The checks that a reader decides. A suite's other checks stand, whatever the reader lists.
READ_CHECKS = ("grounded", "attributed")


def parse_reading(raw: str) -> list[Listed] | None:
    """None if the reader's answer is not a reading."""
    answer = parse_reply(raw, SCHEMA).reply
    return None if answer is None else [Listed(**claim) for claim in answer["claims"]]


def reply_to_read(suite: Suite, snapshot: Snapshot, raw: Reply | None, outcome: str = "ok") -> Reply | None:
    """The reply as the suite's judge would get it. None if it is not valid, which needs no reader to say."""
    judged: list[Reply] = []

    def note(reply: Reply, snapshot: Snapshot) -> Judgement:
        judged.append(reply)
        return Judgement()

    score_reply(replace(suite, judge=note), snapshot, raw, outcome)
    return judged[0] if judged else None


def with_reading(suite: Suite, reading: Sequence[Listed]) -> Suite:
    """The suite, for scoring the one reply that was read."""

    def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
        text = Text(reply)
        return _join(suite, suite.judge(reply, snapshot), settle(reading, text, snapshot), text, snapshot)

    return replace(suite, judge=judge)


def _join(
    suite: Suite, offline: Judgement, settled: list[Settled], text: Text, snapshot: Snapshot
) -> Judgement:
    checks = [check for check in READ_CHECKS if check in suite.checks]
    own = [_span(finding) for finding in offline.findings if finding.check not in READ_CHECKS]
    findings = [
        finding
        for finding in offline.findings
        if finding.check not in READ_CHECKS or not _is_covered(_span(finding), settled, text)
    ]
    claims = []
    for each in settled:
        claim = each.claim
        if claim.status == "contradicted" and checks:
            same = [finding for finding in findings if _span(finding).overlaps(each.span)]
            read = [finding for finding in same if finding.check in READ_CHECKS]
            check = read[0].check if read else _check_failed(each, snapshot)
            check = check if check in checks else checks[0]
            claim = claim._replace(status="ungrounded" if check == "grounded" else "contradicted")
            # One mistake is one finding: the model's replaces the offline reader's, but not a suite's own.
            findings = [finding for finding in findings if finding not in read or finding.kind == "query"]
            if not any(span.overlaps(each.span) for span in own):
                findings.append(_finding(check, claim, text))
        claims.append(claim)

    standing = [_span(finding) for finding in findings if finding.kind != "query"]
    decided = [each.span for each in settled if each.claim.status == "contradicted"]
    for claim in offline.claims:
        span = _span(claim)
        is_replaced = _is_covered(span, settled, text) or any(map(span.overlaps, decided))
        if not is_replaced or any(map(span.overlaps, standing)):
            claims.append(claim)
    return replace(offline, findings=findings, claims=claims)


def _span(item: Claim | Finding) -> Span:
    return Span(item.field, item.start, item.end)


def _is_covered(span: Span, settled: Sequence[Settled], text: Text) -> bool:
    """Whether supported claims account for every figure in the span, or for its words if it has none."""
    near = [each for each in settled if each.vouches and each.span.field == span.field]
    if not any(each.span.overlaps(span) for each in near):
        return False
    mentions = text.passages[span.field].mentions_in(span)
    figures = (Span(span.field, mention.start, mention.end) for mention in mentions)
    return all(any(figure.overlaps(cover) for each in near for cover in each.covers) for figure in figures)


def _check_failed(settled: Settled, snapshot: Snapshot) -> str:
    """`grounded` for a figure that is nowhere in the data, and `attributed` for any other false claim."""
    number = settled.number
    if number is None or any(agrees(abs(number.value), number.step, "", abs(n)) for n in _numbers(snapshot)):
        return "attributed"
    return "grounded"


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    elif isinstance(value, str):
        yield from numbers_in(value)
    elif isinstance(value, int | float):
        yield value


def _finding(check: str, claim: Claim, text: Text) -> Finding:
    span = _span(claim)
    return Finding(check, "query", *span, text[span], claim.truth, next(iter(claim.paths), ""))
