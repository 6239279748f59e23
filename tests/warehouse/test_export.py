import csv
import io

import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from explain_eval.warehouse.export import write_csv


def cell(value):
    file = io.StringIO(newline="")
    write_csv(pa.table({"value": [value], "other": [1]}).to_reader(), file)
    [_, [written, _]] = csv.reader(io.StringIO(file.getvalue(), newline=""))
    return written


@given(st.text("=+-@' \t\r\n\",a", max_size=6))
@example('=HYPERLINK("x")')
@example("-1+1")
def test_text_never_becomes_a_formula_and_can_be_had_back(text):
    written = cell(text)
    assert not written.lstrip().startswith(("=", "+", "-", "@"))
    assert written in (text, "'" + text)
    assert cell("'" + text) != written


def test_numbers_keep_their_sign():
    assert [cell(-5.5), cell("-5.5"), cell("+3")] == ["-5.5", "-5.5", "+3"]
