"""`build_defs` in a team's own Dagster project."""

import json
import re
import shutil
from pathlib import Path

import dagster as dg
import pytest

from explain_eval import UserError, build_defs
from tests.dagster_project import failures
from tests.running import query

ROOT = Path(__file__).parents[2]


@pytest.fixture
def invoices(tmp_path, monkeypatch):
    """The starter's invoices, in a working folder that `explain-eval init` has filled."""
    shutil.copytree(ROOT / "pipeline" / "starter", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return [json.loads(line) for line in Path("invoice/snapshots.jsonl").read_text().splitlines()]


def current_cases():
    return query(Path("results"), "SELECT case_id FROM prompts ORDER BY 1")


@pytest.mark.slow
def test_the_documented_example_runs_on_the_cases_of_this_very_run(invoices):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "dagster.md").read_text(), re.DOTALL)
    project = {}
    exec(example, project)
    job = project["defs"].resolve_job_def("nightly")
    with dg.DagsterInstance.ephemeral() as instance:
        for rows in (invoices[:3], invoices[3:5]):
            Path("invoices.json").write_text(json.dumps(rows))
            assert job.execute_in_process(instance=instance).success
            assert current_cases() == [(row["id"],) for row in rows]
        Path("invoices.json").write_text(json.dumps([invoices[0]] * 2))
        [message] = failures(job.execute_in_process(instance=instance, raise_on_error=False)).values()
    assert message.startswith("The asset invoices")
    graph = project["defs"].resolve_asset_graph()
    assert dg.AssetKey("invoices") in graph.get(dg.AssetKey(["evals", "invoice_snapshots"])).parent_keys


@pytest.mark.slow
def test_files_that_an_upstream_asset_rewrites_during_the_run_are_read_after_it(invoices):
    counts = iter([4, 2])

    @dg.asset
    def exported() -> None:
        Path("invoice/snapshots.jsonl").write_text("\n".join(map(json.dumps, invoices[: next(counts)])))

    ours = build_defs(["invoice"], "evals", deps={"invoice": [exported]})
    job = dg.Definitions.merge(
        ours, dg.Definitions([exported], jobs=[dg.define_asset_job("all")])
    ).resolve_job_def("all")
    for count in (4, 2):
        assert job.execute_in_process().success
        assert len(current_cases()) == count


def test_it_merges_with_a_project_that_has_our_names_and_with_itself(invoices):
    @dg.asset
    def prices():
        return 1

    theirs = dg.Definitions(
        [prices],
        jobs=[dg.define_asset_job("evaluate", [prices])],
        resources={"evaluation": "theirs"},
        executor=dg.multiprocess_executor,
    )
    defs = dg.Definitions.merge(
        theirs, build_defs(["dispatch"], "a"), build_defs(["invoice"], ["team", "b"], home="other")
    )
    dg.Definitions.validate_loadable(defs)
    selected = defs.resolve_job_def("a_evaluate").asset_layer.executable_asset_keys
    assert {key.path[0] for key in selected} == {"a"}
    assert not any("search" in key.path[-1] for key in defs.resolve_asset_graph().get_all_asset_keys())
    config = {"resources": {"team_b_evaluation": {"config": {"cases": 2, "models": ["template"]}}}}
    assert defs.resolve_job_def("team_b_evaluate").execute_in_process(config).success
    assert query(Path("other"), "SELECT passed FROM runs") == [(2,)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"suites": ["invoices"]}, "no suite 'invoices'"),
        ({"key_prefix": "a-b"}, "key_prefix"),
        ({"cases": {"dispatch": "days"}}, "in deps"),
        ({"suites": ["search"], "deps": {"invoice": ["x"]}}, "not among its suites"),
    ],
)
def test_mistakes_are_named(invoices, arguments, cause):
    with pytest.raises(UserError, match=cause):
        build_defs(**arguments)


@pytest.mark.slow
def test_steps_in_processes_of_their_own_share_one_launch(invoices, tmp_path):
    (tmp_path / "team_project.py").write_text(
        "import explain_eval\n\n\ndef job():\n"
        "    return explain_eval.build_defs(['invoice'], 'evals').resolve_job_def('evals_evaluate')\n"
    )
    with dg.instance_for_test() as instance:
        job = dg.build_reconstructable_job(
            "team_project", "job", reconstructor_working_directory=str(tmp_path)
        )
        assert dg.execute_job(job, instance).success
    assert query(Path("results"), "SELECT count(*) FROM runs WHERE complete") == [(2,)]
