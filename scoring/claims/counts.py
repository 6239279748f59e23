"""Counts that the data does not state: how many rows rose, fell, passed a mark or have some name."""

from collections.abc import Iterator
from heapq import nlargest

from explain_eval.scoring.claims.bases import Bases, are_alike, counterpart, in_unit_of
from explain_eval.scoring.claims.evidence import Evidence
from explain_eval.scoring.claims.facts import Axis, Column, Fact
from explain_eval.scoring.claims.ranking import Tried
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.selections import LONGEST_COUNTED, counts_by_name
from explain_eval.scoring.claims.sizes import Size
from explain_eval.scoring.claims.subject import LOOSE, Subject
from explain_eval.scoring.reading.figures import Figure

_OF_ALL = {"the", "all", "your", "its", "these", "those", "across", "our", "their", "over"}


def counts_of(subject: Subject, size: Size) -> tuple[list[Tried], Evidence]:
    scene, passage, at = subject.scene, subject.scene.passage, subject.start
    number = size.figure.value / size.figure.unit_size
    of_all = passage.words[at - 1] in _OF_ALL or passage.role_beside(at, -1) == "of"
    of_some = passage.role_beside(at, 1) == "of"
    tallies = [each for each in scene.facts.numeric if "tally" in each.traits and each.axes[-1].rows]
    lengths = {
        each: sum(row.is_item for row in each.axes[-1].rows[:LONGEST_COUNTED]) for each in tallies[:12]
    }
    whole = passage.mentions.get(scene.whole_of(at) or -1)
    # The noun that is counted comes within a few words.
    nouns = [
        each
        for place in scene.within(at, at + 4 + 3 * of_some)
        for each in scene.at[place]
        if passage.phrases[place] == passage.phrases[at]
    ]
    named = {
        tally: max((each.fit for each in nouns if tally in each.things[:50]), default=0)
        + (isinstance(whole, Figure) and whole.value == length)
        for tally, length in lengths.items()
    }
    evidence: Evidence = {
        "of all": of_all,
        "of some": of_some,
        "is a length": number in lengths.values(),
        "lists": len(lengths),
    }
    is_plural = any(
        passage.words[place].endswith("s") and not passage.roles[place]
        for place in range(at, min(at + 3, passage.sentence_of[at].stop))
    )
    evidence["plural"] = is_plural
    found = []
    # "Three refunds" counts the list whose rows are called so.
    kinds = {each.things[0].axis for each in nouns if each.names_rows}
    likelihood = {
        tally: fit + (tally.axes[-1] in kinds) + 0.1 * len(subject.naming_rows(tally.axes[-1])[:4])
        for tally, fit in named.items()
    }
    for tally in nlargest(2, named, key=likelihood.__getitem__):
        axis, score = tally.axes[-1], 3 * named[tally]
        total = tally.at(tuple(each.total for each in tally.axes))
        marks = (
            ("named", round(named[tally]), axis in kinds),
            ("of all", of_all, of_some),
            ("plural", is_plural, named[tally] > 0),
        )
        found.append(Meaning("count", total, None, lengths[tally], score + 3 * of_all - 3 * of_some, marks))
        if total and number <= total.value < LONGEST_COUNTED:
            found += [
                each._replace(score=each.score + score - 2 * of_all, marks=each.marks + marks)
                for each in (*counts_by_name(subject, total), *_by_value(subject, axis))
            ]
        if "list named" not in evidence:
            evidence |= {"list named": named[tally], "beyond length": number - lengths[tally]}
            evidence["too many"] = named[tally] * (number > lengths[tally])
    for column in scene.facts.columns:
        if (
            column.unit.kind in ("name", "date")
            and (column in subject.strength or (column.unit.kind, size.figure.kind) == ("date", "duration"))
            and 1 < len(column.cells) < LONGEST_COUNTED
        ):
            facts = list(column.cells.values())
            found.append(
                Meaning(
                    "distinct",
                    facts[0],
                    None,
                    len({fact.value for fact in facts}),
                    0.5 * subject.strength.get(column, 6),
                )
            )
        elif column.peers and column is column.peers[0] and not column.axes and column.record[0]:
            alike = sum(peer.unit == column.unit and "total" not in peer.traits for peer in column.peers)
            evidence["is a number of fields"] = evidence.get("is a number of fields", 0) or alike == number
    return [(each, each.value == number) for each in found], evidence


