"""The dispatch scorer on text of any shape and size."""

import re
import time
import timeit
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explain_eval.scoring.dispatch
from explain_eval.scoring.dispatch.passage import vocabulary
from tests.scoring.dispatch.days import DAY, IDLE_DAY, verdict_with
from tests.scoring.dispatch.test_true_claims import TRUE

WORDS = sorted({word for texts in TRUE.values() for word in texts.split()})


@given(
    words=st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=40),
    field=st.sampled_from(list(TRUE)),
    snapshot=st.sampled_from([DAY, IDLE_DAY]),
)
def test_any_text_gets_a_verdict_whose_spans_are_its_own(words, field, snapshot):
    text = " ".join(words)
    for finding in verdict_with(snapshot, **{field: text}).findings:
        if finding.field == field and finding.end:
            assert text[finding.start : finding.end] == finding.claimed


@pytest.mark.parametrize(
    "unit",
    ["word ", "1", "$5 ", "1,", "12:30, ", "(", "two sales and ", "timetable beat it ", "$23,784 more than "],
)
def test_a_megabyte_takes_no_more_than_linear_time(unit):
    def seconds(characters):
        def score():
            verdict = verdict_with(**dict.fromkeys(TRUE, unit * (characters // len(unit))))
            assert verdict.checks["length"] == "fail"

        return timeit.timeit(score, timer=time.process_time, number=1)

    # The shorter goes first, as the part of a field that is read is remembered.
    shorter = seconds(20_000)
    assert seconds(200_000) < 30 * shorter + 0.05


def test_every_tag_in_the_vocabulary_is_used():
    source = " ".join(
        path.read_text() for path in Path(explain_eval.scoring.dispatch.__file__).parents[1].rglob("*.py")
    )
    pending, known = list(vocabulary().first_words.values()), set()
    while pending:
        entry = pending.pop()
        known |= {tag.lstrip("~") for tag in entry.tags or ()}
        pending += entry.following.values()
    quoted = {word for text in re.findall(r'"([^"\n]*)"', source) for word in re.findall(r"\w+", text)}
    assert known - quoted == set()
