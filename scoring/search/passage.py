"""The `grounded` and `attributed` checks on one text of a search reply.

A figure is contradicted only when a cue names its role, nothing in its sentence casts doubt, and no fair
reading makes it true. Any other figure need only be in the snapshot.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from scoring.reading.figures import Figure
from scoring.reading.grounding import is_everyday_wording
from scoring.reading.mentions import find_in_folded
from scoring.reading.notation import fold
from scoring.search.cues import Said, read_roles
from scoring.search.facts import Facts, Step, Truths
from scoring.suite import Claim, ClaimStatus, Finding

Checked = tuple[Claim, Finding | None]

_LENGTH_ROLES = {"radius", "nearest_distance", "distance", "gap", "bound"}
# A part of the search can have fewer of these than the whole, but never more.
_TALLY_ROLES = {"comparisons", "pruned", "steps", "locations_found", "max_depth", "tree_depth"}
_STEP_ACTIONS = {"step": None, "prune_step": "prune", "visit_step": "visit"}
_SOUTH_OR_WEST = re.compile(r" ?(?:°|degrees)? ?(?:s|w|south|west)\b")
_TIMES = re.compile(r" ?(?:times|x|-?fold)\b| ?\N{MULTIPLICATION SIGN}")
# Below this, a count with no "about" is meant exactly: 30 is not a rounding of 29.
_EXACT_COUNTS = 100
_SHARE_BOUND_POINTS = 5


class Passage:
    """One text. `step` is the step that it explains, if it is a `why` and that step was sent."""

    def __init__(self, field: str, text: str, facts: Facts, step: Step | None = None) -> None:
        self._field, self._text, self._facts, self._step = field, text, facts, step
        self._folded = _without_names(fold(text), facts.nearest.get("first_names", ()))
        mentions = find_in_folded(self._folded)
        self._times_and_dates = [mention for mention in mentions if not isinstance(mention, Figure)]
        figures = [self._signed(mention) for mention in mentions if isinstance(mention, Figure)]
        self._said = list(read_roles(self._folded, figures)) if figures else []
        self._local: Truths = facts.of_step(step, self._steps_named()) if step and figures else {}
        self._names_a_run_of_steps = any(said.ends_range and said.role == "step" for said in self._said)
        self._values_by_role = Counter(
            role for role, _ in {(said.role, said.figure.value) for said in self._said}
        )

    def read(self) -> Iterator[Checked]:
        for mention in self._times_and_dates:
            yield self._result(mention.start, mention.end, "ungrounded", "not in the snapshot")
        for said in self._said:
            if is_everyday_wording(said.figure) and not _is_a_count_in_words(said):
                continue
            yield self._result(said.figure.start, said.figure.end, *self._judge(said))

    def _result(self, start: int, end: int, status: ClaimStatus, truth: str) -> Checked:
        claim, claimed = Claim(self._field, start, end, status), self._text[start:end]
        if status == "ungrounded":
            return claim, Finding("grounded", "ungrounded", self._field, start, end, claimed, truth)
        if status == "contradicted":
            return claim, Finding("attributed", "wrong_quantity", self._field, start, end, claimed, truth)
        return claim, None

    def _judge(self, said: Said) -> tuple[ClaimStatus, str]:
        figure, facts = said.figure, self._facts
        if figure.kind == "share":
            return ("present", "") if _is_one_of(figure, facts.shares) else ("ungrounded", "no such share")
        if said.role in _STEP_ACTIONS:
            return self._judge_step_number(said)
        truths = self._truths(said)
        if _agrees(said, truths):
            return "supported", ""
        truth = f"{said.role.replace('_', ' ')}: {truths[0]:,.10g}" if truths else ""
        if not self._is_grounded(figure):
            return "ungrounded", truth or facts.grounds.nearest(figure)
        return ("contradicted", truth) if truths and self._leaves_no_doubt(said, truths) else ("present", "")

    def _judge_step_number(self, said: Said) -> tuple[ClaimStatus, str]:
        steps, step = self._facts.totals["steps"], self._facts.step(said.figure.value)
        if not 1 <= said.figure.value <= steps:
            grounded = self._is_grounded(said.figure)
            return "contradicted" if grounded else "ungrounded", f"the steps are 1 to {steps:,}"
        action = _STEP_ACTIONS[said.role]
        if step and action and step.action != action and not said.maybe_elsewhere:
            return "contradicted", f"step {step.step} is a {step.action}"
        return "present", ""

    def _truths(self, said: Said) -> tuple[float, ...]:
        # Said of a step, "found 3 businesses" counts those at its node.
        if self._field != "summary" and said.role == "businesses_found":
            return self._local.get("businesses", ())
        return self._local.get(said.role) or self._facts.of_search.get(said.role, ())

    def _leaves_no_doubt(self, said: Said, truths: Sequence[float]) -> bool:
        if said.maybe_elsewhere:
            return False
        # A text that gives two different counts of one thing is taken to be counting parts.
        maybe_part = said.maybe_part or self._field != "summary" or self._values_by_role[said.role] > 1
        if said.role in _TALLY_ROLES:
            return not maybe_part or said.figure.value > truths[0]
        if self._step:
            return not self._names_a_run_of_steps
        return not (maybe_part and said.role == "businesses_found")

    def _is_grounded(self, figure: Figure) -> bool:
        step = self._step
        # In "190 times fewer", the wording does not show which two figures were divided.
        if _TIMES.match(self._folded, figure.end):
            return True
        if step and _holds(figure, self._facts.worked_out_at(step)):
            return True
        return self._facts.grounds.holds(figure)

    def _steps_named(self) -> set[Step]:
        steps = (self._facts.step(said.figure.value) for said in self._said if said.role.endswith("step"))
        return {step for step in steps if step}

    def _signed(self, figure: Figure) -> Figure:
        """37.81°S is -37.81."""
        is_negated = figure.value > 0 and _SOUTH_OR_WEST.match(self._folded, figure.end)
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
        and said.role != ""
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
    is_count = figure.kind == "number" and said.role not in _LENGTH_ROLES
    if is_count and not figure.hedge and figure.value < _EXACT_COUNTS:
        return figure.value in truths
    return _holds(figure, truths)
