"""HTTP to one server, bounded in time and size. Neither a library's exception nor a key gets past it."""

import asyncio
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from io import BytesIO
from ssl import SSLContext
from typing import Any, Self
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from explain_eval.errors import UserError
from explain_eval.providers.attempts import MAX_RESPONSE_BYTES, Answer
from explain_eval.providers.failures import read_failure
from explain_eval.providers.models import Model
from explain_eval.providers.secrets import Scrubber
from explain_eval.providers.settings import Limits
from explain_eval.retry_after import retry_after_seconds

_ADDRESS = re.compile(r"\w+://\S+")
_CONNECT_TIMEOUT_S = 10
# Many servers close an idle connection after five seconds, and a call sent just then would be lost.
_IDLE_S = 4
# The library wants a body of over this size as a stream.
_LARGE_BODY_BYTES = 2**20
_SOCKS_PORT = 1080
_NOT_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)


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
        self._limits = limits
        self._not_sent: tuple[type[Exception], ...] = _NOT_SENT
        self._headers = {"user-agent": "explain-eval"} | {
            name.lower(): each for name, each in headers.items()
        }

    async def __aenter__(self) -> Self:
        try:
            self._session = self._open()
            return self
        except (OSError, ValueError) as error:
            cause = self.scrub(Answer("network_error", detail=_describe(error))).detail
        raise UserError(
            f"Cannot connect to {self.model.name} ({cause}). Check the proxy and certificate variables."
        )

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def _open(self) -> aiohttp.ClientSession:
        address = urlsplit(self.model.address)
        # Left to the library, the environment would be read for each call, and logins taken from .netrc.
        proxies = {} if proxy_bypass(address.netloc) else getproxies()
        proxy = proxies.get(address.scheme) or proxies.get("all")
        proxy = proxy and (proxy if "://" in proxy else f"http://{proxy}")
        pool: dict[str, Any] = {
            "limit": self._limits.concurrency,
            "keepalive_timeout": _IDLE_S,
            "ssl": _ssl_context() if address.scheme == "https" else True,
        }
        connector: aiohttp.TCPConnector
        if proxy and urlsplit(proxy).scheme not in ("http", "https"):
            from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

            self._not_sent += (ProxyError, ProxyConnectionError, ProxyTimeoutError)
            connector, proxy = _socks_connector(proxy, pool), None
        else:
            connector = aiohttp.TCPConnector(**pool)
        return aiohttp.ClientSession(
            connector=connector,
            proxy=proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT_S),
        )

    async def post_json(self, url: str, body: bytes, **arguments: Any) -> str:
        data = BytesIO(body) if len(body) > _LARGE_BODY_BYTES else body
        return await self.send(
            "POST", url, data=data, headers={"content-type": "application/json"}, **arguments
        )

    async def send(self, method: str, url: str, max_bytes: int = MAX_RESPONSE_BYTES, **arguments: Any) -> str:
        """The text of a successful response. Anything else raises RequestFailed."""
        # Headers that are set on the session would also go to a proxy, unencrypted, and the key with them.
        arguments["headers"] = arguments.get("headers", {}) | self._headers
        try:
            async with (
                asyncio.timeout(self._limits.timeout_s),
                self._session.request(method, url, allow_redirects=False, **arguments) as response,
            ):
                text = await _read(response, max_bytes)
            if text is None:
                detail = f"the response was over {max_bytes / 1e6:,.0f} MB"
                answer = Answer("server_error", detail=detail, maybe_billed=True)
            elif response.status < HTTPStatus.MULTIPLE_CHOICES:
                return text
            else:
                answer = read_failure(response.status, parse_body(text))
                answer = replace(answer, retry_after_s=retry_after_seconds(response.headers))
        except self._not_sent as error:
            # Nothing was sent, so an outage does not use up a cost cap.
            answer = Answer("network_error", detail=_describe(error), input_tokens=0, output_tokens=0)
        except TimeoutError:
            answer = Answer("timeout", detail=f"no answer in {self._limits.timeout_s:g} s")
        except Exception as error:
            answer = Answer("network_error", detail=_describe(error))
        # Raised out here so that it is not chained to the client's exception, whose request holds the key.
        raise RequestFailed(self.scrub(answer))


def _ssl_context() -> SSLContext:
    """It trusts the certificates that the providers' SDKs do."""
    import httpx2

    return httpx2.create_ssl_context()


def _socks_connector(proxy: str, pool: Mapping[str, Any]) -> aiohttp.TCPConnector:
    """The proxy looks up the server's name, as it does for the providers' SDKs."""
    from aiohttp_socks import ProxyConnector

    parts = urlsplit(proxy)
    if parts.scheme not in ("socks5", "socks5h") or not parts.hostname:
        raise ValueError("a proxy's address must be of the kind http, https, socks5 or socks5h")
    return ProxyConnector(
        parts.hostname,
        parts.port or _SOCKS_PORT,
        username=unquote(parts.username or ""),
        password=unquote(parts.password or ""),
        rdns=True,
        **pool,
    )


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> str | None:
    """None if the body, once unpacked, is longer than `max_bytes`."""
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > max_bytes:
            return None
    with suppress(LookupError):
        return content.decode(response.charset or "utf-8", errors="replace")
    return content.decode(errors="replace")


def parse_body(text: str) -> object:
    """The JSON in `text`, or the text itself, since proxies answer in HTML."""
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return text


def _describe(error: BaseException) -> str:
    """An error's own text can hold an address, with a proxy's login or a key in its query."""
    said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
    return _ADDRESS.sub("the address", f"{type(error).__name__}: {said}").removesuffix(": ")
