"""What the columns of some data tell of each other."""

from collections.abc import Sequence

from explain_eval.scoring.claims.facts import NOT_NUMBERS, Column
from explain_eval.scoring.claims.keys import Term, Unit
from explain_eval.scoring.claims.periods import pair_periods


def _has_cents(values: Sequence[float]) -> bool:
    return any(value > 20 and round(value, 1) != value == round(value, 2) for value in values[:20])


def relate(columns: list[Column], currency: str) -> None:
    """Guesses the units that no key gives, and finds each column's peers and its previous period."""
    currencies = {column.unit.currency for column in columns} - {""}
    currency = currency or (min(currencies) if len(currencies) == 1 else "")
    records: dict[object, list[Column]] = {}
    for column in columns:
        if "tally" in column.traits:
            # A list of `{"store": ...}` counts stores.
            named = [other for other in column.axes[-1].columns if other.unit.kind in ("name", "date")]
            column.terms = tuple(
                dict.fromkeys(term for other in (column, *named[:1]) for term in other.terms)
            )
        elif column.unit.kind not in NOT_NUMBERS and any(fact.value < 0 for fact in column.cells.values()):
            column.traits |= {"signed"}
        if column.unit == Unit("share", 1, True) and all(
            abs(fact.value) <= 1 for fact in column.cells.values()
        ):
            column.unit = Unit("share", 100.0)
        if column.unit.kind == "number" and not column.unit.sure and "in_text" not in column.traits:
            values = [abs(fact.value) for fact in column.cells.values()]
            most = 3 if "rate" in column.traits or "retention" in column.name else 1
            if max(values) <= most and any(value % 1 for value in values):
                column.unit = Unit("share", 100.0)
            elif (
                "money" in column.traits or (currency and _has_cents(values))
            ) and "count" not in column.traits:
                column.unit = column.unit._replace(kind="money")
        if column.unit.kind in ("money", "price"):
            column.unit = column.unit._replace(currency=column.unit.currency or currency)
        elif column.unit.kind == "number" and not column.unit.sure:
            column.unit = column.unit._replace(currency=currency)
        if column.unit.kind not in NOT_NUMBERS and not column.traits & {"identifier", "in_text", "tally"}:
            column.peers = records.setdefault(column.record, [])
            column.peers.append(column)
            column.terms += (Term(f"@{column.unit.kind}", (column.unit.kind,)),)
    pair_periods(columns)
