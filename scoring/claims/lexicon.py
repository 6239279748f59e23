"""The words by which a text names things in the data: fields by their keys, and rows by their names."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from explain_eval.scoring.claims.facts import Axis, Column, Facts, Label, Row
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.claims.keys import terms_of, words_of
from explain_eval.scoring.claims.passage import Passage
from explain_eval.scoring.claims.pointers import Pointers
from explain_eval.scoring.claims.references import Reference, Spot
from explain_eval.scoring.reading.notation import fold
from explain_eval.scoring.reading.vocabulary import WORD, other_states, stem

_PARTS_OF_DAY = {
    "night": (0, 330),
    "morning": (300, 720),
    "midday": (630, 870),
    "afternoon": (720, 1080),
    "evening": (1020, 1440),
}
_PLACES = {"first": 0, "second": 1, "third": 2, "last": -1, "current": -1, "previous": -2}
_PERIODS = ("previous", "current", "so_far")
_CONTENT = {"", "change", "compare", "extreme", "sign", "total", "mean", "gap", "share", "range", "inside"}
# A word that is part of more names than this picks none of them out.
_MOST_NAMES = 12
_SKELETON = re.compile("[a-z][b-df-hj-np-tv-z]{2,4}")


class Names:
    """The words by which a text can name the parts of one piece of data."""

    def __init__(self, facts: Facts, glossary: Glossary) -> None:
        self.facts = facts
        self.columns: dict[str, list[Column]] = {}
        self._topics: dict[str, set[str]] = {}
        for column in facts.columns:
            for word, topics in column.terms:
                if word[0] not in "+-":
                    self.columns.setdefault(word, []).append(column)
                    for topic in topics:
                        self._topics.setdefault(topic, set()).add(word)
        self._roots = {word[:5]: word for word in self.columns if len(word) > 4 and word.isalpha()}
        self._short = {word for word in self.columns if 2 < len(word) < 6 and word.isalpha()}
        self._skeletons: dict[str, list[str]] = {}
        for term in filter(_SKELETON.fullmatch, self.columns):
            self._skeletons.setdefault(term[0], []).append(term)
        self._acronymic = [word for word in self.columns if 1 < len(word) < 5 and word.isalpha()]
        self.whole: dict[tuple[str, ...], list[Label]] = {}
        self.parts: dict[str, list[Label]] = {}
        # By their first five letters, which "deletions" shares with "delete".
        self._label_roots: dict[str, list[Label]] = {}
        self._label_topics: dict[str, list[Label]] = {}
        self._lengths: dict[str, set[int]] = {}
        for label in facts.labels:
            self._index(label, glossary)
        # Fields that share a name, as an author and a reviewer may, have names of one sort.
        self._sorts: dict[Column, Column] = {}
        for label in facts.labels[:300]:
            columns = [fact.column for fact in label.facts[:50]]
            sort = next((self._sorts[each] for each in columns if each in self._sorts), columns[0])
            self._sorts |= dict.fromkeys(columns, sort)
        # The words for states that the data has another of, such as "rejected" where it has "approved".
        self.states: dict[str, Label] = {
            word: label
            for label in facts.labels[:300]
            for word in other_states().get(label.text.lower(), ())
            if stem(word) not in self.parts
        }
        self._pointers = Pointers(facts, self.columns)
        self._meant: dict[tuple[str, tuple[str, ...]], list[Reference]] = {}
        self.years = {day.year for day in facts.days}

    def spot(self, text: str, folded: str) -> list[Spot]:
        """The data's names, where the text gives them whole."""
        found = (
            [(match.start(), match.end(), stem(match[0])) for match in WORD.finditer(folded)]
            if self._lengths
            else []
        )
        stems, spots, done = [word for _, _, word in found], [], 0
        for at, word in enumerate(stems):
            for length in sorted(self._lengths.get(word, ()), reverse=True) if at >= done else ():
                if labels := self.whole.get(tuple(stems[at : at + length])):
                    done = min(at + length, len(stems))
                    start, end = found[at][0], found[done - 1][1]
                    lower = text[start].islower() and labels[0].text[0].isupper()
                    spots.append(Spot(start, end, labels, "lower_case" if lower else "whole"))
                    break
        return spots

    def knows(self, word: str) -> bool:
        return word in self.parts or word in self.columns or word in self._lengths or word in self._in_texts

    @cached_property
    def _in_texts(self) -> set[str]:
        """The words of the texts that are too long to be names."""
        texts = (each for each in self.facts.columns if each.unit.kind == "name" and "in_text" in each.traits)
        cells = islice((fact for column in texts for fact in column.cells.values()), 300)
        return {stem(word) for fact in cells for word in WORD.findall(fold(fact.value[:2_000]))}

    def references(self, passage: Passage, spots: Sequence[Spot]) -> list[Reference]:
        found: list[Reference] = []
        named = {spot.start: spot for spot in spots}
        words, meanings, spans = passage.words, passage.meanings, passage.spans
        done = name_ends = 0
        for at, word in enumerate(words):
            if spot := named.get(spans[at][0]):
                name_ends = at + 1
                while name_ends < len(words) and spans[name_ends][0] < spot.end:
                    name_ends += 1
                found += self._of_labels(at, name_ends, spot.labels, spot.how)
            if at < done:
                continue
            if mention := passage.mentions.get(at):
                found += self._pointers.of(passage, at, mention)
                continue
            meaning = meanings[at]
            if meaning.role not in _CONTENT and not meaning.topics:
                continue
            stop = passage.end_of(at)
            if meaning.topics and (meaning.topics[-1][0] in "=~" or meaning.topics[0] in _PERIODS):
                done = stop
            key = word if done != stop or stop == at + 1 else "", meaning.topics
            if (meant := self._meant.get(key)) is None:
                meant = self._meant[key] = list(self._of_word(*key))
            for reference in meant:
                if at >= name_ends or reference.kind == "word":
                    how = reference.how
                    if how == "part" and passage.text[spans[at][0]].isupper():
                        how = "capital_part"
                    found.append(Reference(at, stop, reference.kind, how, *reference[4:]))
        return sorted([*found, *self._acronyms(passage)], key=lambda reference: reference.start)

    def _index(self, label: Label, glossary: Glossary) -> None:
        plain = label.is_key or "_" in label.text
        words = words_of(label.text) if plain else WORD.findall(fold(label.text))
        stems = tuple(stem(word) for word in words if word[0].isalnum() or len(words) > 1)
        stems = stems[1:] if stems[:1] == ("/",) else stems
        if not stems:
            return
        if len(stems) > 1 or not (known := list(glossary.vocabulary.phrases(words))) or not known[0][2].role:
            self.whole.setdefault(stems, []).append(label)
            self._lengths.setdefault(stems[0], set()).add(len(stems))
        few = len(self.facts.labels) < 300
        for term in terms_of([word for word in words if word.isalnum()], glossary) if few else ():
            self.parts.setdefault(term.word, []).append(label)
            if len(term.word) > 4 and len(words) < 3:
                self._label_roots.setdefault(term.word[:5], []).append(label)
            for topic in term.topics:
                self._label_topics.setdefault(topic, []).append(label)
        for topic in glossary.topics_of([label.text]):
            self._label_topics.setdefault(topic, []).append(label)

    def _of_word(self, word: str, topics: tuple[str, ...]) -> Iterator[Reference]:
        root = stem(word)
        fits = {root: "same"} if root in self.columns else {}
        for topic in topics:
            how = {"=": "synonym", "~": "hint"}.get(topic[0], "topic")
            for term in sorted(self._topics.get(topic, ())) if topic != "unwanted" else ():
                fits.setdefault(term, "unit" if term[0] == "@" and topic not in _PERIODS else how)
        for term in (
            self._roots.get(root[:5], ""),
            *(word[:size] for size in (3, 4, 5) if word[:size] in self._short),
        ):
            if term:
                fits.setdefault(term, "root" if len(term) > 3 else "short")
        for term in self._skeletons.get(word[0] if word else "", ()):
            if len(word) > len(term) and _is_short_for(term, word):
                fits.setdefault(term, "short")
        taken: set[Column] = set()
        for term, how in sorted(fits.items(), key=lambda fit: fit[1] != "synonym"):
            if columns := [column for column in self.columns[term] if column not in taken]:
                taken.update(columns)
                kind = "period" if term[1:] in _PERIODS else "word"
                yield Reference(0, 0, kind, how, term, kind, columns)

        labels = self.parts.get(root, [])
        if 0 < len(labels) <= _MOST_NAMES and len(word) > 1:
            yield from self._of_labels(0, 0, labels, "part")
        elif not labels and len(word) > 3:
            labels = self._label_roots.get(root[:5], []) or [
                label
                for size in (3, 4)
                for label in self.parts.get(word[:size], ())
                if label.text.lower() == word[:size]
            ]
            yield from self._of_labels(0, 0, labels[:_MOST_NAMES], "root")
        for topic in topics:
            others = [label for label in self._label_topics.get(topic, ()) if label not in labels]
            if 0 < len(others) <= _MOST_NAMES and topic != "unwanted":
                how = {"=": "synonym", "~": "hint"}.get(topic[0], "period" if topic in _PERIODS else "topic")
                yield from self._of_labels(0, 0, others, how)
            for axis in self.facts.axes:
                # The "average" of "average wait" is part of the field's name.
                is_field = topic in ("mean", "total") and any(topic in each.traits for each in axis.columns)
                if not is_field and (rows := _rows_meant(axis, topic)):
                    yield Reference(
                        0, 0, "row" if rows[0].is_item else "group", topic, (axis, topic), axis, rows
                    )

    def _of_labels(self, start: int, stop: int, labels: Sequence[Label], how: str) -> Iterator[Reference]:
        for axis in dict.fromkeys(label.axis for label in labels):
            own = [label for label in labels if label.axis is axis]
            if axis:
                rows = (
                    own[0].rows
                    if len(own) == 1
                    else list(dict.fromkeys(row for label in own for row in label.rows))
                )
                fit = how if len(own) == 1 else f"shared_{how}"
                column = own[0].facts[0].column
                yield Reference(
                    start, stop, "row", fit, tuple(own), (axis, self._sorts.get(column, column)), rows
                )

    def _acronyms(self, passage: Passage) -> Iterator[Reference]:
        """ "Monthly recurring revenue" names `mrr`."""
        initials = "".join([word[0] for word in passage.words])
        for term in self._acronymic:
            at = initials.find(term)
            while at >= 0:
                if passage.roles[at] in _CONTENT and passage.roles[at + len(term) - 1] in _CONTENT:
                    yield Reference(
                        at,
                        at + len(term),
                        "word",
                        f"initials {min(len(term), 3)}",
                        term,
                        "word",
                        self.columns[term],
                    )
                at = initials.find(term, at + 1)


def _is_short_for(term: str, word: str) -> bool:
    """As "rpt" is for "report"."""
    letters = iter(word[: 2 * len(term) + 1])
    return all(letter in letters for letter in term)


def _rows_meant(axis: Axis, topic: str) -> list[Row]:
    if topic in ("total", "mean"):
        return [axis.total if topic == "total" else axis.mean]
    if topic in _PLACES:
        rows = [row for row in axis.rows if row.is_item] if axis.in_time else []
        if len(rows) <= max(1, _PLACES[topic]):
            return []
        # With several rows a day, "the last day" has them all.
        own = rows[_PLACES[topic]]
        return (
            [row for row in rows if row.day == own.day] if own.day and topic in ("first", "last") else [own]
        )
    if topic in ("weekend", "weekdays"):
        days = (6, 7) if topic == "weekend" else (1, 2, 3, 4, 5)
        return [row for row in axis.rows if row.day and row.day.weekday in days]
    if topic in _PARTS_OF_DAY:
        first, last = _PARTS_OF_DAY[topic]
        return [row for row in axis.rows if row.period and row.period[0] <= last and first <= row.period[1]]
    return []
