"""Whether a figure has the right sign, be it written as a minus or in words such as "lost" and "was paid"."""

from scoring.dispatch.facts import BUY, COST, FIXED_COST, NET_REVENUE, REVENUE, Fact
from scoring.dispatch.passage import PHRASE_EDGE, Objection, Passage
from scoring.dispatch.wording import Wording
from scoring.reading.prose import LEFT, RIGHT
from scoring.reading.vocabulary import Tags, has, tags

_FLOW_EDGE = f"{PHRASE_EDGE} after before than"


def object_to_sign(passage: Passage, words: Wording, fact: Fact) -> Objection | None:
    return None if fact.value == 0 or _sign_fits(passage, words, fact) else Objection("wrong_sign")


def _sign_fits(passage: Passage, words: Wording, fact: Fact) -> bool:
    if words.figure.value < 0:
        return fact.value < 0 or fact.topic in (COST, FIXED_COST)  # A ledger gives costs a minus.
    if passage.text[words.figure.start] == "+":
        return fact.value > 0 or fact.inflow > 0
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
    return _inflow_fits(words, fact, said) if fact.inflow > 0 else _outflow_fits(passage, words, fact, said)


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
    if has(before | after, "negative loss") or "in" in passage.tags[passage.beside(words.at, RIGHT, "link")]:
        return True
    if fact.topic.side is None:
        return "in" in before
    return "~in" in before | after if fact.topic.side == BUY else "~out" in before


def _inflow_fits(words: Wording, fact: Fact, said: Tags) -> bool:
    if fact.topic in (REVENUE, NET_REVENUE):
        # Only a word of loss will do: "costs bring that down to $5" is no loss.
        return not ("loss" in said and "loss" in words.label) or "not" in words.near
    if "out" not in said or "in" in words.near or (has(words.near, "market grid") and "object" not in said):
        return True  # It may be the market that pays.
    return "negative" in words.label if fact.value < 0 else "loss" not in words.label


def _outflow_fits(passage: Passage, words: Wording, fact: Fact, said: Tags) -> bool:
    at, near = words.at, words.near
    if "out" in said or "loss" in near or (fact.value < 0 and "negative" in near):
        return True
    if "in" in said:
        tied = "in" in words.label or "in" in passage.gather(at, LEFT, f"{_FLOW_EDGE} unknown")
        tied = tied or ("revenue" in said and not has(near, "not ~loss"))
        # "It made $500 less than nothing" and "fixed costs made up $500" are no gains.
        return (
            not tied
            or "~loss" in passage.gather(at, RIGHT, PHRASE_EDGE)
            or (fact.topic is FIXED_COST and "fixed" in near)
        )
    if fact.value > 0 or "~out" in near or passage.has(at - 1, "open"):
        return True
    # With no word for the direction, a plainly stated result reads as a gain.
    if has(words.label, "earn ~in") or passage.has(passage.beside(at, LEFT, "pause link"), "revenue"):
        return "unknown" in near and "~loss" in words.sentence
    plain = "unknown" not in near and (fact.strategy is not None or "income" in words.label)
    named = passage.has(passage.beside(at, LEFT, "pause link"), "strategy")
    return "~loss" in words.sentence or not (plain or named)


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
    word = word or passage.find(at, RIGHT, "in out", f"{_FLOW_EDGE} unknown mark result")
    return passage.tags[word] if word and (word < at or not passage.has(word, "passive")) else tags("")
