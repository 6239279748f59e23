"""Claims that carry no figure of their own: superlatives, trends, and whether prices went negative.

Such words are loose, so each is contradicted only by its very opposite.
"""

from itertools import pairwise

from explain_eval.scoring.dispatch.facts import BUY, Trade
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT

# The kinds of figure that a superlative may be judged by.
_MEASURES = {"by_price": ("price", "money"), "by_size": ("energy", "money"), "by_merit": ("price", "money")}


def check_qualities(passage: Passage) -> None:
    _check_negative_prices(passage)
    if passage.side and len(passage.facts.trades[passage.side]) > 1:
        for at in passage.having("most least"):
            _check_superlative(passage, passage.side, at)
        for at in passage.having("trend"):
            _check_trend(passage, passage.side, at)


def _check_superlative(passage: Passage, side: str, at: int) -> None:
    """It may be "the cheapest" of only some blocks, but the dearest of all is the cheapest of none."""
    noun = passage.beside(at, RIGHT, "volume unit")
    describes_a_block = passage.has(at - 1, "definite comma") and passage.has(
        noun, "block deal price cost mark end passive of"
    )
    if not describes_a_block or has(
        passage.around(at, "divide"), "not idle than would market whole after before"
    ):
        return
    subjects = _blocks_beside(passage, at)
    if len(subjects) != 1 or subjects[0].side != side:
        return
    measure = next(measure for measure in _MEASURES if passage.has(at, measure))
    # The best charge is the cheapest.
    way = 1 if passage.has(at, "most") != (measure == "by_merit" and side == BUY) else -1
    of_price = measure != "by_size" and (passage.has(noun, "price") or noun > at + 1)
    for kind in ("price",) if of_price else _MEASURES[measure]:
        values = {fact.trade: fact.value for fact in passage.facts.in_blocks(side, kind)}
        value = values.pop(subjects[0])
        if measure == "by_price" and side != BUY and value < 0:
            return  # A sale at a negative price can be "expensive".
        if measure == "by_size" and min(value, *values.values()) < 0:
            value, values = abs(value), {trade: abs(other) for trade, other in values.items()}
        if any(way * (value - other) >= 0 for other in values.values()):
            return
    figures = passage.facts.of_trade(subjects[0])
    passage.contradict(
        "wrong_direction", at, "the opposite; " + "; ".join(map(passage.facts.describe, figures))
    )


def _blocks_beside(passage: Passage, at: int) -> list[Trade]:
    """The blocks of the time or figure that follows a superlative, or else of a time before it."""
    word = passage.find(at, RIGHT, "clock figure", "and break relative turn unknown close")
    if not word or passage.has(word, "number"):
        word = passage.find(at, LEFT, "clock", "divide turn")
    if not word and passage.has(at - 2, "comma") and passage.has(at - 3, "clock"):
        word = at - 3  # "From 16:00 to 17:30, the cheapest of its charges"
    return passage.trades_of(word) if word else []


def _check_trend(passage: Passage, side: str, at: int) -> None:
    """Checks "prices rose with each sale" and "each was dearer than the last"."""
    clause = passage.around(at, "break comma") | passage.tags[at]
    rising, falling = has(clause, "rising more"), has(clause, "falling less")
    if rising == falling or not has(clause, "price of_price") or "not" in clause:
        return
    if side == BUY and "of_merit" in clause:
        return
    prices = [fact.value for fact in passage.facts.in_blocks(side, "price")]
    if all((later < earlier) == rising for earlier, later in pairwise(prices)):
        truth = "in order, the prices are " + ", ".join(
            passage.facts.write("price", price) for price in prices
        )
        passage.contradict("wrong_direction", at, truth)


def _check_negative_prices(passage: Passage) -> None:
    """Checks "prices dipped below zero" and "no price was negative", said of the day without a figure."""
    count = passage.facts.day.prices.negative_intervals
    for at in passage.having("negative positive"):
        item = passage.around(at, "divide")
        clause = item | passage.gather(at, LEFT, "break")
        of_prices = has(item, "price intervals market") and not passage.has(at, "deduct")
        if (
            not of_prices
            or "number" in item
            or has(clause, "would revenue general")
            or passage.is_question(at)
            or passage.has(passage.beside(at, RIGHT, "price intervals"), "pause")  # A heading claims nothing.
        ):
            continue
        says_some = ("not" in clause) == passage.has(at, "positive")
        narrowed = has(
            clause | passage.gather(at, RIGHT, "comma and"), "buy sell clock part block blocks mean turn idle"
        )
        says_none = not says_some and has(item, "never whole") and not narrowed
        if (says_some and count == 0) or (says_none and count > 0):
            passage.contradict("wrong_direction", at, f"intervals with a negative price: {count}")
