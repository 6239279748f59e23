"""Named points, in the order in which they are to be inserted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Places:
    """Row `i` is the place `names[i]` at `xy[i]`. Rows may share a location."""

    names: list[str]
    xy: NDArray[np.float64]
    without_coordinates: int = 0
    generated: bool = False
