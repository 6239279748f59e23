"""Putting a settled claim into words: what the data gives."""

from explain_eval.scoring.claims.facts import Fact, Row
from explain_eval.scoring.claims.keys import Unit
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.reading.clocks import on_24_hour_clock
from explain_eval.scoring.reading.figures import UNITS

_UNIT_NAMES = {unit: name for name, unit in reversed(UNITS.items())} | {
    ("duration", 1): "minutes",
    ("duration", 60): "hours",
}
_UNIT_NAMES |= {("duration", 1440): "days", ("energy", 1): "MWh", ("energy", 1e-3): "kWh", ("power", 1): "MW"}
_SUMS = {"difference": "less", "sum": "plus", "ratio": "over", "product": "times"}


def explain(meaning: Meaning, holds: bool) -> str:
    """Such as "cost for Compute is 820.5 USD"."""
    how, fact, base, value = meaning[:4]
    if fact is None:
        return (
            "it follows from the text's own figures"
            if holds
            else "the sentence's own figures go the other way"
        )
    if how.startswith("rank") and base and base is not fact:
        by = how.removeprefix("rank").replace(" ratio", " relative size")
        return f"{_stated(fact)}, which ranks {value}{by}; {_stated(base)}"
    if how.startswith("end"):
        return f"the range ends where {_stated(fact)}"
    if how in ("count above", "count below"):
        against = name_of(base, () if base.rows == fact.rows else base.rows) if base else "the mark"
        return f"{name_of(fact, ())} is {how.removeprefix('count ')} {against} in {value} of them"
    if how in ("count named", "count others"):
        having = "with" if how == "count named" else "without"
        return f"there are {value} {fact.column.name or 'rows'} {having} {fact.rows[-1].name}"
    if how.startswith(("count", "distinct")):
        return f"there are {value} {'different values of ' * (how == 'distinct')}{fact.column.name or 'rows'}"
    if how in ("sum", "listed") and not base:
        parts = [name_of(part, part.rows) for part in fact.parts[:4]] + ["others"] * (len(fact.parts) > 4)
        return f"{' and '.join(parts)} add up to {_number(value, fact.column.unit)}"
    if base and how in ("change", "share"):
        return f"{_stated(fact)} and {_stated(base)}: a {how} of {value:{'+' if how == 'change' else ''}.1%}"
    if base and how == "part":
        return f"{_stated(fact)} and {_stated(base)}: the first is {value:.1%} of the two"
    if base and how in _SUMS:
        result = _number(value, fact.column.unit if how in ("difference", "sum") else Unit())
        return f"{_stated(fact)} and {_stated(base)}: the first {_SUMS[how]} the second is {result}"
    return f"{_stated(fact)} and {_stated(base)}" if base and base is not fact else _stated(fact)


def name_of(fact: Fact, rows: tuple[Row, ...]) -> str:
    column = fact.column
    field = (
        f"the number of {column.name or 'rows'}" if "tally" in column.traits else column.name or "the value"
    )
    places = [_row_name(row) for row in rows if not ("tally" in column.traits and row.kind == "total")]
    return " ".join([field, *places])


def _row_name(row: Row) -> str:
    if row.kind in ("total", "mean"):
        return row.name
    if not row.parts and row.kind in ("subtotal", "submean"):
        return "with those names"
    if row.parts:
        names = [_row_name(part).partition(" ")[2] for part in row.parts]
        shown = (
            ", ".join(dict.fromkeys(names)) if len(set(names)) <= 4 else f"{len(names)} rows from {names[0]}"
        )
        return f"{'on average ' if row.kind == 'submean' else ''}over {shown}"
    when = " ".join(filter(None, [row.day and str(row.day), row.period and _period(row.period)]))
    is_shared = sum(other.name == row.name for other in row.axis.rows[:200]) > 1
    own = row.name if row.name and not (when and is_shared) else when
    return f"for {own[:60] or f'item {row.axis.rows.index(row) + 1}'}"


def _stated(fact: Fact) -> str:
    kind = fact.column.unit.kind
    value = (
        _period(fact.value)
        if kind == "clock"
        else str(fact.value)[:80]
        if kind in ("date", "name")
        else _number(fact.value, fact.column.unit)
    )
    return f"{name_of(fact, fact.rows)} is {value}"


def _period(period: tuple[int, int]) -> str:
    return "-".join(map(on_24_hour_clock, dict.fromkeys(period)))


def _number(value: float, unit: Unit) -> str:
    if unit.kind == "money":
        value *= unit.size
    digits = (
        f"{value:,}"
        if isinstance(value, int)
        else f"{round(value, 2) if abs(value) >= 1000 else float(f'{value:.8g}'):,.15g}"
    )
    if not unit.sure or (unit.kind == "money" and len(unit.currency) != 3):
        return digits
    name = unit.currency.upper() if unit.kind == "money" else _UNIT_NAMES.get((unit.kind, unit.size), "")
    return digits + (name if name in ("%", "") else f" {name}")
