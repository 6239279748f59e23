"""Comparisons and rankings. One is contradicted only if it is false on every reading of its two sides."""

from scoring.dispatch.blocks import overlaps_part_of_day, trades_meant
from scoring.dispatch.day import PERFECT_FORESIGHT
from scoring.dispatch.facts import BUY, FIXED_COST, MEAN_PRICE, REVENUE, SELL, Fact
from scoring.dispatch.passage import SIDES, Passage
from scoring.dispatch.strategies import hinted_in, is_object, named_in, previous_subjects
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import tags

_COMPARATORS = tags("more less")
_SIDE_EDGE = tags("divide more less pause")
_FIGURE = tags("figure")
_STRATEGIC = tags("strategy self strategies")
_NOT_OF_REVENUE = tags("buy sell cycles blocks deals intervals energy price clock loss cost")


def check_comparisons(passage: Passage) -> None:
    for at in passage.having(_COMPARATORS):
        found = passage.tags[at]
        pivot = at if "direct" in found else passage.find(at, RIGHT, tags("than"), _SIDE_EDGE | _FIGURE)
        if pivot is not None and (bound := passage.figures.get(pivot + 1)) and bound.hedge:
            continue  # "More than $100,000" only rounds a figure.
        sides = _strategies_compared(passage, at, pivot) or (
            _quantities_compared(passage, at, pivot) if pivot else None
        )
        if sides:
            _judge(passage, at, pivot or at, *sides)
    for at in passage.having(tags("rank")):
        _check_rank(passage, at)


def _judge(passage: Passage, at: int, last: int, lefts: list[Fact], rights: list[Fact]) -> None:
    pairs = [(a, b) for a in lefts for b in rights if a != b and a.topic.kind == b.topic.kind]
    if not pairs:
        return
    negated = "not" in passage.gather(at, LEFT, tags("divide figure strategy"))
    if negated and "direct" not in passage.tags[at]:
        return  # "Not much more than" may still be more.
    way = 1 if ("more" in passage.tags[at]) != negated else -1

    def holds(a: Fact, b: Fact) -> bool:
        # One loss or payment can be "larger" than another that it lies below.
        by_size = a.strategy is None or b.strategy is None
        return way * (a.value - b.value) >= 0 or (by_size and way * (abs(a.value) - abs(b.value)) >= 0)

    if any(holds(a, b) for a, b in pairs):
        passage.mark(at, "supported", last)
    else:
        truth = "; ".join(passage.facts.describe(fact) for fact in pairs[0])
        passage.contradict("wrong_direction", at, truth, last)


def _strategies_compared(
    passage: Passage, at: int, pivot: int | None
) -> tuple[list[Fact], list[Fact]] | None:
    found, own = passage.tags[at], passage.facts.day.strategy
    before = passage.gather(at, LEFT, tags("divide"))
    after = passage.gather(at, RIGHT, _SIDE_EDGE | tags("open figure"))
    words = passage.gather(at, LEFT, tags("divide strategy")) | after
    if not found.isdisjoint(("of_price", "of_cover")) or not _NOT_OF_REVENUE.isdisjoint(words):
        return None
    subjects = _subjects(passage, at)
    if pivot is not None and not after.isdisjoint(_STRATEGIC | {"~self"}):
        objects = named_in(after) or ({own} if "strategies" not in after else set(passage.facts.revenues))
        if "strategy" not in after and "strategy" not in passage.sentence_tags(at):
            return None
        if (
            "direct" in found
            and "unknown" in passage.tags[passage.beside(at, RIGHT, tags("link"))]
            and "strategy" not in after
        ):
            return None
    elif (
        passage.field == "comparison"
        and "strategy" in before | _relative_subject(passage, at)
        and _stands_alone(passage, at, pivot)
    ):
        # "The timetable did better": than the day's strategy, or than one that was just named.
        objects = previous_subjects(passage, at) | named_in(passage.sentence_tags(at))
        if subjects != {own}:
            objects -= {PERFECT_FORESIGHT} - {own}
    else:
        return None
    revenues = passage.facts.about(REVENUE)
    return [f for f in revenues if f.strategy in subjects], [f for f in revenues if f.strategy in objects]


