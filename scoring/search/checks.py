"""How a search reply is judged."""

from collections.abc import Iterator

from explain_eval.scoring.search.prose import prose_of
from explain_eval.scoring.search.snapshot import Search
from explain_eval.scoring.suite import Claim, Finding, Judgement, Reply, Snapshot

CHECKS = ("totals", "steps_cited", "actions", "grounded", "attributed")
TOTALS = ("comparisons", "pruned", "businesses_found", "max_depth")

Checked = tuple[Claim, Finding | None]


def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
    search = Search(snapshot)
    checked, prose = list(_check_fields(reply, search)), prose_of(reply, snapshot).judgement()
    findings = [*(finding for _, finding in checked if finding), *prose.findings]
    if not reply["key_steps"]:
        findings.append(Finding("steps_cited", "no_step", "key_steps", 0, 0, "", "a step must be cited"))
    has_actions = any(search.step(cited["step"]) for cited in reply["key_steps"])
    claims = [*(claim for claim, _ in checked), *prose.claims]
    return Judgement(findings, claims, frozenset(() if has_actions else ["actions"]))


def _check_fields(reply: Reply, search: Search) -> Iterator[Checked]:
    for name in TOTALS:
        yield _compare("totals", "wrong_count", name, reply[name], search.totals[name], f"totals.{name}")
    sent = f"steps 1 to {len(search.rows)} were sent"
    for index, cited in enumerate(reply["key_steps"]):
        field, step = f"key_steps.{index}", search.step(cited["step"])
        row = f"trace.rows.{step.step - 1}" if step else "trace.steps_sent"
        yield _compare(
            "steps_cited", "step_not_sent", f"{field}.step", cited["step"], step.step if step else sent, row
        )
        if step:
            yield _compare("actions", "wrong_action", f"{field}.action", cited["action"], step.action, row)


def _compare(check: str, kind: str, field: str, claimed: object, truth: object, path: str) -> Checked:
    claim = Claim(field, 0, len(str(claimed)), "supported", (path,), str(truth))
    if claimed == truth:
        return claim, None
    finding = Finding(check, kind, field, 0, claim.end, str(claimed), claim.truth, path)
    return claim._replace(status="contradicted"), finding
