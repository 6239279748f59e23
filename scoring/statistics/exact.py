"""The exact distributions behind the tests: draws without replacement, and sums of independent counts."""

from collections.abc import Mapping
from functools import lru_cache
from math import comb, erfc, sqrt

import numpy as np

# The values a whole number can take, each with its probability.
Distribution = tuple[tuple[int, float], ...]

# The transform's rounding error lies below this, so smaller probabilities are reported as this.
SMALLEST_P = 1e-12
# A sum that can take more values than this has thousands of terms, and is as good as normal.
MOST_VALUES = 2**20


@lru_cache(maxsize=4096)
def drawn(marked: int, among: int, draws: int) -> Distribution:
    """How many marked items a draw without replacement holds: the hypergeometric distribution."""
    possible = range(max(0, draws - (among - marked)), min(marked, draws) + 1)
    ways = comb(among, draws)
    return tuple((k, comb(marked, k) * comb(among - marked, draws - k) / ways) for k in possible)


def upper_tail(terms: Mapping[Distribution, int], at_least: int) -> float:
    """The chance that a sum of independent terms reaches `at_least`.

    `terms` gives how many terms have each distribution. They are convolved by Fourier transform, so
    the cost grows with the kinds of term and not with their number.
    """
    lowest = sum(min(term)[0] * count for term, count in terms.items())
    highest = sum(max(term)[0] * count for term, count in terms.items())
    if at_least <= lowest:
        return 1.0
    if highest - lowest > MOST_VALUES:
        return max(_normal_tail(terms, at_least), SMALLEST_P)
    size = 1 << (highest - lowest).bit_length()
    spectrum = np.ones(size // 2 + 1, dtype=np.complex128)
    for term, count in terms.items():
        values, chances = np.array(term).T
        spectrum *= np.fft.rfft(np.bincount((values - values.min()).astype(int), chances), size) ** count
    tail = np.fft.irfft(spectrum, size)[at_least - lowest : highest - lowest + 1].sum()
    return float(np.clip(tail, SMALLEST_P, 1))


def _normal_tail(terms: Mapping[Distribution, int], at_least: int) -> float:
    mean = variance = 0.0
    for term, count in terms.items():
        centre = sum(value * chance for value, chance in term)
        mean += count * centre
        variance += count * sum((value - centre) ** 2 * chance for value, chance in term)
    return erfc((at_least - 0.5 - mean) / sqrt(2 * variance)) / 2
