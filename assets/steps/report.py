"""The last step: the home's results as one HTML file."""

from pathlib import Path

from explain_eval.assets.versions import Built
from explain_eval.warehouse.store import Store


def build_report(store: Store) -> Built:
    from explain_eval.report.build import write_report

    path = write_report(store.home)
    return Built(facts={"file": str(path.relative_to(store.home)), "path": str(path)})


def report_path(store: Store) -> Path | None:
    stamp = store.manifest().stamps.get("report")
    return store.home / str(stamp.facts["file"]) if stamp and stamp.facts else None
