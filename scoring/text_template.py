"""A true reply about any data, written by rule, and the faults to plant in it."""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import NamedTuple

from explain_eval.scoring.claims.facts import Column, Fact, Row
from explain_eval.scoring.claims.keys import words_of
from explain_eval.scoring.claims.structure import read_facts
from explain_eval.scoring.reading.mentions import find_mentions
from explain_eval.scoring.suite import Fault, Reply, Snapshot

_LINES = 5
_LINES_OF_A_COLUMN = 2
_LONGEST_LABEL = 8
_LARGEST = 1e12


class Line(NamedTuple):
    label: str
    fact: Fact

    def saying(self, value: float) -> str:
        return f"- {self.label}: {Decimal(repr(value)):f}"

    def __str__(self) -> str:
        return self.saying(self.fact.value)


def write_text(snapshot: Snapshot) -> str | None:
    """A list of a few values, each after its row's name and its field's. None for data with no number."""
    return "\n".join(map(str, lines_of(snapshot))) or None


def lines_of(snapshot: Snapshot) -> list[Line]:
    facts = read_facts(snapshot)
    columns = (
        column for column in facts.measures if column.traits.isdisjoint(("tally", "flag", "row_number"))
    )
    return list(
        islice((line for column in columns for line in islice(_lines(column), _LINES_OF_A_COLUMN)), _LINES)
    )


def _lines(column: Column) -> Iterator[Line]:
    for rows, fact in islice(column.cells.items(), 20):
        names = [*map(_name_of, rows), " ".join(words_of(column.name))]
        label = ", ".join(filter(None, names))
        # A name with a number in it, or one that two rows share, could be misread through no fault of the
        # scorer.
        is_plain = all(names[:-1]) and len(label.split()) <= _LONGEST_LABEL and not find_mentions(names[-1])
        if label and is_plain and abs(fact.value) < _LARGEST and "e" not in repr(fact.value):
            yield Line(label, fact)


def _name_of(row: Row) -> str:
    """What picks the row out from the others, if anything does."""
    others = [other for other in row.axis.rows[:500] if other is not row]
    if row.name.replace("_", " ").replace(" ", "").isalpha() and all(
        other.name.lower() != row.name.lower() for other in others
    ):
        return row.name.replace("_", " ")
    return (
        str(row.day._replace(weekday=0))
        if row.day and row.day.year and all(other.day != row.day for other in others)
        else ""
    )


def _invented(line: Line) -> float | None:
    """Far larger than the truth, and to so many digits that no sum gives it by chance."""
    return round((math.fabs(line.fact.value) + 1000) * math.pi, 5)


def _of_another_row(line: Line) -> float | None:
    fact = line.fact
    if len(fact.rows) != 1 or not fact.rows[0].is_item or not fact.rows[0].name or fact.rows[0].day:
        return None
    values = (other.value for rows, other in islice(fact.column.cells.items(), 20) if rows[0].is_item)
    return next((value for value in values if 20 < abs(value) < _LARGEST and _is_apart(value, fact)), None)


def _is_apart(value: float, fact: Fact) -> bool:
    """Whether nothing else in the fact's row could be taken for the value."""
    own = [other.value for other in fact.rows[0].facts if isinstance(other.value, int | float)]
    return all(
        abs(abs(value) * scale - abs(other)) > 0.1 * abs(other) for other in own for scale in (1, 100, 0.01)
    )


def _plant(change: Callable[[Line], float | None], reply: Reply, snapshot: Snapshot) -> Reply | None:
    for line in lines_of(snapshot):
        if (value := change(line)) is not None and (
            planted := _replaced(reply, f"{line}\n", f"{line.saying(value)}\n")
        ) != reply:
            return planted
    return None


def _replaced(reply: Reply, old: str, new: str) -> Reply:
    if isinstance(reply, dict):
        return {key: _replaced(value, old, new) for key, value in reply.items()}
    return f"{reply}\n".replace(old, new)[:-1] if isinstance(reply, str) else reply


FAULTS = (
    Fault("an invented figure", ("grounded",), partial(_plant, _invented)),
    Fault("the figure of another row", ("attributed",), partial(_plant, _of_another_row)),
)
