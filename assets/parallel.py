"""Spreading a suite's scoring over the machine's cores, when there is enough of it."""

import itertools
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from explain_eval.assets.settings import Settings
from explain_eval.assets.suites import load_suite
from explain_eval.scoring.suite import Suite

Item = TypeVar("Item")
Result = TypeVar("Result")

# A process takes as long to start as a few hundred replies take to score.
FEWEST_REPLIES = 2_000
_MOST_PROCESSES = 4
# So that they do not outlive a main process that was killed.
_IDLE_SECONDS = 5
# A helper has its next task at hand while this process is busy with one of its own.
_TASKS_A_HELPER = 3
_MOST_WAITING = 24
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def spread(
    work: Callable[[Suite, Item], Result],
    items: Iterable[Item],
    suite: Suite,
    settings: Settings,
    replies: int,
) -> Iterator[Result]:
    """`work(suite, item)` for each item, in order. `replies` is about how many it scores in all."""
    if replies < FEWEST_REPLIES:
        return (work(suite, item) for item in items)
    return in_processes(partial(_work_elsewhere, work, settings, suite.name), items)


def in_processes(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on several cores. This process takes a share, which saves the memory of one more."""
    from joblib.externals.loky import ProcessPoolExecutor, cpu_count

    helpers = min(cpu_count(), _MOST_PROCESSES) - 1
    if not helpers:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(helpers, timeout=_IDLE_SECONDS, initializer=_leave_interrupts, env=_ONE_THREAD)
    results = deque[Future[Result]]()
    try:
        for item in items:
            if sum(not each.done() for each in results) < _TASKS_A_HELPER * helpers:
                results.append(pool.submit(work, item))
            else:
                results.append(Future())
                results[-1].set_result(work(item))
            while results and (results[0].done() or len(results) > _MOST_WAITING):
                yield results.popleft().result()
        while results:
            yield results.popleft().result()
    finally:
        pool.shutdown(kill_workers=bool(results))


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(itertools.islice(rest, size)):
        yield chunk


def _leave_interrupts() -> None:
    """Ctrl-C is for the main process, which then stops the others."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _work_elsewhere(
    work: Callable[[Suite, Item], Result], settings: Settings, name: str, item: Item
) -> Result:
    """A suite can hold a user's functions, which do not survive pickling, so it is loaded again."""
    return work(load_suite(settings, name), item)
