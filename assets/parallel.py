"""Spreading a suite's scoring over the machine's cores, when there is enough of it."""

import itertools
import signal
from collections.abc import Callable, Iterable, Iterator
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
    """`map`, on several cores."""
    import joblib
    from joblib.externals.loky import get_reusable_executor

    count = min(joblib.cpu_count(), _MOST_PROCESSES)
    with joblib.parallel_config("loky", idle_worker_timeout=_IDLE_SECONDS, initializer=_leave_interrupts):
        yield from joblib.Parallel(count, return_as="generator", batch_size=1)(
            map(joblib.delayed(work), items)
        )
    if count > 1:
        # The steps that follow need the memory more than the processes.
        get_reusable_executor(reuse=True).shutdown()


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
