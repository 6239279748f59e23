"""The settings that every kind of table shares. Light to import."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class TableFormat(BaseModel):
    """How a table is written, where the file itself cannot show it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    sheet: str | None = None
    encoding: str = "utf-8"
    decimal: Literal["point", "comma"] | None = None
