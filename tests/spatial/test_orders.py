import numpy as np
import pytest
from hypothesis import given

from explain_eval.spatial.orders import ORDERS, insertion_orders
from explain_eval.spatial.places import Places
from explain_eval.spatial.tree import build_tree
from tests.spatial.sets import grid_points, places_at


def rows(places):
    return list(zip(places.names, places.xy.tolist(), strict=True))


@given(grid_points)
def test_each_order_holds_the_same_places(points):
    places = places_at(points)
    orders = insertion_orders({"original": places})
    assert tuple(orders) == ORDERS
    assert all(sorted(rows(ordered)) == sorted(rows(places)) for ordered in orders.values())


def test_both_sorts_are_stable():
    stream = np.random.RandomState(0)
    places = Places(stream.choice(list("abc"), 200).tolist(), stream.randint(9, size=(200, 2)) * 1.0)
    orders = insertion_orders({"original": places})
    assert rows(orders["random"]) != rows(places)
    assert rows(orders["random_sorted"]) == sorted(rows(orders["random"]), key=lambda row: row[0])
    assert rows(orders["sorted_x"]) == sorted(rows(places), key=lambda row: row[1][0])


def test_a_supplied_order_is_used_as_it_is():
    original, supplied = places_at([(0, 0), (1, 1)]), places_at([(1.5, 1), (0.5, 0)])
    orders = insertion_orders({"original": original, "random": supplied, "median_first": supplied})
    assert orders["random"] is orders["median_first"] is supplied
    assert rows(orders["random_sorted"]) == rows(supplied)


@pytest.mark.parametrize("count", [1, 2, 7, 8, 1023, 1024])
def test_median_first_gives_the_lowest_tree_however_many_rows_share_a_location(count):
    xy = np.random.RandomState(count).rand(count, 2)
    crowded = places_at(np.concatenate([xy, np.repeat(xy[:1], 500, axis=0)]))
    tree = build_tree(insertion_orders({"original": crowded})["median_first"])
    assert tree.height == count.bit_length() - 1


@pytest.mark.parametrize(
    "xy", [[(x, y) for x in range(32) for y in range(32)], [(0, y) for y in range(1024)]]
)
def test_median_first_stays_low_when_coordinates_tie(xy):
    assert build_tree(insertion_orders({"original": places_at(xy)})["median_first"]).height <= 20
