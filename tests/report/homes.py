"""Small homes written straight to the store, holding a suite of a user's own, and a reader for pages."""

import base64
import gzip
import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from explain_eval.scoring.statistics.intervals import share
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables import calls, results, sets
from explain_eval.warehouse.views import prepare

HOSTILE = "</script><script>window.pwned=1</script><img src=x onerror=window.pwned=1>'\"<!--"
SUITE = "invoices"
TODAY, BEFORE = "aaaaaaaaaaaa", "bbbbbbbbbbbb"
# The receipt is one character to Python and two to JavaScript.
OPENING = "🧾 You owe $"


@dataclass
class Home:
    """Collects rows, then `save`s them. Case n of a set has a total of 100 + n."""

    cases: int = 6
    rows: dict = field(default_factory=lambda: defaultdict(list))
    runs: int = 0

    def add(self, table, **row):
        self.rows[table].append(row)

    def add_set(self, set_hash=TODAY, prompt="Explain the invoice."):
        key = {"suite": SUITE, "set_hash": set_hash}
        self.add(
            sets.SETS,
            **key,
            snapshots_hash="s",
            cases=self.cases,
            system_prompt=prompt,
            prompt_version=prompt,
            reply_schema='{"type":"object"}',
            settings="{}",
            generated=False,
            credit=f"Ledger of {HOSTILE}",
        )
        for n in range(self.cases):
            snapshot = json.dumps({"customer": HOSTILE, "total": 100 + n})
            self.add(
                sets.SET_CASES,
                **key,
                case_id=f"I{n}",
                position=n,
                edge=False,
                labels={},
                snapshot=snapshot,
                user_prompt=snapshot,
                prompt_hash=set_hash,
            )
        if set_hash == TODAY:
            self.add(sets.CURRENT_SETS, **key)
        return self

    def add_run(self, model, verdicts, set_hash=TODAY):
        """`verdicts` has a letter for each case: p passes, f fails, j is not JSON, e met an error."""
        self.runs += 1
        run_id, started_at = f"run-{self.runs}", datetime(2026, 1, 1) + timedelta(days=self.runs)
        run = {"run_id": run_id, "series_id": run_id, "suite": SUITE, "model": model, "set_hash": set_hash}
        self.add(
            calls.RUNS,
            **run,
            rule_written=model == "template",
            origin="manual",
            repeats=1,
            started_at=started_at,
        )
        for n, verdict in enumerate(verdicts):
            reply = run | {"case_id": f"I{n}", "repeat": 1, "call_id": f"{run_id}-{n}"}
            self._add_reply(reply | {"started_at": started_at, "prompt_hash": set_hash}, 100 + n, verdict)
        passed, graded = verdicts.count("p"), len(verdicts) - verdicts.count("e")
        rate = share(passed, graded)
        figures = {"graded": graded, "passed": passed, "pass_rate": rate.estimate}
        figures |= {"ci_low": rate.low, "ci_high": rate.high}
        self.add(results.RUN_STATISTICS, run_id=run_id, **figures)
        self.add(results.BREAKDOWNS, **run, dimension="check", value="grounded", **figures)
        return run_id

    def _add_reply(self, reply, total, verdict):
        call = reply | {"request_hash": "r", "input_tokens": 10, "output_tokens": 5, "cost_usd": 0.01}
        if verdict == "e":
            self.add(calls.CALLS, **call, outcome="quota", answered=False, error=f"No credit {HOSTILE}")
            return
        stated = total if verdict == "p" else 999
        raw = HOSTILE if verdict == "j" else json.dumps({"summary": f"{OPENING}{stated}. {HOSTILE}"})
        outcome = "bad_json" if verdict == "j" else "ok"
        self.add(calls.CALLS, **call, outcome=outcome, answered=True, raw_reply=raw)
        start, end = len(OPENING) - 1, len(OPENING) + 3
        checks, claims, finding = {
            "p": (("pass", "pass"), [[start, end, "supported"]], None),
            "f": (
                ("pass", "fail"),
                [[start, end, "ungrounded"]],
                ("grounded", "invented_number", "summary", start, end, "$999", f"The total is ${total}."),
            ),
            "j": (("fail", "n/a"), [], ("valid_reply", "bad_json", "", 0, 0, "", "A reply must be JSON.")),
        }[verdict]
        self.add(
            results.SCORES,
            **reply,
            passed=verdict == "p",
            outcome=outcome,
            checks=dict(zip(("valid_reply", "grounded"), checks, strict=True)),
            claims=json.dumps({"summary": claims}),
            scorer_version="v1",
        )
        if finding:
            columns = ("check_name", "kind", "field", "span_start", "span_end", "claimed", "truth")
            self.add(results.FINDINGS, **reply, **dict(zip(columns, finding, strict=True)))

    def save(self, path):
        store = Store(path)
        prepare(store)
        store.commit(*(Write(table, table.of(rows)) for table, rows in self.rows.items()))
        return path


def two_models(path):
    """`run-1` and `run-2`, which disagree on cases I1, I2 and I4."""
    home = Home().add_set()
    home.add_run("openai:small", "ppfpjf")
    home.add_run(f"openai:{HOSTILE}", "pfpppf")
    pair = {"run_a": "run-1", "run_b": "run-2", "cases": 6, "only_a": 1, "only_b": 2}
    figures = {"difference": -1 / 6, "ci_low": -0.56, "ci_high": 0.32, "p_value": 1, "p_holm": 1}
    home.add(results.COMPARISONS, suite=SUITE, set_hash=TODAY, **pair, **figures)
    return home.save(path)


def unpacked(page, name):
    [content] = re.findall(f'id="pack-{name}">([^<]*)<', page)
    return json.loads(gzip.decompress(base64.b64decode(content)))


def visible_text(page):
    return " ".join(re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", " ", page).split())
