"""The length of a reply, in words."""

from collections.abc import Iterable

from scoring.suite import Finding


def count_words(texts: Iterable[str]) -> int:
    """Words are what white space separates."""
    return sum(len(text.split()) for text in texts)


def check_length(texts: Iterable[str], least: int, most: int, check: str = "length") -> list[Finding]:
    words = count_words(texts)
    if least <= words <= most:
        return []
    kind = "too_short" if words < least else "too_long"
    return [Finding(check, kind, "", 0, 0, f"{words:,} words", f"{least:,} to {most:,} words are allowed")]
