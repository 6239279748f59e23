"""A correct search reply, written by rule from the snapshot."""

from decimal import Decimal

from explain_eval.scoring.search.checks import TOTALS
from explain_eval.scoring.search.snapshot import Search, Step
from explain_eval.scoring.suite import Reply, Snapshot


def write_reply(snapshot: Snapshot) -> Reply:
    search = Search(snapshot)
    return {
        "summary": f"{_answer(search)} {_effort(search)}",
        **{name: search.totals[name] for name in TOTALS},
        "key_steps": [
            {"step": step.step, "action": step.action, "why": _why(step)} for step in _key_steps(search)
        ],
    }


def _effort(search: Search) -> str:
    nodes = _counted(search.tree["nodes"], "node", "nodes")
    return (
        f"It visited {search.totals['comparisons']:,} of the tree's {nodes}, "
        f"pruned {_counted(search.totals['pruned'], 'branch', 'branches')} "
        f"and reached depth {search.totals['max_depth']:,}."
    )


def plain(value: float) -> str:
    """Every digit, and no exponent."""
    return f"{Decimal(repr(value)):f}"


def _answer(search: Search) -> str:
    found = _counted(search.totals["businesses_found"], "business", "businesses")
    if "radius" in search.query:
        return f"The search found {found} within a radius of {plain(search.query['radius'])}."
    return f"The search found {found}. The nearest location is {plain(search.nearest['distance'])} away."


def _key_steps(search: Search) -> list[Step]:
    """The root, the last step that kept a node, and the first prune."""
    steps = [Step(*row) for row in search.rows]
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
