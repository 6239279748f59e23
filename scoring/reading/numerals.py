"""Numbers in digits or in words: their patterns, their values, and how precisely they are written."""

import re

from explain_eval.scoring.reading.notation import NOTATION, any_of

NUMERALS: dict[str, int] = NOTATION["numerals"]
SCALES: dict[str, float] = NOTATION["scales"]

# LaTeX writes the comma as "{,}".
_COMMA_GROUPS = r"\d{1,3}(?:,\d\d){0,3}(?:(?:,|\{,\})\d{3}){1,6}(?!\d)"
_SPACE_GROUPS = r"[1-9]\d{0,2}(?:[ ']\d{3}){1,4}(?![\d:]|,\d)"
_TIMES_TEN = r"e(?=[-+]?\d)| ?[x\u00d7\u00b7 ] ?10(?:\^|(?=[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]))"
DIGITS = (
    rf"(?:{_COMMA_GROUPS}|{_SPACE_GROUPS}|\d{{1,40}}|(?=\.\d))(?:\.\d{{1,40}})?"
    rf"(?:(?:{_TIMES_TEN})[-+⁻]?[\d⁰¹²³⁴⁵⁶⁷⁸⁹]{{1,2}}| and a half\b)?"
)
DECIMAL_COMMA = r"(?:\d{1,3}(?:[. ]\d{3}){1,4}|\d{1,9}),\d\d?(?!\d|,\d)"

_ONES = any_of(word for word, value in NUMERALS.items() if value < 10)
_TENS = any_of(word for word, value in NUMERALS.items() if value >= 20)
UNDER_100 = rf"(?:{_TENS}[ -]{_ONES}\b(?![ -]minute)|{any_of(NUMERALS)}\b)"
_UNDER_1000 = rf"(?:(?:{UNDER_100}|a)[ -]hundred\b(?:(?: and)?[ -]{UNDER_100})?|{UNDER_100})"
_LARGE = r"(?:thousand|million|billion)\b"
WORDS = (
    rf"(?:{_UNDER_1000}|(?:half )?a(?= (?:{_LARGE}|dozen)))"
    rf"(?:[ -]{_LARGE}(?:,| and)? {_UNDER_1000}){{0,3}}"
    rf"(?:[ -]and[ -]a[ -]half\b| point(?: {_ONES}\b){{1,4}})?"
    # "A six-figure sale" counts nothing.
    r"(?![ -](?:figure|digit))"
)

_EXPONENT = re.compile(_TIMES_TEN)
_PLAIN_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", " '")


def read_digits(digits: str) -> tuple[float, float]:
    """The value, and the step between it and its neighbours at the precision written.

    Trailing zeros of a whole number count as rounding: 147,000 has a step of 1,000.
    """
    plain = digits.replace("{,}", "").replace(",", "")
    if plain.endswith(" and a half"):
        return read_digits(plain.removesuffix(" and a half"))[0] + 0.5, 0.5
    if not plain.replace(".", "").isdecimal():
        plain = _EXPONENT.sub("e", plain).translate(_PLAIN_DIGITS)
    mantissa, _, exponent = plain.partition("e")
    whole, _, decimals = mantissa.partition(".")
    places = -len(decimals) if decimals else _trailing_zeros(whole)
    scale = 10.0 ** int(exponent) if exponent else 1.0
    return float(mantissa) * scale, 10.0**places * scale


def read_words(words: str) -> tuple[float, float]:
    """As `read_digits`, for text that matches `WORDS`."""
    words = words.replace("-", " ").replace(",", "")
    if words == "half a":
        return 0.5, 0.1
    whole, _, decimals = words.removesuffix(" and a half").partition(" point ")
    total, group = 0, 0
    for word in whole.split():
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * int(SCALES[word]), 0
        elif word != "and":
            group += NUMERALS.get(word, 1)
    if words.endswith(" and a half"):
        return total + group + 0.5, 0.5
    return read_digits(f"{total + group}." + "".join(str(NUMERALS[word]) for word in decimals.split()))


def _trailing_zeros(whole: str) -> int:
    significant = whole.rstrip("0")
    return len(whole) - len(significant) if significant else 0
