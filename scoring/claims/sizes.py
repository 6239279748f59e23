"""Comparing a figure with the data's numbers, whatever units the two are in."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from explain_eval.scoring.claims.agreement import size_range
from explain_eval.scoring.claims.facts import Fact, Facts
from explain_eval.scoring.claims.keys import Unit
from explain_eval.scoring.reading.figures import UNITS, Figure

RATIOS = ("fraction", "times", "multiple")
_BARE = ("number", "ordinal", "points")
# "About a third" and "twice as much" are rougher than any digits.
_RATIO_SLACK = 0.12
_MOST_MATCHES = 400
# The unit of a key such as `reads_m`.
_METRES_OR_MILLIONS = Unit(*UNITS["metre"])
_PRIORS = {
    "same True True": 1.5,
    "same False True": 1.2,
    "same True False": 1.0,
    "clash": -4.0,
    "ratio False": -1.5,
    "multiple False": 0.5,
}
_PRIORS |= {"bare number False": 0.7, "bare number True": 0.7, "count True": 0.3, "count False": -1.5}
_PRIORS |= {
    "bare money True": -2.0,
    "bare money False": -0.7,
    "bare share True": -2.0,
    "bare share False": -0.7,
}
_PRIORS |= {
    "bare other True": -0.7,
    "bare other False": -0.3,
    "open money True": -0.5,
    "open money False": -2.5,
}
_PRIORS |= {"open share True": -1.5, "open share False": -2.5, "open  True": -0.7, "open  False": -2.0}


@lru_cache(maxsize=4_000)
def scales(kind: str, size: float, unit: Unit) -> tuple[str, tuple[float, ...]]:
    """How a figure's unit fits a column's, and the factors that can turn the column's numbers into
    its value.
    """
    if kind in RATIOS:
        share = (unit.size / 100,) if unit.kind == "share" else (1.0,) if unit.kind == "number" else ()
        return f"{'multiple' if kind == 'multiple' else 'ratio'} {unit.kind == 'share'}", share
    if unit.kind == "count":
        return f"count {kind in _BARE}", (size,) if kind in (*_BARE, "duration") else ()
    if unit == _METRES_OR_MILLIONS and kind in (*_BARE, "money"):
        return f"millions {kind == 'money'}", (1.0, 1e6)
    if kind == "points" and unit.kind == "number":
        return "points", (1.0, 100.0)
    if kind in _BARE:
        sure = unit.kind if unit.kind in ("number", "money", "share") else "other"
        return f"bare {sure} {unit.sure}", (1.0, unit.size) if sure != "other" and unit.size != 1 else (1.0,)
    if kind == "m":
        return "m", (unit.size,) if unit.kind in ("length", "duration") else (1.0, 1e-6 * unit.size)
    if kind == unit.kind or (kind, unit.kind) == ("money", "price"):
        guessed = not unit.sure and kind in ("share", "money") and size != unit.size
        return f"same {unit.sure} {kind == unit.kind}", (
            unit.size,
            size,
            *([1.0] * (kind == "money")),
        ) if guessed else (unit.size,)
    if (
        kind == "price"
        and unit.kind in ("money", "number")
        and not (unit.sure and unit.currency == "" and unit.kind == "number")
    ):
        return "price", (
            size * unit.size,
            100 * size * unit.size,
            size,
        ) if not unit.sure or unit.size != 1 else (size, 100 * size)
    if unit.sure:
        return "clash", ()
    written = size * unit.size if unit.kind == "number" else size
    others = (
        {"share": (100.0,), "money": (1.0,), "duration": (1 / 60,)}.get(kind, ())
        if unit.kind == "number"
        else ()
    )
    return f"open {kind if kind in ('money', 'share') else ''} {unit.kind == 'number'}", tuple(
        {written, size, *others}
    )


class Size:
    """The true values that one figure can stand for."""

    def __init__(self, figure: Figure, facts: Facts) -> None:
        self.figure = figure = _on_scale_of_data(figure, facts)
        self._facts = facts
        self._matches: list[Fact] | None = None
        written, step = abs(figure.value) / figure.unit_size, figure.step / figure.unit_size
        self.is_count = figure.kind in _BARE and written % 1 == 0 and written < 100 and not figure.hedge
        if figure.kind in RATIOS and (figure.in_words or step >= 1):
            size = abs(figure.value)
            self.low = size * (1 - _RATIO_SLACK * (3 if figure.hedge == "under" else 1))
            self.high = size * (1 + _RATIO_SLACK * (3 if figure.hedge == "over" else 1))
        else:
            low, high = size_range(written, 1 if self.is_count else step, figure.hedge)
            self.low, self.high = low * figure.unit_size, high * figure.unit_size
        # How many digits it has that a chance value would not share.
        self.digits = (
            min(6.0, -math.log10((self.high - self.low) / self.high + 1e-9)) if self.high > 0 else 0.0
        )

    def prior(self, unit: Unit) -> float:
        """How likely the figure's unit makes a value in this one."""
        return _PRIORS.get(self.fit(unit)[0], 0.0)

    def is_near(self, value: float, unit: Unit) -> bool:
        """Whether it is less than one step of the last digit away, as the end of a range may be."""
        figure = self.figure
        step = max(figure.step, figure.unit_size) if figure.step >= figure.unit_size else figure.step
        return any(
            abs(value * factor - figure.value) < min(step, max(1, 0.1 * abs(figure.value)))
            for factor in self.fit(unit)[1]
        )

    def fit(self, unit: Unit) -> tuple[str, tuple[float, ...]]:
        return scales(self.figure.kind, self.figure.unit_size, unit)

    def agrees(self, value: float, unit: Unit) -> bool:
        """Whether the figure is of this size, whatever the signs."""
        low, high, size = self.low, self.high, abs(value)
        return any(low <= size * factor <= high for factor in self.fit(unit)[1])

    def is_exact(self, value: float, unit: Unit) -> bool:
        size = abs(self.figure.value)
        return any(abs(abs(value) * factor - size) <= 1e-9 * size for factor in self.fit(unit)[1])

    def matches(self) -> list[Fact]:
        if self._matches is None:
            self._matches = []
            for unit in self._facts.units:
                for factor in self.fit(unit)[1]:
                    self._matches += self._facts.of_size(unit, self.low / factor, self.high / factor)[
                        :_MOST_MATCHES
                    ]
        return self._matches

    def slipped(self) -> Iterator[tuple[str, "Size"]]:
        """The same digits in each other unit of their kind, with no unit, and at each other scale."""
        figure = self.figure
        if figure.kind in (*RATIOS, "ordinal") or not figure.value:
            return
        written, step = figure.value / figure.unit_size, figure.step / figure.unit_size
        for kind, size in _units_like(figure.kind, tuple(self._facts.units)):
            if (kind, size) != (figure.kind, figure.unit_size):
                yield (
                    "wrong_unit",
                    Size(
                        figure._replace(kind=kind, value=written * size, step=step * size, unit_size=size),
                        self._facts,
                    ),
                )
        for power in (1e-6, 1e-3, 1e-2, 0.1, 10, 100, 1e3, 1e6) if not figure.in_words else ():
            yield (
                "wrong_scale",
                Size(figure._replace(value=figure.value * power, step=figure.step * power), self._facts),
            )


