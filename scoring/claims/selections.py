"""The rows that several names pick out together, as in "Ana closed two refunds on Monday".

They give the counts that a figure may be, and show when a sentence joins names that no row has.
"""

from collections.abc import Iterator
from itertools import combinations

from explain_eval.scoring.claims.assertions import LinkClaim
from explain_eval.scoring.claims.evidence import Evidence, Ruling, of_setting, of_tie
from explain_eval.scoring.claims.facts import Axis, Fact, Row
from explain_eval.scoring.claims.references import Reference
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.subject import FOREIGN, LOOSE, Subject, Tie

LONGEST_COUNTED = 2_000
_MOST_NAMES = 5
# The stretches outside a sentence whose names hold for all of it.
_OVER_IT = ("intro", "heading", "field", "it")
_PARTING = {"comma", "and"}
_IN_ITEMS = {"row", "word", "strange", "figure", "slash", "the"}


def counts_by_name(subject: Subject, total: Fact) -> Iterator[Meaning]:
    """How many of a list's rows have each choice of up to three of the names around a figure."""
    axis = total.rows[-1].axis
    ties = subject.naming_rows(axis)[:_MOST_NAMES]
    rows = {tie: frozenset(tie.reference.things) for tie in ties}
    for chosen in (each for size in (1, 2, 3) for each in combinations(ties, size)):
        fields = {tie.reference.rivals for tie in chosen}
        if len(fields) == len(chosen):
            own = frozenset.intersection(*(rows[tie] for tie in chosen))
        elif len(fields) == 1 and len({tie.level for tie in chosen}) == 1:
            own = frozenset.union(*(rows[tie] for tie in chosen))
        else:
            continue
        # A name that all these rows have is as good as used.
        left = [tie for tie in ties if tie.reference.rivals not in fields and not own <= rows[tie]]
        is_single = any(len(rows[tie]) == 1 for tie in chosen)
        marks = (
            ("names", len(chosen), len(fields), is_single, bool(own)),
            *(mark for tie in chosen for mark in _marks("used", tie)),
            *(mark for tie in left for mark in _marks("left", tie)),
        )
        score = sum(0.7 * tie.weight - 0.7 for tie in chosen) - sum(0.2 * tie.weight for tie in left)
        names = (" and " if len(fields) > 1 else " or ").join(
            _quoted(subject.scene, tie.reference) for tie in chosen
        )
        group = axis.group("subtotal", (row for row in axis.rows if row in own), names)
        if fact := total.along(len(total.rows) - 1, group):
            yield Meaning("count named", fact, None, fact.value, score + 1 - 2 * is_single, marks)
            if len(chosen) == 1 and chosen[0].level >= LOOSE:
                yield Meaning(
                    "count others", fact, None, total.value - fact.value, 0.4 * score - 1, marks[1:4]
                )


def _marks(use: str, tie: Tie) -> Iterator[tuple[str | int | bool, ...]]:
    yield use, tie.level, max(-2, min(3, tie.gap))
    yield use, tie.level, tie.gap > 0, tie.joint
    yield use, tie.reference.how


def _quoted(scene: Scene, reference: Reference) -> str:
    return f'"{scene.passage.text[slice(*scene.passage.quote(reference.start, reference.stop))]}"'


