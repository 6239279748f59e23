"""From a model spec to an address, and the one key that may be sent there."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import JsonValue

from explain_eval.errors import UserError
from explain_eval.providers.secrets import VARIABLE, expand, read_variable
from explain_eval.providers.settings import ModelSettings, Omissible, ProviderName, StructuredOutput
from explain_eval.source_files import digest, locate, matching, sources


@dataclass(frozen=True)
class _Provider:
    name: ProviderName
    default_model: str
    hosted_address: str
    address_variable: str
    key_variables: tuple[str, ...]

    @property
    def usual_address(self) -> str:
        """Where the provider's own variables point, and so the only place that its key was set for."""
        return (os.environ.get(self.address_variable, "").strip() or self.hosted_address).rstrip("/")

    @property
    def usual_key_variable(self) -> str:
        return next(filter(os.environ.get, self.key_variables), self.key_variables[0])


_PROVIDERS = {
    "anthropic": _Provider(
        "anthropic",
        "claude-haiku-4-5",
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "openai": _Provider(
        "openai", "gpt-6.1-terra", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)
    ),
}


@dataclass(frozen=True)
class Answerer:
    """What answers for a model. Replies from two different ones are not one measurement."""

    provider: str
    address: str
    model: str
    options: str
    version: str

    def as_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


@dataclass(frozen=True)
class Habits:
    """What a hosted server needs, unless a model's settings say otherwise."""

    omit: tuple[Omissible, ...] = ()
    structured_output: StructuredOutput = "json_schema"
    key_header: str | None = None


_HABITS = {
    ("openai", "generativelanguage.googleapis.com"): Habits(omit=("store",)),
    ("openai", "api.deepseek.com"): Habits(omit=("max_completion_tokens",), structured_output="json_object"),
    ("anthropic", "services.ai.azure.com"): Habits(key_header="x-api-key"),
}


@dataclass(frozen=True)
class Model:
    """A model and the way to it. It names the variable that holds the key, and never holds the key.

    `name` is what results show, and `model_id` what the server is asked for. An `isolated` model gets
    nothing from the SDK's usual variables. A `hosted` one is billed at the provider's list price.
    """

    name: str
    provider: ProviderName | Literal["python", "http"]
    model_id: str
    address: str
    settings: ModelSettings
    key_variable: str | None = field(default=None, repr=False)
    isolated: bool = True
    hosted: bool = False
    habits: Habits = Habits()
    version: str = ""
    folder: Path = Path()

    @property
    def is_application(self) -> bool:
        return self.provider not in _PROVIDERS

    @property
    def options(self) -> Mapping[str, JsonValue]:
        return self.settings.options

    @property
    def key_header(self) -> str | None:
        return self.settings.key_header or self.habits.key_header

    @cached_property
    def answerer(self) -> Answerer:
        shaping = {"omit", "structured_output", "body", "reply_path"}
        options = {**self.options, **self.settings.model_dump(include=shaping, exclude_defaults=True)}
        if self.settings.headers or self.settings.query:
            # These may choose what answers, but someone may have written a key straight into them.
            both = json.dumps([self.settings.headers, self.settings.query], sort_keys=True)
            options["headers"] = hashlib.sha256(both.encode()).hexdigest()[:8]
        sorted_options = json.dumps(options, sort_keys=True)
        return Answerer(self.provider, self.address, self.model_id, sorted_options, self.version)


