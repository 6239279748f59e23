"""A run's progress on stderr: one line that is redrawn at a terminal, and a line now and then in a log."""

import sys
import time

from explain_eval.assets.evaluation import Progress
from explain_eval.pipeline.terminal import note, printable

_BAR_WIDTH = 20


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._pause_s = 0.1 if self._live else 10
        self._shown_at = time.monotonic()

    def say(self, message: str) -> None:
        self.clear()
        note(message)

    def count(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now - self._shown_at < self._pause_s:
            return
        self._shown_at = now
        if self._live:
            bar = "#" * (_BAR_WIDTH * done // total)
            sys.stderr.write(
                f"\r\x1b[K  [{bar:<{_BAR_WIDTH}}] {done:,} of {total:,}  {printable(label)[:36]}"
            )
            sys.stderr.flush()
        else:
            note(f"  {label}: {done:,} of {total:,}")

    def clear(self) -> None:
        if self._live:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
