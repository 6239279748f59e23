"""Each day of a suite's imported runs, judged against their first days."""

import datetime as dt
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from explain_eval.scoring.statistics.daily import judge_days
from explain_eval.warehouse.choosing import query, read_runs
from explain_eval.warehouse.drift import ALERT_RUNS, Night
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.logs import LOG_HISTORY
from explain_eval.warehouse.views import snapshot


@dataclass
class Drops:
    """`open` describes each run that is down on its last day. `alerts` has the day on which a drop began."""

    open: list[str] = field(default_factory=list)
    alerts: list[Night] = field(default_factory=list)


def judge_logs(store: Store, suite: str, min_drop: float, since: dt.date | None) -> tuple[Write, Drops]:
    """Every day's row, newest first. A run with no row in the suite's last week raises no alarm."""
    with snapshot(store.home, small_rows=True) as connection:
        runs = {run.run_id: run for run in read_runs(connection)}
        counts = query(connection, "log_days", suite=suite, since=since or dt.date.min)
    recent = sorted({day for _, day, *_ in counts})[-ALERT_RUNS:]
    rows, drops = [], Drops()
    for run_id, group in groupby(counts, itemgetter(0)):
        run, days, began = runs[run_id], list(group), None
        for (_, day, *_), ruling in zip(days, judge_days([day[2:] for day in days], min_drop), strict=True):
            row = {"run_id": run_id, "suite": suite, "model": run.model, "day": day, **vars(ruling)}
            rows.append(row)
            text = f"{run.model} on {suite}, {day}: {ruling.reason}"
            if ruling.status != "drop":
                began = None
            elif began is None:
                # An alert is known by its run and its status, and a run of logs can drop more than once.
                began = Night(run, row | {"status": f"drop on {day}"}, [text])
                drops.alerts += [began] * (day in recent)
        if began and day in recent:
            drops.open.append(f"{text} To accept it, set since = {began.row['day']} under [logs.{suite}].")
            drops.alerts += [began] * (began not in drops.alerts)
    history = LOG_HISTORY.of(rows).sort_by([("day", "descending")])
    return Write(LOG_HISTORY, history, where={"suite": [suite]}), drops
