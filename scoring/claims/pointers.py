"""Where a text's dates, times and figures name rows or periods of the data."""

from collections.abc import Iterator

from explain_eval.scoring.claims.facts import Column, Facts
from explain_eval.scoring.claims.keys import words_of
from explain_eval.scoring.claims.passage import Passage
from explain_eval.scoring.claims.periods import LEAST_ID
from explain_eval.scoring.claims.references import Reference, range_end
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date, Day
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import Mention
from explain_eval.scoring.reading.vocabulary import stem


class Pointers:
    """`columns` has the fields that each word of a key names."""

    def __init__(self, facts: Facts, columns: dict[str, list[Column]]) -> None:
        self.facts, self.columns = facts, columns
        self._with_ids = [axis for axis in facts.axes if min(axis.numbers, default=0) > LEAST_ID]
        self._numbered = {
            word: column
            for column in facts.columns
            if "row_number" in column.traits
            for word in (
                *(term.word for term in column.terms if term.word[0].isalpha() or column.unit.kind == "name"),
                *(
                    stem(word)
                    for word in words_of(column.axes[-1].rows[0].name.replace("W", "Week"))
                    if word.isalpha()
                ),
            )
        }

    def of(self, passage: Passage, at: int, mention: Mention) -> Iterator[Reference]:
        if isinstance(mention, Figure):
            yield from self._of_figure(passage, at, mention)
            return
        last = passage.mentions.get(range_end(passage, at) or at)
        for axis in self.facts.axes:
            if isinstance(mention, Clock):
                rows = [row for row in axis.rows if row.period and mention.meets(*row.period)]
                exact = any(row.period in mention.readings for row in rows)
                how = "period" if exact else "range" if mention.is_range else "time"
                how = (
                    "start"
                    if how == "time"
                    and any(r.period and (r.period[0],) * 2 in mention.readings for r in rows)
                    else how
                )
                if rows:
                    yield Reference(
                        at, at + 1, "row", f"clock_{how}", (axis, "clock", *rows[:9]), (axis, "clock"), rows
                    )
            elif rows := [row for row in axis.rows if row.day and mention.could_be(row.day)]:
                how = (
                    "range_end"
                    if last is not mention
                    or any(
                        range_end(passage, place) == at
                        for place in range(max(0, at - 3), at)
                        if place in passage.mentions
                    )
                    else "date"
                )
                yield Reference(at, at + 1, "row", how, (axis, mention.readings), axis, rows)
                if last is not mention and isinstance(last, Date):
                    ends = [row for row in axis.rows if row.day and last.could_be(row.day)]
                    if ends and (
                        spanned := axis.rows[axis.rows.index(rows[0]) : axis.rows.index(ends[-1]) + 1]
                    ):
                        yield Reference(at, at + 1, "group", "dates", (axis, mention, last), None, spanned)
        if isinstance(mention, Date):
            yield from self._of_period(at, mention)

    def _of_figure(self, passage: Passage, at: int, figure: Figure) -> Iterator[Reference]:
        """ "Step 12" names a numbered row, and the unit of "5 hours" is also a word."""
        column = self._numbered.get(stem(passage.words[at - 1])) if at else None
        is_id = passage.words[at].strip().isdecimal() and self._is_only_an_id(figure.value)
        for axis in self._with_ids if is_id else column.axes[-1:] if column else ():
            if figure.kind == "number" and (row := axis.numbers.get(figure.value)):
                how = "number" if column and column.unit.kind == "number" and not is_id else "numbered_name"
                yield Reference(at, at + 1, "row", how, (axis, figure.value), (axis, "number"), [row])
        unit = stem(passage.words[at].replace("-", " ").rpartition(" ")[2])
        if unit in self.columns:
            yield Reference(at, at + 1, "word", "own_unit", unit, None, self.columns[unit])
        if figure.kind == "duration" and unit in ("day", "month", "week", "year", "hour"):
            tallies = [
                c for axis in self.facts.axes if axis.in_time for c in axis.columns if "tally" in c.traits
            ]
            yield Reference(at, at + 1, "word", "own_period", "tally", None, tallies)

    def _is_only_an_id(self, number: float) -> bool:
        """In a long table, most amounts are also the number of some row."""
        if number <= LEAST_ID or not any(number in axis.numbers for axis in self._with_ids):
            return False
        alike = (fact for unit in self.facts.units for fact in self.facts.of_size(unit, number, number))
        return not any(fact.path and fact.column.peers for fact in alike)

    def _of_period(self, at: int, date: Date) -> Iterator[Reference]:
        """A month or year names the previous period when the data says so, or says that the next is
        current.
        """
        year, quarter = date.readings[0][:2]
        for term in (str(year), f"fy{year % 100}", f"fy{year}", f"q{quarter}" * (not date.readings[0].month)):
            if term in self.columns:
                yield Reference(at, at + 1, "period", "key", term, "period", self.columns[term])
        if date.readings[0].day or not any(date.readings[0][:3]) or "@previous" not in self.columns:
            return
        votes: set[str] = set()
        for day, facts in self.facts.days.items():
            for fact in facts[:1]:
                if not fact.rows and date.could_be(day):
                    votes.add("@previous" if "previous" in fact.column.traits else "@current")
                elif not fact.rows and date.could_be(_period_before(day, date.readings[0])):
                    votes.add("before")
        term = "@previous" if "@previous" in votes or votes == {"before"} else "@current" if votes else ""
        if term in self.columns:
            yield Reference(at, at + 1, "period", "date", term, "period", self.columns[term])


def _period_before(day: Day, like: Day) -> Day:
    if like.month:
        return Day(month=(day.month - 2) % 12 + 1 if day.month else 0)
    if like.quarter:
        return Day(quarter=(day.quarter - 2) % 4 + 1 if day.quarter else 0)
    return Day(day.year and day.year - 1)
