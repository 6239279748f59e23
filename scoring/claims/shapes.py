"""Telling what a part of some JSON is: a set of rows, a table, a date or a period."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from explain_eval.scoring.claims.glossary import NO_GLOSSARY
from explain_eval.scoring.claims.keys import Unit, name_of, words_of
from explain_eval.scoring.claims.periods import age_of
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date, Day
from explain_eval.scoring.reading.mentions import Mention, find_mentions


@lru_cache(maxsize=4_000)
def name_words(key: str) -> list[str]:
    return words_of(key)


@lru_cache(maxsize=4_000)
def mentions_in(text: str) -> list[Mention]:
    return find_mentions(text)


@lru_cache(maxsize=4_000)
def day_in(key: str) -> Day | None:
    if year := re.fullmatch(r"(?:[fc]?y_?)?((?:19|20)\d\d)", key, re.IGNORECASE):
        return Day(int(year[1]))
    found = mentions_in(key.title())
    whole = len(found) == 1 and found[0].end - found[0].start >= len(key) - 1
    return found[0].readings[0] if whole and isinstance(found[0], Date) else None


def row_keys(record: Mapping[str, Any], above: Sequence[str], in_row: bool) -> list[str]:
    """The keys that name rows and not fields: those whose values have one shape.

    `above` lead to the record.
    """
    shapes: dict[object, list[str]] = {}
    for key, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        if isinstance(inner, dict) and inner:
            if not in_row or any(type(part) is not str and name != "id" for name, part in inner.items()):
                own = frozenset((name, isinstance(part, dict)) for name, part in inner.items())
                like = (
                    shape
                    for shape in shapes
                    if isinstance(shape, frozenset)
                    and inner is value
                    and len(shape & own) > 0.6 * max(len(shape), len(inner))
                )
                shapes.setdefault(next(like, own if inner is value else tuple(inner)), []).append(key)
        elif isinstance(value, int | float | str) and len(shapes) < 50:
            shapes.setdefault(None, []).append(key)
    scalars = shapes.pop(None, [])
    if len(best := max(shapes.values(), key=len, default=[])) > 1:
        return [] if len(best) < 4 and any(map(age_of, best)) else best
    if len(scalars) < 2 or len(scalars) < len(record):
        return []
    are_rows = _could_name_rows(tuple(scalars), above[-1] if above else None, in_row) and all(
        type(value) in (int, float) or _is_figure(value) for value in record.values()
    )
    return scalars if are_rows else []


@lru_cache(maxsize=256)
def _could_name_rows(keys: tuple[str, ...], above: str | None, in_row: bool) -> bool:
    """It is kept, as each record of a table has the same keys."""
    numbered = len({re.sub(r"\d+", "", key) for key in keys}) == 1 and not keys[0].startswith("p")
    if (above is not None or in_row) and (numbered or all(key[:1].isdigit() or day_in(key) for key in keys)):
        return True
    if above is None or (len(keys) < 4 and any(map(age_of, keys))):
        return False
    if above[:1].islower() and all(key[:1].isupper() for key in keys):
        return True
    names = (name_of((key,), NO_GLOSSARY) for key in keys)
    plain = (name.unit == Unit() and not name.traits - {"money", "unwanted"} for name in names)
    return not in_row and len(keys) > 2 and all(plain)


def _is_figure(value: Any) -> bool:
    return isinstance(value, str) and value[-1:].isdigit() and len(mentions_in(value)) == 1


def is_table(value: Any, header: Sequence[Any]) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(name, str) for name in header)
        and all(isinstance(row, list) and len(row) == len(header) for row in value)
        and not any(_is_figure(name) for name in header[:1])
    )


def period_of(record: Mapping[str, Any]) -> tuple[tuple[int, int], tuple[str, str]] | None:
    """The minutes between a record's start and end, if both are clock times, and their keys."""
    for keys in (("start", "end"), ("from", "to"), ("start_time", "end_time"), ("startTime", "endTime")):
        if keys[0] in record and all(
            isinstance(record.get(key), str) and len(record[key]) < 9 for key in keys
        ):
            first, last = (mentions_in(record[key]) for key in keys)
            if first and last and isinstance(first[0], Clock) and isinstance(last[0], Clock):
                return (first[0].readings[0][0], last[0].readings[-1][0]), keys
    return None


def first_text(item: Any) -> str | None:
    values = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return next((value for value in values if isinstance(value, str)), None)
