"""The length of a reply, in words."""

from collections.abc import Iterable

from explain_eval.scoring.suite import Finding


def count_words(texts: Iterable[str]) -> int:
    """Words are what white space separates."""
    return sum(len(text.split()) for text in texts)


def check_length(texts: Iterable[str], least: int, most: int | None, check: str = "length") -> list[Finding]:
    words = count_words(texts)
    if least <= words and (most is None or words <= most):
        return []
    kind = "too_short" if words < least else "too_long"
    allowed = f"at least {least:,}" if most is None else f"{least:,} to {most:,}"
    return [Finding(check, kind, "", 0, 0, f"{words:,} word{'s' * (words != 1)}", f"{allowed} words")]
