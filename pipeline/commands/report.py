"""`explain-eval report`."""

from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption


def report(
    home: HomeOption = DEFAULT_HOME,
    show: Annotated[bool, typer.Option("--open", help="Also open it in a browser.")] = False,
) -> None:
    """Write the HTML report into the home, and print its path.

    It is one file that opens offline and can be mailed.
    """
    from explain_eval.report.build import write_report

    path = write_report(home)
    typer.echo(path)
    if show:
        typer.launch(path.as_uri())
