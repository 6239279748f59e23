"""Fitting the weights that rank a claim's meanings, so that in true replies those that hold are likely."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np
from scipy import optimize, sparse

from benchmarks.labelled import Labelled
from explain_eval.scoring.claims.model import Model, feature_name
from explain_eval.scoring.claims.ranking import FIRST_GUESS, Ranking
from scripts.training.rulings import engine_for, fold_of, rulings

_PENALTY = 3.0
_FEWEST_TOPICS = 3
_SMALLEST_WEIGHT = 0.04
# How likely a claim is to read as it does, if it has none of the meanings that were tried.
_BY_CHANCE = {"figure": 0.01, "count": 0.12, "range": 0.1}
_EVEN_CHANCE = 0.45


class _Options(NamedTuple):
    """`features` has a row for each option.

    The other arrays give each one's claim, case, truth and first score.
    """

    names: list[str]
    features: Any
    claims: Any
    cases: Any
    truths: Any
    scores: Any


def fit_weights(cases: Sequence[Labelled], words: str, left_out: Sequence[int]) -> list[dict[str, float]]:
    """Weights for each fold that is left out, where -1 leaves out none."""
    numbered = list(enumerate(cases))
    first, second = joblib.Parallel(2)(joblib.delayed(_options)(numbered[at::2], words) for at in range(2))
    names, columns = np.unique([*first.names, *second.names], return_inverse=True)
    blocks = sparse.block_diag([first.features, second.features], format="csr")
    features = blocks @ sparse.csr_matrix(
        (np.ones(len(columns), np.float32), (np.arange(len(columns)), columns))
    )
    claims = np.concatenate([first.claims, second.claims + first.claims[-1] + 1])
    owners, truths, scores = (np.concatenate([first[at], second[at]]) for at in (3, 4, 5))

    topics = np.unique([case.topic for case in cases], return_inverse=True)[1][owners]
    by_topic = sparse.csr_matrix((np.ones(len(topics), np.float32), (topics, np.arange(len(topics))))) @ abs(
        features
    )
    common = np.flatnonzero(np.asarray((by_topic > 0).sum(0)).ravel() >= _FEWEST_TOPICS)
    features, names = features[:, common].tocsr(), names[common]
    transposed, starts = features.T.tocsr(), np.flatnonzero(np.diff(claims, prepend=-1))
    folds = np.array([fold_of(case) for case in cases])[owners[starts]]
    # A little is added so that a claim which no option explains cannot outweigh the others.
    truths = truths + 2e-3

    def loss(weights: Any, is_used: Any) -> tuple[float, Any]:
        totals = features @ weights.astype(np.float32) + FIRST_GUESS * scores
        odds = np.exp(np.maximum(totals - np.maximum.reduceat(totals, starts)[claims], -50))
        whole, held = np.add.reduceat(odds, starts), np.add.reduceat(odds * truths, starts)
        slopes = is_used[claims] * odds * (1 / whole[claims] - truths / held[claims])
        value = float(is_used @ np.log(whole / held) + _PENALTY * weights @ weights / 2)
        return value, transposed @ slopes.astype(np.float32) + _PENALTY * weights

    def fitted(fold: int) -> dict[str, float]:
        start, is_used = np.zeros(len(names)), 1.0 * (folds != fold)
        found = optimize.minimize(
            loss, start, (is_used,), jac=True, method="L-BFGS-B", options={"maxiter": 70}
        ).x
        pairs = zip(names.tolist(), found.tolist(), strict=True)
        return {name: round(weight, 2) for name, weight in pairs if abs(weight) >= _SMALLEST_WEIGHT}

    return list(joblib.Parallel(2, prefer="threads")(map(joblib.delayed(fitted), left_out)))


def _options(cases: Sequence[tuple[int, Labelled]], words: str) -> _Options:
    model = Model({"weights": {}, "words": words})
    ids: dict[Hashable, int] = {}
    columns, values, ends, rows = [], [], [0], []
    for number, case in cases:
        for ranking, is_true in _rankings(case, model):
            claim, by_chance = rows[-1][0] + 1 if rows else 0, _BY_CHANCE.get(ranking.kind, _EVEN_CHANCE)
            for _, meaning, holds, features in ranking.options:
                if meaning and meaning.is_sought:
                    continue
                score = meaning.score if meaning else 0.0
                columns += [ids.setdefault(each, len(ids)) for each in (*features, ("score", ranking.kind))]
                values += [*[1.0] * len(features), score]
                ends.append(len(columns))
                rows.append((claim, number, holds == is_true if meaning else by_chance, score))
    matrix = sparse.csr_matrix((np.array(values, np.float32), columns, ends), shape=(len(rows), len(ids)))
    return _Options(list(map(feature_name, ids)), matrix, *map(np.array, zip(*rows, strict=True)))


def _rankings(case: Labelled, model: Model) -> Iterator[tuple[Ranking, bool]]:
    """Those of the true reply, and those of the claims that each fault makes false."""
    engine = engine_for(case)
    true = [each for each in rulings(case, engine, case.reply, model, thorough=True) if each.ruling.ranking]
    yield from ((each.ruling.ranking, True) for each in true)
    for edit in case.faults:
        false = [
            each
            for each in rulings(case, engine, edit.reply, model, edit, thorough=True)
            if each.ruling.ranking
        ]
        own = [
            each for each in false if each.start < edit.start + len(edit.text) + 2 and each.end > edit.start
        ]
        if edit.kind in ("extreme", "rank"):
            ranks = (each for each in false if each.ruling.ranking.kind in ("rank", "next"))
            own = sorted(ranks, key=lambda each: abs(each.start - edit.start))[:1]
        if len(own) == 1 and any(option.holds for option in own[0].ruling.ranking.options):
            yield own[0].ruling.ranking, False
