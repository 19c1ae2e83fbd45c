"""A stage's time."""

import time


class Clock:
    """Seconds since a stage began, not counting the time between its runs, nor that spent replaying its journal."""

    def __init__(self) -> None:
        self.restart(0.0)

    def restart(self, elapsed: float, *, replaying: bool = False) -> None:
        self._origin = time.monotonic() - elapsed
        self._held = elapsed if replaying else None

    def caught_up(self) -> None:
        """The replay is over, and time runs again."""
        if self._held is not None:
            self.restart(self._held)

    @property
    def replaying(self) -> bool:
        return self._held is not None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin if self._held is None else self._held

    def deadline(self, seconds: float) -> float:
        """The reading of `time.monotonic` at which this clock will show `seconds`."""
        return time.monotonic() + seconds - self.elapsed
