"""Text from a file, made fit for a message."""

from collections.abc import Iterable

_QUOTED_CHARACTERS = 60
_LISTED_TEXTS = 20


def quoted(text: str) -> str:
    """Text from a file made fit for a one-line message: short, with control characters escaped."""
    return repr(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "...")


def listed(texts: Iterable[str]) -> str:
    """The first few texts, quoted."""
    shown = [quoted(text) for text in texts]
    return ", ".join(shown[:_LISTED_TEXTS]) + (", ..." if len(shown) > _LISTED_TEXTS else "")
