"""The settings that every kind of table shares. Light to import."""

from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding; try utf-8, cp1252 or utf-16") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


class TableFormat(BaseModel):
    """How a table is written, where the file itself cannot show it."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    section: ClassVar[str] = "table"

    sheet: str | None = None
    encoding: Encoding = "utf-8"
    decimal: DecimalMark | None = None

    def setting(self, key: str) -> str:
        """A setting's name as a message gives it."""
        return f"{key} under [{self.section}]"
