"""Two ways for a test to fill a home: the real command, or its steps in this process, which is quicker."""

import os
import subprocess
import sys

from explain_eval.assets.catalogue import build_catalogue
from explain_eval.assets.launch import Launch, Selection
from explain_eval.assets.settings import Settings
from explain_eval.assets.workspace import Workspace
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


def evaluate(home, suites=("dispatch",), settings=None, selection=None, report=False, **launch):
    """Materialise what is due, without Dagster. Returns each step's result by name."""
    ws = Workspace(home, settings or Settings(), Launch(selection=Selection(**selection or {}), **launch))
    due = build_catalogue(ws.settings).due(ws, suites)
    return {step.name: ws.materialize(step) for step in due if step.suite or report}


def query(home, sql, *parameters):
    with connect(home) as connection:
        return connection.execute(sql, parameters).fetchall()
