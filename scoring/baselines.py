"""Replies written by rule, which need no key and show what the harness makes of known quality."""

import json
import random

from explain_eval.errors import UserError
from explain_eval.scoring.suite import Snapshot, Suite

BASELINES = ("template", "template:faulty")
FAULTY_SHARE = 1 / 3


def baseline_reply(suite: Suite, name: str, case_id: str, snapshot: Snapshot, repeat: int = 0) -> str:
    """The raw reply of a baseline. Its faults are seeded by the suite, the case and the repeat."""
    if not suite.templates:
        raise UserError(f"Suite {suite.name} has no template, so {name} cannot answer it. Give --model.")
    reply = next(iter(suite.templates.values()))(snapshot)
    if reply is None:
        return ""
    draw = random.Random(f"{suite.name}/{case_id}/{repeat}")
    if name == "template:faulty" and draw.random() < FAULTY_SHARE:
        planted = (fault.plant(reply, snapshot) for fault in draw.sample(suite.faults, len(suite.faults)))
        faulty = next((copy for copy in planted if copy is not None), None)
        if faulty is None:
            return ""  # The one fault that every suite has: no usable reply.
        reply = faulty
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
