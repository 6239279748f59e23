import pytest

from explain_eval.scoring.statistics.intervals import Interval, share
from explain_eval.scoring.statistics.wording import paired_sentence, percent, rate_text


def sentence(difference, low, high, p_value):
    return paired_sentence("A", "B", cases=21, difference=difference, low=low, high=high, p_value=p_value)


def test_a_tie_is_never_called_equal():
    text = sentence(0, -0.138, 0.138, 1)
    assert text.startswith("No difference shown")
    assert "-13.8 to +13.8" in text
    assert "equal" not in text and "same" not in text


def test_the_test_decides_when_the_interval_disagrees():
    text = sentence(-0.2857, -0.5069, -0.0256, 0.0703)
    assert "ahead" not in text
    assert "stricter test decides" in text


def test_the_leader_is_named_first():
    text = sentence(-0.3, -0.519, -0.0768, 0.0312)
    assert text.startswith("B is ahead of A")
    assert "by 30.0 points (95% interval +7.7 to +51.9)" in text


def test_nothing_graded():
    assert "no graded case in common" in sentence(None, None, None, 1)
    assert rate_text(Interval()) == "nothing graded"
    assert rate_text(share(24, 24)) == "100.0% (86.2% to 100.0%)"


@pytest.mark.parametrize(("value", "text"), [(0.99996, "99.9%"), (0.00002, "0.1%"), (0, "0.0%")])
def test_rounding_hides_no_exception(value, text):
    assert percent(value) == text
