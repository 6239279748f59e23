"""What a field's keys say of it: its words and its unit, as in `p95_ms`, `amt_due_cents` and
`hoursLastQtr`.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.reading.figures import CURRENCIES, UNITS, Figure
from explain_eval.scoring.reading.mentions import find_mentions
from explain_eval.scoring.reading.vocabulary import stem


class Unit(NamedTuple):
    """`kind` is a figure's kind, or date, clock or name. A unit is not `sure` when it is only a guess."""

    kind: str = "number"
    size: float = 1.0
    sure: bool = False
    currency: str = ""


class Term(NamedTuple):
    """One word of a field's name, and the topics by which other words can stand for it."""

    word: str
    topics: tuple[str, ...] = ()


class Name(NamedTuple):
    """`traits` are the topics that say what sort of field it is, such as `previous` or `target`."""

    terms: tuple[Term, ...]
    unit: Unit
    traits: frozenset[str]


_PART = re.compile(
    r"(?:[KMG]|(?<![a-z])k)Wh?(?![a-z])|[A-Z]{2,}s?(?![a-z])\d*|[^\W\d_][^\W\d_A-Z]*\d*|\d+|[%$€£]"
)
_CODES = {code: code for code in CURRENCIES if len(code) == 3 and code.isalpha()}
_CURRENCY_WORDS = {**_CODES, "$": "", "€": "eur", "£": "gbp", "dollars": "", "euros": "eur"}
_SIGNS = {codes: name for name, codes in reversed(CURRENCIES.items())}
_HUNDREDTHS = {"cents", "cent", "pence", "minor", "paise"}
_SCALES = {
    "k": 1e3,
    "thousands": 1e3,
    "000s": 1e3,
    "000": 1e3,
    "thousand": 1e3,
    "lakh": 1e5,
    "crore": 1e7,
    "million": 1e6,
    "mn": 1e6,
    "millions": 1e6,
    "bn": 1e9,
    "billions": 1e9,
}
_SCALED_CODES = {
    spelling: (code, scale)
    for code in ("usd", "eur", "gbp", "sek", "nok", "dkk", "chf")
    for scale in "km"
    for spelling in (scale + code, code + scale)
}
# Each of these has other meanings: `temp_min` is no time, and `dist_m` no million.
_GUESSES = {
    **{
        word: UNITS[word]
        for word in ("min", "s", "h", "g", "l", "t", "w", "mi", "mm", "pc", "bp", "m3", "ml")
    },
    **{word: UNITS[word[:-1]] for word in ("days", "weeks", "months", "years")},
    **{"m": UNITS["metre"], "c": UNITS["celsius"], "f": UNITS["fahrenheit"], "d": UNITS["day"]},
}
_NOT_UNITS = {"day", "week", "wk", "month", "year", "yr", "second", "hour", "minute", "hr", "foot", "meter"}
_NOT_UNITS |= {name + "s" for name in UNITS if len(name) == 1}
_KEY_UNITS = {
    **{name + end: unit for name, unit in UNITS.items() for end in ("", "s") if name + end not in _NOT_UNITS},
    "percentage": UNITS["%"],
}
_MONEY_TOPICS = {"revenue", "profit", "cost", "due", "pay", "tax", "discount"}
_MONEY_WORDS = {
    "budget",
    "net",
    "amount",
    "amt",
    "cash",
    "subtotal",
    "mrr",
    "arr",
    "bonus",
    "interest",
    "rent",
    "refund",
    "deposit",
}
_COUNT_WORDS = {"sold", "units", "qty", "days", "hours", "count", "retention", "lost", "users", "tickets"}
_OUTGOING_TOPICS = {"cost", "tax", "discount", "refund", "churn"}
# Words for what has no total.
_LEVEL = re.compile(
    r"per|price|median|p\d\d|rating|rank|position|pos|age|temp|apr|roas|aov|cp[acm]|nps|csat|index|max"
)
_TRAITS = {
    "previous",
    "current",
    "so_far",
    "target",
    "forecast",
    "change",
    "total",
    "mean",
    "highest",
    "lowest",
}
_TRAITS |= {"profit", "unwanted", "rate", "count", "first", "last"}
_IDENTIFIERS = {
    "id",
    "code",
    "sku",
    "ref",
    "zip",
    "uuid",
    "version",
    "lat",
    "lon",
    "lng",
    "url",
    "icon",
    "logo",
}


