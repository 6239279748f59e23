"""The main job on the command line: build and price the sets, ask leave, run the assets, show the results."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from explain_eval.assets.catalogue import build_catalogue
from explain_eval.assets.run_choice import plans, resolve
from explain_eval.assets.runs import Plan, stored_runs, take_up, unshown_mark
from explain_eval.assets.steps.calls import stops
from explain_eval.assets.steps.report import report_path
from explain_eval.assets.suites import require_suite
from explain_eval.assets.workspace import CheckFailed, Workspace
from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import DEFAULT_HOME, ERROR_EXIT
from explain_eval.pipeline.estimates import Quote, print_quotes, quote
from explain_eval.pipeline.gate import Gate
from explain_eval.providers.attempts import FATAL
from explain_eval.providers.cost import Budget
from explain_eval.providers.models import require_key
from explain_eval.warehouse import views
from explain_eval.warehouse.audit import seal_abandoned
from explain_eval.warehouse.tables.calls import CALLS


class MainJob:
    def __init__(self, ws: Workspace, suites: Sequence[str], gate: Gate, across_prompts: bool) -> None:
        for suite in suites:
            require_suite(ws.settings, suite)
        self._ws = ws
        self._suites = suites
        self._gate = gate
        self._across_prompts = across_prompts
        self._catalogue = build_catalogue(ws.settings)
        self._models = [model for spec in ws.launch.models if (model := resolve(ws.settings, spec))]

    def rehearse(self, as_json: bool) -> int:
        quotes = self._quotes(self._plan())
        if as_json:
            print(json.dumps({"dry_run": [each.as_json() for each in quotes]}, indent=2))
        else:
            print_quotes(quotes, sys.stdout)
        return 0

    def run(self, yes: bool, as_json: bool) -> int:
        ws = self._ws
        for model in self._models:
            require_key(model)
            Budget(ws.settings.limits).require_price(model)
        try:
            wanted = self._plan()
        except CheckFailed as failure:
            ws.record_failure(failure)
            raise
        self._require_baseline(wanted)
        if self._models and not yes and os.isatty(0):
            self._ask_leave(wanted)
        due = self._catalogue.due(ws, self._suites)
        if due and ws.settings.workers:
            from explain_eval.pipeline.executors import require_worker

            require_worker(ws.settings.workers, ws.store.home)
        # Stored together, so that an interrupted --again knows every run that it meant to begin.
        take_up(ws, wanted)
        marks = [unshown_mark(ws.store, plan) for plan in wanted]
        for mark in marks if ws.launch.again else ():
            mark.parent.mkdir(exist_ok=True)
            mark.touch()
        for suite in self._suites:
            ws.remember_selection(suite)
        if due:
            # DuckDB builds a new home's views without the interpreter, which is busy importing Dagster.
            with ThreadPoolExecutor(1) as aside:
                prepared = aside.submit(views.prepare, ws.store)
                from explain_eval.pipeline.execution import execute
            prepared.result()
            execute(ws, self._catalogue, self._suites, due)
        else:
            ws.progress.say("Nothing to do: these runs are finished. --again begins new ones.")
        exit_code = self._show(wanted, as_json)
        for mark in marks:
            mark.unlink(missing_ok=True)
        return exit_code

    def _plan(self) -> list[Plan]:
        """Build the sets in memory, so that bad input or a failed check leaves the home as it was."""
        ws = self._ws
        seal_abandoned(ws.store)
        for suite in self._suites:
            for source in self._catalogue.sources([suite]):
                ws.version(source)
        for suite in self._suites:
            ws.version(self._catalogue.step(f"{suite}_self_test"))
        for remark in self._remarks():
            ws.progress.say(remark)
        wanted = plans(ws, [self._catalogue.step(f"{suite}_prompts") for suite in self._suites])
        if not wanted:
            raise UserError("That suite has no template, so no baseline. Name a model with --model.")
        return wanted

    def _remarks(self) -> Iterator[str]:
        built = [step for step in self._catalogue.steps if step.suite in self._suites and not step.due]
        facts = {name: value for step in built for name, value in self._ws.output(step).facts.items()}
        if days := facts.get("days_left_out"):
            yield f"Days left out for a gap or a clock change: {days:,}. The view left_out_days lists them."
        if days := facts.get("days_absent"):
            yield f"Days between the first and the last that have no prices: {days:,}."
        if rows := facts.get("rows_without_coordinates"):
            yield f"Rows without coordinates left out: {rows:,}."

    def _quotes(self, wanted: Sequence[Plan]) -> list[Quote]:
        return [quote(self._ws, plan) for plan in wanted]

    def _ask_leave(self, wanted: Sequence[Plan]) -> None:
        quotes = self._quotes([plan for plan in wanted if plan.model])
        if any(each.estimate.calls for each in quotes):
            print_quotes(quotes, sys.stderr)
            sys.stderr.write("Go ahead? [y/N] ")
            sys.stderr.flush()
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise UserError("Not confirmed, so nothing was asked or spent. --yes skips this question.")

    def _require_baseline(self, wanted: Sequence[Plan]) -> None:
        """A --baseline that will not do must show before the bill does."""
        if (name := self._gate.baseline) is None:
            return
        gated = [plan.run for plan in wanted]
        named = [run for run in (*stored_runs(self._ws.store), *gated) if name in (run.run_id, run.model)]
        by_id = {run.suite for run in named if run.run_id == name}
        for suite in by_id.intersection(self._suites) or self._suites:
            own = [run for run in gated if run.suite == suite]
            if own and not any(
                run.suite == suite
                and (self._across_prompts or run.set_hash == own[0].set_hash)
                and any(other.run_id != run.run_id for other in own)
                for run in named
            ):
                raise UserError(
                    f"--baseline {name} has no other run on this {suite} set. Run it first, add it with "
                    "--model, or give --across-prompts if only the prompt differs."
                )

    def _show(self, wanted: Sequence[Plan], as_json: bool) -> int:
        from explain_eval.pipeline.summary import summarise
        from explain_eval.pipeline.summary_text import print_summary

        ws = self._ws
        reasons = {model: stop.message for model, stop in stops(ws).items()}
        for reason in dict.fromkeys(reasons.values()):
            ws.progress.say(reason)
        for error in self._last_errors(plan for plan in wanted if plan.run.model not in reasons):
            ws.progress.say(error)
        run_ids = [plan.run.run_id for plan in wanted]
        summary = summarise(ws.store.home, run_ids, self._gate, across_prompts=self._across_prompts)
        report = report_path(ws)
        if as_json:
            print(json.dumps(summary.as_json() | {"report": str(report), "stopped": reasons}, indent=2))
        else:
            ws.progress.say("")
            print_summary(summary)
            print(f"\nReport: {report and _near(report)}\n\nNext:")
            generated = any(result.run.generated for each in summary.suites for result in each.results)
            for command, purpose in self._next_steps(generated):
                print(f"  {purpose:<24}{command}")
        return ERROR_EXIT if any(stop.reason in FATAL for stop in stops(ws).values()) else summary.exit_code

    def _last_errors(self, wanted: Iterable[Plan]) -> Iterator[str]:
        for plan in wanted:
            if plan.owed(self._ws.store):
                calls = self._ws.store.read(CALLS, ["answered", "outcome", "error"], run_id=plan.run.run_id)
                for call in [call for call in calls.to_pylist() if not call["answered"]][-1:]:
                    whose = f"{plan.run.model} on {plan.run.suite}"
                    yield f"Last error of {whose}: {call['outcome']}: {call['error']}"

    def _next_steps(self, generated: bool) -> Iterator[tuple[str, str]]:
        home, program = self._ws.store.home, _program()
        at_home = "" if home == DEFAULT_HOME.resolve() else f" --home {shlex.quote(_near(home))}"
        if generated:
            yield f"{program} fetch{at_home}", "Get the real data"
        if not self._models:
            yield (
                f"{program} run --model anthropic:claude-haiku-4-5{self._same_set()}{at_home}",
                "Ask a model",
            )
        else:
            yield f"{program} review{at_home}", "Check the verdicts"
        yield f'{program} sql "FROM finding_kinds"{at_home}', "See what went wrong"
        yield f"{program} ui{at_home}", "Open the Dagster UI"

    def _same_set(self) -> str:
        """The options that chose this launch's sets."""
        suites = self._suites if len(self._suites) < len(self._ws.settings.suite_names) else ()
        options = [("suite", suite) for suite in suites] + list(self._ws.launch.selection)
        return "".join(
            f" --{name} {shlex.quote(_near(value) if isinstance(value, Path) else str(value))}"
            for name, value in options
            if value is not None
        )


def _program() -> str:
    """This command as the user can type it, also when its environment is not activated."""
    return (
        "explain-eval" if shutil.which("explain-eval") else shlex.quote(_near(Path(sys.argv[0]).absolute()))
    )


def _near(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
