"""Two ways for a test to fill a home: the real command, or the same job in this process, which is quicker."""

import os
import subprocess
import sys

from explain_eval.assets.evaluation import Evaluation
from explain_eval.assets.launch import Launch, Selection
from explain_eval.assets.settings import Settings
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.main_job import MainJob
from explain_eval.warehouse.views import connect

COMMAND = [sys.executable, "-P", "-m", "explain_eval.pipeline.cli"]


def cli(*arguments, cwd, env=None, input=""):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=input,
        capture_output=True,
        text=True,
        timeout=600,
    )


def evaluate(home, suites=("dispatch",), settings=None, selection=None, report=True, **launch):
    """Do what `run --yes` does, with Dagster's history in memory. Returns the assets that were built anew."""
    import dagster as dg

    launch = Launch(suites=suites, selection=Selection(**selection or {}), **launch)
    with dg.DagsterInstance.ephemeral() as instance:
        MainJob(Evaluation(home, settings or Settings(), launch)).build(None, Gate(), instance)
        events = [
            entry.asset_materialization
            for run in instance.get_runs(ascending=True)
            for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        ]
    return list(dict.fromkeys(each.asset_key.path[-1] for each in events if each.metadata["rebuilt"].value))


def query(home, sql, *parameters):
    with connect(home) as connection:
        return connection.execute(sql, parameters).fetchall()
