"""Time zones by name, and the days on which their clocks change. Light to import."""

import datetime as dt
import re
from zoneinfo import ZoneInfo

_OFFSET = re.compile(r"(?:utc|gmt|z)|(?:utc|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)


def offset_minutes(text: str) -> int | None:
    """Minutes east of UTC for 'Z', 'UTC', 'UTC+10', '+0530' or '-05:00'; None for other text."""
    match = _OFFSET.fullmatch(text)
    if match is None:
        return None
    sign, hours, minutes = match.groups("0")
    return (int(hours) * 60 + int(minutes)) * (-1 if sign == "-" else 1)


def fixed_zone(minutes: int) -> dt.tzinfo:
    """The zone that is always this many minutes east of UTC."""
    return dt.timezone(dt.timedelta(minutes=minutes))


def zone_named(name: str) -> dt.tzinfo:
    """The zone for an IANA name or a fixed offset. Raises ValueError for anything else."""
    if (minutes := offset_minutes(name)) is not None:
        return fixed_zone(minutes)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write one like Europe/Berlin or UTC+10") from None


def clocks_change(date: dt.date, zone: dt.tzinfo) -> bool:
    """Whether the day is not 24 hours long."""
    midnight = dt.datetime.combine(date, dt.time())
    return zone.utcoffset(midnight) != zone.utcoffset(midnight + dt.timedelta(days=1))
