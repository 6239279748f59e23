import csv
import hashlib
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from explain_eval.errors import UserError
from explain_eval.spatial.checks import against_brute_force
from explain_eval.spatial.generated import generate_places
from explain_eval.spatial.point_files import read_points
from explain_eval.spatial.point_format import PointFormat
from explain_eval.spatial.queries import pick_queries
from explain_eval.spatial.tables import (
    case_rows,
    orders_from_table,
    orders_table,
    steps_table,
    trees_from_table,
    trees_table,
)
from explain_eval.spatial.tree import build_trees
from tests.spatial.sets import grid_points, places_at, snapshots_of, traced

GENERATED = {"original": generate_places()}


@pytest.fixture(scope="module")
def real(shared_data):
    return read_points(shared_data / "points", PointFormat())


def test_the_reference_counts_are_reproduced(real):
    orders, traces = traced(real)
    with (Path(__file__).parents[1] / "data" / "reference_search.csv").open() as file:
        pairs = list(zip(case_rows(traces), csv.DictReader(file), strict=True))
    reproducible = [(ours, theirs) for ours, theirs in pairs if theirs["insertion_order"] != "random_sorted"]
    assert len(reproducible) == 16
    for ours, theirs in reproducible:
        for column in ("case_id", "kind", "insertion_order", "comparisons", "steps", "steps_sent"):
            assert str(ours[column]) == theirs[column]
    assert against_brute_force(traces, orders) == []


def test_drawn_searches_of_real_points_have_the_reference_radii_and_are_right(real):
    orders, traces = traced(real, 400)
    assert {trace.query.radius for trace in traces} == {None, 0.0005, 0.003}
    assert against_brute_force(traces, orders) == []


@given(grid_points)
def test_drawn_searches_of_any_points_agree_with_brute_force(points):
    orders, traces = traced({"original": places_at(points)}, 20)
    assert against_brute_force(traces, orders) == []
    assert all(trace.totals["businesses_found"] for trace in traces)


def test_brute_force_notices_wrong_answers():
    orders, traces = traced(GENERATED, 4)
    moved = [replace(trace, query=replace(trace.query, x=trace.query.x + 0.01)) for trace in traces]
    assert len(against_brute_force(moved, orders)) == 4


def test_a_draw_is_balanced_and_a_larger_one_extends_it():
    queries = pick_queries(GENERATED, 100, seed=7)
    assert list(Counter((query.kind, query.insertion_order) for query in queries).values()) == [5] * 20
    assert pick_queries(GENERATED, 33, seed=7) == queries[:33]
    assert pick_queries(GENERATED, 33, seed=-7) != queries[:33]


def test_radii_follow_the_units_and_ignore_a_stray_row():
    metres = np.random.RandomState(0).rand(500, 2) * 3000 + (320_000, 5_810_000)
    metres[0] = 0
    queries = pick_queries({"original": places_at(metres)}, 4, seed=0)
    assert [query.radius for query in queries] == [None, None, 20, 120]


def test_points_elsewhere_are_sent_to_a_drawn_set():
    with pytest.raises(UserError, match="--cases"):
        pick_queries({"original": places_at([(151.2, -33.9), (115.9, -32.0)])}, None, seed=0)


def test_a_set_of_too_many_steps_is_refused(monkeypatch):
    monkeypatch.setattr("explain_eval.spatial.traces.MAX_STEPS_IN_A_SET", 500)
    with pytest.raises(UserError, match=r"at most \d+ with --cases"):
        traced(GENERATED, 100)


def test_the_generated_set_is_the_same_on_every_machine():
    text = json.dumps([snapshots_of(GENERATED), snapshots_of(GENERATED, 40)])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "fed7b6a66770"


def test_only_generated_snapshots_are_marked():
    assert {snapshot["data"] for snapshot in snapshots_of(GENERATED).values()} == {"GENERATED"}
    assert "data" not in snapshots_of({"original": places_at([(0, 0)])}, 1)["S0001"]


def test_snapshots_hold_the_first_150_stored_steps_and_say_when_there_are_more():
    stored = steps_table(traced(GENERATED)[1]).to_pylist()
    snapshots = snapshots_of(GENERATED)
    assert {snapshot["trace"]["cut"] for snapshot in snapshots.values()} == {True, False}
    for case_id, snapshot in snapshots.items():
        steps = [step for step in stored if step["case_id"] == case_id]
        assert len(steps) == snapshot["totals"]["steps"]
        assert snapshot["trace"]["cut"] == (len(steps) > 150)
        assert [step for step in steps if step["sent"]] == steps[:150]
        for row, step in zip(snapshot["trace"]["rows"], steps[:150], strict=True):
            expected = [step[column] for column in snapshot["trace"]["columns"]]
            assert row[:4] == expected[:4]
            assert row[4:6] == pytest.approx(expected[4:6], rel=1e-7)
            assert row[6:8] == pytest.approx(expected[6:8], rel=1e-3)
            assert row[8] == (step["businesses"] if step["kept"] else 0)


def test_orders_and_trees_survive_storage():
    orders, _ = traced(GENERATED)
    trees = build_trees(orders)
    stored_orders, stored_trees = (
        orders_from_table(orders_table(orders)),
        trees_from_table(trees_table(trees)),
    )
    for order, places in orders.items():
        assert stored_orders[order].names == places.names
        assert stored_orders[order].generated
        assert np.array_equal(stored_orders[order].xy, places.xy)
        assert np.array_equal(stored_trees[order].nodes, trees[order].nodes)
        assert np.array_equal(stored_trees[order].rows, trees[order].rows)


def test_moving_one_place_leaves_the_other_drawn_searches_where_they_were():
    places = generate_places()
    moved = replace(places, xy=np.vstack([np.median(places.xy, axis=0), places.xy[1:]]))
    before, after = (pick_queries({"original": each}, 300, 0) for each in (places, moved))
    assert len(set(before) - set(after)) <= 1
