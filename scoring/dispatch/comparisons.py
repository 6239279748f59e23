"""Comparisons. One is contradicted only if it is false on every reading of its two sides."""

from explain_eval.scoring.dispatch.anchors import in_part_of_day, trades_described, trades_meant
from explain_eval.scoring.dispatch.facts import BUY, COST, FIXED_COST, MEAN_PRICE, SELL, Fact
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.rankings import strategies_compared
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT

_SIDE_EDGE = "divide more less pause"
_SIDE_WORDS = {BUY: "buy cost was_paid inward", SELL: "sell income outward"}
_SUBJECTS = "buy sell price revenue income cost fixed"

Sides = tuple[list[Fact], list[Fact]]


def check_comparisons(passage: Passage) -> None:
    for at in passage.having("more less"):
        pivot = at if passage.has(at, "direct") else passage.find(at, RIGHT, "than", f"{_SIDE_EDGE} figure")
        if pivot and (bound := passage.figures.get(pivot + 1)) and bound.hedge:
            continue  # "Above $100" only rounds a figure.
        of_a_part = pivot and passage.has(passage.beside(pivot, RIGHT, "link"), "fraction portion")
        if of_a_part or passage.is_question(at):
            continue  # "More than half of the margin"
        sides = strategies_compared(passage, at, pivot)
        # Only to a seller is better plainly more.
        if sides is None and (not passage.has(at, "of_merit") or passage.side == SELL):
            sides = _quantities_compared(passage, at, pivot) if pivot else _blocks_compared(passage, at)
        if sides:
            _judge(passage, at, pivot or at, sides)


def _judge(passage: Passage, at: int, last: int, sides: Sides) -> None:
    pairs = [(a, b) for a in sides[0] for b in sides[1] if a != b and a.topic.kind == b.topic.kind]
    way = 1 if passage.has(at, "more") else -1
    if denial := passage.find(at, LEFT, "not", "divide figure strategy"):
        if not passage.has(at, "direct") or at - denial > 1 or passage.has(denial, "barely"):
            return  # "Not much more than" and "hardly above" may still be more.
        way = -way
    if not pairs:
        return
    words = passage.around(at, "divide")
    if any(way * (a - b) >= 0 for pair in pairs for a, b in _measures(passage, at, pair, words)):
        passage.mark(at, "supported", last)
    else:
        passage.contradict("wrong_direction", at, "; ".join(map(passage.facts.describe, pairs[0])), last)


def _measures(
    passage: Passage, at: int, pair: tuple[Fact, Fact], words: set[str]
) -> list[tuple[float, float]]:
    """The ways to put two facts on one scale. A loss is "larger" than one that it lies below."""
    a, b = pair
    signed, by_size = (a.value, b.value), (abs(a.value), abs(b.value))
    if a.strategy and b.strategy:
        if "~loss" not in words or passage.has(at, "of_merit"):
            return [signed]
        return [by_size] if "loss" in words and max(signed) < 0 else [signed, by_size]
    if "cost" not in words and any(fact.topic is COST and fact.value < 0 for fact in pair):
        return [by_size, (a.inflow, b.inflow)]  # "Charging brought in more than selling"
    return [signed] if a.topic.kind == "price" and not has(words, "negative in") else [signed, by_size]


def _quantities_compared(passage: Passage, at: int, pivot: int) -> Sides:
    words = passage.around(at, _SIDE_EDGE)
    if passage.has(at, "of_merit") and has(words, "peak peak_noun low low_noun clock deal"):
        return [], []  # "Ahead of the evening peak" is about time.
    if passage.has(at, "of_cover"):
        if not has(passage.gather(at, RIGHT, _SIDE_EDGE), "fixed buy figure"):
            return [], []  # "Enough to cover those costs"
        kinds = {"money"}
    elif passage.has(at, "of_price") or "price" in words:
        kinds = {"price"}
    else:
        kinds = {"price", "money", "energy"}

    # In "more from selling than from charging", the first side comes after the comparative.
    first_words = passage.between(at, pivot)
    lefts = _described(passage, at, first_words, []) if has(first_words, "buy sell inward outward") else []
    lefts = lefts or _first_side(passage, at)
    if "volume" in first_words:
        kinds = {"energy"}
    elif "ties" in first_words:
        kinds &= {"money"}

    if figure := _figure_after(passage, pivot):
        rights = passage.accepted.get(figure, [])
    else:
        rights = _described(passage, pivot, passage.gather(pivot, RIGHT, _SIDE_EDGE), lefts)
    kinds &= {fact.topic.kind for fact in rights}
    if not any(fact.topic.kind in kinds for fact in lefts):
        # "600 MWh for $58,000, above the day's average price" is about that block's price.
        lefts = [sibling for fact in lefts if fact.trade for sibling in passage.facts.of_trade(fact.trade)]
    return [fact for fact in lefts if fact.topic.kind in kinds], rights