def sizes_of(figures: Sequence[Figure], facts: Facts) -> list[Size]:
    """Data may be in cents or in millions and not say so.

    Several figures that all need one scale show that it is.
    """
    sizes = [Size(figure, facts) for figure in figures]
    for at, figure in enumerate(figures):
        # Much of Europe writes 14,800 as "€14.800".
        if figure.currencies and math.isclose(figure.step, 0.001) and not sizes[at].matches():
            in_thousands = Size(figure._replace(value=round(figure.value * 1000), step=1), facts)
            sizes[at] = in_thousands if in_thousands.matches() else sizes[at]
    lacking = [
        at for at, size in enumerate(sizes) if size.figure.kind in ("money", "number") and not size.matches()
    ]
    if len(lacking) < 2:
        return sizes
    plain = {
        fact.column
        for size in sizes
        if size.figure.kind == "money" and size.digits > 1.5
        for fact in size.matches()
    }
    for scale in (100, 1e-3, 1e-6, 1e-5):
        scaled = {
            at: Size(
                figures[at]._replace(value=figures[at].value * scale, step=figures[at].step * scale), facts
            )
            for at in lacking
        }
        shown = [
            {
                fact
                for fact in size.matches()
                if fact.column not in plain and fact.column.unit.size == 1 and fact.path
            }
            for size in scaled.values()
            if size.digits > 1.2 and (size.figure.kind == "money" or scale < 1)
        ]
        if len({min(found, key=lambda fact: fact.path) for found in shown if found}) > max(1, len(plain)):
            return [
                scaled[at] if at in scaled and (size.figure.kind == "money" or scaled[at].matches()) else size
                for at, size in enumerate(sizes)
            ]
    return sizes


@lru_cache(maxsize=1_000)
def _units_like(kind: str, in_data: tuple[Unit, ...]) -> list[tuple[str, float]]:
    """The units that a writer could have meant: others of the kind, and those that the data is sure of."""
    if kind in _BARE:
        return []
    others = [unit for unit in UNITS.values() if unit[0] == kind] + [("money", 1.0)] * (kind == "money")
    others += [
        (unit.kind, 1.0 if unit.kind in ("money", "share") else unit.size)
        for unit in in_data
        if unit.kind not in ("count", "number")
    ]
    return list(dict.fromkeys(others))


def _on_scale_of_data(figure: Figure, facts: Facts) -> Figure:
    if figure.kind in ("celsius", "fahrenheit"):
        kinds = {unit.kind for unit in facts.units}
        if figure.kind == "celsius" and kinds & {"celsius", "fahrenheit"} == {"fahrenheit"}:
            return figure._replace(
                kind="fahrenheit", value=figure.value * 1.8 + 32, step=figure.step * 1.8, hedge="about"
            )
        if figure.kind == "fahrenheit" and kinds & {"celsius", "fahrenheit"} == {"celsius"}:
            return figure._replace(kind="celsius", value=(figure.value - 32) / 1.8, step=min(figure.step, 1))
    return figure