@lru_cache(maxsize=20_000)
def name_of(keys: tuple[str, ...], glossary: Glossary) -> Name:
    """`keys` lead to the field from the top of the data. The last key that gives a unit decides it."""
    terms: dict[str, Term] = {}
    traits: set[str] = set()
    unit, is_list = Unit(), False
    for key in keys:
        words = words_of(key)
        own_unit = _unit_in(words)
        # A list called `days` does not make each of its fields a time.
        unit = own_unit if own_unit != Unit() else unit if unit.sure and not is_list else Unit()
        is_list = len(words) == 1 and own_unit.kind == "duration"
        found = terms_of(words, glossary)
        terms |= {term.word: term for term in found}
        # A list called `costs` does not make each of its fields a cost.
        topics = {topic for term in found for topic in term.topics}
        traits = (traits & {"previous", "current", "so_far", "target", "total"}) | (topics & _TRAITS)
        traits -= {"unwanted"} if "free" in words else set()
        traits |= {"level"} if any(map(_LEVEL.fullmatch, words)) else set()
        traits |= {"identifier"} if words and words[-1] in _IDENTIFIERS else set()
        traits |= {"outgoing"} if topics & _OUTGOING_TOPICS and "price" not in words else set()
        traits |= (
            {"money"}
            if (topics & _MONEY_TOPICS or _MONEY_WORDS.intersection(words)) and _COUNT_WORDS.isdisjoint(words)
            else set()
        )
    terms |= {topic: Term(topic, (topic,)) for topic in glossary.topics_of(keys)}
    if (written := glossary.unit_of(keys)) is not None:
        unit = unit_named(written) or Unit(sure=True)
    return Name(tuple(terms.values()), unit, frozenset(traits))


def words_of(key: str) -> list[str]:
    return [part.lower() for part in _PART.findall(key[:200])]


def terms_of(words: list[str], glossary: Glossary) -> list[Term]:
    """Small words such as "of" are left out, and "last month" is one term."""
    meanings = {start: (end, meaning) for start, end, meaning in glossary.vocabulary.phrases(words)}
    terms, done = [], 0
    for at, word in enumerate(words):
        if at < done or word in _CURRENCY_WORDS or word in _HUNDREDTHS:
            continue
        end, meaning = meanings.get(at, (at + 1, None))
        topics = tuple(topic for topic in meaning.topics if topic[0].isalpha()) if meaning else ()
        if {"previous", "current", "so_far"}.intersection(topics):
            terms.append(Term(f"@{topics[0]}", topics[:1]))
            done = end
        elif word == "before" and at:
            terms.append(Term("@previous", ("previous",)))
        elif word == "last" and len(words) > 1:
            terms.append(Term(word, ("previous", "last")))
        elif (len(word) > 1 or len(words) == 1) and (
            not meaning or topics or meaning.sign or meaning.role in ("gap", "range", "share")
        ):
            terms.append(Term(stem(word), topics))
    return terms


@lru_cache(maxsize=2_000)
def unit_named(text: str) -> Unit | None:
    """The unit that a text such as "kWh", "$/MWh" or "USD thousands" names."""
    for written in (f"1 {text}", text.replace("/", "1/", 1)):
        for figure in find_mentions(written)[:1]:
            if (
                isinstance(figure, Figure)
                and figure.kind not in ("number", "m")
                and figure.end >= len(written)
                and figure.value > 0
            ):
                return Unit(figure.kind, figure.value, True, currency_of(figure))
    unit = _unit_in(["in", *words_of(text.replace("'", ""))]) if "/" not in text else Unit()
    return unit if unit != Unit() else None


def currency_of(figure: Figure) -> str:
    """A dollar sign stays as it is, as it stands for many."""
    return (
        ""
        if not figure.currencies
        else min(figure.currencies)
        if len(figure.currencies) == 1
        else _SIGNS[figure.currencies]
    )


def _unit_in(words: list[str]) -> Unit:
    words = [part for word in words for part in _SCALED_CODES.get(word, (word,))]
    own, per = (
        (words[: words.index("per")], words[words.index("per") + 1 :]) if "per" in words else (words, [])
    )
    scale = next((_SCALES[word] for word in own[own[:1] != ["bn"] :] if word in _SCALES), 1.0)
    currency = next((_CURRENCY_WORDS[word] for word in words if word in _CURRENCY_WORDS), None)
    if _HUNDREDTHS.intersection(words):
        return Unit("money", 0.01, True, currency or "")
    if currency is not None:
        return Unit("money", 1e6 if "m" in own else scale, True, currency)
    for at in range(len(own) - 1, -1, -1):
        word = own[at]
        if at and own[at - 1].isdigit():
            continue  # `rain_last_24h` is no time.
        if word in _GUESSES:
            if at or len(word) > 3:
                # Spelt out in the plural, a time is sure enough.
                return Unit(*_GUESSES[word], len(word) > 3 and not per)
        elif word in _KEY_UNITS:
            kind, size = _KEY_UNITS[word]
            return Unit(kind, size * scale, not per)
    return Unit(size=scale)
