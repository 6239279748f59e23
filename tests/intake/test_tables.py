"""However a table is saved, both readers give the clean file's result or name the cause."""

import re
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from explain_eval.errors import UserError
from explain_eval.intake import limits
from explain_eval.intake.prices.files import read_prices
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.spatial.point_files import read_points
from explain_eval.spatial.point_format import PointFormat
from tests.intake.samples import aemo_rows, as_csv, as_workbook, as_zip, day_prices, save

PRICES = day_prices()
POINTS = [
    ["Trading name", "Longitude", "Latitude", "Industry"],
    ["Café Ré", "144.95767", "-37.80762", "Fish, meat"],
    ['Smith, "Jones"; Co', "144.9594961", "-37.82", "Law"],
    ["北京", "145", "-37.5", ""],
]


@pytest.fixture(params=["prices", "points"])
def reader(request):
    """Clean rows, a way to read a file, and what it must give."""
    if request.param == "prices":
        return (
            aemo_rows(PRICES),
            lambda f, **fmt: read_prices([f], PriceFormat(**fmt)).per_mwh.tolist(),
            PRICES.tolist(),
        )

    def read(file, **fmt):
        places = read_points(file, PointFormat(**fmt))["original"]
        return places.names, places.xy.tolist(), places.without_coordinates

    return POINTS, read, ([r[0] for r in POINTS[1:]], [[float(r[1]), float(r[2])] for r in POINTS[1:]], 0)


def decimal_commas(rows):
    return [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]


