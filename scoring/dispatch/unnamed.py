"""Facts that nobody gives without a word for them, such as the fixed cost or the market's mean price.

When that word is missing and the others are about something else, the figure is not that fact.
"""

from explain_eval.scoring.dispatch.facts import (
    BUY,
    CAPACITY,
    EFFICIENCY,
    FIXED_COST,
    LOW,
    MEAN_PRICE,
    PEAK,
    Fact,
)
from explain_eval.scoring.dispatch.passage import PHRASE_EDGE, Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.dispatch.wording import Wording


def goes_unnamed(passage: Passage, words: Wording, fact: Fact) -> bool:
    if fact.topic.side is not None:
        return fact.topic.side != passage.side and _side_goes_unnamed(passage, words, fact)
    test = _TESTS.get(fact.topic)
    return test is not None and test(passage, words)


def _is_not_efficiency(passage: Passage, words: Wording) -> bool:
    return "~strategy" in words.near and not has(words.sentence, "efficiency buy sell inward outward volume")


def _is_not_fixed_cost(passage: Passage, words: Wording) -> bool:
    at, label, near = words.at, words.label, words.near
    if passage.has(passage.beside(at, LEFT, "link"), "fixed") and "passive" in label:
        return passage.gather(at, LEFT, PHRASE_EDGE) >= {"revenue", "after"}  # "Profit after O&M was $5."
    if passage.has(at + 1, "gap_after") or "deduct" in near:
        return False  # "Profit is $5 lower", "take $5 from the revenue"
    if passage.has(at + 1, "after") and passage.find(at, RIGHT, "fixed", PHRASE_EDGE):
        return "by" not in near  # "$5 after O&M"
    if "revenue" in label or ("~net" in label and "~fixed" not in words.sentence):
        return True
    paid_to_others = "was_paid" in label and "unknown" in passage.gather(at, LEFT, "divide")
    return has(label, "earn in") and not has(near, "~fixed ~out") and not paid_to_others


def _is_not_capacity(passage: Passage, words: Wording) -> bool:
    traded = has(words.near, "buy sell")
    if words.figure.value != passage.facts.day.battery.capacity_mwh:
        # Rounded, it would pass for the energy of many a block.
        return "capacity" not in words.sentence and (passage.side is not None or traded)
    return passage.side is None and traded and "~capacity" not in words.sentence


def _is_not_mean_price(passage: Passage, words: Wording) -> bool:
    label, near = words.label, words.near
    if _may_be_named_oddly(passage, words) or "contrast" in words.sentence:
        return False
    if "mean" in label:
        if passage.find(words.at, LEFT, "more less bound", PHRASE_EDGE) or passage.has(
            words.at - 2, "more less"
        ):
            return False  # "Both under the 56.70 mean": blocks are held against the market's.
        of_the_battery = has(label, "~buy ~sell") or (passage.side is not None and "price" not in near)
        return of_the_battery and not has(near, "~market whole than direct")
    traded = passage.side is not None or has(label, "buy sell in out")
    return traded and not has(near, "mean price") and not has(words.sentence, "~market whole than direct")


def _is_not_an_extreme(passage: Passage, words: Wording) -> bool:
    """In "it sold at $88" of the whole day, with no word of when or how high, the price is a mean."""
    placed = has(words.sentence, "~peak ~low clock part turn than direct not")
    return passage.field == "economics" and has(words.label, "buy sell") and not placed


_TESTS = {
    PEAK: _is_not_an_extreme,
    LOW: _is_not_an_extreme,
    EFFICIENCY: _is_not_efficiency,
    FIXED_COST: _is_not_fixed_cost,
    CAPACITY: _is_not_capacity,
    MEAN_PRICE: _is_not_mean_price,
}


def _side_goes_unnamed(passage: Passage, words: Wording, fact: Fact) -> bool:
    """A figure of charging or of selling, outside that side's own field."""
    topic, sentence = fact.topic, words.sentence
    bare_sum = topic.kind == "money" and topic.labels.isdisjoint(words.near)
    if bare_sum and _is_cut_by_fixed_costs(passage, words):
        return True
    subject = passage.beside(words.at, LEFT, "link earn loss")
    if _may_be_named_oddly(passage, words) and not passage.has(subject, "~self"):
        return False
    if bare_sum and _is_told_as_result(passage, words):
        return True
    if not topic.hints.isdisjoint(sentence):
        return False
    if passage.side is not None:
        paying = "~cost" if topic.side == BUY else "~income"
        return not has(sentence, f"than direct part {paying}")
    if topic.kind == "price":
        return fact.trade is None and "mean" in words.label and has(sentence, "market period")
    return topic.kind == "money" and has(words.near, "fixed revenue kept strategy")


def _is_cut_by_fixed_costs(passage: Passage, words: Wording) -> bool:
    """As in "fixed costs trimmed that to $5"."""
    word = passage.beside(words.at, LEFT, "link")
    if not (passage.has(word, "result") and passage.has(word, "at") and passage.has(words.at + 1, "end")):
        return False
    fixed = passage.find(words.at, LEFT, "fixed", "divide")
    return (
        fixed is not None
        and "~cost" not in words.near
        and passage.facts.net_revenue not in passage.quoted_around(words.at)
    )


def _may_be_named_oddly(passage: Passage, words: Wording) -> bool:
    return "unknown" in passage.gather(words.at, LEFT, PHRASE_EDGE)


def _is_told_as_result(passage: Passage, words: Wording) -> bool:
    """As in "$5 was left after fixed costs", "$5 after paying for power", or a headline's "it earned $5"."""
    last_of_sum = "fixed" in words.sentence and not passage.find(words.at, RIGHT, "money")
    if last_of_sum and has(words.near, "kept after_them"):
        return True
    following = passage.beside(words.at, RIGHT, "link earn")
    if passage.has(following, "after") and passage.find(following, RIGHT, "~cost fixed", PHRASE_EDGE):
        return True
    if passage.field != "headline" or not has(words.label, "earn loss") or has(words.near, "part clock"):
        return False
    if has(passage.gather(words.at, LEFT), "buy sell income") or "cost" in words.sentence:
        return False
    return not any(passage.facts.is_own_revenue(fact) for found in passage.matches.values() for fact in found)
