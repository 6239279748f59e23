"""`explain-eval baseline`."""

from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption


def baseline(
    run_id: Annotated[str, typer.Argument(metavar="RUN_ID", help="A complete run.")],
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Pin the run that later reference runs of its model and set are held to."""
    from explain_eval.errors import UserError
    from explain_eval.warehouse.choosing import LIST_RUNS, read_runs
    from explain_eval.warehouse.schema import utc_now
    from explain_eval.warehouse.store import Store, Write
    from explain_eval.warehouse.tables.results import BASELINE_PINS
    from explain_eval.warehouse.views import connect

    with connect(home) as connection:
        run = next((run for run in read_runs(connection) if run.run_id == run_id), None)
    if run is None:
        raise UserError(f"No run here is called {run_id!r}; {LIST_RUNS}.")
    if not run.complete:
        raise UserError(f"{run_id} has {run.not_graded} replies not graded. Finish it, or pin another run.")
    Store(home).commit(Write(BASELINE_PINS, BASELINE_PINS.of([{"run_id": run_id, "pinned_at": utc_now()}])))
    print(f"Later reference runs of {run.model} on {run.suite} set {run.set_hash} are held to {run_id}.")
