"""What the figures and words of prose about a search are said of, by the cues in `cues.toml`."""

import tomllib
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from explain_eval.scoring.reading.prose import GRAMMAR, LEFT, RIGHT, Prose
from explain_eval.scoring.reading.vocabulary import Tags, Vocabulary, has, tags

_HERE = Path(__file__).parent
_TOKENS_IN_VIEW = 10
_END = tags("end")
# What the shared reader makes of "more than" before a figure.
_HEDGE = tags("link bound")

VOCABULARY = Vocabulary(GRAMMAR, _HERE / "vocabulary.toml")


class _Slot(NamedTuple):
    wanted: Tags
    repeats: bool
    negated: bool

    @classmethod
    def parse(cls, slot: str) -> Self:
        return cls(frozenset(slot.strip("@!*").split("|")), slot.endswith("*"), slot.startswith("!"))


class _Cue(NamedTuple):
    """`before` and `after` both run outwards from the token being read."""

    role: str
    before: tuple[_Slot, ...]
    own: Tags
    after: tuple[_Slot, ...]

    @classmethod
    def parse(cls, role: str, cue: str) -> Self:
        written = cue.split()
        at = next(at for at, slot in enumerate(written) if slot.startswith("@"))
        slots = tuple(_Slot.parse("figure" if slot == "@" else slot) for slot in written)
        return cls(role, slots[:at][::-1], slots[at].wanted, slots[at + 1 :])


_CUES = [
    _Cue.parse(role, cue)
    for table in tomllib.loads((_HERE / "cues.toml").read_text(encoding="utf-8")).values()
    for role, cues in table.items()
    for cue in cues
]
_CUED_TAGS = " ".join({tag for cue in _CUES for tag in cue.own})


def read_roles(prose: Prose) -> dict[int, str]:
    """The role of each figure, and of each word that a cue is built on. It is "" where no cue fits."""
    return {
        at: _role(_in_view(prose, at, LEFT), prose.tags[at], _in_view(prose, at, RIGHT))
        for at in prose.having(_CUED_TAGS)
    }


def is_in_doubt(prose: Prose, at: int) -> bool:
    """Whether the token may be about another step or search, or is denied in its own clause."""
    return (
        has(prose.sentence_tags(at), "elsewhere would")
        or prose.find(at, LEFT, "denial contrast", stops="comma break") is not None
        or prose.find(at, RIGHT, "denial", stops="divide pause") is not None
    )


def _in_view(prose: Prose, at: int, way: int) -> tuple[Tags, ...]:
    tokens = (prose.tags[place] for place in islice(prose.walk(at, way), _TOKENS_IN_VIEW))
    return tuple(token for token in tokens if "filler" not in token and token != _HEDGE)


@lru_cache(maxsize=4096)
def _role(before: tuple[Tags, ...], own: Tags, after: tuple[Tags, ...]) -> str:
    for cue in _CUES:
        if not cue.own.isdisjoint(own) and _fits(cue.before, before) and _fits(cue.after, after):
            return cue.role
    return ""


def _fits(slots: Sequence[_Slot], tokens: Sequence[Tags]) -> bool:
    if not slots:
        return True
    slot = slots[0]
    taken = slot.wanted.isdisjoint(tokens[0] if tokens else _END) == slot.negated
    if slot.repeats:
        return _fits(slots[1:], tokens) or (taken and _fits(slots, tokens[1:]))
    return taken and _fits(slots[1:], tokens[1:])
