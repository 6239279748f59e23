"""Where a run's steps execute."""

import dagster as dg

from assets.settings import Settings


def executor_for(settings: Settings) -> dg.ExecutorDefinition:
    # Most steps take less time than a new process takes to start.
    return dg.in_process_executor
