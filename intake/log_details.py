"""What a logged row says beside its reply: the model, the time, the cost, the latency and the tags."""

import datetime as dt
import email.utils
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from explain_eval.errors import UserError
from explain_eval.intake.columns import Column
from explain_eval.intake.header import name_key
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.logs import LoggedReply, column_named, typed_cell
from explain_eval.intake.numbers import read_numbers
from explain_eval.intake.quoting import quoted
from explain_eval.intake.sheets import cell_text
from explain_eval.intake.stamps import read_stamps

UNNAMED_MODEL = "logged"
MAX_LABEL_CHARACTERS = 200
MAX_TAGS = 50

_EPOCH = dt.datetime(1970, 1, 1)
_UNIX_SECONDS = range(600_000_000, 7_000_000_000)
_NO_VALUE = frozenset(("nan", "nat", "null", "none", "n/a", "na", "-"))
_DURATION = re.compile(r"(.*?) ?(ms|s|secs?|seconds)")


@dataclass(frozen=True)
class Details:
    """`time` is in UTC. A tag that is a bare word has an empty value."""

    model: str
    time: dt.datetime | None
    cost_usd: float | None
    latency_ms: float | None
    tags: dict[str, str]


def read_details(row: LoggedReply, fmt: LogFormat) -> Details:
    """Raises ValueError, with the remedy, for a value that cannot be read."""
    return Details(
        model=_label(row.value("model") if fmt.model is None else fmt.model) or UNNAMED_MODEL,
        time=_time(row, fmt),
        cost_usd=_amount(row.value("cost"), row, "cost", fmt),
        latency_ms=_latency_ms(row, fmt),
        tags=_tags(row, fmt),
    )


def _label(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else " ".join(cell_text(value).split())
    if len(text) > MAX_LABEL_CHARACTERS or not text.isprintable():
        raise ValueError(
            f"{quoted(text)} cannot be a model or a tag; "
            f"use up to {MAX_LABEL_CHARACTERS} printable characters"
        )
    return text


def _time(row: LoggedReply, fmt: LogFormat) -> dt.datetime | None:
    text = cell_text(row.value("time"))
    if not text or text.lower() in _NO_VALUE:
        return None
    if re.fullmatch(r"\d{9,19}(\.\d*)?", text):
        for per_second in (1, 1e3, 1e6, 1e9):
            if int(float(text) / per_second) in _UNIX_SECONDS:
                return _EPOCH + dt.timedelta(seconds=float(text) / per_second)
    # The first is ISO 8601, which nearly all logs use, and the second is how HTTP writes a time.
    for parse in (dt.datetime.fromisoformat, *[email.utils.parsedate_to_datetime] * text.endswith("GMT")):
        with suppress(ValueError, OverflowError):
            time = parse(text.removesuffix(" UTC"))
            return time.astimezone(dt.UTC).replace(tzinfo=None) if time.tzinfo else time
    date = row.value("date") if row.columns.get("date") != row.columns["time"] else None
    try:
        dates = None if date is None else _column(row, "date", cell_text(date))
        stamps = read_stamps(_column(row, "time", text), dates, row.date_order, fmt)
    except UserError as error:
        raise _without_place(error, row) from None
    offset_minutes = 0 if stamps.offsets is None else int(stamps.offsets[0])
    return _EPOCH + dt.timedelta(seconds=int(stamps.seconds[0]), minutes=-offset_minutes)


def _latency_ms(row: LoggedReply, fmt: LogFormat) -> float | None:
    """In milliseconds, unless the value or the column's name says seconds."""
    value = row.value("latency")
    if value is None:
        return None
    in_seconds = re.search(r"(?i)([\W_]s|secs?|seconds)\W*$", row.columns["latency"]) is not None
    if isinstance(value, str) and (written := _DURATION.fullmatch(value)):
        value, in_seconds = written[1], written[2] != "ms"
    amount = _amount(value, row, "latency", fmt)
    return amount * 1000 if amount and in_seconds else amount


def _amount(value: Any, row: LoggedReply, role: str, fmt: LogFormat) -> float | None:
    if value is None:
        return None
    is_plain = isinstance(value, str) and row.record.separator != ";" and re.fullmatch(r"\d+(\.\d+)?", value)
    if is_plain or type(value) in (int, float):
        amount = float(value)
    else:
        try:
            [amount] = read_numbers(_column(row, role, str(value)), fmt, math.inf).tolist()
        except UserError as error:
            raise _without_place(error, row) from None
    if amount < 0 or math.isinf(amount):
        raise ValueError(f"the {role} cannot be {amount:g}; correct it or leave it blank")
    return None if math.isnan(amount) else amount


def _tags(row: LoggedReply, fmt: LogFormat) -> dict[str, str]:
    """From an object, a list, or text such as `beta, region=eu`; and from the columns named as tags."""
    written = typed_cell(row.value("tags"), row.record)
    pairs: list[tuple[object, object]]
    if isinstance(written, Mapping):
        pairs = [(key, value) for key, value in written.items() if value not in (None, "")]
    else:
        words = written if isinstance(written, list) else re.split("[,;|]", cell_text(written))
        pairs = [_tag(cell_text(word)) for word in words]
    for name in fmt.tag_columns:
        column = name if name in row.fields else column_named(list(row.fields), name)
        if column and (value := row.field(column)) is not None:
            pairs.append((name, value))
    tags = {_label(key): _label(value) for key, value in pairs if name_key(str(key))}
    if len(tags) > MAX_TAGS:
        raise ValueError(f"it has {len(tags)} tags; keep at most {MAX_TAGS}")
    return tags


def _tag(word: str) -> tuple[str, str]:
    key, *value = re.split("[=:]", word, maxsplit=1)
    return key, "".join(value)


def _column(row: LoggedReply, role: str, text: str) -> Column:
    return Column(row.record.source, row.columns[role], [text], np.array([row.line]), row.record.separator)


def _without_place(error: UserError, row: LoggedReply) -> ValueError:
    return ValueError(str(error).removeprefix(str(row.bad(""))))
