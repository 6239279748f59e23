"""A real store and its views, filled with runs whose verdicts a test chooses."""

from datetime import datetime, timedelta
from itertools import count

from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, RUNS
from explain_eval.warehouse.tables.results import RUN_STATISTICS, SCORES
from explain_eval.warehouse.tables.sets import CURRENT_SETS, SET_CASES, SETS

CASES, EDGE_CASES = 24, 6


class ScoredHome:
    def __init__(self, path):
        self.path = path
        self.current = {}
        self._numbers = count(1)

    def use_set(self, suite="dispatch", snapshots="days", prompt="plain", settings="{}"):
        """Make a set the suite's current one. Its last six cases are edge cases."""
        key = {"suite": suite, "set_hash": f"{snapshots}-{prompt}-{len(settings)}"}
        self.current[suite] = key
        parts = {"snapshots_hash": snapshots, "prompt_version": prompt, "settings": settings}
        wording = {"system_prompt": prompt, "reply_schema": '{"type": "object", "properties": {}}'}
        self._add(SETS, [key | parts | wording | {"cases": CASES, "generated": True}])
        cases = [
            {"case_id": f"c{n}", "position": n, "edge": n >= CASES - EDGE_CASES, "user_prompt": "word " * 400}
            for n in range(CASES)
        ]
        self._add(SET_CASES, [key | case for case in cases])
        self._add(CURRENT_SETS, list(self.current.values()), whole=True)

    def run(self, model, failing=(), *, suite="dispatch", repeats=1, flipping=(), errors=(), scorer="v1"):
        """Add a run. `flipping` cases fail their first repeat alone; `errors` are never answered."""
        if suite not in self.current:
            self.use_set(suite)
        number = next(self._numbers)
        run = self.current[suite] | {"run_id": f"{suite}-{number}", "model": model}
        started_at = datetime(2026, 1, 1) + timedelta(hours=number)
        rule_written = model.startswith("template")
        self._add(RUNS, [run | {"repeats": repeats, "started_at": started_at, "rule_written": rule_written}])
        scores = [
            run
            | {"case_id": f"c{n}", "repeat": k, "passed": n not in failing and (k > 1 or n not in flipping)}
            for n in range(CASES)
            for k in range(1, repeats + 1)
            if n not in errors
        ]
        self._add(SCORES, scores)
        self._add(CALLS, [run | {"case_id": f"c{n}", "outcome": "server", "answered": False} for n in errors])
        spending = {} if rule_written else {"cost_per_reply_usd": 0.002, "latency_median_ms": 1250.0}
        self._add(RUN_STATISTICS, [run | spending | {"graded": len(scores), "scorer_version": scorer}])
        return run["run_id"]

    def _add(self, table, rows, whole=False):
        blank = dict.fromkeys(table.schema.names)
        Store(self.path).commit(Write(table, table.of([blank | row for row in rows]), whole=whole))
