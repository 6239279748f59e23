"""The test that a reader must pass before it scores a run: the self-test's replies, on a small sample."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from typing import NamedTuple

from explain_eval.scoring.model_reader.judging import READ_CHECKS, reply_to_read, with_reading
from explain_eval.scoring.model_reader.quotes import Span, Text
from explain_eval.scoring.model_reader.request import Listed
from explain_eval.scoring.model_reader.settling import settle
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.sets import snapshot_id
from explain_eval.scoring.suite import Reply, Snapshot, Suite
from explain_eval.scoring.verdicts import score_reply

CASES = 3
FAULTS_A_CASE = 2
# The offline reader would hide a reader that lists little, so it must settle this share of the figures.
LEAST_SHARE = 0.5


class Sample(NamedTuple):
    """A template's reply, with the named `fault` planted in it unless that is empty."""

    snapshot: Snapshot
    reply: Reply
    fault: str


def samples(suite: Suite, snapshots: Iterable[Snapshot]) -> list[Sample]:
    return list(_samples(suite, nsmallest(CASES, snapshots, key=snapshot_id))) if suite.templates else []


def _samples(suite: Suite, snapshots: Sequence[Snapshot]) -> Iterator[Sample]:
    template = next(iter(suite.templates.values()))
    faults = [fault for fault in suite.faults if set(fault.aimed) & set(READ_CHECKS)]
    for at, snapshot in enumerate(snapshots):
        if reply_to_read(suite, snapshot, reply := template(snapshot)) is None:
            continue
        yield Sample(snapshot, reply, "")
        # Each case begins further down the list, so that the sample has more kinds of fault.
        first = at * FAULTS_A_CASE % max(1, len(faults))
        planted = [
            Sample(snapshot, f.plant(reply, snapshot), f.name) for f in faults[first:] + faults[:first]
        ]
        yield from [sample for sample in planted if sample.reply is not None][:FAULTS_A_CASE]


def problem(suite: Suite, sample: Sample, reading: Sequence[Listed] | None) -> str:
    """What the reader got wrong, if anything."""
    if reading is None:
        return "its answer was cut off, refused or not a list of claims"
    verdict = score_reply(with_reading(suite, reading), sample.snapshot, sample.reply)
    if sample.fault and verdict.passed:
        return f"it let a planted fault pass ({sample.fault})"
    if not sample.fault and not verdict.passed:
        return f"it failed a true reply at {verdict.findings[0].claimed!r}"
    text = Text(reply_to_read(suite, sample.snapshot, sample.reply))
    figures = [
        Span(field, mention.start, mention.end)
        for field, passage in text.passages.items()
        for mention in passage.mentions
        if isinstance(mention, Figure)
    ]
    covers = [span for each in settle(reading, text, sample.snapshot) for span in each.covers]
    covers += [Span(finding.field, finding.start, finding.end) for finding in verdict.findings]
    settled = sum(any(map(figure.overlaps, covers)) for figure in figures)
    return "" if settled >= LEAST_SHARE * len(figures) else f"it settled {settled} of {len(figures)} figures"


def passes(problems: Sequence[str]) -> bool:
    """Even a good reader slips now and then, so a full sample allows it one."""
    return sum(map(bool, problems)) <= (len(problems) > CASES)
