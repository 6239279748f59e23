"""Data as facts. A fact is one value of a column, at one row of each of the column's axes.

The costs in `{"march": [{"name": "EC2", "cost": 5}, ...], "april": [...]}` are one column with two axes: the
month and the service. Totals and means are rows too, so that a claim finds them as it finds any other fact.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from explain_eval.scoring.claims.keys import Term, Unit
from explain_eval.scoring.reading.dates import Day

NOT_NUMBERS = ("date", "clock", "name")
_LEVELS = ("celsius", "fahrenheit", "speed", "price")
Period = tuple[int, int]


@dataclass(eq=False, repr=False, slots=True)
class Axis:
    """The items of a list, or the keys of an object whose values are alike."""

    rows: list["Row"] = field(default_factory=list)
    in_time: bool = False
    numbers: dict[float, "Row"] = field(default_factory=dict)
    groups: dict[tuple[str, tuple["Row", ...], str], "Row"] = field(default_factory=dict)
    columns: list["Column"] = field(default_factory=list)
    total: "Row" = field(init=False)
    mean: "Row" = field(init=False)

    def __post_init__(self) -> None:
        self.total, self.mean = Row(self, "total", "in all"), Row(self, "mean", "on average")

    def group(self, kind: str, rows: Iterable["Row"], name: str) -> "Row":
        """The total or mean of some of the rows."""
        key = kind, tuple(rows), name
        return self.groups.get(key) or self.groups.setdefault(key, Row(self, kind, name, parts=key[1]))


@dataclass(eq=False, repr=False, slots=True)
class Row:
    """`kind` is row, latest or previous for an item of the data; total, mean, subtotal or submean
    otherwise.
    """

    axis: Axis
    kind: str = "row"
    name: str = ""
    day: Day | None = None
    period: Period | None = None
    place: int = 0
    before: "Row | None" = None
    parts: tuple["Row", ...] = ()
    facts: list["Fact"] = field(default_factory=list)

    @property
    def is_item(self) -> bool:
        return self.kind in ("row", "latest", "previous")


@dataclass(eq=False, repr=False, slots=True)
class Column:
    """`record` tells the object that holds the field.

    `signs` maps a glossary's topics to the sign they say.
    """

    name: str
    record: tuple[tuple[str, ...], tuple[Axis, ...]]
    terms: tuple[Term, ...]
    unit: Unit
    traits: frozenset[str]
    axes: tuple[Axis, ...]
    cells: dict[tuple[Row, ...], "Fact"] = field(default_factory=dict)
    sums: dict[tuple[Row, ...], "Fact"] = field(default_factory=dict)
    # Sums over the groups that texts have named. Only `at` reads them, so one text cannot sway another's
    # verdict.
    _of_groups: dict[tuple[Row, ...], "Fact | None"] = field(default_factory=dict)
    previous: "Column | None" = None
    peers: list["Column"] = field(default_factory=list)
    signs: dict[str, int] = field(default_factory=dict)
    keys: tuple[str, ...] = ()
    # The words of its own key, without those of the keys around it.
    own_words: tuple[str, ...] = ()
    _ends: "tuple[Fact, Fact] | None" = None

    def ends(self) -> tuple["Fact", "Fact"]:
        """Its least and its greatest value."""
        if self._ends is None:
            cells = [fact for rows, fact in self.cells.items() if all(row.is_item for row in rows)] or [
                *self.cells.values()
            ]
            self._ends = min(cells, key=lambda fact: fact.value), max(cells, key=lambda fact: fact.value)
        return self._ends

    def at(self, rows: tuple[Row, ...]) -> "Fact | None":
        fact = self.cells.get(rows) or self.sums.get(rows) or self._of_groups.get(rows)
        if fact is None:
            for place, row in enumerate(rows):
                if row.kind in ("subtotal", "submean"):
                    parts = [self.at((*rows[:place], part, *rows[place + 1 :])) for part in row.parts]
                    fact = self.sum_of(rows, row.kind == "submean", [part for part in parts if part])
                    self._of_groups[rows] = fact
                    break
        return fact

    def sum_of(self, rows: tuple[Row, ...], mean: bool, parts: Sequence["Fact"]) -> "Fact | None":
        if self.unit.kind in NOT_NUMBERS or not (parts or "tally" in self.traits):
            return None
        total = sum(part.value for part in parts)
        return Fact(self, rows, total / len(parts) if mean and parts else total, "", parts)


@dataclass(eq=False, repr=False, slots=True)
class Fact:
    """`value` is a number in the column's unit, a `Day`, a `Period` or a name.

    A sum has `parts` and no path.
    """

    column: Column
    rows: tuple[Row, ...]
    value: Any
    path: str
    parts: Sequence["Fact"] = ()

    def along(self, place: int, row: Row) -> "Fact | None":
        """The same field at another row of one axis."""
        return self.column.at((*self.rows[:place], row, *self.rows[place + 1 :]))

    @property
    def paths(self) -> list[str]:
        """Where it lies in the data. A "*" stands for every item of a list."""
        if not self.parts:
            return [self.path] if self.path else []
        if len(self.parts) <= 8:
            return [path for part in self.parts for path in part.paths]
        ends = [self.parts[0].paths[0].split("."), self.parts[-1].paths[-1].split(".")]
        return [".".join(first if first == last else "*" for first, last in zip(*ends, strict=False))]


@dataclass(eq=False, repr=False, slots=True)
class Label:
    """A name in the data, with the rows that it picks out and the facts that hold it."""

    text: str
    axis: Axis | None
    rows: list[Row] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    is_key: bool = False


class Facts:
    """All the facts of some data, indexed by size. `structure.read_facts` makes them."""

    def __init__(
        self, columns: list[Column], axes: list[Axis], labels: list[Label], currencies: set[str]
    ) -> None:
        self.columns, self.axes, self.labels = columns, axes, labels
        self.numeric = [column for column in columns if column.unit.kind not in NOT_NUMBERS]
        # Figures from inside texts are of too many sorts to be ranked or added.
        self.measures = [
            column
            for column in self.numeric
            if column.traits.isdisjoint(("in_text", "identifier", "tally", "flag"))
        ]
        # What a share or a gap may be of, though the text does not say.
        self.wholes = [each for each in self.measures if each.traits & {"total", "target"} and not each.axes][
            :4
        ]
        self.wholes += [each for each in self.numeric if "tally" in each.traits][:1]
        self.key_numbers = set(
            re.findall(
                r"\d+", " ".join([*(each.name for each in columns), *(each.text for each in labels[:200])])
            )
        )
        for column in columns:
            own = (
                term.word for term in column.terms if term.word[0].isalpha() and term.word[:4] in column.name
            )
            column.own_words = tuple(own)
        self.currencies = {*currencies, *(column.unit.currency for column in columns)} - {""}
        by_unit: dict[Unit, list[Fact]] = {}
        for column in self.numeric:
            _add_totals(column)
            if "tally" not in column.traits:
                by_unit.setdefault(column.unit, []).extend(column.cells.values())
            by_unit.setdefault(column.unit, []).extend(column.sums.values())
        self._by_size = {}
        for unit, facts in by_unit.items():
            facts.sort(key=lambda fact: abs(fact.value))
            self._by_size[unit] = [abs(fact.value) for fact in facts], facts
        self.units = list(by_unit)
        self.worked: list[tuple[float, str, Fact, Fact]] | None = None
        self.series: dict[object, list[tuple[float, Fact]]] = {}

    def of_size(self, unit: Unit, low: float, high: float) -> list[Fact]:
        sizes, facts = self._by_size[unit]
        return facts[bisect_left(sizes, low) : bisect_right(sizes, high)]

    def of_kind(self, kind: str) -> Iterator[Fact]:
        return (fact for column in self.columns if column.unit.kind == kind for fact in column.cells.values())

    @cached_property
    def days(self) -> dict[Day, list[Fact]]:
        return _by_value(self.of_kind("date"))

    @cached_property
    def periods(self) -> dict[Period, list[Fact]]:
        return _by_value(self.of_kind("clock"))


def _by_value(facts: Iterable[Fact]) -> dict[Any, list[Fact]]:
    found: dict[Any, list[Fact]] = {}
    for fact in facts:
        found.setdefault(fact.value, []).append(fact)
    return found


def _adds_up(column: Column, parts: Sequence[Fact]) -> bool:
    """Rates and means have no total, unless they are the shares of one whole."""
    if column.unit.kind == "share":
        return bool(abs(sum(part.value for part in parts) * column.unit.size - 100) < 1)
    return (
        column.traits.isdisjoint(("rate", "mean", "level", "row_number")) and column.unit.kind not in _LEVELS
    )


def _add_totals(column: Column) -> None:
    """Over each axis, and over all of them."""
    places = range(len(column.axes))
    if not places or column.traits & {"identifier", "in_text"}:
        return
    for summed in dict.fromkeys((*combinations(places, 1), tuple(places))):
        groups: dict[tuple[Row, ...], list[Fact]] = {}
        for rows, fact in column.cells.items():
            if all(row.is_item for row in rows):
                rest = tuple([row.axis.total if at in summed else row for at, row in enumerate(rows)])
                groups.setdefault(rest, []).append(fact)
        for rows, parts in groups.items():
            adds_up = (len(parts) > 1 and _adds_up(column, parts)) or "tally" in column.traits
            if adds_up and (total := column.sum_of(rows, False, parts)):
                column.sums[rows] = total
            if len(parts) > 1 and "tally" not in column.traits:
                means = tuple([row.axis.mean if at in summed else row for at, row in enumerate(rows)])
                if mean := column.sum_of(means, True, parts):
                    column.sums[means] = mean
