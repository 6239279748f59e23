"""The home's Dagster instance: one history for the command line and the UI."""

from importlib.resources import files
from pathlib import Path

from warehouse.files import replacing


def dagster_home(home: Path) -> Path:
    """The instance's folder. Its `dagster.yaml` is written once, and is then the user's to edit."""
    folder = home.resolve() / "dagster"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "dagster.yaml").exists():
        with replacing(folder / "dagster.yaml") as scratch:
            scratch.write_bytes((files("pipeline") / "dagster.yaml").read_bytes())
    return folder
