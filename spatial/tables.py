"""Orders, trees and traces as Arrow tables for storage, and the first two back again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explain_eval.spatial.places import Places
from explain_eval.spatial.traces import Trace
from explain_eval.spatial.tree import NODE, Tree


def orders_table(orders: Mapping[str, Places]) -> pa.Table:
    """A row for each place in each order."""
    return pa.concat_tables(
        pa.table(
            {
                "insertion_order": pa.repeat(order, len(places.names)),
                "position": np.arange(len(places.names), dtype=np.int64),
                "name": pa.array(places.names, pa.string()),
                "x": places.xy[:, 0],
                "y": places.xy[:, 1],
                "generated": pa.repeat(places.generated, len(places.names)),
            }
        )
        for order, places in orders.items()
    )


def orders_from_table(table: pa.Table) -> dict[str, Places]:
    return {
        order: Places(
            rows["name"].to_pylist(),
            np.column_stack([rows["x"].to_numpy(), rows["y"].to_numpy()]),
            generated=rows["generated"][0].as_py(),
        )
        for order, rows in _by_order(table)
    }


def trees_table(trees: Mapping[str, Tree]) -> pa.Table:
    """A row for each node of each tree. `positions` lists the node's places, as `orders_table` has them."""
    return pa.concat_tables(
        pa.table(
            {
                "insertion_order": pa.repeat(order, len(tree.nodes)),
                "node": np.arange(len(tree.nodes), dtype=np.int32),
                **{name: tree.nodes[name] for name in NODE.names or ()},
                "positions": pa.ListArray.from_arrays(tree.row_offsets, tree.rows),
            }
        )
        for order, tree in trees.items()
    )


def trees_from_table(table: pa.Table) -> dict[str, Tree]:
    trees = {}
    for order, rows in _by_order(table):
        nodes = np.empty(len(rows), dtype=NODE)
        for name in NODE.names or ():
            nodes[name] = rows[name].to_numpy()
        trees[order] = Tree(nodes, rows["positions"].combine_chunks().flatten().to_numpy())
    return trees


def _by_order(table: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    for order in table["insertion_order"].unique():
        yield order.as_py(), table.filter(pc.equal(table["insertion_order"], order))


def case_rows(traces: Sequence[Trace]) -> list[dict[str, object]]:
    """A row for each search: its query and its totals."""
    return [
        {
            **asdict(trace.query),
            "comparisons": int(trace.totals["comparisons"]),
            "steps": len(trace.steps),
            "steps_sent": trace.steps_sent,
            **{name: int(trace.totals[name]) for name in ("pruned", "businesses_found", "max_depth")},
        }
        for trace in traces
    ]


def steps_table(traces: Sequence[Trace]) -> pa.Table:
    """A row for each step of each search, whether or not it was sent."""
    counts = [len(trace.steps) for trace in traces]
    case = np.repeat(np.arange(len(traces)), counts)
    number = np.concatenate([np.arange(1, count + 1, dtype=np.int64) for count in counts])
    steps = np.concatenate([trace.steps for trace in traces])
    nodes = np.concatenate([trace.tree.nodes[trace.steps["node"]] for trace in traces])
    return pa.table(
        {
            "case_id": pa.array([trace.query.case_id for trace in traces]).take(case),
            "step": number,
            "action": pa.array(["visit", "prune"]).take(steps["pruned"].astype(np.int8)),
            "node": steps["node"],
            "depth": nodes["depth"],
            "axis": pa.array(["x", "y"]).take(nodes["depth"] % 2),
            "x": nodes["x"],
            "y": nodes["y"],
            "businesses": nodes["businesses"],
            "distance": steps["distance"],
            "bound": steps["bound"],
            "kept": steps["kept"],
            "sent": number <= np.array([trace.steps_sent for trace in traces])[case],
        }
    )
