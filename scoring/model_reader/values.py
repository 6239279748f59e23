"""Whether what a query gave bears out the value claimed."""

import math
import operator
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from explain_eval.scoring.claims.agreement import agrees
from explain_eval.scoring.model_reader.queries import QueryError
from explain_eval.scoring.model_reader.sandbox import Scalar
from explain_eval.scoring.reading.numerals import SCALES, read_digits

_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,30}|(?=\.\d))(?:\.\d{1,30})?(?:e[-+]?\d\d?(?!\d))?"
_VALUE = re.compile(rf"([-+]?)[$€£]?({_DIGITS}) ?(thousand|million|billion|trillion|k)?%?", re.ASCII)
_IN_TEXT = re.compile(rf"((?<![\w.])-)?({_DIGITS})", re.ASCII)
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TRUTHS = {"true": True, "false": False}


class Number(NamedTuple):
    """`step` is the precision written, and `scale` is 1,000 for "51 thousand"."""

    value: float
    step: float
    scale: float = 1.0


def read_number(text: str) -> Number | None:
    match = _VALUE.fullmatch(_plain(text))
    if match is None:
        return None
    (size, step), scale = read_digits(match[2]), SCALES.get(match[3], 1.0)
    return Number(size * scale * (-1 if match[1] == "-" else 1), step * scale, scale)


def numbers_in(text: str) -> list[float]:
    return [read_digits(digits)[0] * (-1 if sign else 1) for sign, digits in _IN_TEXT.findall(_plain(text))]


def holds(members: Sequence[Scalar], comparison: str, value: str) -> bool:
    """Whether any member compares so with `value`; for "!=", whether none equals it."""
    outcomes = {_compare(member, "=" if comparison == "!=" else comparison, value) for member in members}
    if outcomes == {None}:
        raise QueryError(f"the query gave {shown(members)}, which cannot be compared with the value")
    return (True in outcomes) != (comparison == "!=")


def shown(members: Sequence[Scalar]) -> str:
    distinct = list(dict.fromkeys(map(_shown, members)))
    return ", ".join(distinct[:8]) + (f" and {len(distinct) - 8} more" if len(distinct) > 8 else "")


def _shown(member: Scalar) -> str:
    if isinstance(member, str):
        return member if len(member) <= 200 else f"{member[:200]}..."
    return str(member).lower() if isinstance(member, bool) else f"{_as_float(member):.12g}"


def _as_float(number: float) -> float:
    return float(number) if abs(number) < 1e300 else math.nan


def _compare(member: Scalar, comparison: str, value: str) -> bool | None:
    """None where the two are of different kinds, which is the reader's mistake and not the reply's."""
    if isinstance(member, bool):
        claimed = _TRUTHS.get(_plain(value))
        return None if claimed is None or comparison in _ORDERS else member == claimed
    number = read_number(value)
    if not isinstance(member, str):
        return None if number is None else _compare_numbers(member, comparison, number)
    if number is not None:
        if whole := read_number(member):
            return _compare_numbers(whole.value, comparison, number)
        # A figure that is one part of a text, such as a model number or a year, is copied and not rounded.
        exact = number if comparison == "about" else number._replace(step=min(number.step, number.scale))
        found = [_compare_numbers(each, comparison, exact) for each in numbers_in(member)]
        return any(found) if found else None
    if _plain(value) in _TRUTHS and _plain(member) not in _TRUTHS:
        return None
    if comparison in _ORDERS:
        # Dates and times that are written alike sort as text.
        alike = re.sub(r"\d", "0", member).startswith(re.sub(r"\d", "0", value)) and value[:1].isdigit()
        return _ORDERS[comparison](member[: len(value)], value) if alike else None
    return _contains(_plain(member), _plain(value)) if value.strip() else None


def _compare_numbers(truth: float, comparison: str, claimed: Number) -> bool | None:
    if math.isnan(_as_float(truth)):
        return None
    is_whole = truth == int(truth)
    # Nobody rounds a small count, a minute of play or a year to the nearest ten.
    is_exact = is_whole and comparison != "about" and (abs(truth) <= 100 or 1900 <= truth <= 2100)
    step = min(claimed.step, claimed.scale) if is_exact and claimed.value % 100 else claimed.step
    close = agrees(claimed.value, step, "about" if comparison == "about" else "", truth)
    if comparison not in _ORDERS:
        return close
    rounds_to_it = close and comparison.endswith("=") and claimed.value != 0
    return _ORDERS[comparison](round(truth, 12), claimed.value) or rounds_to_it


def _contains(truth: str, value: str) -> bool:
    if not any(map(str.isalpha, value)) or re.match(r"\d{4}-\d\d", value):
        # The parts of a date, time or score must keep their order.
        truth, value = (
            re.sub(r"(?<!\d)0(?=\d)", "", re.sub(r"(?<=\d)t(?=\d)", " ", t)) for t in (truth, value)
        )
        return re.search(rf"(?<![\d:]){re.escape(value)}(?!\d)", truth) is not None
    # Scripts with no spaces between words have no tokens to compare.
    return set(_TOKEN.findall(value)) <= set(_TOKEN.findall(truth)) or (
        not value.isascii() and value in truth
    )


def _plain(text: str) -> str:
    """Without case, accents or typographic dashes."""
    letters = unicodedata.normalize(
        "NFKD", text.strip().casefold().replace("\u2212", "-").replace("\u2013", "-")
    )
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
