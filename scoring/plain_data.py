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
        return {
            _key(key, place): plain_data(item, f"{place}.{key}", depth + 1) for key, item in value.items()
        }
    return plain_data(_simpler(value, place), place, depth + 1)


def _key(key: Any, place: str) -> str:
    plain = plain_data(key, place)
    return " ".join(str(part) for part in plain if part != "") if isinstance(plain, list) else str(plain)


def _simpler(value: Any, place: str) -> Any:
    library = type(value).__module__.partition(".")[0]
    if library == "pandas" and type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, enum.Enum):
        return value.value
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
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if library == "numpy":
        return _from_numpy(value)
    if hasattr(value, "reset_index") and hasattr(value, "columns"):
        # Labels in the index name the rows. Bare row numbers are not data.
        numbered = value.index.names == [None] and value.index.dtype.kind == "i"
        return value.reset_index(drop=numbered, allow_duplicates=True).to_dict("records")
    # pydantic, named tuples, Polars, Arrow, and a pandas Series.
    for method in ("model_dump", "_asdict", "to_dicts", "to_pylist", "to_dict"):
        if hasattr(value, method):
            return getattr(value, method)()
    if library == "pandas" and not isinstance(value, Iterable):
        return str(value)  # A period or an interval.
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise UserError(
        f"{place:.80}: a {type(value).__name__} cannot be checked against; give a number, text, a date, "
        "a list, a dict, a dataclass, a pydantic model or a DataFrame."
    )


def _from_numpy(value: Any) -> Any:
    if value.ndim:
        return list(value)
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if value.dtype.kind in "mM":
        return value.astype(f"{value.dtype.kind}8[us]").item()
    # The shortest digits that give a float32 back are the ones that its owner sees.
    return float(str(value)) if value.dtype.kind == "f" else value.item()
