"""Figures: numbers with their sign, scale, unit and currency."""

import re
from typing import NamedTuple

from explain_eval.scoring.reading.notation import GAP, NOTATION, WORD_END, any_of, hedge_before
from explain_eval.scoring.reading.numerals import (
    DECIMAL_COMMA,
    DIGITS,
    NUMERALS,
    SCALES,
    UNDER_100,
    WORDS,
    read_digits,
    read_words,
)


class Figure(NamedTuple):
    """A number in a text.

    `kind` is number, money, price (money for energy), fraction, multiple, ordinal, or a kind of unit from
    notation.toml. `value` is in the base unit of its kind, and `unit_size` is the size of the unit that was
    written. `step` is the precision written: 100 for "51.4k". `currencies` are the codes that it can be in.
    """

    start: int
    end: int
    kind: str
    value: float
    step: float
    unit_size: float = 1.0
    in_words: bool = False
    hedge: str = ""
    signed: bool = False
    currencies: frozenset[str] = frozenset()


UNITS: dict[str, tuple[str, float]] = {
    name: (kind, size) for kind, sizes in NOTATION["units"].items() for name, size in sizes.items()
}
_CURRENCY = NOTATION["currency"]
CURRENCIES: dict[str, frozenset[str]] = {
    **{code: frozenset([code]) for code in _CURRENCY["codes"]},
    **{f"{prefix}$": frozenset([code]) for prefix, code in _CURRENCY["dollar_prefixes"].items()},
    **{
        name: frozenset(codes.split())
        for name, codes in (_CURRENCY["symbols"] | _CURRENCY["spellings"]).items()
    },
}
_DENOMINATORS: dict[str, int] = NOTATION["denominators"]
_SYMBOL = any_of(_CURRENCY["symbols"])
_CODE = any_of(_CURRENCY["codes"])
_MONEY_BEFORE = (
    rf"(?:(?:{any_of(_CURRENCY['dollar_prefixes'])}|{_CODE} )\$|\$a(?:ud?)?|{_SYMBOL}|{_CODE}(?![a-z])"
    r"|r(?=\d{1,3},\d{3}))"
)
# In "at 5 $20" the symbol belongs to the next number.
_MONEY_AFTER = rf"(?:(?:a?{_SYMBOL}|{_CODE}{WORD_END})(?! ?-?\d)|{any_of(_CURRENCY['names'])}{WORD_END})"
# "Eight dollars eighty" ends here, and "eight dollars and two sales" does not.
_CHANGE_END = r"(?<=cents)|[,.;]| (?:an?|per|each|for|on|at)\b"
_NOUN_AHEAD = rf" ?(?:{_MONEY_AFTER}|{any_of(UNITS)}s?\b|%)"
# No sum of money has three decimals, so "51.412 AUD" is in thousands.
_DOTTED_THOUSANDS = rf"[1-9]\d{{0,2}}(?:\.\d{{3}}){{1,4}}(?= ?{_MONEY_AFTER}(?! ?(?:/|per\b)))"

_FIGURE = re.compile(
    rf"(?P<sign>(?<![a-z0-9%)])[-+]|(?:minus|negative){GAP})?"
    rf"(?:(?P<currency>{_MONEY_BEFORE}){GAP}(?P<late_sign>-|(?P<bracket>\()(?=[\d,.]{{1,15}}\)))?)?"
    rf"(?:(?P<continental>{DECIMAL_COMMA}(?(currency)|(?={_NOUN_AHEAD}))|{_DOTTED_THOUSANDS})"
    rf"|(?P<digits>{DIGITS})|(?P<words>{WORDS}))(?(bracket)\))"
    r"(?:(?P<ordinal>st|nd|rd|th|-first|-second|-fourth|-ninth)\b"
    rf"|[ -](?P<denominator>{any_of(_DENOMINATORS)})s?\b(?!-hour))?"
    # Without a currency, "5 m" is a distance.
    rf"(?:(?(currency)|(?! [mb]\b(?!{_NOUN_AHEAD})))-?{GAP}(?P<scale>{any_of(SCALES)})\b(?!-d|/s|³))?"
    rf"(?:(?(currency)(?!))-?{GAP}(?:(?P<unit>{any_of(UNITS)})s?(?![a-z])"
    r"|(?P<times>[x\u00d7](?! ?\w)|fold\b))"
    rf"|{GAP}(?:(?P<currency_after>{_MONEY_AFTER})"
    rf"|(?P<cents>{any_of(_CURRENCY['hundredths'])})(?![-@\d]|\.?[a-z])))?"
    rf"(?(currency_after)(?:(?: and)? (?P<change>{UNDER_100}|\d\d(?= cents))(?: cents)?(?={_CHANGE_END}))?)"
    rf"(?(unit)|(?:{GAP}(?:/|per|an?|(?:for )?(?:each|every))[ -]{{0,3}}"
    rf"(?P<per>{any_of(NOTATION['units']['energy'])})s?\b)?)",
    re.ASCII,
)
_AFTERTHOUGHTS = (" or so", "-ish", "ish", "-odd", " or thereabouts", " or $")
_SIGN_AHEAD = re.compile(r"[,;:(.]|\b(?:to|and|at|of|was|is|were)\b")
# "mg/dL" and "L/100 km" are no mass and no volume.
_OTHER_UNIT = re.compile(r"/(?!day|week|mo|year|yr)(?:[a-z]|100 )")
_SPACED_M = re.compile(r" m(?![\w/²³-])")
_RANGE_JOINS = {"-", "to", "and"}

