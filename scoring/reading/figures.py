"""Figures: numbers with their sign, scale and unit, and the rule for when one agrees with a true value."""

import re
from typing import Literal, NamedTuple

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

FigureKind = Literal[
    "number", "money", "price", "energy", "power", "share", "duration", "fraction", "ordinal"
]

ROUNDING_LIMIT = 0.05
BOUND_LIMIT = 0.15
STATED_WITHIN = 0.01


class Figure(NamedTuple):
    """A number in a text.

    `value` is in the base unit of its kind (MWh, MW, money per MWh, percent, minutes), and `unit_size` is
    the size of the unit that was written. `step` is the precision written: 100 for "51.4k".
    """

    start: int
    end: int
    kind: FigureKind
    value: float
    step: float
    unit_size: float = 1.0
    in_words: bool = False
    hedge: str = ""

    def size_range(self) -> tuple[float, float]:
        """The least and greatest true size that this figure can stand for, whatever its sign."""
        size, step = abs(self.value), self.step
        down = up = step / 2
        down_limit = up_limit = ROUNDING_LIMIT
        if self.hedge:
            # "About 35,000" may be rounded to the nearest 5,000.
            down = up = 2.5 * step if size / step % 5 == 0 and step > 1 else step
            if self.hedge == "over":
                up_limit = BOUND_LIMIT
            elif self.hedge == "under":
                down_limit = BOUND_LIMIT
        low, high = max(size - down, size / (1 + down_limit)), min(size + up, size / (1 - up_limit))
        if self.hedge and step <= 1:
            # Nobody takes "about $4" for a false account of $4.40, though it is 9% out.
            low, high = min(low, size - step / 2), max(high, size + step / 2)
        return low * (1 - 1e-12), high * (1 + 1e-12)

    def states(self, true_value: float) -> bool:
        """Whether its size is within 1% of the true one, or right to the precision written. Not its sign."""
        low, high = self.size_range()
        size = abs(true_value)
        return low <= size <= high or abs(abs(self.value) - size) <= STATED_WITHIN * size


_CURRENCY = NOTATION["currency"]
_UNITS: dict[str, tuple[FigureKind, float]] = {
    name: (kind, size) for kind, sizes in NOTATION["units"].items() for name, size in sizes.items()
}
_DENOMINATORS: dict[str, int] = NOTATION["denominators"]
_SYMBOL = any_of(_CURRENCY["symbols"])
_CODE = any_of(_CURRENCY["codes"])
_MONEY_BEFORE = (
    rf"(?:(?:{any_of(_CURRENCY['dollar_prefixes'])}|{_CODE} )\$|\$a(?:ud?)?|{_SYMBOL}|{_CODE}(?![a-z]))"
)
# In "at 5 $20" the symbol belongs to the next number.
_MONEY_AFTER = rf"(?:(?:a?{_SYMBOL}|{_CODE}{WORD_END})(?! ?-?\d)|{any_of(_CURRENCY['names'])}{WORD_END})"
_PER_UNITS = any_of([*NOTATION["units"]["energy"], *NOTATION["units"]["power"]])
# "Eight dollars eighty" ends here, and "eight dollars and two sales" does not.
_CHANGE_END = r"(?<=cents)|[,.;]| (?:an?|per|each|for|on|at)\b"
_NOUN_AHEAD = rf" ?(?:{_MONEY_AFTER}|{any_of(_UNITS)})"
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
    rf"(?:(?(currency)|(?! ?[mb]\b(?!{_NOUN_AHEAD})))-?{GAP}(?P<scale>{any_of(SCALES)})\b(?!-d))?"
    rf"(?:(?(currency)(?!))-?{GAP}(?P<unit>{any_of(_UNITS)})s?(?![a-z])"
    rf"|{GAP}(?:(?P<currency_after>{_MONEY_AFTER})|(?P<cents>{any_of(_CURRENCY['hundredths'])})(?!-|\.?[a-z])))?"
    rf"(?(currency_after)(?:(?: and)? (?P<change>{UNDER_100}|\d\d(?= cents))(?: cents)?(?={_CHANGE_END}))?)"
    rf"(?:{GAP}(?:/|per|an?|(?:for )?(?:each|every))[ -]{{0,3}}(?P<per>{_PER_UNITS})s?\b)?",
    re.ASCII,
)
_AFTERTHOUGHTS = (" or so", "-ish", "ish", "-odd", " or thereabouts", " or $")
_SIGN_AHEAD = re.compile(r"[,;:(.]|\b(?:to|and|at|of|was|is|were)\b")
_RANGE_JOINS = {"-", "to", "and"}

