"""The searches' answers, against measuring the distance to every place."""

from collections.abc import Mapping, Sequence

import numpy as np

from explain_eval.spatial.places import Places
from explain_eval.spatial.traces import Trace


def against_brute_force(traces: Sequence[Trace], orders: Mapping[str, Places]) -> list[str]:
    """A line for each search whose answer is wrong."""
    return [
        f"{trace.query.case_id}: the search and a scan of every place found different businesses"
        for trace in traces
        if not _agrees(trace, orders[trace.query.insertion_order])
    ]


def _agrees(trace: Trace, places: Places) -> bool:
    dx, dy = places.xy[:, 0] - trace.query.x, places.xy[:, 1] - trace.query.y
    distances = np.sqrt(dx * dx + dy * dy)
    found = sorted(row for node in trace.found_nodes() for row in trace.tree.rows_at(node).tolist())
    if trace.query.radius is not None:
        expected = distances <= trace.query.radius
    elif found and distances[found[0]] == distances.min():
        # Locations can tie for nearest, and any one of them is a right answer.
        expected = (places.xy[:, 0] == places.xy[found[0], 0]) & (places.xy[:, 1] == places.xy[found[0], 1])
    else:
        return False
    return bool(found == np.flatnonzero(expected).tolist() and len(found) == trace.totals["businesses_found"])
