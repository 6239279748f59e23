"""Small places and whole sets of searches, for the tests of the search suite."""

import numpy as np
from hypothesis import strategies as st

from explain_eval.spatial.orders import insertion_orders
from explain_eval.spatial.places import Places
from explain_eval.spatial.queries import pick_queries
from explain_eval.spatial.snapshots import build_snapshot
from explain_eval.spatial.traces import trace_queries
from explain_eval.spatial.tree import build_trees

# A coarse grid, so that shared locations, equal coordinates and tied distances are common.
grid_points = st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=60)


def places_at(xy):
    return Places([f"place {row}" for row in range(len(xy))], np.array(xy, dtype=float).reshape(-1, 2))


def traced(supplied, count=None, seed=0):
    orders = insertion_orders(supplied)
    return orders, list(trace_queries(pick_queries(orders, count, seed), build_trees(orders)))


def snapshots_of(supplied, count=None):
    orders, traces = traced(supplied, count)
    return {t.query.case_id: build_snapshot(t, orders[t.query.insertion_order]) for t in traces}
