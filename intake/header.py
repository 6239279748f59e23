"""Finding columns by name, whatever their case, spacing, punctuation or trailing unit."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from explain_eval.errors import UserError
from explain_eval.intake.quoting import listed, quoted
from explain_eval.intake.table_format import TableFormat


class MissingColumn(UserError):
    """The row lacks a column that the reader needs, so it may not be the header at all."""


def name_key(name: str) -> str:
    """What is left of a name for comparing: 'Trading name ' and 'trading_name' give the same."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def without_unit(name: str) -> str:
    """'Price' from 'Price (EUR/MWh)' or 'Price [EUR/MWh]'."""
    return re.split(r"[(\[]", name, maxsplit=1)[0].strip()


@dataclass(frozen=True)
class Header:
    """A row that may name the table's columns. `next_width` counts the cells of the next row that has any."""

    place: str
    names: Sequence[str]
    fmt: TableFormat
    next_width: int | None = None

    @cached_property
    def _short_keys(self) -> list[str]:
        return [name_key(without_unit(name)) for name in self.names]

    def usual(self, *patterns: str) -> list[int]:
        """The columns whose key, without its unit, fits the first pattern that any fits."""
        for pattern in patterns:
            if found := [i for i, key in enumerate(self._short_keys) if re.fullmatch(pattern, key)]:
                return found
        return []

    def named(self, name: str) -> list[int]:
        """The columns with this name, compared ever more loosely until some have it."""
        key = name_key(name)
        return (
            [i for i, own in enumerate(self.names) if own == name]
            or [i for i, own in enumerate(self.names) if key and name_key(own) == key]
            or [i for i, own in enumerate(self._short_keys) if key and own == key]
        )

    def find(self, role: str, name: str | None, *patterns: str) -> int | None:
        """The column that the user named for a role; if they named none, the one with a usual name."""
        found = self.usual(*patterns) if name is None else self.named(name)
        if name is not None and not found:
            raise self.missing(role, f"no column {quoted(name)}")
        if len(found) > 1:
            raise UserError(
                f"{self.place}: each of {listed(self.names[i] for i in found)} could be the {role} column; "
                f"make sure that their names differ, and choose with {self.fmt.setting(f'{role}_column')}"
            )
        return found[0] if found else None

    def require(self, role: str, name: str | None, *patterns: str) -> int:
        """As `find`, for a column that must be there."""
        position = self.find(role, name, *patterns)
        if position is None:
            raise self.missing(role, f"no {role} column")
        return position

    def missing(self, role: str, problem: str) -> MissingColumn:
        """The error for a column that is not there, which lists those that are."""
        return MissingColumn(
            f"{self.place}: {problem} among {listed(filter(None, self.names))}; "
            f"name the right one with {self.fmt.setting(f'{role}_column')}"
        )
