import json
import subprocess
import sys
from pathlib import Path

from explain_eval.scoring.dispatch.suite import SUITE
from tests.running import cli
from tests.scoring.dispatch.days import DAY

REPLY = SUITE.templates["24_hour"](DAY)


def line(name, **changes):
    return json.dumps({"id": name, "snapshot": DAY, "reply": REPLY, **changes})


def score(folder, *arguments, stdin=None):
    command = [sys.executable, "-X", "importtime", "-m", "explain_eval.pipeline.cli", "score", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=folder, check=False)
    imports = [text.rpartition("|")[2].strip() for text in done.stderr.splitlines() if "import time" in text]
    assert "explain_eval.scoring.suite" in imports
    assert not {"dagster", "openai", "anthropic"} & set(imports)
    messages = [text for text in done.stderr.splitlines() if "import time" not in text]
    return done.returncode, [json.loads(text) for text in done.stdout.splitlines()], messages


def test_every_line_is_scored_whether_it_passes_or_not(tmp_path):
    lines = [
        line("object", suite="dispatch", ignored=float("nan")),
        "",
        line("text", reply=json.dumps(REPLY)),
        line("wrong", reply={**REPLY, "headline": "It lost $51,412."}),
        line("null", reply=None),
        line("surrogate", reply={**REPLY, "headline": "\ud800"}),
    ]
    code, results, _ = score(tmp_path, "-", stdin="\n".join(lines))
    assert code == 0
    assert [result["passed"] for result in results] == [True, True, False, False, False]
    assert results[2]["checks"]["revenue_stated"] == "fail"
    assert results[2]["scorer_version"] == SUITE.version
    assert results[2]["findings"] == [
        {
            "check": "revenue_stated",
            "kind": "wrong_sign",
            "field": "headline",
            "start": 8,
            "end": 15,
            "claimed": "$51,412",
            "truth": "the revenue for rolling persistence is $51,412",
            "path": "",
        }
    ]


def test_a_bad_line_is_reported_by_number_and_the_rest_are_scored(tmp_path):
    bad = [
        "{not json",
        "[1]",
        "[" * 100_000,
        '{"id": "a", "reply": null}',
        line("b", suite="nonesuch"),
        line("c", snapshot=None),
        line("d", snapshot={**DAY, "totals": {}}),
        line("e", snapshot={**DAY, "prices": {**DAY["prices"], "mean": float("nan")}}),
    ]
    content = "\n".join([line("first"), *bad]).encode() + b'\n{"id": "\xff"}\n' + line("last").encode()
    (tmp_path / "replies.jsonl").write_bytes(content)
    code, results, messages = score(tmp_path, "replies.jsonl")
    assert code == 2
    assert [result["id"] for result in results] == ["first", "last"]
    assert [text.partition(":")[0] for text in messages[:-1]] == [f"Line {number}" for number in range(2, 11)]


def test_a_long_file_keeps_its_order_and_line_numbers(tmp_path):
    corpus = (Path(__file__).parents[2] / "data" / "replies" / "corpus.jsonl").read_text().splitlines()
    done = cli("score", "-", cwd=tmp_path, input="\n".join([*corpus * 10, "{", *corpus]))
    verdicts = done.stdout.splitlines()
    assert verdicts == verdicts[: len(corpus)] * 11
    assert f"Line {len(corpus) * 10 + 1}: not JSON" in done.stderr


def test_text_about_any_data_needs_no_settings_and_may_come_as_a_table(tmp_path):
    table = (
        'snapshot,reply\n"[{""seats"": 950}]",There are 950 seats.\n"{""seats"": 950}",There are 720 seats.\n'
    )
    code, results, _ = score(tmp_path, "-", stdin=table)
    assert code == 0
    assert [(r["id"], r["suite"], r["passed"], r["wrapped"]) for r in results] == [
        (2, "text", True, False),
        (3, "text", False, False),
    ]
    assert results[1]["counts"] == {"supported": 0, "contradicted": 1, "unchecked": 0}


def test_text_that_falls_to_the_only_own_suite_is_told_how_to_be_read_as_text(tmp_path):
    cli("init", cwd=tmp_path)
    row = {"snapshot": {"seats": 950}, "reply": "There are 950 seats."}
    _, _, messages = score(tmp_path, "-", stdin=json.dumps(row))
    assert 'add "suite": "text"' in messages[0]
    _, [result], messages = score(tmp_path, "-", stdin=json.dumps(row | {"suite": "text"}))
    assert (result["passed"], len(messages)) == (True, 1)
