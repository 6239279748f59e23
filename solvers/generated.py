"""Made-up prices for a first run with no data: morning and evening peaks, solar middays and rare spikes.

They are the same on every machine: the random bits come from a hash, the arithmetic is only adding,
multiplying and dividing, and the result is rounded to cents.
"""

import hashlib

import numpy as np

from explain_eval.intake.prices.market import Prices
from explain_eval.solvers.settlement import Floats

REGION = "GENERATED"

# The training years and the reference days, each with the day before it. Ends are exclusive.
_SPANS = (("2018-01-01", "2021-08-12"), ("2024-12-01", "2026-01-01"))
# fmt: off
_DEMAND_BY_HOUR = (
    0.85, 0.75, 0.65, 0.60, 0.62, 0.80, 1.10, 1.35, 1.20, 1.00, 0.92, 0.88,
    0.86, 0.86, 0.90, 1.00, 1.30, 1.80, 2.10, 1.70, 1.30, 1.10, 0.98, 0.92,
)
_SUN_BY_HOUR = (
    0.00, 0.00, 0.00, 0.00, 0.00, 0.00, 0.02, 0.15, 0.45, 0.72, 0.90, 0.98,
    1.00, 0.96, 0.84, 0.60, 0.28, 0.05, 0.00, 0.00, 0.00, 0.00, 0.00, 0.00,
)
_LEVEL_BY_MONTH = (1.10, 1.00, 0.90, 0.90, 1.10, 1.35, 1.30, 1.10, 0.90, 0.80, 0.80, 0.85)
_SUN_BY_MONTH = (1.15, 1.10, 1.00, 0.80, 0.60, 0.45, 0.50, 0.65, 0.95, 1.15, 1.25, 1.25)
# fmt: on
_INTERVALS = 48
_SPIKE_CHANCE = 0.03
_PRICE_CAP = 17_500


def generate_prices(seed: int = 0) -> Prices:
    """Half-hourly prices for 1,715 days, marked as generated."""
    dates = np.concatenate([np.arange(np.datetime64(start), np.datetime64(end)) for start, end in _SPANS])
    days = len(dates)
    month = dates.astype("datetime64[M]").astype(np.int64)[:, None] % 12
    years_in = (dates - dates[0]).astype(np.int64)[:, None] / 365

    # Weather lasts for days, so yesterday is a fair forecast of today.
    weather = _moving_mean(_uniform(seed, "weather", 1, days + 2), 3).T
    level = (25 + 100 * weather) * np.take(_LEVEL_BY_MONTH, month)
    solar = (
        (35 + 17 * years_in) * np.take(_SUN_BY_MONTH, month) * (0.2 + 1.3 * _uniform(seed, "sun", days, 1))
    )
    wind = 110 * (_moving_mean(_uniform(seed, "wind", days, _INTERVALS + 7), 8) - 0.5)
    jitter = 16 * (_uniform(seed, "jitter", days, _INTERVALS) - 0.5)
    price = level * _half_hourly(_DEMAND_BY_HOUR) - solar * _half_hourly(_SUN_BY_HOUR) + wind + jitter
    per_mwh = np.rint(100 * np.minimum(price + _spikes(seed, days), _PRICE_CAP)) / 100 + 0.0
    return Prices(REGION, "AUD", 1440 // _INTERVALS, dates, per_mwh, generated=True)


def _spikes(seed: int, days: int) -> Floats:
    """On a few evenings, a peak of up to three hours. Most are small; a few come near the cap."""
    chance, size, timing, length = _uniform(seed, "spikes", 4, days)[:, :, None]
    height = np.where(chance < _SPIKE_CHANCE, 300 + _PRICE_CAP * size * size * size * size, 0.0)
    distance = np.abs(np.arange(_INTERVALS) - (34 + 5 * timing))
    spikes: Floats = height * np.maximum(1 - distance / (1 + 2 * length), 0.0)
    return spikes


def _uniform(seed: int, purpose: str, rows: int, columns: int) -> Floats:
    bits = hashlib.shake_128(f"{seed}:{purpose}".encode()).digest(4 * rows * columns)
    return np.frombuffer(bits, dtype="<u4").reshape(rows, columns).astype(np.float64) / 2**32


def _moving_mean(values: Floats, width: int) -> Floats:
    totals = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
    return (totals[:, width:] - totals[:, :-width]) / width


def _half_hourly(by_hour: tuple[float, ...]) -> Floats:
    steps = np.repeat(by_hour, 2)
    smoothed: Floats = (steps + np.roll(steps, -1)) / 2
    return smoothed
