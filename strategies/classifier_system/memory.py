"""The latest decisions, so that discovery need not wait for new ones."""

import numpy as np

_CAPACITY = 2048


class Memory:
    """The last messages on which one action was taken, and what each earned."""

    def __init__(self, width: int) -> None:
        kind = np.int64 if width < 64 else object
        self._bits = np.array([1 << place for place in range(width)], dtype=kind)
        self._messages = np.zeros(_CAPACITY, dtype=kind)
        self._payoffs = np.zeros(_CAPACITY)
        self._count = 0

    def add(self, message: int, payoff: float) -> None:
        place = self._count % _CAPACITY
        self._messages[place], self._payoffs[place] = message, payoff
        self._count += 1

    def telling_bit(self, mask: int, message: int) -> int:
        """Among the messages that agree with this one under the mask, the bit that best sorts their payoffs; or 0."""
        found = ((self._messages[: self._count] ^ message) & mask == 0).nonzero()[0]
        if len(found) < 2:
            return 0
        payoffs = self._payoffs[found]
        strengths = abs((payoffs - payoffs.sum() / len(found)) @ (self._messages[found, None] & self._bits != 0))
        best = strengths.argmax()
        return int(self._bits[best]) if strengths[best] > 1e-9 else 0
