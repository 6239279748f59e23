"""One address to one file over HTTP, with retries."""

from collections.abc import Callable
from pathlib import Path

import httpx2
import tenacity

from explain_eval.errors import UserError
from explain_eval.intake.limits import check_bytes
from explain_eval.retry_after import retry_after_seconds

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60
_TIMEOUT = httpx2.Timeout(60, connect=10)
_WITHOUT_FETCH = "or download the files elsewhere and pass their folder to run with --data"


def new_client() -> httpx2.Client:
    return httpx2.Client(timeout=_TIMEOUT, follow_redirects=True, headers={"User-Agent": "explain-eval"})


def download(client: httpx2.Client, url: str, target: Path, tell: Callable[[str], None]) -> None:
    """Write the body to `target`. After an error, `target` may hold part of it."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=_wait_seconds,
        before_sleep=lambda state: tell(
            f"  attempt {state.attempt_number} of {ATTEMPTS} failed; trying again"
        ),
        reraise=True,
    )
    try:
        retrying(_attempt, client, url, target)
    except (httpx2.UnsupportedProtocol, httpx2.InvalidURL):
        raise UserError(
            f"{url!r} is not a web address; give one that starts with https:// or http://"
        ) from None
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise UserError(
            f"Cannot reach {httpx2.URL(url).host} ({error}), so you may be offline; "
            f"fetch again when online, {_WITHOUT_FETCH}"
        ) from None
    except httpx2.HTTPStatusError as error:
        raise failure(url, f"the server answered {error.response.status_code}") from None
    except httpx2.HTTPError as error:
        raise failure(url, f"the transfer broke off ({type(error).__name__})") from None


def failure(url: str, cause: str) -> UserError:
    """The error for a download that gave no usable file."""
    return UserError(f"Cannot download {url}: {cause}; fetch again later to continue, {_WITHOUT_FETCH}")


def _attempt(client: httpx2.Client, url: str, target: Path) -> None:
    with client.stream("GET", url) as response, target.open("wb") as file:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            check_bytes(url, file.tell() + len(chunk))
            file.write(chunk)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code in (408, 429) or error.response.is_server_error
    return isinstance(error, httpx2.TransportError) and not isinstance(error, httpx2.UnsupportedProtocol)


def _wait_seconds(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = retry_after_seconds(error.response.headers) if isinstance(error, httpx2.HTTPStatusError) else None
    backoff = FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1)
    return min(backoff if asked is None else asked, _LONGEST_WAIT_SECONDS)
