"""Whether a figure's label names the quantity that it is: revenue or income, peak or mean, bought or sold."""

from explain_eval.scoring.dispatch.facts import (
    BUY,
    COST,
    FIXED_COST,
    INCOME,
    NET_REVENUE,
    REVENUE,
    SELL,
    SHARE,
    Fact,
)
from explain_eval.scoring.dispatch.passage import OF_SOME_BLOCK, PHRASE_EDGE, Objection, Passage
from explain_eval.scoring.dispatch.tags import Tags, has, hints, tags
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.dispatch.unnamed import goes_unnamed
from explain_eval.scoring.dispatch.wording import SUBJECTS, Wording

# Within a group the labels exclude each other: a price cannot be both the peak and the mean.
_GROUPS = {
    "money": (tags(SUBJECTS), tags("fixed buy sell")),
    "price": (tags("peak low mean"), tags("buy sell market cost")),
    "energy": (tags("buy sell capacity inward outward"),),
    "share": (tags("efficiency"),),
    "power": (),
}
_WORST_PRICE = {BUY: "peak", SELL: "low"}


def object_to_label(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    if "respectively" in words.sentence and not fact.topic.hints.isdisjoint(words.sentence):
        return None
    if fact.topic in (REVENUE, NET_REVENUE):
        if not passage.facts.is_own_revenue(fact):
            return None
        if rivals := _rivals_of_revenue(passage, words, fact):
            return Objection("wrong_quantity", _fact_labelled(passage, fact, rivals))
        return _object_to_stage(passage, words, fact)
    if _is_mislabelled(passage, words, fact) or goes_unnamed(passage, words, fact):
        return Objection("wrong_quantity", _fact_labelled(passage, fact, words.label or words.near))
    return None


def _is_mislabelled(passage: Passage, words: Wording, fact: Fact) -> bool:
    topic = fact.topic
    for group in _GROUPS[topic.kind]:
        said = group & words.label
        if not said or not said.isdisjoint(topic.labels):
            continue
        # "Was generated" fits sales, but not well enough to outweigh "revenue of" or "in fixed costs".
        outweighed = has(said, "revenue fixed") and topic.side and topic.labels.isdisjoint(words.near)
        outweighed = outweighed and fact.value > 0 and not ("fixed" in said and "after" in words.near)
        hinted = not hints(group).isdisjoint(topic.hints & words.near) and not outweighed
        if not hinted and not _is_excused(passage, words, fact, said):
            return True
    return False


def _is_excused(passage: Passage, words: Wording, fact: Fact, said: Tags) -> bool:
    topic = fact.topic
    if topic is FIXED_COST:
        return has(words.sentence, "fixed deduct") and not has(said, "buy sell")
    if topic is SHARE:
        return "~strategy" in words.sentence or passage.field == "comparison"
    if topic.side is None:
        return False
    if has(said, "peak low"):
        # "Its highest price", "a smaller peak" and a sale's "low" may be a block's, unlike the day's.
        among_blocks = has(words.label, "superlative turn") or "range" in words.sentence
        among_blocks = among_blocks or (topic.side == passage.side and _WORST_PRICE[topic.side] in said)
        return fact.trade is not None and among_blocks and not has(words.near, "whole market")
    # A block's price is the market's price in that block, and its income is its revenue.
    if fact.trade is not None and said <= {"market", "revenue"} and has(words.sentence, OF_SOME_BLOCK):
        return True
    if (
        topic.side == passage.side
        or (passage.side and "part" in words.near)
        or (topic is COST and "volume" in words.near)
    ):
        return True
    # A sale can cost money and a charge can bring it in, with the side named further back.
    reversed_flow = topic in (COST, INCOME) and fact.value < 0
    return reversed_flow and not has(said, "buy sell") and topic.side in words.sentence


def _rivals_of_revenue(passage: Passage, words: Wording, fact: Fact) -> set[str]:
    """The labels that call the day's revenue something else. A headline may credit it to "evening sales"."""
    names = "income cost fixed buy sell" if passage.field == "economics" else "income cost fixed"
    rivals = words.label & tags(names)
    if fact.value < 0:
        rivals.discard("cost")  # "The day cost it $500."
    tied_to_noun = passage.has(words.at - 1, "ties") or passage.has(words.at + 1, "ties fixed")
    if fact.topic is NET_REVENUE and not tied_to_noun:
        rivals.discard("fixed")  # There are many ways to say "net of fixed costs: $500".
    if not rivals or "revenue" in words.label or passage.has(words.at + 1, "gap_after"):
        return set()
    of_fixed = passage.has(words.at + 1, "ties") and passage.has(words.at + 2, "fixed")
    if of_fixed or (passage.has(words.at - 1, "of") and passage.has(words.at - 2, names)):
        return rivals
    if "revenue" in passage.around(words.at, f"{PHRASE_EDGE} than direct"):
        return set()
    closer = passage.gather(words.at, LEFT, f"{PHRASE_EDGE} {names}")
    following = passage.beside(words.at, RIGHT, "link")
    if passage.has(following, "kept") or not passage.has(following, "result"):
        closer |= passage.tags[following]
    clause = passage.gather(words.at, LEFT, "divide")
    both_sides = passage.gather(words.at, LEFT, "money break") >= tags("buy sell")
    netted = fact.topic is NET_REVENUE and passage.gather(words.at, LEFT, "figure") >= tags("fixed deduct")
    worked_out = both_sides or netted or has(clause, "after before deduct")
    return set() if worked_out or ("~revenue" in closer and not has(words.label, "earn in")) else rivals


def _object_to_stage(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    """Plain "revenue" may be gross or net, but not once it is placed before or after fixed costs."""
    meant = {"before": passage.facts.revenue, "after": passage.facts.net_revenue, None: fact}
    said = meant[_stage_said(passage, words)]
    return None if said == fact else Objection("wrong_quantity", said)


def _stage_said(passage: Passage, words: Wording) -> str | None:
    at, sentence = words.at, words.sentence
    following = passage.beside(at, RIGHT, "link revenue kept")
    if passage.has(following, "before after") and passage.find(following, RIGHT, "fixed", "divide buy sell"):
        return "before" if passage.has(following, "before") else "after"
    if "before" in sentence:
        return None
    if "after_them" in words.near and "fixed" in sentence:
        return "after"
    remains = passage.beside(at, RIGHT, "link")
    if (
        passage.has(remains, "kept")
        and passage.has(remains + 1, "general")
        and passage.has(remains + 2, "fixed")
    ):
        return "after"  # "$5 is left when fixed costs are paid."
    if "net" in words.label:
        # In a sentence that has just taken charging off, "net" may mean net of that.
        return None if "fixed" not in sentence and has(sentence, "buy cost") else "after"
    if "gross" in words.label:
        return "before"
    return "after" if _is_left_by_fixed_costs(passage, words) else None


def _is_left_by_fixed_costs(passage: Passage, words: Wording) -> bool:
    """In "after fixed costs, it kept $5", the sentence's last sum is the one that remains."""
    at = words.at
    fixed = passage.find(at, LEFT, "fixed")
    if fixed is None or passage.find(at, RIGHT, "money") or "not" in words.sentence:
        return False
    if passage.has(at - 1, "definite") or (
        passage.has(at - 1, "ties") and not words.near >= {"revenue", "kept"}
    ):
        return False  # "... little was left of the $5"
    taken_off = has(passage.gather(fixed, LEFT, "divide"), "after deduct")
    left_over = "kept" in words.near or passage.has(passage.beside(at, LEFT, "link pause"), "result")
    return (taken_off or left_over) and passage.facts.net_revenue not in passage.quoted_around(at)


def _fact_labelled(passage: Passage, fact: Fact, label: set[str]) -> Fact | None:
    """For a finding: the fact of the whole day, of the same kind, that fits the label best."""
    others = [
        other
        for other in passage.facts.of_kind(fact.topic.kind)
        if other.topic.kind == fact.topic.kind
        and other.topic is not fact.topic
        and other.trade is None
        and other.strategy in (None, passage.facts.day.strategy)
        and not other.topic.labels.isdisjoint(label)
    ]

    def fit(other: Fact) -> int:
        return 2 * len(other.topic.labels & label) - len(other.topic.labels - label)

    return max(others, key=fit, default=None)
