"""The code location, on a real Dagster instance."""

from dataclasses import replace

import dagster as dg
import pytest

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.baseline import baseline
from explain_eval.solvers import checks
from tests.dagster_project import REFERENCE
from tests.loopback import Reply
from tests.own_data import raise_prices, truthful
from tests.running import query

SHARED = ["prompts", "self_test", "calls", "readings", "scores", "statistics"]


def test_the_assets_checks_and_automation_are_these(project):
    project.suites = None
    project.configure(REFERENCE.format(cap=1))
    dg.Definitions.validate_loadable(project.defs)
    graph = project.defs.resolve_asset_graph()
    assert {key.path[0] for key in graph.materializable_asset_keys} == {
        *("prices", "daily_schedules", "dispatch_snapshots", "insertion_orders", "kd_trees", "search_traces"),
        *(f"{suite}_{name}" for suite in ("dispatch", "search") for name in SHARED),
        *("dispatch_reference_history", "report"),
    }
    assert {key.path[0] for key in graph.observable_asset_keys} == {
        *("price_files", "battery_settings", "point_files"),
        *(
            f"{s}_{name}"
            for s in ("dispatch", "search")
            for name in ("draw_settings", "instructions", "scorer")
        ),
    }
    assert all(node.description and node.group_name != "default" for node in graph.asset_nodes)
    assert {key.name for key in graph.asset_check_keys if graph.get_check_spec(key).blocking} == {
        *("price_coverage", "feasible_and_balanced", "none_above_perfect_foresight"),
        *("agrees_with_brute_force", "scorer_self_test"),
    }
    [schedule], [sensor] = project.defs.schedules, project.defs.sensors
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 1 * * *", "Australia/Melbourne")
    assert sensor.name == "rebuild_on_change"


def test_a_bad_cron_line_is_named(project):
    with pytest.raises(UserError, match=r"reference\.cron"):
        project.configure(REFERENCE.format(cap=1).replace("30 1 * * *", "nightly"))


def test_launching_twice_bills_once_and_shows_useful_metadata(project, model_server):
    first, second = (project.launch(models=["openai:gpt-4o"]) for _ in range(2))
    assert len(model_server.calls) == 12
    [one, two] = [
        {
            event.asset_key.path[0]: event.materialization
            for event in result.get_asset_materialization_events()
        }
        for result in (first, second)
    ]
    assert {name: made.tags["dagster/data_version"] for name, made in one.items()} == {
        name: made.tags["dagster/data_version"] for name, made in two.items()
    }
    assert not any(made.metadata["rebuilt"].value for made in two.values())
    assert two["prices"].metadata["dagster/row_count"].value == 40 * 48
    assert "VIC1" in two["prices"].metadata["preview"].value
    assert [(two["dispatch_prompts"].metadata["set_hash"].value,)] == query(
        project.home, "SELECT set_hash FROM runs"
    )
    figures = two["dispatch_statistics"].metadata
    assert figures["result"].value.startswith("12 of 12 passed: 100.0% (95% interval 75.8%")
    assert figures["cost_usd"].value > 0


@pytest.mark.slow
def test_one_launchpad_choice_keeps_the_last_launchs_others(project, tmp_path):
    project.settings.write_text("")
    project.launch(data="data", cases=6)
    project.launch(cases=7)
    current = "SELECT cases, generated FROM sets WHERE NOT stale"
    assert query(project.home, current) == [(7, False)]
    project.launch(from_settings=True)
    assert query(project.home, current) == [(24, True)]


def test_a_failed_check_fails_the_run_and_blocks_the_next(project, model_server, monkeypatch):
    monkeypatch.setattr(checks, "feasibility", lambda *_: ["over capacity"])
    result = project.launch(models=["openai:m"])
    assert not result.success
    assert [check.description for check in result.get_asset_check_evaluations() if not check.passed] == [
        "over capacity"
    ]
    assert not project.launch(selection=[dg.AssetKey("dispatch_calls")], models=["openai:m"]).success
    assert model_server.calls == []


