"""Clock times and ranges of them, on either clock, in digits or in words."""

import re
from collections.abc import Collection
from typing import NamedTuple

from explain_eval.scoring.reading.notation import GAP, NOTATION, WORD_END, any_of, hedge_before
from explain_eval.scoring.reading.numerals import NUMERALS, UNDER_100, read_words

DAY = 24 * 60
NOON = 12 * 60


class Clock(NamedTuple):
    """A time or a range. Each reading is (from, to) in minutes of the day, and the two are equal for a time.

    A bare "7:30" has two readings, and so has midnight. `slack` is how many minutes out it may be, as
    "around noon" may.
    """

    start: int
    end: int
    readings: tuple[tuple[int, int], ...]
    slack: int = 0

    @property
    def minutes(self) -> int:
        """How long a range lasts."""
        start, end = self.readings[0]
        return end - start if end >= start else end - start + DAY

    @property
    def is_range(self) -> bool:
        return self.minutes > 0

    def meets(self, start: int, end: int) -> bool:
        """Whether a time lies in a period, ends included, or a range shares more than an end with it."""
        for first, last in self.readings:
            if first == last:
                if start - self.slack <= first <= end + self.slack:
                    return True
            elif (first < end and start < last) if first < last else (first < end or start < last):
                return True
        return False

    def within(self, periods: Collection[tuple[int, int]]) -> "Clock | None":
        """The clock with just those readings whose ends each lie in one of the periods, if there are any."""
        readings = tuple(
            (first, last)
            for first, last in self.readings
            if _lies_in(first, periods, self.slack) and _lies_in(last, periods, self.slack)
        )
        return Clock(self.start, self.end, readings, self.slack) if readings else None


def _lies_in(time: int, periods: Collection[tuple[int, int]], slack: int) -> bool:
    return any(start - slack <= time <= end + slack for start, end in periods)


class _Time(NamedTuple):
    """One end of a range. It is `certain` when it could be nothing but a time, unlike the "2" of "2 to 4"."""

    end: int
    minutes: tuple[int, ...]
    certain: bool


_NAMED = {"noon": (NOON,), "midday": (NOON,), "midnight": (0, DAY)}
_MINUTE_WORDS = {"five": 5, "ten": 10, "quarter": 15, "twenty": 20, "twenty five": 25, "half": 30}
_OFFSETS = {
    "half": 30,
    **{f"{word} past": minutes for word, minutes in _MINUTE_WORDS.items()},
    # "Five to seven" and "ten to two" are more often ranges.
    **{f"{word} to": -_MINUTE_WORDS[word] for word in ("quarter", "twenty", "twenty five")},
}
_MERIDIEMS = {phrase: half for half, phrases in NOTATION["meridiems"].items() for phrase in phrases}
_HOURS = any_of(word for word, value in NUMERALS.items() if 1 <= value <= 12)
_UNITS = any_of([name for sizes in NOTATION["units"].values() for name in sizes if name != "s"])

_TIME = re.compile(
    rf"(?:(?P<offset>{any_of(_OFFSETS)})[ -])?"
    rf"(?:(?P<named>{any_of(_NAMED)})"
    r"|(?P<hour>[01]?\d|2[0-4])(?:(?P<mark>[:.h]|(?<=\d\d))(?P<minute>[0-5]\d)(?::[0-5]\d)?)?(?![.,:]?\d)(?:h\b)?"
    rf"|(?P<hour_word>{_HOURS})\b(?:[ -](?=thirty|fifteen|forty)(?P<minute_word>{UNDER_100}))?)"
    r"(?P<oclock> o'? ?clock| ?(?<=\d{4}) ?h(?:ou)?rs| ?(?<=\d{4} )h(?:ou)?rs|(?<=:\d\d) ?h(?:rs)?\b)?"
    r"(?:(?<=:\d\d:\d\d)(?:z|[-+](?:0\d|1[0-4]):[03]0(?!:)))?"  # The zone of an ISO time
    rf"(?:{GAP}(?P<meridiem>{any_of(_MERIDIEMS)}))?{WORD_END}",
    re.ASCII,
)
_JOIN = re.compile(
    rf"{GAP}(?:(?P<dash>--?|—|→|->)|(?P<both>and)|-?(?:to|un?til|'?till?|through(?: to| until)?|thru)-?)"
    rf"{GAP}(?:(?:about|around|roughly) )?"
)
_UNIT_AHEAD = re.compile(rf"[ -]?(?:{_UNITS}|dollar|aud|per|/|\$/|cycle)s?(?![a-z])")
_NOUN_AHEAD = re.compile(rf"{_UNIT_AHEAD.pattern}|[ -]?(?:half|time|block|of)s?\b")
_BARE_HOUR_END = re.compile(r"[,.;]| (?:and|when|for|it|the|we|i)\b")
_LEADS = ("at", "around", "about", "from", "until", "till", "by", "between", "to", "and", "near")
_ABOUT_MINUTES = 30
MIDDAY_MINUTES = 120

