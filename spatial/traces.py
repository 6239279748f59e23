"""A set of queries, each run on the tree of its order with every step kept."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explain_eval.errors import UserError
from explain_eval.spatial.queries import Query
from explain_eval.spatial.search import trace
from explain_eval.spatial.tree import Tree

STEPS_SENT = 150
MAX_STEPS_IN_A_SET = 10_000_000


@dataclass(frozen=True, eq=False)
class Trace:
    """One search: its `TOTALS`, and every `STEP` that it took."""

    query: Query
    tree: Tree
    totals: np.void
    steps: NDArray[np.void]

    @property
    def steps_sent(self) -> int:
        return min(len(self.steps), STEPS_SENT)

    def found_nodes(self) -> NDArray[np.int32]:
        """The nodes that answer the query, nearest first."""
        kept = self.steps[self.steps["kept"]]
        nodes: NDArray[np.int32] = kept["node"][np.argsort(kept["distance"], kind="stable")]
        return nodes[:1] if self.query.radius is None else nodes


def trace_queries(queries: Iterable[Query], trees: Mapping[str, Tree]) -> Iterator[Trace]:
    steps_left = MAX_STEPS_IN_A_SET
    for done, query in enumerate(queries):
        tree = trees[query.insertion_order]
        totals, steps = trace(tree, query.x, query.y, query.radius)
        steps_left -= len(steps)
        if steps_left < 0:
            raise UserError(
                f"The searches up to {query.case_id} take over {MAX_STEPS_IN_A_SET:,} steps, more than a "
                f"set may store; use fewer points, or draw at most {done} with --cases."
            )
        yield Trace(query, tree, totals, steps)
