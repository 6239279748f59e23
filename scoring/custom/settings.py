"""What users can say about a suite of their own: the `[suites.NAME]` settings."""

from pathlib import Path
from typing import Self

from pydantic import (
    BaseModel,
    ConfigDict,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from explain_eval.intake.table_format import Encoding


class GlossarySettings(BaseModel):
    """The tables of a `Glossary`, which says what they mean."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    synonyms: dict[str, str | list[str]] = {}
    hints: dict[str, str | list[str]] = {}
    units: dict[str, str] = {}
    positive: dict[str, str | list[str]] = {}
    negative: dict[str, str | list[str]] = {}
    caution: FiniteFloat = 0.0

    @field_validator("units")
    @classmethod
    def _known_units(cls, units: dict[str, str]) -> dict[str, str]:
        from explain_eval.scoring.claims.keys import unit_named

        for unit in units.values():
            if unit != "number" and unit_named(unit) is None:
                raise ValueError(
                    f"{unit!r} is no unit that is known; give one such as kWh, ms, % or cents, or number"
                )
        return units


class SuiteSettings(BaseModel):
    """`folder` is by default the suite's name, and the four files are looked for inside it.

    `equal` maps a reply field to the snapshot field that it must equal. `stated` maps a snapshot figure
    to the reply fields that may state it, where an empty list means any. Dots lead into nested fields.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    folder: Path | None = None
    prompt: Path = Path("prompt.md")
    reply_schema: Path = Path("schema.json")
    snapshots: Path = Path("snapshots.jsonl")
    encoding: Encoding = "utf-8"
    sheet: str | None = None
    # In place of the file of snapshots. Its paths, and `database`, start beside the settings file.
    query: str | None = None
    database: Path | None = None
    # A hook is code, so it runs only when the settings name it.
    hook: Path | None = None

    grounded: bool = True
    attributed: bool = True
    glossary: GlossarySettings = GlossarySettings()
    min_words: NonNegativeInt | None = None
    max_words: PositiveInt | None = None
    equal: dict[str, str] = {}
    stated: dict[str, tuple[str, ...]] = {}

    @model_validator(mode="after")
    def _some_length_passes(self) -> Self:
        if self.max_words is not None and (self.min_words or 0) > self.max_words:
            raise ValueError("min_words is over max_words, so no reply could pass")
        return self

    @model_validator(mode="after")
    def _one_source_of_cases(self) -> Self:
        if self.query and "snapshots" in self.model_fields_set:
            raise ValueError("snapshots and query both give the cases; keep one")
        if self.database and not self.query:
            raise ValueError("a database needs a query that gives the cases")
        return self
