"""The suite for plain text about any data, which needs no settings."""

from functools import cache
from pathlib import Path

from explain_eval.scoring.reading.grounding import Grounds, ground_texts
from explain_eval.scoring.replies import texts_of
from explain_eval.scoring.suite import Judgement, Reply, Snapshot, Suite
from explain_eval.scoring.version import scorer_version


def _judge(reply: Reply, snapshot: Snapshot) -> Judgement:
    return ground_texts(dict(texts_of(reply)), Grounds(snapshot))


@cache
def text_suite(name: str = "text") -> Suite:
    return Suite(name, scorer_version(Path(__file__)), "", None, ("grounded",), _judge)
