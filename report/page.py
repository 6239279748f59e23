"""Filling the templates: the one page, with its styles, scripts and data inside it."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined

from explain_eval.report import cases
from explain_eval.report.overview import suite_overviews
from explain_eval.report.queries import Queries
from explain_eval.report.reviews import MOST_NOTE_CHARACTERS, review_figures
from explain_eval.scoring.statistics import wording

STYLES = ("base", "overview", "case")
# Joined into one module in this order, so each may use what those before it define.
SCRIPTS = ("dom", "data", "charts", "dispatch", "map", "search", "reply", "review", "lists", "case", "router")


def render_file(queries: Queries, limits: cases.Limits) -> Iterator[str]:
    """The page that stands alone, in pieces: it holds its cases, and cannot be written to."""
    return _render(queries, limits)


def render_served(queries: Queries) -> str:
    """The page with review controls. It lists every reply, and asks the server for each case."""
    return "".join(_render(queries, None))


def render_reviews(queries: Queries) -> str:
    """The served page's review figures alone, which change with every review."""
    return (
        _environment()
        .get_template("reviews.html")
        .render(served=True, suites=suite_overviews(queries), reviews=review_figures(queries))
    )


def _render(queries: Queries, limits: cases.Limits | None) -> Iterator[str]:
    suites = suite_overviews(queries)
    cases.choose_cases(queries, limits)
    script = _joined("scripts", SCRIPTS, "js")
    plotly, plotly_hash = _plotly()
    return (
        _environment()
        .get_template("page.html")
        .generate(
            served=limits is None,
            written_at=datetime.now(UTC),
            suites=suites,
            failed_checks=queries.rows("failed_checks"),
            reviews=review_figures(queries),
            most_note_characters=MOST_NOTE_CHARACTERS,
            coverage=queries.rows("coverage")[0],
            style=_joined("styles", STYLES, "css"),
            script=script,
            script_hashes=[_script_hash(script.encode()), plotly_hash],
            packs={
                "plotly": plotly,
                "index": cases.pack(cases.index_json(queries, suites)),
                "locations": cases.pack(cases.locations_json(queries)),
            },
            detail_packs=cases.detail_packs(queries) if limits else (),
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("explain_eval.report"),
        # Compiling the templates takes longer than filling them.
        bytecode_cache=FileSystemBytecodeCache(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": wording.percent,
        "figure": "{:,}".format,
        "words": lambda name: str(name).replace("_", " ").replace("json", "JSON"),
    }
    environment.globals["paired_sentence"] = wording.paired_sentence
    return environment


@cache
def _plotly() -> tuple[str, str]:
    # Read as a file: plotly.offline.get_plotlyjs() returns the same, but imports far more.
    source = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return cases.pack(source), _script_hash(source)


def _joined(folder: str, names: tuple[str, ...], suffix: str) -> str:
    root = files("explain_eval.report") / folder
    return "\n".join((root / f"{name}.{suffix}").read_text(encoding="utf-8") for name in names)


def _script_hash(source: bytes) -> str:
    return base64.b64encode(hashlib.sha256(source).digest()).decode()