def typed(rows):
    return [[float(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell for cell in row] for row in rows]


def spaced(rows):
    return "\n".join(", ".join(as_csv([[cell]]).strip() for cell in row) for row in rows)


TEXT_FORMS = {
    "clean": as_csv,
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "decimal commas": lambda rows: as_csv(decimal_commas(rows), delimiter=";"),
    "quoted decimal commas": lambda rows: as_csv(decimal_commas(rows)),
    "byte-order mark": lambda rows: "\ufeff" + as_csv(rows),
    "windows line ends": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "old mac line ends": lambda rows: as_csv(rows, lineterminator="\r"),
    "no last line end": lambda rows: as_csv(rows).rstrip(),
    "header case and spaces": lambda rows: as_csv([[f" {name.swapcase()} " for name in rows[0]], *rows[1:]]),
    "blank rows": lambda rows: as_csv([[], rows[0], [], rows[1], [" "], *rows[2:], [], []]),
    "rows of separators": lambda rows: as_csv(
        [*rows[:2], [""] * len(rows[0]), *rows[2:], [""] * len(rows[0])]
    ),
    "title": lambda rows: as_csv([["Export, as of 2025"], [], *rows]),
    "title with a stray quote": lambda rows: 'The 12" export\n' + as_csv(rows),
    "export details": lambda rows: as_csv([["Date", "2025-02-01"], ["Name", "report"], *rows], delimiter=";"),
    "separator line": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "all quoted": lambda rows: as_csv(rows, quoting=1),
    "spaces after separators": spaced,
    "trailing separator": lambda rows: as_csv([[*row, ""] for row in rows]),
    "trailing separator below the header": lambda rows: as_csv([rows[0], *([*row, ""] for row in rows[1:])]),
    "columns reversed": lambda rows: as_csv([row[::-1] for row in rows]),
    "line break in a cell": lambda rows: as_csv([[*row, "two\nlines"] for row in rows]),
}
FILE_FORMS = {
    "capitals.CSV": as_csv,
    "plain.txt": as_csv,
    "one.zip": lambda rows: as_zip(
        {"a/T.CSV": as_csv(rows), "README.txt": "hi", "__MACOSX/._T.CSV": b"\xff"}
    ),
    "nested.zip": lambda rows: as_zip({"inner.zip": as_zip({"t.csv": as_csv(rows)})}),
    "typed.xlsx": lambda rows: as_workbook({"Data": typed(rows)}),
    "text.xlsx": lambda rows: as_workbook({"Data": decimal_commas(rows)}),
    "later.xlsx": lambda rows: as_workbook({"Notes": [["Hi"]], "Empty": [], "Data": [["Title"], [], *rows]}),
    "workbook.zip": lambda rows: as_zip({"t.xlsx": as_workbook({"Data": rows})}),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_forms_give_the_clean_result(reader, form, tmp_path):
    rows, read, expected = reader
    assert read(save(tmp_path / "t.csv", TEXT_FORMS[form](rows))) == expected


@pytest.mark.parametrize("name", FILE_FORMS)
def test_kinds_of_file_give_the_clean_result(reader, name, tmp_path):
    rows, read, expected = reader
    assert read(save(tmp_path / name, FILE_FORMS[name](rows))) == expected


def test_parquet_gives_the_clean_result(reader, tmp_path):
    rows, read, expected = reader
    pq.write_table(
        pa.table(dict(zip(rows[0], zip(*typed(rows[1:]), strict=True), strict=True))), tmp_path / "t.parquet"
    )
    assert read(tmp_path / "t.parquet") == expected
    assert read(tmp_path / "t.parquet", decimal="comma") == expected


def test_another_encoding_is_asked_for_and_then_read(reader, tmp_path):
    rows, read, expected = reader
    file = save(tmp_path / "t.csv", as_csv(rows).encode("utf-16"))
    with pytest.raises(UserError, match=r"t\.csv, line 1: this is not utf-8.*encoding under"):
        read(file)
    assert read(file, encoding="utf-16") == expected


def test_a_sheet_can_be_chosen(reader, tmp_path):
    rows, read, expected = reader
    draft = [rows[0], *([re.sub(r"^(\d+)\.", r"9\1.", cell) for cell in row] for row in rows[1:])]
    file = save(tmp_path / "t.xlsx", as_workbook({"Draft": draft, "Final": rows}))
    with pytest.raises(UserError, match=r"sheet 'Draft'.*sheet 'Final'"):
        read(file)
    with pytest.raises(UserError, match="no sheet 'Other' among 'Draft', 'Final'"):
        read(file, sheet="Other")
    assert read(file, sheet="final") == expected


BAD_FILES = {
    "empty.csv": (lambda rows: "", "is empty"),
    "header.csv": (lambda rows: rows[:1], "no row below the header"),
    "page.csv": (lambda rows: "<html>Not found</html>", r"line 1: no \w+ column among '<html>"),
    "columns.csv": (lambda rows: "Title\nwhen;what\n1;2", r"line 2: no \w+ column among 'when', 'what'"),
    "twice.csv": (lambda rows: [row * 2 for row in rows], "line 1: each of .* could be the"),
    "short.csv": (lambda rows: [*rows[:2], [], rows[2][:-1]], r"line 4: \d fields where the header has"),
    "long.csv": (lambda rows: [*rows[:2], [*rows[2], "5"]], r"line 3: \d fields where the header has"),
    "quote.csv": (lambda rows: as_csv(rows[:2]) + '"open\n' + as_csv(rows[3:]), "line 3: .*stray quote"),
    "binary.csv": (lambda rows: b"\n\n\xff\x00", "line 3: this is not utf-8"),
    "cut.zip": (lambda rows: as_zip({"t.csv": as_csv(rows)})[:-30], "cannot be unzipped"),
    "other.zip": (lambda rows: as_zip({"notes.pdf": "x"}), "holds no .csv"),
    "bzip.zip": (lambda rows: as_zip({"t.csv": as_csv(rows)}, zipfile.ZIP_BZIP2), "other than deflate"),
    "deep.zip": (
        lambda rows: as_zip({"a.zip": as_zip({"b.zip": as_zip({"t.csv": "x"})})}),
        "nested more than 2",
    ),
    "text.xlsx": (as_csv, "cannot be read as an xlsx"),
    "zip.xlsx": (lambda rows: as_zip({"a": "b"}), "cannot be read as an xlsx"),
    "text.parquet": (as_csv, "cannot be read as Parquet"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_get_one_line_with_the_file_and_the_cause(reader, name, tmp_path):
    rows, read, _ = reader
    make, cause = BAD_FILES[name]
    with pytest.raises(UserError, match=f"{name}.*{cause}") as error:
        read(save(tmp_path / name, make(rows)))
    assert "\n" not in str(error.value)


def test_parquet_with_broken_text_is_refused(tmp_path):
    file = tmp_path / "t.parquet"
    pq.write_table(pa.table({"name": ["Shop"], "x": [1], "y": [2]}), file, compression="none")
    save(file, file.read_bytes().replace(b"Shop", b"Sh\xffp"))
    with pytest.raises(UserError, match="cannot be read as Parquet"):
        read_points(file, PointFormat())


def test_missing_and_empty_folders(reader, tmp_path):
    _, read, _ = reader
    with pytest.raises(UserError, match="nowhere does not exist"):
        read(tmp_path / "nowhere")
    with pytest.raises(UserError, match=r"holds no \.csv"):
        read(tmp_path)


def test_a_folder_may_hold_notes_and_lock_files(reader, tmp_path):
    rows, read, expected = reader
    for name in ("README.txt", ".hidden.csv", "~$t.xlsx", "old/t.csv"):
        save(tmp_path / name, "not a table")
    save(tmp_path / "t.csv", rows)
    assert read(tmp_path) == expected


def test_lines_are_counted_past_titles_blanks_and_line_breaks(tmp_path):
    file = save(tmp_path / "t.csv", 'Title\n\nname,x,y\n"two\nlines",1,2\n\nb,east,3\n')
    with pytest.raises(UserError, match="line 7: 'east' in 'x'"):
        read_points(file, PointFormat())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "0" * 60_000),
        ("t.zip", as_zip({"a.csv": "0" * 30_000, "b.csv": "0" * 30_000})),
        ("t.zip", as_zip({"inner.zip": as_zip({"a.csv": "0" * 60_000})})),
        ("t.xlsx", as_zip({"xl/worksheets/sheet1.xml": "0" * 60_000})),
    ],
    ids=["text", "zip", "nested zip", "workbook"],
)
def test_size_is_limited_before_unpacking(name, content, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    with pytest.raises(UserError, match=r"more than \d+ MB"):
        read_points(save(tmp_path / name, content), PointFormat())


def test_rows_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    pq.write_table(pa.table({"name": ["a"] * 3}), tmp_path / "t.parquet")
    for file in (save(tmp_path / "t.csv", POINTS), tmp_path / "t.parquet"):
        with pytest.raises(UserError, match="more than 2 rows"):
            read_points(file, PointFormat())
