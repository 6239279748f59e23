"""Fitting the trees that tell the doubts which a fault raises from those which true replies raise."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.labelled import Labelled
from explain_eval.scoring.claims.engine import Engine, demands
from explain_eval.scoring.claims.evidence import Evidence, Ruling
from explain_eval.scoring.claims.model import Model
from scripts.training.edits import Planter
from scripts.training.rulings import FOLDS, Ruled, engine_for, fold_of, rulings

# How many characters from an edit a new doubt may lie and still be put down to it.
_REACH = 120
_RAREST = 12
# Evidence by which doubt may only rise, or only fall.
_MONOTONE = dict.fromkeys(
    ("odds of failing", "rival odds", "rival over none", "rival cell odds", "row lead", "field lead"), 1
)
_MONOTONE |= dict.fromkeys(("odds against", "near against", "alike against", "cell against", "too many"), 1)
_MONOTONE |= dict.fromkeys(
    ("odds of holding", "odds of none", "held odds", "surprise", "written odds", "close odds", "subtotal"), -1
)


class Doubt(NamedTuple):
    """`fault` is the number of the case's fault that raised it, or -1 in the true reply.

    It is not `is_false` where the fault has a doubt of its own, and this one only follows from that.
    """

    case: int
    fault: int
    fold: int
    family: str
    evidence: Evidence | None
    is_false: bool


def doubts_in(
    cases: Sequence[tuple[int, Labelled]], stored: Mapping[str, Any]
) -> tuple[list[Doubt], dict[int, list[float]]]:
    """The doubts, and each true reply's demands."""
    model, doubts, asked = Model(stored), [], {}
    planter = Planter([case for _, case in cases])
    for number, case in cases:
        engine = engine_for(case)
        ruled = list(rulings(case, engine, case.reply, model))
        asked[number] = demands((each.claim, each.ruling) for each in ruled)
        doubts += _doubts(number, case, engine, model, ruled, planter)
    return doubts, asked


def _doubts(
    number: int, case: Labelled, engine: Engine, model: Model, ruled: Sequence[Ruled], planter: Planter
) -> Iterator[Doubt]:
    fold = fold_of(case)
    before = {(*each[:2], each.ruling.family): each.ruling for each in ruled if each.ruling.fault}
    yield from (Doubt(number, -1, fold, each.family, each.evidence, False) for each in before.values())
    for nth, edit in enumerate([*case.faults, *planter.edits(case, ruled)]):
        new: list[tuple[bool, Ruling]] = []
        for field, start, end, _, ruling in rulings(case, engine, edit.reply, model, edit):
            is_edited = start < edit.start + len(edit.text) and end > edit.start
            was_at = start if start <= edit.start else start - len(edit.text) + edit.end - edit.start
            old = before.get((field, was_at, ruling.family))
            is_edited = is_edited and not (old and edit.kind == "swap")
            if ruling.fault and (
                is_edited
                or (abs(start - edit.start) < _REACH and not (old and _about(old) == _about(ruling)))
            ):
                new.append((is_edited, ruling))
        has_own = any(is_edited and ruling.family != "name" for is_edited, ruling in new)
        yield from (
            Doubt(number, nth, fold, each.family, each.evidence, own or not has_own) for own, each in new
        )


def _about(ruling: Ruling) -> object:
    return ruling.family, ruling.family in (
        "rank",
        "misplaced",
        "order",
        "range",
        "name",
        "link",
    ) and ruling.rival and ruling.rival.fact


def fit_trees(doubts: Sequence[Doubt]) -> tuple[list[Any], Any]:
    """The trees of one family, and each doubt's score from trees that were not fitted to its fold."""
    counts = Counter(name for doubt in doubts for name, value in (doubt.evidence or {}).items() if value)
    names = sorted(name for name, count in counts.items() if count >= _RAREST)
    x = np.array([[(doubt.evidence or {}).get(name, 0) for name in names] for doubt in doubts], np.float32)
    y, folds = np.array([doubt.is_false for doubt in doubts]), np.array([doubt.fold for doubt in doubts])
    is_known, scores = y | np.array([doubt.fault < 0 for doubt in doubts]), np.zeros(len(doubts))
    for fold in (*range(FOLDS), -1):
        trees = HistGradientBoostingClassifier(
            max_iter=160,
            learning_rate=0.07,
            max_leaf_nodes=12,
            min_samples_leaf=10,
            l2_regularization=3.0,
            max_features=0.2,
            max_bins=32,
            monotonic_cst=[_MONOTONE.get(name, 0) for name in names],
            early_stopping=False,
            random_state=0,
        )
        trees.fit(x[is_known & (folds != fold)], y[is_known & (folds != fold)])
        if fold >= 0:
            scores[folds == fold] = trees.decision_function(x[folds == fold])
    # scikit-learn has no public way to read these trees.
    return [
        float(trees._baseline_prediction[0, 0]),
        *(_as_lists(tree.nodes, 0, names) for (tree,) in trees._predictors),
    ], scores


def _as_lists(nodes: Any, at: int, names: Sequence[str]) -> Any:
    node = nodes[at]
    if node["is_leaf"]:
        return round(float(node["value"]), 3)
    test = names[node["feature_idx"]], round(float(node["num_threshold"]), 3)
    return [*test, _as_lists(nodes, node["left"], names), _as_lists(nodes, node["right"], names)]
