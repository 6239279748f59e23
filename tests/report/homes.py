"""Small homes written straight to the store, holding a suite of a user's own, and a reader for pages."""

import base64
import gzip
import json
import re
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from explain_eval.report.reviews import Review, record_review
from explain_eval.scoring.replies import texts_of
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

    def add_set(
        self, set_hash=TODAY, prompt="Explain the invoice.", snapshot=None, schema='{"type":"object"}'
    ):
        key = {"suite": SUITE, "set_hash": set_hash}
        self.add(
            sets.SETS,
            **key,
            snapshots_hash="s",
            cases=self.cases,
            system_prompt=prompt,
            prompt_version=prompt,
            reply_schema=schema,
            settings="{}",
            generated=False,
            credit=f"Ledger of {HOSTILE}",
        )
        for n in range(self.cases):
            data = snapshot or json.dumps(
                {"customer": HOSTILE, "total": 100 + n, "due": f"2026-03-{n % 28 + 1:02}"}
            )
            self.add(
                sets.SET_CASES,
                **key,
                case_id=f"I{n}",
                position=n,
                edge=False,
                labels={},
                snapshot=data,
                user_prompt=data,
                prompt_hash=set_hash,
            )
        if set_hash == TODAY:
            self.add(sets.CURRENT_SETS, **key)
        return self

    def add_run(self, model, verdicts, set_hash=TODAY):
        """`verdicts` has a letter for each case: p passes, f fails, j is not JSON, e met an error.

        A space begins the next repeat.
        """
        self.runs += 1
        run_id, started_at = f"run-{self.runs}", datetime(2026, 1, 1) + timedelta(days=self.runs)
        run = {"run_id": run_id, "series_id": run_id, "suite": SUITE, "model": model, "set_hash": set_hash}
        self.add(
            calls.RUNS,
            **run,
            rule_written=model == "template",
            origin="manual",
            repeats=len(verdicts.split()),
            started_at=started_at,
        )
        run |= {"started_at": started_at, "prompt_hash": set_hash}
        for repeat, letters in enumerate(verdicts.split()):
            for n, verdict in enumerate(letters):
                call_id = f"{run_id}-{n + repeat * self.cases}"
                self._add_reply(
                    run | {"case_id": f"I{n}", "repeat": repeat + 1, "call_id": call_id}, 100 + n, verdict
                )
        passed, graded = verdicts.count("p"), sum(map(verdicts.count, "pfj"))
        rate = share(passed, graded)
        figures = {"graded": graded, "passed": passed, "pass_rate": rate.estimate}
        figures |= {"ci_low": rate.low, "ci_high": rate.high}
        self.add(results.RUN_STATISTICS, run_id=run_id, cost_per_reply_usd=0.01, **figures)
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


def one_reply(path, raw, claims=(), findings=(), snapshot="{}", schema="null"):
    """A home whose only reply is `raw`. A claim or finding is a field and the words in it, then the rest."""
    home = Home(cases=1).add_set(snapshot=snapshot, schema=schema)
    home.add_run("openai:small", "p")
    home.rows[calls.CALLS][0]["raw_reply"] = raw
    [score] = home.rows[results.SCORES]
    texts = {"": raw} if schema == "null" else dict(texts_of(json.loads(raw)))

    def span(name, quote):
        return [start := texts[name].rindex(quote), start + len(quote)]

    by_field = defaultdict(list)
    for name, quote, *rest in claims:
        by_field[name].append([*span(name, quote), *rest])
    score |= {"claims": json.dumps(by_field), "passed": not findings}
    for name, quote, truth in findings:
        start, end = span(name, quote)
        found = {"check_name": "grounded", "kind": "wrong_value", "claimed": quote, "truth": truth}
        home.add(results.FINDINGS, **score, **found, field=name, span_start=start, span_end=end)
    return home.save(path)


def review(home, call, passed, reviewer="ada", run="run-1", **rest):
    asked = {"review_id": uuid.uuid4().hex, "run_id": run, "call_id": f"{run}-{call}", "reviewer": reviewer}
    record_review(home, Review(**asked | rest, passed=passed))


def unpacked(page, name):
    [content] = re.findall(f'id="pack-{name}">([^<]*)<', page)
    return json.loads(gzip.decompress(base64.b64decode(content)))


def visible_text(page):
    return " ".join(re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", " ", page).split())
