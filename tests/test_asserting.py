"""`explain_eval.assert_truthful`: what its failure shows."""

import json
import subprocess
import sys

import pytest

from explain_eval import Finding, Suite, assert_truthful
from explain_eval.scoring.suite import Judgement

BILL = {"customer": "Acme", "total_usd": 820, "tax_usd": 74.5}


def failure(*arguments):
    with pytest.raises(AssertionError) as raised:
        assert_truthful(*arguments)
    return str(raised.value)


def finding_suite(*findings, schema=None):
    return Suite("own", "1", "", schema, ("mine",), lambda reply, data: Judgement(findings))


def test_a_true_reply_gives_its_verdict():
    assert assert_truthful("Acme's total is $820.", BILL).checks["grounded"] == "pass"


def test_each_wrong_claim_is_shown_in_its_own_sentence_with_the_true_value():
    message = failure("Hello, Acme. Your total is $910 this month. Thanks!\n- Tax: $77.25\nGoodbye.", BILL)
    _, total, tax = message.split("\n\n")
    assert total.splitlines()[0] == "  said:  Your total is [$910] this month."
    assert "820" in total.splitlines()[1]
    assert tax.splitlines()[0] == "  said:  - Tax: [$77.25]"
    assert "74.5" in tax.splitlines()[1]


@pytest.mark.parametrize("written", [dict, json.dumps])
def test_a_field_of_a_json_reply_is_named_and_quoted(written):
    finding = Finding("mine", "wrong", "parts.1", 24, 27, "910", "820", "total_usd")
    reply = written({"parts": ["Hello.", "One. It comes to (e.g.) 910 today. Two."]})
    assert failure(reply, BILL, finding_suite(finding, schema={"type": "object"})).splitlines()[2:] == [
        "  said:  parts.1: It comes to (e.g.) [910] today.",
        "  truth: 820 (at total_usd)",
        "  check: mine (wrong)",
    ]


def test_a_long_sentence_is_cut_and_cannot_steer_the_terminal():
    reply = f"{'so ' * 200}\x1b[2J 910 {'on ' * 200}"
    start = reply.index("910")
    said = failure(reply, BILL, finding_suite(Finding("mine", "wrong", "", start, start + 3, "910", "820")))
    assert "\\x1b[2J [910] on" in said
    assert said.count("...") == 2
    assert len(said) < 500


def test_a_fault_with_no_span_is_still_told():
    assert "said:  no reply came" in failure("", BILL)


def test_pytest_points_at_the_callers_line(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "from explain_eval import assert_truthful\n"
        "def test_it():\n"
        "    assert_truthful('The total is $910.', {'total_usd': 820})\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "The total is [$910]." in done.stdout
    assert "test_mine.py:3: AssertionError" in done.stdout
    assert "asserting.py" not in done.stdout
