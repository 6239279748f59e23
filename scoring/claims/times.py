"""Settling a date or a time of day."""

import datetime as dt
from collections.abc import Collection, Sequence

from explain_eval.scoring.claims.assertions import TimeClaim
from explain_eval.scoring.claims.evidence import Evidence, Ruling, of_contest, of_setting
from explain_eval.scoring.claims.facts import Fact, Facts
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.subject import Subject
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date, Day, day_of


def rule_on_time(scene: Scene, claim: TimeClaim) -> Ruling:
    facts, time = scene.facts, claim.time
    if isinstance(time, Date):
        if true_day := _other_weekday(facts, time):
            fact = next(iter(facts.days.get(true_day, ())), None)
            return Ruling(None, Meaning("cell", fact), "wrong_weekday", note=f"that date is {true_day}")
        day = time.readings[0]
        part = (
            "day"
            if day.day
            else "weekday"
            if day.weekday
            else "month"
            if day.month
            else "quarter"
            if day.quarter
            else "year"
        )
        columns = [
            each
            for each in facts.columns
            if each.unit.kind == "date" and getattr(next(iter(each.cells.values())).value, part)
        ]
        matches = [
            fact
            for each, found in facts.days.items()
            if time.could_be(each) and (each.day or not day.day)
            for fact in found[:50]
        ]
    else:
        part, columns = "clock", [each for each in facts.columns if each.unit.kind == "clock"]
        matches = [fact for column in columns for fact in _at_time(time, column.cells.values())]
    if not columns:
        return Ruling(Meaning("cell", matches[0], None, matches[0].value) if matches else None)
    subject = Subject(scene, claim.at, claim.at + 1)
    held = max(matches, key=subject.of, default=None)
    rival = next(
        (fact for fact in subject.best_facts(columns, lambda column: 0.0, 4) if fact not in matches), None
    )
    holding = Meaning("cell", held, None, held.value) if held else None
    # Whether it is the day of the row that is named is for `selections.py` to say.
    if rival is None or (
        held and (held.column is rival.column or subject.of(rival) - subject.of(held) < 0.5)
    ):
        return Ruling(holding)
    evidence = of_setting(subject) | of_contest(subject, held, rival) | {part: 1, "columns": len(columns)}
    evidence["lead"] = subject.of(rival) - subject.of(held) if held else 20
    evidence["rival written"] = (
        any(
            each.could_be(rival.value) and bool(each.readings[0].day) >= (part == "day")
            for each in map(scene.passage.mentions.get, range(claim.at - 300, claim.at + 300))
            if isinstance(each, Date)
        )
        if isinstance(time, Date)
        else 0
    )
    evidence |= (
        _of_date(facts, time) if isinstance(time, Date) else {"slack": time.slack, "is range": time.is_range}
    )
    fault = "ungrounded" if not held else "wrong_time" if part == "clock" else "wrong_date"
    is_described = subject.of(rival) > 1 or len(columns) == 1 == len(columns[0].cells)
    return Ruling(
        holding,
        Meaning("cell", rival, None, rival.value) if is_described else None,
        fault,
        "time",
        evidence,
        bool(held),
    )


def _other_weekday(facts: Facts, date: Date) -> Day | None:
    """The true day, if the weekday that is written beside a date is not its own."""
    if not date.weekday:
        return None
    days = [day for day in date.readings if day.weekday] or [
        day for day in facts.days if day.weekday and day.day and date.could_be(day)
    ]
    if not days and len(years := {day.year for day in facts.days} - {0}) == 1:
        days = [day_of(min(years), date.readings[0].month, date.readings[0].day)]
    return days[0] if days and all(day.weekday not in (0, date.weekday) for day in days) else None


def _of_date(facts: Facts, date: Date) -> Evidence:
    """A date that the data lacks may still follow from it: the next day, the end of the week, or
    last month.
    """
    day, known = date.readings[0], list(facts.days)[:400]
    found: Evidence = {
        "has year": bool(day.year),
        "days": len(known),
        "day of month": day.day,
        "in a month": any(date.could_be(each) for each in known),
    }
    for name, size in (("month", 12), ("quarter", 4), ("weekday", 7), ("year", 10_000)):
        gaps = [
            (getattr(day, name) - getattr(each, name) + size // 2) % size - size // 2
            for each in known
            if getattr(each, name) and getattr(day, name)
        ]
        if gaps:
            found[f"{name}s off"] = min(gaps, key=abs) + 20
    gaps = [
        (dt.date(own.year, own.month, own.day) - dt.date(each.year, each.month, each.day)).days
        for each in known
        if each.weekday and each.year and (own := day_of(day.year or each.year, day.month, day.day)).weekday
    ]
    if gaps:
        found |= {"days off": min(gaps, key=abs) + 400, "among the days": min(gaps) < 0 < max(gaps)}
    return found


def _at_time(clock: Clock, facts: Collection[Fact]) -> Sequence[Fact]:
    """A range may run over several periods of a column, if it begins and ends in one."""
    fitting = clock.within([fact.value for fact in facts])
    return [
        fact
        for fact in facts
        if fitting and (fitting.meets(*fact.value) or fact.value[0] == fact.value[1] in fitting.readings[0])
    ]
