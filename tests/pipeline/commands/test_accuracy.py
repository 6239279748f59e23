import json

from tests.running import cli

TRUE, FALSE = "The total is $120.", "Thank you. The total is $987."


def accuracy(folder, rows, *options):
    lines = (json.dumps({"snapshot": {"total": 120}} | row) for row in rows)
    (folder / "labelled.jsonl").write_text("\n".join(lines))
    return cli("accuracy", "labelled.jsonl", *options, cwd=folder)


def counts(done):
    found = json.loads(done.stdout)
    return {name: (each["count"], each["total"]) for name, each in found.items() if isinstance(each, dict)}


def test_labels_give_false_fails_and_catches_and_leave_out_the_disputed(tmp_path):
    rows = [
        {"reply": TRUE, "label": "true"},
        {"reply": FALSE, "label": True},
        {"reply": FALSE, "label": "false", "false_sentences": [[11, 29]]},
        {"reply": FALSE, "label": "false", "false_sentences": [[0, 10]]},
        {"reply": TRUE, "label": False},
        {"reply": FALSE, "label": "disputed"},
    ]
    done = accuracy(tmp_path, rows, "--json")
    assert counts(done) == {"false_fails": (1, 2), "catches": (2, 3), "catches_in_place": (1, 2)}
    assert (done.returncode, "1 labelled disputed" in done.stderr) == (0, True)


def test_a_faulty_copy_is_also_counted_against_its_original(tmp_path):
    rows = [
        {
            "id": name + copy,
            "reply": FALSE if copy else original,
            "fault": {"kind": "number"} if copy else None,
        }
        for name, original in {"a": TRUE, "b": FALSE}.items()
        for copy in ("", "-1")
    ]
    found = counts(accuracy(tmp_path, rows, "--json"))
    assert found == {"false_fails": (1, 2), "catches": (2, 2), "catches_with_original_passed": (1, 2)}


def test_a_row_with_no_usable_label_is_named_and_loses_no_other(tmp_path):
    done = accuracy(
        tmp_path, [{"reply": TRUE}, {"reply": TRUE, "label": "so-so"}, {"reply": TRUE, "label": "true"}]
    )
    assert done.returncode == 2
    assert "line 1" in done.stderr and "so-so" in done.stderr
    assert "0/1  0.0% (0.0% to 79.3%)" in done.stdout
