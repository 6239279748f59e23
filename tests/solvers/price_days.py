"""Prices for tests of the solvers."""

import functools

import numpy as np

from explain_eval.intake.prices.files import read_prices
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.intake.prices.market import Prices


def days_of(*days, first="2023-03-01"):
    """Consecutive days. The length of a day sets the interval."""
    per_mwh = np.array(days, dtype=float)
    return Prices(
        "TEST", "AUD", 1440 // per_mwh.shape[1], np.datetime64(first) + np.arange(len(days)), per_mwh
    )


def only(prices, keep):
    return Prices(
        prices.region, prices.currency, prices.interval_minutes, prices.dates[keep], prices.per_mwh[keep]
    )


def between(prices, first, last):
    return only(prices, (prices.dates >= np.datetime64(first)) & (prices.dates <= np.datetime64(last)))


@functools.cache
def real_prices(shared_data, pattern="*", interval_minutes=30):
    files = sorted((shared_data / "prices").glob(pattern))
    return read_prices(files, PriceFormat(interval_minutes=interval_minutes))
