"""The search suite's own steps: point files to k-d trees to traces."""

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.steps.sets import Case, snapshots_write
from explain_eval.assets.versions import Built, Stored
from explain_eval.scoring.sets import short_hash
from explain_eval.spatial.places import Places
from explain_eval.spatial.point_files import read_points
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables import search as tables

SUITE = "search"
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
    from explain_eval.spatial.tables import cases_table, orders_from_table, steps_table, trees_from_table
    from explain_eval.spatial.traces import trace_queries

    orders, selection = orders_from_table(stored_orders.read(tables.POINTS)), evaluation.selection(SUITE)
    queries = pick_queries(orders, selection.cases, selection.seed or 0)
    traces = trace_queries(queries, trees_from_table(trees.read(tables.TREE_NODES)))
    cases = {
        trace.query.case_id: Case(
            build_snapshot(trace, orders[trace.query.insertion_order]),
            {
                "kind": trace.query.kind,
                "insertion_order": trace.query.insertion_order,
                "trace": "cut" if len(trace.steps) > trace.steps_sent else "whole",
            },
        )
        for trace in traces
    }
    generated = orders["original"].generated
    shared = {
        "generated": generated,
        "snapshots_hash": short_hash({case_id: case.snapshot for case_id, case in cases.items()}),
    }
    return Built(
        [
            Write(tables.SEARCH_CASES, cases_table(traces), whole=True, constants=shared),
            Write(tables.TRACE_STEPS, steps_table(traces), whole=True),
            snapshots_write(SUITE, cases, generated, _credit(orders["original"])),
        ],
        {"agrees_with_brute_force": against_brute_force(traces, orders)},
        {"generated": generated},
    )


def _credit(places: Places) -> str:
    if ((places.xy >= _MELBOURNE[:2]) & (places.xy <= _MELBOURNE[2:])).all():
        return (
            "Places in Melbourne. The Census of Land Use and Employment is the City of Melbourne's (CC BY)."
        )
    return "Places from your files."
