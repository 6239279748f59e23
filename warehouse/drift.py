"""Scheduled reference runs against their model's baseline, to show a model that changed behind its name.

The history is worked out afresh from the runs and the pins, so the order in which runs end cannot change it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from explain_eval.scoring.statistics.nightly import FIRST_LEVEL, Watch
from explain_eval.scoring.statistics.paired import Difference
from explain_eval.scoring.statistics.wording import compared_on, p_text, points
from explain_eval.warehouse.baselines import Pin, read_pins
from explain_eval.warehouse.choosing import Run, read_runs
from explain_eval.warehouse.comparing import Verdicts
from explain_eval.warehouse.figures import Row, difference_columns
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import REFERENCE_HISTORY
from explain_eval.warehouse.views import snapshot

# An alert that was not delivered is tried again for this many runs of its model, or while its drop is open.
ALERT_RUNS = 7


@dataclass(frozen=True)
class Night:
    """A judged run: its row of reference_history, and what is new in it that people should hear of."""

    run: Run
    row: Row
    news: list[str]


@dataclass
class History:
    """One model's judged runs on a suite, oldest first. `open_drop` is the night on which a drop began."""

    nights: list[Night] = field(default_factory=list)
    open_drop: Night | None = None

    @property
    def alerts(self) -> list[Night]:
        recent = self.nights[-ALERT_RUNS:]
        return [night for night in self.nights if night.news and (night is self.open_drop or night in recent)]

    def drop_problems(self) -> Iterator[str]:
        if self.open_drop:
            last = next(night for night in reversed(self.nights) if night.row["status"] == "drop")
            accept = f"To accept it: `explain-eval baseline {last.run.run_id}`."
            yield f"{_whose(last.run)}: {last.row['reason']} {accept}"

    def change_problems(self) -> Iterator[str]:
        last = next((night for night in reversed(self.nights) if night.row["answered_by"]), None)
        if last and last.row["model_changed"]:
            yield _change_text(last.run, last.row)


def update_history(
    store: Store, suite: str, under_way: Collection[tuple[str, str | None]] = ()
) -> dict[str, History]:
    """Judge and store each model's reference runs.

    `under_way` holds launches, each with a model or None for all, whose unfinished runs may yet be finished.
    """
    with store.lock("history"), snapshot(store.home) as connection:
        launches = dict(connection.execute("SELECT run_id, launch FROM stored.runs").fetchall())
        answered_by = dict(connection.execute("SELECT run_id, answered_by FROM runs").fetchall())
        verdicts, pins = Verdicts(connection), read_pins(connection)
        runs = [run for run in read_runs(connection) if run.suite == suite]
        ended = [
            run
            for run in runs
            if run.complete
            or all((launches[run.run_id], model) not in under_way for model in (run.model, None))
        ]
        histories = {
            model: _Replay(verdicts, answered_by).through([run for run in ended if run.model == model], pins)
            for model in sorted({run.model for run in ended if run.origin == "reference"})
        }
        rows = REFERENCE_HISTORY.of(night.row for history in histories.values() for night in history.nights)
        where = {"run_id": [run.run_id for run in runs]}
        if not rows.equals(store.read(REFERENCE_HISTORY, **where)):
            store.commit(Write(REFERENCE_HISTORY, rows, where))
    return histories


