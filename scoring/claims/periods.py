"""Time in the data: rows that follow each other, and fields such as `sales` and `prev_sales` for
two periods.
"""

import math
import re
from functools import lru_cache
from itertools import pairwise

from explain_eval.scoring.claims.facts import Axis, Column, Row
from explain_eval.scoring.claims.glossary import NO_GLOSSARY
from explain_eval.scoring.claims.keys import Term, name_of, words_of
from explain_eval.scoring.reading.notation import NOTATION
from explain_eval.scoring.reading.vocabulary import stem

_AGES = dict.fromkeys(
    ("last", "before", "old", "start", "starting", "opening", "open", "begin", "beginning"), -1.0
)
_AGES |= dict.fromkeys(("initial", "baseline", "pre", "then", "was"), -1.0)
_AGES |= dict.fromkeys(
    ("this", "after", "new", "end", "ending", "closing", "close", "final", "post", "next"), 1.0
)
_MONTHS = {name: at for at, month in enumerate(NOTATION["months"], 1) for name in (month, month[:3])}
_NUMBERED = re.compile(r"(?:fy|cy|y)?(20[0-4]\d)|(?:fy|cy)(\d\d)|[qh]([1-4])")
_SPANS = {"day", "week", "wk", "month", "mo", "quarter", "qtr", "year", "yr", "period", "of", "term", "same"}
# Rows that are numbered from above this have ids, which name them with no word before.
LEAST_ID = 200
_EARLIER, _LATER = Term("@previous", ("previous",)), Term("@current", ("current",))


@lru_cache(maxsize=4_000)
def age_of(key: str) -> float:
    """Below 0 for a key that only names an earlier period, and above for a later one."""
    words = [word for word in words_of(key) if word not in _SPANS]
    traits = name_of((key,), NO_GLOSSARY).traits if len(words) == 1 else frozenset()
    own = _AGES.get(words[0], 0) if len(words) == 1 and words[0] not in ("new", "open", "close") else 0
    return own or ("current" in traits) - ("previous" in traits)


@lru_cache(maxsize=20_000)
def _timeless(keys: tuple[str, ...]) -> tuple[frozenset[str], float, int]:
    """A field's words without those of its period, the period's age, and its number if it is a date."""
    words, age, number = set(), 0.0, 0
    for word in (word for key in keys for word in words_of(key)):
        if found := _NUMBERED.fullmatch(word):
            number = 10 * number + int(found[found.lastindex or 0])
        elif word in _MONTHS:
            number = 100 * number + _MONTHS[word]
        elif word in _AGES or age_of(word):
            age = age_of(word) * 2 if word not in _AGES else age or _AGES[word]
        elif word not in _SPANS:
            words.add(stem(word))
    return frozenset(words), age, number


def pair_periods(columns: list[Column]) -> None:
    """Gives each field the one that holds its previous period."""
    measures = [column for column in columns if column.peers][:400]
    groups: dict[object, list[Column]] = {}
    for column in measures:
        groups.setdefault((column.axes, column.unit[:2], _timeless(column.keys)[0]), []).append(column)
    for group in (group for group in groups.values() if 1 < len(group) < 4):
        # Beside `sales`, `sales_march` is the earlier.
        ages = {each: (age, number or 10**6) for each in group for _, age, number in [_timeless(each.keys)]}
        *others, later = sorted(group, key=ages.__getitem__)
        wraps = (ages[others[-1]][1], ages[later][1]) in ((1, 4), (1, 12))
        earlier, later = (later, others[-1]) if wraps else (others[-1], later)
        if ages[earlier] != ages[later]:
            _pair(earlier, later)
    paired = {column.previous for column in measures}
    for earlier in (column for column in measures if "previous" in column.traits and column not in paired):
        words = {term.word for term in earlier.terms if term.word[0] != "@"}
        likeness = {
            column: (
                len(words & (own := {term.word for term in column.terms if term.word[0] != "@"})),
                column.axes == earlier.axes and (column.record == earlier.record or not column.axes),
                "current" in column.traits,
                column.unit[:2] == earlier.unit[:2],
                -len(own - words) if words else 0,
            )
            for column in measures
            if column.previous is None and column.traits.isdisjoint(("change", "target", "previous"))
        }
        if likeness and any(likeness[later := max(likeness, key=likeness.__getitem__)][:2]):
            _pair(earlier, later)
            # `last_term` beside `score` is a score too.
            earlier.terms = tuple(
                dict.fromkeys((*earlier.terms, *(term for term in later.terms if term.word[0] != "@")))
            )


def _pair(earlier: Column, later: Column) -> None:
    later.previous, earlier.traits = earlier, earlier.traits | {"previous"}
    earlier.terms = tuple(dict.fromkeys((*earlier.terms, _EARLIER)))
    later.terms = tuple(dict.fromkeys((*later.terms, _LATER)))
    earlier.unit = earlier.unit if earlier.unit.sure else later.unit


def put_in_time(axis: Axis) -> None:
    """Orders the rows by their dates, times or words such as "previous", and links each to the one before."""
    rows = [row for row in axis.rows if row.is_item]
    are_numbered = _number_rows(axis, rows)
    if rows and all(row.day and row.day.year for row in rows):
        rows.sort(key=lambda row: (row.day, row.period or (0, 0)))
    elif len(rows) <= 3 and any(traits := [age_of(row.name) for row in rows]):
        rows = [row for _, row in sorted(zip(traits, rows, strict=True), key=lambda pair: pair[0])]
    elif rows and all(row.day for row in rows):
        places = [
            max(row.day or ()) if not (row.day and row.day.day) else row.day[2] * 31 + row.day[3]
            for row in rows
        ]
        if all(earlier > later for earlier, later in pairwise(places)):
            rows.reverse()
    elif not (rows and (all(row.period for row in rows) or are_numbered)):
        return
    axis.in_time = True
    axis.rows = [*rows, *(row for row in axis.rows if not row.is_item)]
    for earlier, later in pairwise(rows):
        later.before, later.place = earlier, earlier.place + 1
    if len(rows) > 1:
        rows[-2].kind, rows[-1].kind = "previous", "latest"


def _number_rows(axis: Axis, rows: list[Row]) -> bool:
    """Whether the rows are numbered in turn, as "Week 1" and "Week 2" are, or by a field that counts up.

    Ids in any order name their rows too.
    """
    for column in axis.columns:
        values = [fact.value for fact in column.cells.values()]
        if "tally" in column.traits or len(values) != len(rows) or len(rows) < 3:
            continue
        if column.unit.kind == "name":
            values = [
                int(found[-1][:9]) if (found := re.findall(r"\d+", name)) else math.nan for name in values
            ]
        if column.unit.kind not in ("number", "name"):
            continue
        in_turn = all(b - a == 1 for a, b in pairwise(values))
        are_ids = min(values) > LEAST_ID and len(set(values)) == len(values)
        if in_turn or (are_ids and "identifier" in column.traits and not axis.numbers):
            column.traits |= {"row_number", "identifier"} if are_ids else {"row_number"}
            axis.numbers = {number: rows[-1] for number, rows in zip(values, column.cells, strict=True)}
        if in_turn:
            return True
    return False
