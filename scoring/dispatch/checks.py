"""The dispatch checks, by looking each figure and time up in the snapshot."""

import re

from scoring.dispatch.day import read_day
from scoring.reading.clocks import Clock
from scoring.reading.figures import Figure
from scoring.reading.grounding import Grounds, ground_texts
from scoring.reading.length import check_length
from scoring.reading.mentions import find_mentions
from scoring.suite import Finding, Judgement, Reply, Snapshot

CHECKS = ("grounded", "charging_times", "selling_times", "revenue_stated", "length", "attributed")


def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
    day = read_day(snapshot)
    grounded = ground_texts(reply, Grounds(snapshot, (-day.totals.revenue, -day.totals.net_revenue)))
    findings = [*grounded.findings, *check_length(reply.values(), 90, 270)]
    skipped = {"attributed"}
    for field, blocks, verb in (
        ("charging", day.charging, "bought|charged"),
        ("selling", day.selling, "sold"),
    ):
        text = " ".join(part for part in reply[field].split(". ") if re.search(verb, part))
        times = [time for m in find_mentions(text) if isinstance(m, Clock) for time in m.readings[-1]]
        if not blocks and not times:
            skipped.add(f"{field}_times")
        elif not times or not all(any(b.start <= time <= b.end for b in blocks) for time in times):
            findings.append(Finding(f"{field}_times", "wrong_time", field, 0, 0, "", "a time in a block"))
    stated = [
        ("lost" in text[max(0, m.start - 6) : m.start] or m.value < 0) == (value < 0)
        for text in (reply["headline"], reply["economics"])
        for m in find_mentions(text)
        for value in (day.totals.revenue, day.totals.net_revenue)
        if isinstance(m, Figure) and m.states(value) and "battery" in text[max(0, m.start - 16) : m.start]
    ]
    if abs(day.totals.revenue) < 1:
        skipped.add("revenue_stated")
    elif not stated or not all(stated):
        findings.append(Finding("revenue_stated", "missing", "economics", 0, 0, "", str(day.totals.revenue)))
    return Judgement(findings, grounded.claims, frozenset(skipped))
