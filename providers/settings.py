"""The settings for model calls: `[request]`, `[limits]` and `[models.NAME]`. None of them holds a key."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

ProviderName = Literal["anthropic", "openai"]

# Each of these would change what is asked, or the shape of the answer, behind the set hash's back.
_RESERVED_OPTIONS = frozenset({"model", "messages", "system", "stream", "n"})


class _Settings(BaseModel):
    # Inputs are hidden because a key pasted into the wrong field must not come back in the error.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


class RequestSettings(_Settings):
    """What every model is asked with. These are part of the set hash."""

    max_tokens: int = Field(default=4096, ge=1)
    temperature: float | None = Field(default=None, ge=0, le=2)
    reasoning_effort: str | None = None


class Limits(_Settings):
    """How hard to push and how much to spend. These never change a request."""

    concurrency: int = Field(default=8, ge=1, le=512)
    retries: int = Field(default=1, ge=0, le=20)
    timeout_s: float = Field(default=300, gt=0)
    max_retry_wait_s: float = Field(default=30, ge=0)
    max_calls: int | None = Field(default=None, ge=0)
    max_cost_usd: float | None = Field(default=None, ge=0)


class Price(_Settings):
    """US dollars per million tokens. Cached input costs the same as other input unless it is given."""

    input_per_mtok: float = Field(ge=0)
    output_per_mtok: float = Field(ge=0)
    cached_input_per_mtok: float | None = Field(default=None, ge=0)
    batch_factor: float = Field(default=0.5, ge=0)


class ModelSettings(_Settings):
    """A named model. `options` are added to the body of each request."""

    provider: ProviderName
    model: str = Field(min_length=1)
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    options: dict[str, JsonValue] = {}
    price: Price | None = None

    @field_validator("options")
    @classmethod
    def _leave_the_question_alone(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if reserved := sorted(_RESERVED_OPTIONS & options.keys()):
            raise ValueError(f"{', '.join(reserved)} cannot be set as an option; remove it")
        for name in ("max_tokens", "max_completion_tokens"):
            limit = options.get(name, 1)
            if not isinstance(limit, int) or limit < 1:
                raise ValueError(f"{name} must be a whole number above 0")
        if not isinstance(options.get("output_config", {}), dict):
            raise ValueError("output_config must be a table")
        return options
