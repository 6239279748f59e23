"""Whether a figure has the right sign, be it written as a minus or in words such as "lost" and "was paid"."""

from scoring.dispatch.facts import COST, FIXED_COST, NET_REVENUE, REVENUE, Fact
from scoring.dispatch.passage import PHRASE_EDGE, Objection, Passage
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import tags

_FLOWS = tags("in out")
_FLOW_EDGE = PHRASE_EDGE | tags("after before than")
_TRAILING_LINKS = tags("ties article ~net")
_WRONG_SIGN = Objection("wrong_sign")


def object_to_sign(
    passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]
) -> Objection | None:
    written_negative = passage.figures[at].value < 0
    if fact.value == 0:
        return None
    if written_negative:
        # A ledger writes what was paid out with a minus.
        in_ledger = fact.topic in (COST, FIXED_COST) and fact.inflow < 0
        return None if fact.value < 0 or in_ledger else _WRONG_SIGN
    if fact.topic.kind == "money":
        return _WRONG_SIGN if _flows_the_wrong_way(passage, at, fact, label, near) else None
    if fact.value > 0 or "negative" in near:
        return None
    # "Paid $20 per MWh to charge" gives a negative price as a payment.
    told = ("in" if fact.inflow > 0 else "out") if fact.topic.side else "in"
    return None if told in near or (told == "out" and "~out" in near) or "loss" in near else _WRONG_SIGN


def _flows_the_wrong_way(passage: Passage, at: int, fact: Fact, label: set[str], near: set[str]) -> bool:
    is_result = fact.topic in (REVENUE, NET_REVENUE)
    said = _flow_said(passage, at)
    if fact.inflow > 0:
        if is_result:
            return "loss" in label and "loss" in said and "not" not in near
        if fact.value < 0 and "negative" in near:
            return False
        return "out" in said and "in" not in near and (fact.value < 0 or "loss" in label)

    if fact.topic is FIXED_COST or "out" in said or "loss" in near or (fact.value < 0 and "negative" in near):
        return False
    if "in" in said:
        # "Made a trip that ended $500 down" is a loss all the same.
        tied = "in" in label or "in" in passage.gather(at, LEFT, _FLOW_EDGE | {"unknown"})
        return tied and "~loss" not in passage.gather(at, RIGHT, PHRASE_EDGE)
    if fact.value > 0:
        return False
    # With no word for the direction, a plainly stated figure reads as positive.
    plain = "unknown" not in near and not label.isdisjoint(("revenue", "income", "~net", "earn"))
    plain = (
        plain or "kept" in near or "strategy" in passage.tags[passage.beside(at, LEFT, tags("pause link"))]
    )
    bracketed = "open" in passage.tags[at - 1]
    sentence = passage.sentence_tags(at)
    return plain and not bracketed and "~out" not in near and ("~loss" not in sentence or "earn" in label)


def _flow_said(passage: Passage, at: int) -> frozenset[str]:
    """The tags of the word that gives the direction: the noun after the figure, or else the word before."""
    following = passage.tags[passage.beside(at, RIGHT, _TRAILING_LINKS)]
    if not _FLOWS.isdisjoint(following) and "earn" not in following:
        return following
    word = passage.find(at, LEFT, _FLOWS, _FLOW_EDGE)
    return frozenset() if word is None else passage.tags[word]
