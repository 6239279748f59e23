"""`explain-eval review`."""

import getpass
from typing import Annotated

import typer

from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption


def review(
    home: HomeOption = DEFAULT_HOME,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Port on loopback; 0 takes a free one.")] = 8377,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Name on your reviews. By default your login.")
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Also open it in a browser.")] = False,
) -> None:
    """Serve the report on this machine, with controls to uphold or overrule each verdict."""
    from explain_eval.report.build import write_report
    from explain_eval.report.server import listen, review_app, serve
    from explain_eval.warehouse.views import connect

    # Refuses a home with no results now, and not at the first request.
    connect(home).close()
    with listen(port) as listener:
        address = "http://{}:{}/".format(*listener.getsockname())
        typer.echo(address)
        typer.echo("Each review is saved as you make it. Press Ctrl+C to stop.", err=True)
        if show:
            typer.launch(address)
        serve(review_app(home, reviewer or getpass.getuser()), listener)
    typer.echo(f"The reviews are now in {write_report(home)}", err=True)