def _relative_subject(passage: Passage, at: int) -> set[str]:
    """The subject from before an aside, in "Rolling persistence, which re-plans, was lower"."""
    start = passage.beside(at, LEFT, tags("link earn"))
    return passage.gather(start, LEFT, tags("break figure")) if "comma" in passage.tags[start] else set()


def _stands_alone(passage: Passage, at: int, pivot: int | None) -> bool:
    """Whether a comparative ends its phrase, as it does not in "a better forecast"."""
    following = passage.tags[passage.beside(at, RIGHT, tags("link whole"))]
    preceding = passage.tags[at - 1]
    ends = not following.isdisjoint(("end", "mark", "divide", "figure", "result"))
    return ends and pivot in (None, at) and "article" not in preceding


def _subjects(passage: Passage, at: int) -> set[str]:
    """The strategies that the words before a comparison may be about."""
    subjects: set[str] = set()
    for place in passage.walk(at, LEFT):
        found = passage.tags[place]
        if "strategies" in found:
            return set(passage.facts.revenues)
        if subjects and ("break" in found or "figure" in found):
            break
        if "self" in found:
            subjects.add(passage.facts.day.strategy)
        elif "strategy" in found:
            of_a_share = "share" in passage.gather(place, LEFT, tags("divide"))
            if "relative" in passage.tags[
                place + 2 if "comma" in passage.tags[place + 1] else place + 1
            ] or not (is_object(passage, place) or of_a_share):
                subjects |= named_in(found)
        elif "~self" in found and not subjects and "break" in passage.tags[place - 1]:
            subjects |= previous_subjects(passage, at) | named_in(passage.gather(place, LEFT, tags("end")))
    if subjects:
        return subjects
    before = passage.gather(at, LEFT, tags("end"))
    return hinted_in(before) | previous_subjects(passage, at)


def _quantities_compared(passage: Passage, at: int, pivot: int) -> tuple[list[Fact], list[Fact]] | None:
    found = passage.tags[at]
    if "of_merit" in found:
        return None  # A better price is a lower one to a buyer and a higher one to a seller.
    lefts = _left_side(passage, at)
    figure = passage.find(pivot, RIGHT, _FIGURE, _SIDE_EDGE)
    rights = passage.accepted.get(figure, []) if figure else _described(passage, pivot, RIGHT, lefts)
    words = passage.gather(at, LEFT, _SIDE_EDGE) | passage.gather(at, RIGHT, _SIDE_EDGE)
    kinds = {"price"} if "of_price" in found or "price" in words else {"price", "money", "energy"}
    if "of_cover" in found:
        kinds = {"money"}
    return [fact for fact in lefts if fact.topic.kind in kinds], rights


def _left_side(passage: Passage, at: int) -> list[Fact]:
    """The figures just before the comparison, or else what its subject describes."""
    subject = passage.gather(at, LEFT, tags("divide"))
    if "figure" not in subject and not subject.isdisjoint(
        ("buy", "sell", "price", "revenue", "income", "cost", "fixed")
    ):
        return _described(passage, at, LEFT, [])
    figures = [place for place in passage.walk(at, LEFT, tags("more less")) if passage.accepted.get(place)]
    if "unknown" in subject and "figure" not in subject:
        return []
    kinds: dict[str, list[Fact]] = {}
    for place in figures:
        kind = passage.accepted[place][0].topic.kind
        if kind not in kinds or "figure" in subject and passage.find(at, LEFT, tags("divide")) is None:
            kinds.setdefault(kind, []).extend(passage.accepted[place])
    return [fact for facts in kinds.values() for fact in facts]


