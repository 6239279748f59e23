"""How the claim engine is to read a search reply."""

import tomllib
from itertools import accumulate, groupby, takewhile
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
    """Each step also gets the bound that it began with, the businesses kept up to it, and the length of its
    run of like actions. The work after the last find is counted too."""
    trace = snapshot["trace"]
    action, bound, kept = (trace["columns"].index(name) for name in ("action", "bound", "kept"))
    rows = trace["rows"]
    runs = [len(list(run)) for _, run in groupby(row[action] for row in rows)]
    derived = {
        "previous_bound": [
            before[bound] if before[bound] != row[bound] else None
            for before, row in zip([rows[0], *rows], rows, strict=False)
        ],
        "kept_so_far": accumulate(row[kept] for row in rows),
        "streak": (length for length in runs for _ in range(length)),
    }
    table = [[*row, *more] for row, *more in zip(rows, *derived.values(), strict=True)]
    view = {**snapshot, "trace": {**trace, "columns": [*trace["columns"], *derived], "rows": table}}
    if not trace["cut"]:
        after = [row[action] for row in takewhile(lambda row: not row[kept], reversed(rows))]
        visits = after.count("visit")
        view["after_last_find"] = {"steps": len(after), "comparisons": visits, "pruned": len(after) - visits}
    return view