@pytest.mark.slow
def test_the_sensor_rebuilds_what_depends_on_a_change_and_spends_nothing(project, model_server):
    project.configure(REFERENCE.format(cap=100))
    project.launch(models=["openai:m"])
    project.sense()
    project.prices.touch()
    assert project.sense() == []
    later = {f"dispatch_{name}" for name in (*SHARED, "reference_history")} | {"report"}
    later.remove("dispatch_readings")  # Those may cost money.

    (project.settings.parent / "mine.md").write_text("Explain it.")
    project.settings.write_text(project.settings.read_text() + '[prompts]\ndispatch = "mine.md"\n')
    assert set(project.sense()) == later
    raise_prices(project.prices, "2024/03/20")
    assert set(project.sense()) == {"prices", "daily_schedules", "dispatch_snapshots", *later}
    assert project.sense() == []
    assert query(project.home, "SELECT stale FROM runs WHERE NOT rule_written") == [(True,)]
    assert len(model_server.calls) == 12


@pytest.mark.slow
def test_reference_runs_are_fresh_once_a_tick_and_raise_one_alert(project, model_server, alerts):
    project.configure(REFERENCE.format(cap=12))
    assert project.night(1) == project.night(1) == set()
    assert len(model_server.calls) == 12
    assert project.night(2) == set()
    assert len(model_server.calls) == 24

    def swapped(call):
        return Reply(body=Reply(text="{}").wire_body(call) | {"model": "m-new"})

    model_server.respond = swapped
    assert project.night(3) == project.night(3) == {"no_drop", "same_model_answered"}
    assert query(project.home, "SELECT status, model_changed FROM reference_history ORDER BY started_at") == [
        ("baseline", False),
        ("steady", False),
        ("drop", True),
    ]
    [alert] = alerts
    assert "Significant drop" in alert["text"]
    assert "m-new" in alert["text"]

    baseline(alert["run_id"], project.home)
    assert project.night(4) == set()
    latest = "SELECT baseline_run_id FROM reference_history ORDER BY started_at DESC LIMIT 1"
    assert query(project.home, latest) == [(alert["run_id"],)]


@pytest.mark.slow
def test_a_ticks_cap_holds_across_retries_and_a_capped_night_is_not_judged(project, model_server, alerts):
    project.configure(REFERENCE.format(cap=5))
    model_server.respond = lambda call: replace(truthful(call), delay_s=0.01)
    assert project.night(1) == project.night(1) == {"every_case_answered"}
    assert len(model_server.calls) == 5
    assert query(project.home, "SELECT status FROM reference_history") == [("incomplete",)]
    assert [alert["status"] for alert in alerts] == ["incomplete"]


@pytest.mark.slow
def test_an_alert_that_was_not_delivered_goes_out_the_next_night(project, model_server, alerts, monkeypatch):
    project.configure(REFERENCE.format(cap=12))
    project.night(1)
    model_server.respond = lambda call: Reply(body=truthful(call).wire_body(call) | {"model": "m-new"})
    with monkeypatch.context() as patch:
        patch.delenv("HOOK")
        assert project.night(2) == {"same_model_answered", "alerts_delivered"}
    assert project.night(3) == set()
    assert [alert["answered_by"] for alert in alerts] == ["m-new"]


@pytest.mark.slow
def test_the_sensor_waits_for_its_last_rebuild(project):
    project.instance.add_run(
        dg.DagsterRun("evaluate", status=dg.DagsterRunStatus.STARTED, tags={"explain-eval/rebuild": "true"})
    )
    assert project.sense() == []
    assert project.cursor is None


@pytest.mark.slow
def test_the_reference_job_launched_by_hand_spends_nothing(project, model_server):
    project.configure(REFERENCE.format(cap=100))
    assert project.launch("reference_runs").success
    assert model_server.calls == []
