"""Rebuild the claim engine's `model.json.gz` from the labelled replies. It is seeded, and downloads nothing.

    python -m scripts.training

Each reply's doubts come from weights that never saw its snapshot, as a user's will. The threshold is set on
scores from trees that never saw it either.
"""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.linear_model import QuantileRegressor

from benchmarks.labelled import REPLIES, Labelled, read_labelled
from explain_eval.scoring.claims import model
from explain_eval.scoring.reading.vocabulary import stem
from explain_eval.scoring.replies import texts_of
from explain_eval.scoring.search.template import write_reply
from scripts.training.rulings import FOLDS, fold_of
from scripts.training.trees import Doubt, doubts_in, fit_trees
from scripts.training.weights import fit_weights

# The share of the true training replies that may fail.
FALSE_FAILS = 0.05
_CERTAIN = 9.0
# The greatest doubt in each case's true reply, at -1, and in each of its faults.
Worst = dict[tuple[int, int], float]


def main() -> None:
    cases = list(read_labelled(*sorted(REPLIES.glob("*-training.jsonl"))))
    searches = {case.topic: case for case in cases if case.suite == "search"}
    templates = [case._replace(reply=write_reply(case.snapshot), faults=[]) for case in searches.values()]
    everything, words = [*cases, *templates], _ordinary_words(cases)
    *by_fold, weights = fit_weights(everything, words, [*range(FOLDS), -1])
    work = (
        (
            [each for each in enumerate(everything) if fold_of(each[1]) == fold][half::2],
            {"weights": own, "words": words},
        )
        for fold, own in enumerate(by_fold)
        for half in range(2)
    )
    parts = joblib.Parallel(2)(joblib.delayed(doubts_in)(*each) for each in work)
    trees, worst = fit_families([doubt for doubts, _ in parts for doubt in doubts])
    limit = fit_limit(cases, worst, {at: own for _, asked in parts for at, own in asked.items()})
    stored = {"words": words, "weights": weights, "trees": trees, "limit": limit}
    packed = gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), mtime=0)
    Path(model.__file__).with_name("model.json.gz").write_bytes(packed)


def fit_families(doubts: Sequence[Doubt]) -> tuple[dict[str, list[Any]], Worst]:
    families: dict[str, list[Doubt]] = defaultdict(list)
    for doubt in doubts:
        families[doubt.family].append(doubt)
    worst: Worst = defaultdict(lambda: -_CERTAIN)
    worst.update((doubt[:2], _CERTAIN) for doubt in families.pop("", []))
    fitted = joblib.Parallel(2)(map(joblib.delayed(fit_trees), families.values()))
    trees = {}
    for (family, own), (own_trees, scores) in zip(families.items(), fitted, strict=True):
        trees[family] = own_trees
        for doubt, score in zip(own, scores, strict=True):
            worst[doubt[:2]] = max(worst[doubt[:2]], score + model.lean(family, doubt.evidence or {}))
    return dict(sorted(trees.items())), worst


def fit_limit(cases: Sequence[Labelled], worst: Worst, asked: Mapping[int, Sequence[float]]) -> list[float]:
    """The limit on doubt that fails the same share of true replies, whatever they ask of the reader."""
    by_suite = {
        suite: [at for at, case in enumerate(cases) if case.suite == suite] for suite in ("text", "search")
    }
    fit = QuantileRegressor(quantile=1 - FALSE_FAILS, alpha=0)
    fit.fit([asked[at] for at in by_suite["text"]], [worst[at, -1] for at in by_suite["text"]])
    for suite, own in by_suite.items():
        limits = dict(zip(own, fit.predict([asked[at] for at in own]), strict=True))
        caution = np.quantile([worst[at, -1] - limits[at] for at in own], 1 - FALSE_FAILS)
        caught = [
            worst[at, nth] > limits[at] + caution >= worst[at, -1]
            for at in own
            for nth in range(len(cases[at].faults))
        ]
        print(f"With a caution of {caution:.1f}, {np.mean(caught):.1%} of the faults in {suite} are caught.")
    return [round(float(weight), 3) for weight in (fit.intercept_, *fit.coef_)]


def _ordinary_words(cases: Sequence[Labelled]) -> str:
    """The words that replies on several topics write in lower case."""
    topics = defaultdict(set)
    for case in cases:
        for word in re.findall(r"\b[a-z]{3,}\b", " ".join(text for _, text in texts_of(case.reply))):
            topics[stem(word)].add(case.topic)
    return " ".join(sorted(word for word, seen in topics.items() if len(seen) > 2))


if __name__ == "__main__":
    main()
