"""How many calls to have in flight, how long to wait after a failure, and when to give a server up."""

import math
import random

from explain_eval.providers.attempts import GRADED, THROTTLED, Outcome
from explain_eval.providers.settings import Limits

# A bad key or model is refused sooner than this, and a slow model should not hold up the other calls.
PROBE_S = 2.0
# One more than the larger reference set, so that a bad hour is logged in full there but not at 5,000 cases.
MOST_JOBS_LOST_IN_A_ROW = 25
# Fewer could be the fault of those cases, and stopping on them would stop every later run there too.
_FEWEST_JOBS_LOST_IN_A_ROW = 3
_SHORTEST_PATIENCE_S = 60.0


def retry_wait_s(failures: int, retry_after_s: float | None, limits: Limits) -> float:
    """What the server asked for, or else about 1, 2, 4... seconds, jittered so that retries spread out."""
    if retry_after_s is None:
        retry_after_s = 2.0 ** min(failures - 1, 16) * random.uniform(0.75, 1.25)
    return min(retry_after_s, limits.max_retry_wait_s)


class Pacer:
    """Sends one call ahead as a probe, halves the traffic when the server objects, and regains it slowly.

    Times are seconds on any one clock.
    """

    def __init__(self, limits: Limits, now: float) -> None:
        self._limits = limits
        self._window = float(limits.concurrency)
        self._probe_until = now + PROBE_S
        self._paused_until = -math.inf
        self._pauses_in_a_row = 0
        self._jobs_lost_in_a_row = 0
        self._failing_since: float | None = None

    def window(self, now: float) -> int:
        """How many calls may be in flight now."""
        if now < self._paused_until:
            return 0
        return 1 if now < self._probe_until else int(self._window)

    def next_change(self, now: float) -> float:
        """When the window next widens by itself."""
        return min((at for at in (self._paused_until, self._probe_until) if at > now), default=math.inf)

    def note(
        self, outcome: Outcome, retry_after_s: float | None, now: float, in_flight: int, retries_waiting: int
    ) -> None:
        self._probe_until = now
        if outcome in GRADED:
            self._pauses_in_a_row = self._jobs_lost_in_a_row = 0
            self._failing_since = None
            # Feeling for the limit with a job's last attempt would lose that job.
            if not retries_waiting:
                self._window = min(self._window + 1 / self._window, self._limits.concurrency)
            return

        if self._failing_since is None:
            self._failing_since = now
        if outcome in THROTTLED:
            # The calls still in flight are the ones that the server accepted.
            self._window = max(1.0, min(self._window, in_flight / 2))
            if now >= self._paused_until:
                self._pauses_in_a_row += 1
            wait_s = retry_wait_s(self._pauses_in_a_row, retry_after_s, self._limits)
            self._paused_until = max(self._paused_until, now + wait_s)

    def note_job_lost(self) -> None:
        self._jobs_lost_in_a_row += 1

    def hopeless(self, now: float) -> bool:
        """Whether so much has failed since the last reply that going on would only burn through the cases."""
        if self._failing_since is None:
            return False
        # A per-minute limit has lifted by then.
        patience_s = max(_SHORTEST_PATIENCE_S, (self._limits.retries + 1) * self._limits.max_retry_wait_s)
        if now - self._failing_since >= patience_s:
            return self._pauses_in_a_row > 1 or self._jobs_lost_in_a_row >= _FEWEST_JOBS_LOST_IN_A_ROW
        return self._jobs_lost_in_a_row >= MOST_JOBS_LOST_IN_A_ROW
