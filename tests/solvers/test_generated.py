import hashlib

import numpy as np

from explain_eval.solvers import checks
from explain_eval.solvers.generated import generate_prices

PRICES = generate_prices()


def test_prices_are_marked_complete_and_in_cents():
    assert (PRICES.generated, PRICES.region) == (True, "GENERATED")
    assert checks.price_coverage(PRICES) == []
    np.testing.assert_array_equal(PRICES.per_mwh, PRICES.per_mwh.round(2))


def test_prices_are_the_same_everywhere_for_one_seed():
    assert hashlib.sha256(PRICES.per_mwh.astype("<f8").tobytes()).hexdigest()[:12] == "f1c7a5624ec8"
    assert (generate_prices(seed=1).per_mwh != PRICES.per_mwh).mean() > 0.99


def test_prices_have_evening_peaks_negative_middays_and_rare_spikes():
    typical = np.median(PRICES.per_mwh, axis=0)
    assert 34 <= typical.argmax() <= 40
    assert 20 <= typical.argmin() <= 28
    negative = PRICES.per_mwh < 0
    assert negative[:, 20:28].mean() > 0.2 > 10 * negative[:, 36:44].mean()
    assert 0.005 < (PRICES.per_mwh.max(axis=1) > 1000).mean() < 0.05
