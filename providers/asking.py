"""Asking a model for many replies at once, within the limits, and recording every attempt."""

import asyncio
import heapq
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from explain_eval.providers.attempts import FATAL, GRADED, TRANSIENT, Answer, Attempt, Stop
from explain_eval.providers.books import Books
from explain_eval.providers.cost import require_price
from explain_eval.providers.endpoint import Endpoint
from explain_eval.providers.failures import stop_for
from explain_eval.providers.function import Function
from explain_eval.providers.interrupts import run_interruptibly
from explain_eval.providers.model_server import ModelServer
from explain_eval.providers.models import Model
from explain_eval.providers.pacing import Pacer, retry_wait_s
from explain_eval.providers.pricing import Tariff
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Limits

# How often to look whether another process has given back what it set aside.
_BUDGET_POLL_S = 0.2
_Connection = ModelServer | Endpoint | Function
_CONNECTIONS: dict[str, type[_Connection]] = {"http": Endpoint, "python": Function}


def ask(model: Model, jobs: Sequence[Job], limits: Limits, books: Books) -> Stop | None:
    """Try each job, and say why if some were never reached.

    `books` is used from one helper thread. After a stop, the calls in flight are waited for, as they are
    paid for. After an interrupt their intents stand, as `interrupted`.
    """
    if not jobs:
        return None
    require_price(model, limits)
    connection = _CONNECTIONS.get(model.provider, ModelServer)(model, limits)
    return run_interruptibly(_Asking(connection, jobs, limits, books).run())


@dataclass(frozen=True, order=True)
class _Try:
    ready_at: float
    job: Job = field(compare=False)
    number: int = field(compare=False)


class _Asking:
    """One loop starts the calls. Each call, as it ends, updates the state and wakes the loop."""

    def __init__(self, connection: _Connection, jobs: Sequence[Job], limits: Limits, books: Books) -> None:
        self._connection = connection
        # Least tried first, or cases that always fail would stop each resume before it reached the others.
        self._jobs = sorted(jobs, key=lambda job: job.earlier_attempts)
        self._limits = limits
        self._books = books
        self._budget_poll_at = math.inf
        self._tariff = Tariff(connection.model)
        self._pacer = Pacer(limits, time.monotonic())
        self._started = 0
        self._in_flight = 0
        self._retries: list[_Try] = []
        self._dearest_usd = 0.0
        self._stop: Stop | None = None
        self._call_ended = asyncio.Event()

    async def run(self) -> Stop | None:
        try:
            async with self._connection, asyncio.TaskGroup() as calls:
                while self._stop is None and (
                    self._started < len(self._jobs) or self._retries or self._in_flight
                ):
                    now = time.monotonic()
                    self._start_calls(calls, now)
                    if self._stop is None:
                        await self._wait_for_change(now)
        except ExceptionGroup as errors:
            # Only the books can fail, and their keeper expects its own exception.
            raise errors.exceptions[0] from None
        return self._stop

    def _start_calls(self, calls: asyncio.TaskGroup, now: float) -> None:
        self._budget_poll_at = math.inf
        if self._next_try(now) is None:
            return
        with self._books.allowance() as allowance:
            while (upcoming := self._next_try(now)) is not None:
                worst_usd = self._worst_usd(upcoming.job)
                if refusal := allowance.refusal(worst_usd):
                    break
                allowance.reserve(worst_usd)
                calls.create_task(self._call(upcoming, self._intend(upcoming, worst_usd)))
        # Calls in flight, here or in another process, will give back most of what they set aside.
        if refusal and not self._in_flight:
            if refusal.reason == "max_cost" and self._books.others_in_flight():
                self._budget_poll_at = now + _BUDGET_POLL_S
            else:
                self._stop = refusal

    def _intend(self, this: _Try, worst_usd: float | None) -> Attempt:
        intent = Attempt(
            "interrupted",
            detail="stopped while waiting for the answer",
            case_id=this.job.case_id,
            repeat=this.job.repeat,
            request_hash=this.job.request.hash,
            attempt=this.job.earlier_attempts + this.number,
            started_at=datetime.now(UTC),
            latency_ms=None,
            cost_usd=None,
            worst_cost_usd=worst_usd,
            columns=this.job.columns,
        )
        self._books.intend(intent)
        if this.number == 1:
            self._started += 1
        else:
            heapq.heappop(self._retries)
        self._in_flight += 1
        return intent

    def _next_try(self, now: float) -> _Try | None:
        """A job keeps its place while it waits to retry, so failures hold back new jobs."""
        free = self._pacer.window(now) - self._in_flight
        if free > 0 and self._retries and self._retries[0].ready_at <= now:
            return self._retries[0]
        if free > len(self._retries) and self._started < len(self._jobs):
            return _Try(now, self._jobs[self._started], 1)
        return None

    def _worst_usd(self, job: Job) -> float | None:
        worst_usd = self._tariff.worst_usd(job.request)
        # A server that ignores the token limit can cost more than the worst case.
        return None if worst_usd is None else max(worst_usd, self._dearest_usd)

    async def _wait_for_change(self, now: float) -> None:
        due_at = min(self._pacer.next_change(now), self._budget_poll_at)
        if self._retries and self._retries[0].ready_at > now:
            due_at = min(due_at, self._retries[0].ready_at)
        self._call_ended.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(None if due_at == math.inf else due_at - now):
                await self._call_ended.wait()

    async def _call(self, this: _Try, intent: Attempt) -> None:
        started = time.perf_counter()
        answer = await self._connection.ask(this.job.request.body)
        latency_ms, cost_usd = (time.perf_counter() - started) * 1000, self._tariff.billed_usd(answer)
        self._books.record(replace(intent, **vars(answer), latency_ms=latency_ms, cost_usd=cost_usd))
        self._dearest_usd = max(self._dearest_usd, cost_usd or 0)
        self._in_flight -= 1
        self._react(this, answer)
        self._call_ended.set()

    def _react(self, this: _Try, answer: Answer) -> None:
        now = time.monotonic()
        self._pacer.note(answer.outcome, answer.retry_after_s, now, self._in_flight, len(self._retries))
        if answer.outcome in GRADED:
            return
        if answer.outcome in TRANSIENT and this.number <= self._limits.retries:
            ready_at = now + retry_wait_s(this.number, answer.retry_after_s, self._limits)
            heapq.heappush(self._retries, _Try(ready_at, this.job, this.number + 1))
        else:
            self._pacer.note_job_lost()
        if self._stop is None and (answer.outcome in FATAL or answer.remedy or self._pacer.hopeless(now)):
            self._stop = stop_for(self._connection.model, answer)
