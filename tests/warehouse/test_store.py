import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from explain_eval.errors import UserError
from explain_eval.warehouse import manifest, views
from explain_eval.warehouse import store as store_module
from explain_eval.warehouse.schema import TEXT, Column, Table
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import BASELINE_PINS, PROGRESS


def progress(*rows):
    return PROGRESS.of({"run_id": run_id, "step": step, "basis": "b"} for run_id, step in rows)


def pins(*run_ids):
    return Write(BASELINE_PINS, BASELINE_PINS.of({"run_id": run_id} for run_id in run_ids))


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path / "it's a *home")
    views.prepare(made)
    return made


row = st.tuples(st.sampled_from("abc"), st.sampled_from("xy"))
edit = st.tuples(st.lists(row, max_size=4), st.sampled_from(["add", "whole", "a", "b"]))


@hypothesis_settings(max_examples=25)
@given(st.lists(edit, max_size=6), st.sampled_from([2, 20_000]))
def test_any_series_of_writes_reads_back_like_a_list(edits, small_rows):
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setattr(store_module, "SMALL_FILE_ROWS", small_rows)
        store, expected = Store(Path(home)), []
        for rows, how in edits:
            where = {} if how in ("add", "whole") else {"run_id": [how], "step": ["x"]}
            store.commit(Write(PROGRESS, progress(*rows), where, whole=how == "whole"))
            expected = [old for old in expected if how != "whole" and old != (how, "x")] + rows
        assert sorted((r["run_id"], r["step"]) for r in store.read(PROGRESS).to_pylist()) == sorted(expected)
        assert store.read(PROGRESS, run_id="a").num_rows == sum(run_id == "a" for run_id, _ in expected)


def test_a_commit_that_fails_midway_changes_nothing(store):
    store.commit(pins("kept"))
    with pytest.raises(KeyError):
        store.commit(pins("lost"), Write(PROGRESS, pa.table({"wrong": [1]})))
    with views.connect(store.home) as connection:
        assert connection.execute("SELECT run_id FROM baseline_pins").fetchall() == [("kept",)]


def test_many_small_writes_end_as_one_file(store, monkeypatch):
    monkeypatch.setattr(manifest, "RETIRED_SECONDS", -1)
    for night in range(30):
        store.commit(pins(f"night-{night}"))
    assert len(list((store.home / "tables" / "baseline_pins").glob("*.parquet"))) == 2  # with the empty one
    assert store.read(BASELINE_PINS).num_rows == 30


def test_a_table_that_is_written_often_keeps_few_replaced_files(store, monkeypatch):
    monkeypatch.setattr(manifest, "RETIRED_LEAST_SECONDS", -1)
    for night in range(30):
        store.commit(pins(f"night-{night}"))
    assert len(list((store.home / "tables" / "baseline_pins").glob("*.parquet"))) == 2 + 8


WRITER = """
import sys, time
from pathlib import Path
from explain_eval.warehouse import manifest, store
from explain_eval.warehouse.tables.results import BASELINE_PINS as PINS
manifest.RETIRED_SECONDS = 2
for size in range(2, 80):
    rows = PINS.of({"run_id": str(size)} for _ in range(size * 40))
    store.Store(Path(sys.argv[1])).commit(store.Write(PINS, rows, whole=True))
    time.sleep(0.03)
"""


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_reader_sees_each_new_table_whole_and_never_blocks_it(store, read_only):
    store.commit(pins(*["1"] * 40))
    sizes = set()
    with duckdb.connect(store.home / "warehouse.duckdb", read_only=read_only) as analyst:
        writer = subprocess.Popen([sys.executable, "-c", WRITER, store.home])
        running = True
        while running:
            running = writer.poll() is None
            [(size, rows)] = analyst.execute(
                "SELECT run_id, count(*) FROM baseline_pins GROUP BY 1"
            ).fetchall()
            assert rows == int(size) * 40
            sizes.add(size)
    assert writer.returncode == 0
    assert "79" in sizes
    assert len(sizes) > 5


