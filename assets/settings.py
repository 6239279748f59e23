"""`explain-eval.toml`. Each package declares its own section; this module reads the file and joins them."""

import datetime as dt
import difflib
import re
import tomllib
import zoneinfo
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from explain_eval.errors import UserError
from explain_eval.intake.log_format import LogFormat
from explain_eval.intake.prices.format import PriceFormat
from explain_eval.providers.settings import Limits, ModelSettings, RequestSettings
from explain_eval.scoring.custom.settings import SuiteSettings
from explain_eval.solvers.battery import Battery, Solver
from explain_eval.spatial.point_format import PointFormat

FILE_NAME = "explain-eval.toml"
BUILT_IN_SUITES = ("dispatch", "search")
MAX_CASES = 100_000
MAX_REPEATS = 1_000
_SUITE_NAME = re.compile("[a-z][a-z0-9_]{0,39}")

Model = TypeVar("Model", bound=BaseModel)


def _suite_name(name: str) -> str:
    if name in BUILT_IN_SUITES or not _SUITE_NAME.fullmatch(name):
        raise ValueError("name a suite with lower-case letters, digits and _, and not dispatch or search")
    return name


def suggested_suite_name(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower())).lstrip("0123456789_")[:40] or "logs"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Reference(Section):
    """Scheduled reference runs: the only spending that nobody is asked about. The caps are for one tick."""

    models: tuple[str, ...] = ()
    suites: tuple[str, ...] | None = None
    cron: str = "0 2 * * *"
    time_zone: str = "UTC"
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    max_calls: int | None = Field(default=None, ge=0)
    max_cost_usd: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    webhook_url_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in zoneinfo.available_timezones():
            raise ValueError(f"{name!r} is not a time zone; give one such as Australia/Melbourne")
        return name

    @model_validator(mode="after")
    def _capped(self) -> Self:
        if self.models and self.max_calls is None and self.max_cost_usd is None:
            raise ValueError("reference models need a cap; set max_cost_usd or max_calls")
        return self


class Logs(LogFormat):
    """How a suite's logs are written. A `folder` is imported and judged on the [reference] schedule."""

    folder: Path | None = None
    min_drop: float = Field(default=0.02, gt=0, le=1)
    since: dt.date | None = None

    def setting(self, key: str) -> str:
        return f"{key} under [logs.SUITE] (or import's {super().setting(key)})"


class Workers(Section):
    """Sends steps to Celery workers. Names the variables that hold the Redis and PostgreSQL addresses."""

    broker_url_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    database_url_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")


class Settings(Section):
    """Paths are relative to `folder`, where the file lies."""

    data: Path | None = None
    cases: int | None = Field(default=None, ge=1, le=MAX_CASES)
    seed: int = Field(default=0, ge=0)
    solver: Solver = "dp"
    strict_json: bool = False
    battery: Battery = Battery()
    prices: PriceFormat = PriceFormat()
    points: PointFormat = PointFormat()
    request: RequestSettings = RequestSettings()
    limits: Limits = Limits()
    models: dict[str, ModelSettings] = {}
    prompts: dict[str, Path] = {}
    # By suite. A suite that exists only as logs is in no other setting, so the names cannot be checked here.
    readers: dict[str, str] = {}
    suites: dict[Annotated[str, AfterValidator(_suite_name)], SuiteSettings] = {}
    logs: dict[Annotated[str, Field(pattern=f"^{_SUITE_NAME.pattern}$")], Logs] = {}
    reference: Reference = Reference()
    workers: Workers | None = None
    _folder: Path = Path()
    _logged_suites: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def suite_names(self) -> tuple[str, ...]:
        return (*BUILT_IN_SUITES, *self.suites, *self._logged_suites)

    def with_logged_suite(self, name: str) -> Self:
        """These settings with a suite that they need not list: free text about the snapshots in its logs."""
        if name in self.suite_names:
            return self
        if not _SUITE_NAME.fullmatch(name):
            raise UserError(
                f"{name!r} cannot name a suite; use lower-case letters, digits and _, "
                f"such as {suggested_suite_name(name)}."
            )
        copy = self.model_copy()
        copy._logged_suites = (*self._logged_suites, name)
        return copy

    @property
    def reference_suites(self) -> tuple[str, ...]:
        return (self.reference.suites or self.suite_names) if self.reference.models else ()

    @model_validator(mode="after")
    def _known_suites(self) -> Self:
        for name in (*self.prompts, *(self.reference.suites or ())):
            if name not in self.suite_names:
                raise ValueError(f"there is no suite {name!r}; use one of {', '.join(self.suite_names)}")
        return self


def load_settings(path: Path | None = None) -> Settings:
    """Read the given file, or else explain-eval.toml if there is one in the working folder."""
    file = path or Path(FILE_NAME)
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig")) if path or file.exists() else {}
    except OSError as error:
        raise UserError(f"Cannot read the settings {file}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise UserError(f"{file} is not valid TOML in UTF-8: {error}. Mend that line.") from None
    settings = validated(Settings, values, str(file))
    settings._folder = file.resolve().parent
    return settings


def with_changes(model: Model, place: str, /, **changes: object) -> Model:
    """A checked copy of `model`, with those changes that are not None."""
    given = {name: value for name, value in changes.items() if value is not None}
    return validated(type(model), model.model_dump() | given, place)


def validated(model: type[Model], values: Mapping[str, Any], place: str) -> Model:
    try:
        return model.model_validate(values)
    except UserError as error:
        raise UserError(f"{place}: {error}") from None
    except ValidationError as errors:
        first = errors.errors()[0]
        key = ".".join(str(part) for part in first["loc"] if part != "[key]")
        if first["type"] == "extra_forbidden":
            close = difflib.get_close_matches(str(first["loc"][-1]), _keys(model), n=1)
            remedy = f"Did you mean {close[0]}?" if close else "Remove it."
            raise UserError(f"{place}: unknown setting {key}. {remedy}") from None
        problem = first["msg"].removeprefix("Value error, ")
        raise UserError(f"{place}: {key + ': ' if key else ''}{problem}.") from None


def _keys(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    return {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())}
