"""Shortening a command's start. Only for a process of our own, never for a caller's."""

import sys
import traceback


class _Absent:
    """Hides a package from the function of that name, which only wants to know if it is there."""

    def __init__(self, package: str, function: str) -> None:
        self._package, self._function = package, function

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == self._package and any(
            frame.f_code.co_name == self._function for frame, _ in traceback.walk_stack(None)
        ):
            raise ImportError(name)


def spare_imports() -> None:
    """Two libraries import a large one just to look at it. Whatever really uses either still gets it.

    Arrow asks pandas whether its first list is a Series, and numba asks SciPy for a BLAS that we never call.
    """
    import pyarrow as pa

    sys.meta_path[:0] = [_Absent("pandas", "spare_imports"), _Absent("scipy.linalg", "_check_blas")]
    pa.array([0])
