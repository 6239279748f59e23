"""Settling a figure: it is a value of the data, or worked out from some, or a count."""

import re
from heapq import nlargest

from explain_eval.scoring.claims.counts import counts_of
from explain_eval.scoring.claims.evidence import Evidence, Ruling
from explain_eval.scoring.claims.facts import Column, Fact
from explain_eval.scoring.claims.figure_evidence import apart, of_figure
from explain_eval.scoring.claims.ranking import Ranking
from explain_eval.scoring.claims.scene import Meaning, Scene
from explain_eval.scoring.claims.searching import search
from explain_eval.scoring.claims.sums import plain_sum, sums_of
from explain_eval.scoring.claims.values import Values
from explain_eval.scoring.reading.figures import currencies_of

# How much better than any other a value that holds must be described for there to be no doubt.
_CLEAR = 0.3
_PERIODS = {
    word: line[0]
    for line in map(
        str.split, ("hour hourly", "day daily", "week weekly", "month monthly", "year yearly annual")
    )
    for word in line
}
_PERIOD = re.compile(r"\b(?:per (?:hour|day|week|month|year)|hourly|daily|weekly|monthly|yearly|annual)\b")
_LARGEST_COUNT = 100
# Alone in its sentence, a figure of more digits than this that nothing explains is false beyond doubt,
# unless a word of one of these roles says that it was worked out.
_PRECISE = 3.2
_WORKING = {
    "if",
    "change",
    "compare",
    "total",
    "together",
    "mean",
    "share",
    "gap",
    "per",
    "after",
    "before",
    "sign",
}


