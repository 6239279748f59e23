import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from explain_eval.errors import UserError
from explain_eval.spatial.orders import insertion_orders
from explain_eval.spatial.search import search, trace
from explain_eval.spatial.tree import build_tree
from tests.spatial.sets import grid_points, places_at


@dataclass
class Node:
    at: tuple
    depth: int
    rows: list
    children: list


def insert(node, at, row, depth=0):
    """The rules, followed to the letter, as an oracle."""
    if node is None:
        return Node(at, depth, [row], [None, None])
    if at == node.at:
        node.rows.append(row)
    else:
        side = at[depth % 2] >= node.at[depth % 2]
        node.children[side] = insert(node.children[side], at, row, depth + 1)
    return node


def walk(node, centre, bound, shrinks, steps):
    if node is None:
        return bound
    distance = math.sqrt(sum((a - b) ** 2 for a, b in zip(centre, node.at, strict=True)))
    bound = min(bound, distance) if shrinks else bound
    steps.append((False, node.rows, node.depth, distance, bound))
    offset = centre[node.depth % 2] - node.at[node.depth % 2]
    bound = walk(node.children[offset >= 0], centre, bound, shrinks, steps)
    if abs(offset) <= bound:
        return walk(node.children[offset < 0], centre, bound, shrinks, steps)
    if node.children[offset < 0]:
        steps.append((True, node.rows, node.depth, abs(offset), bound))
    return bound


halves = st.integers(-10, 10).map(lambda n: n / 2)


@given(grid_points, st.tuples(halves, halves), st.sampled_from([None, None, 0, 1, 2.5, 5]))
def test_every_step_is_as_with_insertion_one_by_one_and_a_recursive_search(points, centre, radius):
    root, expected = None, []
    for row, at in enumerate(points):
        root = insert(root, at, row)
    walk(root, centre, math.inf if radius is None else radius, radius is None, expected)

    tree = build_tree(places_at(points))
    totals, steps = trace(tree, *centre, radius)

    assert [
        (pruned, tree.rows_at(node).tolist(), tree.nodes[node]["depth"], distance, bound)
        for distance, bound, node, pruned, _ in steps.tolist()
    ] == expected
    assert totals["comparisons"] == sum(not step[0] for step in expected)
    assert totals["max_depth"] == max(step[2] for step in expected)


@pytest.mark.parametrize("count", [5_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_every_order_gives_scipys_answers(count):
    stream = np.random.RandomState(1)
    places, centres = places_at(stream.rand(count, 2)), stream.rand(20, 2)
    peer = cKDTree(places.xy)
    for ordered in insertion_orders({"original": places}).values():
        tree = build_tree(ordered)
        assert search(tree, centres)["bound"] == pytest.approx(peer.query(centres)[0])
        within = peer.query_ball_point(centres, 0.03, return_length=True)
        assert search(tree, centres, 0.03)["businesses_found"].tolist() == within.tolist()


def diagonal(count):
    return places_at(np.repeat(np.arange(count), 2))


def test_a_chain_far_deeper_than_the_recursion_limit_is_searched():
    tree = build_tree(diagonal(5_000))
    totals, steps = trace(tree, 6_000, 6_000)
    assert tree.height == totals["max_depth"] == 4_999
    assert len(steps) == 5_000


def test_a_chain_too_long_to_build_is_refused(monkeypatch):
    monkeypatch.setattr("explain_eval.spatial.tree.BASE_COMPARISONS", 100_000)
    with pytest.raises(UserError, match=r"sorted_x order .* chain"):
        build_tree(diagonal(10_000), "sorted_x")


def test_a_grid_in_row_order_is_deep_but_no_chain(monkeypatch):
    monkeypatch.setattr("explain_eval.spatial.tree.BASE_COMPARISONS", 1_000_000)
    tree = build_tree(places_at([(x, y) for y in range(300) for x in range(300)]))
    assert (len(tree.nodes), tree.height) == (90_000, 897)


def test_any_number_of_rows_at_one_location_is_one_node():
    tree = build_tree(places_at(np.ones((200_000, 2))))
    assert len(tree.nodes) == 1
    assert search(tree, (0, 0))["businesses_found"].tolist() == [200_000]


@pytest.mark.parametrize("xy", [[], [(0, math.nan)], [(math.inf, 0)], [(1e200, 0)]])
def test_points_that_cannot_be_measured_are_refused(xy):
    with pytest.raises(UserError, match="coordinate"):
        build_tree(places_at(xy))
