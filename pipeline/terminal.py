"""Writing to a terminal."""

import re
import sys
from collections.abc import Container, Sequence
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDEST_PADDING = 80


def printable(text: str) -> str:
    """Text from data or a model on one line, with nothing in it that a terminal would obey."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Container[int], file: TextIO
) -> None:
    """Aligned columns, never cut or wrapped. `right` holds the numbers of those that align to the right."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (
            cell.rjust(width) if index in right else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells).rstrip(), file=file)
