"""What comes back from asking: an attempt and its outcome, and the reason that asking stopped."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

# Four times the longest reply that can be scored.
MAX_RESPONSE_BYTES = 16_000_000

Outcome = Literal[
    "ok",
    "refusal",
    "cut_off",
    "off_schema",
    "bad_key",
    "no_quota",
    "unknown_model",
    "redirected",
    "cannot_start",
    "rate_limit",
    "overloaded",
    "server_error",
    "network_error",
    "timeout",
    "rejected",
    "prompt_cut",
    "app_error",
    "queue_full",
    "expired",
    "interrupted",
]

# The model answered. Every other outcome says nothing about the model, and is left out of the rates.
GRADED: frozenset[Outcome] = frozenset({"ok", "refusal", "cut_off", "off_schema"})
# No other case would fare better.
FATAL: frozenset[Outcome] = frozenset({"bad_key", "no_quota", "unknown_model", "redirected", "cannot_start"})
# The server asks for less traffic.
THROTTLED: frozenset[Outcome] = frozenset({"rate_limit", "overloaded"})
# The connection ended without an answer, so the call may have been billed.
UNANSWERED: frozenset[Outcome] = frozenset({"network_error", "timeout", "interrupted"})
# Worth another try.
TRANSIENT: frozenset[Outcome] = THROTTLED | {"server_error", "network_error", "timeout", "app_error"}


@dataclass(frozen=True)
class Answer:
    """What a server said to one request.

    `input_tokens` includes both cache counts, and `output_tokens` includes reasoning. A count that the
    server did not give is None. `maybe_billed` marks an error that came after work was done. A `remedy` is
    known for an error that every other case would meet too.
    """

    outcome: Outcome
    reply: str | None = None
    detail: str | None = None
    answered_by: str | None = None
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    maybe_billed: bool = False
    retry_after_s: float | None = None
    remedy: str | None = None


@dataclass(frozen=True, kw_only=True)
class Attempt(Answer):
    """One row of the audit log. An unknown cost is None, and so is the latency of an item in a batch."""

    call_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    case_id: str
    repeat: int
    request_hash: str
    attempt: int
    started_at: datetime
    latency_ms: float | None
    cost_usd: float | None
    worst_cost_usd: float | None = None
    batch_id: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Stop:
    """Why asking ended with jobs left. `message` is one line: the cause and the remedy."""

    reason: Outcome | Literal["max_calls", "max_cost", "unfit"]
    message: str

    @property
    def is_error(self) -> bool:
        """Whether repeating the command could not help, as with a wrong key or a reader that is unfit."""
        return self.reason in FATAL or self.reason == "unfit"
