"""`explain-eval worker`."""

import os
import socket
import sys
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption, SettingsOption


def worker(
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Shown beside its steps. By default, its process id.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, metavar="N", help="Most steps to run at once.")] = 1,
    home: HomeOption = DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Run this home's steps as a Celery worker. Needs [workers] in the settings.

    Ctrl-C or SIGTERM stops it once its steps are done.
    """
    from explain_eval.assets.settings import load_settings
    from explain_eval.errors import UserError
    from explain_eval.pipeline.executors import require_services

    workers = load_settings(settings_file).workers
    if workers is None:
        raise UserError(
            "The settings have no [workers] section. Add one, with broker_url_env and database_url_env."
        )
    require_services(workers)
    # The steps of a run that the UI or the daemon began find their home and settings by these.
    environment = os.environ | {"EXPLAIN_EVAL_HOME": str(home.resolve())}
    if settings_file:
        environment["EXPLAIN_EVAL_SETTINGS"] = str(settings_file.resolve())
    node = f"{name or os.getpid()}@{socket.gethostname()}"
    arguments = [str(home.resolve()), workers.broker_url_env, node, str(steps)]
    os.execve(
        sys.executable,
        [sys.executable, "-P", "-m", "explain_eval.pipeline.worker_process", *arguments],
        environment,
    )
