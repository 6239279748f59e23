"""Each run's sample from the random queue, and the corrected pass rate that the `runs` view shows."""

from typing import TYPE_CHECKING, NamedTuple

from explain_eval.scoring.statistics.review import Sampled, true_pass_rate
from explain_eval.warehouse.sql import read_sql
from explain_eval.warehouse.store import Store, Write
from explain_eval.warehouse.tables.reviews import CORRECTED_RATES, REVIEWS
from explain_eval.warehouse.views import connect

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class QueueSample(NamedTuple):
    """How many of a run's replies the scorer passed and failed, and those that were read in the queue."""

    passes: int
    fails: int
    sample: list[Sampled]


def queue_samples(connection: "DuckDBPyConnection") -> dict[str, QueueSample]:
    connection.execute(read_sql("report/queue_place"))
    return {
        run_id: QueueSample(passes, fails, [Sampled(*reply) for reply in sample])
        for run_id, passes, fails, sample in connection.execute(read_sql("report/queue_samples")).fetchall()
    }


def update_corrected_rates(store: Store) -> None:
    """Call this after reviews or scores have changed."""
    if not store.manifest().live(REVIEWS):
        return
    with store.lock("reviews"), connect(store.home) as connection:
        rows = CORRECTED_RATES.of(
            {
                "run_id": run_id,
                "graded": queue.passes + queue.fails,
                "passed": queue.passes,
                "corrected_rate": rate.estimate,
                "corrected_low": rate.low,
                "corrected_high": rate.high,
                "queue_reviews": len(queue.sample),
            }
            for run_id, queue in queue_samples(connection).items()
            if (rate := true_pass_rate(*queue)).estimate is not None
        )
        if rows != store.read(CORRECTED_RATES):
            store.commit(Write(CORRECTED_RATES, rows, whole=True))