def test_a_moved_or_copied_home_reads_its_own_files_from_any_folder(store, tmp_path, monkeypatch):
    store.commit(pins("first"))
    copy = shutil.copytree(store.home, tmp_path / "copy=1")
    store.commit(pins("second"))
    moved = store.home.rename(tmp_path / "moved")
    monkeypatch.chdir("/")
    for home, rows in ((copy, 1), (moved, 2)):
        with duckdb.connect(home / "warehouse.duckdb", read_only=True) as analyst:
            assert analyst.execute("SELECT count(*) FROM baseline_pins").fetchall() == [(rows,)]
        with views.connect(home) as connection:
            assert connection.execute("SELECT count(*) FROM baseline_pins").fetchall() == [(rows,)]
        with duckdb.connect() as other:
            other.execute(f"ATTACH '{home}/warehouse.duckdb' AS w (READ_ONLY)")
            assert other.execute("SELECT count(*) FROM w.baseline_pins").fetchall() == [(rows,)]
        assert not list(home.glob("warehouse-*.duckdb"))


def test_an_analysts_own_tables_are_kept_when_the_views_are_rebuilt(store, tmp_path):
    with duckdb.connect(store.home / "warehouse.duckdb") as analyst:
        analyst.execute("CREATE TABLE mine AS SELECT 7 AS n")
    moved = store.home.rename(tmp_path / "moved")
    views.prepare(Store(moved))
    [kept] = moved.glob("warehouse-*.duckdb")
    with duckdb.connect(kept) as analyst:
        assert analyst.execute("FROM mine").fetchall() == [(7,)]


def test_every_view_opens_empty_and_has_comments(store):
    with views.connect(store.home) as connection:
        here = "schema_name = 'main' AND NOT internal"
        found = connection.execute(f"SELECT view_name, comment FROM duckdb_views() WHERE {here}").fetchall()
        columns = connection.execute(f"SELECT comment FROM duckdb_columns() WHERE {here}").fetchall()
        assert all(connection.execute(f"FROM {name}").fetchall() == [] for name, _ in found)
    assert {name for name, _ in found} >= {
        *("dispatch_cases", "search_cases", "daily_revenues", "schedules", "trace_steps", "prompts"),
        *("self_test", "calls", "scores", "findings", "runs", "comparisons", "reviews"),
    }
    assert all(comment for _, comment in found)
    assert all(comment for (comment,) in columns)


def test_an_added_column_is_null_in_the_rows_from_before(store, monkeypatch):
    store.commit(pins("first"))
    store.commit(pins("second"))
    wider = Table(BASELINE_PINS.name, "Pins.", (Column("added", TEXT, "New."), *BASELINE_PINS.columns))
    assert store.read(wider, ["added"]).to_pylist() == [{"added": None}] * 2
    assert store.read(wider, added="x").num_rows == 0
    store.commit(Write(wider, wider.of([{"run_id": "third", "added": "x"}])))
    monkeypatch.setattr(views, "TABLES", [wider if each is BASELINE_PINS else each for each in views.TABLES])
    with views.connect(store.home) as connection:
        rows = connection.execute("SELECT run_id, added FROM baseline_pins ORDER BY 1").fetchall()
    assert rows == [("first", None), ("second", None), ("third", "x")]


def test_a_home_from_a_later_release_is_refused_untouched(store):
    path = store.home / "manifest.json"
    path.write_text(later := json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(UserError, match=r"format 99.*upgrade"):
        store.commit(pins("x"))
    assert path.read_text() == later


@pytest.mark.slow
def test_every_view_opens_in_duckdb_1(store, tmp_path):
    store.commit(pins("one"))
    old = tmp_path / "old"
    subprocess.run(
        [sys.executable, "-m", "pip", "-q", "install", "--target", old, "duckdb==1.4.*"], check=True
    )
    script = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True)\n"
        "rows = [c.execute(f'FROM {view}').fetchall() for (view,) in c.execute('SHOW TABLES').fetchall()]\n"
        "print(duckdb.__version__[0], sum(map(len, rows)))"
    )
    done = subprocess.check_output([sys.executable, "-c", script, store.home / "warehouse.duckdb"], cwd=old)
    assert done.split() == [b"1", b"1"]
