import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# No test may reach a real provider, or the developer's own results.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "ANTHROPIC_", "EXPLAIN_EVAL_", "DAGSTER_")):
        del os.environ[name]


@pytest.fixture(scope="session")
def shared_data():
    """The real third-party data, which lives beside the checkout and is never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        if os.environ.get("CI") == "true":
            pytest.fail(f"{folder} is missing, and CI must test against the real data")
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture
def model_server(monkeypatch):
    """A truthful model on loopback, with both SDKs' variables pointing at it."""
    from tests.loopback import Loopback
    from tests.own_data import truthful

    with Loopback() as server:
        server.respond = truthful
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server
