"""Counts of blocks, cycles and negative prices, in digits or in words."""

from scoring.dispatch.day import write_number
from scoring.dispatch.facts import BUY, SELL, SIDE_NAMES
from scoring.dispatch.passage import SIDES, Passage
from scoring.reading.figures import Figure
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import tags

_NOUNS = tags("blocks block deals ~deals deal cycles intervals strategies")
_BEFORE_THE_NOUN = tags("figure divide mark clock ties result self ~self")
_TIMES = {"once": 1, "twice": 2, "thrice": 3}
_ITEM_EDGE = tags("divide pause open")
_LINKS = tags("link")
# What may stand around a count that is of all the blocks, and not of some.
_PLAIN = tags("link plain buy sell self ~self whole there blocks block deals deal cycles would strategy")
_MULTIPLE = tags("definite more less of_merit multiple")
_NARROWING = tags("turn part clock")
_MAX_MODIFIERS = 4


def check_counts(passage: Passage) -> set[int]:
    """Returns the figures that it read as counts."""
    counted = set()
    for at, figure in passage.figures.items():
        if figure.kind == "number" and _check_number(passage, at, figure):
            counted.add(at)
    for at in passage.having(frozenset(_TIMES)):
        count = next(count for word, count in _TIMES.items() if word in passage.tags[at])
        _check_times_word(passage, at, Figure(*passage.spans[at], "number", count, 1, in_words=True))
    return counted


def _check_number(passage: Passage, at: int, figure: Figure) -> bool:
    noun = _noun_counted(passage, at)
    if noun is None:
        return False
    found, sentence = passage.tags[noun], passage.sentence_tags(at)
    if "multiple" in found and not _MULTIPLE.isdisjoint(passage.tags[noun + 1]):
        passage.mark(at, "present")  # "Three times as much" is a ratio.
    elif "cycles" in found or ("multiple" in found and "cycles" in passage.near(at)):
        _check_cycles(passage, at, figure)
    elif "negative" in passage.near(at) | (sentence if "intervals" in found else set()) and _of_time(
        passage, at, noun
    ):
        _check_negative_intervals(passage, at, figure)
    elif found.isdisjoint(("intervals", "strategies")):
        _check_blocks(passage, at, noun, figure)
    elif figure.value > passage.facts.intervals or figure.value % 1:
        return False
    return True


def _noun_counted(passage: Passage, at: int) -> int | None:
    """The noun after the number, as in "7 charging blocks", or before it, as in "Cycles: 1.93"."""
    noun = passage.find(at, RIGHT, _NOUNS, _BEFORE_THE_NOUN)
    if noun is not None and noun - at <= _MAX_MODIFIERS:
        return noun + 1 if not _NOUNS.isdisjoint(passage.tags[noun + 1]) else noun
    following = passage.beside(at, RIGHT, _LINKS)
    if "of" in passage.tags[at + 1] and "number" in passage.tags[following]:
        noun = _noun_counted(passage, following)  # "17 of the 48 half-hours"
        return noun if noun is not None and "intervals" in passage.tags[noun] else None
    label = passage.beside(at, LEFT, tags("pause link"))
    listed = not tags("blocks deals cycles intervals").isdisjoint(passage.tags[label]) and label < at - 1
    closed = not tags("end mark").isdisjoint(passage.tags[at + 1])
    return label if listed and closed and "pause" in passage.tags[label + 1] else None


def _of_time(passage: Passage, at: int, noun: int) -> bool:
    """Whether "17 negative periods" counts intervals, which "three blocks at negative prices" does not."""
    between = passage.gather(at, RIGHT, _NOUNS)
    return "intervals" in passage.tags[noun] or ("negative" in between and "period" in passage.tags[noun])


def _check_cycles(passage: Passage, at: int, figure: Figure) -> None:
    day, near = passage.facts.day, passage.near(at)
    low, high = figure.size_range()
    if figure.step >= 1:
        # A whole number of cycles is a loose count: two fills of 1.8 cycles in all are "two cycles".
        low, high = min(low, figure.value - 0.5), max(high, figure.value + 0.5)
    if low <= day.totals.cycles <= high or figure.value == day.battery.cycle_limit:
        passage.mark(at, "supported")
    elif figure.step >= 1 and figure.value < day.totals.cycles and not near.isdisjoint(_NARROWING | {"each"}):
        passage.mark(at, "present")  # "One cycle in the morning"
    elif figure.value == len(day.charging) == len(day.selling) and "plain" not in near:
        passage.mark(at, "present")  # Each charge and its sale may be called a cycle.
    else:
        _miscount(passage, at, figure, f"{write_number(day.totals.cycles)} cycles")


def _check_negative_intervals(passage: Passage, at: int, figure: Figure) -> None:
    facts = passage.facts
    true = facts.day.prices.negative_intervals
    low, high = figure.size_range() if figure.hedge else (figure.value, figure.value)
    if low <= true <= high or figure.value == facts.intervals:
        passage.mark(at, "supported")
    elif figure.value > true or passage.near(at).isdisjoint(("buy", "sell", "clock", "turn")):
        _miscount(passage, at, figure, f"{true} intervals have a negative price")