def rule_on_link(scene: Scene, claim: LinkClaim) -> Ruling:
    """The earlier names narrow down this one's rows, the closest first. One that leaves none is in doubt."""
    own = claim.reference
    axis: Axis = own.things[0].axis
    subject = Subject(scene, own.start, own.stop, without_own=True)
    ties = [tie for tie in subject.naming_rows(axis) if tie.reference.start != own.start]
    rows, fields, holding = set(own.things), {own.rivals}, None
    for tie in ties:
        other = tie.reference
        is_outside = other.start < scene.passage.sentence_of[own.start].start
        if other.stop > own.start or other.rivals in fields or tie.level == FOREIGN:
            continue
        if tie.joint not in _OVER_IT if is_outside else _are_listed(scene, other, own):
            continue
        if rows.isdisjoint(other.things):
            few, many = sorted((own, other), key=lambda each: len(each.things))
            fact = _fact_at(few.things[0], many)
            evidence = _of_link(subject, own, tie, ties) | {"names before": len(fields)}
            names = f"{_quoted(scene, other)} and {_quoted(scene, own)}"
            is_plain = fact and len(few.things) == len(fields) == 1
            note = "" if is_plain else f"no row has {names}{' with the rest' * (len(fields) > 1)}"
            truth = Meaning("cell", fact, None, fact and fact.value)
            return Ruling(None, truth, "wrong_name", "link", evidence, note=note)
        rows.intersection_update(other.things)
        fields.add(other.rivals)
        if tie.level > LOOSE and (fact := _fact_at(next(row for row in own.things if row in rows), own)):
            holding = Meaning("cell", fact, None, fact.value)
    return Ruling(holding)


def _are_listed(scene: Scene, first: Reference, last: Reference) -> bool:
    """In prose, "Lyon, Visa and refunds" are three things, and no description of one."""
    between = {scene.role_of(place) for place in range(first.stop, last.start)}
    is_prose = scene.passage.sentence_of[last.start].kind == "prose"
    return is_prose and bool(between & _PARTING) and between <= _PARTING | _IN_ITEMS


def _fact_at(row: Row, reference: Reference) -> Fact | None:
    """The row's value in the field by which the reference names rows."""
    field = reference.rivals[1] if isinstance(reference.rivals, tuple) else "date"
    if field == "number":
        return next((fact for fact in row.facts if "row_number" in fact.column.traits), None)
    return next((fact for fact in row.facts if field in (fact.column, fact.column.unit.kind)), None)


def _of_link(subject: Subject, own: Reference, tie: Tie, ties: list[Tie]) -> Evidence:
    scene, other = subject.scene, tie.reference
    passage, length = scene.passage, len(own.things[0].axis.rows)
    found = of_setting(subject) | of_tie("other", tie) | {f"joint {tie.joint}": 1, f"own {own.how}": 1}
    found |= {"own rows": len(own.things), "other rows": len(other.things), "rows": length}
    found["rows expected"] = len(own.things) * len(other.things) / length
    for place in range(max(other.stop, own.start - 25), own.start):
        name = f"between {scene.role_of(place)}"
        found[name] = found.get(name, 0) + 1
    for name, first, second in (("own", own, other), ("other", other, own)):
        found[f"{name} capital"] = passage.text[passage.spans[first.start][0]].isupper()
        found[f"{name} also a field"] = any(each.kind == "word" for each in scene.at[first.start])
        found[f"{name} is base"] = scene.bases[first.start] >= 0
        found[f"{name} negated"] = "not" in passage.roles[max(0, first.start - 4) : first.start]
        found[f"{name} after {scene.role_of(passage.beside(first.start, -1))}"] = 1
        # Another name from the same field may be the one that goes with the second.
        rows = set(second.things)
        for each in ties[::-1]:
            rival = each.reference
            if rival.rivals == first.rivals and rival.key != first.key:
                fits = "fits" if not rows.isdisjoint(rival.things) else "fails"
                side = "after" if rival.start > own.start else "before"
                found[f"{name} rival {fits} {side}"] = 1 / max(1, abs(each.gap))
                found[f"{name} rival {fits} level"] = each.level
        # So may a figure beside them.
        for nth, place in enumerate(scene.figures_near(own.start, 12)[:2]):
            if (said := scene.said.get(place)) and said.fact:
                parts = (part for row in said.fact.rows for part in row.parts or (row,))
                found[f"{name} figure {nth}"] = 1 if not set(first.things).isdisjoint(parts) else -1
    return found
