"""Homes in format 1 must open, whole, for good. This file lays one down without the store's help."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from explain_eval.warehouse.views import TABLES
from tests.running import query

FORMAT_1 = json.loads((Path(__file__).parents[1] / "data" / "format_1.json").read_text())


def test_the_tables_are_those_of_the_released_format():
    """When this fails, raise FORMAT_VERSION and migrate. Do not edit the record of format 1."""
    assert {table.name: {c.name: str(c.type) for c in table.columns} for table in TABLES} == FORMAT_1


def test_a_format_1_manifest_opens(tmp_path):
    folder = tmp_path / "tables" / "calls"
    folder.mkdir(parents=True)
    schema = pa.schema({name: pa.type_for_alias(kind) for name, kind in FORMAT_1["calls"].items()})
    for name in ("retired", "live"):
        pq.write_table(pa.Table.from_pylist([{"raw_reply": name}], schema), folder / f"{name}.parquet")
    parts = [
        {"table": "calls", "file": "retired.parquet", "small": True, "since": 1.0, "until": 2.0},
        {"table": "calls", "file": "live.parquet", "small": True, "since": 2.0, "until": None},
    ]
    manifest = {"format_version": 1, "committed_at": 2.0, "parts": parts, "stamps": {}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert query(tmp_path, "SELECT raw_reply FROM calls") == [("live",)]
