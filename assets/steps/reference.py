"""For any suite: scheduled reference runs are judged against their baselines, and alerts go out."""

import json
import os
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from http.client import HTTPException

from explain_eval.assets.graph import Check, Output, Step, code_hash
from explain_eval.assets.run_choice import model_name
from explain_eval.assets.runs import Run, stored_runs
from explain_eval.assets.steps.score_rows import Row
from explain_eval.assets.steps.scores import outdated, progress_write, recorded_bases
from explain_eval.assets.steps.statistics import paired_columns
from explain_eval.assets.workspace import Workspace
from explain_eval.scoring.sets import short_hash
from explain_eval.scoring.statistics.nightly import nightly
from explain_eval.scoring.statistics.paired import paired
from explain_eval.warehouse.choosing import read_runs
from explain_eval.warehouse.comparing import read_results
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import ALERTS, BASELINE_PINS, REFERENCE_HISTORY, RUN_STATISTICS
from explain_eval.warehouse.views import connect

_CODE = ("assets/steps/reference.py", "scoring/statistics/*.py")
_WEBHOOK_TIMEOUT_S = 10
# An alert that was not delivered is tried again for this many runs of each model.
_ALERT_RUNS = 7


CHECKS = (
    Check("no_drop", "No reference model has dropped significantly below its baseline.", blocking=False),
    Check("same_model_answered", "The model behind each reference name has not changed.", blocking=False),
    Check("alerts_delivered", "Every alert that was due reached the webhook.", blocking=False),
)


def reference_step(suite: str, statistics: Step) -> Step:
    def build(ws: Workspace) -> Output:
        with ws.store.lock(f"results-{suite}"):
            bases = _bases(ws.store, suite)
            if runs := outdated(ws.store, "reference", bases):
                rows = REFERENCE_HISTORY.of(_judge(ws.store, suite, runs))
                ws.store.commit(
                    Write(REFERENCE_HISTORY, rows, where={"run_id": [run.run_id for run in runs]}),
                    progress_write("reference", {run: bases[run] for run in runs}),
                )
            history = _history(ws, list(bases))
            latest = {row["model"]: row for row in history}.values()
            problems = {
                "no_drop": [_status_text(row) for row in latest if row["status"] == "drop"],
                "same_model_answered": [_change_text(row) for row in latest if row["model_changed"]],
                "alerts_delivered": _alert(ws, history[-_ALERT_RUNS * len(latest) :])
                if ws.launch.reference
                else [],
            }
        return Output([], problems, {"reference_runs": len(bases)}, short_hash(list(bases.values())))

    return Step(
        name=f"{suite}_reference_history",
        group=f"{suite}_evaluation",
        doc="Each scheduled reference run against its model's baseline, to show a model that changed.",
        deps=(statistics,),
        code=_CODE,
        tables=(REFERENCE_HISTORY,),
        build=build,
        checks=CHECKS,
        suite=suite,
        due=lambda ws: bool(outdated(ws.store, "reference", _bases(ws.store, suite))),
    )


def _history(ws: Workspace, runs: Sequence[Run]) -> list[Row]:
    """The judged runs of the models that are still listed, oldest first."""
    listed = {model_name(ws.settings, spec) for spec in ws.settings.reference.models}
    rows = {row["run_id"]: row for row in ws.store.read(REFERENCE_HISTORY).to_pylist()}
    return [
        rows[run.run_id] | {name: getattr(run, name) for name in ("suite", "model", "set_hash")}
        for run in runs
        if run.model in listed
    ]


def _bases(store: Store, suite: str) -> dict[Run, str]:
    figured = recorded_bases(store, "statistics")
    runs = [run for run in stored_runs(store, suite=suite, origin="reference") if run.run_id in figured]
    return {run: short_hash([figured[run.run_id], code_hash(_CODE)]) for run in runs}


