"""HTTP to one server, bounded in time and size. Neither a library's exception nor a key gets past it."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import httpx2

from explain_eval.errors import UserError
from explain_eval.providers.attempts import MAX_RESPONSE_BYTES, Answer
from explain_eval.providers.failures import read_failure
from explain_eval.providers.models import Model
from explain_eval.providers.secrets import Scrubber
from explain_eval.providers.settings import Limits
from explain_eval.retry_after import retry_after_seconds

_CONNECT_TIMEOUT_S = 10


class RequestFailed(Exception):
    """A request got an error or no response. It is safe to show and to store."""

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer.detail)
        self.answer = answer


class Connection:
    """A pool of connections that sends `headers` with each request, and follows no redirect."""

    def __init__(
        self, model: Model, limits: Limits, headers: Mapping[str, str], secrets: Iterable[str]
    ) -> None:
        self.model = model
        self.scrub = Scrubber(secrets)
        self._timeout_s = limits.timeout_s
        try:
            self._client = httpx2.AsyncClient(
                headers=headers,
                limits=httpx2.Limits(
                    max_connections=limits.concurrency, max_keepalive_connections=limits.concurrency
                ),
                timeout=httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S),
            )
            return
        except Exception as error:
            cause = self.scrub(Answer("network_error", detail=_describe(error))).detail
        raise UserError(
            f"Cannot connect to {model.name} ({cause}). Check the proxy and certificate variables."
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def post_json(self, url: str, body: bytes, **arguments: Any) -> str:
        return await self.send(
            "POST", url, content=body, headers={"Content-Type": "application/json"}, **arguments
        )

    async def send(self, method: str, url: str, max_bytes: int = MAX_RESPONSE_BYTES, **arguments: Any) -> str:
        """The text of a successful response. Anything else raises RequestFailed."""
        try:
            # The client times each read, so a server that drips bytes would never time out.
            async with (
                asyncio.timeout(self._timeout_s),
                self._client.stream(method, url, **arguments) as response,
            ):
                text = await _read(response, max_bytes)
            if text is None:
                detail = f"the response was over {max_bytes / 1e6:,.0f} MB"
                answer = Answer("server_error", detail=detail, maybe_billed=True)
            elif response.is_success:
                return text
            else:
                answer = read_failure(response.status_code, parse_body(text))
                answer = replace(answer, retry_after_s=retry_after_seconds(response.headers))
        except TimeoutError:
            answer = Answer("timeout", detail=f"no answer in {self._timeout_s:g} s")
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            # Nothing was sent, so an outage does not use up a cost cap.
            answer = Answer("network_error", detail=_describe(error), input_tokens=0, output_tokens=0)
        except Exception as error:
            answer = Answer("network_error", detail=_describe(error))
        # Raised out here so that it is not chained to the client's exception, whose request holds the key.
        raise RequestFailed(self.scrub(answer))


async def _read(response: httpx2.Response, max_bytes: int) -> str | None:
    """None if the body, once unpacked, is longer than `max_bytes`."""
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > max_bytes:
            return None
    return content.decode(response.encoding or "utf-8", errors="replace")


def parse_body(text: str) -> object:
    """The JSON in `text`, or the text itself, since proxies answer in HTML."""
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return text


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
