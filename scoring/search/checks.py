"""How a search reply is judged."""

from collections.abc import Iterator

from explain_eval.scoring.search.facts import Facts
from explain_eval.scoring.search.passage import Checked, Passage
from explain_eval.scoring.suite import Claim, Finding, Judgement, Reply, Snapshot

CHECKS = ("totals", "steps_cited", "actions", "grounded", "attributed")
TOTALS = ("comparisons", "pruned", "businesses_found", "max_depth")
# About fifty times what the prompt asks for. Prose that is not read cannot be called grounded.
MAX_PROSE_CHARACTERS = 50_000


def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
    facts = Facts(snapshot)
    checked = [*_check_fields(reply, facts), *_check_prose(reply, facts)]
    findings = [finding for _, finding in checked if finding]
    if not reply["key_steps"]:
        findings.append(Finding("steps_cited", "no_step", "key_steps", 0, 0, "", "a step must be cited"))
    has_actions = any(facts.step(cited["step"]) for cited in reply["key_steps"])
    return Judgement(findings, [claim for claim, _ in checked], frozenset(() if has_actions else ["actions"]))


def _check_fields(reply: Reply, facts: Facts) -> Iterator[Checked]:
    for name in TOTALS:
        yield _compare("totals", "wrong_count", name, reply[name], facts.totals[name])
    sent = f"steps 1 to {len(facts.rows)} were sent"
    for index, cited in enumerate(reply["key_steps"]):
        path, step = f"key_steps.{index}", facts.step(cited["step"])
        yield _compare(
            "steps_cited", "step_not_sent", f"{path}.step", cited["step"], step.step if step else sent
        )
        if step:
            yield _compare("actions", "wrong_action", f"{path}.action", cited["action"], step.action)


def _check_prose(reply: Reply, facts: Facts) -> Iterator[Checked]:
    cited = reply["key_steps"]
    characters = len(reply["summary"]) + sum(len(step["why"]) for step in cited)
    if characters > MAX_PROSE_CHARACTERS:
        limit = f"at most {MAX_PROSE_CHARACTERS:,} are read"
        yield _compare("grounded", "too_long", "summary", f"{characters:,} characters of prose", limit)
        return
    yield from Passage("summary", reply["summary"], facts).read()
    for index, step in enumerate(cited):
        yield from Passage(f"key_steps.{index}.why", step["why"], facts, facts.step(step["step"])).read()


def _compare(check: str, kind: str, field: str, claimed: object, truth: object) -> Checked:
    end = len(str(claimed))
    if claimed == truth:
        return Claim(field, 0, end, "supported"), None
    return Claim(field, 0, end, "contradicted"), Finding(check, kind, field, 0, end, str(claimed), str(truth))
