import json

import pytest
from pydantic import ValidationError

from explain_eval.errors import UserError
from explain_eval.scoring.baselines import baseline_reply
from explain_eval.scoring.custom.cases import load_cases
from explain_eval.scoring.custom.files import source_files
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.scoring.custom.suite import load_suite
from explain_eval.scoring.self_test import self_test
from explain_eval.scoring.verdicts import score_reply

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
PARCEL = {"id": "a", "fee": {"total": 1234.56}, "due": "2026-03-16", "opens": "14:30", "late": False}


def closed(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


SCHEMA = closed(text=TEXT, notes={"type": "array", "items": closed(why=TEXT)}, fee=NUMBER)


@pytest.fixture
def load(tmp_path):
    """Writes a suite, with any of its files replaced, and loads it."""

    def write_and_load(files=(), **settings):
        contents = {"prompt.md": "Explain.", "schema.json": SCHEMA, "snapshots.jsonl": PARCEL, **dict(files)}
        (tmp_path / "parcel").mkdir(exist_ok=True)
        for name, content in contents.items():
            if content is not None:
                text = content if isinstance(content, str | bytes) else json.dumps(content)
                (tmp_path / "parcel" / name).write_bytes(text.encode() if isinstance(text, str) else text)
        arguments = ("parcel", SuiteSettings(**settings), tmp_path)
        assert all(file.is_file() for file in source_files(*arguments))
        return load_suite(*arguments), load_cases(*arguments)

    return write_and_load


def verdict(suite, text="", snapshot=PARCEL, **fields):
    return score_reply(suite, snapshot, {"text": text, "notes": [], "fee": 1234.56, **fields})


def refusal(action, *arguments, **keywords):
    with pytest.raises(UserError) as error:
        action(*arguments, **keywords)
    assert "\n" not in str(error.value)
    return str(error.value)


def test_a_folder_alone_is_a_suite_that_checks_grounding(load):
    suite, cases = load()
    assert cases == {"a": PARCEL}
    assert verdict(suite, "About $1,235, due on 16 March; we open at 2:30 pm.").checks == {
        "valid_reply": "pass",
        "grounded": "pass",
        "attributed": "pass",
    }
    for false in ("It costs $1,243.", "Due on 17 March.", "We open at 3:30 pm."):
        assert verdict(suite, false).failed_checks == ("grounded",)
    assert verdict(suite, notes=[{"why": "A fee of $99."}]).findings[0].field == "notes.0.why"


def test_numbers_in_the_snapshots_keys_are_grounded(load):
    suite, _ = load()
    snapshot = {"towns": [{"rain_last_24h": 3.1, "by_year": {"2019": 640}}]}
    assert verdict(suite, "3.1 mm fell in 24 hours, and 640 mm in 2019.", snapshot).passed
    assert not verdict(suite, "3.1 mm fell in 48 hours.", snapshot).passed


def test_a_suite_has_a_template_and_faults_from_its_data_alone(load):
    suite, cases = load()
    trials = self_test(suite, cases)
    assert all(trial.ok for trial in trials)
    assert "an invented figure" in {trial.name for trial in trials}
    assert "1234.56" in baseline_reply(suite, "template", "a", PARCEL)


@pytest.mark.parametrize(("words", "passed"), [(1, False), (2, True), (3, True), (4, False)])
def test_length(load, words, passed):
    assert verdict(load(min_words=2, max_words=3, grounded=False)[0], "word " * words).passed == passed


@pytest.mark.parametrize(
    ("truth", "claimed", "passed"),
    [(5, 5.0, True), (0.1 + 0.2, 0.3, True), (1234.56, 1234.57, False), (5, -5, False), (True, 1, False)],
)
def test_equal(load, truth, claimed, passed):
    suite, _ = load(equal={"fee": "fee.total"})
    assert verdict(suite, snapshot={"fee": {"total": truth}}, fee=claimed).passed == passed


def test_equal_reaches_into_lists_and_fails_where_the_reply_has_no_such_item(load):
    suite, _ = load(equal={"notes.0.why": "id"})
    assert verdict(suite, notes=[{"why": "a"}]).passed
    assert verdict(suite).failed_checks == ("equal",)


@pytest.mark.parametrize(
    ("path", "text", "passed"),
    [
        ("fee.total", "Pay $1,234.56.", True),
        ("fee.total", "Pay about $1.2k.", True),
        ("fee.total", "Pay $1,243.56.", False),
        ("fee.total", "Pay -$1,234.56.", False),
        ("due", "Pay by 16 March.", True),
        ("due", "Pay in March 2026.", False),
        ("due", "Pay 2026 dollars.", False),
        ("opens", "Come at 2:30 pm.", True),
    ],
)
def test_stated(load, path, text, passed):
    assert verdict(load(stated={path: []}, grounded=False)[0], text).passed == passed


def test_a_figure_must_be_stated_in_the_fields_named_unless_it_is_null(load):
    suite, _ = load(stated={"fee.total": ["notes"]})
    assert verdict(suite, notes=[{"why": "$1,234.56"}]).passed
    assert verdict(suite, "$1,234.56").failed_checks == ("stated",)
    assert verdict(suite, snapshot={"fee": {"total": None}}).checks["stated"] == "n/a"
    assert "fee.total" in refusal(verdict, suite, snapshot={})


def test_snapshot_lines_as_people_have_them(load):
    lines = '\ufeff{"id": 7}\r\n\r\n{"note": "a\u2028b"}\n{"id": "b", "snapshot": {"n": 1}, "reply": {}}\n'
    assert load({"snapshots.jsonl": lines})[1] == {
        "7": {"id": 7},
        "L0003": {"note": "a\u2028b"},
        "b": {"n": 1},
    }


def test_definitions_nullable_fields_and_a_dialect_are_accepted(load):
    schema = closed(
        note={"anyOf": [{"$ref": "#/$defs/note"}, {"type": "null"}]}, n={"type": ["number", "null"]}
    )
    schema |= {"$defs": {"note": closed(why=TEXT)}, "$schema": "https://json-schema.org/draft/2020-12/schema"}
    suite, _ = load({"schema.json": schema}, equal={"note.why": "id"})
    assert score_reply(suite, PARCEL, {"note": {"why": "a"}, "n": None}).passed
    assert score_reply(suite, PARCEL, {"note": None, "n": 1}).failed_checks == ("equal",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("prompt.md", None, "missing"),
        ("prompt.md", " \n", "empty"),
        ("prompt.md", "Café".encode("cp1252"), "UTF-8"),
        ("schema.json", '{\n"type": "object",\n}', "line [23]"),
        ("schema.json", [], "not a JSON object"),
        ("schema.json", TEXT, "one object"),
        ("schema.json", closed(a={"type": "text"}), r"\$.properties.a.type"),
        ("schema.json", closed(a=TEXT) | {"required": ["a", "b"]}, '"b" is required but not defined'),
        ("schema.json", closed(a=TEXT | {"pattern": "("}), "regex"),
        ("schema.json", closed(a={"enum": []}), "enum"),
        ("schema.json", closed(a={"$ref": "https://schemas.invalid/a.json"}), "not in this file"),
        ("schema.json", closed(a={"$ref": "#/$defs/absent"}), "not in this file"),
        ("schema.json", closed(a=TEXT | {"$defs": {"b": {"$ref": "other.json"}}}), "not in this file"),
        ("snapshots.jsonl", "\n", "no snapshots"),
        ("snapshots.jsonl", '{}\n{"a": }', "line 2: not JSON"),
        ("snapshots.jsonl", '{"id": 1}\n{"id": "1"}', "line 2: the id '1' is used twice"),
        ("snapshots.jsonl", {"id": None}, "cannot name a case"),
        ("snapshots.jsonl", '{"a":' + "[" * 40 + "]" * 40 + "}", "nested"),
        ("snapshots.jsonl", "[" * 100_000, "not JSON"),
        ("snapshots.jsonl", {"a": "x" * 4_000_000}, "too long"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_in_a_file_names_the_file_and_the_cause(load, name, content, cause):
    with pytest.raises(UserError, match=rf"\A[^\n]*{name}[^\n]*{cause}[^\n]*\Z"):
        load({name: content})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"folder": "elsewhere"}, "no folder"),
        ({"hook": "hook.py"}, "hook.py is missing"),
        ({"equal": {"fees": "fee.total"}}, "its fields are text, notes, fee"),
        ({"equal": {"fee": "fee.sum"}}, "line 1: the snapshot has no field 'fee.sum'"),
        ({"stated": {"late": []}}, "not one number, date or time"),
        ({"stated": {"due": ["notes.why"]}}, "'notes.why'"),
    ],
)
def test_a_mistake_in_the_settings_is_named(load, settings, cause):
    assert cause in refusal(load, **settings)


