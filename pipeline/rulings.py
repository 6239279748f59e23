"""Holding one suite's runs to a gate: finding their baseline, and ruling on each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from explain_eval.assets.readings import Reader, reader_columns
from explain_eval.assets.runs import Run as Planned
from explain_eval.assets.runs import stored_runs
from explain_eval.errors import UserError
from explain_eval.pipeline.gate import Gate, Ruling
from explain_eval.warehouse.baselines import (
    SAVE_AGAIN,
    Pin,
    SavedRun,
    accepted_runs,
    closest,
    read_baseline,
    read_pins,
)
from explain_eval.warehouse.choosing import (
    Run,
    comparable,
    different_readers,
    not_comparable,
    read_runs,
    require_known,
)
from explain_eval.warehouse.comparing import Result, Tally, Verdicts
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.logs import LOG_SET
from explain_eval.warehouse.tables.results import BASELINE_PINS, RULES
from explain_eval.warehouse.views import snapshot


@dataclass(frozen=True)
class Baseline:
    """`name` is a run's id, or the path of a saved baseline, which has no `run` in this home."""

    name: str
    scorer_version: str | None
    run: Run | None = None


@dataclass(frozen=True)
class Referee:
    """`runs` is every run of the home, newest first."""

    gate: Gate
    verdicts: Verdicts
    runs: Sequence[Run]
    pins: Sequence[Pin]
    across_prompts: bool

    def baseline(self, gated: Sequence[Run]) -> Baseline | None:
        """What `gated`, all of one suite, are held to. None when the gate names a run of another suite."""
        name, newest = self.gate.baseline, min(gated, key=self.runs.index)
        if name is None:
            return None
        if path := self.gate.baseline_file:
            return self._saved(path, gated)
        require_known(self.runs, name)
        run = next((run for run in self.runs if run.run_id == name), None)
        if run and run.suite != newest.suite:
            return None
        run = run or self._of_model(name, newest, alone=all(each.model == name for each in gated))
        for each in gated:
            if each.complete and each.reader_id != run.reader_id:
                raise different_readers(each, run)
            if not comparable(run, each, self.across_prompts):
                accept = f"make it the baseline with `explain-eval baseline {each.run_id}`"
                remedy = "add --across-prompts to pair their shared cases" + f", or {accept}" * (
                    each.model == name
                )
                raise not_comparable(each, run, remedy)
        return Baseline(run.run_id, run.scorer_version, run)

    def rule(self, result: Result, baseline: Baseline | None) -> list[Ruling]:
        run = result.run
        if reason := _incomplete(run, baseline.run if baseline else None):
            return [Ruling(run.run_id, "complete", "incomplete", reason)]
        rulings = self.gate.on_rate(result)
        if baseline and baseline.run == run:
            rulings.append(Ruling(run.run_id, "baseline", "passed", "it is itself the baseline"))
        elif baseline:
            test = self.verdicts.difference(run.run_id, baseline.name)
            # The id of an imported run says nothing of what it is.
            name = baseline.run.model if baseline.run and baseline.run.imported else baseline.name
            rulings.append(self.gate.on_drop(run.run_id, name, test))
        return rulings

    def require_accepted_on_set(self, planned: Planned) -> None:
        """A model that is held to itself needs an accepted run on the set. A rejected one will not do."""
        own = [run for run in self.runs if (run.suite, run.model) == (planned.suite, planned.model)]
        accepted = accepted_runs(self.verdicts, own, self.pins, self._passes).runs
        if accepted and not any(run.set_hash == planned.set_hash or run.imported for run in accepted):
            rejected = [run.run_id for run in own if run.set_hash == planned.set_hash and run.complete]
            raise UserError(
                f"--baseline {planned.model} has no accepted run on this {planned.suite} set. Add "
                f"--across-prompts to pair the cases that it shares with {accepted[-1].run_id}"
                + "".join(f", or accept a run with `explain-eval baseline {each}`" for each in rejected[:1])
                + "."
            )

    def _of_model(self, model: str, newest: Run, alone: bool) -> Run:
        """A model's last accepted run. If it is `alone` in the gate, that means one other than `newest`."""
        own = [run for run in self.runs if (run.suite, run.model) == (newest.suite, model)]
        pinned = [run_id for run_id, _ in self.pins if any(run.run_id == run_id for run in own)]
        if pinned[-1:] == [newest.run_id]:
            return newest
        others = [run for run in own if not (alone and run == newest)]
        if not others:
            raise _no_baseline(model, newest.suite)
        accepted, anchors = accepted_runs(self.verdicts, own, self.pins, self._passes)
        options = [run for run in accepted if run in others]
        found = closest(self.verdicts, newest, options)
        if found and newest in own and newest.complete and newest not in accepted:
            anchor = closest(self.verdicts, newest, anchors)
            if anchor and comparable(anchor, newest, self.across_prompts) and self._passes(newest, found):
                return anchor
        if not alone and not (found and comparable(found, newest, self.across_prompts)):
            # Another model is held to this one as it is on their set, whatever became of its own past.
            on_set = [run for run in others if run.set_hash == newest.set_hash]
            found = min(on_set, key=lambda run: not run.complete, default=found)
        if (
            not found
            and newest in accepted
            and any(closest(self.verdicts, newest, [run]) for run in others if run.complete)
        ):
            # Every other run came later and failed, as when a rejected prompt has been taken back.
            return newest
        return found or (options or others[:1])[-1]

    def _passes(self, run: Run, baseline: Run) -> bool:
        low = Tally.of(self.verdicts.histogram(run.run_id)).rate.low or 0
        test = self.verdicts.difference(run.run_id, baseline.run_id)
        ruling = self.gate.on_drop(run.run_id, baseline.run_id, test)
        return ruling.status == "passed" and low >= (self.gate.min_rate or 0)

    def _saved(self, path: Path, gated: Sequence[Run]) -> Baseline:
        saved = _saved_run(path, gated[0].suite, gated[0].reader)
        name = f"{path} ({gated[0].suite})"
        self.verdicts.add(name, saved.counts())
        return Baseline(name, saved.scorer_version)


