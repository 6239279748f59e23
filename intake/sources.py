"""The public data that `fetch` can download: where each file is, and what it must hold."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from explain_eval.errors import UserError

AEMO_URL = "https://www.aemo.com.au/aemo/data/nem/priceanddemand"
CITY_URL = "https://data.melbourne.vic.gov.au/api/explore/v2.1/catalog/datasets"
AEMO_REGIONS = ("NSW1", "QLD1", "SA1", "TAS1", "VIC1")
REFERENCE_REGION = "VIC1"

_BUSINESSES = "business-establishments-with-address-and-industry-classification"
_CENSUS_YEAR = 2018
_MARKET_CLOCK = dt.timezone(dt.timedelta(hours=10))


@dataclass(frozen=True, order=True)
class Month:
    year: int
    month: int

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            date = dt.datetime.strptime(text, "%Y-%m")
        except ValueError:
            raise UserError(f"{text!r} is not a month; write one like 2025-01") from None
        return cls(date.year, date.month)

    @classmethod
    def current(cls) -> Self:
        now = dt.datetime.now(_MARKET_CLOCK)
        return cls(now.year, now.month)

    def following(self) -> "Month":
        return Month(self.year + self.month // 12, self.month % 12 + 1)

    def __str__(self) -> str:
        return f"{self.year}-{self.month:02}"


_FIRST_MONTH = Month(1998, 12)
# Training, validation and test days; then 2025, with the day before it for rolling persistence.
_REFERENCE_SPANS = ((Month(2018, 1), Month(2021, 8)), (Month(2024, 12), Month(2025, 12)))


@dataclass(frozen=True)
class Source:
    """A file to download to `path` within the data folder. A file that grows is whole once the first
    of its `columns` has a cell that starts with `final_stamp`.
    """

    url: str
    path: Path
    columns: tuple[str, ...]
    final_stamp: str | None = None


def months_between(first: Month, last: Month) -> list[Month]:
    """Both ends included."""
    if not _FIRST_MONTH <= first <= last <= Month.current():
        raise UserError(
            f"There are no prices from {first} to {last}; give --from and then --to "
            f"between {_FIRST_MONTH} and {Month.current()}"
        )
    months = [first]
    while months[-1] < last:
        months.append(months[-1].following())
    return months


def reference_months() -> list[Month]:
    """The months that the reference set and its training need."""
    return [month for first, last in _REFERENCE_SPANS for month in months_between(first, last)]


def aemo_prices(base_url: str, region: str, months: Iterable[Month]) -> list[Source]:
    """AEMO's monthly files. Each ends with the interval that ends as the next month starts."""
    if region not in AEMO_REGIONS:
        raise UserError(f"AEMO has no region {region!r}; give --region one of {', '.join(AEMO_REGIONS)}")
    sources = []
    for month in months:
        name = f"PRICE_AND_DEMAND_{month.year}{month.month:02}_{region}.csv"
        after = month.following()
        end = f"{after.year}/{after.month:02}/01 00:00"
        sources.append(
            Source(f"{base_url.rstrip('/')}/{name}", Path("prices", name), ("SETTLEMENTDATE", "RRP"), end)
        )
    return sources


def city_businesses(base_url: str) -> Source:
    """The City of Melbourne's businesses in the reference year."""
    return Source(
        f"{base_url.rstrip('/')}/{_BUSINESSES}/exports/csv?refine=census_year:{_CENSUS_YEAR}",
        Path("points", f"businesses_{_CENSUS_YEAR}.csv"),
        ("Trading name", "Longitude", "Latitude"),
    )