def test_a_length_that_nothing_could_meet_is_refused():
    with pytest.raises(ValidationError, match="min_words"):
        SuiteSettings(min_words=9, max_words=8)


def hook(extended):
    return {
        "hook.py": "from dataclasses import replace\nfrom explain_eval import with_check\n"
        f"from explain_eval.scoring.suite import *\ndef extend(suite):\n    return {extended}\n"
    }


def test_a_hook_runs_only_when_named(load):
    assert load({"hook.py": "raise SystemError"})[0].checks == ("grounded", "attributed")


def test_a_hooks_check_passes_fails_or_does_not_apply(load):
    check = "lambda reply, _: [Finding('calm', 'shouts', 'text', 0, 1, '!', '')] * reply['text'].count('!')"
    suite, _ = load(hook(f"with_check(suite, 'calm', {check} if reply['text'] else None)"), hook="hook.py")
    assert [verdict(suite, text).checks["calm"] for text in ("Hi.", "Hi!", "")] == ["pass", "fail", "n/a"]


def test_the_version_follows_the_checks_and_the_hook_but_not_the_prompt(load):
    plain = load()[0].version
    assert load({"prompt.md": "Explain it well."})[0].version == plain
    others = [load(max_words=9), load(hook("suite"), hook="hook.py"), load(hook("(suite)"), hook="hook.py")]
    assert len({plain, *(suite.version for suite, _ in others)}) == 4


