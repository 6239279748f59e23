"""The checks on scheduled runs are green only when all is well, on a real Dagster instance."""

import threading
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from tests.dagster_project import REFERENCE, Project
from tests.loopback import Reply, error
from tests.own_data import raise_prices, truthful
from tests.running import query

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path, model_server, alerts):
    (tmp_path / "dagster").mkdir()
    # On disk, since two ticks must share it.
    with dg.DagsterInstance.local_temp(
        str(tmp_path / "dagster"), overrides={"telemetry": {"enabled": False}}
    ) as instance:
        made = Project(tmp_path, instance)
        made.configure(REFERENCE.format(cap=100))
        assert made.night(1) == set()
        yield made


def broken(_):
    return Reply(text="{}")


def statuses(project):
    return [row[0] for row in query(project.home, "SELECT status FROM reference_history ORDER BY started_at")]


def test_a_drop_outlasts_an_incomplete_tick_and_a_changed_price(project, model_server, alerts):
    model_server.respond = broken
    assert project.night(2) == {"no_drop"}
    model_server.script(error(400))
    assert project.night(3) == {"no_drop", "every_case_answered"}
    [(day,)] = query(project.home, "SELECT min(date) FROM dispatch_cases")
    raise_prices(project.prices, f"{day:%Y/%m/%d}")
    assert project.night(4) == {"no_drop"}
    assert query(project.home, "SELECT count(DISTINCT set_hash) FROM reference_history") == [(2,)]
    model_server.respond = truthful
    assert project.night(5) == set()
    assert [alert["status"] for alert in alerts] == ["drop", "incomplete"]


def test_a_tick_does_not_judge_another_that_is_still_asking(project, model_server, alerts):
    # With one call at a time, the held tick asks nothing while the other meets a broken model.
    project.configure(REFERENCE.format(cap=100) + "[limits]\nconcurrency = 1\n")
    release = threading.Event()
    model_server.respond = lambda call: release.wait(300) and truthful(call)
    with ThreadPoolExecutor(1) as aside:
        slow = aside.submit(project.night, 2)
        try:
            model_server.wait_until(lambda: len(model_server.calls) > 12)
            model_server.respond = broken
            assert "no_drop" in project.night(3)
            assert statuses(project) == ["baseline", "drop"]
        finally:
            model_server.respond = truthful
            release.set()
        assert slow.result() == {"no_drop"}
    assert statuses(project) == ["baseline", "steady", "drop"]
    assert [alert["status"] for alert in alerts] == ["drop"]


def test_an_undelivered_alert_stays_red_when_the_history_is_built_by_hand(
    project, model_server, alerts, monkeypatch
):
    model_server.respond = broken
    with monkeypatch.context() as patch:
        patch.delenv("HOOK")
        assert project.night(2) == {"no_drop", "alerts_delivered"}
    by_hand = project.launch(selection=[dg.AssetKey("dispatch_reference_history")])
    red = {check.check_name for check in by_hand.get_asset_check_evaluations() if not check.passed}
    assert (red, alerts) == ({"no_drop", "alerts_delivered"}, [])
    assert project.night(3) == {"no_drop"}
    assert len(alerts) == 1