def _incomplete(run: Run, baseline: Run | None) -> str | None:
    if not run.complete and run.mistyped:
        return f"the provider knows no model {run.model}; mend its id, or name the models to gate"
    if not run.complete:
        if not (run.latest or run.imported):
            return f"it has replies not graded, and a later run has replaced it; gate {run.model} instead"
        return (
            "it has replies not yet graded; `explain-eval run` continues it, "
            "or begins a new run if the model or application has changed since"
        )
    if baseline and not baseline.complete:
        # Only a model's newest run on a set can be continued.
        advice = "; finish that run, or" if baseline.latest else " and a later run has replaced it;"
        return (
            f"its baseline {baseline.run_id} has replies not graded{advice} accept this one "
            f"with `explain-eval baseline {run.run_id}` and give --baseline {run.model}"
        )
    return None


def require_baseline(
    store: Store,
    gate: Gate,
    planned: Sequence[Planned],
    across_prompts: bool,
    readers: Mapping[str, Reader | None],
) -> None:
    """A --baseline that cannot serve for the `planned` runs must show before the bill does."""
    name, suites = str(gate.baseline), {run.suite for run in planned}
    known = [*stored_runs(store, origin=["manual", "reference", "log"]), *planned]
    named = [run for run in known if name in (run.run_id, run.model)]
    pinned = store.read(BASELINE_PINS)["run_id"].to_pylist()
    for suite in sorted(suites & {run.suite for run in named if run.run_id == name} or suites):
        reader = reader_columns(readers[suite])
        if gate.baseline_file:
            _saved_run(gate.baseline_file, suite, reader["reader"] or RULES)
            continue
        own = [run for run in planned if run.suite == suite]
        options = [
            run
            for run in named
            if run.suite == suite
            and (run.run_id in (name, *pinned) or any(run.run_id != each.run_id for each in own))
        ]
        if not options:
            raise _no_baseline(name, suite)
        # This launch's own runs get its reader, and so does an asked run that is named by its id.
        to_be_read = {name, *(run.run_id for run in own)}
        if not any(
            run.reader_id == reader["reader_id"] or (run.run_id in to_be_read and run.set_hash != LOG_SET)
            for run in options
        ):
            last = options[-1]
            remedy = (
                "import it again with this reader"
                if last.set_hash == LOG_SET
                else f"give --baseline {last.run_id} to have this one read it too"
            )
            raise UserError(
                f"--baseline {name} was read by another reader, {last.reader or RULES}; {remedy}."
            )
        if not (across_prompts or any(run.set_hash in (own[0].set_hash, LOG_SET) for run in options)):
            raise UserError(
                f"--baseline {name} has no other run on this {suite} set. Add --across-prompts to pair the "
                "cases that it shares with an earlier set."
            )
        if not across_prompts and [run.model for run in own] == [name]:
            with snapshot(store.home, small_rows=True) as connection:
                history = Verdicts(connection), read_runs(connection), read_pins(connection)
                Referee(gate, *history, across_prompts).require_accepted_on_set(own[0])


def _saved_run(path: Path, suite: str, reader: str) -> SavedRun:
    saved = read_baseline(path).get(suite)
    if saved is None:
        raise UserError(f"{path} holds no {suite} run; give --suite, or {SAVE_AGAIN}.")
    if saved.reader != reader:
        raise UserError(
            f"{path} holds a run that {saved.reader} read; give --reader {saved.reader}, or {SAVE_AGAIN}."
        )
    return saved


def _no_baseline(name: str, suite: str) -> UserError:
    return UserError(
        f"--baseline {name} has no other {suite} run to compare with; run it first, or give --suite."
    )
