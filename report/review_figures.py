"""What a home's reviews add up to: for each run, for each reader of the scorer, and between reviewers."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from explain_eval.report.queries import Queries, Row
from explain_eval.scoring.statistics import review
from explain_eval.scoring.statistics.intervals import Interval, rate
from explain_eval.warehouse.reviewing import QueueSample, queue_samples


@dataclass(frozen=True)
class RunReviews:
    """The reviews of one run. `tallies` count its cases by their passes and replies, after review."""

    replies: Sequence[Row]
    tallies: Sequence[Row]
    queue: QueueSample

    def upheld(self, verdict: bool) -> review.Tally:
        """Among the replies that the scorer gave this verdict, leaving out those in dispute."""
        views = (reply.reviewer_passed for reply in self.replies if reply.passed == verdict)
        return review.tally(view == verdict for view in views if view is not None)

    @property
    def disputed(self) -> int:
        return sum(reply.reviewer_passed is None for reply in self.replies)

    @property
    def after_review(self) -> Interval:
        passes, asked, cases = np.array([(row.passes, row.asked, row.cases) for row in self.tallies]).T
        return rate(passes.repeat(cases), asked.repeat(cases))

    @property
    def true_rate(self) -> Interval:
        return review.true_pass_rate(*self.queue)

    @property
    def accuracy(self) -> tuple[Interval, Interval]:
        return review.whole_run_accuracy(*self.queue)

    @property
    def qualities(self) -> list[float]:
        return [reply.quality for reply in self.replies if reply.quality is not None]

    @property
    def mean_quality(self) -> float:
        return fmean(self.qualities)


@dataclass(frozen=True)
class SuiteReviews:
    set: Row
    runs: list[tuple[Row, RunReviews | None]]
    readers: list[tuple[Row, review.Accuracy]]
    pairs: list[tuple[Row, review.Agreement]]
    disputes: list[Row]


def suite_reviews(queries: Queries) -> list[SuiteReviews]:
    """For each suite, its current runs and the earlier ones that hold a reviewed reply."""
    reviewed = queries.rows("reviewed")
    by_run = _run_reviews(queries, reviewed)
    runs = [run for run in queries.rows("runs") if run.paged and (run.current or run.run_id in by_run)]
    readers, pairs = queries.rows("reader_verdicts"), queries.rows("reviewer_pairs")
    disputes: dict[str, Row] = {}
    for reply in reviewed:
        if reply.reviewer_passed is None:
            disputes.setdefault(reply.call_id, reply)
    return [
        SuiteReviews(
            set=each,
            runs=[(run, by_run.get(run.run_id)) for run in runs if run.suite == each.suite],
            readers=[(row, review.accuracy(row.verdicts)) for row in readers if row.suite == each.suite],
            pairs=[(row, review.agreement(row.verdicts)) for row in pairs if row.suite == each.suite],
            disputes=[reply for reply in disputes.values() if reply.suite == each.suite],
        )
        for each in queries.rows("sets")
    ]


def _run_reviews(queries: Queries, reviewed: Sequence[Row]) -> dict[str, RunReviews]:
    run_ids = list({reply.run_id for reply in reviewed})
    if not run_ids:
        return {}
    tallies, samples = queries.rows("cases_after_review", run_ids=run_ids), queue_samples(queries.connection)
    return {
        run_id: RunReviews(
            replies=[reply for reply in reviewed if reply.run_id == run_id],
            tallies=[row for row in tallies if row.run_id == run_id],
            queue=samples.get(run_id, QueueSample(0, 0, [])),
        )
        for run_id in run_ids
    }
