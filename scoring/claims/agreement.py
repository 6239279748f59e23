"""The one rule for whether a figure, as it is written, agrees with a true value."""

ROUNDING_LIMIT = 0.05
BOUND_LIMIT = 0.15


def size_range(size: float, step: float, hedge: str = "") -> tuple[float, float]:
    """The least and greatest true size that a figure can stand for.

    `step` is the precision written, such as 100 for "51.4k". `hedge` is "", "about", "over" or "under".
    Trailing zeros hide at most 5%, so 100,000 does not stand for 146,958. A figure that ends in another
    digit stands for whatever rounds to it, so 3 stands for 3.4.
    """
    down = up = step / 2
    down_limit = up_limit = ROUNDING_LIMIT
    if hedge:
        # "About 35,000" may be rounded to the nearest 5,000.
        down = up = 2.5 * step if round(size / step) % 5 == 0 and step >= 1 else step
        if hedge == "over":
            up_limit = BOUND_LIMIT
        elif hedge == "under":
            down_limit = BOUND_LIMIT
    low, high = max(size - down, size / (1 + down_limit)), min(size + up, size / (1 - up_limit))
    if step <= 1:
        low, high = min(low, size - step / 2), max(high, size + step / 2)
    return low - abs(low) * 1e-12, high * (1 + 1e-12)


def agrees(claimed: float, step: float, hedge: str, truth: float) -> bool:
    """Whether `claimed` is `truth`, sign included, to the precision written."""
    low, high = size_range(abs(claimed), step, hedge)
    return low <= (-truth if claimed < 0 else truth) <= high
