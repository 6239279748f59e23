"""`explain-eval run`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import (
    DEFAULT_HOME,
    BatchOption,
    HomeOption,
    ReaderOption,
    SettingsOption,
    YesOption,
)
from explain_eval.pipeline.gate import (
    AcrossPromptsOption,
    BaselineOption,
    Gate,
    JsonOption,
    JunitOption,
    MarkdownOption,
    MaxDropOption,
    MinRateOption,
)
from explain_eval.pipeline.start_up import spare_imports


def run(
    suite: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="dispatch, search or your own. By default, all.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="anthropic:MODEL, openai:MODEL, python:MODULE:FUNCTION or a name from the settings; "
            "may be repeated. By default the baselines template and template:faulty, which cost nothing.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Folder with prices/ and points/. By default, fetched or generated data."
        ),
    ] = None,
    cases: Annotated[
        int | None, typer.Option(metavar="N", help="Draw N cases in place of the reference set.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Seed of that draw.")] = None,
    repeats: Annotated[
        int | None,
        typer.Option(metavar="K", help="Ask each case K times. A new run asks once by default."),
    ] = None,
    prompt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own system prompt, for one --suite.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Begin new runs, and ask for every reply again.")
    ] = False,
    moved: Annotated[
        bool, typer.Option("--moved", help="The server has only changed its address, so keep its replies.")
    ] = False,
    reader: ReaderOption = None,
    yes: YesOption = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the calls, tokens and cost; change and spend nothing.")
    ] = False,
    batch: BatchOption = False,
    concurrency: Annotated[int | None, typer.Option(metavar="N", help="Most calls in flight.")] = None,
    retries: Annotated[int | None, typer.Option(metavar="N", help="Retries after a passing error.")] = None,
    max_calls: Annotated[
        int | None, typer.Option(metavar="N", help="Cap on these runs' calls, earlier attempts included.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="Cap on these runs' cost, earlier attempts included.")
    ] = None,
    min_rate: MinRateOption = None,
    baseline: BaselineOption = None,
    max_drop: MaxDropOption = None,
    across_prompts: AcrossPromptsOption = False,
    as_json: JsonOption = False,
    markdown: MarkdownOption = None,
    junit: JunitOption = None,
    home: HomeOption = DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Compute the cases, ask the models, score the replies and show the rates.

    An unfinished run continues, and a finished one is left alone. Exits 0 when done, 1 when the gate
    failed, 2 on an error, and 3 when some replies could not be graded.
    """
    spare_imports()
    from explain_eval.pipeline.estimates import consent, print_quotes
    from explain_eval.pipeline.main_job import MainJob, from_options
    from explain_eval.pipeline.next_steps import print_next_steps
    from explain_eval.pipeline.progress import TerminalProgress
    from explain_eval.pipeline.summary_files import clear_files, write_files
    from explain_eval.pipeline.summary_text import print_summary

    gate, progress = Gate(min_rate, baseline, max_drop), TerminalProgress()
    if not dry_run:
        clear_files(markdown, junit)
    evaluation = from_options(
        home,
        settings_file,
        progress,
        suites=suite,
        models=model or (),
        data=data,
        cases=cases,
        seed=seed,
        prompt=prompt,
        repeats=repeats,
        again=again,
        moved=moved,
        batch=batch,
        reader=reader,
        also_read=[baseline] if baseline else [],
        concurrency=concurrency,
        retries=retries,
        max_calls=max_calls,
        max_cost_usd=max_cost,
    )
    job = MainJob(evaluation)
    if dry_run:
        quotes = job.quotes()
        if as_json:
            print(json.dumps({"dry_run": [each.as_json() for each in quotes]}, indent=2))
        else:
            print_quotes(quotes, sys.stdout)
        return
    confirm = consent(yes, evaluation.settings.limits)
    try:
        results = job.run(confirm, gate, across_prompts, with_cases=bool(markdown or junit))
    except KeyboardInterrupt:
        command = "the same command without --again" if again else "the same command"
        progress.say(f"Interrupted. Every reply so far is kept, and {command} continues.")
        raise
    write_files(results.summary, markdown, junit)
    if as_json:
        print(json.dumps(results.as_json(), indent=2))
    else:
        progress.say("")
        print_summary(results.summary)
        print_next_steps(evaluation, results)
    raise typer.Exit(results.exit_code)
