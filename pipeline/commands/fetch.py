"""`explain-eval fetch`: download the public data into the home folder."""

from functools import partial
from typing import Annotated

import typer

from explain_eval.errors import UserError
from explain_eval.intake import sources
from explain_eval.pipeline.commands.options import DEFAULT_HOME, HomeOption


def fetch(
    region: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(sources.AEMO_REGIONS)}.")
    ] = sources.REFERENCE_REGION,
    first: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="YYYY-MM", help="First month. By default, the reference set's months."
        ),
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="YYYY-MM", help="Last month. By default, this month.")
    ] = None,
    points: Annotated[bool, typer.Option(help="Also get the City of Melbourne's businesses.")] = True,
    aemo_url: Annotated[
        str,
        typer.Option(
            envvar="EXPLAIN_EVAL_AEMO_URL", metavar="URL", help="Where the monthly price files are."
        ),
    ] = sources.AEMO_URL,
    city_url: Annotated[
        str,
        typer.Option(envvar="EXPLAIN_EVAL_CITY_URL", metavar="URL", help="Where the City's data sets are."),
    ] = sources.CITY_URL,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Download AEMO's prices and the City of Melbourne's businesses.

    They go to HOME/data, which `run` then uses. Files already there are kept.
    """
    from explain_eval.intake.fetch import MANIFEST, fetch_sources

    region = region.upper()
    wanted = sources.aemo_prices(aemo_url, region, _months(first, last))
    if points:
        wanted.append(sources.city_businesses(city_url))
    folder = home / "data"
    tell = partial(typer.echo, err=True)
    downloaded = fetch_sources(wanted, folder, tell)
    typer.echo(f"{downloaded} downloaded, {len(wanted) - downloaded} already there. See {folder / MANIFEST}.")
    if sum(any(folder.glob(f"prices/*_{each}.csv")) for each in sources.AEMO_REGIONS) > 1:
        tell(f'{folder} now has several regions; choose one for run with region = "{region}" under [prices].')


def _months(first: str | None, last: str | None) -> list[sources.Month]:
    if first is None:
        if last is not None:
            raise UserError("--to needs a first month; add --from, such as --from 2025-01")
        return sources.reference_months()
    end = sources.Month.current() if last is None else sources.Month.parse(last)
    return sources.months_between(sources.Month.parse(first), end)
