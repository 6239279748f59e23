"""`explain-eval compare`."""

import json
from typing import Annotated

import typer

from explain_eval.errors import UserError
from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption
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


def compare(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN_OR_MODEL", help="Run ids or models. By default, the current runs."),
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite.")] = None,
    across_prompts: AcrossPromptsOption = False,
    min_rate: MinRateOption = None,
    baseline: BaselineOption = None,
    max_drop: MaxDropOption = None,
    as_json: JsonOption = False,
    markdown: MarkdownOption = None,
    junit: JunitOption = None,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Rank runs and test each pair; optionally gate on them.

    Exits 0 when done or the gate passed, 1 when the gate failed, 2 on an error, and 3 when a gated run is
    incomplete.
    """
    from explain_eval.pipeline.summary import summarise
    from explain_eval.pipeline.summary_files import clear_files, write_files
    from explain_eval.pipeline.summary_text import print_summary
    from explain_eval.warehouse.choosing import require_comparable

    gate = Gate(min_rate, baseline, max_drop)
    clear_files(markdown, junit)
    summary = summarise(
        home,
        names or (),
        gate,
        suite=suite,
        across_prompts=across_prompts,
        with_cases=bool(markdown or junit),
    )
    if not gate and not any(each.pairs for each in summary.suites):
        # Nothing could be paired. If that is for want of comparable runs, say so.
        if len(set(names or ())) > 1 and len(summary.suites) > 1:
            raise UserError("Those runs are of different suites; name runs of one suite.")
        for each in summary.suites:
            require_comparable([each.results[0].run, *each.left_out[:1]], across_prompts)
    write_files(summary, markdown, junit)
    if as_json:
        print(json.dumps(summary.as_json(), indent=2))
    else:
        print_summary(summary)
    if gate:
        raise typer.Exit(summary.exit_code)
