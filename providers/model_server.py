"""A server that speaks Anthropic's or OpenAI's API."""

import importlib
import os

from explain_eval.providers.attempts import Answer
from explain_eval.providers.connection import Connection, RequestFailed, parse_body
from explain_eval.providers.context_window import ContextWindow, is_ollama, stated_window
from explain_eval.providers.models import Model, require_key
from explain_eval.providers.responses import read_response
from explain_eval.providers.settings import Limits

_CALL_PATHS = {"anthropic": "/v1/messages", "openai": "/chat/completions"}
# The version whose shapes responses.py reads.
_ANTHROPIC_VERSION = "2026-10-21"
_SDK_VARIABLES = {
    "anthropic": ("ANTHROPIC_CUSTOM_HEADERS",),
    "openai": ("OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
}
_CLIENT_CLASSES = {"anthropic": "Anthropic", "openai": "OpenAI"}


class ModelServer(Connection):
    def __init__(self, model: Model, limits: Limits) -> None:
        key = require_key(model)
        super().__init__(model, limits, _headers(model, key), _secrets(model, key))
        self._window = ContextWindow()

    async def ask(self, body: bytes) -> Answer:
        try:
            text = await self.post_json(self.model.address + _CALL_PATHS[self.model.provider], body)
        except RequestFailed as failed:
            return failed.answer
        response = parse_body(text)
        answer = read_response(self.model.provider, response)
        judged = self._window.unless_cut(answer, body, response)
        if judged is not answer and is_ollama(response):
            judged = self._window.unless_cut(answer, body, response, await self._ollamas_window())
        return self.scrub(judged)

    async def _ollamas_window(self) -> int | None:
        """A count can be a usual window's size by chance, so a suspected cut is checked with the server."""
        try:
            listing = await self.send("GET", self.model.address.removesuffix("/v1") + "/api/ps")
        except RequestFailed:
            return None
        return stated_window(listing, self.model.model_id)


def _headers(model: Model, key: str | None) -> dict[str, str]:
    """An isolated model gets nothing that the SDK takes from the environment, such as the organisation."""
    headers = {"anthropic-version": _ANTHROPIC_VERSION} if model.provider == "anthropic" else {}
    # An SDK takes up to two seconds to import, so it is asked only when it has something to add.
    if not model.isolated and any(map(os.environ.get, _SDK_VARIABLES[model.provider])):
        headers = _sdk_headers(model, key) | headers
    if key and model.key_header:
        headers.pop("authorization", None)
        headers[model.key_header] = key
    elif key:
        headers.setdefault("authorization", f"Bearer {key}")
    return headers


def _sdk_headers(model: Model, key: str | None) -> dict[str, str]:
    """The SDK says how to address its API, but does not send.

    Its methods would rebuild a body that must go as it was hashed, and read a response of any size.
    """
    import httpx2

    client = getattr(importlib.import_module(model.provider), _CLIENT_CLASSES[model.provider])(
        # Given no key, an SDK looks for one in the environment and in profiles on disk.
        api_key=key or "none",
        base_url=model.address,
        # Given no transport, it would load the certificates a second time.
        http_client=httpx2.Client(transport=httpx2.BaseTransport()),
    )
    given = client.auth_headers | client.default_headers
    headers = {name.lower(): value for name, value in given.items() if isinstance(value, str)}
    headers.pop("content-type", None)  # A batch's upload is a form.
    return headers


def _secrets(model: Model, key: str | None) -> list[str]:
    """The key, and any custom header that goes with it, which is where gateways take theirs."""
    headers = "" if model.isolated else os.environ.get(f"{model.provider.upper()}_CUSTOM_HEADERS", "")
    values = [line.partition(":")[2].strip().removeprefix("Bearer ") for line in headers.splitlines()]
    return [key or "", *values]
