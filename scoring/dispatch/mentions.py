"""Figures, times and dates as the dispatch rules take them: only the units of a battery's day are units."""

import re
from collections.abc import Iterable, Iterator

from explain_eval.scoring.claims.agreement import size_range
from explain_eval.scoring.reading.dates import Date
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import Mention, find_in_folded, find_mentions

STATED_WITHIN = 0.01
_KINDS = ("number", "money", "price", "energy", "power", "share", "fraction", "ordinal")
_UNIT = re.compile(r"[- ]*[^\d\s-]+$")
_LARGEST_EVERYDAY_COUNT = 10


def mentions_of(text: str, folded: str, about_times: bool) -> Iterator[Mention]:
    for mention in find_in_folded(text, folded, about_times):
        if isinstance(mention, Date):
            if mention.readings[0].month and (mention.readings[0].day or mention.readings[0].year):
                yield mention
        elif isinstance(mention, Figure) and mention.kind == "m":
            yield mention._replace(kind="number", value=mention.value * 1e6, step=mention.step * 1e6)
        elif isinstance(mention, Figure) and mention.kind not in _KINDS and not _is_hours_or_minutes(mention):
            size, unit = mention.unit_size, _UNIT.search(folded, mention.start + 1, mention.end)
            end = unit.start() if unit else mention.end
            yield Figure(
                mention.start, end, "number", mention.value / size, mention.step / size, 1.0, *mention[6:]
            )
        else:
            yield mention


def range_of(figure: Figure) -> tuple[float, float]:
    """The least and greatest true size that the figure can stand for, whatever its sign."""
    return size_range(abs(figure.value), figure.step, figure.hedge)


def states(figure: Figure, true_value: float) -> bool:
    """Whether its size is within 1% of the true one, or right to the precision written."""
    (low, high), size = range_of(figure), abs(true_value)
    return low <= size <= high or abs(abs(figure.value) - size) <= STATED_WITHIN * size


def is_everyday_wording(figure: Figure) -> bool:
    """Whether this is the kind of number that prose uses without citing anything: "two sales", "a third"."""
    small = figure.kind == "number" and figure.in_words and abs(figure.value) <= _LARGEST_EVERYDAY_COUNT
    return small or figure.kind in ("fraction", "ordinal")


def without_names(text: str, names: Iterable[str]) -> str:
    """Writes letters over names such as "Zone 7", whose digits are no claim. Spans stay as they were."""
    lowered = text.lower()
    for name in names:
        if name.lower() in lowered and any(map(str.isalpha, name)) and find_mentions(name):
            text = re.sub(re.escape(name), lambda found: "n" * len(found[0]), text, flags=re.IGNORECASE)
    return text


def _is_hours_or_minutes(figure: Figure) -> bool:
    return figure.kind == "duration" and figure.unit_size in (1, 60)
