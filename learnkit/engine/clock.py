"""A stage's time, and the progress bar that shows it."""

import math
import shutil
import sys
import time


class Clock:
    """Seconds since a stage began, not counting the time between its runs."""

    def __init__(self, elapsed: float = 0.0) -> None:
        self._resumed_at = elapsed
        self._origin = time.monotonic() - elapsed

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin

    def deadline(self, seconds: float) -> float:
        return self._origin + seconds

    def forgive_replay(self) -> None:
        """Time spent catching up with the journal was paid for once already."""
        self._origin = time.monotonic() - self._resumed_at


class Progress:
    """One line on standard error, redrawn at most five times a second."""

    def __init__(self, budget: int | None, seconds: float | None) -> None:
        self.activity = ""
        self._budget = budget or math.inf
        self._seconds = seconds or math.inf
        self._start = self._next = time.monotonic()
        self._drawn = 0

    def update(self, evaluations: int) -> None:
        now = time.monotonic()
        if now < self._next:
            return
        self._next = now + 0.2
        done = min(max(evaluations / self._budget, (now - self._start) / self._seconds), 1.0)
        bar = f"[{'#' * round(20 * done):.<20}] {done:4.0%}  " if min(self._budget, self._seconds) < math.inf else ""
        self._draw(f"{bar}{self.activity}: {evaluations:,} evaluations, {now - self._start:.0f} s")

    def close(self) -> None:
        if self._drawn:
            self._draw("")
            print(end="\r", file=sys.stderr, flush=True)

    def _draw(self, line: str) -> None:
        line = line[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line:{self._drawn or 1}}", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)
