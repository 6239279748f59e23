"""The note on disk that lets a submitted batch outlive the process that submitted it."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError

from explain_eval.errors import UserError
from explain_eval.files import replacing
from explain_eval.providers.models import Model
from explain_eval.providers.requests import Job
from explain_eval.providers.settings import Price

NOTES = "batch-*.json"


class Item(NamedTuple):
    case_id: str
    repeat: int
    request_hash: str
    attempt: int
    worst_usd: float | None
    columns: dict[str, str] = {}  # noqa: RUF012 (never changed)


class PendingBatch(BaseModel, frozen=True):
    """Saved before the batch is submitted, and again with its id. `token` marks the batch as ours.

    `model_id` and `price` are as they were then, since the settings may have moved on when it is collected.
    """

    token: str
    submitted_at: datetime
    items: list[Item]
    batch_id: str | None = None
    columns: dict[str, str] = {}
    model_id: str | None = None
    price: Price | None = None

    @classmethod
    def of(cls, items: list[Item], columns: Mapping[str, str], model: Model) -> Self:
        return cls(
            token=uuid.uuid4().hex,
            submitted_at=datetime.now(UTC),
            items=items,
            columns=dict(columns),
            model_id=model.model_id,
            price=model.settings.price,
        )

    def as_asked(self, model: Model) -> Model:
        if self.model_id is None:
            return model
        settings = model.settings.model_copy(update={"price": self.price})
        return replace(model, model_id=self.model_id, settings=settings)

    def items_by_id(self) -> dict[str, Item]:
        """Case ids are free text, and a provider's item ids are not."""
        return {f"{self.token}-{index}": item for index, item in enumerate(self.items)}

    def path(self, folder: Path) -> Path:
        return folder / f"batch-{self.token}.json"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.path(folder)) as scratch:
            scratch.write_bytes(self.model_dump_json().encode())

    def remove(self, folder: Path) -> None:
        self.path(folder).unlink()
        with suppress(OSError):
            folder.rmdir()  # Only if it is empty. Each capped call lists these folders.


def pending_batches(folder: Path) -> Iterator[PendingBatch]:
    for path in sorted(folder.glob(NOTES)):
        with suppress(FileNotFoundError):  # Another process has just collected it.
            yield read_note(path)


def read_note(path: Path) -> PendingBatch:
    try:
        return PendingBatch.model_validate_json(path.read_bytes())
    except ValidationError:
        raise UserError(
            f"{path} is damaged. Delete it to give up that batch and ask its cases again."
        ) from None


def not_in(batches: Iterable[PendingBatch], jobs: Sequence[Job]) -> list[Job]:
    """The jobs that none of the batches has already paid for."""
    covered = {(item.case_id, item.repeat, item.request_hash) for batch in batches for item in batch.items}
    return [job for job in jobs if job.key not in covered]
