"""From a model spec to an address, and the one key that may be sent there."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from pydantic import JsonValue

from explain_eval.errors import UserError
from explain_eval.providers.settings import ModelSettings, Price, ProviderName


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
class Model:
    """A model and the way to it. It names the variable that holds the key, and never holds the key.

    `name` is what results show, and `model_id` what the server is asked for. An `isolated` model gets
    nothing from the SDK's usual variables. A `hosted` one is billed at the provider's list price.
    """

    name: str
    provider: ProviderName
    model_id: str
    address: str
    key_variable: str | None
    isolated: bool
    hosted: bool
    options: Mapping[str, JsonValue] = field(default_factory=dict)
    price: Price | None = None
    version: str = ""

    @property
    def answerer(self) -> Answerer:
        options = json.dumps(self.options, sort_keys=True)
        return Answerer(self.provider, self.address, self.model_id, options, self.version)


def resolve_model(spec: str, named: Mapping[str, ModelSettings], folder: Path = Path()) -> Model:
    """The model that `spec` means: a key of `named`, `PROVIDER:MODEL`, or a provider's default."""
    if spec in named:
        return _locate(spec, named[spec])
    prefix, colon, model_id = spec.partition(":")
    provider = _PROVIDERS.get(prefix)
    if provider is None or (colon and not model_id.strip()):
        choices = ", ".join(["anthropic:MODEL", "openai:MODEL", "template", "template:faulty", *named])
        raise UserError(
            f"Unknown model {spec!r}. Use one of {choices}, or add it under [models] in the settings."
        )
    model_id = model_id.strip() or provider.default_model
    return _locate(f"{prefix}:{model_id}", ModelSettings(provider=provider.name, model=model_id))


def require_key(model: Model) -> str | None:
    """The model's key, or None if it needs none."""
    if model.key_variable is None:
        return None
    key = os.environ.get(model.key_variable, "").strip()
    if not key:
        raise UserError(
            f"{model.name} needs a key, and {model.key_variable} is not set. Set it and run again."
        )
    if not (key.isascii() and key.isprintable()):
        raise UserError(
            f"{model.key_variable} holds a line break or other stray character. Set it to the key alone."
        )
    return key


def _locate(name: str, settings: ModelSettings) -> Model:
    provider = _PROVIDERS[settings.provider]
    if settings.base_url is None:
        address = _checked(provider.usual_address, provider.address_variable)
    else:
        address = _checked(settings.base_url.rstrip("/"), f"models.{name}.base_url")
    at_usual_address = address == provider.usual_address
    key_variable = settings.api_key_env or (provider.usual_key_variable if at_usual_address else None)
    for owner in _PROVIDERS.values():
        if key_variable in owner.key_variables and address != owner.usual_address:
            raise UserError(
                f"models.{name} would send {key_variable} to {address}, which it was not set for. "
                "Put that server's key in a variable of its own, and name it in api_key_env."
            )
    return Model(
        name=name,
        provider=provider.name,
        model_id=settings.model,
        address=address,
        key_variable=key_variable,
        isolated=key_variable not in provider.key_variables,
        hosted=settings.base_url is None or address == provider.hosted_address,
        options=settings.options,
        price=settings.price,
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
