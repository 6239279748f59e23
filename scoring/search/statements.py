"""Claims that have no figure of their own, such as "the gap is smaller than the bound"."""

from explain_eval.scoring.reading.prose import LEFT, RIGHT, Prose
from explain_eval.scoring.reading.vocabulary import has
from explain_eval.scoring.search.facts import Facts, Step

_DOUBTS = "not would contrast elsewhere denial rule"


def objection(prose: Prose, at: int, role: str, facts: Facts, step: Step | None) -> str:
    """What is true, if the words around `at` deny it beyond doubt. `step` is the one that they explain."""
    sentence = prose.sentence_tags(at)
    if role == "nothing_is_pruned":
        is_wrong = facts.totals["pruned"] and not step and not has(sentence, "part would elsewhere")
        return f"pruned: {facts.totals['pruned']:,}" if is_wrong else ""
    # What follows from a statement ("so nothing there can be closer") casts no doubt on it.
    if has(prose.gather(at, LEFT) | prose.gather(at, RIGHT, stops="comma"), _DOUBTS):
        return ""
    if prose.is_question(at):
        return ""
    if role in ("trace_is_cut", "trace_is_whole"):
        sent, steps = len(facts.rows), facts.totals["steps"]
        is_wrong = (role == "trace_is_cut") != (sent < steps)
        return f"{sent:,} of the {steps:,} steps were sent" if is_wrong else ""
    if not step or has(sentence, "step steps"):
        return ""
    if role == "splits_on":
        return _about_the_axis(prose, step)
    if step.action == "prune":
        return "the gap exceeds the bound" if role == "gap_is_within_bound" else ""
    return _about_a_visit(prose, role, step, by_radius="radius" in facts.query)


def _about_the_axis(prose: Prose, step: Step) -> str:
    named = {prose.text[slice(*prose.spans[at])] for at in prose.having("axis")}
    # The split that led to a visit was the parent's.
    may_be_another = step.action == "visit" and (step.depth > 0 or prose.having("kin"))
    return "" if step.axis in named or may_be_another else f"the node splits on {step.axis}"


def _about_a_visit(prose: Prose, role: str, step: Step, by_radius: bool) -> str:
    if not by_radius:
        return "the node is no new best" if role == "is_new_best" and not step.kept else ""
    # A node can be on one side of the radius while its child, or its splitting line, is on the other.
    if prose.having("kin gap line") or (prose.having("inside") and prose.having("outside")):
        return ""
    if role == ("is_out_of_range" if step.kept else "is_in_range"):
        return f"the node is {'inside' if step.kept else 'outside'} the radius"
    return ""
