"""What words and phrases say, read from `words.toml` and from a suite's glossary.

In a list of phrases, commas or line breaks part the entries, and "sell{|s|ing}" is short for sell, sells
and selling.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple

from explain_eval.scoring.reading.notation import fold

# Hyphens inside a word only part it, so that "top-up" is "top up". Between spaces, one is a dash.
WORD = re.compile(
    r"((?:[^\W_](?:'t\b|&(?=[a-z]\b)|\.(?=\d))?)+|'(?:s|d|ve|re|ll)\b|(?<= )-(?= )|[^\w \r'\"“”-])"
)
_ENTRY_END = re.compile(r"[,\n]")
_CHOICES = re.compile(r"\{(.*?)\}")
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ings?|ed|(?<![su])s|ly)$")


class Meaning(NamedTuple):
    """`role` is the word's part in a sentence. `topics` are what it can name in the data.

    A word that orders things has a `sign`. It is `of_merit` if it says which is better, not which is larger.
    """

    role: str = ""
    sign: int = 0
    of_merit: bool = False
    topics: tuple[str, ...] = ()


NO_MEANING = Meaning()


@dataclass(slots=True)
class _Entry:
    """A node in the tree of phrases. It has a meaning if a phrase ends here."""

    meaning: Meaning = NO_MEANING
    following: dict[str, "_Entry"] = field(default_factory=dict)


class Vocabulary:
    """Plain English, with more phrases for some `topics`. The longest phrase at each word is taken."""

    def __init__(self, topics: Mapping[str, Iterable[str]]) -> None:
        self._root = _Entry()
        for key, phrases in _english()["roles"].items():
            role, *marks = key.split()
            sign = ("+" in marks) - ("-" in marks)
            for entry in self._entries(phrases):
                entry.meaning = Meaning(role, sign, "merit" in marks)
        for topic, phrases in (*_english()["topics"].items(), *topics.items()):
            for entry in self._entries(phrases):
                entry.meaning = entry.meaning._replace(topics=(*entry.meaning.topics, topic))

    def phrases(self, words: Sequence[str]) -> Iterator[tuple[int, int, Meaning]]:
        """Where each known phrase begins and ends among the words, and its meaning."""
        first_word, count, done = self._root.following.get, len(words), 0
        for start, word in enumerate(words):
            if start < done or (entry := first_word(word)) is None:
                continue
            at, meaning = start, NO_MEANING
            while entry is not None:
                at += 1
                if entry.meaning is not NO_MEANING:
                    meaning, done = entry.meaning, at
                entry = entry.following.get(words[at]) if at < count else None
            if meaning is not NO_MEANING:
                yield start, done, meaning

    def _entries(self, phrases: str | Iterable[str]) -> Iterator[_Entry]:
        for phrase in spell_out(phrases):
            entry = self._root
            for word in WORD.findall(fold(phrase)):
                entry = entry.following.get(word) or entry.following.setdefault(word, _Entry())
            yield entry


def spell_out(phrases: str | Iterable[str]) -> Iterator[str]:
    """A list is not cut at its commas, which is how a comma gets to be a phrase."""
    for entry in filter(str.strip, _ENTRY_END.split(phrases)) if isinstance(phrases, str) else phrases:
        choices = (part.split("|") if at % 2 else [part] for at, part in enumerate(_CHOICES.split(entry)))
        yield from map("".join, product(*choices))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """What the forms of a word have in common: "shipped", "shipping" and "ships" all give "ship"."""
    if not word.isascii():  # A reply may add the accents that the data's names lack.
        word = "".join(
            letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter)
        )
    short = _ENDING.sub("", word)
    if len(short) > 3 and (short[-1] in "ey" or short[-1] == short[-2]):
        return short[:-1]
    return short


@cache
def other_states() -> dict[str, frozenset[str]]:
    """For a word such as "approved", those that say otherwise, such as "rejected"."""
    lines = [
        [state.split() for state in line.split(";")] for line in _english()["states"]["lines"].splitlines()
    ]
    return {
        word: frozenset(other for rival in line if rival is not state for other in rival)
        for line in lines
        for state in line
        for word in state
    }


@cache
def _english() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
