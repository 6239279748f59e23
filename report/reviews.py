"""Recording a person's review of a reply."""

from pathlib import Path
from typing import Annotated, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from explain_eval.errors import UserError
from explain_eval.report.queries import Queries
from explain_eval.report.queue import editing_offers
from explain_eval.warehouse.reviewing import update_corrected_rates
from explain_eval.warehouse.schema import utc_now
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.reviews import REVIEWS
from explain_eval.warehouse.views import connect

MOST_NAME_CHARACTERS = 80
MOST_NOTE_CHARACTERS = 100_000
MOST_MARKS = 500

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MOST_NAME_CHARACTERS)]
Position = Annotated[int, Field(ge=0, lt=2**31)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Mark(Strict):
    """A finding that the reviewer rejects, or an error that the scorer missed."""

    kind: Literal["rejected", "missed"]
    field: str
    start: Position
    end: Position
    check: str = ""
    text: str = ""


class Review(Strict):
    """`passed` is the reviewer's own verdict. The sender names the review, so a retry stores nothing."""

    review_id: str = Field(min_length=1, max_length=64)
    run_id: str
    call_id: str
    reviewer: Name
    passed: bool
    quality: int | None = Field(None, ge=1, le=5)
    note: str = Field("", max_length=MOST_NOTE_CHARACTERS)
    marks: list[Mark] = Field([], max_length=MOST_MARKS)
    settles: bool = False


def record_review(home: Path, review: Review) -> None:
    """Append a review. It counts as the queue's only if the queue handed that reply to that person."""
    store = Store(home)
    with editing_offers(store) as offers:
        with connect(home) as connection:
            asked = review.model_dump(include={"run_id", "call_id", "reviewer"})
            found = Queries(connection).rows("graded_reply", **asked)
        if not found:
            raise UserError("That reply is not graded in that run; reload the page.")
        [reply] = found
        offered = [
            each for each in offers if (each.reviewer, each.call_id) == (review.reviewer, review.call_id)
        ]
        source = "settled" if review.settles else "queue" if offered or reply.queued else "picked"
        if not store.read(REVIEWS, ["review_id"], review_id=review.review_id).num_rows:
            row = vars(reply) | review.model_dump()
            row |= {
                "reviewer_passed": review.passed,
                "marks": orjson.dumps(row["marks"]).decode(),
                "source": source,
                "queue_size": reply.graded if source == "queue" else None,
                "reviewed_at": utc_now(),
            }
            store.commit(Write(REVIEWS, REVIEWS.of([row])))
        if source == "queue":
            offers[:] = [each for each in offers if each not in offered]
    update_corrected_rates(store)
