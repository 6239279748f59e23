"""Sums, prices, energy and shares: each is supported if some fact of its size meets no objection."""

from scoring.dispatch.blocks import check_range_ends, object_to_block
from scoring.dispatch.derived import is_derived
from scoring.dispatch.facts import Fact
from scoring.dispatch.labels import label_of, object_to_label
from scoring.dispatch.passage import Objection, Passage
from scoring.dispatch.signs import object_to_sign
from scoring.dispatch.strategies import object_to_strategy
from scoring.reading.figures import Figure
from scoring.reading.grounding import is_everyday_wording

# In the order in which a reader settles them. The sign is last, as it means little for the wrong fact.
_OBJECTORS = (object_to_label, object_to_strategy, object_to_block, object_to_sign)


def check_amount(passage: Passage, at: int) -> None:
    figure = passage.figures[at]
    if is_everyday_wording(figure):
        return
    label, near = label_of(passage, at), passage.near(at)
    objections = [(fact, _objection(passage, at, fact, label, near)) for fact in passage.matches[at]]
    passage.accepted[at] = [fact for fact, objection in objections if objection is None]

    if passage.accepted[at]:
        passage.mark(at, "supported" if label else "present")
        check_range_ends(passage, at, passage.accepted[at][0])
    elif _is_incidental(passage, figure) or is_derived(passage, at):
        passage.mark(at, "present")
    elif objections:
        _report(passage, at, [(fact, objection) for fact, objection in objections if objection])
    else:
        passage.unground(at, _nearest(passage, figure))


def states_revenue(passage: Passage) -> bool:
    """Whether some figure is the day's revenue, gross or net, and is not said or known to be anything else."""
    revenues = [fact for fact in passage.facts.all if passage.facts.is_own_revenue(fact)]
    for at, figure in passage.figures.items():
        if figure.kind not in ("money", "number") or at not in passage.accepted:
            continue
        for fact in (fact for fact in revenues if figure.states(fact.value)):
            label, near = label_of(passage, at), passage.near(at)
            others = [other for other in passage.accepted[at] if other not in revenues]
            if _objection(passage, at, fact, label, near):
                continue
            if not others and (figure.kind == "money" or "~revenue" in near):
                return True
            explained = any(other.topic.labels & near or other.strategy in near for other in others)
            if "revenue" in label or ("~revenue" in near and not explained):
                return True
    return False


def _objection(passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]) -> Objection | None:
    for objector in _OBJECTORS:
        if objection := objector(passage, at, fact, label, near):
            return objection
    return None


def _report(passage: Passage, at: int, objections: list[tuple[Fact, Objection]]) -> None:
    """Reports the fact that came nearest to being meant, which is one that has only its sign wrong."""
    facts = passage.facts
    fact, objection = max(
        objections, key=lambda pair: (pair[1].kind == "wrong_sign", facts.is_own_revenue(pair[0]))
    )
    truth = "; ".join(facts.describe(each) for each in (objection.meant, fact) if each)
    wrong_result = objection.kind == "wrong_sign" and facts.is_own_revenue(fact) and facts.has_revenue
    passage.contradict(objection.kind, at, truth, check="revenue_stated" if wrong_result else "attributed")


def _is_incidental(passage: Passage, figure: Figure) -> bool:
    """Zero as a threshold, the year, a count from the snapshot, or a block's place in its list."""
    day = passage.facts.day
    if figure.value == 0:
        return bool(figure.hedge) or figure.kind == "number"
    if figure.kind != "number":
        return False
    low, high = figure.size_range()
    counts = (
        day.totals.cycles,
        day.battery.cycle_limit or 0,
        day.prices.negative_intervals,
        day.interval_minutes,
    )
    places = range(1, max(len(day.charging), len(day.selling), len(day.comparison)) + 1)
    exact = (day.date.year, day.date.day, passage.facts.intervals, 24, *places)
    return figure.value in exact or (figure.value > 0 and any(low <= count <= high for count in counts))


def _nearest(passage: Passage, figure: Figure) -> str:
    alike = passage.facts.of_kind(figure.kind)
    if not alike:
        return "not in the snapshot"
    fact = min(alike, key=lambda fact: abs(abs(fact.value) - abs(figure.value)))
    return f"not in the snapshot; the nearest is that {passage.facts.describe(fact)}"
