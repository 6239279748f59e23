"""The long-lived process behind `explain-eval worker`: a Celery worker that forks once for each step.

It imports none of the steps' code. So each step runs the code and settings that are on disk when it starts,
which are what its version is hashed from.
"""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import dagster_postgres  # noqa: F401 (slow to import, and every step's process needs it)
from celery.signals import task_received, worker_shutdown
from celery.worker import state
from dagster_celery.tasks import create_task
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from explain_eval.pipeline.broker import RENEW_S, celery_app, key_prefix
from explain_eval.pipeline.leases import Leases

# A step whose process is killed this often more, say for want of memory, fails its run.
_RESTARTS = 2


def serve(home: Path, broker_url_env: str, name: str, steps: int) -> None:
    app = celery_app(home, broker_url_env)
    create_task(
        app,
        # Acknowledged only when it is done, a step stays in Redis while a worker has it.
        acks_late=True,
        retry_on_worker_lost=True,
        max_retries=_RESTARTS,
        default_retry_delay=0,
        # Else an idle worker reports a cancelled step as over, while a busy one is still winding it up.
        track_started=True,
    )

    leases = Leases(app, Redis.from_url(os.environ[broker_url_env], decode_responses=True), key_prefix(home))
    task_received.connect(lambda request, **_: leases.hold([request]), weak=False)
    # A worker that stops gives back by itself the steps that it has not begun.
    worker_shutdown.connect(lambda **_: leases.release(tuple(state.reserved_requests)), weak=False)

    def on_ready(consumer: object) -> None:
        threading.Thread(target=_tend, args=(leases,), daemon=True).start()
        print(f"Worker {name} is ready.", file=sys.stderr, flush=True)

    worker = app.Worker(
        hostname=name,
        concurrency=steps,
        max_tasks_per_child=1,
        loglevel="WARNING",
        redirect_stdouts=False,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=on_ready,
    )
    worker.start()
    sys.exit(worker.exitcode)


def _tend(leases: Leases) -> None:
    """On a thread, because Celery's own timers halt while a stopping worker finishes its steps."""
    while True:
        time.sleep(RENEW_S)
        _interrupt_cancelled()
        try:
            leases.hold(tuple(state.reserved_requests))
            leases.requeue_lapsed()
        except (OperationalError, RedisError) as error:
            logging.warning("Could not renew the lease on this worker's steps: %s", type(error).__name__)


def _interrupt_cancelled() -> None:
    """Dagster only withdraws the steps of a cancelled run that have not begun. The others would spend on."""
    for request in tuple(state.active_requests):
        if request.id in state.revoked and request.worker_pid:
            with suppress(ProcessLookupError):
                os.kill(request.worker_pid, signal.SIGINT)


if __name__ == "__main__":
    home, broker_url_env, name, steps = sys.argv[1:]
    serve(Path(home), broker_url_env, name, int(steps))
