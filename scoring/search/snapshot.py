"""The search snapshot as typed data."""

import json
from pathlib import Path
from typing import NamedTuple

import jsonschema_rs

from explain_eval.errors import UserError
from explain_eval.scoring.suite import Snapshot

_SNAPSHOT = jsonschema_rs.validator_for(
    json.loads(Path(__file__).with_name("snapshot_schema.json").read_bytes()), mask="it", offline=True
)


class Step(NamedTuple):
    """A row of the snapshot's trace."""

    step: int
    action: str
    depth: int
    axis: str
    x: float
    y: float
    distance: float
    bound: float
    kept: int


class Search:
    def __init__(self, snapshot: Snapshot) -> None:
        for error in _SNAPSHOT.iter_errors(snapshot):
            place = ".".join(map(str, ("snapshot", *error.instance_path)))
            raise UserError(f"Not a search snapshot: at {place}, {error.message}. Check the suite's name.")
        self.query, self.tree, self.totals = snapshot["query"], snapshot["tree"], snapshot["totals"]
        self.nearest = snapshot["nearest_found"] or {}
        self.rows = snapshot["trace"]["rows"]

    def step(self, number: float) -> Step | None:
        """The step, if it was sent."""
        return Step(*self.rows[int(number) - 1]) if 1 <= number <= len(self.rows) else None
