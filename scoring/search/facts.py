"""What is true of one search: for each role that a figure can have, the values that it may take."""

import json
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import jsonschema_rs

from explain_eval.errors import UserError
from explain_eval.scoring.reading.grounding import Grounds
from explain_eval.scoring.suite import Snapshot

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
        sent, prunes = len(self.rows), totals["pruned"]
        steps_left = (steps - sent, *(steps - step for step in self._of_nearest("step")))
        return {
            "comparisons": (visits,),
            "some_comparisons": (visits, nodes, nodes - visits, self.tree["businesses"]),
            "pruned": (prunes,),
            "some_pruned": (prunes,),
            "steps": (steps, sent, *steps_left),
            "some_steps": (steps, nodes, self.tree["businesses"]),
            "steps_sent": (sent,),
            "steps_left": (*steps_left, visits, prunes) if sent < steps else (),
            "pool_of_steps": (steps, sent),
            "businesses_found": found,
            "locations_found": (totals["locations_found"], nodes),
            "max_depth": (depth,),
            "depth_of_answer": (depth, *nearest_depth),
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
        """A bare distance is pinned to the nearest location, and so is a count if that is the one answer."""
        place = (*self._of_nearest("x"), *self._of_nearest("y"))
        distances = (*self._of_nearest("distance"), *self.of_search["radius"], *place)
        if "radius" in self.query:
            return {**self.of_search, "distance": distances}
        counts = (self.totals["businesses_found"], self.tree["businesses"], *self._unnamed)
        return {**self.of_search, "distance": distances, "businesses": counts, "more_businesses": counts}

    def of_step(self, step: Step, others: Collection[Step]) -> Truths:
        """For prose about a step, which may also speak of the `others`."""
        meant, before = [step, *others], self.step(step.step - 1) or step
        is_prune, by_radius = step.action == "prune", "radius" in self.query
        depths = (*(near.depth for near in meant), *([self.totals["max_depth"]] if others else []))
        so_far = self._running_totals[step.step - 1]
        counts = (
            *(near.kept for near in meant),
            *((so_far, so_far - step.kept) if by_radius else ()),
            *self.of_search["pool_of_businesses"],
        )
        # A prune's row has no distance to a node, so one given there is from a step around it.
        measured = [*meant, *self.neighbours(step)] if is_prune else meant
        replaced = (before.bound, *(near.bound for near in others)) if step.kept and not by_radius else ()
        return {
            "depth": (*depths, step.depth + 1) if is_prune or others else depths,
            "level": (*depths, step.depth + 1),
            "depth_of_prune": (*depths, step.depth + 1) if is_prune else (),
            "businesses": counts if step.kept else (),
            "more_businesses": (*counts, *_left_unnamed(step.kept)) if step.kept else (),
            "gap": tuple(near.distance for near in meant) if is_prune else (),
            "multiple_of_bound": (step.distance / step.bound,) if step.bound and not replaced else (),
            "bound": (*(near.bound for near in meant), before.bound),
            "new_bound": (step.bound, *(near.bound for near in others if near.bound != before.bound)),
            "previous_bound": replaced,
            "starting_bound": (*replaced, Step(*self.rows[0]).bound) if replaced else (),
            "distance": (
                *(length for near in measured for length in (near.distance, near.bound, near.x, near.y)),
                *(self._of_nearest("distance") if is_prune or others else ()),
                *self.worked_out_at(step),
            ),
        }

    def worked_out_at(self, step: Step) -> tuple[float, ...]:
        """What one subtraction gives: the gaps along each axis, the margin, and the gain on the last best."""
        before = self.step(step.step - 1) or step
        nearby = (step, *self.neighbours(step))
        gaps_x = (abs(near.x - self.query["x"]) for near in nearby)
        gaps_y = (abs(near.y - self.query["y"]) for near in nearby)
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
        return _left_unnamed(self.nearest.get("businesses", 0))

    @cached_property
    def _running_totals(self) -> list[int]:
        return list(accumulate(row[-1] for row in self.rows))

    def _of_nearest(self, key: str) -> tuple[float, ...]:
        return (self.nearest[key],) if self.nearest else ()

    def neighbours(self, step: Step) -> Iterator[Step]:
        """The step before, the last node kept and the parent."""
        earlier = self.rows[: step.step - 1]
        last_kept = next((row for row in reversed(earlier) if row[-1]), None)
        # For a prune, this finds the visit to the same node.
        parent_depth = step.depth - (step.action == "visit")
        parent = next((row for row in reversed(earlier) if row[1:3] == ["visit", parent_depth]), None)
        yield from (Step(*row) for row in (*earlier[-1:], last_kept, parent) if row)


def _left_unnamed(businesses: int) -> list[int]:
    """How many are left at a location once a reply has named one, two or three."""
    return [businesses - named for named in (1, 2, 3) if businesses > named]
