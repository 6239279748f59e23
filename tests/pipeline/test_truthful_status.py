"""What Dagster shows is what happened: nothing is built unrecorded, and green means good."""

import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

import explain_eval
from explain_eval.pipeline.instance import dagster_home
from tests.dagster_project import REFERENCE, failed_checks, failures, metadata
from tests.loopback import Reply, error
from tests.own_data import truthful
from tests.running import cli, query

BY_MODEL = ["dispatch_calls", "dispatch_scores", "dispatch_statistics"]


def test_an_asset_alone_builds_nothing_above_it(project, model_server):
    result = project.launch(selection=["dispatch_calls"], partition="openai:m")
    assert "missing or out of date" in failures(result)["dispatch_calls"]
    assert query(project.home, "SELECT count(*) FROM prices") == [(0,)]
    assert model_server.calls == []


def test_any_file_of_the_package_is_in_the_code_version(tmp_path):
    package = tmp_path / "explain_eval"
    shutil.copytree(Path(explain_eval.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def version():
        code = "from explain_eval.assets.versions import code_version; print(code_version())"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    before = version()
    assert version() == before
    with (package / "warehouse" / "sql" / "views" / "runs.sql").open("a") as file:
        file.write("\n")
    assert version() != before


@pytest.mark.slow
def test_new_code_rebuilds_what_is_derived_and_calls_no_model(project, model_server, monkeypatch):
    project.launch(partition="openai:m")
    project.sense()
    monkeypatch.setattr("explain_eval.assets.versions.code_version", lambda: "next")
    assert {"prices", "dispatch_statistics", "report"} <= set(project.sense())
    assert len(model_server.calls) == 12


@pytest.mark.slow
def test_one_model_fails_and_is_retried_by_itself(project, model_server):
    model_server.respond = lambda call: error(401) if call.body["model"] == "b" else truthful(call)
    assert project.launch(partition="openai:a").success
    assert not project.launch(partition="openai:b").success
    assert project.partitions("dispatch_calls") == {"openai:a": "MATERIALIZED", "openai:b": "FAILED"}
    model_server.respond = truthful
    assert project.launch(selection=BY_MODEL, partition="openai:b").success
    assert set(project.partitions("dispatch_statistics").items()) == {
        ("openai:a", "MATERIALIZED"),
        ("openai:b", "MATERIALIZED"),
    }
    assert sum(call.body["model"] == "a" for call in model_server.calls) == 12


@pytest.mark.slow
def test_a_launch_that_names_models_and_no_partition_fills_each_ones(project, model_server):
    assert project.launch(models=["openai:a", "openai:b"]).success
    assert project.partitions("dispatch_statistics") == dict.fromkeys(
        ["openai:a", "openai:b"], "MATERIALIZED"
    )
    assert query(project.home, "SELECT count(*) FROM runs WHERE complete") == [(2,)]


@pytest.mark.slow
def test_any_model_of_such_a_launch_that_fails_turns_its_own_partition_red(project, model_server):
    model_server.respond = lambda call: error(401) if call.body["model"] == "b" else truthful(call)
    assert not project.launch(models=["openai:a", "openai:b"]).success
    assert project.partitions("dispatch_calls") == {"openai:a": "MATERIALIZED", "openai:b": "FAILED"}


@pytest.mark.slow
def test_a_backfill_spends_only_under_a_cap_which_its_partitions_share(project, model_server):
    uncapped = project.launch(partition="openai:a", tags={"dagster/backfill": "first"})
    assert "max_cost_usd or max_calls" in failures(uncapped)["dispatch_calls"]
    assert model_server.calls == []
    for model in ("openai:a", "openai:b"):
        project.launch(partition=model, tags={"dagster/backfill": "second"}, max_calls=15)
    assert len(model_server.calls) == 15


@pytest.mark.slow
def test_a_second_launch_counts_what_the_first_spent_on_every_model(project, model_server):
    for _ in range(2):
        project.launch(models=["openai:a", "openai:b"], max_calls=15)
    assert len(model_server.calls) == 15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("no key", "OPENAI_API_KEY"), ("refused", "key was refused"), ("no price", "needs a price")],
)
def test_a_model_that_cannot_be_asked_fails_its_step(project, model_server, monkeypatch, trouble, cause):
    model_server.respond = lambda call: error(401)
    if trouble == "no key":
        monkeypatch.delenv("OPENAI_API_KEY")
    result = project.launch(models=["openai:m"], **({"max_cost_usd": 1} if trouble == "no price" else {}))
    message = failures(result)["dispatch_calls"]
    assert cause in message
    assert "--" not in message
    assert ("restart" in message) == (trouble != "no price")


@pytest.mark.slow
def test_a_tick_with_a_refused_key_fails_and_the_sensor_sends_its_alert(project, model_server, alerts):
    project.configure(REFERENCE.format(cap=12))
    model_server.respond = lambda call: error(401)
    [request] = project.requests(1)
    assert (
        "key was refused" in failures(project.launch("reference_runs", tags=request.tags))["dispatch_calls"]
    )
    project.sense()
    assert [alert["status"] for alert in alerts] == ["incomplete"]


