"""What followed each decision of an episode."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np


def returns(
    rewards: Sequence[float], discount: float = 1.0, *, lam: float = 1.0, next_values: Sequence[float] | None = None
) -> list[float]:
    """For each step, the λ-return: G[t] = r[t] + γ((1 - λ) V[t + 1] + λ G[t + 1]) (Sutton and Barto, 2018, 12.18).

    `next_values` has the value of what follows each step. Its last item stands for all that follows the episode, so
    it is 0 after a true end. Without `next_values`, this is the discounted sum of the rewards.
    """
    if next_values is not None and len(rewards):
        shares = np.append(np.full(len(rewards) - 1, 1 - lam), 1)
        rewards = (rewards + discount * shares * next_values).tolist()
    fade = discount * lam
    return list(accumulate(reversed(rewards), lambda later, reward: reward + fade * later))[::-1]
