"""What a header says about a price table: the layouts that are known, and the usual names in any other."""

import re
from dataclasses import dataclass, replace

from explain_eval.errors import UserError
from explain_eval.intake.header import Header, MissingColumn, name_key, without_unit
from explain_eval.intake.prices.format import PriceFormat, Stamping
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.table_format import DateOrder
from explain_eval.intake.zones import offset_minutes

# Patterns for column keys (lower case, letters and digits only), the likeliest first.
_SPAN = "(interval|period|delivery|hour|date|time|datetime)"
_STARTS = rf"{_SPAN}?(start|starting|beginning|from){_SPAN}?|anfang|datumvon"
_ENDS = rf"{_SPAN}?(end|ending){_SPAN}?"
_CLOCKS = "utc|gmt|local|cet|ept|est|cpt|ppt"
_TIMES = (
    f"({_STARTS})({_CLOCKS})?",
    f"({_ENDS})({_CLOCKS})?",
    "settlementdate",
    f"({_CLOCKS})?(timestamp|datetime)({_CLOCKS})?|mtu",
    f"({_CLOCKS})?time({_CLOCKS})?|uhrzeit|hours?",
    "date|datum",
)
_DATES = "date|datum|day|(delivery|trading)(date|day)"
_CODES = "aud|cad|chf|czk|dkk|eur|gbp|huf|inr|jpy|nok|nzd|pln|sek|usd"
_MARKETS = "spot|dayahead|market|energy|electricity|wholesale|settlementpoint"
_PRICES = ("rrp", f"({_MARKETS})?(price|preis)({_CODES})?(per)?([mk]wh)?", "lb?mp")
_REGIONS = ("regionid", "region", "(bidding|price)?(zone|area)", "settlementpoint")
_UNITS = "units?|currency"
_CURRENCY = re.compile(rf"[€£]|(?:(?<![a-z])|(?<=price))(?:euro|{_CODES})(?![a-z])")
_CURRENCY_NAMES = {"€": "EUR", "euro": "EUR", "£": "GBP"}
_NAMED_OFFSET = re.compile(r"(?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?")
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
_ENTSOE_CENTRAL = Conventions("start", "Europe/Brussels", date_order="day-first")


@dataclass(frozen=True)
class PriceLayout:
    """Column positions, and what the columns' names say.

    `column_region` is the region, where each has a price column of its own. `named_offset` is the minutes
    east of UTC that the time column's name gives. `where` has the value that rows must have in a column.
    """

    time: int
    price: int
    date: int | None
    region: int | None
    intervention: int | None
    units: tuple[int, ...]
    where: dict[int, str]
    column_region: str | None
    named_offset: int | None
    conventions: Conventions


def price_layout(header: Header, fmt: PriceFormat) -> PriceLayout:
    """Read a header. What the user has set outranks what the header suggests."""
    is_aemo = header.usual("settlementdate") and header.usual("rrp|totaldemand|regionid")
    time = header.require("time", fmt.time_column, *(["settlementdate"] if is_aemo else _TIMES))
    time_name = header.names[time]
    zones = _smard_zones(header)
    price, column_region = _price_column(header, zones, fmt)
    if is_aemo and time in header.usual("settlementdate"):
        known = _AEMO
    elif zones and time in header.usual("uhrzeit|anfang|datumvon|datum"):
        known = _SMARD
    elif name_key(time_name) == "mtucetcest":
        known = _ENTSOE_CENTRAL
    else:
        known = Conventions(stamps=_stamping(time_name))
    chosen = fmt.model_dump(include=set(vars(known)), exclude_none=True)
    return PriceLayout(
        time=time,
        price=price,
        date=header.find("date", fmt.date_column, _DATES),
        region=header.find("region", fmt.region_column, *_REGIONS),
        intervention=next(iter(header.usual("intervention")), None),
        units=tuple(header.usual(_UNITS)),
        where={_filtered_column(header, name, fmt): value for name, value in fmt.where.items()},
        column_region=column_region,
        named_offset=_named_offset(time_name),
        conventions=replace(known, **chosen),
    )


def currency_in(text: str) -> str | None:
    """The currency that a column's name, or a unit such as "EUR/MWh", gives."""
    found = _CURRENCY.search(text.lower())
    return _CURRENCY_NAMES.get(found[0], found[0].upper()) if found else None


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


def _filtered_column(header: Header, name: str, fmt: PriceFormat) -> int:
    for position in header.named(name):
        return position
    raise MissingColumn(
        f"{header.place}: no column {quoted(name)} among {listed(header.names)}; "
        f"correct {fmt.setting('where')}"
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
    if fmt.price_column is None and fmt.region and not header.usual(*_PRICES):
        for name in filter(header.named, (fmt.region, f"{fmt.region} price")):
            return header.require("price", name), None
    price = header.require("price", fmt.price_column, *_PRICES)
    return price, zones.get(price)


def _stamping(time_name: str) -> Stamping | None:
    key = re.sub(f"({_CLOCKS})$", "", name_key(without_unit(time_name)))
    if re.fullmatch(_STARTS, key):
        return "start"
    return "end" if re.fullmatch(_ENDS, key) else None


def _named_offset(time_name: str) -> int | None:
    found = _NAMED_OFFSET.search(time_name.lower().replace(" ", "").replace("\N{MINUS SIGN}", "-"))
    return offset_minutes(found[0]) if found else None