def _by_value(subject: Subject, axis: Axis) -> Iterator[Meaning]:
    scene, passage, at = subject.scene, subject.scene.passage, subject.start
    near = sorted(
        (place for place in passage.near(at, 14) if passage.clauses[place] == passage.clauses[at]),
        key=lambda place: abs(place - at - 2),
    )
    where = next((place for place in near if passage.roles[place] in ("change", "compare", "sign")), None)
    marks = [
        scene.sizes[place]
        for place in near
        if place > at
        and place in scene.sizes
        and (scene.sizes[place].figure.hedge in ("over", "under") or scene.bases[place] >= 0)
    ][:1]
    word = passage.meanings[where] if where is not None else None
    sign = word.sign if word else (-1 if marks[0].figure.hedge == "under" else 1) if marks else 0
    is_close = where is not None and passage.phrases[where] == passage.phrases[at]
    is_denied = any(passage.roles[place] == "not" for place in near[:8])
    about = Subject(scene, where, passage.end_of(where)) if where is not None else subject
    bases = Bases(about)
    columns = [
        each
        for each in axis.columns
        if (each.peers or "flag" in each.traits) and "previous" not in each.traits
    ]
    for column in sorted(columns, key=lambda each: -max(about.of_column(each), subject.of_column(each)))[:5]:
        cells = _cells(column, about)
        if not cells:
            continue
        score = 0.5 * max(about.of_column(column), subject.of_column(column))
        is_signed = not column.traits.isdisjoint(("signed", "change"))
        tests: list[tuple[float, str, Fact | None, list[float]]] = []
        if "flag" in column.traits:
            tests.append((0.0, "flag", None, [cell.value - 0.5 for cell in cells]))
        elif (is_signed and sign) or any(cell.value == 0 for cell in cells):
            tests.append((2.0 if is_signed and sign else 0.0, "zero", None, [cell.value for cell in cells]))
        for base, standing in bases.of(cells[-1]).items() if sign else ():
            is_meant = standing in ("previous", "target", "before") or (
                standing not in ("total", "row", "first")
                and bases.subject.apart(base, cells[-1]).level > LOOSE
            )
            if (
                is_meant
                and are_alike(column.unit, base.column.unit)
                and base.column.peers
                and _is_level(cells[-1], base)
            ):
                others = [(cell, counterpart(cells[-1], base, cell, len(cell.rows) - 1)) for cell in cells]
                gaps = [cell.value - in_unit_of(cell, other) for cell, other in others if other]
                tests.append((2 + 0.5 * bases.score(cells[-1], base, standing), standing, base, gaps))
        for mark in marks:
            for factor in mark.fit(column.unit)[1][:1]:
                gaps = [cell.value * factor - mark.figure.value for cell in cells]
                if _apart_little(gaps, mark.figure.value):
                    tests.append((4.0 + mark.prior(column.unit), "mark", None, gaps))
        usual = (
            -1
            if word and word.of_merit and ("unwanted" in column.traits or column.unit.kind == "duration")
            else 1
        ) * (sign or 1)
        for named, sort, against, gaps in tests:
            other_way = (-usual, -1.0) if not word or word.of_merit else (0, 0.0)
            for way, prior in ((usual, 0.0), other_way) if other_way[0] else ((usual, 0.0),):
                cues = (
                    ("way", prior, "unwanted" in column.traits or column.unit.kind == "duration"),
                    ("named", round(named), against is None),
                    ("word", word and word.role, sort, is_close),
                    ("sort", sort, prior, is_denied),
                    ("base", sort, subject.apart(against, cells[-1], False).level),
                    ("about", round(about.of_column(column))),
                    ("every", all(gap * way > 0 for gap in gaps)),
                    ("no", all(gap * way <= 0 for gap in gaps)),
                )
                how = "count above" if way > 0 else "count below"
                yield Meaning(
                    how, cells[-1], against, sum(gap * way > 0 for gap in gaps), score + named + prior, cues
                )
                if 0 in gaps and (not word or word.of_merit) and named > 0:
                    yield Meaning(
                        how,
                        cells[-1],
                        against,
                        sum(gap * way >= 0 for gap in gaps),
                        score + named + prior - 0.5,
                        (*cues, ("or level",)),
                    )


def _cells(column: Column, subject: Subject) -> list[Fact]:
    """The column's values along its last axis, at the likeliest rows of the others."""
    outer = tuple(subject.best_rows(axis)[0] for axis in column.axes[:-1])
    return [cell for row in column.axes[-1].rows if row.is_item and (cell := column.at((*outer, row)))]


def _apart_little(gaps: list[float], mark: float) -> bool:
    return min(gaps) < 0.3 * abs(mark) and max(gaps) > -0.3 * abs(mark)


def _is_level(fact: Fact, base: Fact) -> bool:
    low, high = (abs(end.value) for end in fact.column.ends())
    return bool(min(low, high) / 3 <= abs(in_unit_of(fact, base)) <= 3 * max(low, high))
