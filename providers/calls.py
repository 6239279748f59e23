"""The way in for a run: finish what is already paid for, then ask for the rest."""

from collections.abc import Sequence

from explain_eval.providers.asking import ask
from explain_eval.providers.attempts import Record, Stop
from explain_eval.providers.batches import BatchBook, ask_in_batches, collect_batches
from explain_eval.providers.cost import Budget
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Limits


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
    """Give each job one turn, directly or in a batch. A job in a pending batch has had its turn."""
    rest, stop = collect_batches(model, jobs, limits, budget, record, book)
    if stop is not None:
        return stop
    if batch:
        return ask_in_batches(model, rest, limits, budget, record, book)
    return ask(model, rest, limits, budget, record)
