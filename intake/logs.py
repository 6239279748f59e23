"""Logged replies: which field of a row is the snapshot, which the reply, and which the rest."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

from explain_eval.intake.header import Header
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.records import Record, nested_value, read_records
from explain_eval.intake.sheets import NOTE, BadRow, is_footer
from explain_eval.intake.table_format import DateOrder

# Patterns for the keys of each role's column (lower case, letters and digits only), the likeliest first.
_USUAL = {
    "snapshot": ("snapshot", "snapshotjson"),
    "reply": ("reply", "replytext"),
    "id": ("id",),
    "model": ("model", "modelname"),
    "time": ("time", "timestamp", "(timestamp|time|datetime)(utc)?|(logged|created|started)(at)?|ts", "date"),
    "date": ("date", "day"),
    "cost": ("costusd", "cost"),
    "latency": ("latencyms", "latency(s|secs?|seconds)?", "(duration|elapsed)(ms|s|secs?|seconds)"),
    "tags": ("tags", "tag"),
    "suite": ("suite",),
}
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_GROUPED = re.compile(
    r"(?P<whole>-?[1-9]\d{0,2}(?P<mark>[,.'\s])\d{3}((?P=mark)\d{3})*)(?!(?P=mark))[.,](?P<part>\d+)"
)
_LONG_INTEGER = re.compile(r"[^\d.]\d{19}")
_ABSENT: Any = object()


@dataclass(frozen=True)
class LoggedReply:
    """`id` is None where the row has none. `columns` names the column of each role that the row has."""

    record: Record
    columns: Mapping[str, str]
    id: str | int | None
    snapshot: Any
    reply: Any
    date_order: DateOrder | None

    @property
    def line(self) -> int:
        return self.record.line

    @property
    def fields(self) -> Mapping[str, Any]:
        return self.record.fields

    def value(self, role: str) -> Any:
        """What the row has for a role, or None."""
        return self.field(self.columns[role]) if role in self.columns else None

    def field(self, name: str) -> Any:
        """What the row has in a column, or None. A blank cell is None too."""
        value = _field(self.record, name)
        value = value.strip() if isinstance(value, str) else value
        return None if value is _ABSENT or value == "" or value != value else value

    def as_written(self, role: Literal["snapshot", "reply"]) -> Any:
        """That value with every digit of its integers. The quick reader rounds those of over 64 bits."""
        value, record = getattr(self, role), self.record
        if isinstance(value, dict | list):
            with suppress(ValueError, RecursionError):
                cell = _field(record, self.columns[role])
                if isinstance(cell, str):
                    return json.loads(cell) if _LONG_INTEGER.search(cell) else value
                if _LONG_INTEGER.search(record.text):
                    return _field(record._replace(fields=json.loads(record.text)), self.columns[role])
        return value

    def bad(self, problem: str) -> BadRow:
        return BadRow(self.record.source, self.line, problem)


def read_log(path: Path, fmt: LogFormat) -> Iterator[LoggedReply | BadRow]:
    """Each row in the file's order. A bad row costs no other."""
    return _rows(path, fmt, fmt.date_order or _date_order(path, fmt))


def _date_order(path: Path, fmt: LogFormat) -> DateOrder | None:
    """Of dates like 01/02/2026, the first with a day past the 12th says how to read them all."""
    can_read_twice = path.is_file() or path.is_dir()
    for row in _rows(path, fmt, None) if can_read_twice else ():
        if isinstance(row, LoggedReply):
            date = _YEAR_LAST.match(str(row.value("date"))) or _YEAR_LAST.match(str(row.value("time")))
            if date is None:
                break
            if max(first := int(date[1]), int(date[2])) > 12:
                return "day-first" if first > 12 else "month-first"
    return None


def _rows(path: Path, fmt: LogFormat, order: DateOrder | None) -> Iterator[LoggedReply | BadRow]:
    columns_of = lru_cache(maxsize=256)(partial(_columns, fmt))
    for record in read_records(path, fmt, partial(_check_header, fmt)):
        if isinstance(record, BadRow):
            yield record
        elif not (record.in_table and is_footer(list(record.fields.values()))):
            try:
                yield _logged(record, columns_of(tuple(record.fields)), fmt, order)
            except ValueError as error:
                # A row of totals has no snapshot, and is no mistake.
                is_note = record.in_table and re.match(NOTE, str(next(iter(record.fields.values()))))
                if not (is_note and _field(record, columns_of(tuple(record.fields))["reply"]) in ("", None)):
                    yield BadRow(record.source, record.line, str(error))


