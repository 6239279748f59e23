"""What a header says about a price table: AEMO's and SMARD's layouts, and the usual names in any other."""

import re
from dataclasses import dataclass, replace

from intake.columns import listed, quoted
from intake.errors import UserError
from intake.header import Header, name_key, without_unit
from intake.table_format import DateOrder
from solvers.price_format import PriceFormat, Stamping

# Patterns for column keys (lower case, letters and digits only), the likeliest first.
_SPAN = "(interval|period|delivery|hour|date|time|datetime)"
_STARTS = rf"{_SPAN}?(start|starting|beginning|from){_SPAN}?|anfang|datumvon"
_ENDS = rf"{_SPAN}?(end|ending){_SPAN}?"
_TIMES = (
    "settlementdate",
    f"({_STARTS})(utc|local)?",
    f"({_ENDS})(utc|local)?",
    "(utc|local)?(timestamp|datetime)(utc|local)?|mtu",
    "(utc|local)?time(utc|local)?|uhrzeit|hour",
    "date|datum",
)
_DATES = "date|datum|day|(delivery|trading)(date|day)"
_PRICES = (
    "rrp",
    "(spot|dayahead|market|energy|electricity|wholesale)?(price|preis)(aud|eur|gbp|nzd|usd)?(per)?([mk]wh)?",
    "lmp",
)
_REGIONS = ("regionid", "region", "(bidding|price)?(zone|area)")
_CURRENCIES = {"EUR": "€|eur(o)?", "GBP": "£|gbp", "USD": "usd", "NZD": "nzd", "AUD": "aud"}
_SMARD_UNIT = "[€/mwh]"


@dataclass(frozen=True)
class Conventions:
    """How to read a table's stamps and prices; None where nothing has said."""

    stamps: Stamping | None = None
    time_zone: str | None = None
    currency: str | None = None
    date_order: DateOrder | None = None


_AEMO = Conventions("end", "UTC+10", "AUD")
_SMARD = Conventions("start", "Europe/Berlin", "EUR", "day-first")


@dataclass(frozen=True)
class PriceLayout:
    """Column positions. `column_region` is the region, where each region has a price column of its own."""

    time: int
    price: int
    date: int | None
    region: int | None
    intervention: int | None
    column_region: str | None
    stamped_in_utc: bool
    conventions: Conventions


def price_layout(header: Header, fmt: PriceFormat) -> PriceLayout:
    """Read a header. What the user has set outranks what the header suggests."""
    time = header.require("time", fmt.time_column, *_TIMES)
    time_name = header.names[time]
    zones = _smard_zones(header)
    price, column_region = _price_column(header, zones, fmt)
    if "kwh" in name_key(header.names[price]):
        raise UserError(
            f"{header.place}: {quoted(header.names[price])} is per kWh; convert it to prices per MWh"
        )

    if time in header.usual("settlementdate") and header.usual("rrp|totaldemand|regionid"):
        known = _AEMO
    elif zones and time in header.usual("uhrzeit|anfang|datumvon|datum"):
        known = _SMARD
    else:
        known = Conventions(stamps=_stamping(time_name), currency=_currency(header.names[price]))
    chosen = fmt.model_dump(include=set(vars(known)), exclude_none=True)
    return PriceLayout(
        time=time,
        price=price,
        date=header.find("date", fmt.date_column, _DATES),
        region=header.find("region", fmt.region_column, *_REGIONS),
        intervention=next(iter(header.usual("intervention")), None),
        column_region=column_region,
        stamped_in_utc=bool(re.search(r"utc(?! ?[-+\d])", time_name, re.IGNORECASE)),
        conventions=replace(known, **chosen),
    )


def several_regions(place: str, regions: list[str], fmt: PriceFormat) -> UserError:
    """The error for prices of more than one region, when none was chosen."""
    return UserError(
        f"{place}: prices for several regions ({listed(regions)}); choose with {fmt.setting('region')}"
    )


def unknown_region(place: str, regions: list[str], fmt: PriceFormat) -> UserError:
    """The error for a chosen region that the prices do not have."""
    return UserError(
        f"{place}: no prices for region {quoted(fmt.region or '')}, only for {listed(regions)}; "
        f"choose one of those with {fmt.setting('region')}"
    )


def _smard_zones(header: Header) -> dict[int, str]:
    """The bidding zone of each price column, if this is SMARD's layout."""
    if not header.usual("datum|datumvon") or header.usual(*_PRICES):
        return {}
    return {
        position: name.partition("[")[0].strip()
        for position, name in enumerate(header.names)
        if _SMARD_UNIT in name.lower()
    }


def _price_column(header: Header, zones: dict[int, str], fmt: PriceFormat) -> tuple[int, str | None]:
    """The column of prices, and its region if its name is one."""
    if zones and fmt.price_column is None:
        fits = [
            i for i, zone in zones.items() if fmt.region is None or name_key(zone) == name_key(fmt.region)
        ]
        if len(fits) != 1:
            raise (several_regions if fits else unknown_region)(header.place, list(zones.values()), fmt)
        return fits[0], zones[fits[0]]
    if fmt.price_column is None and fmt.region and not header.usual(*_PRICES) and header.named(fmt.region):
        return header.require("price", fmt.region), None
    price = header.require("price", fmt.price_column, *_PRICES)
    return price, zones.get(price)


def _stamping(time_name: str) -> Stamping | None:
    key = re.sub("utc|local", "", name_key(without_unit(time_name)))
    if re.fullmatch(_STARTS, key):
        return "start"
    return "end" if re.fullmatch(_ENDS, key) else None


def _currency(price_name: str) -> str | None:
    for code, signs in _CURRENCIES.items():
        if re.search(rf"(?<![a-z])({signs})(?![a-z])", price_name.lower()):
            return code
    return None
