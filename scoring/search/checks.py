"""How a search reply is judged."""

from collections.abc import Iterator

from scoring.search.facts import Facts
from scoring.search.prose import Prose
from scoring.suite import Finding, Judgement, Reply, Snapshot

CHECKS = ("totals", "steps_cited", "actions", "grounded", "attributed")
TOTALS = ("comparisons", "pruned", "businesses_found", "max_depth")


def judge(reply: Reply, snapshot: Snapshot) -> Judgement:
    facts = Facts(snapshot)
    texts = [Prose("summary", reply["summary"], facts)]
    texts += [
        Prose(f"key_steps.{index}.why", cited["why"], facts, facts.step(cited["step"]))
        for index, cited in enumerate(reply["key_steps"])
    ]
    read = [result for text in texts for result in text.read()]
    findings = [*_wrong_totals(reply, facts), *_wrong_citations(reply, facts)]
    findings += [finding for _, finding in read if finding]
    cites_a_sent_step = any(facts.step(cited["step"]) for cited in reply["key_steps"])
    return Judgement(
        findings, [claim for claim, _ in read], frozenset(() if cites_a_sent_step else ["actions"])
    )


def _wrong_totals(reply: Reply, facts: Facts) -> Iterator[Finding]:
    for name in TOTALS:
        if reply[name] != facts.totals[name]:
            yield _finding("totals", "wrong_count", name, reply[name], facts.totals[name])


def _wrong_citations(reply: Reply, facts: Facts) -> Iterator[Finding]:
    sent = f"steps 1 to {len(facts.rows)} were sent"
    if not reply["key_steps"]:
        yield _finding("steps_cited", "no_step", "key_steps", "", sent)
    for index, cited in enumerate(reply["key_steps"]):
        step = facts.step(cited["step"])
        if step is None:
            yield _finding("steps_cited", "step_not_sent", f"key_steps.{index}.step", cited["step"], sent)
        elif step.action != cited["action"]:
            yield _finding(
                "actions", "wrong_action", f"key_steps.{index}.action", cited["action"], step.action
            )


def _finding(check: str, kind: str, field: str, claimed: object, truth: object) -> Finding:
    return Finding(check, kind, field, 0, len(str(claimed)), str(claimed), str(truth))
