"""Where a text names things in the data: fields by their words, and rows by their names, dates and times."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from explain_eval.scoring.claims.facts import Axis, Column, Facts, Label, Row
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.claims.keys import terms_of, words_of
from explain_eval.scoring.claims.passage import Passage
from explain_eval.scoring.reading.clocks import Clock
from explain_eval.scoring.reading.dates import Date, Day
from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.mentions import Mention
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
_FITS = {
    "topic": 0.6,
    "hint": 0.4,
    "unit": 0.3,
    "root": 0.8,
    "short": 0.6,
    "initials 2": 0.3,
    "own_unit": 0.5,
}
_FITS |= {
    "range_end": 0.6,
    "own_period": 0.4,
    "part": 0.6,
    "shared_part": 0.4,
    "shared_capital_part": 0.5,
    "shared_topic": 0.3,
}
_FITS |= {"total": 0.6, "mean": 0.9, "first": 0.5, "second": 0.4, "third": 0.4, "last": 0.5, "current": 0.5}
_FITS |= {"previous": 0.8, "lower_case": 0.9, "shared_period": 0.4, "shared_hint": 0.3}


class Reference(NamedTuple):
    """Tokens from `start` to `stop` that name some `things`, which are columns or rows.

    `kind` is word or period for columns, and row or group for rows. References with one `key` say the same,
    and those with one `rivals` compete. `how` tells how the words name the things.
    """

    start: int
    stop: int
    kind: str
    how: str
    key: Hashable
    rivals: Hashable
    things: Sequence[Any]

    @property
    def fit(self) -> float:
        """1 for words that name the things outright, and less for those that only might."""
        return _FITS.get(self.how, 1.0)


class Spot(NamedTuple):
    """A name from the data, at characters `start` to `end` of a text."""

    start: int
    end: int
    labels: Sequence[Label]
    how: str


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
        self._label_topics: dict[str, list[Label]] = {}
        self._lengths: dict[str, set[int]] = {}
        for label in facts.labels:
            self._index(label, glossary)
        # The words for states that the data has another of, such as "rejected" where it has "approved".
        self.states: dict[str, Label] = {
            word: label
            for label in facts.labels[:300]
            for word in other_states().get(label.text.lower(), ())
            if stem(word) not in self.parts
        }
        self._numbered = {
            word: column
            for column in facts.columns
            if "row_number" in column.traits
            for word in (
                *(term.word for term in column.terms if term.word[0].isalpha() or column.unit.kind == "name"),
                *(
                    stem(word)
                    for word in words_of(column.axes[-1].rows[0].name.replace("W", "Week"))
                    if word.isalpha()
                ),
            )
        }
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
        return word in self.parts or word in self.columns or word in self._lengths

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
                found += _of_labels(at, name_ends, spot.labels, spot.how)
            if at < done:
                continue
            if mention := passage.mentions.get(at):
                found += self._of_mention(passage, at, mention)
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
            yield from _of_labels(0, 0, labels, "part")
        elif not labels and len(word) > 3:
            labels = [
                label
                for size in (3, 4, 5)
                for label in self.parts.get(word[:size], ())
                if label.text.lower() == word[:size]
            ]
            yield from _of_labels(0, 0, labels, "part")
        for topic in topics:
            others = [label for label in self._label_topics.get(topic, ()) if label not in labels]
            if 0 < len(others) <= _MOST_NAMES and topic != "unwanted":
                how = {"=": "synonym", "~": "hint"}.get(topic[0], "period" if topic in _PERIODS else "topic")
                yield from _of_labels(0, 0, others, how)
            for axis in self.facts.axes:
                # The "average" of "average wait" is part of the field's name.
                is_field = topic in ("mean", "total") and any(topic in each.traits for each in axis.columns)
                if not is_field and (rows := _rows_meant(axis, topic)):
                    yield Reference(
                        0, 0, "row" if rows[0].is_item else "group", topic, (axis, topic), axis, rows
                    )

    def _of_mention(self, passage: Passage, at: int, mention: Mention) -> Iterator[Reference]:
        if isinstance(mention, Figure):
            yield from self._of_figure(passage, at, mention)
            return
        last = passage.mentions.get(range_end(passage, at) or at)
        for axis in self.facts.axes:
            if isinstance(mention, Clock):
                rows = [row for row in axis.rows if row.period and mention.meets(*row.period)]
                exact = any(row.period in mention.readings for row in rows)
                how = "period" if exact else "range" if mention.is_range else "time"
                how = (
                    "start"
                    if how == "time"
                    and any(r.period and (r.period[0],) * 2 in mention.readings for r in rows)
                    else how
                )
                if rows:
                    yield Reference(
                        at, at + 1, "row", f"clock_{how}", (axis, "clock", *rows[:9]), (axis, "clock"), rows
                    )
            elif rows := [row for row in axis.rows if row.day and mention.could_be(row.day)]:
                how = (
                    "range_end"
                    if last is not mention
                    or any(
                        range_end(passage, place) == at
                        for place in range(max(0, at - 3), at)
                        if place in passage.mentions
                    )
                    else "date"
                )
                yield Reference(at, at + 1, "row", how, (axis, mention.readings), axis, rows)
                if last is not mention and isinstance(last, Date):
                    ends = [row for row in axis.rows if row.day and last.could_be(row.day)]
                    if ends and (
                        spanned := axis.rows[axis.rows.index(rows[0]) : axis.rows.index(ends[-1]) + 1]
                    ):
                        yield Reference(at, at + 1, "group", "dates", (axis, mention, last), None, spanned)
        if isinstance(mention, Date):
            yield from self._of_period(at, mention)

    def _of_figure(self, passage: Passage, at: int, figure: Figure) -> Iterator[Reference]:
        """ "Step 12" names a numbered row, and the unit of "5 hours" is also a word."""
        column = self._numbered.get(stem(passage.words[at - 1])) if at else None
        if column and figure.kind == "number" and (row := column.axes[-1].numbers.get(figure.value)):
            how = "number" if column.unit.kind == "number" else "numbered_name"
            yield Reference(at, at + 1, "row", how, (row.axis, figure.value), row.axis, [row])
        unit = stem(passage.words[at].replace("-", " ").rpartition(" ")[2])
        if unit in self.columns:
            yield Reference(at, at + 1, "word", "own_unit", unit, None, self.columns[unit])
        if figure.kind == "duration" and unit in ("day", "month", "week", "year", "hour"):
            tallies = [
                c for axis in self.facts.axes if axis.in_time for c in axis.columns if "tally" in c.traits
            ]
            yield Reference(at, at + 1, "word", "own_period", "tally", None, tallies)

    def _of_period(self, at: int, date: Date) -> Iterator[Reference]:
        """A month or year names the previous period when the data says so, or says that the next is
        current.
        """
        year, quarter = date.readings[0][:2]
        for term in (str(year), f"fy{year % 100}", f"fy{year}", f"q{quarter}" * (not date.readings[0].month)):
            if term in self.columns:
                yield Reference(at, at + 1, "period", "key", term, "period", self.columns[term])
        if date.readings[0].day or not any(date.readings[0][:3]) or "@previous" not in self.columns:
            return
        votes: set[str] = set()
        for day, facts in self.facts.days.items():
            for fact in facts[:1]:
                if not fact.rows and date.could_be(day):
                    votes.add("@previous" if "previous" in fact.column.traits else "@current")
                elif not fact.rows and date.could_be(_period_before(day, date.readings[0])):
                    votes.add("before")
        term = "@previous" if "@previous" in votes or votes == {"before"} else "@current" if votes else ""
        if term in self.columns:
            yield Reference(at, at + 1, "period", "date", term, "period", self.columns[term])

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


def range_end(passage: Passage, at: int) -> int | None:
    """The second end of a range such as "5 to 9" or "between May and July" that begins at this token."""
    roles, sentence = passage.roles, passage.sentence_of[at]
    if at + 1 < sentence.stop and roles[at + 1] == roles[at]:
        return at + 1 if "-" in fold(passage.text[passage.spans[at][1] : passage.spans[at + 1][0]]) else None
    join = passage.beside(at, 1)
    if join is None or not (
        roles[join] in ("to", "dash") or (roles[join] == "and" and passage.role_beside(at, -1) == "between")
    ):
        return None
    last = passage.beside(join, 1)
    return last if last is not None and roles[last] == roles[at] else None


def _of_labels(start: int, stop: int, labels: Sequence[Label], how: str) -> Iterator[Reference]:
    for axis in dict.fromkeys(label.axis for label in labels):
        own = [label for label in labels if label.axis is axis]
        if axis:
            rows = (
                own[0].rows
                if len(own) == 1
                else list(dict.fromkeys(row for label in own for row in label.rows))
            )
            fit = how if len(own) == 1 else f"shared_{how}"
            yield Reference(start, stop, "row", fit, tuple(own), (axis, own[0].facts[0].column), rows)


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


def _period_before(day: Day, like: Day) -> Day:
    if like.month:
        return Day(month=(day.month - 2) % 12 + 1 if day.month else 0)
    if like.quarter:
        return Day(quarter=(day.quarter - 2) % 4 + 1 if day.quarter else 0)
    return Day(day.year and day.year - 1)