def test_the_version_follows_the_users_modules_that_the_hook_imports(load, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "parcel_rules.py").write_text("from parcel_limits import MOST")
    files = {"hook.py": "import json, pydantic\nfrom parcel_rules import MOST\nextend = lambda suite: suite"}

    def version(name, source):
        (tmp_path / name).write_text(source)
        return load(files, hook="hook.py")[0].version

    first = version("parcel_limits.py", "MOST = 1")
    assert version("unused.py", "MOST = 2") == first
    assert version("parcel_limits.py", "MOST = 2") != first


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"hook.py": "x = 1"}, "no function extend"),
        ({"hook.py": "\nimport absent_library"}, "line 2: ModuleNotFoundError"),
        ({"hook.py": "\ndef extend(:"}, "line 2"),
        ({"hook.py": "import sys; sys.exit()"}, "line 1: SystemExit"),
        (hook("None"), "extend returned NoneType"),
        (hook("with_check(suite, 'grounded', print)"), "share a name"),
        (hook("replace(suite, templates=[dict])"), "must be named"),
        (hook("replace(suite, faults=(Fault('f', ('grounded',), print),))"), "planted in a template"),
        (hook("replace(suite, templates={'a': dict}, faults=(Fault('f', 'grounded', print),))"), "aimed"),
        (hook("replace(suite, templates={'a': str})"), "template 'a' returned str"),
        (hook("replace(suite, templates={'a': lambda parcel: parcel['weight']})"), "line 5: KeyError"),
        (hook("with_check(suite, 'a', lambda *_: (1 / 0 for _ in 'x'))"), "line 5: ZeroDivisionError"),
        (hook("with_check(suite, 'a', lambda *_: False)"), "give its findings"),
        (hook("with_check(suite, 'a', lambda *_: [Finding('b', '', '', 0, 0, '', '')])"), "names one of"),
        (hook("with_check(suite, 'a', lambda *_: [Finding('a', '', '', 0, 0, 3, 4)])"), "text"),
    ],
)
def test_a_mistake_in_a_hook_is_one_line_that_names_it(load, files, cause):
    def use():
        suite, cases = load(files, hook="hook.py")
        self_test(suite, cases)
        verdict(suite)

    message = refusal(use)
    assert "hook.py" in message
    assert cause in message
