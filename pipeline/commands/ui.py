"""`explain-eval ui`."""

import os
import signal
import socket
import sys
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption, SettingsOption

_HOST = "127.0.0.1"


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="Port on 127.0.0.1.")] = 3000,
    home: HomeOption = DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Start the Dagster UI and its daemon, on the same results and history as `run`."""
    from explain_eval.assets.settings import load_settings
    from explain_eval.errors import UserError
    from explain_eval.pipeline.definitions import code_location
    from explain_eval.pipeline.executors import require_services
    from explain_eval.pipeline.instance import dagster_home, open_instance
    from explain_eval.pipeline.terminal import note

    # Mistakes in the settings are easier to read here than in a code location's stack trace.
    code_location(home, settings_file)
    if workers := load_settings(settings_file).workers:
        require_services(workers)
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        raise UserError(f"Port {port} is in use. Stop what is on it, or give another with --port.") from None
    open_instance(home, workers).dispose()
    instance = dagster_home(home, workers)
    environment = os.environ | {
        "DAGSTER_HOME": str(instance),
        "EXPLAIN_EVAL_HOME": str(home.resolve()),
        # With the working folder on the path, a user's own assets.py or warehouse/ would shadow ours.
        "PYTHONSAFEPATH": "1",
    }
    if settings_file:
        environment["EXPLAIN_EVAL_SETTINGS"] = str(settings_file.resolve())
    note(f"Starting the Dagster UI at http://{_HOST}:{port}/asset-groups. Ctrl-C stops it.")
    # The command that supersedes `dagster dev` wants a project folder, which an installed wheel lacks.
    python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded"]
    location = ["--module-name", "explain_eval.pipeline.definitions", "--working-directory", str(instance)]
    server = ["--host", _HOST, "--port", str(port), "--log-level", "error"]
    # Started in the background, we inherit an ignored SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [*python, "-m", "dagster", "dev", *location, *server], environment)
