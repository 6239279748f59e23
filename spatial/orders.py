"""The five orders in which the same places are inserted into a tree."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from explain_eval.spatial.places import Places

ORDERS = ("original", "random", "random_sorted", "sorted_x", "median_first")
_SHUFFLE_SEED = 2018


def insertion_orders(supplied: Mapping[str, Places]) -> dict[str, Places]:
    """All five orders: those supplied as they are, and the rest made from `supplied["original"]`."""
    original = supplied["original"]
    shuffled = supplied.get("random") or _shuffled(original)
    return {
        "original": original,
        "random": shuffled,
        "random_sorted": _sorted_by_name(shuffled),
        "sorted_x": supplied.get("sorted_x") or _sorted_by_x(original),
        "median_first": supplied.get("median_first") or _median_first(original),
    }


def _reordered(places: Places, rows: NDArray[np.intp]) -> Places:
    return replace(places, names=[places.names[row] for row in rows.tolist()], xy=places.xy[rows])


def _shuffled(places: Places) -> Places:
    # NumPy has frozen RandomState's stream, whereas Generator's may change between versions.
    return _reordered(places, np.random.RandomState(_SHUFFLE_SEED).permutation(len(places.names)))


def _sorted_by_name(places: Places) -> Places:
    rows = sorted(range(len(places.names)), key=places.names.__getitem__)
    return _reordered(places, np.array(rows, dtype=np.intp))


def _sorted_by_x(places: Places) -> Places:
    return _reordered(places, np.argsort(places.xy[:, 0], kind="stable"))


def _median_first(places: Places) -> Places:
    """Balance the locations rather than the rows, as rows at one location share a node."""
    x_rank, y_rank = (np.unique(values, return_inverse=True)[1] for values in places.xy.T)
    _, first_row, location = np.unique(x_rank * len(y_rank) + y_rank, return_index=True, return_inverse=True)
    depth = _balanced_depths(x_rank[first_row], y_rank[first_row])
    return _reordered(places, np.argsort(depth[location], kind="stable"))


def _balanced_depths(x_rank: NDArray[np.intp], y_rank: NDArray[np.intp]) -> NDArray[np.intp]:
    """The depth of each location in a balanced tree. Each pass places every node of one level."""
    count = len(x_rank)
    depths = np.zeros(count, dtype=np.intp)
    waiting = np.arange(count)
    cells = np.zeros(count, dtype=np.intp)
    depth = 0
    while len(waiting):
        keys = cells * count + (x_rank, y_rank)[depth % 2][waiting]
        by_key = np.argsort(keys, kind="stable")
        waiting, keys = waiting[by_key], keys[by_key]
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        sizes = np.diff(starts, append=len(cells))
        splits = _evenest_splits(keys, starts, sizes)
        depths[waiting[splits]] = depth
        goes_right = np.arange(len(cells)) > np.repeat(splits, sizes)
        cells = np.delete(2 * np.repeat(np.arange(len(starts)), sizes) + goes_right, splits)
        waiting = np.delete(waiting, splits)
        depth += 1
    return depths


def _evenest_splits(
    keys: NDArray[np.intp], starts: NDArray[np.intp], sizes: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Equal values go right, so a cell can only be split where a run of equal keys begins."""
    middles = starts + sizes // 2
    this_run = np.searchsorted(keys, keys[middles], side="left")
    next_run = np.searchsorted(keys, keys[middles], side="right")
    next_is_better = (next_run < starts + sizes) & (next_run - middles < middles - this_run)
    splits: NDArray[np.intp] = np.where(next_is_better, next_run, this_run)
    return splits
