"""Running asynchronous work from plain code, so that an interrupt cannot tear it."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def run_interruptibly(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run `work` on a thread of its own, and cancel it if the caller is interrupted.

    Ctrl-C, and whatever exception a host such as Dagster makes of a signal, can be raised between any
    two lines of the main thread. There it finds only this wait. The work is cancelled at an `await`,
    never between getting a reply and recording it, and the exception goes on once it has wound up.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    finished = threading.Event()

    def serve() -> None:
        try:
            loop.run_until_complete(asyncio.wait([task]))
            loop.run_until_complete(loop.shutdown_asyncgens())
        finally:
            finished.set()

    threading.Thread(target=serve, name="model-calls", daemon=True).start()
    try:
        # In slices, because an endless wait is deaf to a signal that lands on another thread.
        while not finished.wait(0.1):
            pass
    finally:
        loop.call_soon_threadsafe(task.cancel)
        finished.wait()
        loop.close()
    return task.result()
