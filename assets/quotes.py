"""What some calls would cost, to show before any is made."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from explain_eval.providers.cost import Estimate


@dataclass(frozen=True)
class Quote:
    """`model` is what would be called. A reader's test, or a file that is only scored, has no run."""

    run_id: str | None
    suite: str
    model: str
    set_hash: str | None
    estimate: Estimate
    purpose: Literal["reply", "reading"] = "reply"

    def as_json(self) -> dict[str, object]:
        fields = asdict(self)
        estimate: dict[str, object] = fields.pop("estimate")
        return fields | estimate


# Raises to stop the command. It is called only if there is something to pay for.
Confirm = Callable[[Sequence[Quote]], None]