def _judge(store: Store, suite: str, wanted: Sequence[Run]) -> Iterator[Row]:
    runs = stored_runs(store, suite=suite, model=[run.model for run in wanted])
    ids = {run.run_id for run in runs}
    with connect(store.home) as connection:
        results = read_results(connection, [run for run in read_runs(connection) if run.run_id in ids])
    counts = {result.run.run_id: result.counts for result in results}
    answered_by = dict(
        zip(*store.read(RUN_STATISTICS, ["run_id", "answered_by"]).to_pydict().values(), strict=True)
    )
    complete = {result.run.run_id for result in results if result.run.complete}
    pins = store.read(BASELINE_PINS, run_id=list(ids)).sort_by("pinned_at").to_pylist()
    for run in wanted:
        before = [other for other in runs if other.model == run.model and other.started_at < run.started_at]
        nights = [other for other in before if other.origin == "reference"]
        comparable = [
            other for other in nights if other.set_hash == run.set_hash and other.run_id in complete
        ]
        baseline = _pinned(run, before, pins) or next(iter(comparable), None)
        row = {
            "run_id": run.run_id,
            **_model_change(run, nights or ([baseline] if baseline else []), answered_by),
        }
        if baseline:
            row |= paired_columns(paired(counts[run.run_id], counts[baseline.run_id]))
            row["baseline_run_id"] = baseline.run_id
        if run.run_id not in complete:
            yield row | {
                "status": "incomplete",
                "reason": "Some cases were not graded, so it was not judged.",
            }
        elif baseline is None:
            yield row | {"status": "baseline", "reason": "The first complete reference run on this set."}
        else:
            since = [counts[night.run_id] for night in comparable if night.started_at > baseline.started_at]
            result = nightly(counts[baseline.run_id], counts[run.run_id], since)
            yield row | {"status": "drop" if result.alarm else "steady", "reason": result.reason}


def _pinned(run: Run, before: Sequence[Run], pins: Sequence[Row]) -> Run | None:
    """The baseline that had been pinned when the run began. A later pin does not rewrite history."""
    eligible = {other.run_id: other for other in before if other.set_hash == run.set_hash}
    held = [pin["run_id"] for pin in pins if pin["run_id"] in eligible and pin["pinned_at"] < run.started_at]
    return eligible[held[-1]] if held else None


def _model_change(run: Run, earlier: Sequence[Run], answered_by: Mapping[str, str | None]) -> Row:
    now = answered_by.get(run.run_id)
    then = next(filter(None, (answered_by.get(other.run_id) for other in reversed(earlier))), None)
    return {
        "model_changed": bool(now and then and now != then),
        "previously_answered_by": then,
        "answered_by": now,
    }


def _status_text(row: Row) -> str:
    return f"{row['model']} on {row['suite']}: {row['reason']}"


def _change_text(row: Row) -> str:
    return (
        f"{row['model']} on {row['suite']} was answered by {row['answered_by']}, "
        f"and before by {row['previously_answered_by']}."
    )


def _alert(ws: Workspace, news: Sequence[Row]) -> list[str]:
    """Post each run's alert once. The address is often a secret, so no message quotes it."""
    variable = ws.settings.reference.webhook_url_env
    sent = set(zip(*ws.store.read(ALERTS, ["run_id", "status"]).to_pydict().values(), strict=True))
    failures = []
    for row in news:
        texts = [_status_text(row)] if row["status"] in ("drop", "incomplete") else []
        texts += [_change_text(row)] if row["model_changed"] else []
        if not (variable and texts) or (row["run_id"], row["status"]) in sent:
            continue
        address = os.environ.get(variable, "")
        if not address.startswith(("http://", "https://")):
            failures.append(f"{variable} holds no http(s) address, so {row['run_id']} raised no alert.")
            continue
        body = json.dumps({"text": " ".join(texts), **row}).encode()
        try:
            request = urllib.request.Request(address, body, {"Content-Type": "application/json"})
            urllib.request.urlopen(request, timeout=_WEBHOOK_TIMEOUT_S).close()
        except (OSError, ValueError, HTTPException) as error:
            failures.append(f"The alert for {row['run_id']} was not delivered: {type(error).__name__}.")
        else:
            ws.store.commit(Write(ALERTS, ALERTS.of([row | {"sent_at": utc_now()}])))
    return failures