OPENING = rf"{any_of([*_NAMED, 'quarter'])}\b"

# These begin with a literal and look back from it, which lets `re` skip through a text.
_24_HOUR_TIME = re.compile(r":(?<=(?<![\d:])(?:0\d|1[3-9]|2[0-4]):)\d\d(?! ?[ap]\.?m\b)")
_UNPADDED_TIME = re.compile(r":(?<=(?<![\d:])[1-9]:)\d\d")
_MERIDIEM = re.compile(r"m\b(?:(?<=[\d ][ap]m)(?<!i am)|(?<=[\d ][ap]\.m))")
_SPOKEN_TIMES = ("o'clock", "half past", "in the morning", "in the afternoon", "in the evening")
_COMPACT_TIME = (
    r"(?<![\d.,:/$€£-])(?:0\d{0}[03]0(?![\d/])"
    r"|[12]\d{0}[03]0(?:{1}[12]\d{0}[03]0\b(?! ?{2})| ?h(?:ou)?rs))"
)
_COMPACT_TIMES = {
    mark: re.compile(_COMPACT_TIME.format(re.escape(mark), "(?:-| - | to | until )", _UNITS))
    for mark in ("", ".")
}
_INTRODUCED_TIME = re.compile(rf"\b(?:at|from|between|until) [12]\d[03]0\b(?![.,]\d|{_UNIT_AHEAD.pattern})")
_DOTTED_TIME = re.compile(r"\.[03]0(?: to \d\d?)? ?(?:[ap]\.?m\b|in the (?:morning|afternoon|evening))")
_ROUND_MINUTES = re.compile(r"0(?<=\d[03]0)(?<!,000)(?!\d)(?<![:,]\d\d)|0(?<=\d\.[03]0)")


class Style(NamedTuple):
    """How a text writes its times.

    `twelve_hour` is whether "11:30" could be in the evening. `marks` is what may part hours from minutes:
    always a colon, and in some texts a dot or nothing, as in "11.30" and "1130".
    """

    twelve_hour: bool
    marks: tuple[str, ...]


def style_of(folded: str, about_times: bool) -> Style:
    says_which_half = _MERIDIEM.search(folded) or any(words in folded for words in _SPOKEN_TIMES)
    unpadded = _UNPADDED_TIME.search(folded) and not _24_HOUR_TIME.search(folded)
    marks = [":", "h"]
    if says_which_half and _DOTTED_TIME.search(folded):
        marks.append(".")
    elif _ROUND_MINUTES.search(folded):
        marks += (mark for mark, pattern in _COMPACT_TIMES.items() if pattern.search(folded))
        if about_times and _INTRODUCED_TIME.search(folded):
            marks.append("")
    return Style(bool(says_which_half or unpadded), tuple(marks))


