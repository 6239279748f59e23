"""What a suite may tell the engine about its data. The engine works without any of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from explain_eval.scoring.reading.vocabulary import Vocabulary

Phrases = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True, eq=False)
class Glossary:
    """Each table is keyed by fields: a key such as `cost`, a dotted path such as `totals.cost`, or several
    with commas between. `synonyms` and `hints` may also be keyed by a name in the data.

    `synonyms` name the field outright, and `hints` only might. `units` gives a unit as a reply would write
    it, such as "kWh" or "cents", or "number" for none. `positive` and `negative` say what sign the value has,
    as "was paid" does of a cost. `caution` is added to the doubt that it takes to fail a claim; it may be
    negative where measurements on a suite's own replies allow it.
    """

    synonyms: Phrases = field(default_factory=dict)
    hints: Phrases = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    positive: Phrases = field(default_factory=dict)
    negative: Phrases = field(default_factory=dict)
    caution: float = 0.0

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary({topic: phrases for topic, _, phrases in self._entries()})

    def topics_of(self, keys: Sequence[str]) -> list[str]:
        """The topics of the field at this path. Each begins with "=", "~", "+" or "-" to say its table."""
        path = f".{'.'.join(keys)}."
        return [topic for name, topic in self._topics if name in path]

    def unit_of(self, keys: Sequence[str]) -> str | None:
        path = f".{'.'.join(keys)}"
        named = ((name.strip(), unit) for names, unit in self.units.items() for name in names.split(","))
        return next((unit for name, unit in named if path.endswith(f".{name}")), None)

    @cached_property
    def _topics(self) -> list[tuple[str, str]]:
        return [
            (f".{name.strip()}.", topic) for topic, names, _ in self._entries() for name in names.split(",")
        ]

    def _entries(self) -> Iterator[tuple[str, str, str | Sequence[str]]]:
        tables = {"=": self.synonyms, "~": self.hints, "+": self.positive, "-": self.negative}
        for mark, table in tables.items():
            for names, phrases in table.items():
                yield mark + names, names, phrases


NO_GLOSSARY = Glossary()
