"""The one place where an SDK and a key meet. Neither an SDK's exception nor a key gets past it."""

import asyncio
import importlib
import json
import os
from dataclasses import replace
from typing import Any, Self

import httpx2

from explain_eval.errors import UserError
from explain_eval.providers.attempts import Answer
from explain_eval.providers.failures import read_failure
from explain_eval.providers.models import Model, require_key
from explain_eval.providers.responses import read_response
from explain_eval.providers.settings import Limits
from explain_eval.retry_after import retry_after_seconds

CALL_PATHS = {"anthropic": "/v1/messages", "openai": "/chat/completions"}

_CLIENT_CLASSES = {"anthropic": "AsyncAnthropic", "openai": "AsyncOpenAI"}
_CONNECT_TIMEOUT_S = 10
_DETAIL_CHARACTERS = 400
# Local servers take placeholder keys such as "x" or "none", and hiding those would corrupt replies.
_SHORTEST_SECRET = 8
_PLAIN_HEADERS = frozenset(
    {"host", "accept", "accept-encoding", "connection", "user-agent"}
    | {"content-type", "content-length", "transfer-encoding", "anthropic-version"}
)


class RequestFailed(Exception):
    """A request got an error or no response. It is safe to show and to store."""

    def __init__(self, answer: Answer, retry_after_s: float | None = None) -> None:
        super().__init__(answer.detail)
        self.answer = answer
        self.retry_after_s = retry_after_s


class Connection:
    """A pool of connections to one model's server, through its provider's SDK."""

    def __init__(self, model: Model, limits: Limits) -> None:
        self.model = model
        self._key = require_key(model)
        self._secrets = _secrets(model, self._key)
        self._timeout_s = limits.timeout_s
        self._sdk = importlib.import_module(model.provider)
        try:
            self._client = self._open_client(limits.concurrency)
            return
        except Exception as error:
            cause = self.scrub(Answer("network_error", detail=_describe(error))).detail
        raise UserError(
            f"Cannot connect to {model.name} ({cause}). Check the proxy and certificate variables."
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def ask(self, body: bytes) -> tuple[Answer, float | None]:
        """Make one call. Also gives the seconds that the server asked us to wait, if it did."""
        try:
            response = await self.send("post", CALL_PATHS[self.model.provider], content=body)
        except RequestFailed as failed:
            return failed.answer, failed.retry_after_s
        return self.scrub(read_response(self.model.provider, parse_body(response.text))), None

    async def send(self, method: str, path: str, **arguments: Any) -> httpx2.Response:
        """Send through the SDK's plain `get` or `post`, or raise RequestFailed.

        The typed methods would rebuild the body, which is slow, and what is sent must be what was hashed.
        """
        retry_after_s = None
        try:
            # The SDKs time each read, so a server that drips bytes would never time out.
            async with asyncio.timeout(self._timeout_s):
                send = getattr(self._client, method)
                response: httpx2.Response = await send(path, cast_to=httpx2.Response, **arguments)
                return response
        except self._sdk.APIStatusError as error:
            answer = read_failure(error.status_code, parse_body(error.response.text))
            retry_after_s = retry_after_seconds(error.response.headers)
        except TimeoutError:
            answer = Answer("timeout", detail=f"no answer in {self._timeout_s:g} s")
        except Exception as error:
            answer = Answer("network_error", detail=_describe(error))
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                # Nothing was sent, so an outage does not use up a cost cap.
                answer = replace(answer, input_tokens=0, output_tokens=0)
        # Raised out here so that it is not chained to the SDK's exception, whose request holds the key.
        raise RequestFailed(self.scrub(answer), retry_after_s)

    def scrub(self, answer: Answer) -> Answer:
        """Make what a server wrote fit to keep: no secrets, valid Unicode, and a one-line detail."""
        # The detail is cut last, or half a key could be left at its end.
        detail = self._hide_secrets(answer.detail)
        if detail is not None:
            one_line = " ".join(detail.split())[:_DETAIL_CHARACTERS]
            detail = "".join(filter(str.isprintable, one_line))
        return replace(
            answer,
            detail=detail,
            reply=self._hide_secrets(answer.reply),
            answered_by=self._hide_secrets(answer.answered_by),
            stop_reason=self._hide_secrets(answer.stop_reason),
        )

    def _hide_secrets(self, text: str | None) -> str | None:
        if text is None:
            return None
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        # JSON can spell half a surrogate pair, which no file format would store.
        return text.encode(errors="replace").decode()

    def _open_client(self, concurrency: int) -> Any:
        http_client = self._sdk.DefaultAsyncHttpxClient(
            follow_redirects=False,
            limits=httpx2.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
            event_hooks={"request": [self._isolate] if self.model.isolated else []},
        )
        return getattr(self._sdk, _CLIENT_CLASSES[self.model.provider])(
            # Given no key, an SDK looks for one in the environment and in profiles on disk.
            api_key=self._key or "none",
            base_url=self.model.address,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S),
            http_client=http_client,
        )

    async def _isolate(self, request: httpx2.Request) -> None:
        """Drop whatever the SDK took from the environment: organisation, project and custom headers."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key is not None:
            request.headers["Authorization"] = f"Bearer {self._key}"


def parse_body(text: str) -> object:
    """The JSON in `text`, or the text itself, since proxies answer in HTML."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _secrets(model: Model, key: str | None) -> list[str]:
    """The key, and any custom header that goes with it, which is where gateways take theirs."""
    headers = "" if model.isolated else os.environ.get(f"{model.provider.upper()}_CUSTOM_HEADERS", "")
    values = [line.partition(":")[2].strip().removeprefix("Bearer ") for line in headers.splitlines()]
    return [secret for secret in (key or "", *values) if len(secret) >= _SHORTEST_SECRET]


def _describe(error: BaseException) -> str:
    """The SDKs say only "Connection error", and keep the reason in the cause."""
    cause = error.__cause__ or error
    return f"{type(cause).__name__}: {cause}".removesuffix(": ")