def _described(passage: Passage, at: int, way: int, other_side: list[Fact]) -> list[Fact]:
    """The facts that words such as "the overnight purchase" or "the day's average" may stand for."""
    facts = passage.facts
    words = passage.gather(at, way, _SIDE_EDGE)
    if "fixed" in words and words.isdisjoint(("after", "before", "revenue")):
        return facts.about(FIXED_COST)
    if "mean" in words and words.isdisjoint(SIDES) and way == RIGHT:
        return facts.about(MEAN_PRICE) if "market" in words else []
    if "revenue" in words and words.isdisjoint(SIDES):
        return [fact for fact in facts.all if facts.is_own_revenue(fact)] if passage.side is None else []
    sides = {
        side
        for side, labels in ((BUY, ("buy", "cost")), (SELL, ("sell", "income")))
        if not words.isdisjoint(labels)
    }
    if not sides and not words.isdisjoint(("part", "clock")):
        sides = {passage.side} if passage.side else set()
    described = [fact for fact in facts.all if fact.topic.side in sides]
    if "clock" in words:
        clock = passage.find(at, way, tags("clock")) or at
        return [fact for fact in described if fact.trade in passage.trades_at.get(clock, ())]
    if "part" in words:
        return [fact for fact in described if fact.trade and overlaps_part_of_day(fact.trade, words)]
    starts = [fact.trade.start for fact in other_side if fact.trade]
    if "previous" in words and starts:
        earlier = [fact.trade for fact in described if fact.trade and fact.trade.start < max(starts)]
        return [fact for fact in described if earlier and fact.trade == earlier[-1]]
    if passage.side is None and words.isdisjoint(("turn", "deal", "block", "blocks")):
        return [fact for fact in described if fact.trade is None]
    if (
        way == LEFT
        and words.isdisjoint(("turn", "whole", "mean"))
        and (named := trades_meant(passage, at, "")[0])
    ):
        return [fact for fact in facts.all if fact.trade in named] + [f for f in described if f.trade is None]
    return described


def _check_rank(passage: Passage, at: int) -> None:
    """ "Came last". First and second may also be among the strategies that can really be run."""
    found, sentence = passage.tags[at], passage.sentence_tags(at)
    if (
        passage.side
        or "not" in passage.gather(at, LEFT, tags("divide"))
        or sentence & tags("block blocks deal deals")
    ):
        return
    revenues = passage.facts.revenues
    ranked = sorted(revenues.values(), reverse=True)
    places = {"last": ranked[-1:], "second": ranked[1:2], "first": ranked[:1]}
    place = next(name for name in places if name in found)
    allowed = places[place] + (ranked[1:2] if place == "first" and "all_three" not in found else [])
    subjects = _subjects(passage, at) | named_in(passage.gather(at, RIGHT, tags("divide")))
    if "strategy" not in passage.gather(at, LEFT, tags("end")):
        subjects |= named_in(passage.gather(at, RIGHT, tags("break direct")))
    if any(revenues.get(subject) in allowed for subject in subjects):
        passage.mark(at, "supported")
    else:
        truth = "; ".join(passage.facts.describe(fact) for fact in passage.facts.about(REVENUE))
        passage.contradict("wrong_direction", at, truth)


def check_negative_prices(passage: Passage) -> None:
    """ "Prices dipped below zero" and "no price was negative", said of the day without a figure."""
    count = passage.facts.day.prices.negative_intervals
    for at in passage.having(tags("negative positive")):
        clause = passage.gather(at, LEFT, tags("break")) | passage.gather(at, RIGHT, tags("divide"))
        item = passage.gather(at, LEFT, tags("divide")) | passage.gather(at, RIGHT, tags("divide"))
        if item.isdisjoint(("price", "intervals", "market")) or not clause.isdisjoint(
            ("would", "revenue", "general")
        ):
            continue
        denied = ("not" in clause) != ("positive" in passage.tags[at])
        if "deduct" in passage.tags[at] or "number" in item:
            continue
        narrowed = not clause.isdisjoint(
            ("buy", "sell", "clock", "part", "block", "blocks", "mean", "turn", "idle")
        )
        if (not denied and count == 0) or (
            denied
            and count > 0
            and not narrowed
            and "~whole" in clause | {"~whole"}
            and "not" in item | {"not" if "whole" in item else ""}
        ):
            passage.contradict("wrong_direction", at, f"{count} intervals have a negative price")
