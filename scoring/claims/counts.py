"""Counts that the data does not state: how many rows rose, fell, passed a mark or have some name."""

from collections.abc import Iterator

from explain_eval.scoring.claims.bases import Bases, are_alike, counterpart, in_unit_of
from explain_eval.scoring.claims.evidence import Evidence
from explain_eval.scoring.claims.facts import Axis, Column, Fact
from explain_eval.scoring.claims.ranking import Tried
from explain_eval.scoring.claims.scene import Meaning
from explain_eval.scoring.claims.sizes import Size
from explain_eval.scoring.claims.subject import LOOSE, Subject
from explain_eval.scoring.reading.figures import Figure

_LONGEST_COUNTED = 2_000
_OF_ALL = {"the", "all", "your", "its", "these", "those", "across", "our", "their", "over"}


def counts_of(subject: Subject, size: Size) -> tuple[list[Tried], Evidence]:
    scene, passage, at = subject.scene, subject.scene.passage, subject.start
    number = size.figure.value / size.figure.unit_size
    of_all = passage.words[at - 1] in _OF_ALL or passage.role_beside(at, -1) == "of"
    of_some = passage.role_beside(at, 1) == "of"
    tallies = [each for each in scene.facts.numeric if "tally" in each.traits and each.axes[-1].rows]
    lengths = {
        each: sum(row.is_item for row in each.axes[-1].rows[:_LONGEST_COUNTED]) for each in tallies[:12]
    }
    whole = passage.mentions.get(passage.beside(at + 1, 1) or -1) if of_some else None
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
    for tally in sorted(named, key=named.__getitem__, reverse=True)[:2]:
        total = tally.at(tuple(axis.total for axis in tally.axes))
        score = 3 * named[tally]
        found.append(
            Meaning(
                "count",
                total,
                None,
                lengths[tally],
                score + 3 * of_all - 3 * of_some,
                (
                    marks := (
                        ("named", round(named[tally])),
                        ("of all", of_all, of_some),
                        ("plural", is_plural, named[tally] > 0),
                    )
                ),
            )
        )
        if number <= lengths[tally] < _LONGEST_COUNTED:
            found += [
                each._replace(score=each.score + score - 2 * of_all, marks=each.marks + marks)
                for each in _of_some(subject, tally.axes[-1], total)
            ]
        if "list named" not in evidence:
            evidence |= {"list named": named[tally], "beyond length": number - lengths[tally]}
    for column in scene.facts.columns:
        if (
            column.unit.kind in ("name", "date")
            and column in subject.strength
            and 1 < len(column.cells) < _LONGEST_COUNTED
        ):
            facts = list(column.cells.values())
            found.append(
                Meaning(
                    "distinct",
                    facts[0],
                    None,
                    len({fact.value for fact in facts}),
                    0.5 * subject.strength[column],
                )
            )
        elif column.peers and column is column.peers[0] and not column.axes and column.record[0]:
            alike = sum(peer.unit == column.unit and "total" not in peer.traits for peer in column.peers)
            evidence["is a number of fields"] = evidence.get("is a number of fields", 0) or alike == number
    return [(each, each.value == number) for each in found], evidence


def _of_some(subject: Subject, axis: Axis, tally: Fact | None) -> Iterator[Meaning]:
    scene, passage, at = subject.scene, subject.scene.passage, subject.start
    near = sorted(
        (place for place in passage.near(at, 14) if passage.clauses[place] == passage.clauses[at]),
        key=lambda place: abs(place - at - 2),
    )
    where = next((place for place in near if passage.roles[place] in ("change", "compare", "sign")), None)
    for tie in subject.ties.values():
        rows = tie.reference.things
        if tie.level >= LOOSE and tie.reference.kind == "row" and rows[0] in axis.rows[:_LONGEST_COUNTED]:
            yield Meaning("count named", tally, None, len(rows), 0.7 * tie.weight - 2 * (len(rows) == 1))
            yield Meaning("count others", tally, None, len(axis.rows) - len(rows), 0.3 * tie.weight - 1)
    marks = [
        scene.sizes[place]
        for place in near
        if place > at
        and place in scene.sizes
        and (scene.sizes[place].figure.hedge in ("over", "under") or scene.bases[place] >= 0)
    ][:1]
    word = passage.meanings[where] if where is not None else None
    sign = word.sign if word else (-1 if marks[0].figure.hedge == "under" else 1) if marks else 0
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
        tests: list[tuple[float, Fact | None, list[float]]] = []
        if (is_signed and sign) or any(cell.value == 0 for cell in cells):
            tests.append((2.0 if is_signed and sign else 0.0, None, [cell.value for cell in cells]))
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
                tests.append((2 + 0.5 * bases.score(cells[-1], base, standing), base, gaps))
        for mark in marks:
            for factor in mark.fit(column.unit)[1][:1]:
                gaps = [cell.value * factor - mark.figure.value for cell in cells]
                if _apart_little(gaps, mark.figure.value):
                    tests.append((4.0 + mark.prior(column.unit), None, gaps))
        usual = (
            -1
            if word and word.of_merit and ("unwanted" in column.traits or column.unit.kind == "duration")
            else 1
        ) * (sign or 1)
        for named, against, gaps in tests:
            other_way = (-usual, -1.0) if not word or word.of_merit else (0, 0.0)
            for way, prior in ((usual, 0.0), other_way) if other_way[0] else ((usual, 0.0),):
                cues = (
                    ("way", prior, "unwanted" in column.traits or column.unit.kind == "duration"),
                    ("named", round(named), against is None),
                    ("word", word and word.role, against is None),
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
