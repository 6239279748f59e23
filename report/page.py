"""Filling the templates: the one page, with its styles, scripts and data inside it."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined

from explain_eval.report import cases
from explain_eval.report.overview import suite_overviews
from explain_eval.report.queries import Queries
from explain_eval.report.review_figures import suite_reviews
from explain_eval.scoring.statistics import wording

STYLES = ("base", "overview", "case", "review")
# Joined into one module in this order, so each may use what those before it define.
SCRIPTS = (
    *("dom", "data", "charts", "tables", "evidence", "dispatch", "map", "search"),
    *("text", "reply", "saving", "review", "lists", "case", "router"),
)


def render_file(queries: Queries, limits: cases.Limits) -> Iterator[str]:
    """The page that stands alone, in pieces: it holds its cases, and cannot be written to."""
    return _render(queries, limits, None)


def render_served(queries: Queries, server: Mapping[str, object]) -> str:
    """The page with review controls, which asks for each case. `server` is passed on to its scripts."""
    return "".join(_render(queries, cases.SERVED, server))


def render_reviews(queries: Queries) -> str:
    """The served page's review figures alone, which change with every review."""
    return _environment().get_template("reviews.html").render(served=True, reviews=suite_reviews(queries))


def _render(queries: Queries, limits: cases.Limits, server: Mapping[str, object] | None) -> Iterator[str]:
    cases.choose_cases(queries, limits)
    script = _joined("scripts", SCRIPTS, "js")
    plotly, plotly_hash = _plotly()
    return (
        _environment()
        .get_template("page.html")
        .generate(
            served=server,
            written_at=datetime.now(UTC),
            suites=suite_overviews(queries),
            failed_checks=queries.rows("failed_checks"),
            reviews=suite_reviews(queries),
            style=_joined("styles", STYLES, "css"),
            script=script,
            script_hashes=[_script_hash(script.encode()), plotly_hash],
            packs={
                "plotly": plotly,
                "index": cases.pack(cases.index_json(queries)),
                "reviews": cases.pack(queries.json("review_history")),
                "locations": cases.pack(queries.json("locations", most=cases.MOST_LOCATIONS)),
            },
            detail_packs=() if server else cases.detail_packs(queries),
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
