"""A real store and its views, filled with runs whose verdicts a test chooses."""

from datetime import datetime, timedelta
from itertools import count

from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.calls import CALLS, RUNS
from explain_eval.warehouse.tables.results import BASELINE_PINS, RUN_STATISTICS, SCORES
from explain_eval.warehouse.tables.sets import CURRENT_SETS, SET_CASES, SETS

CASES, EDGE_CASES = 24, 6


class ScoredHome:
    def __init__(self, path):
        self.path = path
        self.current, self.sizes = {}, {}
        self._numbers = count(1)

    def use_set(self, suite="dispatch", snapshots="days", prompt="plain", settings="{}", cases=CASES):
        """Make a set the suite's current one. Its last six cases are edge cases."""
        key = {
            "suite": suite,
            "set_hash": f"{snapshots}-{prompt}-{len(settings)}" + f"-{cases}" * (cases != CASES),
        }
        self.current[suite], self.sizes[suite] = key, cases
        parts = {"snapshots_hash": f"{snapshots}{cases}", "prompt_version": prompt, "settings": settings}
        wording = {"system_prompt": prompt, "reply_schema": '{"type": "object", "properties": {}}'}
        self._add(SETS, [key | parts | wording | {"cases": cases, "generated": True}])
        rows = [
            {"case_id": f"c{n}", "position": n, "edge": n >= cases - EDGE_CASES, "user_prompt": "word " * 400}
            | {"snapshot": f'["{snapshots}", {n}]'}
            for n in range(cases)
        ]
        self._add(SET_CASES, [key | case for case in rows])
        self._add(CURRENT_SETS, list(self.current.values()), whole=True)

    def run(
        self,
        model,
        failing=(),
        *,
        suite="dispatch",
        repeats=1,
        flipping=(),
        errors=(),
        scorer="v1",
        origin="manual",
        outcome="ok",
        error="server",
        answered_by=None,
    ):
        """Add a run. `flipping` cases fail their first repeat alone; `errors` are never answered."""
        if suite not in self.current:
            self.use_set(suite)
        number, started_at = self._next_time()
        run = self.current[suite] | {"run_id": f"{suite}-{number}", "model": model}
        rule_written = model.startswith("template")
        self._add(
            RUNS,
            [
                run
                | {
                    "repeats": repeats,
                    "started_at": started_at,
                    "rule_written": rule_written,
                    "origin": origin,
                    "launch": f"launch-{number}",
                }
            ],
        )
        scores = [
            run
            | {"case_id": f"c{n}", "repeat": k, "passed": n not in failing and (k > 1 or n not in flipping)}
            for n in range(self.sizes[suite])
            for k in range(1, repeats + 1)
            if n not in errors
        ]
        for score in scores:
            checks = [("grounded", "pass" if score["passed"] else "fail")]
            score |= {"outcome": "ok" if score["passed"] else outcome, "checks": checks}
        self._add(SCORES, scores)
        self._add(CALLS, [run | {"case_id": f"c{n}", "outcome": error, "answered": False} for n in errors])
        spending = {} if rule_written else {"cost_per_reply_usd": 0.002, "latency_median_ms": 1250.0}
        self._add(
            RUN_STATISTICS,
            [
                run
                | spending
                | {
                    "graded": len(scores),
                    "passed": sum(score["passed"] for score in scores),
                    "scorer_version": scorer,
                    "answered_by": answered_by,
                }
            ],
        )
        return run["run_id"]

    def pin(self, run_id):
        self._add(BASELINE_PINS, [{"run_id": run_id, "pinned_at": self._next_time()[1]}])

    def _next_time(self):
        number = next(self._numbers)
        return number, datetime(2026, 1, 1) + timedelta(hours=number)

    def _add(self, table, rows, whole=False):
        blank = dict.fromkeys(table.schema.names)
        Store(self.path).commit(Write(table, table.of([blank | row for row in rows]), whole=whole))
