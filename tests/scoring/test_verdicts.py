"""What is written once for all suites, on a suite of one check."""

import dataclasses
import json

import pytest

from explain_eval.errors import UserError
from explain_eval.scoring.baselines import baseline_reply
from explain_eval.scoring.self_test import self_test
from explain_eval.scoring.suite import Fault, Finding, Judgement, Suite
from explain_eval.scoring.verdicts import score_reply
from explain_eval.scoring.version import scorer_version


def judge(reply, snapshot):
    wrong = Finding("echo", "wrong", "text", 0, 0, reply["text"], snapshot["word"])
    return Judgement([] if reply["text"] == snapshot["word"] else [wrong])


SNAPSHOT = {"word": "hello"}
SUITE = Suite(
    name="echo",
    version="1",
    prompt="Say the word.",
    schema={"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    checks=("echo",),
    judge=judge,
    templates={"plain": lambda snapshot: {"text": snapshot["word"]}},
    faults=(Fault("shouted", ("echo",), lambda reply, snapshot: {"text": reply["text"].upper()}),),
)


@pytest.mark.parametrize("reply", ['{"text": "hello"}', {"text": "hello"}, '{"text": "x", "text": "hello"}'])
def test_text_and_objects_are_scored_alike(reply):
    verdict = score_reply(SUITE, SNAPSHOT, reply)
    assert verdict.passed
    assert verdict.checks == {"valid_reply": "pass", "echo": "pass"}


@pytest.mark.parametrize("wrapping", ["```json\n%s\n```", "<think>Hmm.</think>\n%s", "\ufeff%s"])
def test_wrapped_json_is_read_and_noted_unless_the_suite_is_strict(wrapping):
    reply = wrapping % '{"text": "hello"}'
    verdict = score_reply(SUITE, SNAPSHOT, reply)
    assert (verdict.passed, verdict.wrapped) == (True, True)
    assert score_reply(dataclasses.replace(SUITE, strict_json=True), SNAPSHOT, reply).outcome == "bad_json"


UNUSABLE = {
    "none": (None, "bad_json"),
    "empty": ("", "bad_json"),
    "fenced among prose": ('Here:\n```json\n{"text": "hello"}\n```', "bad_json"),
    "nan": ('{"text": "hello", "more": NaN}', "bad_json"),
    "escaped surrogate": ('{"text": "\\ud800"}', "bad_json"),
    "surrogate": ({"text": "\ud800"}, "bad_json"),
    "deep": ('{"text": "hello", "more": ' + "[" * 500 + "]" * 500 + "}", "bad_json"),
    "very deep": ("[" * 1_000_000, "bad_json"),
    "huge": (json.dumps({"text": "x" * 5_000_000}), "bad_json"),
    "list": ('["hello"]', "off_schema"),
    "no field": ({}, "off_schema"),
    "wrong type": ('{"text": 5}', "off_schema"),
}


@pytest.mark.parametrize(("reply", "outcome"), UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_reply_fails_valid_reply_alone(reply, outcome):
    verdict = score_reply(SUITE, SNAPSHOT, reply)
    assert (verdict.outcome, verdict.checks) == (outcome, {"valid_reply": "fail", "echo": "n/a"})
    assert len(verdict.findings[0].claimed.encode()) < 300


@pytest.mark.parametrize("outcome", ["refusal", "cut_off", "off_schema"])
def test_a_call_that_went_wrong_fails_even_if_its_text_is_right(outcome):
    verdict = score_reply(SUITE, SNAPSHOT, '{"text": "hello"}', outcome)
    assert [(finding.check, finding.kind) for finding in verdict.findings] == [("valid_reply", outcome)]


@pytest.mark.parametrize(
    ("change", "missed"),
    [
        ({}, []),
        ({"judge": lambda reply, snapshot: Judgement()}, ["shouted"]),
        ({"templates": {"plain": lambda snapshot: {"text": "no"}}}, ["plain"]),
        ({"faults": (Fault("broken", ("echo",), lambda reply, snapshot: {}),)}, ["broken"]),
    ],
)
def test_the_self_test_finds_a_broken_scorer(change, missed):
    trials = self_test(dataclasses.replace(SUITE, **change), {"case": SNAPSHOT})
    assert len(trials) == 3
    assert [trial.name for trial in trials if not trial.ok] == missed


def test_the_faulty_baseline_is_seeded_and_fails_about_a_third():
    def passes(name):
        replies = (baseline_reply(SUITE, name, f"case {case}", SNAPSHOT) for case in range(600))
        return [score_reply(SUITE, SNAPSHOT, reply).passed for reply in replies]

    assert all(passes("template"))
    assert passes("template:faulty") == passes("template:faulty")
    assert 360 < sum(passes("template:faulty")) < 440


def test_a_suite_without_a_template_has_no_baseline():
    with pytest.raises(UserError, match="no template"):
        baseline_reply(dataclasses.replace(SUITE, templates={}), "template", "case", SNAPSHOT)


def test_the_version_follows_code_word_lists_and_settings_but_not_the_prompt(tmp_path):
    versions = [scorer_version(tmp_path), scorer_version(tmp_path, settings="max_words = 5")]
    for name in ("checks.py", "words.toml", "prompt.md"):
        (tmp_path / name).write_text("# new")
        versions.append(scorer_version(tmp_path))
    assert len(set(versions)) == 4
    assert versions[-1] == versions[-2]
