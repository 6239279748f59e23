"""The cases of a user's suite: from JSON, a table or a DuckDB query."""

from collections.abc import Iterable
from pathlib import Path

import orjson

from explain_eval.errors import UserError
from explain_eval.intake.header import Header, MissingColumn
from explain_eval.intake.logs import column_named, typed_cell, unpacked
from explain_eval.intake.query_records import query_records
from explain_eval.intake.records import Record, read_records
from explain_eval.intake.sheets import BadRow, is_footer
from explain_eval.intake.table_format import TableFormat
from explain_eval.scoring.custom.checks import snapshot_problems
from explain_eval.scoring.custom.files import check_extent, existing, suite_folder
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.sets import snapshot_id
from explain_eval.scoring.suite import Snapshot

MAX_ID_CHARACTERS = 100


class _SuiteFormat(TableFormat):
    def setting(self, key: str) -> str:
        return f"{key} in the suite's settings"


def load_cases(name: str, settings: SuiteSettings, base_dir: Path) -> dict[str, Snapshot]:
    """Snapshots by case id, in the order of their rows."""
    if settings.query:
        source = f"The query of suite {name}"
        database = settings.database and existing(base_dir / settings.database.expanduser())
        return cases_of(query_records(settings.query, database, base_dir, source), source, name, settings)
    file = existing(suite_folder(name, settings, base_dir) / settings.snapshots.expanduser())
    fmt = _SuiteFormat(encoding=settings.encoding, sheet=settings.sheet)
    return cases_of(read_records(file, fmt, _check_header), str(file), name, settings)


def cases_of(
    records: Iterable[Record | BadRow], source: str, name: str, settings: SuiteSettings
) -> dict[str, Snapshot]:
    """A bad row stops everything, as a set with a case missing would be another set."""
    cases: dict[str, Snapshot] = {}
    for record in records:
        if isinstance(record, BadRow):
            raise UserError(f"{record}.")
        if record.in_table and is_footer(list(record.fields.values())):
            continue
        place = f"{record.source}, line {record.line}"
        snapshot = _snapshot(record, place)
        if (case_id := _own_id(record, place)) in cases:
            raise UserError(f"{place}: the id {case_id!r} is used twice; give each case its own.")
        for problem in snapshot_problems(snapshot, settings):
            raise UserError(f"{place}: {problem}; mend the line, or [suites.{name}].")
        cases[case_id or snapshot_id(snapshot)] = snapshot
    if not cases:
        raise UserError(f"{source} holds no snapshots; give one row, or one JSON object, for each case.")
    return cases


def _check_header(header: Header) -> None:
    """Any names will do, so the header is the first row that has names and is as wide as the next."""
    named = sum(any(map(str.isalpha, name)) for name in header.names)
    fits = header.next_width in (None, len(header.names)) and named >= max(2, len(header.names) / 2 + 0.5)
    if not (fits or header.usual("snapshot")):
        raise MissingColumn(f"{header.place}: no header; name each column, in a row as wide as those below")
    if len(set(names := [name for name in header.names if name])) < len(names):
        raise UserError(f"{header.place}: two columns have one name; give each its own.")


def _snapshot(record: Record, place: str) -> Snapshot:
    """A row is a snapshot, or holds one under `snapshot` as a log does."""
    fields = record.fields
    column = column_named(list(fields), "snapshot") if record.in_table else "snapshot"
    snapshot: Snapshot = fields
    if (
        column
        and column in fields
        and (record.in_table or isinstance(fields[column], dict) or "reply" in fields)
    ):
        snapshot = fields[column]
        try:
            snapshot = (
                unpacked(snapshot, must_parse=record.in_table) if isinstance(snapshot, str) else snapshot
            )
        except ValueError as error:
            raise UserError(f"{place}: {error}.") from None
        if snapshot in (None, ""):
            raise UserError(f"{place}: the snapshot is empty; fill it in, or remove the row.")
    elif record.in_table:
        snapshot = {key: None if cell == "" else typed_cell(cell, record) for key, cell in fields.items()}
    try:
        text = orjson.dumps(snapshot)
    except orjson.JSONEncodeError as error:
        raise UserError(f"{place}: not JSON ({error}); mend it.") from None
    check_extent(text.decode(), snapshot, place)
    return orjson.loads(text)


def _own_id(record: Record, place: str) -> str | None:
    """A row of JSON Lines that has no id goes by its line's number."""
    column = column_named(list(record.fields), "id") if record.in_table else "id"
    if column is None or column not in record.fields:
        return f"L{record.line:04d}" if record.has_own_line else None
    value = record.fields[column]
    case_id = str(
        int(value) if record.in_table and isinstance(value, float) and value.is_integer() else value
    )
    is_plain = type(value) in (str, int) or (record.in_table and type(value) is float)
    if not (is_plain and 0 < len(case_id) <= MAX_ID_CHARACTERS and case_id.isprintable()):
        raise UserError(
            f"{place}: the id cannot name a case; use a whole number, or up to {MAX_ID_CHARACTERS} "
            "printable characters."
        )
    return case_id
