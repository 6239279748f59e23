"""The home's Dagster instance: one history for the command line and the UI."""

from importlib.resources import files
from pathlib import Path

from explain_eval.assets.settings import Workers
from explain_eval.files import replacing
from explain_eval.warehouse.store import Store

_POSTGRES = """
# Written anew at each start, from ../dagster.yaml. Edit that file.
storage:
  postgres:
    postgres_url:
      env: "{variable}"
"""


def dagster_home(home: Path, workers: Workers | None = None) -> Path:
    """The instance's folder. Its `dagster.yaml` is written once, and is then the user's to edit."""
    folder = Store(home).home / "dagster"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "dagster.yaml").exists():
        with replacing(folder / "dagster.yaml") as scratch:
            scratch.write_bytes((files("explain_eval.pipeline") / "dagster.yaml").read_bytes())
    if workers is None:
        return folder
    # Workers cannot share SQLite. Theirs is a second instance, so the first is whole if they are given up.
    shared = folder / "workers"
    shared.mkdir(exist_ok=True)
    storage = _POSTGRES.format(variable=workers.database_url_env)
    with replacing(shared / "dagster.yaml") as scratch:
        scratch.write_bytes((folder / "dagster.yaml").read_bytes() + storage.encode())
    return shared
