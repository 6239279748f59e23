"""The first step of reading: every figure, time and date in a text, typed and with its span."""

import re
from collections.abc import Iterable

from explain_eval.scoring.reading import clocks, dates, figures
from explain_eval.scoring.reading.clocks import Clock, read_clock, style_of
from explain_eval.scoring.reading.dates import Date, read_date
from explain_eval.scoring.reading.figures import Figure, read_figure, share_scale
from explain_eval.scoring.reading.notation import fold

Mention = Figure | Clock | Date

# Digits that follow a letter are part of a name, such as VIC1 or PM2.5. After a date, "T" opens a time.
_OPENING = re.compile(
    rf"(?<![a-z0-9])(?:\.?\d(?<!\d\.\d)|{figures.OPENING}|{clocks.OPENING}|{dates.OPENING})|(?<=\dt)\d|\$",
    re.ASCII,
)
_LIST_NUMBER = re.compile(r"(?:(?:^|[\n.;:!?,]|\band) {0,6}[(\[]?|[(\[#])\Z")


def find_mentions(text: str) -> list[Mention]:
    """The mentions in order. They never overlap, and finding them takes time linear in the text."""
    return find_in_folded(fold(text))


def find_in_folded(folded: str, about_times: bool = False) -> list[Mention]:
    """As `find_mentions`, on folded text. In a text that is `about_times`, "at 1530" is one."""
    style = style_of(folded, about_times)
    mentions: list[Mention] = []
    previous: Figure | None = None
    next_list_number = 1
    position = 0
    while opening := _OPENING.search(folded, position):
        start = opening.start()
        mention: Mention | None = None
        if folded[start].isalnum():
            mention = read_date(folded, start) or read_clock(folded, start, style)
        mention = mention or read_figure(folded, start, previous)
        if mention is None:
            position = start + 1
            continue
        position = mention.end
        if isinstance(mention, Figure):
            if mention.value in (1, next_list_number) and _is_list_number(folded, mention):
                next_list_number = int(mention.value) + 1
                continue
            if previous is not None and previous is mentions[-1]:
                mentions[-1] = share_scale(folded, previous, mention)
            previous = mention
        mentions.append(mention)
    return mentions


def without_names(text: str, names: Iterable[str]) -> str:
    """Writes letters over names such as "Zone 7", whose digits are no claim. Spans stay as they were."""
    lowered = text.lower()
    for name in names:
        if name.lower() in lowered and any(map(str.isalpha, name)) and find_mentions(name):
            text = re.sub(re.escape(name), lambda found: "n" * len(found[0]), text, flags=re.IGNORECASE)
    return text


def _is_list_number(folded: str, figure: Figure) -> bool:
    return (
        folded[figure.start : figure.end].isdigit()
        and folded.startswith((")", "]", ". "), figure.end)
        and _LIST_NUMBER.search(folded, max(0, figure.start - 12), figure.start) is not None
    )
