"""The settings that every kind of table shares. Light to import."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, field_validator

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


class TableFormat(BaseModel):
    """How a table is written, where the file itself cannot show it."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    section: ClassVar[str] = "table"

    sheet: str | None = None
    encoding: str = "utf-8"
    decimal: DecimalMark | None = None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; try utf-8, cp1252 or utf-16") from None
        return name

    def setting(self, key: str) -> str:
        """A setting's name as a message gives it."""
        return f"{key} under [{self.section}]"
