"""Whether a figure is said of the block that it belongs to."""

from explain_eval.scoring.dispatch.anchors import ITEM_EDGE, in_part_of_day, trades_meant
from explain_eval.scoring.dispatch.facts import LOW, MEAN_PRICE, PEAK, REVENUE, Fact
from explain_eval.scoring.dispatch.passage import OF_SOME_BLOCK, Objection, Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.dispatch.wording import Wording

# Figures of the whole day that may stand beside a block, if one of these words goes with them.
_NAMED_BY = {PEAK: "~peak ~market price", LOW: "~low ~market price", REVENUE: "revenue whole ~strategy"}
_DOUBT_TOKENS = 40


def object_to_block(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    side = fact.topic.side
    if (side or fact.topic is MEAN_PRICE) and (objection := _object_to_partner(passage, words, fact)):
        return objection
    if side is None:
        return _object_in_place_of_block(passage, words, fact)
    named, certain = trades_meant(passage, words.at, fact.topic.kind)
    if not named:
        return _object_to_block_as_total(passage, words, fact)
    if fact.trade in named:
        return None

    if fact.trade is None:
        # The day's total is out of place only right beside the time of one block.
        beside_one = (
            certain
            and len(named) == 1
            and named[0].side == side
            and "clock" in passage.around(words.at, "figure divide")
        )
        partitive = passage.has(words.at - 1, "definite") and passage.has(words.at - 2, "of")
        running_total = passage.has(words.at - 1, "result") and passage.has(words.at - 1, "at")
        excused = not beside_one or partitive or running_total or "whole" in words.sentence
    else:
        # "At 17:00 it sold what it had bought for $5."
        of_other_side = all(trade.side != side for trade in named)
        hinted = side == passage.side or side in words.sentence or has(words.near, f"~{side} volume")
        # "$40 overnight" is placed by its own word, whatever time is near.
        placed = in_part_of_day(fact.trade, {*passage.tags[words.at - 1], *passage.tags[words.at + 1]})
        excused = placed or (of_other_side and (hinted or not certain))
    meant = passage.facts.figure_of(named[0].side, named[0], fact.topic.kind)
    # A block that has been given its own figure has no claim on a doubtful one.
    if excused or (not certain and meant in passage.quoted_around(words.at, _DOUBT_TOKENS)):
        return None
    return Objection("wrong_block", meant)


def check_range_ends(passage: Passage, words: Wording) -> None:
    """A block's energy or money belongs to the whole block, so a range given with it must be the block's."""
    facts = passage.accepted[words.at]
    if any(fact.trade is None for fact in facts):
        return
    trades = {fact.trade for fact in facts if fact.trade}
    times = (passage.find(words.at, way, "clock", ITEM_EDGE) for way in (LEFT, RIGHT))
    named = [time for time in times if time and not trades.isdisjoint(passage.trades_at.get(time, ()))]
    if len(named) != 1 or has(words.sentence, "blocks deals each"):
        return
    clock, covered = passage.clocks[named[0]], passage.trades_at[named[0]]
    if facts[0].topic.kind == "price":
        # A price holds for part of a block, and roughly for a run of whole ones.
        if len(covered) == 1 or (covered[0].start, covered[-1].end) in clock.readings:
            return
    elif "turn" in words.near:
        return
    if clock.is_range and not clock.slack and all((t.start, t.end) not in clock.readings for t in trades):
        passage.trades_at[named[0]] = []  # So that the block's next figure does not report it again.
        passage.contradict("wrong_time", named[0], passage.facts.describe(facts[0]))


def _object_to_partner(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    """In "600 MWh at $40 for $24,000" the figures are all of one block, or all of the whole day."""
    partner = passage.beside(words.at, LEFT, "link mean")
    others = passage.accepted.get(partner)
    if has(words.near, "~market than direct"):
        return None
    if (
        not others
        or "priced_at" not in passage.between(partner, words.at)
        or "respectively" in words.sentence
    ):
        return None
    if any(other.topic.side is None or other.topic.kind == fact.topic.kind for other in others):
        return None
    if any((other.topic.side, other.trade) == (fact.topic.side, fact.trade) for other in others):
        return None
    return Objection(
        "wrong_block", passage.facts.figure_of(others[0].topic.side, others[0].trade, fact.topic.kind)
    )


def _object_in_place_of_block(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    """The day's peak, low or revenue, given with no word for it where a block's own figure should be."""
    names = _NAMED_BY.get(fact.topic)
    if not names or not passage.side or has(passage.around(words.at, "divide"), f"{names} than direct"):
        return None
    named, certain = trades_meant(passage, words.at, fact.topic.kind)
    if len(named) != 1 or not certain:
        return None
    # The price of one interval may well be the peak; that of a longer range is its mean.
    times = (passage.clocks[place] for place in passage.sentence(words.at) if place in passage.clocks)
    if fact.topic is not REVENUE and any(
        time.minutes <= passage.facts.day.interval_minutes for time in times
    ):
        return None
    meant = passage.facts.figure_of(named[0].side, named[0], fact.topic.kind)
    return None if meant in passage.quoted_around(words.at) else Objection("wrong_quantity", meant)


def _object_to_block_as_total(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    if fact.trade is None or passage.field != "economics" or has(words.sentence, OF_SOME_BLOCK):
        return None
    if "whole" not in words.label and fact.topic.labels.isdisjoint(words.label):
        return None
    total = passage.facts.figure_of(fact.topic.side, None, fact.topic.kind)
    return None if total in passage.quoted_around(words.at) else Objection("wrong_quantity", total)
