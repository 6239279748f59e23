"""A program's own values as JSON values. It imports none of the libraries that they come from."""

import dataclasses
import datetime as dt
import enum
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from typing import Any
from uuid import UUID

from explain_eval.errors import UserError

MAX_NESTING = 100


def plain_data(value: Any, place: str = "data", depth: int = 0) -> Any:
    """`value` as dicts, lists, text, numbers, booleans and None. `place` names it in an error."""
    kind = type(value)
    if value is None or kind in (str, int, bool):
        return value
    if kind is float:
        return value if math.isfinite(value) else None
    if depth > MAX_NESTING:
        raise UserError(f"{place:.80}: nested over {MAX_NESTING} levels deep, or holds itself; flatten it.")
    if kind is list:
        return [plain_data(item, f"{place}.{at}", depth + 1) for at, item in enumerate(value)]
    if isinstance(value, Mapping):
        named = _named(value.items(), place)
        return {name: plain_data(item, f"{place}.{name}", depth + 1) for name, item in named.items()}
    return plain_data(_simpler(value, place), place, depth + 1)


def _named(items: Iterable[tuple[Any, Any]], place: str) -> dict[str, Any]:
    named = {}
    for key, item in items:
        name = key if type(key) is str else _key(key, place)
        if name in named:
            raise UserError(f"{place:.80}: two values are named {name!r:.80}; give each a name of its own.")
        named[name] = item
    return named


def _key(key: Any, place: str) -> str:
    plain = plain_data(key, place)
    return " ".join(str(part) for part in plain if part != "") if isinstance(plain, list) else str(plain)


def _simpler(value: Any, place: str) -> Any:
    if isinstance(value, type):
        raise _unknown_kind("class", place)
    library = type(value).__module__.partition(".")[0]
    if library == "pandas" and type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, int) or (isinstance(value, Decimal) and value.as_tuple().exponent == 0):
        return int(value)
    if isinstance(value, Decimal | Fraction | float):
        return float(value)
    if isinstance(value, dt.datetime) and value.time() == dt.time() and not value.tzinfo:
        return value.date()  # A DataFrame holds dates as midnights.
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, dt.timedelta):
        return f"{value.total_seconds():.15g} seconds"
    if isinstance(value, str | UUID | PurePath):
        return "".join(str(value))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if library == "numpy":
        return _from_numpy(value)
    if hasattr(value, "reset_index"):
        return _from_frame(value, place) if value.ndim == 2 else _from_series(value, place)
    # pydantic, named tuples, Polars and Arrow.
    for method in ("model_dump", "_asdict", "to_dicts", "to_pylist", "to_dict"):
        if hasattr(value, method):
            return getattr(value, method)()
    if library == "pandas" and not isinstance(value, Iterable):
        return str(value)  # A period or an interval.
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)  # Their own order differs from one process to the next.
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise _unknown_kind(type(value).__name__, place)


def _unknown_kind(kind: str, place: str) -> UserError:
    return UserError(
        f"{place:.80}: a {kind} cannot be checked against; give a number, text, a date, "
        "a list, a dict, a dataclass, a pydantic model or a DataFrame."
    )


def _from_frame(frame: Any, place: str) -> list[dict[str, Any]]:
    frame = frame.reset_index(drop=_is_numbered(frame), allow_duplicates=True)
    columns = _named(((name, column.array) for name, column in frame.items()), place)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _from_series(series: Any, place: str) -> Any:
    values = list(series.array)
    counted = _is_numbered(series) and list(series.index) == list(range(len(values)))
    labelled = values if counted else _named(zip(series.index, values, strict=True), place)
    return {series.name: labelled} if isinstance(series.name, str) else labelled


def _is_numbered(table: Any) -> bool:
    """Labels in the index name the rows. Bare row numbers are not data."""
    return bool(table.index.names == [None] and table.index.dtype.kind == "i")


def _from_numpy(value: Any) -> Any:
    if value.ndim:
        return list(value)
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if getattr(value, "mask", False):
        return None
    if value.dtype in ("M8[Y]", "M8[M]"):
        return str(value)
    if value.dtype.kind in "mM":
        return value.astype(f"{value.dtype.kind}8[us]").item()
    # The shortest digits that give a float32 back are the ones that its owner sees.
    return float(str(value)) if value.dtype.kind == "f" else value.item()
