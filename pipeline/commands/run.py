"""`explain-eval run`."""

from pathlib import Path
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption, SettingsOption
from explain_eval.pipeline.gate import AcrossPromptsOption, BaselineOption, Gate, JsonOption, MinRateOption


def run(
    suite: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="dispatch, search or your own. By default, all.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="anthropic:MODEL, openai:MODEL or a name from the settings; may be repeated. "
            "By default the baselines template and template:faulty, which cost nothing.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder with prices/ and points/. By default, a generated sample."),
    ] = None,
    cases: Annotated[
        int | None, typer.Option(metavar="N", help="Draw N cases in place of the reference set.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Seed of that draw.")] = None,
    repeats: Annotated[
        int | None,
        typer.Option(metavar="K", help="Ask each case K times. By default 1, or as the run was begun."),
    ] = None,
    prompt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own system prompt, for one --suite.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Begin a new run though the last is finished.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the calls, tokens and cost; change and spend nothing.")
    ] = False,
    batch: Annotated[bool, typer.Option("--batch", help="Use the providers' batch APIs.")] = False,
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
    across_prompts: AcrossPromptsOption = False,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
    settings_file: SettingsOption = None,
) -> None:
    """Compute the cases, ask the models, score the replies and show the rates.

    An unfinished run continues, and a finished one is left alone. Exits 0 when done, 1 when the gate
    failed, 2 on an error, and 3 when some replies could not be graded.
    """
    from explain_eval.assets.launch import Launch
    from explain_eval.assets.settings import load_settings, validated, with_changes
    from explain_eval.assets.workspace import Workspace
    from explain_eval.errors import UserError
    from explain_eval.pipeline.main_job import MainJob
    from explain_eval.pipeline.progress import TerminalProgress

    gate, settings, place = Gate(min_rate, baseline), load_settings(settings_file), "In the options"
    suites = list(dict.fromkeys(suite or settings.suite_names))
    if prompt and len(suites) > 1:
        raise UserError("--prompt is the prompt of one suite. Say which with --suite.")
    if seed is not None and cases is None and settings.cases is None:
        raise UserError("--seed picks a drawn set, and the reference sets are fixed. Add --cases N.")
    limits = with_changes(
        settings.limits,
        place,
        concurrency=concurrency,
        retries=retries,
        max_calls=max_calls,
        max_cost_usd=max_cost,
    )
    selection = {
        "data": data and data.resolve(),
        "cases": cases,
        "seed": seed,
        "prompt": prompt and prompt.resolve(),
    }
    asked = {
        "models": model or (),
        "selection": selection,
        "repeats": repeats,
        "again": again,
        "batch": batch,
    }
    progress = TerminalProgress()
    ws = Workspace(
        home, settings.model_copy(update={"limits": limits}), validated(Launch, asked, place), progress
    )
    job = MainJob(ws, suites, gate, across_prompts)
    try:
        raise typer.Exit(job.rehearse(as_json) if dry_run else job.run(yes, as_json))
    except KeyboardInterrupt:
        progress.say("Interrupted. Every reply so far is kept, and the same command continues.")
        raise
