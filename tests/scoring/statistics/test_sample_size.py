import numpy as np
import pytest

from explain_eval.errors import UserError
from explain_eval.scoring.statistics.paired import mcnemar_p
from explain_eval.scoring.statistics.sample_size import cases_needed, independent_disagreement, power


def test_telling_90_from_95_percent_takes_about_500_cases():
    disagreement = independent_disagreement(0.9, 0.95)
    assert power(24, 0.05, disagreement) == pytest.approx(0.01, abs=0.002)
    cases = cases_needed(0.05, disagreement)
    assert 450 < cases < 520
    assert power(cases - 1, 0.05, disagreement) < 0.8 <= power(cases, 0.05, disagreement)


def test_power_is_what_the_test_really_achieves():
    only_a, only_b, _ = np.random.default_rng(0).multinomial(120, [0.15, 0.05, 0.8], 40_000).T
    shown = np.mean((mcnemar_p(only_a, only_b) <= 0.05) & (only_a > only_b))
    assert power(120, 0.1, 0.2) == pytest.approx(shown, abs=0.01)


def test_six_cases_are_the_fewest_that_can_show_anything():
    assert cases_needed(1, 1) == 6


def test_a_hopeless_difference_is_refused():
    with pytest.raises(UserError, match="larger one"):
        cases_needed(0.0001, 0.5)
