"""The main job, behind `run` and `evaluate`: price the runs, confirm them, build them and gate them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explain_eval.assets.abandoned_batches import settle_batches
from explain_eval.assets.due import due, stale_sets
from explain_eval.assets.evaluation import Evaluation, Progress
from explain_eval.assets.launch import Launch
from explain_eval.assets.quotes import Confirm, Quote
from explain_eval.assets.readings import Reader
from explain_eval.assets.run_choice import ChosenRun, begin_runs, choose_run, model_name, resolve
from explain_eval.assets.runs import missing_replies, stored_runs
from explain_eval.assets.settings import load_settings, validated, with_changes
from explain_eval.assets.sources import logged_case_count, observed
from explain_eval.assets.steps.calls import has_work
from explain_eval.assets.steps.readings import has_reading_to_do, launch_reader, reading_quotes, unread_runs
from explain_eval.assets.steps.report import report_path
from explain_eval.assets.steps.sets import current_set
from explain_eval.assets.suites import require_suite
from explain_eval.assets.versions import of_model
from explain_eval.errors import UserError
from explain_eval.pipeline.estimates import quote
from explain_eval.pipeline.gate import Gate
from explain_eval.pipeline.results import Results
from explain_eval.providers.cost import require_price
from explain_eval.providers.models import require_key
from explain_eval.scoring.baselines import BASELINES
from explain_eval.scoring.sets import CaseSet
from explain_eval.warehouse import views
from explain_eval.warehouse.audit import seal_abandoned
from explain_eval.warehouse.repair import rebuild_mark, require_whole
from explain_eval.warehouse.tables.calls import CALLS
from explain_eval.warehouse.tables.sets import SETS

if TYPE_CHECKING:
    from dagster import DagsterInstance

_LIMITS = ("concurrency", "retries", "max_calls", "max_cost_usd")
_REMARKS = {
    "days_left_out": "Days left out for a gap or a clock change: {:,}. The view left_out_days lists them.",
    "days_absent": "Days between the first and the last that have no prices: {:,}.",
    "rows_without_coordinates": "Rows without coordinates left out: {:,}.",
}


def from_options(home: Path, settings_file: Path | None, progress: Progress, **options: Any) -> Evaluation:
    """`options` are the fields of a launch and of its selection, and the limits that it may change."""
    settings, place = load_settings(settings_file), "In the options"
    suites = list(dict.fromkeys(options.pop("suites") or settings.suite_names))
    selection = {name: options.pop(name) for name in ("data", "cases", "seed", "prompt")}
    if selection["prompt"] and len(suites) > 1:
        raise UserError("--prompt is the prompt of one suite. Say which with --suite.")
    if selection["seed"] is not None and selection["cases"] is None and settings.cases is None:
        raise UserError("--seed picks a drawn set, and the reference sets are fixed. Add --cases N.")
    for name in ("data", "prompt"):
        selection[name] = selection[name] and Path(selection[name]).expanduser().resolve()
    limits = with_changes(settings.limits, place, **{name: options.pop(name) for name in _LIMITS})
    launch = validated(Launch, {"suites": suites, "selection": selection, **options}, place)
    return Evaluation(home, settings.model_copy(update={"limits": limits}), launch, progress)


class MainJob:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._store = evaluation.store
        self._suites = evaluation.launch.suites
        settings, specs = evaluation.settings, evaluation.launch.models
        for suite in self._suites:
            require_suite(settings, suite)
        self._paid = [model for spec in specs if (model := resolve(settings, spec))]
        self._paid += [reader.model for reader in self._readers().values() if reader]
        names = dict.fromkeys(model_name(settings, spec) for spec in specs or BASELINES)
        self._wanted = [
            (suite, name)
            for name in names
            for suite in self._suites
            if specs or evaluation.suite(suite).templates
        ]
        if not self._wanted:
            raise UserError("That suite has no template, so no baseline. Name a model with --model.")

    def quotes(self) -> list[Quote]:
        """What the job would spend. The home stays as it is."""
        require_whole(self._store)
        seal_abandoned(self._store)
        self._evaluation.versions.reload()
        self._rehearse()
        self._remark()
        return self._quotes()

    def run(
        self, confirm: Confirm | None, gate: Gate, across_prompts: bool, with_cases: bool = False
    ) -> Results:
        from explain_eval.pipeline.summary import summarise

        evaluation = self._evaluation
        for model in self._paid:
            require_key(model)
            require_price(model, evaluation.settings.limits)
        self.build(confirm, gate, across_prompts=across_prompts)
        self._remark()
        for line in self._troubles():
            evaluation.progress.say(line)
        run_ids = list(evaluation.run_ids.values())
        summary = summarise(
            self._store.home, run_ids, gate, across_prompts=across_prompts, with_cases=with_cases
        )
        return Results(summary, report_path(self._store), evaluation.stops)

    def build(
        self,
        confirm: Confirm | None,
        gate: Gate,
        instance: "DagsterInstance | None" = None,
        across_prompts: bool = False,
    ) -> None:
        """Bring the home up to date. Bad input or a declined bill leaves its results as they were."""
        evaluation, store = self._evaluation, self._store
        evaluation.recover()
        _refresh_logs(evaluation)
        confirm = confirm if self._paid else None
        # In a new home there are no results to protect, and Dagster builds every set before it spends.
        if confirm or gate.baseline or evaluation.settings.workers or len(store.read(SETS, ["suite"])):
            try:
                self._rehearse()
            except UserError:
                evaluation.versions.store_findings()
                raise
            if gate.baseline:
                from explain_eval.pipeline.rulings import require_baseline

                require_baseline(
                    store, gate, [each.run for each in self._choose()], across_prompts, self._readers()
                )
            quotes = [each for each in self._quotes() if each.model not in BASELINES] if confirm else []
            if confirm and any(each.estimate.calls for each in quotes):
                confirm(quotes)
            asked = self._begin()
        else:
            self._read_sources()
            asked = self._wanted
        evaluation.versions.reload()
        if not due(evaluation, self._suites, asked):
            evaluation.progress.say("Nothing to do: these runs are finished. --again begins new ones.")
        else:
            # DuckDB builds a new home's views without the interpreter, which is busy importing Dagster.
            with ThreadPoolExecutor(1) as aside:
                prepared = aside.submit(views.prepare, store)
                from explain_eval.pipeline.execution import materialize
            prepared.result()
            materialize(evaluation, self._suites, asked, instance)
        for suite in self._suites:
            evaluation.remember_selection(suite)
        if rebuild_mark(store).exists():
            self._rebuild_other_suites(instance)
            rebuild_mark(store).unlink(missing_ok=True)

    def _rebuild_other_suites(self, instance: "DagsterInstance | None") -> None:
        """A damaged file may have held rows of any suite. Each is built as it last was, for free."""
        from explain_eval.pipeline.execution import materialize

        evaluation, store = self._evaluation, self._store
        for suite in sorted(set(store.read(SETS, ["suite"])[0].to_pylist()) - set(self._suites)):
            try:
                launch = Launch(suites=(suite,), keep_choices=True)
                other = Evaluation(store.home, evaluation.settings, launch, evaluation.progress)
                _refresh_logs(other)
                if stored_runs(store, suite=suite):
                    require_suite(other.settings, suite)
                    materialize(other, [suite], (), instance)
            except UserError as error:
                evaluation.progress.say(f"The damaged results of {suite} could not be restored. {error}")
        evaluation.versions.reload()
        materialize(evaluation, self._suites, (), instance)

    def _read_sources(self) -> None:
        """A missing file is named before anything is built."""
        for suite in self._suites:
            for source in observed(suite):
                self._evaluation.versions.version(source.name)

    def _rehearse(self) -> None:
        self._read_sources()
        if stale_sets(self._evaluation, self._suites):
            from explain_eval.pipeline.execution import rehearse

            rehearse(self._evaluation, self._suites)

    def _sets(self) -> list[tuple[CaseSet, str]]:
        load = self._evaluation.versions.load
        return [
            (current_set(self._evaluation, suite, load(f"{suite}_prompts")), name)
            for suite, name in self._wanted
        ]

    def _choose(self) -> list[ChosenRun]:
        return [choose_run(self._evaluation, cases, name) for cases, name in self._sets()]

    def _readers(self) -> dict[str, Reader | None]:
        return {suite: launch_reader(self._evaluation, suite) for suite in self._suites}

    def _quotes(self) -> list[Quote]:
        chosen = self._choose()
        return [*(quote(self._evaluation, run) for run in chosen), *reading_quotes(self._evaluation, chosen)]

    def _begin(self) -> list[tuple[str, str]]:
        """Store all the runs at once, so that after an interrupt no older run passes for the newest.

        Gives those whose calls asset has something to do.
        """
        evaluation = self._evaluation

        def to_ask(runs: Sequence[ChosenRun]) -> list[tuple[str, str]]:
            return [
                (each.run.suite, each.run.model)
                for each in runs
                if has_work(self._store, each)
                or has_reading_to_do(evaluation, each.run)
                or not evaluation.versions.is_current(of_model(f"{each.run.suite}_calls", each.run.model))
            ]

        if (workers := evaluation.settings.workers) and due(evaluation, self._suites, to_ask(self._choose())):
            from explain_eval.pipeline.executors import require_worker

            require_worker(workers, self._store.home)
        begun = begin_runs(evaluation, self._sets())
        if self._paid:
            settle_batches(evaluation, resumed=[each.run.series_id for each in begun])
        return to_ask(begun)

    def _remark(self) -> None:
        for suite, asset in (("dispatch", "prices"), ("search", "insertion_orders")):
            facts = self._evaluation.versions.facts(asset) if suite in self._suites else {}
            for name, remark in _REMARKS.items():
                if facts.get(name):
                    self._evaluation.progress.say(remark.format(facts[name]))

    def _troubles(self) -> Iterator[str]:
        stops = self._evaluation.stops
        yield from dict.fromkeys(stop.message for stop in stops.values())
        for cases in (
            {cases.suite: cases for cases, _ in self._sets()}.values() if self._paid and not stops else ()
        ):
            yield from unread_runs(self._evaluation, cases)
        for run in stored_runs(self._store, run_id=list(self._evaluation.run_ids.values())):
            if run.model not in stops and missing_replies(self._store, run):
                calls = self._store.read(
                    CALLS, ["answered", "outcome", "error"], series_id=run.series_id, run_id=run.run_id
                )
                for call in [call for call in calls.to_pylist() if not call["answered"]][-1:]:
                    yield f"Last error of {run.model} on {run.suite}: {call['outcome']}: {call['error']}"
                    if self._evaluation.launch.again:
                        yield "To continue that run, repeat the command without --again."


def _refresh_logs(evaluation: Evaluation) -> None:
    for suite in evaluation.launch.suites:
        if logged_case_count(evaluation.store, suite):
            from explain_eval.assets.logs.importing import Importer

            say, count = evaluation.progress.say, evaluation.progress.count
            Importer(evaluation.store, evaluation.settings, suite, say, count).refresh()
