"""The mistakes planted in the search template, to show that each check catches its own and no other."""

import math

from explain_eval.scoring.search.snapshot import Search, Step
from explain_eval.scoring.search.template import plain
from explain_eval.scoring.suite import Fault, Reply, Snapshot


def _one_comparison_too_many(reply: Reply, snapshot: Snapshot) -> Reply:
    return {**reply, "comparisons": reply["comparisons"] + 1}


def _no_step_cited(reply: Reply, snapshot: Snapshot) -> Reply:
    return {**reply, "key_steps": []}


def _unsent_step_cited(reply: Reply, snapshot: Snapshot) -> Reply:
    unsent = {"step": snapshot["trace"]["steps_sent"] + 1, "action": "visit", "why": "The search moves on."}
    return {**reply, "key_steps": [*reply["key_steps"], unsent]}


def _action_reversed(reply: Reply, snapshot: Snapshot) -> Reply:
    *others, last = reply["key_steps"]
    return {
        **reply,
        "key_steps": [*others, {**last, "action": "prune" if last["action"] == "visit" else "visit"}],
    }


def _invented_distance(reply: Reply, snapshot: Snapshot) -> Reply:
    farthest = max(Step(*row).distance for row in snapshot["trace"]["rows"]) or 1.0
    # An irrational multiple, to more digits than any distance sent, equals no figure of the snapshot.
    invented = plain(float(f"{farthest * math.e:.7g}"))
    return {**reply, "summary": f"{reply['summary']} The busiest corner is {invented} away."}


def _prunes_told_as_visits(reply: Reply, snapshot: Snapshot) -> Reply | None:
    search = Search(snapshot)
    visits, prunes = search.totals["comparisons"], search.totals["pruned"]
    # A count within rounding of the truth is no fault.
    if prunes > 0.9 * visits:
        return None
    return {**reply, "summary": f"{reply['summary']}\nComparisons: {prunes}"}


FAULTS = (
    Fault("one comparison too many", ("totals",), _one_comparison_too_many),
    Fault("no step cited", ("steps_cited",), _no_step_cited),
    Fault("a step cited that was not sent", ("steps_cited",), _unsent_step_cited),
    Fault("an action reversed", ("actions",), _action_reversed),
    Fault("an invented distance", ("grounded",), _invented_distance),
    Fault("prunes told as visits", ("attributed",), _prunes_told_as_visits),
)
