"""What [workers] needs, and the one line that says so when it is missing. No service runs here."""

import socket
import sys

import pytest

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.worker import worker
from explain_eval.pipeline.definitions import code_location

pytest.importorskip("dagster_celery")

PASSWORD = "a-canary-password"
SETTINGS = """
[workers]
broker_url_env = "BROKER"
database_url_env = "DATABASE"
[reference]
models = ["openai:m"]
max_calls = 1
"""


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    """Its addresses are of a port that is bound, so that it is nobody else's, and refuses connections."""
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        place = f"{PASSWORD}@127.0.0.1:{unserved.getsockname()[1]}"
        monkeypatch.setenv("BROKER", f"redis://:{place}/0")
        monkeypatch.setenv("DATABASE", f"postgresql+psycopg2://dagster:{place}/dagster")
        (tmp_path / "explain-eval.toml").write_text(SETTINGS)
        yield tmp_path / "explain-eval.toml"


def refusal(settings_file):
    with pytest.raises(UserError) as caught:
        worker(home=settings_file.parent, settings_file=settings_file)
    message = str(caught.value)
    assert "\n" not in message and PASSWORD not in message
    return message


def test_the_sensors_and_the_schedules_jobs_go_to_the_workers(settings_file):
    defs = code_location(settings_file.parent, settings_file)
    for job in ("evaluate", "reference_runs"):
        assert defs.resolve_job_def(job).executor_def.name == "celery"


def test_a_worker_needs_the_section(settings_file):
    settings_file.write_text("")
    assert "no [workers] section" in refusal(settings_file)


def test_a_missing_extra_says_how_to_install_it(settings_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "dagster_celery", None)
    assert "explain-eval[workers]" in refusal(settings_file)


@pytest.mark.parametrize("variable", ["BROKER", "DATABASE"])
def test_a_missing_or_malformed_address_names_its_variable(settings_file, monkeypatch, variable):
    monkeypatch.setenv(variable, PASSWORD)
    assert refusal(settings_file).startswith(variable)
    monkeypatch.delenv(variable)
    assert refusal(settings_file).startswith(variable)


def test_a_service_that_is_down_is_named(settings_file):
    assert "Cannot connect to Redis at BROKER" in refusal(settings_file)