@pytest.mark.slow
def test_an_incomplete_run_stays_red_and_shows_no_bare_rate(project, model_server):
    capped = project.launch(models=["openai:m"], max_calls=5)
    assert "Raise max_calls" in failed_checks(capped)["every_case_answered"]
    figures = metadata(capped, "dispatch_statistics")
    assert figures["result"].startswith("Incomplete, with 7 replies missing")
    assert "pass_rate" not in figures
    assert "7 replies are missing" in failed_checks(project.launch())["every_case_answered"]
    assert failed_checks(project.launch(models=["openai:m"])) == {}


@pytest.mark.slow
def test_a_run_that_another_tick_is_still_asking_is_not_judged(project, model_server, alerts):
    project.configure(REFERENCE.format(cap=5))
    [request] = project.requests(1)
    project.instance.add_run(
        dg.DagsterRun("reference_runs", status=dg.DagsterRunStatus.STARTED, tags=request.tags)
    )
    project.night(1)
    assert (query(project.home, "FROM reference_history"), alerts) == ([], [])


@pytest.mark.slow
def test_history_materialised_by_hand_keeps_an_undelivered_alert_red(project, model_server, monkeypatch):
    project.configure(REFERENCE.format(cap=5))
    assert "alerts_delivered" in project.night(1)
    assert "alerts_delivered" in failed_checks(project.launch(selection=["dispatch_reference_history"]))


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["bad price", "folder renamed", "prompt emptied"])
def test_a_broken_input_fails_its_asset_once_and_recovers_when_put_back(project, fault):
    prompt = project.settings.parent / "mine.md"
    prompt.write_text("Explain it.")
    project.configure('[prompts]\ndispatch = "mine.md"\n')
    project.sense()
    prices, folder = project.prices.read_text(), project.prices.parent
    if fault == "bad price":
        project.prices.write_text(prices + "VIC1,2024/04/10 00:30:00,abc\n")
    elif fault == "folder renamed":
        folder.rename(folder.with_name("old"))
    else:
        prompt.write_text("")
    project.sense()
    [(asset, message)] = failures(project.last).items()
    assert {"bad price": "abc", "folder renamed": "no prices/", "prompt emptied": "is empty"}[
        fault
    ] in message
    assert "failed" in project.tick().skip_message

    folder.mkdir(exist_ok=True)
    project.prices.write_text(prices)
    prompt.write_text("Explain it.")
    assert {asset, *BY_MODEL, "report"} <= set(project.sense())
    assert set(project.partitions("dispatch_statistics").values()) == {"MATERIALIZED"}
    assert project.tick().skip_message == "Nothing has changed."


def test_bad_settings_fail_the_sensors_tick(project):
    project.settings.write_text("csaes = 3")
    with pytest.raises(dg.Failure, match="Did you mean cases"):
        project.tick()


@pytest.mark.slow
def test_a_tick_keeps_the_last_launchs_choice(project, model_server):
    project.configure(REFERENCE.format(cap=12))
    project.launch(models=["openai:mine"], cases=10)
    project.night(1)
    assert query(project.home, "SELECT cases, stale FROM runs") == [(10, False)] * 2


@pytest.mark.slow
def test_previews_show_this_runs_replies_and_errors(project, model_server):
    project.launch()
    model_server.respond = lambda call: Reply(text="plain words")
    model_server.script(error(400, "no such luck"))
    preview = metadata(project.launch(models=["openai:m"]), "dispatch_calls")["preview"]
    assert "no such luck" in preview.splitlines()[2]
    assert "plain words" in preview
    assert "headline" not in preview


def test_too_few_complete_days_are_named_with_their_files(project):
    lines = project.prices.read_text().splitlines()
    project.prices.write_text("\n".join(line for n, line in enumerate(lines) if n % 48 != 5 or n < 200))
    problem = failed_checks(project.launch())["price_coverage"]
    assert "2024-03-06" in problem
    assert "prices.csv" in problem


def test_a_released_homes_steps_get_their_output_back(tmp_path):
    (tmp_path / "dagster").mkdir()
    released = subprocess.run(
        ["git", "show", "dcb943f:pipeline/dagster.yaml"], cwd=Path(__file__).parent, capture_output=True
    )
    if released.returncode:
        pytest.skip("needs a clone that holds the released commit")
    (tmp_path / "dagster" / "dagster.yaml").write_bytes(released.stdout + b"# mine\n")
    settings = (dagster_home(tmp_path) / "dagster.yaml").read_text()
    assert "compute_logs" not in settings
    assert settings.endswith("# mine\n")


@pytest.mark.slow
def test_damage_to_the_selections_or_to_dagsters_history_is_named(tmp_path):
    small = ("run", "--suite", "search", "--model", "template", "--cases", 2)
    assert cli(*small, cwd=tmp_path).returncode == 0
    for name, remedy in (("selections.json", "Delete it"), ("dagster/history/runs.db", "delete history/")):
        path = tmp_path / "results" / name
        path.write_bytes(path.read_bytes()[:60])
        done = cli(*small, "--again", cwd=tmp_path)
        assert (done.returncode, "Traceback" in done.stderr, remedy in done.stderr) == (2, False, True)
        shutil.rmtree(path.parent) if path.suffix == ".db" else path.unlink()
    assert cli(*small, cwd=tmp_path).returncode == 0
