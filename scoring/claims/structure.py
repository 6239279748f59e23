"""From any JSON value to facts, by its shape alone."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from explain_eval.errors import UserError
from explain_eval.scoring.claims.facts import Axis, Column, Fact, Facts, Label, Row
from explain_eval.scoring.claims.glossary import NO_GLOSSARY, Glossary
from explain_eval.scoring.claims.keys import Unit, currency_of, name_of, unit_named, words_of
from explain_eval.scoring.claims.periods import put_in_time
from explain_eval.scoring.claims.relating import relate
from explain_eval.scoring.claims.shapes import (
    day_in,
    first_text,
    is_table,
    mentions_in,
    name_words,
    period_of,
    row_keys,
)
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date, Day, day_of
from explain_eval.scoring.reading.figures import CURRENCIES, Figure

MAX_NESTING = 100
_LONGEST_NAME = 60
_NOTES = {"unit", "units", "uom", "currency", "ccy", "cur", "amounts", "figures", "scale"}
_TOTALS = {"total", "totals", "all", "overall", "grand total"}
_DATE, _CLOCK, _NAME, _COUNT = Unit("date"), Unit("clock"), Unit("name"), Unit("count", sure=True)
_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,15})?")
_CODE = re.compile(r"\d{4}-?[WHPS]\d\d?|\d\d?[A-J]|[A-Za-z][-\w./]*")
_SCALE = re.compile("thousands|millions|lakh|crore|^[A-Z]{3} (?:k|m|bn)$")
_MEASURE = re.compile(r"-?\d[\d.,]* [a-zµ][\w/]{0,4}")
_CLOCK_KEY = re.compile(r"\d\d:\d\d")
_TIMESTAMP = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)\S*)?")
_UNIX_KEY = re.compile(r"time|date|stamp|epoch|start|end|unix|expir|sun|(?:ed|at|ts|on|dt|due|of|^t)$", re.I)


class _Place(NamedTuple):
    """`keys` name a column, and leave out those that name a row. `unit` is one that the record gives."""

    keys: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    path: str = ""
    unit: Unit | None = None

    def field(self, key: str) -> "_Place":
        return _Place((*self.keys, key), self.rows, f"{self.path}.{key}", self.unit)

    def item(self, key: object, row: Row) -> "_Place":
        return _Place(self.keys, (*self.rows, row), f"{self.path}.{key}", self.unit)


def read_facts(data: Any, glossary: Glossary = NO_GLOSSARY) -> Facts:
    walk = _Walk(glossary)
    walk.value(data, _Place(), {})
    columns, axes = list(walk.columns.values()), [axis for axis in walk.axes.values() if axis.rows]
    for axis in axes:
        put_in_time(axis)
    relate(columns, walk.currency)
    return Facts(columns, axes, list(walk.labels.values()), walk.currencies)


class _Walk:
    def __init__(self, glossary: Glossary) -> None:
        self.glossary = glossary
        self.columns: dict[object, Column] = {}
        self._known: dict[object, Column] = {}
        self.axes: dict[object, Axis] = {}
        self.labels: dict[tuple[Axis | None, str], Label] = {}
        self.currency = ""
        self.currencies: set[str] = set()
        self._rows: dict[tuple[Axis, object], Row] = {}

    def value(self, value: Any, place: _Place, lists: Mapping[int, Axis]) -> None:
        """`lists` gives, by length, the axis that the plain lists of the enclosing objects share."""
        if isinstance(value, bool):
            self._add(place, int(value), _COUNT, "flag")
        elif isinstance(value, int | float):
            self._number(value, place)
        elif isinstance(value, str):
            self._text(value.strip(), place)
        elif len(place.keys) + len(place.rows) > MAX_NESTING:
            raise UserError(f"The data is nested over {MAX_NESTING} levels deep. Flatten it.")
        elif isinstance(value, Mapping):
            self._object(value, place, lists)
        elif value:
            self._list(value, place, lists)

    def _object(self, record: Mapping[str, Any], place: _Place, lists: Mapping[int, Axis]) -> None:
        plain: dict[int, int] = {}
        for key, value in record.items():
            if isinstance(value, str):
                if len(value) == 3 and value.isupper() and value.lower() in CURRENCIES:
                    self.currencies.add(value.lower())
                noted = not _NOTES.isdisjoint(name_words(key)) or _SCALE.search(value)
                if noted and len(value) < 30 and (unit := unit_named(value)):
                    self.currency = self.currency or unit.currency
                    scaled = (
                        place.unit
                        and place.unit.kind in ("money", "number")
                        and place.unit.size > unit.size == 1
                    )
                    place = place if scaled else place._replace(unit=unit)
            elif isinstance(value, list) and len(value) > 1 and not isinstance(value[0], dict | list):
                plain[len(value)] = plain.get(len(value), 0) + 1
        if plain:
            shared = {size: self._axis((place.keys, size)) for size in plain if size not in lists}
            lists = {**lists, **shared}
        alike = row_keys(record, place.keys, bool(place.rows))
        axis = self._axis(frozenset(alike) if len(alike) < 5 else (*place.keys, "")) if alike else None
        tables = [
            value
            for value in record.values()
            if isinstance(value, list) and value and isinstance(value[0], list)
        ]
        header = next(
            (
                value
                for value in record.values()
                if tables and isinstance(value, list) and is_table(tables[0], value)
            ),
            None,
        )
        period = period_of(record)
        for key, value in record.items():
            if axis and key in alike:
                self._keyed(key, value, axis, place, lists)
            elif period and key in period[1]:
                if key == period[1][0]:
                    self._add_period(place, period[0])
            elif header and is_table(value, header):
                self._table(header, value, place.field(key), 0)
            elif value is not header:
                self.value(value, place.field(key), lists)

    def _keyed(self, key: str, value: Any, axis: Axis, place: _Place, lists: Mapping[int, Axis]) -> None:
        row = self._row(axis, key, place)
        inner = place.item(key, row)
        if key.lower() in _TOTALS:
            row.kind = "stated total"
        if day := day_in(key):
            self._add_day(inner, day)
        elif _CLOCK_KEY.fullmatch(key):
            self._text(key, inner)
        else:
            self._add_label(key, inner, is_key=True)
        self.value(value, inner, lists)

    def _list(self, items: Sequence[Any], place: _Place, lists: Mapping[int, Axis]) -> None:
        first = items[0]
        if isinstance(first, list) and len(items) > 1 and is_table(items[1:], first):
            return self._table(first, items[1:], place, 1)
        if len(items) == 1 and place.rows and isinstance(first, dict):
            return self.value(first, place._replace(path=f"{place.path}.0"), lists)
        nested = isinstance(first, dict | list)
        own = place.keys, len(place.rows)
        axis = self._axis(own) if nested or len(items) not in lists else lists[len(items)]
        if any(row.axis is axis for row in place.rows):
            axis = self._axis(own)
        # The same name under two parents, such as one service in two months, is one row.
        names = [first_text(item) for item in items] if place.rows and nested else []
        by_name = None not in names and len(set(names)) == len(items)
        # The readings at one hour of two days are not.
        by_name = by_name and not _CLOCK_KEY.fullmatch(names[0] or "")
        for at, item in enumerate(items):
            key = names[at] if by_name else (place.rows, at) if isinstance(item, dict) else at
            inner = place.item(at, self._row(axis, key, place))
            if isinstance(item, list) and len(item) < 5 and item and isinstance(item[0], str):
                self._object({str(number): part for number, part in enumerate(item)}, inner, lists)
            else:
                self.value(item, inner, lists)
        return None

    def _table(self, header: Sequence[str], rows: Sequence[Sequence[Any]], place: _Place, skip: int) -> None:
        axis = self._axis((place.keys, len(place.rows)))
        for at, cells in enumerate(rows, start=skip):
            row = self._row(axis, (place.rows, at), place)
            keys, inner = place.keys[:-1], (*place.rows, row)
            for number, (key, cell) in enumerate(zip(header, cells, strict=False)):
                self.value(cell, _Place((*keys, key), inner, f"{place.path}.{at}.{number}", place.unit), {})

    def _number(self, value: float, place: _Place) -> None:
        if not abs(value) < 1e300:
            return
        key = place.keys[-1] if place.keys else ""
        if value > 9e8 and _UNIX_KEY.search(key) and (value < 4e9 or 9e11 < value < 4e12):
            time = dt.datetime.fromtimestamp(value if value < 4e9 else value / 1000, dt.UTC)
            self._add_day(place, day_of(time.year, time.month, time.day))
            self._add_period(place, (time.hour * 60 + time.minute,) * 2)
            self._add(place, value, trait="identifier")
        elif (
            type(value) is int
            and 1900 < value < 2100
            and re.search("year|season|^fy|^yr", key, re.IGNORECASE)
        ):
            self._add_day(place, Day(value))
        else:
            self._add(place, value)

    def _text(self, text: str, place: _Place) -> None:
        if _PLAIN_NUMBER.fullmatch(text):
            return self._number(float(text) if "." in text else int(text), place)
        if stamp := _TIMESTAMP.fullmatch(text):
            self._add_day(place, day_of(int(stamp[1]), int(stamp[2]) % 13, int(stamp[3])))
            return self._add_period(place, (int(stamp[4]) * 60 + int(stamp[5]),) * 2) if stamp[4] else None
        if text.startswith(("http://", "https://")) or not text:
            return None
        mentions = [] if _CODE.fullmatch(text) and not day_in(text) else mentions_in(text)
        whole = len(mentions) == 1 and mentions[0].end - mentions[0].start >= len(text) - 1
        # "48 ppb" is a figure too, in a unit that the tables lack.
        whole = whole or (len(mentions) == 1 and bool(_MEASURE.fullmatch(text)))
        for number, mention in enumerate(mentions):
            if isinstance(mention, Date):
                for reading in mention.readings:
                    day = reading._replace(weekday=reading.weekday or mention.weekday)
                    self._add_day(place, day, (number, reading != mention.readings[0]) if not whole else ())
            elif isinstance(mention, Clock):
                self._add_period(place, mention.readings[0])
            elif whole or not mention.in_words or len(text) > _LONGEST_NAME:
                self._figure(mention, text, place, None if whole else number)
        if not whole and len(text) <= _LONGEST_NAME:
            self._add_label(text, place)
        elif not whole:
            self._add(place, text, _NAME, "in_text")
        return None

    def _figure(self, figure: Figure, text: str, place: _Place, number: int | None) -> None:
        """A figure among other words takes those beside it as part of its name."""
        kind = figure.kind if figure.kind not in ("fraction", "ordinal", "multiple", "m") else "number"
        size = figure.unit_size if kind == figure.kind else 1.0
        unit = Unit(kind, size, True, currency_of(figure)) if kind != "number" else None
        if number is None:
            self._add(place, figure.value / size, unit)
            return
        beside = [
            *words_of(text[max(0, figure.start - 20) : figure.start])[-1:],
            *words_of(text[figure.end :][:20])[:1],
        ]
        place = place._replace(keys=(*place.keys, " ".join(word for word in beside if word.isalpha())))
        self._add(place, figure.value / size, unit, "in_text", number)

    def _add_day(self, place: _Place, day: Day, *which: object) -> None:
        self._add(place, day, _DATE, "", *which)
        if place.rows:
            row, known = place.rows[-1], place.rows[-1].day
            if known is None:
                row.day = day
            elif not any(mine and theirs and mine != theirs for mine, theirs in zip(known, day, strict=True)):
                row.day = Day(*map(max, known, day))

    def _add_period(self, place: _Place, period: tuple[int, int]) -> None:
        self._add(place, period, _CLOCK)
        if place.rows and place.rows[-1].period is None:
            row = place.rows[-1]
            row.period = period
            if len(place.rows) > 1 and place.keys and not _CLOCK_KEY.fullmatch(place.path.rpartition(".")[2]):
                row.day = row.day or place.rows[-2].day

    def _add_label(self, text: str, place: _Place, is_key: bool = False) -> None:
        row = place.rows[-1] if place.rows else None
        key = row.axis if row else None, text
        label = self.labels.get(key) or self.labels.setdefault(key, Label(text, key[0], is_key=is_key))
        if row and not (label.rows and (label.rows[-1] is row or (is_key and row in label.rows))):
            label.rows.append(row)
            row.name = row.name or text
            row.kind = "stated total" if text.lower() in _TOTALS else row.kind
        label.facts.append(self._add(place, text, _NAME, "key" if is_key else ""))

    def _add(
        self, place: _Place, value: Any, unit: Unit | None = None, trait: str = "", *which: object
    ) -> Fact:
        axes = tuple([row.axis for row in place.rows])
        key = place.keys, axes, unit, place.unit, trait, which
        if (column := self._known.get(key)) is None:
            column = self._column(place, axes, unit, trait)
            column = self._known[key] = self.columns.setdefault(
                (place.keys, axes, column.unit, trait, which), column
            )
            if axes and not column.cells:
                axes[-1].columns.append(column)
        fact = column.cells[place.rows] = Fact(column, place.rows, value, place.path[1:])
        if place.rows:
            place.rows[-1].facts.append(fact)
        return fact

    def _column(self, place: _Place, axes: tuple[Axis, ...], unit: Unit | None, trait: str) -> Column:
        terms, named, traits = name_of(place.keys, self.glossary)
        given = place.unit
        if unit is None and given and not named.sure and not traits & {"count", "identifier", "rate"}:
            # A currency says nothing of which fields are money.
            if given.kind not in ("money", "number"):
                unit = (
                    given._replace(sure=len(place.rows) > 0)
                    if named == Unit() and "money" not in traits
                    else None
                )
            elif given.size != 1 and named.kind == "number":
                unit = Unit(size=given.size)
        unit = unit or named
        return Column(
            " ".join(words_of(place.keys[-1])) if place.keys else "",
            (place.keys[:-1], axes),
            terms,
            unit._replace(
                currency=unit.currency or (given.currency if given and unit.kind == "money" else "")
            ),
            traits | {trait} if trait else traits,
            axes,
            keys=place.keys,
            signs={term.word: int(term.word[0] + "1") for term in terms if term.word[0] in "+-"},
        )

    def _axis(self, key: object) -> Axis:
        return self.axes.get(key) or self.axes.setdefault(key, Axis())

    def _row(self, axis: Axis, key: object, place: _Place) -> Row:
        row = self._rows.get((axis, key))
        if row is None:
            row = self._rows[axis, key] = Row(axis)
            axis.rows.append(row)
        self._add(_Place(place.keys, (*place.rows, row), place.path), 1, _COUNT, "tally")
        return row