def _check_times_word(passage: Passage, at: int, figure: Figure) -> None:
    """ "It charged twice", "a single sale". Mostly "once" means "after", and "twice" may be a ratio."""
    verb = passage.tags[passage.beside(at, LEFT, _LINKS)]
    following = passage.tags[at + 1]
    if "single" in passage.tags[at]:
        _check_number(passage, at, figure)
    elif _MULTIPLE.isdisjoint(following) and not following & tags("self ~self fixed ~market"):
        if "cycles" in verb:
            _check_cycles(passage, at, figure)
        elif not SIDES.isdisjoint(verb):
            _check_blocks(passage, at, at, figure)


def _check_blocks(passage: Passage, at: int, noun: int, figure: Figure) -> None:
    """Too many blocks is always wrong. Too few is wrong only as a count of them all."""
    facts = passage.facts
    counts = {side: len(facts.trades[side]) for side in (BUY, SELL)}
    sides = _sides_counted(passage, at, noun)
    allowed = {counts[side] for side in sides} if sides else {*counts.values(), sum(counts.values())}
    if len(sides) > 1:
        allowed.add(sum(counts.values()))
    if "whole_fill" in passage.near(at) or len(sides) > 1:
        allowed.add(round(facts.day.totals.cycles))
    low, high = figure.size_range() if figure.hedge else (figure.value, figure.value)
    if any(low <= count <= high for count in allowed):
        passage.mark(at, "supported")
    elif figure.value > max(allowed) or (sides and _counts_them_all(passage, at, noun, figure)):
        truth = " and ".join(f"{counts[side]} {SIDE_NAMES[side]}" for side in sides or (BUY, SELL))
        _miscount(passage, at, figure, f"the day has {truth} block(s)")
    else:
        passage.mark(at, "present")


def _sides_counted(passage: Passage, at: int, noun: int) -> list[str]:
    own = frozenset().union(*passage.tags[min(at, noun) : max(at, noun) + 1])
    if noun < at:
        own |= passage.tags[noun - 1]
    if "of" in passage.tags[noun + 1]:
        own |= passage.tags[noun + 2]
    said = own & SIDES
    if not said:
        verb = passage.find(at, LEFT, SIDES, tags("divide figure"))
        said = passage.tags[verb] & SIDES if verb else said
        if verb and "and" in passage.tags[verb - 1]:
            said |= passage.tags[verb - 2] & SIDES  # "It bought and sold five times."
    return sorted(said) or ([passage.side] if passage.side else [])


def _counts_them_all(passage: Passage, at: int, noun: int, figure: Figure) -> bool:
    """Whether the words leave no room for other blocks besides those counted."""
    before = passage.gather(at, LEFT, _ITEM_EDGE)
    after = passage.gather(max(at, noun), RIGHT, _ITEM_EDGE)
    if (
        "whole" in after | passage.tags[at - 1]
        and "turn" not in before | after
        and _is_plain(passage, at, noun, True)
    ):
        return True
    if "definite" in passage.tags[at - 1] and "of" not in passage.tags[at - 2]:
        return False  # "The two evening sales" picks some out.
    if not _is_plain(passage, at, noun):
        return False
    sentence = passage.sentence(at)
    others = (other for other, each in passage.figures.items() if other in sentence and each.kind == "number")
    if any(other != at and _adds_to(passage, at, other) for other in others):
        return False
    if figure.value == 1 and "only" not in before | passage.tags[at]:
        return False
    opens_the_field = sentence.start == 1 or "only" in before or "of" in before
    return opens_the_field or not passage.sentence_tags(at) & tags("turn part")


def _adds_to(passage: Passage, at: int, other: int) -> bool:
    """Whether the other number counts more blocks of the same side: "two at night and three by day"."""
    noun = _noun_counted(passage, other)
    if (
        "of" in passage.tags[other + 1]
        or passage.figures[other].value < passage.figures[at].value
        and other > at
    ):
        return False
    return noun is None or _sides_counted(passage, other, noun) == _sides_counted(
        passage, at, _noun_counted(passage, at) or at
    )


def _is_plain(passage: Passage, at: int, noun: int, modifiers_only: bool = False) -> bool:
    """Whether nothing narrows the count, as "two evening sales" and "two sales made money" do."""
    modifiers = range(at + 1, noun)
    if any(_PLAIN.isdisjoint(passage.tags[place]) for place in modifiers):
        return False
    if modifiers_only:
        return True
    before = passage.gather(at, LEFT, _ITEM_EDGE)
    after = [passage.tags[place] for place in passage.walk(max(at, noun), RIGHT, _ITEM_EDGE)]
    narrowed = not before.isdisjoint(("turn", "part", "clock", "negative", "in", "not", "after", "loss"))
    if "of" in before and "definite" in passage.tags[at - 1] and not narrowed:
        return True  # "Two of the five sales"
    governed = not before.isdisjoint(("buy", "sell", "there", "cycles", "ties", "self", "~self"))
    trailing = frozenset().union(*after)
    restricted = not trailing.isdisjoint(
        ("turn", "part", "clock", "negative", "loss", "before", "after", "in", "out")
    )
    return not narrowed and (all(found & _PLAIN for found in after) or (governed and not restricted))


def _miscount(passage: Passage, at: int, figure: Figure, truth: str) -> None:
    passage.contradict("wrong_count", at, truth)
