"""The search suite's own steps: point files to k-d trees to traces."""

from collections.abc import Iterator

import pyarrow as pa

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.parallel import chunks
from explain_eval.assets.steps.sets import Case, snapshots_of, snapshots_write
from explain_eval.assets.versions import Built, Stored
from explain_eval.scoring.sets import OnDemand, short_hash
from explain_eval.spatial.places import Places
from explain_eval.spatial.point_files import read_points
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables import search as tables

SUITE = "search"
_SEARCHES_AT_A_TIME = 100
# West, south, east and north of the City of Melbourne, for the credit that its licence asks for.
_MELBOURNE = (144.89, -37.86, 145.0, -37.77)


def build_orders(evaluation: Evaluation) -> Built:
    from explain_eval.spatial.generated import generate_places
    from explain_eval.spatial.orders import insertion_orders
    from explain_eval.spatial.tables import orders_table

    folder = evaluation.data_folder(SUITE, "points")
    supplied = read_points(folder, evaluation.settings.points) if folder else {"original": generate_places()}
    original = supplied["original"]
    return Built(
        [Write(tables.POINTS, orders_table(insertion_orders(supplied)), whole=True)],
        facts={
            "places": len(original.names),
            "rows_without_coordinates": original.without_coordinates,
            "generated": original.generated,
        },
    )


def build_kd_trees(orders: Stored) -> Built:
    from explain_eval.spatial.tables import orders_from_table, trees_table
    from explain_eval.spatial.tree import build_trees

    trees = build_trees(orders_from_table(orders.read(tables.POINTS)))
    depths = {f"depth_{order}": int(tree.nodes["depth"].max()) for order, tree in trees.items()}
    return Built([Write(tables.TREE_NODES, trees_table(trees), whole=True)], facts=depths)


def build_traces(evaluation: Evaluation, stored_orders: Stored, trees: Stored) -> Built:
    from explain_eval.spatial.checks import against_brute_force
    from explain_eval.spatial.queries import pick_queries
    from explain_eval.spatial.snapshots import build_snapshot
    from explain_eval.spatial.tables import case_rows, orders_from_table, steps_table, trees_from_table
    from explain_eval.spatial.traces import Trace, trace_queries

    orders, selection = orders_from_table(stored_orders.read(tables.POINTS)), evaluation.selection(SUITE)
    queries = pick_queries(orders, selection.cases, selection.seed or 0)
    grown = trees_from_table(trees.read(tables.TREE_NODES))
    ids, generated = [query.case_id for query in queries], orders["original"].generated

    def traces() -> Iterator[list[Trace]]:
        """A search is quick to run again, and all the steps of a large set would fill the memory."""
        return chunks(trace_queries(queries, grown), _SEARCHES_AT_A_TIME)

    def case(place: int) -> Case:
        [trace] = trace_queries([queries[place]], grown)
        labels = {
            "kind": trace.query.kind,
            "insertion_order": trace.query.insertion_order,
            "trace": "cut" if len(trace.steps) > trace.steps_sent else "whole",
        }
        return Case(build_snapshot(trace, orders[trace.query.insertion_order]), labels)

    totals, problems = [], []
    for some in traces():
        totals.append(tables.SEARCH_CASES.of(case_rows(some)))
        problems += against_brute_force(some, orders)
    snapshots = snapshots_write(SUITE, OnDemand(ids, case), generated, _credit(orders["original"]))
    shared = {"generated": generated, "snapshots_hash": short_hash(snapshots_of(snapshots.parts()))}
    return Built(
        [
            Write(tables.SEARCH_CASES, pa.concat_tables(totals), whole=True, constants=shared),
            Write(
                tables.TRACE_STEPS,
                tables.TRACE_STEPS.of([]),
                whole=True,
                more=lambda: map(steps_table, traces()),
            ),
            snapshots,
        ],
        {"agrees_with_brute_force": problems},
        {"generated": generated},
    )


def _credit(places: Places) -> str:
    if ((places.xy >= _MELBOURNE[:2]) & (places.xy <= _MELBOURNE[2:])).all():
        return (
            "Places in Melbourne. The Census of Land Use and Employment is the City of Melbourne's (CC BY)."
        )
    return "Places from your files."
