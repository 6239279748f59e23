"""Posting the news of reference runs to a webhook, once each.

The address is often a secret, so no message quotes it.
"""

import html
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from explain_eval.warehouse.drift import Night
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.results import ALERTS, REFERENCE_HISTORY

TIMEOUT_S = 10
_DISCORD_CHARACTERS = 2_000
_DISCORD = re.compile(r"/api/(v\d+/)?webhooks/\d+/[\w-]+/?$")
_TEAMS = re.compile(r"/webhookb2/|/workflows/\w+/triggers/")
# Google Chat refuses unknown fields. Both read <...> as a link or a mention.
_SLACK_OR_GOOGLE_CHAT = re.compile(r"^/services/T\w+/B\w+/|^/v1/spaces/[^/]+/messages")


def deliver(store: Store, nights: Iterable[Night], variable: str | None, send: bool) -> list[str]:
    """Post the alerts not yet delivered to the address in `variable`, and say which are still not."""
    if variable is None:
        return []
    problems = []
    with store.lock("alerts"):
        sent = {(row["run_id"], row["status"]) for row in store.read(ALERTS).to_pylist()}
        for night in nights:
            if (night.run.run_id, night.row["status"]) in sent:
                continue
            if failure := _post(variable, night) if send else "the next scheduled run will send it":
                problems.append(f"The alert for {night.run.run_id} has not been delivered: {failure}.")
            else:
                store.commit(Write(ALERTS, ALERTS.of([night.row | {"sent_at": utc_now()}])))
    return problems


def _post(variable: str, night: Night) -> str | None:
    """Why the alert was not delivered, if it was not."""
    import httpx2

    address = os.environ.get(variable, "").strip()
    try:
        if not address.lower().startswith(("http://", "https://")):
            return f"{variable} holds no http(s) address; set it, and restart Dagster"
        body, headers = _body(urlsplit(address).path, night), {"User-Agent": "explain-eval"}
        with httpx2.stream("POST", address, json=body, headers=headers, timeout=TIMEOUT_S) as response:
            code = response.status_code
    except (httpx2.InvalidURL, ValueError):
        return f"the address in {variable} is not valid"
    except httpx2.TimeoutException:
        return f"the webhook did not answer within {TIMEOUT_S} s"
    except httpx2.HTTPError as error:
        # Only the system's own words are sure not to hold the address.
        cause = error if isinstance(error, httpx2.NetworkError) else type(error).__name__
        return f"the webhook could not be reached ({cause})"
    if response.is_success:
        return None
    status = f"the webhook answered {code} {httpx2.codes.get_reason_phrase(code)}"
    if 300 <= code < 400:
        return f"{status}, and a redirect is not followed; put the final address in {variable}"
    return status + f"; check the address in {variable}" * (code in (401, 403, 404, 405, 410))


def _body(path: str, night: Night) -> dict[str, Any]:
    """Chat services are known by the paths of their addresses. Any other gets the run's columns too."""
    text = " ".join(night.news)
    if _DISCORD.search(path):
        return {"content": text[:_DISCORD_CHARACTERS], "allowed_mentions": {"parse": []}}
    if _TEAMS.search(path):
        # A text run, unlike a text block, is not read as Markdown.
        block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}
        card = {"type": "AdaptiveCard", "version": "1.2", "body": [block]}
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        return {"type": "message", "attachments": [attachment]}
    if _SLACK_OR_GOOGLE_CHAT.search(path):
        return {"text": html.escape(text, quote=False)}
    columns = {name: night.row.get(name) for name in REFERENCE_HISTORY.schema.names}
    return {
        "text": text,
        "suite": night.run.suite,
        "model": night.run.model,
        "set_hash": night.run.set_hash,
        **columns,
    }
