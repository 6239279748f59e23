"""A correct search reply, written by rule from the snapshot."""

from decimal import Decimal

from explain_eval.scoring.search.checks import TOTALS
from explain_eval.scoring.search.facts import Facts, Step
from explain_eval.scoring.suite import Reply, Snapshot


def write_reply(snapshot: Snapshot) -> Reply:
    facts = Facts(snapshot)
    return {
        "summary": f"{_answer(facts)} {effort(facts.totals['comparisons'], facts)}",
        **{name: facts.totals[name] for name in TOTALS},
        "key_steps": [
            {"step": step.step, "action": step.action, "why": _why(step)} for step in _key_steps(facts)
        ],
    }


def effort(comparisons: int, facts: Facts) -> str:
    """The summary's sentence on the work done."""
    return (
        f"It visited {comparisons:,} of the tree's {_counted(facts.tree['nodes'], 'node', 'nodes')}, "
        f"pruned {_counted(facts.totals['pruned'], 'branch', 'branches')} "
        f"and reached depth {facts.totals['max_depth']:,}."
    )


def plain(value: float) -> str:
    """Every digit, and no exponent."""
    return f"{Decimal(repr(value)):f}"


def _answer(facts: Facts) -> str:
    found = _counted(facts.totals["businesses_found"], "business", "businesses")
    if "radius" in facts.query:
        return f"The search found {found} within a radius of {plain(facts.query['radius'])}."
    return f"The search found {found}. The nearest location is {plain(facts.nearest['distance'])} away."


def _key_steps(facts: Facts) -> list[Step]:
    """The root, the last step that kept a node, and the first prune."""
    steps = [Step(*row) for row in facts.rows]
    kept = [step for step in steps if step.kept]
    pruned = [step for step in steps if step.action == "prune"]
    return sorted({steps[0], *kept[-1:], *pruned[:1]})


def _why(step: Step) -> str:
    if step.action == "prune":
        return (
            f"The gap of {plain(step.distance)} along {step.axis} exceeds the bound of {plain(step.bound)}, "
            "so the far child is dropped."
        )
    where = f"The node at depth {step.depth} is {plain(step.distance)} away"
    if step.kept:
        return f"{where} and is kept, with {_counted(step.kept, 'business', 'businesses')}."
    return f"{where}, too far to keep."


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
