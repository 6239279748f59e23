"""Nearest-neighbour and radius search. One walk serves both, and both counting and tracing."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explain_eval.compiling import compiled
from explain_eval.spatial.tree import NO_NODE, Tree

# `nearest` is a node, and NO_NODE after a radius search. `bound` is its distance, or the radius.
TOTALS = np.dtype(
    [(name, "i8") for name in ("comparisons", "pruned", "max_depth", "businesses_found", "nearest")]
    + [("bound", "f8")]
)
# A prune is recorded at the node whose far child is dropped, and its distance is the gap along that
# node's axis. `kept` marks a visit that gave a new best, or lay within the radius. `bound` is as the
# step left it.
STEP = np.dtype([("distance", "f8"), ("bound", "f8"), ("node", "i4"), ("pruned", "?"), ("kept", "?")])
_FORK = np.dtype([("gap", "f8"), ("node", "i4"), ("far", "i4")])


def search(tree: Tree, xy: ArrayLike, radius: float | None = None) -> NDArray[np.void]:
    """The `TOTALS` of a search from each point of `xy`: within `radius`, or else for the nearest node."""
    return _run(tree, xy, radius, np.empty(0, dtype=STEP))


def trace(tree: Tree, x: float, y: float, radius: float | None = None) -> tuple[np.void, NDArray[np.void]]:
    """The `TOTALS` of one search, and its every `STEP`."""
    (totals,) = search(tree, (x, y), radius)
    steps = np.empty(totals["comparisons"] + totals["pruned"], dtype=STEP)
    _run(tree, (x, y), radius, steps)
    return totals, steps


def _run(tree: Tree, xy: ArrayLike, radius: float | None, steps: NDArray[np.void]) -> NDArray[np.void]:
    centres = np.array(xy, dtype=np.float64, order="C").reshape(-1, 2)
    totals = np.empty(len(centres), dtype=TOTALS)
    forks = np.empty(tree.height + 1, dtype=_FORK)
    bound = math.inf if radius is None else float(radius)
    _walk(tree.nodes, centres, radius is None, bound, forks, totals, steps)
    return totals


@compiled
def _walk(
    nodes: NDArray[np.void],
    centres: NDArray[np.float64],
    nearest_only: bool,
    first_bound: float,
    forks: NDArray[np.void],
    totals: NDArray[np.void],
    steps: NDArray[np.void],
) -> None:
    """Visit a node, search its near child, and only then enter or prune its far child.

    `forks` is the stack of far children still to be decided. Steps are recorded while `steps` has room.
    """
    for query in range(len(centres)):
        x, y = centres[query, 0], centres[query, 1]
        bound, nearest, current = first_bound, NO_NODE, 0
        visits = prunes = max_depth = found = top = 0
        while current != NO_NODE or top:
            pruned, kept = current == NO_NODE, False
            if pruned:
                top -= 1
                at, distance = forks[top]["node"], forks[top]["gap"]
                if distance <= bound:
                    current = forks[top]["far"]
                    continue
                prunes += 1
            else:
                at, node = current, nodes[current]
                dx, dy = x - node["x"], y - node["y"]
                distance = math.sqrt(dx * dx + dy * dy)
                kept = distance < bound if nearest_only else distance <= bound
                if kept and nearest_only:
                    bound, nearest, found = distance, at, node["businesses"]
                elif kept:
                    found += node["businesses"]
                offset = dy if node["depth"] % 2 else dx
                current, far = (node["left"], node["right"]) if offset < 0 else (node["right"], node["left"])
                if far != NO_NODE:
                    forks[top]["gap"], forks[top]["node"], forks[top]["far"] = abs(offset), at, far
                    top += 1
                max_depth = max(max_depth, node["depth"])
                visits += 1
            if visits + prunes <= len(steps):
                step = steps[visits + prunes - 1]
                step["node"], step["pruned"], step["kept"] = at, pruned, kept
                step["distance"], step["bound"] = distance, bound
        total = totals[query]
        total["comparisons"], total["pruned"], total["max_depth"] = visits, prunes, max_depth
        total["businesses_found"], total["nearest"], total["bound"] = found, nearest, bound