def _figure_after(passage: Passage, pivot: int) -> int | None:
    """The second side's figure, which may be set off by a comma: "than the second, at $30"."""
    figure = passage.find(pivot, RIGHT, "figure", _SIDE_EDGE)
    ordinal = passage.beside(pivot, RIGHT, "definite")
    if not figure and passage.has(ordinal, "turn") and passage.has(ordinal + 1, "comma"):
        return passage.find(ordinal + 1, RIGHT, "figure", f"{_SIDE_EDGE} unknown")
    return figure


def _first_side(passage: Passage, at: int) -> list[Fact]:
    """What the comparison's subject describes, or else the latest figure of each kind before it."""
    subject = passage.gather(at, LEFT, "divide")
    if "figure" not in subject:
        # A verb straight after a comma has its subject further back: "the first, at $25, cost more".
        verb_only = passage.has(at - 1, "cost") and passage.has(at - 2, "comma")
        if has(subject, _SUBJECTS) and not verb_only:
            described = _described(passage, at, subject, [])
            named = trades_meant(passage, at, "")[0] if not has(subject, "turn whole mean revenue") else []
            of_named = [fact for trade in named for fact in passage.facts.of_trade(trade)]
            return of_named + [fact for fact in described if fact.trade is None] if named else described
        if "unknown" in subject:
            return []
    latest: dict[str, list[Fact]] = {}
    for place in passage.walk(at, LEFT, "more less"):
        facts = passage.accepted.get(place)
        # Without a comma to go by, the subject may be any figure of the clause.
        if facts and (facts[0].topic.kind not in latest or "divide" not in passage.between(place, at)):
            latest.setdefault(facts[0].topic.kind, []).extend(facts)
    return [fact for facts in latest.values() for fact in facts]


def _described(passage: Passage, at: int, words: set[str], other_side: list[Fact]) -> list[Fact]:
    """The facts that words such as "the overnight purchase" or "the day's average" may stand for."""
    facts = passage.facts
    if not has(words, "buy sell"):
        if "revenue" in words:
            both = [facts.revenue, facts.net_revenue]
            gross_only = "fixed" in passage.sentence_tags(at) and not has(words, "~net after")
            return [] if passage.side else both[: 1 if gross_only else 2]
        if "fixed" in words:
            return [] if has(words, "after before") else facts.about(FIXED_COST)
        if "market" in words:
            return facts.about(MEAN_PRICE) if "mean" in words else []
    sides = {side for side, names in _SIDE_WORDS.items() if has(words, names)}
    if not sides and passage.side and "part" in words:
        sides = {passage.side} if passage.has(at, "of_merit") else {BUY, SELL}
    described = [fact for fact in facts.all if fact.topic.side in sides]
    in_blocks = [(fact, fact.trade) for fact in described if fact.trade]

    if "clock" in words:
        times = (passage.find(at, way, "clock", _SIDE_EDGE) for way in (LEFT, RIGHT))
        named = [trade for time in times if time for trade in passage.trades_at.get(time, ())]
        return [fact for fact, trade in in_blocks if trade in named]
    if "part" in words:
        return [fact for fact, trade in in_blocks if in_part_of_day(trade, words)]
    if "previous" in words and (starts := [fact.trade.start for fact in other_side if fact.trade]):
        earlier = [trade for _, trade in in_blocks if trade.start < max(starts)]
        return [fact for fact, trade in in_blocks if earlier and trade == earlier[-1]]
    of_the_day = ("mean" in words and bool(other_side)) or passage.side is None
    if of_the_day and not has(words, "turn deal block blocks"):
        return [fact for fact in described if fact.trade is None]
    return described


def _blocks_compared(passage: Passage, at: int) -> Sides | None:
    """As in "the second charge was cheaper, at $11": than a block that the field has already named."""
    ends_its_phrase = passage.has(passage.beside(at, RIGHT, "link whole"), "figure mark end")
    # "Cost less" and "a smaller $5" are about the figure given, whatever its kind.
    after_a_verb = passage.has(passage.beside(at, LEFT, "link"), "cost earn")
    of_its_figure = after_a_verb or (
        passage.has(at + 1, "figure") and "article" in passage.between(passage.beside(at, LEFT, "link"), at)
    )
    of_price = passage.has(at, "of_price") or (
        passage.has(at + 1, "price") and bool(passage.find(at, RIGHT, "figure", "break and unknown"))
    )
    if not (passage.side and ends_its_phrase and (of_its_figure or of_price)):
        return None

    figure = passage.find(at, RIGHT, "figure", "break and unknown clock") or 0
    subjects = (
        passage.trades_of(figure)
        or trades_described(passage, at, passage.gather(at, LEFT, "divide"))
        or trades_meant(passage, at, "")[0]
    )
    earlier = {trade for place in range(at) for trade in passage.trades_of(place)}.difference(subjects)
    # "Cheaper" may be by price or by cost, unless a price comes with it.
    given = {fact.topic.kind for fact in passage.accepted.get(figure, ()) if fact.trade}
    kinds = given if given and (of_its_figure or given == {"price"}) else {"price", "money"}
    facts = [fact for fact in passage.facts.all if fact.topic.kind in kinds]
    return [f for f in facts if f.trade in subjects], [f for f in facts if f.trade in earlier]
