"""Point files to places, in each insertion order that is supplied."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from explain_eval.errors import UserError
from explain_eval.intake.files import table_files
from explain_eval.intake.header import Header, name_key
from explain_eval.intake.numbers import read_numbers
from explain_eval.intake.quoting import listed
from explain_eval.intake.tables import open_tables
from explain_eval.spatial.places import Places
from explain_eval.spatial.point_format import PointFormat

_COMPANION_ORDERS = {"_random": "random", "_sortx": "sorted_x", "_median": "median_first"}
# Patterns for column keys (lower case, letters and digits only), the likeliest first.
_NAMES = ("tradingname", "name", "(business|place|site|station|point)(name)?", "label|title")
_XS = ("x(coord|coordinate)?", "longitude|long|lon|lng", "easting")
_YS = ("y(coord|coordinate)?", "latitude|lat", "northing")
_TOTALS = ("total", "totals", "grandtotal", "sum")
_LARGEST_COORDINATE = 1e15


@dataclass(frozen=True)
class _Layout:
    name: int
    x: int
    y: int


def point_files(folder: Path) -> list[Path]:
    """The files that `read_points` reads."""
    return list(_files_by_order(folder).values())


def read_points(folder: Path, fmt: PointFormat) -> dict[str, Places]:
    """The folder's one table as "original", and each order for which a file stands beside it."""
    return {order: _read_places(file, fmt) for order, file in _files_by_order(folder).items()}


def _files_by_order(folder: Path) -> dict[str, Path]:
    files = table_files(folder)
    stems = {file.stem + ending for file in files for ending in _COMPANION_ORDERS}
    original = _only([file for file in files if file.stem not in stems], folder)
    by_order = {"original": original}
    for ending, order in _COMPANION_ORDERS.items():
        if companions := [file for file in files if file.stem == original.stem + ending]:
            by_order[order] = _only(companions, folder)
    return by_order


def _only(files: Sequence[Path], folder: Path) -> Path:
    if len(files) > 1:
        raise UserError(
            f"{folder} holds several point files ({listed(file.name for file in files)}); keep one, "
            f"with any other orders beside it as {', '.join(f'NAME{end}' for end in _COMPANION_ORDERS)}"
        )
    return files[0]


def _layout(header: Header, fmt: PointFormat) -> _Layout:
    return _Layout(
        x=header.require("x", fmt.x_column, *_XS),
        y=header.require("y", fmt.y_column, *_YS),
        name=header.require("name", fmt.name_column, *_NAMES),
    )


def _read_places(file: Path, fmt: PointFormat) -> Places:
    table, *others = open_tables(file, fmt, partial(_layout, fmt=fmt))
    if others:
        raise UserError(
            f"{table.sheet.source} and {others[0].sheet.source} both hold points; "
            f"keep one, or choose a sheet with {fmt.setting('sheet')}"
        )
    layout = table.layout
    columns = table.read(layout.name, layout.x, layout.y)
    xy = np.column_stack([read_numbers(columns[i], fmt, _LARGEST_COORDINATE) for i in (layout.x, layout.y)])
    located = ~(np.isnan(xy[:, 0]) | np.isnan(xy[:, 1]))
    if not located.any():
        raise UserError(
            f"{table.sheet.source}: no row below the header has both coordinates; check the export"
        )
    names, xy = columns[layout.name].where(located).as_names().cells, xy[located]
    if _ends_with_totals(names, xy):
        names, xy = names[:-1], xy[:-1]
    return Places(names, xy, without_coordinates=int((~located).sum()))


def _ends_with_totals(names: Sequence[str], xy: NDArray[np.float64]) -> bool:
    """A spreadsheet's row of sums. The name alone does not show it, as a business may be called Total."""
    is_named_so = len(names) > 2 and name_key(names[-1]) in _TOTALS
    return is_named_so and np.allclose(xy[-1], xy[:-1].sum(axis=0), rtol=1e-3)
