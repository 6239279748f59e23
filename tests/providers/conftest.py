import pytest

from explain_eval.providers.batches import BatchBook
from explain_eval.providers.calls import get_replies
from explain_eval.providers.cost import Budget
from explain_eval.providers.models import resolve_model
from explain_eval.providers.requests import Job, build_request
from explain_eval.providers.settings import Limits, RequestSettings
from tests.loopback import Loopback

SCHEMA = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}


class Asker:
    """Asks as a run does, and keeps the log in `attempts`."""

    def __init__(self, model, state_dir):
        self.model = model
        self.state_dir = state_dir
        self.attempts = []
        self.record = self.attempts.append

    def jobs(self, count, **request):
        settings = RequestSettings(**request)
        return [
            Job(f"case {n}", 1, build_request(self.model, "Explain.", f"case {n}", SCHEMA, settings))
            for n in range(count)
        ]

    def __call__(self, jobs=1, *, batch=False, budget=None, **limits):
        jobs = self.jobs(jobs) if isinstance(jobs, int) else jobs
        limits = Limits(**{"max_retry_wait_s": 0.001} | limits)
        book = BatchBook(self.state_dir, self._recorded)
        return get_replies(self.model, jobs, limits, budget or Budget(limits), self.record, book, batch=batch)

    @property
    def outcomes(self):
        return [attempt.outcome for attempt in self.attempts]

    def _recorded(self, batch_id):
        return {(each.case_id, each.repeat) for each in self.attempts if each.batch_id == batch_id}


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
    return lambda spec, **named: Asker(resolve_model(spec, named), tmp_path / "batches")


@pytest.fixture
def ask(asker_for, provider):
    """Each SDK in turn."""
    return asker_for(provider)


@pytest.fixture
def ask_one_sdk(asker_for):
    """For behaviour that no SDK has a part in."""
    return asker_for("openai")
