"""The first step of reading: every figure, time and date in a text, typed and with its span."""

import re

from explain_eval.scoring.reading import clocks, dates, figures
from explain_eval.scoring.reading.clocks import Clock, read_clock, style_of
from explain_eval.scoring.reading.dates import Date, read_date, read_range_end
from explain_eval.scoring.reading.figures import Figure, joined, read_figure
from explain_eval.scoring.reading.notation import fold

Mention = Figure | Clock | Date

# Digits that follow a letter are part of a name, such as VIC1 or PM2.5. After a date, "T" opens a time,
# and "x" parts the two figures of a size.
_OPENING = re.compile(
    rf"(?<![a-z0-9])(?:\.?\d(?<!\d\.\d)|{figures.OPENING}|{clocks.OPENING}|{dates.OPENING})|(?<=\d[tx])\d|\$",
    re.ASCII,
)
_LIST_NUMBER = re.compile(r"(?:(?:^|[\n.;:!?,]|\band) {0,6}[(\[]?|[(\[#])\Z")
_LINE_START = re.compile(r"(?:^|\n)[ #>]{0,8}\Z")


def find_mentions(text: str) -> list[Mention]:
    """The mentions in order. They never overlap, and finding them takes time linear in the text."""
    return find_in_folded(text, fold(text))


def find_in_folded(text: str, folded: str, about_times: bool = False) -> list[Mention]:
    """As `find_mentions`, given the folded text too. In a text that is `about_times`, "at 1530" is one."""
    style = style_of(folded, about_times)
    mentions: list[Mention] = []
    previous: Figure | None = None
    next_list_number = 1
    position = 0
    while opening := _OPENING.search(folded, position):
        start = opening.start()
        mention: Mention | None = None
        if folded[start].isalnum():
            mention = read_date(text, folded, start) or read_clock(folded, start, style)
        mention = mention or read_figure(text, folded, start, previous)
        if mention is None:
            position = start + 1
            continue
        position = mention.end
        if isinstance(mention, Figure):
            if _is_list_number(folded, mention, next_list_number):
                next_list_number = int(mention.value) + 1
                continue
            if previous is not None and previous is mentions[-1]:
                *mentions[-1:], mention = joined(folded, previous, mention)
            previous = mention
        while isinstance(mention, Date) and (last := read_range_end(folded, mention)):
            mentions.append(mention)
            mention, position = last, last.end
        mentions.append(mention)
    return mentions


def _is_list_number(folded: str, figure: Figure, expected: int) -> bool:
    if not (folded.startswith((")", "]", ". "), figure.end) and folded[figure.start : figure.end].isdigit()):
        return False
    pattern = _LIST_NUMBER if figure.value in (1, expected) else _LINE_START
    return pattern.search(folded, max(0, figure.start - 12), figure.start) is not None
