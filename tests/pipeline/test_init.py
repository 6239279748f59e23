import re
import tomllib

import pytest

from explain_eval.assets.settings import Settings, load_settings
from explain_eval.assets.suites import load_suite
from explain_eval.errors import UserError
from explain_eval.pipeline.commands.init import init
from explain_eval.scoring.custom.cases import load_cases
from explain_eval.scoring.self_test import self_test


@pytest.fixture
def settings_file(tmp_path):
    init(tmp_path)
    return tmp_path / "explain-eval.toml"


def uncommented(text):
    return tomllib.loads(re.sub(r"(?m)^# ", "", text))


def settings_in(section):
    """Each setting at any depth, as its section's class and its name, and whether it was given."""
    for name, value in section:
        yield (type(section).__name__, name), name in section.model_fields_set
        for inner in value.values() if isinstance(value, dict) else [value]:
            if hasattr(inner, "model_fields_set"):
                yield from settings_in(inner)


def test_the_file_shows_every_setting_and_each_is_valid(settings_file):
    found = list(settings_in(Settings.model_validate(uncommented(settings_file.read_text()))))
    assert {setting for setting, given in found if given} == {setting for setting, _ in found}


def test_values_not_marked_as_examples_are_the_defaults(settings_file):
    text = settings_file.read_text()
    without_model = re.sub(r"(?m)^# (\[models.*|batch_factor.*|.*## example.*)$", "", text)
    shown, given = Settings.model_validate(uncommented(without_model)), load_settings(settings_file)
    assert shown.model_dump(exclude={"suites"}) == given.model_dump(exclude={"suites"})
    assert shown.suites["invoice"].model_copy(update={"folder": None}) == given.suites["invoice"]


def test_the_example_passes_its_self_test_which_exercises_every_check(settings_file):
    settings = load_settings(settings_file)
    suite = load_suite(settings, "invoice")
    trials = self_test(suite, load_cases("invoice", settings.suites["invoice"], settings.folder))
    assert [trial for trial in trials if not trial.ok] == []
    # A wrong figure may fail either of the engine's two checks, so no fault is aimed at the second.
    fired = {check for trial in trials for check in trial.fired}
    assert fired | {"attributed"} == {"valid_reply", *suite.checks}


def test_nothing_is_overwritten_and_what_is_missing_is_restored(settings_file, capsys):
    prompt = settings_file.parent / "invoice" / "prompt.md"
    prompt.unlink()
    settings_file.write_text("seed = 3")
    init(settings_file.parent)
    assert settings_file.read_text() == "seed = 3"
    assert prompt.exists()
    assert "[suites.invoice]" in capsys.readouterr().out


def test_a_folder_that_cannot_be_made_is_one_line(settings_file):
    with pytest.raises(UserError, match="Cannot write"):
        init(settings_file / "inside")
