"""`explain-eval baseline`."""

from pathlib import Path
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption


def baseline(
    name: Annotated[
        str, typer.Argument(metavar="RUN_OR_MODEL", help="A complete run, or a model for its latest runs.")
    ],
    home: HomeOption = DEFAULT_HOME,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.json", help="Save it as a file to commit, and pin nothing."
        ),
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite.")] = None,
) -> None:
    """Accept a run as its model's baseline, for --baseline MODEL and for reference runs."""
    from explain_eval.errors import UserError
    from explain_eval.pipeline.terminal import printable
    from explain_eval.warehouse.baselines import save_baseline
    from explain_eval.warehouse.choosing import choose, read_runs
    from explain_eval.warehouse.comparing import Verdicts
    from explain_eval.warehouse.schema import utc_now
    from explain_eval.warehouse.store import Store, Write
    from explain_eval.warehouse.tables.results import BASELINE_PINS
    from explain_eval.warehouse.views import snapshot

    if output and output.suffix.lower() != ".json":
        raise UserError(f"--baseline knows a file by its ending; call it {output.name}.json.")
    with snapshot(home) as connection:
        chosen = choose(read_runs(connection), [name], suite, across_prompts=False)
        runs = list({run.suite: run for run in reversed(chosen)}.values())
        for run in runs:
            if not run.complete:
                raise UserError(
                    f"{run.run_id} has {run.not_graded} replies not graded. Finish it, or name another run."
                )
        if output:
            save_baseline(Verdicts(connection), runs, output)
            print(
                printable(
                    f"Saved {', '.join(run.run_id for run in runs)}. Gate on it with --baseline {output}."
                )
            )
            return
    pins = BASELINE_PINS.of({"run_id": run.run_id, "pinned_at": utc_now()} for run in runs)
    Store(home).commit(Write(BASELINE_PINS, pins))
    for run in runs:
        print(printable(f"Later runs of {run.model} on {run.suite} are held to {run.run_id}."))
