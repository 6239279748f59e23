"""Counts of blocks, cycles and negative prices, in digits or in words."""

from explain_eval.scoring.dispatch.day import write_number
from explain_eval.scoring.dispatch.facts import BUY, SELL, SIDE_NAMES
from explain_eval.scoring.dispatch.mentions import range_of
from explain_eval.scoring.dispatch.passage import Passage
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.reading.figures import Figure

_NOUNS = "blocks block ~deals deal cycles intervals strategies"
_TIMES = {"once": 1, "twice": 2, "thrice": 3}
_ITEM_EDGE = "divide pause open"
_MOST_MODIFIERS = 3
_LARGEST_COUNT = 999
_TOKENS_AHEAD = 60
# Words that leave a count as one of all the blocks, and words that narrow it to some.
_PLAIN = "link plain buy sell ~self whole there blocks block deals deal cycles would ~strategy"
_NARROWING = "turn part clock negative loss in before after"


def check_counts(passage: Passage) -> set[int]:
    """Returns the figures that it read as counts."""
    for word, count in _TIMES.items():
        for at in passage.having(word):
            _check_count_word(passage, at, Figure(*passage.spans[at], "number", count, 1, in_words=True))
    numbers = ((at, figure) for at, figure in passage.figures.items() if figure.kind == "number")
    return {at for at, figure in numbers if _check_number(passage, at, figure)}


def _check_count_word(passage: Passage, at: int, figure: Figure) -> None:
    """Checks "it charged twice" and "a single sale". But "once" is often "after", and "twice" a ratio."""
    verb = passage.beside(at, LEFT, "link done")
    if passage.has(at, "single"):
        _check_number(passage, at, figure)
    elif not passage.has(at + 1, "ratio definite more less ~self fixed ~market price"):
        if passage.has(verb, "cycles"):
            _check_cycles(passage, at, figure)
        elif passage.has(verb, "buy sell"):
            _check_blocks(passage, at, at, figure)


def _check_number(passage: Passage, at: int, figure: Figure) -> bool:
    noun = _noun_counted(passage, at) if figure.value <= _LARGEST_COUNT else None
    if noun and _is_a_bound(passage, at, figure):
        passage.mark(at, "unchecked")
        return True
    if noun is None or (figure.value % 1 and not passage.has(noun, "cycles times")):
        return False
    if passage.has(noun, "times") and passage.has(noun + 1, "ratio definite more less"):
        passage.mark(at, "unchecked")  # "Three times as much"
    elif passage.has(noun, "cycles") or (passage.has(noun, "times") and "cycles" in passage.near(at)):
        _check_cycles(passage, at, figure)
    elif _counts_negative_prices(passage, at, noun):
        _check_negative_intervals(passage, at, figure)
    elif not passage.has(noun, "intervals strategies") or has(passage.between(at, noun), "buy sell"):
        _check_blocks(passage, at, noun, figure)
    else:
        return figure.value in range(passage.facts.intervals + 1)
    return True


def _is_a_bound(passage: Passage, at: int, figure: Figure) -> bool:
    """As in "fewer than ten". But charging is spread "over nine blocks", and "just under two" is a count."""
    spread_over = figure.hedge == "over" and passage.has(at - 1, "bound") and not passage.has(at - 2, "bound")
    exact = spread_over or passage.has(at - 2, "only")
    return figure.hedge in ("over", "under") and figure.step >= 1 and not exact


def _noun_counted(passage: Passage, at: int) -> int | None:
    """The noun after the number, as in "7 charging blocks", or before it, as in "Cycles: 1.93"."""
    noun = passage.find(at, RIGHT, _NOUNS, "figure divide mark clock ties result ~self")
    if noun and noun - at <= _MOST_MODIFIERS + 1:
        return noun + 1 if passage.has(noun + 1, _NOUNS) else noun
    opens_a_side = passage.side and at == passage.beside(0, RIGHT, "link") and passage.has(at + 1, "unknown")
    if opens_a_side and passage.text[: passage.spans[at + 1][1]].endswith("s"):
        return at + 1  # "Five drops." Whatever they are called, the field's first count is of its blocks.
    total = passage.beside(at, RIGHT, "link")
    if passage.has(at + 1, "of") and passage.has(total, "number"):  # "17 of the 48 half-hours"
        noun = passage.find(total, RIGHT, "intervals", "figure divide")
        return noun if noun and noun - total <= _MOST_MODIFIERS else None
    label = passage.beside(at, LEFT, "pause link")
    listed = passage.has(label, "blocks deals cycles intervals") and passage.has(at + 1, "end divide")
    tied = passage.has(label, "cycles") or "pause" in passage.between(label, at)
    return label if listed and tied else None


