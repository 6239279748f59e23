"""Build and search k-d trees beside SciPy's cKDTree, and print Markdown tables.

Run `python benchmarks/search.py [POINTS]`. Times are the best of three in CPU seconds, on one thread.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.spatial import cKDTree

from explain_eval.errors import UserError
from explain_eval.spatial.orders import insertion_orders
from explain_eval.spatial.places import Places
from explain_eval.spatial.search import search
from explain_eval.spatial.tree import build_tree

QUERIES = 100_000
# Sorted by x, no split on x divides the points, so each search visits far more nodes.
QUERIES_SORTED_X = 5_000
POINTS_PER_CIRCLE = 30


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def print_order(order: str, places: Places, centres: np.ndarray) -> None:
    radius = float(np.sqrt(POINTS_PER_CIRCLE / np.pi / len(places.xy)))
    tree, peer = build_tree(places, order), cKDTree(places.xy)
    jobs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "build": (partial(build_tree, places), partial(cKDTree, places.xy)),
        f"{len(centres):,} nearest": (partial(search, tree, centres), partial(peer.query, centres)),
        f"{len(centres):,} radius": (
            partial(search, tree, centres, radius),
            partial(peer.query_ball_point, centres, radius, return_length=True),
        ),
    }
    same_nearest = np.allclose(search(tree, centres)["bound"], peer.query(centres)[0])
    within = peer.query_ball_point(centres, radius, return_length=True)
    if not (same_nearest and np.array_equal(search(tree, centres, radius)["businesses_found"], within)):
        sys.exit(f"The {order} tree and cKDTree disagree.")
    for job, pair in jobs.items():
        ours, theirs = map(cpu_seconds, pair)
        print(f"| {order} | {tree.height} | {job} | {ours:.4f} | {theirs:.4f} | {ours / theirs:.2f} |")


def print_scaling(xy: np.ndarray) -> None:
    print("\n| Points | Build (s) | Peak bytes per point |\n|--:|--:|--:|")
    for count in (len(xy) // 100, len(xy) // 10, len(xy)):
        build = partial(build_tree, Places([""] * count, xy[:count]))
        print(f"| {count:,} | {cpu_seconds(build):.4f} | {peak_bytes(build) / count:.0f} |")


def print_chains(longest: int) -> None:
    print("\n| Points along a diagonal, in order | Outcome | Seconds |\n|--:|---|--:|")
    for count in (longest // 50, longest):
        chain = Places([""] * count, np.repeat(np.arange(float(count)), 2).reshape(-1, 2))
        start, outcome = time.process_time(), "refused"
        with suppress(UserError):
            outcome = f"built, {build_tree(chain).height:,} deep"
        print(f"| {count:,} | {outcome} | {time.process_time() - start:.2f} |")


def main(count: int = 1_000_000) -> None:
    stream = np.random.RandomState(0)
    xy, centres = stream.random_sample((count, 2)), stream.random_sample((QUERIES, 2))
    places = Places([f"Place {number}" for number in range(count)], xy)
    print(f"{count:,} uniform points. A ratio under 1 means that explain-eval is the faster.\n")
    print("| Order | Height | Job | explain-eval (s) | cKDTree (s) | Ratio |\n|---|--:|---|--:|--:|--:|")
    for order, ordered in insertion_orders({"original": places}).items():
        print_order(order, ordered, centres[:QUERIES_SORTED_X] if order == "sorted_x" else centres)
    print_scaling(xy)
    print_chains(count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
