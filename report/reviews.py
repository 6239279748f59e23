"""People's reviews of verdicts: recording one, the random queue, and what a run's reviews add up to."""

import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel, ConfigDict, Field

from explain_eval.errors import UserError
from explain_eval.report.queries import Queries, Row, reading
from explain_eval.scoring.statistics.intervals import Interval, rate
from explain_eval.scoring.statistics.review import QueueEstimate, Upheld, queue_order, true_pass_rate, upheld
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.reviews import REVIEWS

MOST_NOTE_CHARACTERS = 4_000


class Review(BaseModel):
    """What a reader says of one reply. `passed` is their own verdict, whatever the scorer's is."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    run_id: str
    call_id: str
    passed: bool
    quality: int | None = Field(None, ge=1, le=5)
    note: str = Field("", max_length=MOST_NOTE_CHARACTERS)
    from_queue: bool = False


@dataclass(frozen=True)
class ReviewFigures:
    """What the reviews of one run show."""

    reviewed: int
    passes: Upheld
    fails: Upheld
    after_review: Interval
    queue: QueueEstimate
    qualities: Sequence[int]

    @property
    def mean_quality(self) -> float:
        return fmean(self.qualities)


@dataclass(frozen=True)
class Queue:
    """A run's random queue: the reply that it offers next, if any is left, and those it has had."""

    next: Row | None
    done: Sequence[Row]
    total: int

    def has_offered(self, reply: Row) -> bool:
        return any(_key(offered) == _key(reply) for offered in (self.next, *self.done) if offered)


def read_queue(queries: Queries, run_id: str) -> Queue:
    replies = {_key(reply): reply for reply in queries.rows("run_verdicts", run_id=run_id)}
    order = [replies[key] for key in queue_order({key: reply.passed for key, reply in replies.items()})]
    return Queue(
        next=next((reply for reply in order if reply.queue_passed is None), None),
        done=[reply for reply in order if reply.queue_passed is not None],
        total=len(order),
    )


def record_review(home: Path, review: Review, reviewer: str) -> None:
    """Append a review. It counts as the queue's only if the queue did offer that reply."""
    with reading(home) as queries:
        found = queries.rows("graded_reply", run_id=review.run_id, call_id=review.call_id)
        if not found:
            raise UserError("That reply is not graded in that run; reload the page.")
        from_queue = review.from_queue and read_queue(queries, review.run_id).has_offered(found[0])
    row = vars(found[0]) | {
        "review_id": uuid.uuid4().hex,
        "reviewer": reviewer,
        "reviewer_passed": review.passed,
        "quality": review.quality,
        "note": review.note,
        "source": "queue" if from_queue else "picked",
        "reviewed_at": datetime.now(UTC).replace(tzinfo=None),
    }
    Store(home).commit(Write(REVIEWS, REVIEWS.of([row])))


def review_figures(queries: Queries) -> dict[str, ReviewFigures]:
    """The figures of each shown run that has a review."""
    return {
        run.run_id: _figures(queries.rows("run_verdicts", run_id=run.run_id))
        for run in queries.rows("reviewed_runs")
    }


def _figures(replies: Sequence[Row]) -> ReviewFigures:
    verdicts = {_key(reply): reply.passed for reply in replies}
    views = {_key(reply): reply.reviewer_passed for reply in replies if reply.reviewer_passed is not None}
    queue_views = {_key(reply): reply.queue_passed for reply in replies if reply.queue_passed is not None}
    asked = Counter(reply.case_id for reply in replies)
    passed = Counter(reply.case_id for reply in replies if views.get(_key(reply), reply.passed))
    return ReviewFigures(
        reviewed=len(views),
        passes=upheld(verdicts, views, verdict=True),
        fails=upheld(verdicts, views, verdict=False),
        after_review=rate([passed[case_id] for case_id in asked], list(asked.values())),
        queue=true_pass_rate(verdicts, queue_views),
        qualities=[reply.quality for reply in replies if reply.quality is not None],
    )


def _key(reply: Row) -> str:
    return f"{reply.case_id}/{reply.repeat}"
