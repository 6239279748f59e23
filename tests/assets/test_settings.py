import pytest

from explain_eval.assets.settings import load_settings
from explain_eval.errors import UserError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[battery]\npowr_mw = 1", "unknown setting battery.powr_mw. Did you mean power_mw?"),
        ("zzz = 1", "unknown setting zzz. Remove it."),
        ("[battery]\ncharge_efficiency = 90", "charge_efficiency is 90"),
        ("cases = 0", "cases: Input should be greater than or equal to 1"),
        ("cases = ", "line 1"),
        ('[reference]\nmodels = ["openai:m"]', "need a cap"),
        ('[reference]\ntime_zone = "Mars"', "not a time zone"),
        ('[prompts]\ndispach = "p.md"', "no suite 'dispach'"),
        ("[suites.dispatch]", "not dispatch or search"),
        ('[suites."../x"]', "lower-case letters"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_file(tmp_path, text, message):
    path = tmp_path / "explain-eval.toml"
    path.write_text(text + "\n")
    with pytest.raises(UserError) as raised:
        load_settings(path)
    assert message in str(raised.value)
    assert str(path) in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_key_pasted_into_the_settings_is_not_echoed(tmp_path):
    path = tmp_path / "explain-eval.toml"
    path.write_text('[models.m]\nprovider = "openai"\nmodel = "m"\napi_key_env = "sk-secret"\n')
    with pytest.raises(UserError) as raised:
        load_settings(path)
    assert "sk-secret" not in str(raised.value)


def test_only_a_file_that_was_named_has_to_exist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_settings().folder == tmp_path
    with pytest.raises(UserError, match="Cannot read"):
        load_settings(tmp_path / "other.toml")
