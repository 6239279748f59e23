"""The way in for a run: finish what is already paid for, then ask for the rest."""

from collections.abc import Sequence

from explain_eval.providers.asking import ask
from explain_eval.providers.attempts import Stop
from explain_eval.providers.batches import ask_in_batches, collect_batches
from explain_eval.providers.books import Books
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Limits


def take_turns(
    model: Model, jobs: Sequence[Job], limits: Limits, books: Books, *, batch: bool
) -> Stop | None:
    """Give each job one turn, directly or in a batch. A job in a pending batch has had its turn."""
    rest, stop = collect_batches(model, jobs, limits, books)
    return stop or (ask_in_batches if batch and not model.is_application else ask)(model, rest, limits, books)
