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
_OF_SIGN = ("wrong_sign", "wrong_direction")
# A claim's value is a bare number, so its being true says nothing of these.
_NOT_IN_A_VALUE = ("wrong_currency", "wrong_unit")
# How many characters may lie between a name and a claim that is made of it.
_NAME_REACH = 80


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
    own = [finding for finding in offline.findings if finding.check not in READ_CHECKS]
    doubts = [
        finding
        for finding in offline.findings
        if finding.check in READ_CHECKS
        and not (_is_covered(_span(finding), settled, text, finding.kind) or _is_other_name(finding, settled))
    ]
    claims, found = [], []
    for each in settled:
        claim = each.claim
        if claim.status == "contradicted" and checks:
            # One mistake is one finding. It takes the offline reader's name for it, where that has one.
            same = next((finding for finding in doubts if _span(finding).overlaps(each.span)), None)
            check = same.check if same else _check_failed(each, snapshot)
            check = check if check in checks else checks[0]
            claim = claim._replace(status="ungrounded" if check == "grounded" else "contradicted")
            if not any(_span(finding).overlaps(each.span) for finding in own):
                kind, path = same.kind if same else "contradicted", next(iter(claim.paths), "")
                found.append(Finding(check, kind, *each.span, text[each.span], claim.truth, path))
        claims.append(claim)

    replaced = list(map(_span, found))
    standing = own + [finding for finding in doubts if not any(map(_span(finding).overlaps, replaced))]
    for claim in offline.claims:
        span = _span(claim)
        is_replaced = _is_covered(span, settled, text) or any(map(span.overlaps, replaced))
        if not is_replaced or any(span.overlaps(_span(finding)) for finding in standing):
            claims.append(claim)
    return replace(offline, findings=found + standing, claims=claims)


def _span(item: Claim | Finding) -> Span:
    return Span(item.field, item.start, item.end)


def _is_covered(span: Span, settled: Sequence[Settled], text: Text, fault: str = "") -> bool:
    """Whether supported claims account for every figure in the span, or for its words if it has none.

    `fault` is the kind of finding that the offline reader has there.
    """
    near = [each for each in settled if each.vouches and each.span.overlaps(span)]
    if fault in _OF_SIGN:
        near = [each for each in near if "abs(" not in each.claim.query]
    if not near or fault in _NOT_IN_A_VALUE:
        return False
    mentions = text.passages[span.field].mentions_in(span)
    if not mentions:
        # A figure's claim says which way it went, but not that it is the largest, or whose it is.
        return fault in ("", *_OF_SIGN) or any(each.number is None for each in near)
    figures = (Span(span.field, mention.start, mention.end) for mention in mentions)
    return all(any(figure.overlaps(cover) for each in near for cover in each.covers) for figure in figures)


def _is_other_name(finding: Finding, settled: Sequence[Settled]) -> bool:
    """Whether the model took a word that the data lacks for a row's name, as it would a translation.

    Its claim beside the word then either bears out that very row, or is itself the finding. Where the offline
    reader knows of no row that the word should name, as with a German noun, any row will do.
    """
    if (finding.check, finding.kind) != ("grounded", "wrong_name"):
        return False
    row = finding.path and finding.path.rpartition(".")[0] + "."
    around = Span(finding.field, finding.start - _NAME_REACH, finding.end + _NAME_REACH)
    return any(
        each.claim.status == "contradicted"
        or (each.vouches and any(path.startswith(row) for path in each.claim.paths))
        for each in settled
        if each.span.overlaps(around)
    )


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
