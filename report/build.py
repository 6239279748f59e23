"""Writing the report into a home."""

from pathlib import Path

from explain_eval.files import replacing
from explain_eval.report.cases import Limits
from explain_eval.report.page import render_file
from explain_eval.report.queries import reading

REPORT_FILE = "report.html"
MAILABLE = Limits()


def write_report(home: Path, limits: Limits = MAILABLE) -> Path:
    """Write one self-contained HTML file from the home's views, and return its path."""
    path = home.resolve() / REPORT_FILE
    with reading(home) as queries, replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(render_file(queries, limits))
    return path
