"""The last step: the home's results as one HTML file."""

from collections.abc import Sequence
from pathlib import Path

from explain_eval.assets.graph import Output, Step, code_hash
from explain_eval.assets.workspace import Workspace
from explain_eval.scoring.sets import short_hash
from explain_eval.warehouse.store import Stamp

_CODE = ("warehouse/sql/report/*.sql", *(f"report/**/*.{kind}" for kind in ("py", "html", "css", "js")))


def report_step(results: Sequence[Step]) -> Step:
    return Step(
        name="report",
        group="report",
        doc="Rates, comparisons and every reply with its claims marked, as one HTML file that opens offline.",
        deps=tuple(results),
        code=_CODE,
        tables=(),
        build=_build,
        due=lambda ws: _stamp(ws) is None,
    )


def report_path(ws: Workspace) -> Path | None:
    stamp = ws.store.manifest().stamps.get("report")
    return ws.store.home / str(stamp.facts["file"]) if stamp else None


def _build(ws: Workspace) -> Output:
    from explain_eval.report.build import write_report

    if (stamp := _stamp(ws)) is None:
        inputs = _inputs(ws)
        file = write_report(ws.store.home).relative_to(ws.store.home)
        stamp = Stamp(inputs=inputs, version=inputs, facts={"file": str(file)})
        ws.store.commit(stamps={"report": stamp})
    return Output(facts={"path": str(report_path(ws))}, version=stamp.version)


def _inputs(ws: Workspace) -> str:
    """Stored files never change, so their names stand for everything in the home."""
    live = [part.file for part in ws.store.manifest().parts if part.until is None]
    return short_hash([live, code_hash(_CODE)])


def _stamp(ws: Workspace) -> Stamp | None:
    stamp, path = ws.store.manifest().stamps.get("report"), report_path(ws)
    return stamp if stamp and path and stamp.inputs == _inputs(ws) and path.exists() else None
