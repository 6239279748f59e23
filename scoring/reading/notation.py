"""The spelling tables of `notation.toml`, and the folding that makes text comparable with them."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby

NOTATION = tomllib.loads(files(__package__).joinpath("notation.toml").read_text(encoding="utf-8"))

# Room for a space and Markdown emphasis on both sides, as in "**600** **MWh**".
GAP = " {0,5}"
WORD_END = "(?![a-z0-9])"

_PLAIN_FORMS = {
    " ": "*_`\\\t\u00a0\u2002\u2003\u2007\u2008\u2009\u200a\u200b\u202f\u2060",
    "-": "\u2010\u2011\u2012\u2013\u2212\ufe63\uff0d",
    "'": "\u2018\u2019",
    "i": "\u0130",  # The one letter whose lower case is longer than itself.
}
_PLAIN = {odd: plain for plain, odd_forms in _PLAIN_FORMS.items() for odd in odd_forms}
# Chinese and Japanese text has wide forms of the ASCII characters.
_PLAIN |= {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
_ODD = re.compile(f"[{re.escape(''.join(_PLAIN))}]")


def fold(text: str) -> str:
    """Lower case with plain spaces and dashes. Every character keeps its place, so spans carry over."""
    return _ODD.sub(lambda odd: _PLAIN[odd[0]], text).lower()


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of the phrases, whose spaces may also be written as hyphens.

    It is shaped as a trie, because `re` would try the alternatives of a flat list one by one.
    """
    endings = sorted(set(phrases))
    branches = [
        ("[ -]" if first == " " else re.escape(first)) + any_of(phrase[1:] for phrase in group)
        for first, group in groupby(filter(None, endings), key=lambda phrase: phrase[0])
    ]
    if not branches:
        return ""
    if "" in endings:
        return f"(?:{'|'.join(branches)})?"
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


_HEDGES: dict[str, str] = {
    phrase: hedge for hedge, phrases in NOTATION["hedges"].items() for phrase in phrases
}


def hedge_before(folded: str, start: int) -> str:
    """Whether the words just before `start` say "about", "over" or "under"; "" if they do not."""
    head, _, last = folded[start - 20 if start > 20 else 0 : start].rstrip().rpartition(" ")
    return _HEDGES.get(last.lstrip("([\n")) or _HEDGES.get(f"{head.rpartition(' ')[2]} {last}", "")