def column_named(names: Sequence[str], name: str) -> str | None:
    """The column as the file spells it. A path into nested JSON, or a prefix of columns, stays as it is."""
    if found := Header("", names, LogFormat()).named(name):
        return names[found[0]]
    return name if any(name.startswith(f"{own}.") or own.startswith(f"{name}.") for own in names) else None


def _columns(fmt: LogFormat, names: Sequence[str]) -> dict[str, str]:
    header, columns = Header("", names, fmt), {}
    for role, patterns in _USUAL.items():
        chosen = getattr(fmt, f"{role}_column", None)
        usual = None if chosen or role in names else next(iter(header.usual(*patterns)), None)
        if name := column_named(names, chosen or role) if usual is None else names[usual]:
            columns[role] = name
    return columns


def _check_header(fmt: LogFormat, header: Header) -> None:
    columns = _columns(fmt, header.names)
    for role in ("snapshot", "reply"):
        if role not in columns:
            raise header.missing(role, f"no column {quoted(getattr(fmt, f'{role}_column') or role)}")


def _logged(
    record: Record, columns: Mapping[str, str], fmt: LogFormat, order: DateOrder | None
) -> LoggedReply:
    snapshot, reply, own_id = (
        _field(record, columns[role]) if role in columns else _ABSENT for role in ("snapshot", "reply", "id")
    )
    for role, value in (("snapshot", snapshot), ("reply", reply)):
        if value is _ABSENT:
            raise ValueError(
                f"no {quoted(getattr(fmt, f'{role}_column') or role)} among {listed(record.fields)}; "
                f"add it, or name the right one with {fmt.setting(f'{role}_column')}"
            )
    if isinstance(snapshot, str):
        # pandas writes an object as Python does. It then wrote the reply in that way too, if it was one.
        if record.in_table and snapshot.startswith("{'") and str(reply).startswith("{'"):
            reply = unpacked(reply, must_parse=False)
        snapshot = unpacked(snapshot, must_parse=record.in_table)
    if snapshot is None or snapshot == "":
        raise ValueError("the snapshot is empty; give the data that the reply explains")
    return LoggedReply(record, columns, _id(own_id), snapshot, reply, order)


def unpacked(text: str, must_parse: bool) -> Any:
    """JSON inside text is taken out. Other text is a value as it stands."""
    if not re.match(r"\s*(\{|\[\s*[\[\]{\"'\d-])", text):
        return text if text.strip() else ""
    try:
        return nested_value(text)
    except ValueError as error:
        if must_parse:
            raise ValueError(
                f"the snapshot is not JSON ({getattr(error, 'msg', error)}); see whether it was cut short"
            ) from None
        return text


def _id(value: Any) -> str | int | None:
    if isinstance(value, dict | list):
        raise ValueError("the id is a list or an object; give text or a number")
    if value is _ABSENT or value is None or value != value:
        return None
    if isinstance(value, float):  # A column of whole numbers with a gap is saved as floats.
        return int(value) if value.is_integer() else str(value)
    return value.strip() or None if isinstance(value, str) else int(value)


def _field(record: Record, name: str) -> Any:
    fields = record.fields
    if name in fields:
        return fields[name]
    if parts := {key[len(name) + 1 :]: cell for key, cell in fields.items() if key.startswith(f"{name}.")}:
        return {key: typed_cell(cell, record) for key, cell in parts.items() if cell not in ("", None)}
    value: Any = fields
    for step in name.split("."):
        value = unpacked(value, must_parse=False) if isinstance(value, str) else value
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, Mapping) and step in value:
            value = value[step]
        else:
            return _ABSENT
    return value


def typed_cell(cell: Any, record: Record) -> Any:
    """A table's cell as the number, truth value, list or object that it spells, if it spells one."""
    if not (record.in_table and isinstance(cell, str)):
        return cell
    text = cell.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if record.separator == ";" and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
        return text  # The point may mark thousands.
    if record.separator:
        text = _without_grouping(text.replace("\N{MINUS SIGN}", "-"))
    if record.separator == ";" and re.fullmatch(r"-?(0|[1-9]\d*),\d+", text):
        text = text.replace(",", ".")
    if record.separator and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d\d?)?", text, re.ASCII):
        return nested_value(text)
    return unpacked(cell.strip(), must_parse=False)


def _without_grouping(text: str) -> str:
    """Only a number with both kinds of mark shows which is the decimal one."""
    found = _GROUPED.fullmatch(text)
    return f"{found['whole'].replace(found['mark'], '')}.{found['part']}" if found else text
