"""The learned parts of the engine, from `model.json.gz`, which `python -m scripts.training` writes.

Weights rank the meanings of a claim. Small decision trees then say how far the evidence doubts it.
"""

import gzip
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import orjson

_MOST_REMEMBERED = 300_000
# What is added in any data, and what more in a long column.
_COMMONER = {
    "range": (0.7, 2),
    "count": (0.3, 0.7),
    "time": (0.3, 1.5),
    "misplaced": (0, 1.5),
    "unmatched": (0, 1.5),
}


def lean(family: str, evidence: Mapping[str, float]) -> float:
    """What is added to a doubt where models' own mistakes are commoner than planted ones.

    They misread ranges, counts and dates most, and above all in columns of more than about 15 values.
    """
    always, if_long = _COMMONER.get(family, (0, 0))
    if evidence.get("kind span"):
        return 0.0  # A bare "8 to 11" seldom claims to be the whole range.
    # No part of a list is longer than the list.
    always += 0.7 * evidence.get("too many", 0) * evidence.get("rival is count", 0)
    return always + if_long * min(1.0, max(0.0, (evidence.get("rival length", 0) - 14) / 6))


def feature_name(feature: Hashable) -> str:
    return " ".join(map(feature_name, feature)) if isinstance(feature, tuple) else str(feature)


class Weights(dict[Hashable, float]):
    """Each feature's weight is looked up by name once. It is 0 for a feature that training never met."""

    def __init__(self, named: Mapping[str, float]) -> None:
        self._named = named

    def __missing__(self, feature: Hashable) -> float:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        weight = self[feature] = self._named.get(feature_name(feature), 0.0)
        return weight


class Model:
    """A tree is a leaf's value, or a name in the evidence, a limit and two trees.

    `words` are ordinary words.
    """

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.weights, self.words = Weights(stored["weights"]), frozenset(stored["words"].split())
        self._trees, self._limit = stored.get("trees", {}), stored.get("limit", ())

    def limit(self, demands: Sequence[float]) -> float:
        """The doubt above which a claim is taken to be false, in a reply that makes these demands."""
        return float(sum(weight * each for weight, each in zip(self._limit, (1, *demands), strict=True)))

    def doubt(self, family: str, evidence: Mapping[str, float]) -> float:
        total, value_of = lean(family, evidence), evidence.get
        for tree in self._trees[family]:
            while type(tree) is list:
                tree = tree[2] if value_of(tree[0], 0) <= tree[1] else tree[3]
            total += tree
        return total


@cache
def shipped_model() -> Model:
    return Model(orjson.loads(gzip.decompress(files(__package__).joinpath("model.json.gz").read_bytes())))
