"""However a log is saved, it gives the same rows, and a bad row costs no other."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain_eval.errors import UserError
from explain_eval.intake import json_records
from explain_eval.intake.log_details import read_details
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.logs import read_log
from explain_eval.intake.sheets import BadRow
from explain_eval.scoring.sets import snapshot_id
from tests.intake.samples import as_csv, as_workbook, as_zip, save

ROWS = [
    {
        "id": "a",
        "snapshot": {"cost": 1.5, "who": "Café", "paid": True},
        "reply": 'It cost **1.50**,\n\n"net".',
    },
    {"id": "b", "snapshot": {"cost": 2.0, "who": "O'Neil", "paid": None}, "reply": "| x; y |\n{not json}"},
    {"id": "c", "snapshot": {"cost": 3.25, "who": "北京", "paid": False}, "reply": "Plain."},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
GRID = [list(ROWS[0]), *([row["id"], json.dumps(row["snapshot"]), row["reply"]] for row in ROWS)]
FLAT = pd.json_normalize(ROWS)
FORMS = {
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "no-suffix": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n"),
    "blank-lines.jsonl": "\n\n" + LINES.replace("\n", "\n\n"),
    "snapshot-as-text.jsonl": "\n".join(json.dumps(dict(zip(GRID[0], row, strict=True))) for row in GRID[1:]),
    "lines.jsonl.gz": gzip.compress(LINES.encode()),
    "lines.zip": as_zip({"a.jsonl": LINES}),
    "array.json": json.dumps(ROWS),
    "array.jsonl": json.dumps(ROWS, indent=2),
    "array-by-line.json": "[\n" + LINES.replace("}\n", "},\n") + "]",
    "printed.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "plain.csv": as_csv(GRID),
    "table.txt": as_csv(GRID, delimiter="\t"),
    "excel.csv": "\ufeff" + as_csv([["Export"], [], *GRID, ["3 rows"]], delimiter=";", lineterminator="\r\n"),
    "capitals.csv": as_csv([[" ID", "Snapshot ", "REPLY"], *GRID[1:]]),
    "joined.csv": as_csv([*GRID[:2], GRID[0], *GRID[2:]]),
    "pandas.csv": pd.DataFrame(ROWS).to_csv(),
    "flattened.csv": FLAT.to_csv(index=False),
    "table.csv.gz": gzip.compress(as_csv(GRID).encode()),
    "table.xlsx": as_workbook({"Log": GRID}),
    "structs.parquet": pd.DataFrame(ROWS).to_parquet(),
    "text.parquet": pd.DataFrame(GRID[1:], columns=GRID[0]).to_parquet(),
}


def read(file, **fmt):
    rows = list(read_log(file, LogFormat(**fmt)))
    good = [(row.id, snapshot_id(row.snapshot), row.reply) for row in rows if not isinstance(row, BadRow)]
    return good, [row.line for row in rows if isinstance(row, BadRow)]


def expected(rows=ROWS):
    return [(row["id"], snapshot_id(row["snapshot"]), row["reply"]) for row in rows]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_rows(name, tmp_path):
    assert read(save(tmp_path / name, FORMS[name])) == (expected(), [])


def test_options_name_other_columns_and_lead_into_json(tmp_path):
    rows = [{"n": r["id"], "In put": r["snapshot"], "out": {"choices": [{"text": r["reply"]}]}} for r in ROWS]
    names = {"id_column": "n", "snapshot_column": "input", "reply_column": "out.choices.0.text"}
    assert read(save(tmp_path / "t.json", json.dumps(rows)), **names) == (expected(), [])
    table = save(tmp_path / "t.csv", pd.DataFrame(rows).to_csv())
    assert read(table, **names) == (expected(), [])
    with pytest.raises(
        UserError, match=r"no column 'snapshot' among 'n', 'In put', 'out'.*--snapshot-column"
    ):
        read(table)


def spoiled(text, old, new):
    assert old in text
    return text.encode().replace(old.encode(), new, 1)


@pytest.mark.parametrize(
    ("name", "old", "new", "line"),
    [
        ("lines.jsonl", "O'Neil", b"\xff", 2),
        ("lines.jsonl", '"b", ', b'"b" ', 2),
        ("lines.jsonl", '"b", "snapshot"', b'"b", "other"', 2),
        ("array.json", '"b", ', b'"b, ', 1),
        ("array.jsonl", '"b",', b'"b"', 11),
        ("array.jsonl", "O'Neil", b"\xff", 11),
        ("array-by-line.json", "null}", b"null", 3),
        ("printed.json", '"b",', b'"b', 10),
        ("plain.csv", "O'Neil", b"\xff", 5),
        ("plain.csv", "null}", b"null", 5),
        ("plain.csv", "b,", b"b,extra,", 5),
        ("plain.csv", '\n{not json}"', b"", 5),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_loses_no_other(name, old, new, line, tmp_path):
    good, bad = read(save(tmp_path / name, spoiled(FORMS[name], old, new)))
    assert (good, bad) == (expected(ROWS[::2]), [line])


def test_a_later_date_says_how_to_read_the_first_and_a_row_of_totals_is_passed_over(tmp_path):
    rows = [["a", "03/02/2026", "14:00", 1, "[1]", "One."], ["b", "03/14/2026", "9:30 am", 2, "[2]", "Two."]]
    header, totals = ["id", "date", "time", "cost", "snapshot", "reply"], ["Total", "", "", 3, "", ""]
    file = save(tmp_path / "t.csv", [header, *rows, totals])
    fmt = LogFormat()
    times = [str(read_details(row, fmt).time) for row in read_log(file, fmt)]
    assert times == ["2026-03-02 14:00:00", "2026-03-14 09:30:00"]


def test_a_long_snapshot_fits_a_cell(tmp_path):
    row = {"id": "a", "snapshot": list(range(100_000)), "reply": "Many."}
    file = save(tmp_path / "t.csv", [GRID[0], ["a", json.dumps(row["snapshot"]), "Many."]])
    assert read(file) == (expected([row]), [])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.text(), st.floats(allow_nan=False, allow_infinity=False)), max_size=8),
    st.sampled_from([None, 0, 2]),
    st.integers(8, 200),
)
def test_an_array_reads_alike_wherever_its_chunks_end(tmp_path_factory, cells, indent, chunk):
    rows = [{"id": n, "snapshot": [value, None], "reply": text} for n, (text, value) in enumerate(cells)]
    file = save(tmp_path_factory.mktemp("log") / "t.json", json.dumps(rows, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "_CHUNK_CHARACTERS", chunk)
        assert read(file) == (expected(rows), [])
