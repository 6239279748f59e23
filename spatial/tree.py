"""The k-d tree that inserting places one by one would give."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explain_eval.compiling import compiled
from explain_eval.errors import UserError
from explain_eval.spatial.places import Places

NO_NODE = -1
# 32 bytes, so that a search finds all it needs of a node in one cache line.
NODE = np.dtype(
    [("x", "f8"), ("y", "f8"), ("left", "i4"), ("right", "i4"), ("depth", "i4"), ("businesses", "i4")]
)
_POINT = np.dtype([("x", "f8"), ("y", "f8"), ("row", "i8")])
_SUBTREE = np.dtype([("start", "i8"), ("end", "i8"), ("depth", "i8"), ("right_of", "i8")])
# A build may spend the base, and earns more with each point that it places. A chain places points too slowly
# to keep going, past about 28,000 links. A grid of a million, in row order, takes up to 3,000 for each.
BASE_COMPARISONS = 300_000_000
COMPARISONS_PER_POINT = 4_000
# Squared distances must stay finite.
MAX_COORDINATE = 1e150


@dataclass(frozen=True, eq=False)
class Tree:
    """`nodes` holds one `NODE` for each location, root first. Even depths split on x, and odd on y.

    `rows` lists the rows of the places, node by node.
    """

    nodes: NDArray[np.void]
    rows: NDArray[np.int32]

    @cached_property
    def height(self) -> int:
        return int(self.nodes["depth"].max())

    @cached_property
    def row_offsets(self) -> NDArray[np.int64]:
        """Where each node's rows begin in `rows`, and lastly where they all end."""
        return np.concatenate(([0], np.cumsum(self.nodes["businesses"], dtype=np.int64)))

    def rows_at(self, node: int) -> NDArray[np.int32]:
        return self.rows[self.row_offsets[node] : self.row_offsets[node + 1]]


def build_trees(orders: Mapping[str, Places]) -> dict[str, Tree]:
    return {order: build_tree(places, order) for order, places in orders.items()}


def build_tree(places: Places, order: str = "given") -> Tree:
    """Smaller goes left, equal goes right, and rows at one location share a node."""
    count = len(places.xy)
    if count == 0:
        raise UserError("There are no points to build a tree from; supply rows that have coordinates.")
    if not np.all(np.abs(places.xy) <= MAX_COORDINATE):
        raise UserError(f"A coordinate is not a number within ±{MAX_COORDINATE:g}; mend or remove its row.")
    points = np.empty(count, dtype=_POINT)
    points["x"], points["y"], points["row"] = places.xy[:, 0], places.xy[:, 1], np.arange(count)
    nodes = np.empty(count, dtype=NODE)
    rows = np.empty(count, dtype=np.int32)
    pending = np.empty(count + 1, dtype=_SUBTREE)
    built = _grow(points, np.empty_like(points), pending, nodes, rows, BASE_COMPARISONS)
    if built == NO_NODE:
        raise UserError(
            f"In the {order} order these {count:,} points make the tree a chain, as points along a line do, "
            "and it would take too long to build; use fewer points."
        )
    return Tree(nodes[:built], rows)


@compiled
def _grow(
    points: NDArray[np.void],
    spare: NDArray[np.void],
    pending: NDArray[np.void],
    nodes: NDArray[np.void],
    rows: NDArray[np.int32],
    comparisons_left: int,
) -> int:
    """Fill `nodes` and `rows`. Return the number of nodes, or NO_NODE on running out of comparisons.

    The first place to reach a subtree is its root, and the others go left or right in their order of
    arrival. Splitting a whole subtree at a time gives the same tree as inserting, but reads memory in
    sequence. The caller makes the arrays, as allocating here is slow to compile.
    """
    whole = pending[0]
    whole["start"], whole["end"], whole["depth"], whole["right_of"] = 0, len(points), 0, NO_NODE
    built, placed, top = 0, 0, 1
    while top:
        top -= 1
        start, end, depth = pending[top]["start"], pending[top]["end"], pending[top]["depth"]
        if pending[top]["right_of"] != NO_NODE:
            nodes[pending[top]["right_of"]]["right"] = built
        comparisons_left -= end - start
        if comparisons_left < 0:
            return NO_NODE

        x, y = points[start]["x"], points[start]["y"]
        first_row, middle, rights = placed, start, 0
        for index in range(start, end):
            point = points[index]
            if point["x"] == x and point["y"] == y:
                rows[placed] = point["row"]
                placed += 1
                continue
            goes_right = point["y"] >= y if depth % 2 else point["x"] >= x
            # Writing to both sides and advancing one avoids a branch that cannot be predicted.
            spare[rights] = point
            points[middle] = point
            rights += goes_right
            middle += 1 - goes_right
        for index in range(rights):
            points[middle + index] = spare[index]

        comparisons_left += COMPARISONS_PER_POINT * (placed - first_row)
        node = nodes[built]
        node["x"], node["y"], node["depth"], node["businesses"] = x, y, depth, placed - first_row
        node["left"], node["right"] = (built + 1 if middle > start else NO_NODE), NO_NODE
        for first, last, right_of in ((middle, middle + rights, built), (start, middle, NO_NODE)):
            if last > first:
                child = pending[top]
                child["start"], child["end"] = first, last
                child["depth"], child["right_of"] = depth + 1, right_of
                top += 1
        built += 1
    return built
