import uuid
from types import SimpleNamespace

import pytest

from explain_eval.assets.budget import Budget, batch_folder
from explain_eval.assets.paid_calls import Calls, get_replies
from explain_eval.providers.models import resolve_model
from explain_eval.providers.requests import Job, build_request
from explain_eval.providers.settings import Limits, RequestSettings
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.calls import CALLS
from tests.loopback import Loopback

SCHEMA = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}


class Asker:
    """Asks as a run does, into a real home. Each ask has a budget of its own, unless it is given one."""

    def __init__(self, model, home):
        self.model = model
        self.store = Store(home)
        self.series_id = f"series-{uuid.uuid4().hex}"
        self.state_dir = batch_folder(self.store, self.series_id)
        self.count = lambda answered, total: None
        self.schema = SCHEMA

    def jobs(self, count, **request):
        settings = RequestSettings(**request)
        return [
            Job(
                f"case {n}",
                1,
                build_request(self.model, "Explain.", f"case {n}", self.schema, settings, {"n": n}),
            )
            for n in range(count)
        ]

    def __call__(self, jobs=1, *, batch=False, budget=None, **limits):
        jobs = self.jobs(jobs) if isinstance(jobs, int) else jobs
        limits = Limits(**{"max_retry_wait_s": 0.001} | limits)
        calls = Calls(self.series_id, self.model, jobs, {"run_id": self.series_id})
        budget = budget or Budget(uuid.uuid4().hex)
        return get_replies(self.store, calls, limits, budget, batch=batch, count=self.count)

    @property
    def attempts(self):
        rows = self.store.read(CALLS, series_id=self.series_id).to_pylist()
        return [SimpleNamespace(**row, reply=row["raw_reply"], detail=row["error"]) for row in rows]

    @property
    def outcomes(self):
        return [attempt.outcome for attempt in self.attempts]


@pytest.fixture
def server(monkeypatch):
    with Loopback() as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def asker_for(server, tmp_path):
    return lambda spec, **named: Asker(resolve_model(spec, named, tmp_path), tmp_path / "home")


@pytest.fixture
def ask(asker_for, provider):
    """Each SDK in turn."""
    return asker_for(provider)


@pytest.fixture
def ask_one_sdk(asker_for):
    """For behaviour that no SDK has a part in."""
    return asker_for("openai")
