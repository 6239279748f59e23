"""Handing on the steps of a worker that has died.

Celery can only hand a step on a fixed time after it was taken, whether its worker is dead or just busy, and a
step can last for hours. So each worker notes its steps in Redis and renews a short lease on each. Any worker
queues a step again once its lease has run out.
"""

import json
from collections.abc import Iterable

from celery import Celery
from celery.worker.request import Request
from redis import Redis

from explain_eval.pipeline.broker import LEASE_S


class Leases:
    def __init__(self, app: Celery, redis: Redis, prefix: str) -> None:
        self._app = app
        self._redis = redis
        self._steps = f"{prefix}steps"

    def hold(self, requests: Iterable[Request]) -> None:
        with self._redis.pipeline() as together:
            for request in requests:
                together.set(f"{self._steps}:{request.id}", "held", ex=LEASE_S)
                together.hset(
                    self._steps, request.id, json.dumps([request.name, request.args, request.kwargs])
                )
            together.execute()

    def release(self, requests: Iterable[Request]) -> None:
        for request in requests:
            self._redis.hdel(self._steps, request.id)

    def requeue_lapsed(self) -> None:
        for task_id, step in self._redis.hscan_iter(self._steps):
            # Of the workers that see it lapse, only the one that removes it goes on.
            lapsed = not self._redis.exists(f"{self._steps}:{task_id}") and self._redis.hdel(
                self._steps, task_id
            )
            if lapsed and not self._app.AsyncResult(task_id).ready():
                self._app.send_task(*json.loads(step), task_id=task_id)
