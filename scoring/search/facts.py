"""What is true of one search: for each role that a figure can have, the values that it may take."""

import json
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import jsonschema_rs

from intake.errors import UserError
from scoring.reading.grounding import Grounds
from scoring.suite import Snapshot

# The true value first, and then any others that the same wording could fairly mean.
Truths = dict[str, tuple[float, ...]]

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


class Facts:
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

    @cached_property
    def of_search(self) -> Truths:
        totals, nodes, height = self.totals, self.tree["nodes"], self.tree["deepest_level"]
        steps, visits, depth = totals["steps"], totals["comparisons"], totals["max_depth"]
        found = (totals["businesses_found"], *self._of_nearest("businesses"))
        nearest_depth = [step.depth for step in map(self.step, self._of_nearest("step")) if step]
        either_depth = (height, height + 1, depth, depth + 1, *nearest_depth)
        after_nearest = (steps - step for step in self._of_nearest("step"))
        step_counts = (steps, len(self.rows), steps - len(self.rows), *after_nearest)
        return {
            "comparisons": (visits,),
            "pruned": (totals["pruned"],),
            "steps": step_counts,
            "pool_of_steps": step_counts,
            "businesses_found": found,
            "locations_found": (totals["locations_found"], nodes),
            "max_depth": (depth, *nearest_depth),
            "tree_depth": either_depth,
            "either_depth": either_depth,
            "tree_nodes": (nodes,),
            "tree_businesses": (self.tree["businesses"],),
            "pool_of_nodes": (nodes, visits, totals["locations_found"]),
            "pool_of_businesses": (self.tree["businesses"], *found),
            "radius": (self.query["radius"],) if "radius" in self.query else (),
            "nearest_step": self._of_nearest("step"),
            "nearest_distance": self._of_nearest("distance"),
            "nearest_businesses": self._of_nearest("businesses"),
        }

    @cached_property
    def of_summary(self) -> Truths:
        """A nearest search has one answer, so a bare distance or count of businesses can be pinned to it."""
        if "radius" in self.query:
            return self.of_search
        return {
            **self.of_search,
            "distance": self._of_nearest("distance"),
            "businesses": (self.totals["businesses_found"], self.tree["businesses"], *self._unnamed),
        }

    def of_step(self, step: Step, also_named: Collection[Step]) -> Truths:
        """Prose about a step may also speak of those it names, its neighbours, and the best before it."""
        nearby = [step, *also_named, *self._neighbours(step)]
        before = self.step(step.step - 1) or step
        so_far = self._running_totals[step.step - 1]
        gaps = (step.distance, *(named.distance for named in also_named)) if step.action == "prune" else ()
        counts = (*(near.kept for near in nearby), so_far, so_far - step.kept)
        return {
            "depth": (step.depth, step.depth + 1, *(near.depth for near in nearby), self.totals["max_depth"]),
            "businesses": (*counts, *self.of_search["pool_of_businesses"]) if step.kept else (),
            "gap": gaps,
            "bound": (step.bound, before.bound, *(near.bound for near in nearby)),
            "new_bound": (step.bound, *(named.bound for named in also_named)),
            "distance": (
                *(length for near in nearby for length in (near.distance, near.bound)),
                *self._of_nearest("distance"),
                *self.worked_out_at(step),
            ),
        }

    def worked_out_at(self, step: Step) -> tuple[float, ...]:
        """What one subtraction gives: the gaps along each axis, the margin, and the gain on the last best."""
        before = self.step(step.step - 1) or step
        gaps_x = (abs(near.x - self.query["x"]) for near in (step, before))
        gaps_y = (abs(near.y - self.query["y"]) for near in (step, before))
        return (*gaps_x, *gaps_y, abs(step.distance - step.bound), before.bound - step.bound)

    @cached_property
    def shares(self) -> tuple[float, ...]:
        """In percent: of the tree that was visited, of the steps that were prunes or were sent, and so on."""
        totals = self.totals
        ratios = (
            totals["comparisons"] / self.tree["nodes"],
            totals["comparisons"] / self.tree["businesses"],
            totals["businesses_found"] / self.tree["businesses"],
            totals["locations_found"] / totals["comparisons"],
            totals["pruned"] / totals["steps"],
            len(self.rows) / totals["steps"],
        )
        return tuple(100 * share for ratio in ratios for share in (ratio, 1 - ratio))

    @cached_property
    def grounds(self) -> Grounds:
        """Every number sent, with the counts that a reader can take from them at a glance."""
        step, _, depth, _, x, y, distance, bound, kept = zip(*self.rows, strict=True)
        unvisited = self.tree["nodes"] - self.totals["comparisons"]
        return Grounds(
            [self.query, self.totals, self.nearest],
            also=(
                *(*step, *depth, *x, *y, *distance, *bound, *kept, *self._running_totals),
                *(value for values in self.of_search.values() for value in values),
                *self._unnamed,
                unvisited,
            ),
        )

    @property
    def _unnamed(self) -> list[int]:
        """The businesses left at the nearest location once a reply has named one, two or three."""
        there = self.nearest.get("businesses", 0)
        return [there - named for named in (1, 2, 3) if there > named]

    @cached_property
    def _running_totals(self) -> list[int]:
        return list(accumulate(row[-1] for row in self.rows))

    def _of_nearest(self, key: str) -> tuple[float, ...]:
        return (self.nearest[key],) if self.nearest else ()

    def _neighbours(self, step: Step) -> Iterator[Step]:
        earlier = self.rows[: step.step - 1]
        last_kept = next((row for row in reversed(earlier) if row[-1]), None)
        # For a prune, this finds the visit to the same node.
        parent_depth = step.depth - (step.action == "visit")
        parent = next((row for row in reversed(earlier) if row[1:3] == ["visit", parent_depth]), None)
        yield from (Step(*row) for row in (*earlier[-1:], last_kept, parent) if row)