def resolve_model(spec: str, named: Mapping[str, ModelSettings], folder: Path = Path()) -> Model:
    """The model that `spec` means: a key of `named`, `PROVIDER:MODEL`, or `python:MODULE:FUNCTION`.

    A provider alone means its default model. Modules and files are looked for in `folder`.
    """
    prefix, colon, rest = spec.partition(":")
    if spec in named:
        name, settings = spec, named[spec]
    elif prefix == "python":
        name, settings = spec, ModelSettings(function=rest)
    elif prefix in _PROVIDERS and (rest.strip() or not colon):
        model_id = rest.strip() or _PROVIDERS[prefix].default_model
        name, settings = (
            f"{prefix}:{model_id}",
            ModelSettings(provider=_PROVIDERS[prefix].name, model=model_id),
        )
    else:
        choices = ["anthropic:MODEL", "openai:MODEL", "python:MODULE:FUNCTION", "template", "template:faulty"]
        raise UserError(
            f"Unknown model {spec!r}. Use one of {', '.join([*choices, *named])}, "
            "or add it under [models] in the settings."
        )
    if settings.provider:
        return _served(name, _PROVIDERS[settings.provider], settings)
    return _application(name, settings, folder.resolve())


def require_key(model: Model) -> str | None:
    """The model's key, or None if it needs none."""
    place = f"models.{model.name}.api_key_env" if model.settings.api_key_env else model.name
    return model.key_variable and read_variable(model.key_variable, place)


def application_version(name: str, settings: ModelSettings, folder: Path) -> str:
    """The stated version, and a hash of the function's source and of the `files`."""
    files = matching(settings.files, folder, f"models.{name}.files")
    if settings.function:
        files |= sources(*locate(settings.function.rpartition(":")[0], folder))
    stated = expand(settings.version or "", f"models.{name}.version")
    return "+".join(filter(None, (stated, digest(files) if files else "")))


def _application(name: str, settings: ModelSettings, folder: Path) -> Model:
    if settings.function is not None and not re.fullmatch(
        r"(.+\.py|\w+(\.\w+)*):\w+(\.\w+)*", settings.function
    ):
        raise UserError(f"{name} names no function. Write it like python:my_app.explain:reply.")
    address = "python" if settings.url is None else _checked(settings.url, f"models.{name}.url")
    templates = [*settings.headers.values(), *settings.query.values(), settings.version or ""]
    for variable in VARIABLE.findall(" ".join(templates)):
        _keep_at_home(variable, name, address)
    provider: Literal["python", "http"] = "http" if settings.url else "python"
    version = application_version(name, settings, folder)
    return Model(name, provider, settings.function or name, address, settings, version=version, folder=folder)


def _served(name: str, provider: _Provider, settings: ModelSettings) -> Model:
    if settings.base_url is None:
        address = _checked(provider.usual_address, provider.address_variable)
    else:
        address = _checked(settings.base_url.rstrip("/"), f"models.{name}.base_url")
    at_usual_address = address == provider.usual_address
    key_variable = settings.api_key_env or (provider.usual_key_variable if at_usual_address else None)
    _keep_at_home(key_variable, name, address)
    host = f".{urlsplit(address).hostname}"
    habits = [each for (api, at), each in _HABITS.items() if api == provider.name and host.endswith(f".{at}")]
    return Model(
        name=name,
        provider=provider.name,
        model_id=str(settings.model),
        address=address,
        settings=settings,
        key_variable=key_variable,
        isolated=key_variable not in provider.key_variables,
        hosted=settings.base_url is None or address == provider.hosted_address,
        habits=habits[0] if habits else Habits(),
    )


def _keep_at_home(variable: str | None, name: str, address: str) -> None:
    for owner in _PROVIDERS.values():
        if variable in owner.key_variables and address != owner.usual_address:
            raise UserError(
                f"models.{name} would send {variable} to {address}, which it was not set for. "
                "Put that server's key in a variable of its own, and name that one."
            )


def _checked(address: str, place: str) -> str:
    """Addresses appear in messages and logs, so one that could carry a secret is refused, unquoted."""
    try:
        parts = urlsplit(address)
        plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        plain = False
    if not plain or "@" in parts.netloc or parts.query or parts.fragment or not address.isprintable():
        raise UserError(
            f"{place} is not a plain address. Write it like http://localhost:8080/v1, with no login or query."
        )
    return address
