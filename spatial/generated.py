"""Made-up businesses, clustered over central Melbourne, for running without any real data."""

import numpy as np
from numpy.typing import NDArray

from explain_eval.spatial.places import Places

_SEED = 3000
_SOUTH_WEST = np.array([144.900, -37.850])
_NORTH_EAST = np.array([144.991, -37.776])
# Longitude, latitude, reach in degrees, number of locations.
_DISTRICTS = (
    (144.963, -37.814, 0.016, 1900),
    (144.967, -37.801, 0.012, 450),
    (144.948, -37.802, 0.014, 400),
    (144.945, -37.819, 0.010, 250),
    (144.963, -37.825, 0.008, 150),
    (144.983, -37.813, 0.007, 120),
    (144.927, -37.794, 0.012, 150),
    (144.915, -37.828, 0.014, 130),
)
_SCATTERED_LOCATIONS = 250
_BUSINESSES = 12_000
_FIRST_WORDS = (
    "Amber", "Banksia", "Bluestone", "Copper", "Dock 9", "Fern", "Harbour", "Ironbark", "Laneway", "Lantern",
    "Magpie", "Number 42", "Paperbark", "Seven Bells", "Studio 310", "Tramline", "Wattle", "Wombat",
)  # fmt: skip
_TRADES = (
    "Accounting", "Bakery", "Barbers", "Books", "Cafe", "Cycles", "Dental", "Design", "Florist", "Gallery",
    "Grocer", "Lawyers", "Noodles", "Optics", "Pharmacy", "Printing", "Records", "Tailors", "Travel",
)  # fmt: skip


def generate_places() -> Places:
    """The same places on every machine: they take only arithmetic on a stream that NumPy has frozen."""
    stream = np.random.RandomState(_SEED)
    locations = _locations(stream)
    # Every location has a business. A fourth power crowds the others into a few, as office towers do.
    towers = stream.permutation(len(locations))
    crowding = np.square(np.square(stream.random_sample(_BUSINESSES - len(locations))))
    tenants = towers[(crowding * len(locations)).astype(np.intp)]
    # Like a census, the rows run district by district.
    rows = np.sort(np.concatenate([np.arange(len(locations)), tenants]))
    names = [
        f"{_FIRST_WORDS[int(first * len(_FIRST_WORDS))]} {_TRADES[int(trade * len(_TRADES))]}"
        for first, trade in stream.random_sample((_BUSINESSES, 2)).tolist()
    ]
    return Places(names, locations[rows], generated=True)


def _locations(stream: np.random.RandomState) -> NDArray[np.float64]:
    groups = [
        np.array([x, y]) + reach * (stream.random_sample((count, 2)) - stream.random_sample((count, 2)))
        for x, y, reach, count in _DISTRICTS
    ]
    groups.append(_SOUTH_WEST + stream.random_sample((_SCATTERED_LOCATIONS, 2)) * (_NORTH_EAST - _SOUTH_WEST))
    return np.round(np.concatenate(groups), 6)