# What a figure can begin with, apart from a digit.
_OPENING_WORDS = [*NUMERALS, "minus", "negative", "half", *(f"a {scale}" for scale in SCALES)]
OPENING = rf"[-+]|{_MONEY_BEFORE}|{any_of(_OPENING_WORDS)}\b"


def read_figure(text: str, folded: str, start: int, previous: Figure | None) -> Figure | None:
    """The figure that begins at `start`, if one does. `previous` is the figure before it."""
    match = _FIGURE.match(folded, start)
    if match is None:
        return None
    value, step = _read_number(match)
    kind, unit_size = _read_unit(match)
    sign, late_sign, scale, currency = match.group("sign", "late_sign", "scale", "currency")
    if sign and sign.startswith("minus") and _is_subtraction(folded, start, previous):
        sign, start = None, match.end("sign")
    if late_sign or sign not in (None, "+"):
        value = -value
    end = match.end()
    if scale == "m" and kind == "number" and text[end - 1] == "m":
        kind, scale = "m", None  # Millions, metres or minutes: only the data can tell.
    elif kind == "number" and not scale and _SPACED_M.match(text, end):
        kind, end = "m", end + 2
    if match["unit"] and _OTHER_UNIT.match(folded, end):
        kind, unit_size = "number", 1.0
    factor = unit_size * SCALES[scale] if scale else unit_size
    hedge = "about" if folded.startswith(_AFTERTHOUGHTS, end) else hedge_before(folded, start)
    money = currency or match["currency_after"]
    currencies = currencies_of(money) if money else frozenset()
    in_words, signed = bool(match["words"]), bool(sign or late_sign)
    return Figure(
        start, end, kind, value * factor, step * factor, unit_size, in_words, hedge, signed, currencies
    )


def currencies_of(name: str) -> frozenset[str]:
    """The codes that a folded symbol, code or name can stand for."""
    spellings = (name, name[:3], name.rpartition(" ")[2].removesuffix("s"), name[0])
    return next((CURRENCIES[spelling] for spelling in spellings if spelling in CURRENCIES), frozenset())


def _read_number(match: re.Match[str]) -> tuple[float, float]:
    digits, words, continental, change = match.group("digits", "words", "continental", "change")
    if words:
        value, step = read_words(words)
    else:
        value, step = read_digits(digits or continental.replace(".", "").replace(",", "."))
    if change:
        return value + (int(change) if change.isdigit() else read_words(change)[0]) / 100, 0.01
    return value, step


def _read_unit(match: re.Match[str]) -> tuple[str, float]:
    unit, per, currency, cents = match.group("unit", "per", "currency", "cents")
    money_size = 0.01 if cents and not currency else 1.0
    if unit:
        return UNITS[unit.replace("-", " ")]
    if per:
        return "price", money_size / UNITS[per.replace("-", " ")][1]
    if currency or cents or match["currency_after"]:
        return "money", money_size
    if match["denominator"]:
        return "fraction", 1 / _DENOMINATORS[match["denominator"]]
    return "ordinal" if match["ordinal"] else "multiple" if match["times"] else "number", 1.0


def with_known_currency(text: str, currency: str) -> str:
    """Writes "$" over a currency that the tables lack, leaving every other character in its place."""
    if not currency or re.fullmatch(_MONEY_BEFORE, currency.lower()):
        return text
    return text.replace(currency, "$".rjust(len(currency)))


def joined(folded: str, first: Figure, second: Figure) -> tuple[Figure, ...]:
    """Two neighbours as they are meant together.

    "3 hours 46 minutes" is one figure. In "$50-60k" and "18 to 54 minutes" each lends the other what it
    lacks.
    """
    if second.start - first.end > 6 or "\n" in folded[first.end : second.start]:
        return first, second
    between = folded[first.end : second.start].strip()
    if first.kind == "m" and second.kind == "duration" and not between:
        first = first._replace(kind="duration")
    if first.kind == "duration" and between in ("", "and", ","):
        if second.kind == "m":
            second = second._replace(kind="duration")
        if second.kind == "duration" and second.value < first.unit_size and between != ",":
            total, step = first.value + second.value, second.unit_size
            return (first._replace(end=second.end, value=total, step=step, unit_size=second.unit_size),)
    is_alike = first.value / 4 <= second.value / second.unit_size <= first.value * 4
    if between not in _RANGE_JOINS or (
        between == "and" and not is_alike and "between" not in folded[max(0, first.start - 20) : first.start]
    ):
        return first, second
    if first.kind == "money" and second.kind == "number" and between == "-":
        second = second._replace(kind="money")
    if first.kind == "number" and second.kind != "ordinal" and not (first.in_words and between == "and"):
        size = second.unit_size
        first = first._replace(
            kind=second.kind, value=first.value * size, step=first.step * size, unit_size=size
        )
    match = _FIGURE.match(folded, second.start)
    scale = SCALES[match["scale"]] if match and match["scale"] else 1.0
    if first.kind == second.kind and second.value / 10 <= first.value * scale <= second.value:
        first = first._replace(value=first.value * scale, step=first.step * scale)
    return first, second


def _is_subtraction(folded: str, start: int, previous: Figure | None) -> bool:
    """Tells "$500 in sales minus $20" from "fell from $5 to minus $20"."""
    return (
        previous is not None
        and start - previous.end < 30
        and not _SIGN_AHEAD.search(folded, previous.end, start)
    )
