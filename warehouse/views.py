"""`warehouse.duckdb`: documented views over the Parquet store.

Any connection to a DuckDB file locks writers out. So the file holds views alone and is only ever swapped
whole, and the pipeline reads a private twin of it that no analyst has reason to open.
"""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse.audit import seal_abandoned
from explain_eval.warehouse.repair import require_whole
from explain_eval.warehouse.schema import Table
from explain_eval.warehouse.sql import read_sql
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables import calls, dispatch, logs, results, reviews, search, sets

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

TABLES = (
    *dispatch.TABLES,
    *search.TABLES,
    *sets.TABLES,
    *calls.TABLES,
    *results.TABLES,
    *reviews.TABLES,
    *logs.TABLES,
)
# Bookkeeping, or parts of other views: these show in the `stored` schema alone.
INTERNAL = (
    sets.CURRENT_SETS,
    calls.RUN_REQUESTS,
    calls.REQUESTS,
    results.RUN_STATISTICS,
    results.PROGRESS,
    results.ALERTS,
    reviews.CORRECTED_RATES,
)
# Each has a file in sql/views, and may use those before it.
DERIVED = (
    "sets",
    "prompts",
    "dispatch_cases",
    "search_cases",
    "runs",
    "calls",
    "comparisons",
    "finding_kinds",
    "claims",
    "reference_history",
    "reviews",
    "reviewed_replies",
    "logged_replies",
)
# Each thread needs memory of its own, so more of them would not fit the limit.
_LITTLE_MEMORY: dict[str, Any] = {"memory_limit": "200MB", "threads": 2}
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}

# It would be drawn on standard output, in the middle of a table or of JSON.
_NO_PROGRESS_BAR = "SET enable_progress_bar = false"


@dataclass(frozen=True)
class View:
    name: str
    query: str
    doc: str
    column_docs: dict[str, str]


def prepare(store: Store) -> Path:
    """Make the home and its views, unless they are up to date. Returns the pipeline's own copy."""
    private, public = _private_path(store.home), store.home / "warehouse.duckdb"
    if private.exists() and public.exists() and public.stat().st_size >= private.stat().st_size:
        return private
    with store.lock("views"):
        if not private.exists():
            require_whole(store)
            store.recover()
            store.prepare(TABLES)
            private.parent.mkdir(exist_ok=True)
            outdated = list(private.parent.glob("*.duckdb"))
            with replacing(private) as scratch:
                _build(scratch, _script(store.home), _views())
                _publish(scratch, public, outdated)
            for path in outdated:
                path.unlink()
        else:
            _publish(private, public, [private])
    return private


def connect(home: Path) -> "DuckDBPyConnection":
    """A read-only connection to the views of a home that has results."""
    import duckdb

    return _open(home, lambda path: duckdb.connect(path, read_only=True, config=_OFFLINE), "not_before")


@contextmanager
def snapshot(home: Path, small_rows: bool = False) -> Iterator["DuckDBPyConnection"]:
    """A private connection that sees one moment of the store, even while a run is writing to it.

    If it is to read only `small_rows`, and no snapshot or reply, long work goes to disk and not memory.
    """
    import duckdb

    with tempfile.TemporaryDirectory(prefix="explain-eval-") as scratch:
        config = _OFFLINE | {"temp_directory": scratch} | (_LITTLE_MEMORY if small_rows else {})
        with duckdb.connect(config=config) as connection:
            attach = "ATTACH {} AS warehouse (READ_ONLY); USE warehouse"
            yield _open(home, lambda path: connection.execute(attach.format(_quoted(path))), "moment")


def _open(
    home: Path, opener: Callable[[Path], "DuckDBPyConnection"], variable: Literal["moment", "not_before"]
) -> "DuckDBPyConnection":
    import duckdb

    store = Store(home)
    if not store.exists():
        raise UserError(f"{store.home} holds no results; do `explain-eval run` first, or give --home.")
    require_whole(store)
    if not os.access(store.home, os.W_OK):
        if _private_path(store.home).exists():
            return _at_latest(opener(_private_path(store.home)), store, variable)
        store = _writable_copy(store)
    store.recover()
    path = prepare(store)
    seal_abandoned(store)
    for table in TABLES:
        store.prepare_empty_file(table)
    try:
        return _at_latest(opener(path), store, variable)
    except (duckdb.IOException, duckdb.SerializationException):
        # The file holds nothing but views.
        path.unlink(missing_ok=True)
        return _at_latest(opener(prepare(store)), store, variable)


