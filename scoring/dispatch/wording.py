"""The words around one figure, at three distances.

The nearer a word, the more it may do. Only a `label` counts against a fact, while a mere hint that is `near`
the figure speaks for one. This lopsidedness is what keeps true replies from failing.
"""

from typing import NamedTuple

from explain_eval.scoring.dispatch.passage import EXTREME_NOUNS, PHRASE_EDGE, Passage
from explain_eval.scoring.dispatch.tags import Tags, has, tags
from explain_eval.scoring.dispatch.tokens import LEFT, RIGHT
from explain_eval.scoring.reading.figures import Figure

SUBJECTS = "revenue fixed cost income buy sell"
_LABEL_EDGE = (
    f"{PHRASE_EDGE} unknown self pronoun strategy not idle more less than "
    "after before deduct result inward outward"
)
_TRAILING = f"{SUBJECTS} peak low mean market capacity efficiency link whole part in out kept inward outward"


class Wording(NamedTuple):
    """`label` has the tags of the words tied to the figure, with nothing unknown between."""

    at: int
    figure: Figure
    label: set[str]
    near: set[str]
    sentence: Tags


def _bridge_to_label(passage: Passage, at: int) -> int | None:
    """A token that would end a label, where the label goes on beyond it."""
    word = passage.beside(at, LEFT, "link earn ~in")
    set_apart = passage.has(word, "comma") and passage.has(at + 1, "comma end")
    if set_apart and passage.has(word - 1, "price revenue"):
        return word  # "The mean selling price, $62, was ..."
    if passage.has(word, "result") and (
        passage.has(word - 1, "revenue income")
        or (passage.has(word - 1, "deals") and passage.has(word - 2, "and"))
    ):
        return word  # "Lifted revenue to $5", "... and purchases to $5"
    if passage.has(word, "energy") and passage.has(at, "money"):
        return word  # "Sales of 900 MWh raised $5"
    if passage.has(word, "object") and passage.has(word - 1, "~in ~out"):
        return word  # "Lost us $5"
    if passage.has(at - 1, "unknown") and passage.has(at - 2, "article"):
        return at - 1  # "Lost a negligible $5"
    return None


def wording_of(passage: Passage, at: int) -> Wording:
    label, near = passage.gather(at, LEFT, _LABEL_EDGE), passage.near(at)
    sentence = passage.sentence_tags(at)
    if bridge := _bridge_to_label(passage, at):
        label |= passage.gather(bridge, LEFT, _LABEL_EDGE)
        near |= passage.gather(bridge, LEFT, PHRASE_EDGE)

    if passage.answers_a_list(at):
        return Wording(at, passage.figures[at], set(), near | passage.gather(at, LEFT, "figure"), sentence)
    if passage.has(at - 1, "definite article") and passage.has(at + 1, SUBJECTS):
        label -= tags(SUBJECTS)  # "The bill ate most of its $5 income": the figure has a noun of its own.
    time = passage.find(at, LEFT, "clock", _LABEL_EDGE)
    if time and (passage.clocks[time].is_range or (time == at - 2 and passage.has(at - 1, "priced_at"))):
        label -= {"peak", "low"}  # In "the double peak: 07:00-09:00 at $58" they are said of the time.

    following = passage.tags[at + 1]
    # "$5 was the average": with nothing before it, a figure is labelled by what it is said to be.
    is_subject = "passive" in following and passage.has(passage.beside(at, LEFT, "link"), "end break")
    if has(following, "ties whole") or "link" not in following or is_subject:
        end = passage.beside(at, RIGHT, _TRAILING)
        purpose = end == at + 1 and passage.has(end, "result") and passage.has(end + 1, "buy sell")
        trailing = passage.between(at, end + 2 if purpose else end)  # "$5 to charge"
        # In "receipts of $5 on costs of $3", the second noun belongs to the second figure.
        spoken_for = has(label, SUBJECTS) or (passage.has(end, "figure") and passage.has(end - 1, "of"))
        label |= trailing - tags(SUBJECTS) if spoken_for else trailing
        label |= {extreme for extreme, noun in EXTREME_NOUNS.items() if noun in following}
    return Wording(at, passage.figures[at], label, near, sentence)