class _Replay:
    def __init__(self, verdicts: Verdicts, answered_by: dict[str, str | None]) -> None:
        self._verdicts = verdicts
        self._answered_by = answered_by
        self._history = History()
        self._baseline: Run | None = None
        self._watch = Watch({})
        self._last_answered_by: str | None = None

    def through(self, runs: Sequence[Run], pins: Sequence[Pin]) -> History:
        by_id = {run.run_id: run for run in runs}
        events = [(run.started_at, False, run.run_id) for run in runs if run.origin == "reference"]
        events += [
            (when, True, run_id) for run_id, when in pins if run_id in by_id and by_id[run_id].complete
        ]
        self._verdicts.load(*(run_id for _, _, run_id in events))
        for _, pinned, run_id in sorted(events):
            (self._pin if pinned else self._night)(by_id[run_id])
        return self._history

    def _pin(self, run: Run) -> None:
        self._hold_to(run)
        self._last_answered_by = self._last_answered_by or self._answered_by[run.run_id]
        # Pinning a run from before a drop does not accept the drop.
        if self._history.open_drop and run.started_at >= self._history.open_drop.run.started_at:
            self._history.open_drop = None

    def _hold_to(self, run: Run) -> None:
        self._baseline, self._watch = run, Watch(self._verdicts.counts(run.run_id))

    def _night(self, run: Run) -> None:
        now, before = self._answered_by[run.run_id], self._last_answered_by
        self._last_answered_by = now or before
        changed = bool(now and before and now != before)
        row = {
            "run_id": run.run_id,
            "answered_by": now,
            "previously_answered_by": before,
            "model_changed": changed,
        }
        row |= self._judge(run)
        opens = row["status"] == "drop" and not self._history.open_drop
        news = [f"{_whose(run)}: {row['reason']}"] * (opens or row["status"] == "incomplete")
        night = Night(run, row, news + [_change_text(run, row)] * changed)
        self._history.nights.append(night)
        if opens or row["status"] == "steady":
            self._history.open_drop = night if opens else None

    def _judge(self, run: Run) -> Row:
        baseline = self._baseline
        unjudged = {"status": "incomplete", "reason": "Some cases were not graded, so it was not judged."}
        if baseline is None:
            if not run.complete:
                return unjudged
            self._hold_to(run)
            return {"status": "baseline", "reason": "The first complete reference run."}
        if run.reader_id != baseline.reader_id:
            if not run.complete:
                return unjudged
            self._hold_to(run)
            return {"status": "baseline", "reason": f"The first complete reference run read by {run.reader}."}
        test = self._verdicts.difference(run.run_id, baseline.run_id)
        row = difference_columns(test) | {"baseline_run_id": baseline.run_id}
        if not run.complete:
            return row | unjudged
        result = self._watch.judge(self._verdicts.counts(run.run_id))
        alarm, reason = result.alarm, result.reason
        if not (test.paired or alarm):
            alarm = test.ahead == "b" and test.p_value <= FIRST_LEVEL
            reason = f"{'Significant drop' if alarm else 'No drop shown'}: {_gap(test)}."
        if not alarm and (drop := self._history.open_drop) and not _recovered(test, drop):
            alarm, reason = True, f"Not recovered from the drop in {drop.run.run_id}: {_gap(test)}."
        if alarm:
            return row | {"status": "drop", "reason": reason}
        self._watch.trust_last()
        if _outgrown(baseline, run, test.cases):
            self._hold_to(run)
            reason += " Its set is new, so later runs are held to this one."
        return row | {"status": "steady", "reason": reason}


def _recovered(test: Difference, drop: Night) -> bool:
    """A quiet night is not enough: the alarm needs far more evidence than it takes to doubt a recovery."""
    return test.ahead != "b" and (test.difference or 0) >= drop.row["difference"] / 2


def _outgrown(baseline: Run, run: Run, shared: int) -> bool:
    """A baseline outlasts small changes of data, or a set that changes daily would hide a slow decline."""
    asked = {(each.prompt_version, each.reply_schema, each.settings) for each in (baseline, run)}
    return len(asked) > 1 or 2 * shared < run.cases


def _gap(test: Difference) -> str:
    cases = compared_on(test.cases, test.paired)
    return f"{points(test.difference or 0)} points from the baseline {cases} (p {p_text(test.p_value)})"


def _whose(run: Run) -> str:
    return f"{run.model} on {run.suite}"


def _change_text(run: Run, row: Row) -> str:
    return (
        f"{_whose(run)} was answered by {row['answered_by']}, and before by {row['previously_answered_by']}."
    )