def _at_latest(connection: "DuckDBPyConnection", store: Store, variable: str) -> "DuckDBPyConnection":
    """Whatever this machine's clock says, a query must see what has been committed so far."""
    moment = f"SET VARIABLE explain_eval_{variable} = '{store.manifest().committed_at!r}'"
    return connection.execute(f"{_NO_PROGRESS_BAR}; {moment}")


def _private_path(home: Path) -> Path:
    name = hashlib.sha256(f"{_script(home)}{_views()}{TABLES}".encode()).hexdigest()[:16]
    return home / "views" / f"{name}.duckdb"


def _writable_copy(store: Store) -> Store:
    """A read-only home that was moved, or is from another release, gets its views in a passing copy."""
    copy = Store(Path(tempfile.mkdtemp(prefix="explain-eval-")))
    atexit.register(shutil.rmtree, copy.home, ignore_errors=True)
    for path in (store.home / "manifest.json", *store.home.glob("tables/*/*.parquet")):
        target = copy.home / path.relative_to(store.home)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    return copy


def _publish(source: Path, public: Path, earlier_builds: list[Path]) -> None:
    if public.exists() and all(public.read_bytes() != build.read_bytes() for build in earlier_builds):
        # Someone has saved their own work in it.
        shutil.copyfile(public, public.with_name(f"warehouse-{public.stat().st_mtime:.0f}.duckdb"))
    with replacing(public) as scratch:
        shutil.copyfile(source, scratch)


def _build(path: Path, script: str, views: list[View]) -> None:
    import duckdb

    with duckdb.connect() as connection:
        connection.execute(_NO_PROGRESS_BAR)
        # An older storage version, so that analysts' DuckDB 1.x clients can open the file.
        connection.execute(f"ATTACH {_quoted(path)} AS warehouse (STORAGE_VERSION 'v1.2.0'); USE warehouse")
        creations = "".join(f"CREATE VIEW {view.name} AS\n{view.query};\n" for view in views)
        connection.execute(f"BEGIN; {script}\n{creations}")
        columns = connection.execute(
            "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal AND schema_name = 'main'"
        ).fetchall()
        by_name = {view.name: view for view in views}
        comments = [f"COMMENT ON VIEW {view.name} IS {_quoted(view.doc)};" for view in views] + [
            f'COMMENT ON COLUMN {view}."{column}" IS {_quoted(by_name[view].column_docs[column])};'
            for view, column in columns
        ]
        connection.execute("\n".join([*comments, "COMMIT"]))


def _script(home: Path) -> str:
    stored, mark = read_sql("views/_stored"), f"built_{hashlib.sha256(bytes(home)).hexdigest()[:12]}"
    return read_sql("views/_setup").format(home=_quoted(f"{home}/"), mark=mark) + "".join(
        stored.format(name=table.name) for table in TABLES
    )


def _views() -> list[View]:
    plain = [
        View(table.name, f"FROM stored.{table.name}", table.doc, _column_docs(table))
        for table in TABLES
        if table not in INTERNAL and table.name not in DERIVED
    ]
    return plain + [_derived(name) for name in DERIVED]


def _derived(name: str) -> View:
    """A file's first comment describes its view, and `-- column: text` lines the columns that it adds.

    The other columns take their text from the table of the view's name, else from any table.
    """
    query = read_sql(f"views/{name}")
    doc = query.partition("\n")[0].removeprefix("-- ")
    column_docs = {"stale": "True when its set is no longer the current one."}
    for table in sorted(TABLES, key=lambda table: (table.name == name, f"stored.{table.name}" in query)):
        column_docs |= _column_docs(table)
    return View(name, query, doc, column_docs | dict(re.findall(r"^-- (\w+): (.+)$", query, re.MULTILINE)))


def _column_docs(table: Table) -> dict[str, str]:
    return {column.name: column.doc for column in table.columns}


def _quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