def read_clock(folded: str, start: int, style: Style) -> Clock | None:
    """The time or range that begins at `start`, if one does."""
    match = _TIME.match(folded, start)
    if match is None:
        return None
    lead = (folded[max(0, start - 14) : start].split() or [""])[-1]
    first = _read_time(match, style, lead)
    slack = _ABOUT_MINUTES if hedge_before(folded, start) == "about" else 0

    join = _JOIN.match(folded, first.end)
    second = _TIME.match(folded, join.end()) if join else None
    if join and second and (not join["both"] or "between" in folded[max(0, start - 18) : start]):
        last = _read_time(second, style, "to")
        spaced_dash = join["dash"] and " " in join[0]
        bare_hours = style.twelve_hour and lead in ("from", "between")
        idiom = (
            match["hour_word"] and join["dash"] and not first.certain and lead not in _LEADS
        )  # "A one-two"
        if (last.certain and not idiom) or (
            (first.certain or bare_hours) and not spaced_dash and not _NOUN_AHEAD.match(folded, last.end)
        ):
            return Clock(start, last.end, _ranges(first.minutes, last.minutes), slack)
    # Among other times of the 12-hour clock, "at 4, 7 and 10 pm" begins with one.
    bare_hour = style.twelve_hour and lead == "at" and max(first.minutes) - min(first.minutes) >= NOON
    if not (first.certain or (bare_hour and _BARE_HOUR_END.match(folded, first.end))):
        return None
    if match["named"] == "midday":
        slack = MIDDAY_MINUTES
    elif slack and match["named"]:
        slack = 2 * _ABOUT_MINUTES
    return Clock(start, first.end, tuple((minute, minute) for minute in first.minutes), slack)


def _read_time(match: re.Match[str], style: Style, lead: str) -> _Time:
    offset, named, digits, mark, minute_digits, hour_word, minute_word, oclock, meridiem = match.groups()
    past = _OFFSETS[offset.replace("-", " ")] if offset else 0
    if named:
        # "The midday block" names a part of the day.
        certain = named != "midday" or lead in _LEADS
        return _Time(match.end(), ((_NAMED[named][0] + past) % DAY,) if past else _NAMED[named], certain)

    hour = int(digits) if digits else NUMERALS[hour_word]
    past += int(minute_digits) if minute_digits else int(read_words(minute_word)[0]) if minute_word else 0
    padded = bool(digits) and len(digits) == 2 and digits[0] == "0"
    half = _MERIDIEMS[meridiem.replace("-", " ")] if meridiem else None
    measured = mark in ("", ".") and (past % 5 or _UNIT_AHEAD.match(match.string, match.end()))
    # "Two in the morning" may count sales; "at two in the morning" does not.
    spelt_out = half is not None and (" " not in meridiem or lead in _LEADS or bool(minute_digits))
    in_hours = match[0].endswith("h") and (
        mark == "" or (lead in _LEADS and hour > 12)
    )  # "At 1300h", "to 15h"
    certain = (
        (mark in style.marks and not measured)
        or in_hours
        or spelt_out
        or bool(offset or oclock or minute_word)
    )

    hours: tuple[int, ...]
    if hour > 12 or hour == 0:
        hours = (hour,)
    elif half:
        hours = (hour % 12 + (12 if half == "pm" or (half == "night" and 6 <= hour < 12) else 0),)
    elif padded or (mark is not None and not (style.twelve_hour and mark)):
        hours = (hour,)
    else:
        hours = (hour % 12, hour % 12 + 12)
    minutes = tuple((hour * 60 + past) % DAY for hour in hours)
    return _Time(match.end(), (*minutes, DAY) if 0 in minutes else minutes, certain)


def _ranges(starts: tuple[int, ...], ends: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    """The shortest ways from a start to an end, so that "11 to 1 pm" begins in the morning."""
    pairs = {(start % DAY, end or DAY) for start in starts for end in ends}
    lengths = {pair: (pair[1] - pair[0]) % DAY or DAY for pair in pairs}
    shortest = min(lengths.values())
    return tuple(sorted(pair for pair, length in lengths.items() if length == shortest))


def minutes_of(time: str) -> int:
    """Minutes of the day in "HH:MM"."""
    hour, minute = time.split(":")
    return int(hour) * 60 + int(minute)


def on_24_hour_clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def on_12_hour_clock(minutes: int) -> str:
    if minutes % NOON == 0:
        return "noon" if minutes == NOON else "midnight"
    return f"{minutes // 60 % 12 or 12}:{minutes % 60:02} {'am' if minutes < NOON else 'pm'}"
