"""`explain-eval repair`."""

from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption


def repair(
    give_up_lost: Annotated[
        bool,
        typer.Option("--give-up-lost", help="Go on without lost calls or reviews. A run may then pay again."),
    ] = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Check a home's files, and drop the damaged ones that a run can compute again."""
    from explain_eval.warehouse import repair as repairing
    from explain_eval.warehouse.store import Store
    from explain_eval.warehouse.views import connect

    salvaged = repairing.salvage(Store(home))
    dropped = repairing.repair(Store(home), give_up_lost) or salvaged
    connect(home).close()
    print(
        "Repeat your `explain-eval run` or `import` to fill the gaps." if dropped else "No table is damaged."
    )
