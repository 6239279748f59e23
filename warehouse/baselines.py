"""The run that another is held to: one that passed or was accepted, or one saved in a file."""

import datetime as dt
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.warehouse.choosing import Run
from explain_eval.warehouse.comparing import Verdicts
from explain_eval.warehouse.tables.results import RULES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_FILE_BYTES = 50_000_000
SAVE_AGAIN = "write it with `explain-eval baseline RUN_OR_MODEL --output FILE`"

# A run that someone accepted, and when.
Pin = tuple[str, dt.datetime]


def read_pins(connection: "DuckDBPyConnection") -> list[Pin]:
    return connection.execute("SELECT run_id, pinned_at FROM baseline_pins ORDER BY pinned_at").fetchall()


class Accepted(NamedTuple):
    """Which of one model's runs on a suite may serve as its baseline, oldest first.

    The `anchors` among them are the standard that later runs must keep to, so that small drops cannot add
    up. A run that is ahead by luck is none, or the standard would creep up until a steady model failed.
    """

    runs: list[Run]
    anchors: list[Run]


def accepted_runs(
    verdicts: Verdicts, runs: Sequence[Run], pins: Sequence[Pin], passes: Callable[[Run, Run], bool]
) -> Accepted:
    """Replay a model's history, so that a run that nobody gated at the time is judged too.

    A complete run is accepted if it `passes` against the closest accepted run and the closest anchor. It is
    an anchor if it is significantly ahead of that one, or if most of its cases are new. A pinned run takes
    the place of all those that it shares a case with.
    """
    by_id = {run.run_id: run for run in runs if run.complete}
    verdicts.load(*by_id)
    events = [(run.started_at, False, run.run_id) for run in by_id.values()]
    events += [(pinned_at, True, run_id) for run_id, pinned_at in pins if run_id in by_id]
    accepted = Accepted([], [])
    for _, pinned, run_id in sorted(events):
        run = by_id[run_id]
        if pinned:
            for kept in accepted:
                kept[:] = [*(other for other in kept if not closest(verdicts, run, [other])), run]
            continue
        last, anchor = (closest(verdicts, run, kept) for kept in accepted)
        if all(passes(run, baseline) for baseline in {last, anchor} if baseline):
            accepted.runs.append(run)
            test = anchor and verdicts.difference(run_id, anchor.run_id)
            if not test or test.ahead == "a" or 2 * test.cases < run.cases:
                accepted.anchors.append(run)
    return accepted


def closest(verdicts: Verdicts, run: Run, others: Sequence[Run]) -> Run | None:
    """The last of `others` on the run's set, or else the last of those that share most cases with it."""
    last_on_set = {other.set_hash: other for other in others}
    if run.set_hash in last_on_set:
        return last_on_set[run.set_hash]
    options = [other for other in reversed(others) if last_on_set[other.set_hash] is other]
    shared = {other: verdicts.difference(run.run_id, other.run_id).cases for other in options}
    best = max(options, key=shared.__getitem__, default=None)
    return best if best and (shared[best] or run.imported) else None


class SavedRun(BaseModel):
    """A run's verdicts with none of its data: each case is a hash of its snapshot, and passes/replies."""

    run_id: str
    model: str
    scorer_version: str | None
    reader: str = RULES
    cases: dict[
        Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")],
        Annotated[str, Field(pattern=r"^\d{1,9}/[1-9]\d{0,8}$")],
    ] = Field(min_length=1)

    def counts(self) -> dict[str, tuple[int, int]]:
        parts = {key: result.partition("/") for key, result in self.cases.items()}
        return {key: (int(passed), int(asked)) for key, (passed, _, asked) in parts.items()}


class BaselineFile(BaseModel):
    explain_eval_baseline: Literal[1]
    suites: dict[str, SavedRun]


def save_baseline(verdicts: Verdicts, runs: Sequence[Run], path: Path) -> None:
    """A case to a line in a fixed order, so that a pull request shows which verdicts changed."""
    suites = {
        run.suite: SavedRun(
            run_id=run.run_id,
            model=run.model,
            scorer_version=run.scorer_version,
            reader=run.reader,
            cases={key: f"{passed}/{asked}" for key, (passed, asked) in verdicts.counts(run.run_id).items()},
        )
        for run in sorted(runs, key=lambda run: run.suite)
    }
    content = BaselineFile(explain_eval_baseline=1, suites=suites).model_dump_json(indent=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_text(content + "\n", encoding="utf-8")


def read_baseline(path: Path) -> dict[str, SavedRun]:
    if not path.is_file():
        raise UserError(f"There is no baseline file {path}; {SAVE_AGAIN}.")
    if path.stat().st_size > MOST_FILE_BYTES:
        raise UserError(f"{path} is over {MOST_FILE_BYTES // 10**6} MB, the limit for a baseline file.")
    try:
        # The standard reader tells the encoding itself, so a file that an editor saved again still reads.
        suites = BaselineFile.model_validate(json.loads(path.read_bytes())).suites
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc'])) or 'its top level'}: {problem['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    else:
        if all(passed <= asked for run in suites.values() for passed, asked in run.counts().values()):
            return suites
        cause = "a case has more passes than replies"
    raise UserError(f"{path} is not a baseline file ({cause}); {SAVE_AGAIN}.")
