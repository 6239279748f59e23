"""What a model is told about one search: the query, the tree, the totals and the first steps."""

from typing import Any

from explain_eval.spatial.places import Places
from explain_eval.spatial.traces import Trace

TRACE_COLUMNS = ("step", "action", "depth", "axis", "x", "y", "distance", "bound", "kept")
_NAMES_SENT = 3
_NAME_CHARACTERS = 80
_DISTANCE_DIGITS = 4
_COORDINATE_DIGITS = 8


def build_snapshot(trace: Trace, places: Places) -> dict[str, Any]:
    """`places` are those that the trace's tree was built from, in the same order."""
    query, totals = trace.query, trace.totals
    return {
        **({"data": "GENERATED"} if places.generated else {}),
        "query": {
            "kind": query.kind,
            "x": query.x,
            "y": query.y,
            **({} if query.radius is None else {"radius": query.radius}),
        },
        "tree": {
            "insertion_order": query.insertion_order,
            "businesses": len(trace.tree.rows),
            "nodes": len(trace.tree.nodes),
            "deepest_level": trace.tree.height,
        },
        "totals": {
            "comparisons": int(totals["comparisons"]),
            "pruned": int(totals["pruned"]),
            "steps": len(trace.steps),
            "businesses_found": int(totals["businesses_found"]),
            "locations_found": len(trace.found_nodes()),
            "max_depth": int(totals["max_depth"]),
        },
        "nearest_found": _nearest_found(trace, places),
        "trace": {
            "steps_sent": trace.steps_sent,
            "cut": trace.steps_sent < len(trace.steps),
            "columns": list(TRACE_COLUMNS),
            "rows": _trace_rows(trace),
        },
    }


def _nearest_found(trace: Trace, places: Places) -> dict[str, Any] | None:
    found = trace.found_nodes()
    if not len(found):
        return None
    node, rows = trace.tree.nodes[found[0]], trace.tree.rows_at(found[0])
    step = int((trace.steps["node"] == found[0]).argmax())
    return {
        "step": step + 1,
        "x": _rounded(node["x"], _COORDINATE_DIGITS),
        "y": _rounded(node["y"], _COORDINATE_DIGITS),
        "distance": _rounded(trace.steps["distance"][step], _DISTANCE_DIGITS),
        "businesses": len(rows),
        "first_names": [places.names[row][:_NAME_CHARACTERS] for row in rows[:_NAMES_SENT]],
    }


def _trace_rows(trace: Trace) -> list[list[Any]]:
    steps = trace.steps[: trace.steps_sent]
    nodes = trace.tree.nodes[steps["node"]][["x", "y", "depth", "businesses"]]
    return [
        [
            number,
            "prune" if pruned else "visit",
            depth,
            "xy"[depth % 2],
            _rounded(x, _COORDINATE_DIGITS),
            _rounded(y, _COORDINATE_DIGITS),
            _rounded(distance, _DISTANCE_DIGITS),
            _rounded(bound, _DISTANCE_DIGITS),
            businesses if kept else 0,
        ]
        for number, ((distance, bound, _, pruned, kept), (x, y, depth, businesses)) in enumerate(
            zip(steps.tolist(), nodes.tolist(), strict=True), start=1
        )
    ]


def _rounded(value: float, significant_digits: int) -> float:
    return float(f"{value:.{significant_digits}g}")