def _counts_negative_prices(passage: Passage, at: int, noun: int) -> bool:
    """Whether it counts intervals, as "17 negative periods" does and "three sales at negative prices" not."""
    sentence = passage.sentence_tags(at)
    if passage.has(noun, "intervals"):
        earlier = passage.sentence_tags(passage.sentence(at).start - 1)  # "There were 22 such half-hours."
        return "negative" in sentence or ("negative" in earlier and not has(sentence, "buy sell clock"))
    said = passage.between(at, noun) | passage.gather(at, LEFT, "divide buy sell")
    return passage.has(noun, "period times") and "negative" in said and not has(passage.near(at), "buy sell")


def _check_cycles(passage: Passage, at: int, figure: Figure) -> None:
    day, near = passage.facts.day, passage.near(at)
    low, high = range_of(figure)
    whole = figure.step >= 1
    rounds = len(day.charging) if len(day.charging) == len(day.selling) else 0
    if whole:
        # A whole number of cycles is a loose count: 1.8 cycles are "two".
        low, high = min(low, figure.value - 0.5), max(high, figure.value + 0.5)
    if low <= day.totals.cycles <= high or figure.value == day.battery.cycle_limit:
        passage.mark(at, "supported")
    elif (
        whole
        and figure.value < day.totals.cycles
        and (has(near, "turn part clock each would") or "second_one" in passage.sentence_tags(at))
    ):
        passage.mark(at, "unchecked")  # "One cycle in the morning"
    elif figure.value == rounds < 2 * day.totals.cycles and "full" not in near and not figure.hedge:
        passage.mark(at, "unchecked")  # Each charge with its sale may be called a cycle.
    else:
        passage.contradict("wrong_count", at, f"the battery did {write_number(day.totals.cycles)} cycles")


def _check_negative_intervals(passage: Passage, at: int, figure: Figure) -> None:
    facts, near = passage.facts, passage.near(at)
    true = facts.day.prices.negative_intervals
    if _is_count(figure, true) or figure.value == facts.intervals:
        passage.mark(at, "supported")
    elif has(near, "buy sell clock turn positive") and (figure.value < true or "negative" not in near):
        passage.mark(at, "unchecked")  # "It charged in six of the negative half-hours."
    elif figure.value == 1 and (has(near, "~peak ~low") or "negative" not in near):
        passage.mark(at, "unchecked")  # "One half-hour reached -$25."
    else:
        passage.contradict("wrong_count", at, f"intervals with a negative price: {true}")


def _check_blocks(passage: Passage, at: int, noun: int, figure: Figure) -> None:
    """Too many blocks is always wrong. Too few is wrong only as a count of them all."""
    facts = passage.facts
    counts = {side: len(trades) for side, trades in facts.trades.items()}
    sides = _sides_counted(passage, at, noun)
    allowed = {counts[side] for side in sides or counts}
    if len(sides) != 1:
        allowed.add(sum(counts.values()))
    if len(sides) != 1 or "whole_fill" in passage.near(at):
        allowed.add(round(facts.day.totals.cycles))
    if passage.has(noun, "intervals period"):
        minutes = sum(trade.end - trade.start for side in sides for trade in facts.trades[side])
        if figure.value * facts.day.interval_minutes == minutes:
            allowed.add(int(figure.value))
    if len(sides) == 1 and _miscounts_negative_blocks(passage, at, noun, sides[0], figure):
        return
    if any(_is_count(figure, count) for count in allowed):
        passage.mark(at, "supported")
    elif figure.value > max(allowed) or (sides and _counts_them_all(passage, at, noun, figure)):
        truth = "; ".join(f"{SIDE_NAMES[side]} blocks: {counts[side]}" for side in sides or counts)
        passage.contradict("wrong_count", at, truth)
    else:
        passage.mark(at, "unchecked")


def _miscounts_negative_blocks(passage: Passage, at: int, noun: int, side: str, figure: Figure) -> bool:
    """Checks "three sales were at negative prices" and "two of the five sales were", and reports if wrong."""
    said = passage.gather(noun, RIGHT, "divide figure")
    if not said >= {"negative", "price"} or has(
        said | passage.gather(at, LEFT, "divide"), "not idle each before after"
    ):
        return False
    some = passage.beside(at, LEFT, "link")
    of_total = passage.has(some, "number") and "of" in passage.between(some, at)
    if passage.has(at - 1, "definite") and not of_total:
        return False
    count, claimed = (passage.figures[some].value, some) if of_total else (figure.value, at)
    true = sum(fact.value < 0 for fact in passage.facts.in_blocks(side, "price"))
    of_them_all = of_total and not has(passage.sentence_tags(at), "part turn")
    if count == true or (count < true and not of_them_all):
        return False
    passage.contradict("wrong_count", claimed, f"{SIDE_NAMES[side]} blocks at a negative price: {true}")
    return True


def _is_count(figure: Figure, count: int) -> bool:
    """The word "over" is no hedge here: charging is spread "over nine blocks"."""
    if figure.hedge in ("", "over"):
        return figure.value == count
    low, high = range_of(figure)
    return low <= count <= high


