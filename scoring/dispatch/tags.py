"""A vocabulary: what words and phrases say, as tags, read from a TOML file.

Each key of the file is a list of tags, and its value lists the phrases that carry them, with commas or line
breaks between. "sell{|s|ing}" is short for sell, sells and selling. A tag such as `sell` says so outright.
Its hint, `~sell`, is for words that only might: a reader may excuse a claim on a hint, but not blame it.
"""

import re
import tomllib
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from explain_eval.scoring.reading.vocabulary import spell_out

Tags = frozenset[str]

# Hyphens inside a word only part it, so that "top-up" is "top up". Between spaces, one is a dash.
WORD = re.compile(r"([^\W_]+(?:'t\b|&[a-z]\b)?|'(?:s|d|ve|re|ll)\b|(?<= )-(?= )|[^\w \r'\"“”-])")


@cache
def tags(names: str) -> Tags:
    return frozenset(names.split())


def has(found: Set[str], names: str) -> bool:
    """Whether any of the named tags is among those found."""
    return not tags(names).isdisjoint(found)


@cache
def hints(names: Tags) -> Tags:
    return frozenset(f"~{name}" for name in names if not name.startswith("~"))


@dataclass(slots=True)
class Entry:
    """A node in the tree of phrases. It has `tags` if a phrase ends here."""

    tags: Tags | None = None
    following: dict[str, "Entry"] = field(default_factory=dict)


class Vocabulary:
    """A phrase has the tags of every list that it is in, and none from the shorter phrases inside it."""

    def __init__(self, *paths: Path) -> None:
        self._root = Entry()
        self.first_words = self._root.following
        for path in paths:
            for names, phrases in tomllib.loads(path.read_text(encoding="utf-8")).items():
                # An `end` stays the very object that `tags` gives, so that it can be told by identity.
                meaning = tags(names) if names == "end" else tags(names) | hints(tags(names))
                for phrase in spell_out(phrases):
                    self._add(WORD.findall(phrase), meaning)

    def _add(self, words: Sequence[str], meaning: Tags) -> None:
        entry = self._root
        for word in words:
            entry = entry.following.get(word) or entry.following.setdefault(word, Entry())
        entry.tags = entry.tags | meaning if entry.tags else meaning
