"""Floors under the scorer's accuracy on labelled replies, each close to what is measured."""

import json

import pytest

from benchmarks.labelled import REPLIES, read_labelled
from benchmarks.scorer_accuracy import SUITES, measure
from explain_eval.scoring.verdicts import score_reply

FLOORS = [
    ("business-held-out", 0.05, 0.62),
    pytest.param("search-held-out", 0.085, 0.54, marks=pytest.mark.slow),
    pytest.param("dispatch-tuned", 0.003, 0.88, marks=pytest.mark.slow),
]


@pytest.mark.parametrize(("name", "most_failed", "least_caught"), FLOORS)
def test_false_fails_and_faults_caught(name, most_failed, least_caught):
    result = measure(read_labelled(REPLIES / f"{name}.jsonl"))
    assert len(result.false_fails) <= most_failed * result.true_replies
    assert result.caught >= least_caught * result.faults.total()


def wrong_verdicts(path, suite, is_true):
    lines = map(json.loads, path.read_bytes().splitlines())
    return [
        line["id"]
        for line in lines
        if score_reply(SUITES[suite], line["snapshot"], line["reply"]).passed != is_true(line)
    ]


def test_every_verdict_on_the_dispatch_corpus_is_right():
    assert wrong_verdicts(REPLIES / "corpus.jsonl", "dispatch", lambda line: not line["fault"]) == []


@pytest.mark.parametrize(("name", "most_wrong"), [("probes", 0), ("cloud_bills", 0)])
def test_the_shared_replies(shared_data, name, most_wrong):
    path = shared_data.parent / "replies" / f"{name}.jsonl"
    assert len(wrong_verdicts(path, "text", lambda line: line["label"] == "true")) <= most_wrong
