"""Point files to places, in each insertion order that is supplied."""

from pathlib import Path

import numpy as np
from pyarrow import csv

from spatial.places import Places
from spatial.point_format import PointFormat

_ORDERS = {"random": "random", "sortx": "sorted_x", "median": "median_first"}


def point_files(folder: Path) -> list[Path]:
    """The files that `read_points` reads."""
    return sorted(folder.glob("*.csv"))


def read_points(folder: Path, fmt: PointFormat) -> dict[str, Places]:
    """Read the City of Melbourne's files."""
    orders = {}
    for file in point_files(folder):
        table = csv.read_csv(file)
        xy = np.column_stack([table["x coordinate"].to_numpy(), table["y coordinate"].to_numpy()])
        order = _ORDERS.get(file.stem.rpartition("_")[2], "original")
        orders[order] = Places(table["Trading name"].to_pylist(), xy)
    return orders
