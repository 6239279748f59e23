"""Steps that share nothing but the home, as on workers, still act as one launch."""

import pytest

from explain_eval.assets.catalogue import build_catalogue
from explain_eval.assets.launch import Launch
from explain_eval.assets.runs import stored_runs
from explain_eval.assets.settings import Settings
from explain_eval.assets.workspace import Workspace
from explain_eval.providers.settings import Limits
from explain_eval.warehouse.store import Store
from tests.loopback import error

CASES = 4
MODELS = ("openai:m",)


@pytest.fixture
def ask(tmp_path, model_server):
    """Runs the calls step in a workspace of its own, and says how many calls that made."""

    def run_step(launch, **limits):
        before = len(model_server.calls)
        settings = Settings(cases=CASES, limits=Limits(concurrency=1, **limits))
        Workspace(tmp_path, settings, launch).materialize(build_catalogue(settings).step("dispatch_calls"))
        return len(model_server.calls) - before

    return run_step


def test_again_pays_once_though_its_step_is_delivered_twice(ask, tmp_path):
    assert ask(Launch(models=MODELS)) == CASES
    again = Launch(models=MODELS, again=True)
    assert [ask(again), ask(again)] == [CASES, 0]
    assert len(stored_runs(Store(tmp_path))) == 2


def test_again_that_finished_an_open_run_begins_no_other_when_delivered_twice(ask):
    assert ask(Launch(models=MODELS), max_calls=1) == 1
    again = Launch(models=MODELS, again=True)
    assert [ask(again), ask(again)] == [CASES - 1, 0]


def test_a_stop_holds_for_its_execution_and_not_for_a_retry(ask, model_server):
    model_server.script(error(401))
    first = Launch(models=MODELS)
    assert [ask(first), ask(first)] == [1, 0]
    assert ask(Launch(id=first.id, models=MODELS)) == CASES
