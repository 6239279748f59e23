"""The dispatch suite, put together."""

import json
from pathlib import Path

from explain_eval.scoring.dispatch.checks import CHECKS, judge
from explain_eval.scoring.dispatch.faults import FAULTS
from explain_eval.scoring.dispatch.templates import TEMPLATES
from explain_eval.scoring.suite import Suite
from explain_eval.scoring.version import scorer_version

_HERE = Path(__file__).parent

SUITE = Suite(
    name="dispatch",
    version=scorer_version(_HERE),
    prompt=(_HERE / "prompt.md").read_text(encoding="utf-8"),
    schema=json.loads((_HERE / "schema.json").read_text(encoding="utf-8")),
    checks=CHECKS,
    judge=judge,
    templates=TEMPLATES,
    faults=FAULTS,
    check_docs={
        "charging_times": "It says when the battery charged, and each such time is in a charging block.",
        "selling_times": "It says when the battery sold, and each such time is in a selling block.",
        "revenue_stated": "It gives the day's revenue, and tells no loss as earnings, or the reverse.",
    },
)
