"""The settings for model calls: `[request]`, `[limits]` and `[models.NAME]`. None of them holds a key."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from explain_eval.providers.templates import has_slot

ProviderName = Literal["anthropic", "openai"]
Omissible = Literal["store", "max_completion_tokens", "temperature", "reasoning_effort"]
StructuredOutput = Literal["json_schema", "json_object", "prompt"]
_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[ -~]*$")]

_APPLICATION_KEYS = {"version", "files", "cost_per_call_usd"}
_KEYS_BY_KIND = {
    "provider": {
        "model",
        "base_url",
        "api_key_env",
        "key_header",
        "options",
        "omit",
        "structured_output",
        "price",
    },
    "function": _APPLICATION_KEYS,
    "url": {"body", "headers", "query", "reply_path"} | _APPLICATION_KEYS,
}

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
    """A named model: a `provider` and its `model`, a Python `function`, or the `url` of an endpoint."""

    provider: ProviderName | None = None
    model: str | None = Field(default=None, min_length=1)
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, repr=False)
    key_header: _HeaderName | None = None
    options: dict[str, JsonValue] = {}
    omit: tuple[Omissible, ...] = ()
    structured_output: StructuredOutput | None = None
    price: Price | None = None

    function: str | None = None
    url: str | None = None
    body: JsonValue = None
    headers: dict[_HeaderName, _HeaderValue] = Field(default={}, repr=False)
    query: dict[str, str] = Field(default={}, repr=False)
    reply_path: str = ""
    version: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    files: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    cost_per_call_usd: float | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        given = set(self.model_dump(exclude_defaults=True))
        kind = next((kind for kind in _KEYS_BY_KIND if kind in given), None)
        if kind is None or (kind == "provider" and self.model is None):
            raise ValueError("give it a provider and a model, or a function, or a url")
        if strays := sorted(given - _KEYS_BY_KIND[kind] - {kind}):
            raise ValueError(f"{', '.join(strays)} cannot go with {kind}; remove it")
        if self.url and not (self.version or self.files):
            raise ValueError(
                'an endpoint needs a version, such as "${GIT_SHA}", or the files that it is made of, '
                "so that a change to it is not judged on its old replies"
            )
        if self.body is not None and not has_slot(self.body):
            raise ValueError("body is the same for every case; put {{input}} or {{prompt}} in it")
        return self

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not (name.isascii() and name.isidentifier()):
            raise ValueError("give the name of a variable, such as MY_API_KEY, and never the key itself")
        return name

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
