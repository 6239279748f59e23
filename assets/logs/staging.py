"""Which rows of a log the home lacks. They wait on disk meanwhile, so a log can be of any length."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from explain_eval.errors import UserError
from explain_eval.intake.log_details import read_details
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.logs import LoggedReply, column_named
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.sheets import BadRow
from explain_eval.scoring.sets import short_hash, snapshot_id
from explain_eval.warehouse.choosing import query
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.logs import LOG_SET, LOGGED_REPLIES
from explain_eval.warehouse.views import snapshot as one_moment

Row = dict[str, Any]

# Every pair of runs is compared.
MAX_MODELS = 100
_STAGED = LOGGED_REPLIES.schema.append(pa.field("row", pa.int64()))
_GROUP_ROWS, _GROUP_BYTES = 2_000, 8_000_000
_READ_ROWS = 250


@dataclass
class Staged:
    """What was found in a log. `columns` has the column that was read for each role."""

    rows: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    names: dict[str, None] = field(default_factory=dict)


def log_run_id(suite: str, model: str) -> str:
    return f"log-{short_hash([suite, LOG_SET, model])}"


def stage(
    rows: Iterable[LoggedReply | BadRow],
    suite: str,
    fmt: LogFormat,
    file: Path,
    reject: Callable[[str], None],
) -> Staged:
    """Write the good rows to `file`, and `reject` the others."""
    staged = Staged()
    with pq.ParquetWriter(file, _STAGED, compression="lz4", use_dictionary=False) as writer:
        for group in in_groups(_good_rows(rows, suite, fmt, staged, reject), _GROUP_ROWS, _GROUP_BYTES):
            writer.write_table(pa.Table.from_pylist(group, _STAGED))
    if staged.rows:
        _require_named_columns(staged, fmt)
    return staged


def find_changes(store: Store, suite: str, staged: Path, changes: Path) -> int:
    """List in `changes` the staged rows that are new or gain a time or tags, and count them."""
    with one_moment(store.home, small_rows=True) as connection:
        [(count,)] = query(connection, "log_changes", suite=suite, staged=str(staged), changes=str(changes))
    return int(count)


def changed_rows(staged: Path, changes: Path) -> Iterator[Row]:
    """Both files are in the log's order, so one pass joins them."""
    rows = _rows(staged)
    for change in _rows(changes):
        row = next(row for row in rows if row["row"] == change["row"]) | change
        if not change["is_new"]:
            row["logged_at"] = row["logged_at"] or change["stored_at"]
            row["tags"] = list(dict(change["stored_tags"] + row["tags"]).items())
        yield row


def in_groups(rows: Iterable[Row], most_rows: int, most_bytes: int) -> Iterator[list[Row]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row["snapshot"]) + len(row["reply_json"])
        if len(group) == most_rows or size >= most_bytes:
            yield group
            group, size = [], 0
    if group:
        yield group


def _rows(path: Path) -> Iterator[Row]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(_READ_ROWS, use_threads=False):
            yield from batch.to_pylist()


def _good_rows(
    rows: Iterable[LoggedReply | BadRow],
    suite: str,
    fmt: LogFormat,
    staged: Staged,
    reject: Callable[[str], None],
) -> Iterator[Row]:
    run_ids: dict[str, str] = {}
    columns = None
    for logged in rows:
        if isinstance(logged, BadRow):
            reject(str(logged))
            continue
        try:
            row = _staged_row(logged, suite, fmt)
        except ValueError as error:
            reject(str(logged.bad(str(error))))
            continue
        if logged.columns is not columns:
            columns = logged.columns
            staged.columns |= columns
            staged.names |= dict.fromkeys(logged.fields)
        if (model := row["model"]) not in run_ids:
            run_ids[model] = log_run_id(suite, model)
            if len(run_ids) > MAX_MODELS:
                raise UserError(
                    f"{logged.bad(f'over {MAX_MODELS} different models')}, and each would be a run; "
                    f"name another column with {fmt.setting('model_column')}, or one label with --model"
                )
        staged.rows += 1
        yield row | {"run_id": run_ids[model], "row": staged.rows}


def _staged_row(logged: LoggedReply, suite: str, fmt: LogFormat) -> Row:
    details = read_details(logged, fmt)
    snapshot, reply = _json(logged.as_written("snapshot")), _json(logged.as_written("reply"))
    case_id = snapshot_id(orjson.loads(snapshot))
    own_id = None if logged.id is None else _encodable(str(logged.id))
    content = orjson.dumps([suite, details.model, own_id, case_id, _reply_key(orjson.loads(reply))])
    return {
        "suite": suite,
        "model": details.model,
        "case_id": case_id,
        "id": own_id,
        "logged_at": details.time,
        "tags": list(details.tags.items()),
        "file": _encodable(logged.record.source),
        "line": logged.line,
        "snapshot": snapshot,
        "reply_json": reply,
        "latency_ms": details.latency_ms,
        "cost_usd": details.cost_usd,
        "content_hash": hashlib.sha256(content).hexdigest()[:24],
    }


def _reply_key(reply: object) -> str:
    """A table holds an object as text, and no reply as a blank. It is the same reply in either form."""
    if isinstance(reply, str) and reply.startswith("{"):
        with suppress(orjson.JSONDecodeError):
            reply = orjson.loads(reply)
    return (reply or "").strip() if isinstance(reply, str | None) else snapshot_id(reply)


def _json(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        try:
            # Half an emoji, as a reply that was cut short may end in, or a number of over 64 bits.
            text = _encodable(json.dumps(value, ensure_ascii=False))
            return orjson.dumps(json.loads(text, parse_int=orjson.Fragment))
        except (ValueError, orjson.JSONEncodeError, RecursionError):
            raise ValueError(
                "it is nested over 254 levels deep, or is not JSON; flatten or mend it"
            ) from None


def _encodable(text: str) -> str:
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def _require_named_columns(staged: Staged, fmt: LogFormat) -> None:
    """A misspelt option would otherwise store every row without its model, time or tag."""
    options = {key: [name] for key, name in fmt.model_dump().items() if key.endswith("_column") and name}
    for key, names in (options | {"tag_columns": fmt.tag_columns}).items():
        for name in names:
            if not column_named(list(staged.names), name):
                raise UserError(
                    f"No row has the column {quoted(name)}, only {listed(staged.names)}; "
                    f"correct {fmt.setting(key)}"
                )
