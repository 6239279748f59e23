"""The dispatch suite, put together."""

import json
from pathlib import Path

from scoring.dispatch.checks import CHECKS, judge
from scoring.dispatch.faults import FAULTS
from scoring.dispatch.templates import TEMPLATES
from scoring.suite import Suite
from scoring.version import scorer_version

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
)