class FigureCheck:
    """It is made for every figure, and then each is settled, before any is ruled on.

    That way each can tell what its neighbours are about.
    """

    def __init__(self, scene: Scene, at: int, end: int) -> None:
        self._values = values = Values(scene, at, end)
        self._scene, self._at, self._size = scene, at, values.size
        figure = values.size.figure
        is_small = (values.size.is_count and figure.value < 13) or (
            figure.kind == "duration" and figure.in_words
        )
        self._kind = "count" if is_small else "figure"
        self._held = values.best(filter(values.holds, values.matches)) or values.best(
            filter(values.holds, values.described())
        )
        if self._held and (not values.size.is_count or self._held.score > 2):
            scene.say(at, self._held)
        self._meaning: Meaning | None = None
        self._rival: Meaning | None = None
        self._ranking: Ranking | None = None
        self._evidence: Evidence = {}
        self._is_sure = False

    def settle(self) -> None:
        """Finds what it means. The very value that its words describe best needs no ranking."""
        values, size = self._values, self._size
        slips = values.slips_of_place(self._held.fact) if self._held and self._held.fact else ()
        sought = nlargest(4, filter(values.holds, values.matches), key=values.score)
        facts = list(dict.fromkeys([*values.described(), *filter(None, slips), *sought]))
        holding = list(filter(values.holds, facts))
        self._held = self._meaning = held = values.best(holding)
        self._rival = rival = values.best(fact for fact in facts if fact not in holding)
        labelled = values.labelled(facts)
        if right := values.best(filter(values.holds, labelled)):
            self._meaning, self._is_sure = right, True
            self._scene.labelled.add(self._scene.passage.sentence_of[self._at])
        elif (wrong := values.best(labelled)) and not (held and held.score >= wrong.score):
            self._meaning, self._rival, self._is_sure = None, wrong, True
        elif held:
            # A small number is some value of the data all too easily.
            is_telling = (
                size.digits > 2
                or held.score > 3
                or (size.digits > 1.2 and not values.is_change and held.score > 0)
            )
            # A text in the data is too loosely named for a figure that it holds to be doubted.
            is_quoted = any(
                "in_text" in fact.column.traits and size.is_exact(fact.value, fact.column.unit)
                for fact in holding
            )
            is_clear = is_telling and not (rival and rival.score > held.score - _CLEAR)
            # A number in words may count rows, whatever value it happens to equal.
            may_count = self._kind == "count" and size.figure.in_words
            self._is_sure = not may_count and (is_clear or (is_quoted and held.score > 1))
        elif worked := plain_sum(values.subject, size, values.described()):
            self._meaning, self._is_sure = worked, True
        if self._at in self._scene.thorough or not self._is_sure:
            self._rank(facts)
        self._scene.say(self._at, self._meaning)

    def _rank(self, facts: list[Fact]) -> None:
        values, size, figure = self._values, self._size, self._size.figure
        tried, operands = sums_of(values.subject, size)
        for fact in facts:
            meaning = values.meaning(fact)
            tried.append(
                (
                    meaning._replace(score=meaning.score + 2, is_sought=fact not in values.described()),
                    values.holds(fact),
                )
            )
        number = figure.value / figure.unit_size
        if figure.kind in ("number", "duration") and number in range(_LARGEST_COUNT) and not figure.hedge:
            counted, self._evidence = counts_of(values.subject, size)
            tried += counted
        form = {"kind": figure.kind, "signed": figure.signed, "words": figure.in_words, "hedge": figure.hedge}
        form |= {"small": size.is_count, "end": bool(values.end), "named": values.is_after_name}
        self._ranking = ranking = Ranking(values.subject, self._kind, tried, [*form.items()])
        if not self._is_sure:
            # The rougher a figure, the likelier its meaning must be for it not to hold by chance.
            self._meaning = (
                ranking.held.meaning
                if ranking.held and ranking.held.odds > -1.5 * size.digits - 0.5
                else None
            )
            if ranking.holds < 0.2:
                found, evidence = search(values.subject, size, operands)
                self._meaning, self._evidence = self._meaning or found, self._evidence | evidence

    @property
    def columns(self) -> set[Column]:
        """Those that have it as a value in some row."""
        return {fact.column for fact in self._values.matches if fact.path and fact.rows}

    def rule(self, as_end: Meaning | None, is_paired: bool) -> Ruling:
        if (as_end or (is_paired and self._held)) and not self._is_sure:
            self._meaning, self._is_sure = self._held or as_end, True
        ruling, ranking = self._as_written(), self._ranking
        if self._is_sure and not self._meaning:
            ruling = Ruling(None, self._rival, self._fault(self._rival), in_data=bool(self._values.matches))
        elif ranking and not (self._is_sure or ruling.fault) and ranking.holds < 0.85:
            ruling = self._doubt(ranking)
        return ruling._replace(ranking=ranking)

    def _doubt(self, ranking: Ranking) -> Ruling:
        values = self._values
        slip = max(values.slips_of_unit(), default=None, key=lambda each: each.score)
        top = max((each.score for each in (self._held, self._rival) if each), default=0)
        evidence = of_figure(values, ranking, slip, top) | self._evidence
        in_data = any(not fact.parts or "tally" in fact.column.traits for fact in values.matches)
        # A value that the words hardly describe helps nobody. One of a like size is the likelier slip.
        likely = [
            each.meaning for each in ranking.options if each.meaning and not each.holds and each.odds > -2.5
        ]
        truth = next(
            (each for each in likely if apart(values.size, each) < 0.3), likely[0] if likely else None
        )
        fault = self._fault(truth)
        if slip and slip.fact and not in_data and slip.score > top - 2 and (slip.value or not likely):
            truth, fault = Meaning("cell", slip.fact, None, slip.fact.value), slip.how
        near = self._scene.passage.near(self._at)
        is_worked = evidence["figures"] or not _WORKING.isdisjoint(
            self._scene.passage.roles[near.start : near.stop]
        )
        if self._size.digits > _PRECISE and not (values.matches or self._meaning or is_worked):
            return Ruling(None, truth, fault, in_data=False)
        is_a_value = any(
            each.holds and each.meaning and each.meaning.how == "cell" for each in ranking.options
        )
        family = "count" if self._kind == "count" else "misplaced" if is_a_value else "unmatched"
        return Ruling(self._meaning, truth, fault, family, evidence, in_data or fault == "wrong_count")

    def _as_written(self) -> Ruling:
        """Whatever a figure means, it must be in the data's currency, and a rate for the data's period."""
        written, fact = self._size.figure.currencies, self._meaning and self._meaning.fact
        own = fact.column.unit.currency if fact and fact.column.unit.sure else ""
        allowed = {own} if own else self._scene.facts.currencies
        is_weight = self._scene.passage.words[self._at].endswith("pounds")
        if (
            written
            and allowed
            and not is_weight
            and not any(written & (currencies_of(each) or written) for each in allowed)
        ):
            note = f"the amount is in {' or '.join(sorted(each.upper() for each in allowed))}"
            return Ruling(None, self._meaning, "wrong_currency", note=note)
        if (
            fact
            and fact.path
            and self._meaning
            and self._meaning.how == "cell"
            and self._has_other_period(fact)
        ):
            return Ruling(None, self._meaning, "wrong_unit")
        return Ruling(self._meaning)

    def _has_other_period(self, fact: Fact) -> bool:
        """As "$80 a day" has for `hourly_rate`."""
        passage, at = self._scene.passage, self._at
        own = {_PERIODS.get(word.removeprefix("per ")) for word in _PERIOD.findall(fact.column.name)}
        is_rate = passage.roles[at + 1 : at + 2] in (["per"], ["slash"])
        written = _PERIODS.get("".join(passage.words[at + 2 : at + 3])) if is_rate else None
        return bool(own and written and written not in own)

    def _fault(self, truth: Meaning | None) -> str:
        held = self._held and self._held.fact
        if not (truth and truth.fact):
            return "wrong_quantity" if held else "ungrounded"
        if truth.how.startswith(("count", "distinct")) or "tally" in truth.fact.column.traits:
            return "wrong_count"
        if truth.how == "cell" and self._size.agrees(truth.value, truth.fact.column.unit):
            return "wrong_sign"
        if not held:
            return "ungrounded" if truth.how == "cell" else "wrong_sum"
        return "wrong_row" if held.column is truth.fact.column else "wrong_quantity"
