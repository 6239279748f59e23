import pytest

from explain_eval.scoring.dispatch.tags import Vocabulary
from explain_eval.scoring.dispatch.tokens import GRAMMAR, LEFT, RIGHT, Prose


@pytest.fixture
def read(tmp_path):
    path = tmp_path / "words.toml"
    path.write_text('cost = "cost{|s}"\nfixed = "fixed cost{|s}"\ncold = "below zero"\n"~cost" = "for a"')
    return lambda text: Prose(text, Vocabulary(GRAMMAR, path))


def words(prose, places):
    return [prose.text[slice(*prose.spans[at])] for at in places]


def test_the_longest_phrase_wins_and_hints_at_itself(read):
    prose = read("Fixed-costs and costs")
    assert words(prose, prose.having("fixed")) == ["Fixed-costs"]
    assert words(prose, prose.having("~cost")) == ["costs"]


def test_a_phrase_takes_a_mention_whole_or_not_at_all(read):
    prose = read("below zero for A$5")
    assert words(prose, prose.mentions) == ["A$5"]


def test_no_look_leaves_its_sentence(read):
    prose = read("It had costs at 4 p.m. Then $5, in costs")
    [figure] = prose.having("figure")
    assert prose.find(figure, LEFT, "cost") is None
    assert prose.find(figure, RIGHT, "cost", "divide") is None
    assert words(prose, [prose.find(figure, RIGHT, "cost")]) == ["costs"]
