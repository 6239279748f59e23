"""Sums, prices, energy and shares: each is supported if some fact of its size meets no objection."""

from explain_eval.scoring.dispatch.blocks import check_range_ends, object_to_block
from explain_eval.scoring.dispatch.derived import is_derived
from explain_eval.scoring.dispatch.facts import Fact
from explain_eval.scoring.dispatch.incidental import is_incidental
from explain_eval.scoring.dispatch.labels import object_to_label
from explain_eval.scoring.dispatch.mentions import is_everyday_wording, states
from explain_eval.scoring.dispatch.passage import Objection, Passage
from explain_eval.scoring.dispatch.signs import object_to_sign
from explain_eval.scoring.dispatch.strategies import object_to_strategy
from explain_eval.scoring.dispatch.tags import has
from explain_eval.scoring.dispatch.wording import Wording, wording_of
from explain_eval.scoring.reading.figures import Figure

# In the order in which a reader settles them. The sign is last, as it means little for the wrong fact.
_OBJECTORS = (object_to_label, object_to_strategy, object_to_block, object_to_sign)


def check_amount(passage: Passage, at: int) -> None:
    if is_everyday_wording(passage.figures[at]):
        return
    words = wording_of(passage, at)
    objections = {fact: _objection(passage, words, fact) for fact in passage.matches[at]}
    passage.accepted[at] = [fact for fact, objection in objections.items() if objection is None]

    if _is_revenue_with_wrong_sign(passage, words, objections):
        passage.accepted[at] = []

    if passage.accepted[at]:
        said_of_something = any(fact.trade or fact.topic.hints & words.near for fact in passage.accepted[at])
        passage.mark(at, "supported" if said_of_something else "unchecked")
        check_range_ends(passage, words)
    elif is_incidental(passage, words) or is_derived(passage, words):
        passage.mark(at, "unchecked")
    elif objections:
        _report(passage, at, {fact: objection for fact, objection in objections.items() if objection})
    else:
        passage.unground(at, _nearest(passage, words.figure))


def states_revenue(passage: Passage) -> bool:
    """Whether some figure is the day's revenue, gross or net, and is not said to be anything else."""
    revenues = (passage.facts.revenue, passage.facts.net_revenue)
    for at, accepted in passage.accepted.items():
        figure = passage.figures[at]
        close = [fact for fact in revenues if states(figure, fact.value)]
        if not close or figure.kind not in ("money", "number"):
            continue
        words = wording_of(passage, at)
        if all(_objection(passage, words, fact) for fact in close):
            continue
        others = [other for other in accepted if other not in revenues]
        if any(other.strategy in words.near for other in others):
            continue
        in_thousands = passage.text.endswith(("k", "K", "grand"), 0, figure.end)
        if "revenue" in words.label or ((figure.kind == "money" or in_thousands) and not others):
            return True
        # With no currency it may count something else: "enough for 51,000 homes".
        hints = "~revenue" if figure.kind == "money" else "earn kept loss ~net"
        counts = (
            figure.kind == "number" and passage.has(at + 1, "unknown") and not passage.has(at - 1, "earn")
        )
        if (
            has(words.near, hints)
            and not counts
            and not any(other.topic.labels & words.label for other in others)
        ):
            return True
    return False


def _objection(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    for objector in _OBJECTORS:
        if objection := objector(passage, words, fact):
            return objection
    return None


def _is_revenue_with_wrong_sign(
    passage: Passage, words: Wording, objections: dict[Fact, Objection | None]
) -> bool:
    """In "the battery earned $50" of a $50 loss, it is no excuse that some price was $50 too."""
    if passage.side or not has(words.label, "earn revenue") or has(words.near, "buy sell price clock part"):
        return False
    facts = passage.facts
    own = [objections[fact] for fact in (facts.revenue, facts.net_revenue) if fact in objections]
    wrong = bool(own) and all(objection and objection.kind == "wrong_sign" for objection in own)
    return wrong and not any(
        fact.strategy and fact.strategy in words.sentence for fact in passage.accepted[words.at]
    )


def _report(passage: Passage, at: int, objections: dict[Fact, Objection]) -> None:
    """Reports the fact that came nearest to being meant, which is one that has only its sign wrong."""
    facts = passage.facts
    fact = max(
        objections, key=lambda fact: (objections[fact].kind == "wrong_sign", facts.is_own_revenue(fact))
    )
    kind, meant = objections[fact]
    truth = "; ".join(facts.describe(each) for each in (meant, fact) if each)
    wrong_result = kind == "wrong_sign" and facts.is_own_revenue(fact) and facts.has_revenue
    passage.contradict(kind, at, truth, check="revenue_stated" if wrong_result else "attributed")


def _nearest(passage: Passage, figure: Figure) -> str:
    alike = passage.facts.of_kind(figure.kind)
    if not alike:
        return "not in the snapshot"
    fact = min(alike, key=lambda fact: abs(abs(fact.value) - abs(figure.value)))
    return f"not in the snapshot; nearest: {passage.facts.describe(fact)}"
