"""The way in for a run: finish what is already paid for, then ask for the rest."""

from collections.abc import Sequence
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from explain_eval.providers.asking import ask
from explain_eval.providers.attempts import Attempt, Record, Stop
from explain_eval.providers.batches import BatchBook, ask_in_batches, collect_batches
from explain_eval.providers.books import Books
from explain_eval.providers.cost import Budget
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Limits


def take_turns(
    model: Model, jobs: Sequence[Job], limits: Limits, books: Books, *, batch: bool
) -> Stop | None:
    """Give each job one turn, directly or in a batch. A job in a pending batch has had its turn."""
    rest, stop = collect_batches(model, jobs, limits, books)
    return stop or (ask_in_batches if batch and not model.is_application else ask)(model, rest, limits, books)


def get_replies(
    model: Model,
    jobs: Sequence[Job],
    limits: Limits,
    budget: Budget,
    record: Record,
    book: BatchBook,
    *,
    batch: bool,
) -> Stop | None:
    """Until assets/steps/calls.py is gone."""
    intents: dict[str, Attempt] = {}

    def settle(attempt: Attempt) -> None:
        intents.pop(attempt.call_id, None)
        if attempt.cost_usd is not None:
            budget.spent_usd += attempt.cost_usd - (attempt.worst_cost_usd or 0)
        record(attempt)

    books: Any = SimpleNamespace(
        batch_folder=book.state_dir,
        columns={},
        allowance=lambda: nullcontext(budget),
        others_in_flight=lambda: False,
        intend=lambda attempt: intents.update({attempt.call_id: attempt}),
        record=settle,
        recorded=book.recorded,
        say=book.report,
    )
    try:
        return take_turns(model, jobs, limits, books, batch=batch)
    finally:
        for intent in intents.values():
            record(intent)
