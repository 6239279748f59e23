"""Asking through a provider's batch API, so that no restart submits or records anything twice."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from explain_eval.providers.attempts import FATAL, TRANSIENT, Answer, Attempt, Stop
from explain_eval.providers.batch_apis import BATCH_APIS, RemoteBatch
from explain_eval.providers.batch_state import Item, PendingBatch, not_in, pending_batches
from explain_eval.providers.books import Books
from explain_eval.providers.connection import Connection, RequestFailed
from explain_eval.providers.cost import require_price
from explain_eval.providers.failures import stop_for
from explain_eval.providers.interrupts import run_interruptibly
from explain_eval.providers.model_server import ModelServer
from explain_eval.providers.models import Model
from explain_eval.providers.pacing import retry_wait_s
from explain_eval.providers.pricing import Tariff
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Limits

# Well inside both providers' limits (OpenAI's are 50,000 and 200 MB), to bound what is held in memory.
MOST_ITEMS = 10_000
MOST_BYTES = 32_000_000
_FIRST_POLL_S = 0.25
_LONGEST_POLL_S = 60.0
# Reading is free, and a wait of hours should outlast a blip.
_EXTRA_READ_RETRIES = 4

_QUEUE_LIMIT = re.compile(r"Limit: (\d[\d,]*)")
# Snapshots are mostly digits and punctuation, which take more tokens than prose does.
_FEWEST_BYTES_A_TOKEN = 1.8

_Result = TypeVar("_Result")


def collect_batches(
    model: Model, jobs: Sequence[Job], limits: Limits, books: Books
) -> tuple[Sequence[Job], Stop | None]:
    """Wait for the batches that an earlier process left, and give the jobs that they did not cover."""
    left = list(pending_batches(books.batch_folder))
    if not left:
        return jobs, None
    batching = _Batching(ModelServer(model, limits), limits, books)
    stop = batching.run(batching.resume(left))
    return not_in(batching.submitted, jobs), stop


def collect_ended(model: Model, limits: Limits, books: Books) -> Stop | None:
    """Record the batches that have ended, and leave the others. Nobody is waiting for their replies."""
    batching = _Batching(ModelServer(model, limits), limits, books, patient=False)
    return batching.run(batching.resume(list(pending_batches(books.batch_folder))))


def ask_in_batches(model: Model, jobs: Sequence[Job], limits: Limits, books: Books) -> Stop | None:
    """Submit as many of the jobs as the budget allows, and wait for them. Use `collect_batches` first."""
    if not jobs:
        return None
    require_price(model, limits)
    batching = _Batching(ModelServer(model, limits), limits, books)
    return batching.run(batching.start(jobs))


class _NotEnded(Exception):
    pass


class _Batching:
    def __init__(self, connection: Connection, limits: Limits, books: Books, patient: bool = True) -> None:
        self._patient = patient
        self._connection = connection
        self._model = connection.model
        self._api = BATCH_APIS[self._model.provider](connection)
        self._tariff = Tariff(self._model, batch=True)
        self._limits = limits
        self._books = books
        self._stop: Stop | None = None
        self._most_bytes = MOST_BYTES
        self.submitted: list[PendingBatch] = []

    def run(self, work: Awaitable[None]) -> Stop | None:
        async def connected() -> Stop | None:
            async with self._connection:
                try:
                    await work
                except RequestFailed as failed:
                    return self._stop_after(failed.answer)
            return self._stop

        return run_interruptibly(connected())

    async def resume(self, left: list[PendingBatch]) -> None:
        for pending in left:
            with suppress(_NotEnded):
                if batch_id := pending.batch_id or await self._find_lost(pending):
                    self._note_submitted(pending, batch_id)
                else:
                    pending.remove(self._books.batch_folder)
        for pending in list(self.submitted):
            with suppress(_NotEnded):
                await self._collect(pending)

    async def start(self, jobs: Sequence[Job]) -> None:
        """Submit everything and wait. If the account's queue is too short, send less, one batch at a time."""
        one_at_a_time = False
        while jobs:
            self._stop = None
            known = len(self.submitted)
            refusals = await self._submit_some(jobs, one_at_a_time)
            for pending in self.submitted[known:]:
                if refusal := await self._collect(pending):
                    refusals.append((pending, refusal))
            if self._stop and (self._stop.reason not in ("max_calls", "max_cost") or not refusals):
                return
            for pending, refusal in refusals:
                if len(pending.items) == 1 and one_at_a_time:
                    raise RequestFailed(refusal)
                self._send_less(pending, refusal, jobs)
                one_at_a_time = True
            jobs = not_in(self.submitted[known:], jobs)

    async def _submit_some(self, jobs: Sequence[Job], only_one: bool) -> list[tuple[PendingBatch, Answer]]:
        """Gives the batch that was turned away on the spot, if one was."""
        while jobs and self._stop is None and (pending := self._note_next(jobs)):
            bodies = {name: job.request.body for name, job in zip(pending.items_by_id(), jobs, strict=False)}
            try:
                self._note_submitted(pending, await self._submit(pending, bodies))
            except RequestFailed as failed:
                if failed.answer.outcome != "queue_full":
                    raise
                return [(pending, failed.answer)]
            jobs = () if only_one else jobs[len(bodies) :]
        return []

    def _send_less(self, refused: PendingBatch, refusal: Answer, jobs: Sequence[Job]) -> None:
        sizes = {job.key: len(job.request.body) for job in jobs}
        size = sum(sizes[item[:3]] for item in refused.items)
        if limit := _QUEUE_LIMIT.search(refusal.detail or ""):
            size = min(size, int(2 * _FEWEST_BYTES_A_TOKEN * int(limit[1].replace(",", ""))))
        self._most_bytes = min(self._most_bytes, size // 2)
        self._books.say("The account's batch queue is too short for that. Sending smaller batches in turn.")

    def _note_next(self, jobs: Sequence[Job]) -> PendingBatch | None:
        """Set aside the worst case of as many of the first jobs as fit in the budget and in one batch."""
        items: list[Item] = []
        size = 0
        with self._books.allowance() as allowance:
            for job in jobs[:MOST_ITEMS]:
                size += len(job.request.body)
                if items and size > self._most_bytes:
                    break
                worst_usd = self._tariff.worst_usd(job.request)
                self._stop = allowance.refusal(worst_usd)
                if self._stop:
                    break
                allowance.reserve(worst_usd)
                items.append(Item(*job.key, job.earlier_attempts + 1, worst_usd, dict(job.columns)))
            if not items:
                return None
            pending = PendingBatch.of(items, self._books.columns, self._model)
            pending.save(self._books.batch_folder)
        return pending

    async def _submit(self, pending: PendingBatch, bodies: dict[str, bytes]) -> str:
        failures = 0
        while True:
            try:
                return await self._api.submit(pending.token, bodies)
            except RequestFailed as failed:
                failures += 1
                # After a timeout or a 500 the batch may exist all the same, so its note stays.
                if failed.answer.outcome not in TRANSIENT:
                    pending.remove(self._books.batch_folder)
                    await self._api.withdraw(pending.token)
                    raise
                if failures > self._limits.retries:
                    raise
                await asyncio.sleep(retry_wait_s(failures, failed.answer.retry_after_s, self._limits))
            if batch_id := await self._find_lost(pending):
                return batch_id

    async def _find_lost(self, pending: PendingBatch) -> str | None:
        """The id of a batch whose submission went unconfirmed, or None if it never arrived."""
        known = {batch.batch_id for batch in self.submitted}
        for remote in await self._read(lambda: self._api.candidates(pending)):
            if remote.id in known:
                continue
            if remote.metadata:
                return remote.id
            # Without a label, only the results show whose batch it is.
            _, answers = await self._wait_for_results(remote.id, pending)
            if answers.keys() & pending.items_by_id().keys():
                return remote.id
        return None

    def _note_submitted(self, pending: PendingBatch, batch_id: str) -> None:
        pending = pending.model_copy(update={"batch_id": batch_id})
        pending.save(self._books.batch_folder)
        self.submitted.append(pending)

    async def _wait_for_results(
        self, batch_id: str, pending: PendingBatch
    ) -> tuple[RemoteBatch, dict[str, Answer]]:
        if self._patient:
            self._books.say(
                f"Waiting for batch {batch_id}. It is safe to stop: the same command picks it up."
            )
        wait_s = _FIRST_POLL_S
        while not (remote := await self._read(lambda: self._api.look_up(batch_id))).ended:
            if not self._patient:
                raise _NotEnded
            await asyncio.sleep(wait_s)
            wait_s = min(wait_s * 1.5, _LONGEST_POLL_S)
        return remote, await self._read(lambda: self._api.results(remote, len(pending.items)))

    async def _collect(self, pending: PendingBatch) -> Answer | None:
        """Record the batch's results. If the queue had no room, nothing was asked: give that error."""
        remote, answers = await self._wait_for_results(str(pending.batch_id), pending)
        missing = self._api.missing_result(remote)
        turned_away = missing.outcome == "queue_full" and not answers
        if turned_away:
            self.submitted.remove(pending)
        else:
            self._record(pending, answers, missing)
        pending.remove(self._books.batch_folder)
        await self._api.delete(remote)
        return missing if turned_away else None

    def _record(self, pending: PendingBatch, answers: dict[str, Answer], missing: Answer) -> None:
        batch_id = str(pending.batch_id)
        recorded, tariff = self._books.recorded(batch_id), Tariff(pending.as_asked(self._model), batch=True)
        for item_id, item in pending.items_by_id().items():
            answer = answers.get(item_id, missing)
            if answer.outcome in FATAL or answer.remedy:
                self._stop = stop_for(self._model, answer)
            if (item.case_id, item.repeat) not in recorded:
                self._books.record(
                    Attempt(
                        **vars(answer),
                        call_id=item_id,
                        case_id=item.case_id,
                        repeat=item.repeat,
                        request_hash=item.request_hash,
                        attempt=item.attempt,
                        started_at=pending.submitted_at,
                        latency_ms=None,
                        cost_usd=tariff.billed_usd(answer),
                        worst_cost_usd=item.worst_usd,
                        columns=pending.columns | item.columns,
                        batch_id=batch_id,
                    )
                )

    async def _read(self, request: Callable[[], Awaitable[_Result]]) -> _Result:
        retries = self._limits.retries + _EXTRA_READ_RETRIES if self._patient else 0
        for failures in range(1, retries + 1):
            try:
                return await request()
            except RequestFailed as failed:
                if failed.answer.outcome not in TRANSIENT:
                    raise
                await asyncio.sleep(retry_wait_s(failures, failed.answer.retry_after_s, self._limits))
        return await request()

    def _stop_after(self, failure: Answer) -> Stop:
        """A 404 here is about the batch or the batch API, not the model."""
        if failure.outcome != "unknown_model":
            return stop_for(self._model, failure)
        if any(pending_batches(self._books.batch_folder)):
            advice = (
                f"does not know a batch that is noted in {self._books.batch_folder} ({failure.detail}). "
                "Use the key and address that submitted it, or delete its note to ask those cases again."
            )
        else:
            advice = f"takes no batches ({failure.detail}). Run without --batch."
        return Stop("rejected", f"{self._model.name} at {self._model.address} {advice}")
