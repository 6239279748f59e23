"""The dispatch checks: each field is read for its claims, and then the reply is checked as a whole."""

from functools import lru_cache
from typing import NamedTuple

from explain_eval.scoring.dispatch.amounts import check_amount, states_revenue
from explain_eval.scoring.dispatch.comparisons import check_comparisons
from explain_eval.scoring.dispatch.counts import check_counts
from explain_eval.scoring.dispatch.day import read_day
from explain_eval.scoring.dispatch.facts import SIDE_NAMES, Facts, facts_of
from explain_eval.scoring.dispatch.passage import FIELD_SIDES, Passage
from explain_eval.scoring.dispatch.qualities import check_qualities
from explain_eval.scoring.dispatch.rankings import check_ranks
from explain_eval.scoring.dispatch.strategies import check_own_strategy
from explain_eval.scoring.dispatch.times import check_times
from explain_eval.scoring.reading.dates import Date, day_of
from explain_eval.scoring.reading.length import check_length
from explain_eval.scoring.suite import Claim, Finding, Judgement, Reply, Snapshot

CHECKS = ("grounded", "charging_times", "selling_times", "revenue_stated", "length", "attributed")
FIELDS = ("headline", "charging", "selling", "economics", "comparison")
REVENUE_FIELDS = ("headline", "economics")
LEAST_WORDS, MOST_WORDS = 90, 270

# Twice what the longest reply allowed takes in all. A longer field is read no further, and fails.
MAX_FIELD_CHARACTERS = 4_000


class _Reading(NamedTuple):
    """`delivers` is whether the field gives what it owes: a time of its own side, or the revenue."""

    findings: tuple[Finding, ...]
    claims: tuple[Claim, ...]
    delivers: bool


def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
    facts = facts_of(read_day(snapshot))
    readings = {field: _read(field, reply[field][:MAX_FIELD_CHARACTERS], facts) for field in FIELDS}
    findings = [finding for reading in readings.values() for finding in reading.findings]
    not_applicable = set()

    for field, side in FIELD_SIDES.items():
        check = f"{field}_times"
        if not facts.trades[side]:
            not_applicable.add(check)
        elif not readings[field].delivers and all(finding.check != check for finding in findings):
            findings.append(
                Finding(check, "missing", field, 0, 0, f"no {field} time", facts.describe_trades(side))
            )

    if not facts.has_revenue:
        not_applicable.add("revenue_stated")
    elif not any(readings[field].delivers for field in REVENUE_FIELDS):
        truth = f"{facts.describe(facts.revenue)}; {facts.describe(facts.net_revenue)}"
        findings.append(Finding("revenue_stated", "missing", "economics", 0, 0, "no revenue", truth))

    claims = [claim for reading in readings.values() for claim in reading.claims]
    return Judgement([*findings, *_check_length(reply)], claims, frozenset(not_applicable))


def _check_length(reply: Reply) -> list[Finding]:
    """No check passes on text that was not read."""
    allowed = f"a field may have {MAX_FIELD_CHARACTERS:,} characters"
    return check_length((reply[field] for field in FIELDS), LEAST_WORDS, MOST_WORDS) + [
        Finding(check, "too_long", field, 0, 0, f"{len(reply[field]):,} characters", allowed)
        for field in FIELDS
        if len(reply[field]) > MAX_FIELD_CHARACTERS
        for check in ("length", "grounded", "attributed")
    ]


@lru_cache(maxsize=1024)
def _read(field: str, text: str, facts: Facts) -> _Reading:
    """Cached, as a planted fault or a repeated call leaves most fields as they were."""
    passage = Passage(field, text, facts)
    gives_a_time = check_times(passage)
    counted = check_counts(passage)
    for at in passage.figures:
        if at not in counted:
            check_amount(passage, at)
    _check_dates(passage)
    check_comparisons(passage)
    check_ranks(passage)
    check_qualities(passage)
    check_own_strategy(passage)

    delivers = states_revenue(passage) if field in REVENUE_FIELDS else gives_a_time
    findings = sorted(passage.findings, key=lambda finding: finding.start)
    mistimed = not gives_a_time or any(finding.check == f"{field}_times" for finding in findings)
    if findings and mistimed and _is_of_the_other_side(passage):
        # That fails the field's times. To blame each figure too would count one mistake many times.
        findings = [finding for finding in findings if finding.kind not in ("wrong_block", "wrong_quantity")]
    # A later verdict on a span replaces an earlier one, as when a figure shows its range to be wrong.
    claims = tuple(sorted({claim.start: claim for claim in passage.claims}.values()))
    return _Reading(tuple(findings), claims, delivers)


def _is_of_the_other_side(passage: Passage) -> bool:
    """Whether `charging` names more selling blocks than charging ones, or the reverse."""
    if passage.side is None:
        return False
    clocks = passage.clocks.values()
    named = {
        side: sum(bool(passage.facts.trades_named(clock, side)) for clock in clocks) for side in SIDE_NAMES
    }
    return named[passage.side] < max(named.values())


def _check_dates(passage: Passage) -> None:
    """The day before is allowed, as one of the strategies plans from it."""
    day = passage.facts.day.date
    days = [day_of(*each.timetuple()[:3]) for each in (day, day.fromordinal(max(1, day.toordinal() - 1)))]
    for at, date in passage.mentions.items():
        if isinstance(date, Date):
            of_yesterday = "~rolling_persistence" in passage.near(at) and passage.field != "headline"
            if date.could_be(days[0]) or (of_yesterday and date.could_be(days[1])):
                passage.mark(at, "supported")
            else:
                passage.unground(at, f"the day is {day}")
