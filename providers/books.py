"""What asking needs from whoever keeps the audit log and the budget."""

from collections.abc import Container, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from explain_eval.providers.attempts import Attempt
from explain_eval.providers.cost import Allowance


class Books(Protocol):
    """`columns` say whose calls these are. A batch keeps them, as another run may collect it."""

    batch_folder: Path
    columns: Mapping[str, str]

    def allowance(self) -> AbstractContextManager[Allowance]:
        """What the caps leave. No other process spends until the block ends, so write intents inside it."""

    def others_in_flight(self) -> bool:
        """Whether calls that another process is waiting for may yet give back what they set aside."""

    def intend(self, attempt: Attempt) -> None:
        """Note a call before it is sent. This row stands unless `record` replaces it."""

    def record(self, attempt: Attempt) -> None: ...

    def recorded(self, batch_id: str) -> Container[tuple[str, int]]:
        """The (case_id, repeat) of that batch's attempts that are in the log already."""

    def say(self, progress: str) -> None: ...
