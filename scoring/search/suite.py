"""The search suite, put together."""

import json
from pathlib import Path

from explain_eval.scoring.search.checks import CHECKS, judge
from explain_eval.scoring.search.faults import FAULTS
from explain_eval.scoring.search.template import write_reply
from explain_eval.scoring.suite import Snapshot, Suite, compact_json
from explain_eval.scoring.version import scorer_version

_HERE = Path(__file__).parent


def render(snapshot: Snapshot) -> str:
    """The snapshot as JSON, but for its steps: those follow as CSV, which is smaller and a line to a step."""
    trace = dict(snapshot["trace"])
    table = [trace.pop("columns"), *trace.pop("rows")]
    lines = [compact_json({**snapshot, "trace": trace}), "", *(",".join(map(str, row)) for row in table)]
    if trace["cut"]:
        lines.append(
            f"The trace is cut here, after {trace['steps_sent']} of {snapshot['totals']['steps']} steps."
        )
    return "\n".join(lines)


SUITE = Suite(
    name="search",
    version=scorer_version(_HERE),
    prompt=(_HERE / "prompt.md").read_text(encoding="utf-8"),
    schema=json.loads((_HERE / "schema.json").read_text(encoding="utf-8")),
    checks=CHECKS,
    judge=judge,
    render=render,
    templates={"plain": write_reply},
    faults=FAULTS,
    check_docs={
        "totals": "Its four totals are the search's own.",
        "steps_cited": "It cites a step, and only steps that were sent.",
        "actions": "Each cited step is rightly called a visit or a prune.",
    },
    combined={"fully_grounded": ("valid_reply", "totals", "steps_cited")},
)