def _sides_counted(passage: Passage, at: int, noun: int) -> list[str]:
    said = passage.between(at, noun) | passage.tags[noun]
    if noun < at:
        said |= passage.tags[noun - 1]
    elif passage.has(noun + 1, "of"):
        said |= passage.tags[noun + 2]
    if not has(said, "buy sell") and (verb := passage.find(at, LEFT, "buy sell", "divide figure")):
        said |= passage.tags[verb]
        if passage.has(verb - 1, "and"):
            said |= passage.tags[verb - 2]  # "It bought and sold five times."
    return [side for side in (BUY, SELL) if side in said] or ([passage.side] if passage.side else [])


def _counts_them_all(passage: Passage, at: int, noun: int, figure: Figure) -> bool:
    """Whether nothing narrows the count, as "two evening sales" and "two sales made money" do."""
    last = max(at, noun)
    if noun > at and passage.beside(at, RIGHT, _PLAIN) < noun:
        return False
    before, after = passage.gather(at, LEFT, _ITEM_EDGE), passage.gather(last, RIGHT, _ITEM_EDGE)
    if passage.has(last + 1, "whole") and "turn" not in before:
        return True  # "Six blocks in all"
    if passage.has(at - 1, "definite"):
        # "Two of the five sales" and "its five sales." count them all; "the two sales that paid" does not.
        if passage.has(at - 2, "of"):
            return not passage.has(last + 1, "ties pronoun part after before clock")
        return passage.has(at - 1, "possessor") and passage.has(last + 1, "end mark") and "turn" not in before
    opens = passage.has(at - 2, "end") and not passage.has(
        last + 1, "ties pronoun part after before clock priced_at"
    )
    if opens and passage.has(at - 1, "of whole") and not has(after, "part clock"):
        return True  # "Of nine sales, ...", "All ten charges ..."
    if (
        has(before, f"{_NARROWING} not ~cost between idle")
        or has(after, _NARROWING)
        or _is_added_to(passage, at, noun, figure)
    ):
        return False
    if has(passage.gather(at, LEFT), "part clock"):
        return False  # "In the small hours, it was so cheap that it charged four times."
    if "whole_fill" in before and passage.has(noun, "times once twice thrice"):
        return False  # "It fills up twice" may leave the part-fills uncounted.
    if passage.has(at - 1, "comma"):
        return False  # "It did, three times."
    if figure.value == 1 and ("only" not in before | passage.tags[at] or "unknown" in before):
        return False

    opens_the_field = passage.sentence(at).start == 1
    if not (opens_the_field or "only" in before) and has(passage.sentence_tags(at), "turn part"):
        return False
    opening = passage.gather(at, LEFT, "comma break") | passage.between(at, last + 1)
    first_count = at == 1 or (opens_the_field and passage.has(noun, "times"))
    if "unknown" in opening and not first_count and not has(opening, "buy sell there"):
        return False  # "Think of the day as three rounds."
    end = passage.beside(last, RIGHT, f"{_PLAIN} done")
    has_verb = has(before, "buy sell there cycles ties ~self self") or passage.has(noun, "times")
    # With no verb before it, a comma may only set off an aside: "Just one sale, at 03:30, lost money."
    aside = passage.has(end, "comma open") and not has_verb and not passage.has(end + 1, "each only")
    stands_alone = passage.has(end, "end mark divide") and not aside
    governed = has(before, "buy sell there cycles ties bound ~self") and "out" not in after and noun != at
    leads_on = passage.has(last + 1, "ties result") or (
        passage.has(noun, "times") and passage.has(last + 1, "~self")
    )
    return stands_alone or governed or (opens_the_field and leads_on)


def _is_added_to(passage: Passage, at: int, noun: int, figure: Figure) -> bool:
    """Whether another count makes up the rest, as in "two at night and three by day"."""
    sides, sentence = _sides_counted(passage, at, noun), passage.sentence(at)
    missing = sum(len(passage.facts.trades[side]) for side in sides) - figure.value
    for other in range(sentence.start, min(sentence.stop + _TOKENS_AHEAD, len(passage.tags))):
        if other > at and other in sentence and _is_one_more(passage, other):
            return True
        if other == at or not passage.has(other, "number") or passage.has(other + 1, "of"):
            continue
        other_noun = _noun_counted(passage, other)
        if other_noun and passage.has(other_noun, "cycles intervals strategies"):
            continue
        if other > at and 1 < passage.figures[other].value == missing:
            return True
        alike = (
            _sides_counted(passage, other, other_noun) == sides
            if other_noun
            else passage.has(other - 1, "and")
        )
        if alike and other in sentence:
            return True
    return False


def _is_one_more(passage: Passage, at: int) -> bool:
    """As in "..., before a small top-up"."""
    added = passage.has(at, "article") and passage.has(at - 1, "and before")
    return added and passage.has(passage.beside(at, RIGHT, "turn link part"), "deal block")
