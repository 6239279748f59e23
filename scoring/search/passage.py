"""The `grounded` and `attributed` checks on one text of a search reply.

A figure is contradicted only when a cue names its role, nothing in its sentence casts doubt, and no fair
reading makes it true. Any other figure need only be in the snapshot.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from explain_eval.scoring.reading.figures import Figure
from explain_eval.scoring.reading.grounding import is_everyday_wording
from explain_eval.scoring.reading.mentions import find_in_folded
from explain_eval.scoring.reading.notation import fold
from explain_eval.scoring.reading.prose import LEFT, RIGHT, Prose
from explain_eval.scoring.reading.vocabulary import has
from explain_eval.scoring.search.cues import VOCABULARY, is_in_doubt, read_roles
from explain_eval.scoring.search.facts import Facts, Step, Truths
from explain_eval.scoring.search.statements import objection
from explain_eval.scoring.suite import Claim, ClaimStatus, Finding

Checked = tuple[Claim, Finding | None]

_LENGTH_ENDINGS = ("radius", "distance", "gap", "bound")
# A part of the search can have fewer of these than the whole, but never more.
_TALLY_ROLES = {
    "comparisons",
    "pruned",
    "steps",
    "locations_found",
    "max_depth",
    "depth_of_answer",
    "tree_depth",
    "either_depth",
}
# In a summary these are of the answer, unless the sentence may be about something met on the way.
_BARE_ROLES = {"businesses", "more_businesses", "distance"}
_ANSWER_ROLES = {"businesses_found", *_BARE_ROLES}
# Once a `why` looks past its own step, these may be of any step at all.
_ROAMING_ROLES = {"depth", "level", "starting_bound"}
_STEP_ACTIONS = {"step": None, "last_of_steps": None, "prune_step": "prune", "visit_step": "visit"}
# Below this, a count with no "about" is meant exactly: 30 is not a rounding of 29.
_EXACT_COUNTS = 100
_SHARE_BOUND_POINTS = 5
# "Three times the bound" is loose talk, and fair for anything from 2 to 4.5.
_MULTIPLE_SLACK = 1.5
_NEXT_TO_TOKENS = 4


class Said(NamedTuple):
    """The figure that is token `at`, and its role, which is "" if no cue names one."""

    at: int
    figure: Figure
    role: str


class Passage:
    """One text. `step` is the step that it explains, if it is a `why` and that step was sent."""

    def __init__(self, field: str, text: str, facts: Facts, step: Step | None = None) -> None:
        self._field, self._text, self._facts, self._step = field, text, facts, step
        self._prose = Prose(_without_names(fold(text), facts.nearest.get("first_names", ())), VOCABULARY)
        self._roles = read_roles(self._prose)
        self._said = {
            at: Said(at, self._signed(at, mention), self._roles[at])
            for at, mention in self._prose.mentions.items()
            if isinstance(mention, Figure)
        }
        self._local: dict[bool, Truths] = {}
        self._values_by_role = Counter(
            role for role, _ in {(said.role, said.figure.value) for said in self._said.values()}
        )

    def read(self) -> Iterator[Checked]:
        for at in self._prose.having("clock date"):
            yield self._result(at, "ungrounded", "not in the snapshot")
        for at, said in self._said.items():
            if not is_everyday_wording(said.figure) or _is_a_count_in_words(said):
                yield self._result(at, *self._judge(said))
        # Judging each kind of statement once keeps the time linear.
        for role, at in {
            role: at for at, role in self._roles.items() if role and at not in self._said
        }.items():
            if truth := objection(self._prose, at, role, self._facts, self._step):
                yield self._result(at, "contradicted", truth, "wrong_statement")

    def _result(self, at: int, status: ClaimStatus, truth: str, kind: str = "wrong_quantity") -> Checked:
        start, end = self._prose.spans[at]
        claim, claimed = Claim(self._field, start, end, status), self._text[start:end]
        if status == "ungrounded":
            return claim, Finding("grounded", "ungrounded", self._field, start, end, claimed, truth)
        if status == "contradicted":
            return claim, Finding("attributed", kind, self._field, start, end, claimed, truth)
        return claim, None

    def _judge(self, said: Said) -> tuple[ClaimStatus, str]:
        figure, facts = said.figure, self._facts
        if figure.kind == "share":
            return ("unchecked", "") if _is_one_of(figure, facts.shares) else ("ungrounded", "no such share")
        if said.role in _STEP_ACTIONS and figure.value.is_integer():
            return self._judge_step_number(said)
        truths = self._truths(said)
        if _agrees(said, truths):
            return "supported", ""
        truth = f"{said.role.replace('_', ' ')}: {truths[0]:,.10g}" if truths else ""
        if not self._is_grounded(said):
            return "ungrounded", truth or facts.grounds.nearest(figure)
        return (
            ("contradicted", truth) if truths and self._leaves_no_doubt(said, truths) else ("unchecked", "")
        )

    def _judge_step_number(self, said: Said) -> tuple[ClaimStatus, str]:
        steps, step = self._facts.totals["steps"], self._facts.step(said.figure.value)
        if not 1 <= said.figure.value <= steps:
            grounded = self._is_grounded(said)
            return "contradicted" if grounded else "ungrounded", f"the steps are 1 to {steps:,}"
        action = _STEP_ACTIONS[said.role]
        if step and action and step.action != action and not is_in_doubt(self._prose, said.at):
            return "contradicted", f"step {step.step} is a {step.action}"
        return "unchecked", ""

    def _truths(self, said: Said) -> tuple[float, ...]:
        role = said.role
        if role == "max_depth" and has(self._prose.sentence_tags(said.at), "nearest answer find"):
            role = "depth_of_answer"
        if self._field == "summary":
            return self._facts.of_summary.get(role, ())
        local = self._of_step(self._step, self._may_be_a_neighbour(said)) if self._step and role else {}
        # Said of a step, "found 3 businesses" counts those at its node, and "the nearest" may be so far.
        if role in ("businesses_found", "nearest_businesses"):
            return local.get("businesses", ())
        return local.get(role) or self._facts.of_search.get(role, ())

    def _may_be_a_neighbour(self, said: Said) -> bool:
        """Whether a word such as "parent" or "beats" may turn a figure in a `why` to another step."""
        if not self._step or said.role in ("previous_bound", "gap"):
            return False
        prose, step = self._prose, self._step
        words = prose.gather(said.at, LEFT, stops="this") | prose.gather(said.at, RIGHT, "divide pause")
        return (
            self._values_by_role[said.role] > 1
            or has(words, "kin former beats around group visits")
            or ("root" in words and step.depth > 0)
            or ("answer" in words and step.step != self._facts.nearest.get("step"))
            # A visit has no gap or branch of its own.
            or (has(words, "gap line branch") and step.action == "visit")
        )

    def _of_step(self, step: Step, with_neighbours: bool) -> Truths:
        if with_neighbours not in self._local:
            others = {*self._steps_named(), *(self._facts.neighbours(step) if with_neighbours else ())}
            self._local[with_neighbours] = self._facts.of_step(step, others)
        return self._local[with_neighbours]

    def _leaves_no_doubt(self, said: Said, truths: Sequence[float]) -> bool:
        # Only a coordinate can be both negative and in the snapshot.
        if said.figure.value < 0 or is_in_doubt(self._prose, said.at):
            return False
        if said.role.startswith("some_"):
            return said.figure.value > truths[0]
        if said.role in _TALLY_ROLES:
            return not self._may_be_part(said) or said.figure.value > truths[0]
        # In "2 of the 14 nodes so far", the pool is only what the search had met.
        if said.role.startswith("pool_") and said.figure.value < self._facts.totals["comparisons"]:
            return not self._may_be_part(said)
        if self._step:
            roams = said.role in _ROAMING_ROLES and self._may_be_a_neighbour(said)
            return not (roams or self._values_by_role["last_of_steps"])
        if said.role in _BARE_ROLES and not has(self._prose.sentence_tags(said.at), "nearest answer"):
            return False
        return not (said.role in _ANSWER_ROLES and self._may_be_part(said))

    def _may_be_part(self, said: Said) -> bool:
        """A text that gives two different counts of one thing is taken to be counting parts."""
        if self._field != "summary" or self._values_by_role[said.role] > 1:
            return True
        nearby = self._prose.tags[max(0, said.at - _NEXT_TO_TOKENS) : said.at + _NEXT_TO_TOKENS + 1]
        return "part" in self._prose.sentence_tags(said.at) and not any("whole" in token for token in nearby)

    def _is_grounded(self, said: Said) -> bool:
        # In "190 times fewer", the wording does not show which two figures were divided.
        if self._prose.has(said.at + 1, "times multiple"):
            return True
        if self._facts.grounds.holds(said.figure):
            return True
        return self._step is not None and _holds(said.figure, self._facts.worked_out_at(self._step))

    def _steps_named(self) -> set[Step]:
        numbers = (said.figure.value for said in self._said.values() if said.role.endswith("step"))
        return {step for step in map(self._facts.step, numbers) if step}

    def _signed(self, at: int, figure: Figure) -> Figure:
        """37.81°S is -37.81."""
        after = self._prose.beside(at, RIGHT, "degrees")
        is_negated = figure.value > 0 and self._prose.has(after, "compass")
        return figure._replace(value=-figure.value) if is_negated else figure


def _without_names(folded: str, names: Sequence[str]) -> str:
    """The digits of "7-Eleven" are no claim. Every character keeps its place."""
    for name in map(fold, names):
        if name in folded and any(map(str.isalpha, name)) and find_in_folded(name):
            folded = folded.replace(name, "n" * len(name))
    return folded


def _is_a_count_in_words(said: Said) -> bool:
    """As "three branches were pruned" is, and "one step at a time" is not."""
    return (
        said.figure.kind == "number"
        and said.role not in ("", "other")
        and (said.figure.value != 1 or said.role == "businesses_found")
    )


def _is_one_of(share: Figure, true_shares: Sequence[float]) -> bool:
    """Allows "under 1%" for 0.3%, which is far past rounding."""
    low = share.value - (_SHARE_BOUND_POINTS if share.hedge == "under" else 0)
    high = share.value + (_SHARE_BOUND_POINTS if share.hedge == "over" else 0)
    return _holds(share, true_shares) or any(low <= true <= high for true in true_shares)


def _holds(figure: Figure, values: Sequence[float]) -> bool:
    low, high = figure.size_range()
    return figure.value >= 0 and any(low <= value <= high for value in values)


def _agrees(said: Said, truths: Sequence[float]) -> bool:
    figure = said.figure
    if not truths:
        return False
    bounds_hold = {"over": truths[0] >= figure.value, "under": truths[0] <= figure.value}
    if bounds_hold.get(figure.hedge) and said.role != "radius":
        return True
    if said.role == "multiple_of_bound":
        return truths[0] / _MULTIPLE_SLACK <= figure.value <= truths[0] * _MULTIPLE_SLACK
    is_count = figure.kind == "number" and not said.role.endswith(_LENGTH_ENDINGS)
    if is_count and not figure.hedge and figure.value < _EXACT_COUNTS:
        return figure.value in truths
    return _holds(figure, truths)
