"""Which searches to run: the pinned reference set, or any number drawn from the data."""

import csv
import random
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from importlib.resources import files

import numpy as np

from explain_eval.errors import UserError
from explain_eval.spatial.orders import ORDERS
from explain_eval.spatial.places import Places

KINDS = ("nearest_near", "nearest_anywhere", "radius_small", "radius_large")
# Both ratios are the reference set's: central Melbourne's spread gives radii of 0.0005 and 0.003.
_SPREAD_IN_SMALL_RADII = 150
_LARGE_IN_SMALL_RADII = 6
# Just under 1/sqrt(2), so that a shift along both axes stays within the small radius.
_SHIFT_IN_SMALL_RADII = 0.7


@dataclass(frozen=True)
class Query:
    """One search, in the data's own units. Without a radius it looks for the nearest location."""

    case_id: str
    kind: str
    insertion_order: str
    x: float
    y: float
    radius: float | None


def pick_queries(orders: Mapping[str, Places], count: int | None, seed: int) -> list[Query]:
    """The reference set if `count` is None, or else a draw that any larger `count` extends."""
    places = orders["original"]
    return _reference_queries(places) if count is None else _drawn_queries(places, count, seed)


def _reference_queries(places: Places) -> list[Query]:
    lines = (
        files("explain_eval.spatial")
        .joinpath("reference_queries.csv")
        .read_text(encoding="utf-8")
        .splitlines()
    )
    queries = [
        Query(case_id, kind, order, float(x), float(y), float(radius) if radius else None)
        for case_id, kind, order, x, y, radius in csv.reader(lines[1:])
    ]
    centres = np.array([(query.x, query.y) for query in queries])
    if not ((places.xy >= centres.min(axis=0)) & (places.xy <= centres.max(axis=0))).all(axis=1).any():
        raise UserError(
            "The reference searches are in central Melbourne, with longitude as x and latitude as y, and "
            "none of your points is; draw searches from your own points with --cases N."
        )
    return queries


def _drawn_queries(places: Places, count: int, seed: int) -> list[Query]:
    # Of this class's methods, only random() is promised the same stream in every version of Python.
    uniform = random.Random(f"search {seed}").random
    low, high = places.xy.min(axis=0), places.xy.max(axis=0)
    small = _small_radius(places)
    radii = {"radius_small": float(small), "radius_large": float(small * _LARGE_IN_SMALL_RADII)}
    decimals = 4 - small.adjusted()
    queries = []
    for index in range(count):
        # Four and five share no factor, so any 20 cases in a row hold each pairing once.
        kind, order = KINDS[index % len(KINDS)], ORDERS[index % len(ORDERS)]
        shares = np.array([uniform(), uniform()])
        if kind == "nearest_anywhere":
            centre = low + shares * (high - low)
        else:
            business = places.xy[int(uniform() * len(places.xy))]
            centre = business + (2 * shares - 1) * _SHIFT_IN_SMALL_RADII * float(small)
        x, y = (round(value, decimals) for value in centre.tolist())
        queries.append(Query(f"S{index + 1:04d}", kind, order, x, y, radii.get(kind)))
    return queries


def _small_radius(places: Places) -> Decimal:
    """A round share of the points' spread. The outer 1% is ignored, so that a stray row cannot set it."""
    inner = np.quantile(places.xy, [0.01, 0.99], axis=0, method="nearest")
    spread = np.ptp(inner, axis=0).max() or np.ptp(places.xy, axis=0).max() or 1.0
    return Decimal(f"{spread / _SPREAD_IN_SMALL_RADII:.0e}")
