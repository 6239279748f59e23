"""Whether a figure has the right sign, be it written as a minus or in words such as "lost" and "was paid"."""

from explain_eval.scoring.dispatch.facts import BUY, COST, FIXED_COST, NET_REVENUE, REVENUE, Fact
from explain_eval.scoring.dispatch.passage import PHRASE_EDGE, Objection, Passage
from explain_eval.scoring.dispatch.tags import Tags, has, tags
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.dispatch.wording import Wording

_FLOW_EDGE = f"{PHRASE_EDGE} after before than"


def object_to_sign(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    return None if fact.value == 0 or _sign_fits(passage, words, fact) else Objection("wrong_sign")


def _sign_fits(passage: Passage, words: Wording, fact: Fact) -> bool:
    if words.figure.value < 0:
        return fact.value < 0 or fact.topic in (COST, FIXED_COST)  # A ledger gives costs a minus.
    if passage.text[words.figure.start] == "+":
        return fact.value > 0 or (fact.topic is COST and fact.inflow > 0)
    if fact.value < 0 and (_in_accountants_brackets(passage, words.at) or _after_a_dash(passage, words.at)):
        return True
    if fact.topic.kind != "money":
        return _price_fits(passage, words, fact)
    if passage.has(words.at - 1, "by") or (
        passage.has(words.at - 1, "article") and passage.has(words.at + 1, "unknown")
    ):
        return True  # "Cut the bill by $5", "made a $5 dent"
    if passage.has(words.at - 1, "up down") and passage.has(words.at - 2, "mark end") and fact.strategy:
        return passage.has(words.at - 1, "up") == (fact.value > 0)  # "A red day: down $5."
    said = _flow_said(passage, words.at)
    if not said and _is_paying(passage, words.at):
        said = tags("out")
    return (
        _inflow_fits(passage, words, fact, said)
        if fact.inflow > 0
        else _outflow_fits(passage, words, fact, said)
    )


def _in_accountants_brackets(passage: Passage, at: int) -> bool:
    """As in "revenue of ($500)". After a noun, as in "the low ($23)", brackets are only brackets."""
    bracketed = passage.has(at - 1, "open") and passage.has(at + 1, "close")
    return bracketed and passage.has(at - 2, "link mark end") and not passage.has(at - 2, "price")


def _after_a_dash(passage: Passage, at: int) -> bool:
    """In "the price was - $2" the dash can only be a minus."""
    return passage.has(at - 1, "dash") and passage.has(at - 2, "link")


def _price_fits(passage: Passage, words: Wording, fact: Fact) -> bool:
    """A negative price needs a word for it: "$20 below zero", or "was paid $20 per MWh to charge"."""
    if fact.value > 0:
        paid_to_buy = passage.side == BUY and "was_paid" in passage.gather(
            words.at, LEFT, f"{_FLOW_EDGE} unknown"
        )
        return not (paid_to_buy and fact.topic.kind == "price" and "sell" not in words.sentence)
    before, after = passage.gather(words.at, LEFT, PHRASE_EDGE), passage.tags[words.at + 1]
    following = passage.beside(words.at, RIGHT, "link")
    if has(before | after, "negative loss") or passage.has(following, "in"):
        return True
    if passage.has(following, "negative") and passage.has(following + 1, "end mark"):
        return True  # "$12 in the negative"
    if words.figure.hedge and passage.find(words.at, LEFT, "negative", "figure break"):
        return True  # "Below zero, about $12 on average"
    if fact.topic.side is None:
        return "in" in before or before >= {"market", "~in"}  # "The market was offering $20."
    return "~in" in before | after if fact.topic.side == BUY else "~out" in before


def _inflow_fits(passage: Passage, words: Wording, fact: Fact, said: Tags) -> bool:
    if fact.topic in (REVENUE, NET_REVENUE):
        if passage.has(words.at + 1, "down behind") and passage.has(words.at + 2, "end after"):
            return "~strategy" in words.sentence or passage.field == "comparison"  # "It ended $5 behind."
        denied = "not" in passage.gather(words.at, LEFT, PHRASE_EDGE)
        # Only a word of loss will do: "costs bring that down to $5" is no loss.
        return not ("loss" in said and "loss" in words.label) or denied
    if "out" not in said or "in" in words.near or (has(words.near, "market grid") and "object" not in said):
        return True  # It may be the market that pays.
    return "negative" in words.label if fact.value < 0 else "loss" not in words.label


def _outflow_fits(passage: Passage, words: Wording, fact: Fact, said: Tags) -> bool:
    at, near = words.at, words.near
    if "out" in said or has(near, "loss negative" if fact.value < 0 else "loss"):
        return True
    if (fact.topic is FIXED_COST and "fixed" in near) or (fact.value > 0 and passage.has(at - 1, "definite")):
        return True  # "It did not recover the $5 spent."
    # A hint of loss that is nearer than the word of gain: "earned a penalty of $5", "made $5 less than".
    closer = passage.gather(at, LEFT, f"{PHRASE_EDGE} in") | passage.gather(at, RIGHT, PHRASE_EDGE)
    if "~loss" in closer or passage.has(at + 1, "less") or passage.has(at - 1, "outward"):
        return True
    loss_told = "~loss" in words.sentence | passage.sentence_tags(passage.sentence(at).start - 1)
    if "fixed" in passage.gather(at, LEFT, f"{PHRASE_EDGE} self") and "revenue" not in near:
        return loss_told or "in" not in said  # "Adding fixed costs makes $5."
    if "in" in said:
        tied = "in" in words.label or "in" in passage.gather(at, LEFT, f"{_FLOW_EDGE} unknown")
        return not tied and ("revenue" not in said or has(near, "not ~loss"))
    if fact.value > 0 or "~out" in near or passage.has(at - 1, "open"):
        return True

    # With no word for the direction, a plainly stated result reads as a gain.
    word = passage.beside(at, LEFT, "pause link")
    if has(words.label, "earn ~in") or passage.has(word, "revenue"):
        return "unknown" in near and "~loss" in words.sentence
    plain = "unknown" not in near and (fact.strategy is not None or "income" in words.label)
    return loss_told or not (plain or passage.has(word, "strategy"))


def _is_paying(passage: Passage, at: int) -> bool:
    """As in "the plant paid $5 to charge". Opening a phrase, or after "was", "paid" may be the passive."""
    verb = passage.beside(at, LEFT, "link ratio")
    if not passage.has(verb, "pays") or not (passage.has(at + 1, "result") and passage.has(at + 2, "~buy")):
        return False
    subject = passage.gather(verb, LEFT, "divide mark")
    return bool(subject) and not has(subject, "passive clock block deal market")


def _flow_said(passage: Passage, at: int) -> Tags:
    """The tags of the word that gives the direction: the noun after the figure, or else the word before."""
    following = passage.beside(at, RIGHT, "ties article ~net")
    # "$5 was paid" does not say by whom.
    if passage.has(following, "in out") and not passage.has(following, "earn passive"):
        return passage.tags[following]
    word = passage.find(at, LEFT, "in out", f"{_FLOW_EDGE} pays earn")
    if word and passage.has(word + 1, "pause") and passage.find(word, LEFT, "after before", "divide"):
        return tags("")  # "Income, after the morning's loss: $5"
    word = word or passage.find(at, RIGHT, "in out", f"{_FLOW_EDGE} unknown mark result buy sell cost fixed")
    return passage.tags[word] if word and (word < at or not passage.has(word, "passive")) else tags("")
