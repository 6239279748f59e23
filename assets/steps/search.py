"""The search suite's own steps: point files to k-d trees to traces."""

from explain_eval.assets.graph import Check, Output, Source, Step, file_hashes
from explain_eval.assets.steps.sets import Case, draw_source, snapshots_write
from explain_eval.assets.workspace import Workspace
from explain_eval.scoring.sets import short_hash
from explain_eval.spatial.places import Places
from explain_eval.spatial.point_files import point_files, read_points
from explain_eval.warehouse.store import Write
from explain_eval.warehouse.tables import search as tables

SUITE = "search"
_CODE = ("assets/steps/search.py", "spatial/*.py", "spatial/*.csv", "warehouse/tables/search.py")
# West, south, east and north of the City of Melbourne, for the credit that its licence asks for.
_MELBOURNE = (144.89, -37.86, 145.0, -37.77)


def _point_files(ws: Workspace) -> object:
    folder = ws.data_folder(SUITE, "points")
    return folder and [file_hashes(point_files(folder)), ws.settings.points.model_dump(mode="json")]


def _build_orders(ws: Workspace) -> Output:
    from explain_eval.spatial.generated import generate_places
    from explain_eval.spatial.orders import insertion_orders
    from explain_eval.spatial.tables import orders_table

    folder = ws.data_folder(SUITE, "points")
    supplied = read_points(folder, ws.settings.points) if folder else {"original": generate_places()}
    original = supplied["original"]
    return Output(
        [Write(tables.POINTS, orders_table(insertion_orders(supplied)), whole=True)],
        facts={
            "places": len(original.names),
            "rows_without_coordinates": original.without_coordinates,
            "generated": original.generated,
        },
    )


def _read_orders(ws: Workspace) -> dict[str, Places]:
    from explain_eval.spatial.tables import orders_from_table

    return ws.once(("orders",), lambda: orders_from_table(ws.read(ORDERS, tables.POINTS)))


def _build_trees(ws: Workspace) -> Output:
    from explain_eval.spatial.tables import trees_table
    from explain_eval.spatial.tree import build_trees

    trees = build_trees(_read_orders(ws))
    depths = {f"depth_{order}": int(tree.nodes["depth"].max()) for order, tree in trees.items()}
    return Output([Write(tables.TREE_NODES, trees_table(trees), whole=True)], facts=depths)


def _build_traces(ws: Workspace) -> Output:
    from explain_eval.spatial.checks import against_brute_force
    from explain_eval.spatial.queries import pick_queries
    from explain_eval.spatial.snapshots import build_snapshot
    from explain_eval.spatial.tables import cases_table, steps_table, trees_from_table
    from explain_eval.spatial.traces import trace_queries

    orders, selection = _read_orders(ws), ws.selection(SUITE)
    queries = pick_queries(orders, selection.cases, selection.seed or 0)
    traces = trace_queries(queries, trees_from_table(ws.read(TREES, tables.TREE_NODES)))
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
    return Output(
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


POINT_FILES = Source(
    "point_files", SUITE, "The files in points/, or else the generated sample.", _point_files
)

ORDERS = Step(
    name="insertion_orders",
    group=SUITE,
    doc="The named points, in each of the five orders of insertion.",
    deps=(POINT_FILES,),
    code=(*_CODE, "intake/*.py"),
    tables=(tables.POINTS,),
    build=_build_orders,
    suite=SUITE,
)

TREES = Step(
    name="kd_trees",
    group=SUITE,
    doc="The k-d tree that each order gives when its points go in one by one.",
    deps=(ORDERS,),
    code=_CODE,
    tables=(tables.TREE_NODES,),
    build=_build_trees,
    suite=SUITE,
)

TRACES = Step(
    name="search_traces",
    group=SUITE,
    doc="The searches that make the set, step by step, each summed up for a model to explain.",
    deps=(ORDERS, TREES, draw_source(SUITE)),
    code=(*_CODE, "assets/steps/sets.py"),
    tables=(tables.SEARCH_CASES, tables.TRACE_STEPS),
    build=_build_traces,
    checks=(Check("agrees_with_brute_force", "Each search finds what measuring every point finds."),),
    suite=SUITE,
)
