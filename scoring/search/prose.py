"""How the claim engine is to read a search reply."""

import tomllib
from itertools import accumulate
from pathlib import Path

from explain_eval.scoring.claims.engine import Text
from explain_eval.scoring.claims.glossary import Glossary
from explain_eval.scoring.claims.prose import Prose
from explain_eval.scoring.suite import Reply, Snapshot

_GLOSSARY = Glossary(**tomllib.loads(Path(__file__).with_name("glossary.toml").read_text(encoding="utf-8")))


def prose_of(reply: Reply, snapshot: Snapshot) -> Prose:
    whys = (
        Text(f"key_steps.{at}.why", cited["why"], f"step {cited['step']}")
        for at, cited in enumerate(reply["key_steps"])
    )
    return Prose([Text("summary", reply["summary"], "totals"), *whys], snapshot, _GLOSSARY, _view)


def _view(snapshot: Snapshot) -> Snapshot:
    """Each step also gets the bound that it began with, and the businesses kept up to it."""
    trace = snapshot["trace"]
    bound, kept = (trace["columns"].index(name) for name in ("bound", "kept"))
    rows = trace["rows"]
    so_far = accumulate(row[kept] for row in rows)
    derived = [
        [*row, before[bound] if before[bound] != row[bound] else None, total]
        for row, before, total in zip(rows, [rows[0], *rows], so_far, strict=False)
    ]
    return {
        **snapshot,
        "trace": {**trace, "columns": [*trace["columns"], "previous_bound", "kept_so_far"], "rows": derived},
    }