# What a figure can begin with, apart from a digit.
_OPENING_WORDS = [*NUMERALS, "minus", "negative", "half", *(f"a {scale}" for scale in SCALES)]
OPENING = rf"[-+]|{_MONEY_BEFORE}|{any_of(_OPENING_WORDS)}\b"


def read_figure(folded: str, start: int, previous: Figure | None) -> Figure | None:
    """The figure that begins at `start`, if one does. `previous` is the figure before it."""
    match = _FIGURE.match(folded, start)
    if match is None:
        return None
    value, step = _read_number(match)
    kind, unit_size = _read_unit(match)
    sign, late_sign, scale = match.group("sign", "late_sign", "scale")
    if sign and sign.startswith("minus") and _is_subtraction(folded, start, previous):
        sign, start = None, match.end("sign")
    if late_sign or sign not in (None, "+"):
        value = -value
    factor = unit_size * SCALES[scale] if scale else unit_size
    end = match.end()
    hedge = "about" if folded.startswith(_AFTERTHOUGHTS, end) else hedge_before(folded, start)
    return Figure(start, end, kind, value * factor, step * factor, unit_size, bool(match["words"]), hedge)


def _read_number(match: re.Match[str]) -> tuple[float, float]:
    digits, words, continental, change = match.group("digits", "words", "continental", "change")
    if words:
        value, step = read_words(words)
    else:
        value, step = read_digits(digits or continental.replace(".", "").replace(",", "."))
    if change:
        return value + (int(change) if change.isdigit() else read_words(change)[0]) / 100, 0.01
    return value, step


def _read_unit(match: re.Match[str]) -> tuple[FigureKind, float]:
    unit, per, currency, cents = match.group("unit", "per", "currency", "cents")
    money_size = 0.01 if cents and not currency else 1.0
    if unit:
        return _UNITS[unit.replace("-", " ")]
    if per:
        # A price "per MW" is a slip for "per MWh" that no true price may excuse.
        per_kind, per_size = _UNITS[per.replace("-", " ")]
        return "price" if per_kind == "energy" else "power", money_size / per_size
    if currency or cents or match["currency_after"]:
        return "money", money_size
    if match["denominator"]:
        return "fraction", 1 / _DENOMINATORS[match["denominator"]]
    return "ordinal" if match["ordinal"] else "number", 1.0


def with_known_currency(text: str, currency: str) -> str:
    """Writes "$" over a currency that the tables lack, leaving every other character in its place."""
    if not currency or re.fullmatch(_MONEY_BEFORE, currency.lower()):
        return text
    return text.replace(currency, "$".rjust(len(currency)))


def share_scale(folded: str, first: Figure, second: Figure) -> Figure:
    """In "$50-60k" and "$6.3 to $6.4 million", the first figure takes the scale of the second."""
    if second.start - first.end > 5 or folded[first.end : second.start].strip() not in _RANGE_JOINS:
        return first
    match = _FIGURE.match(folded, second.start)
    scale = SCALES[match["scale"]] if match and match["scale"] else 1.0
    if second.value / 10 <= first.value * scale <= second.value:
        return first._replace(value=first.value * scale, step=first.step * scale)
    return first


def _is_subtraction(folded: str, start: int, previous: Figure | None) -> bool:
    """Tells "$500 in sales minus $20" from "fell from $5 to minus $20"."""
    return (
        previous is not None
        and start - previous.end < 30
        and not _SIGN_AHEAD.search(folded, previous.end, start)
    )
