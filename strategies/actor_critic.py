"""Actor-critic: a temporal method learns what states are worth, and a network follows its surprises."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

import learnkit as lk
from learnkit.checks import check_number, field_check
from learnkit.credit import Episode, ProfitSharing
from learnkit.spaces import Network

from .episodes import Feedback, method_factory, payoffs, require_space, train

__all__ = ["ActorCritic"]

_TILINGS = 4
_TILE_WIDTH = 0.7  # an input's usual range is 2 wide
_NOISE = 0.3  # on a real action, before it is bounded
_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's two decay rates


@attrs.frozen
class ActorCritic:
    """Policy gradient on a `Network`. The critic is `method`, whose rules are overlapping tiles of the observations.

    `rate` is about how far a weight can move after one episode, measured in the noise that explores.
    """

    method: Callable[[], Any] = attrs.field(
        default=functools.partial(ProfitSharing, rate=0.1), validator=method_factory
    )
    rate: float = attrs.field(default=0.1, validator=field_check(check_number, above=0), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        require_space(lab, Network, self)
        yield from train(lab, _Actor(lab.start, self.method(), self.rate, lab.rng))


class _Actor:
    """Draws actions around the network's outputs: by softmax among choices, with normal noise on real actions."""

    def __init__(self, policy: Any, critic: Any, rate: float, rng: np.random.Generator) -> None:
        self.policy, self.critic, self.rate, self.rng = policy, critic, rate, rng
        self.space: Network = policy.space
        self.decisions: list[tuple[Any, Any, np.ndarray]] = []
        self._offsets = rng.random((_TILINGS, len(self.space.inputs)))
        self._mean, self._square = np.zeros(self.space.size), np.zeros(self.space.size)
        self._steps = 0

    def __call__(self, observation: Any) -> Any:
        values = tuple(self.space.read(observation))  # a copy, since an environment may reuse its array
        action, slope = self._draw(self.policy.outputs(values))
        self.decisions.append((values, action, slope))
        return action

    def learn(self, played: Feedback) -> None:
        states, actions, slopes = zip(*self.decisions, strict=True)
        tiles = self._tiles(states)
        beyond = None if played.beyond is None else self._tiles([self.space.read(played.beyond)])[0]
        seen = Episode(states, actions, played.rewards, rules=tiles, final_rules=beyond, truncated=played.truncated)
        advantages = np.subtract(payoffs(self.critic, seen), [self._worth(rules) for rules in tiles])
        self._climb(self.policy.gradient(states, advantages[:, None] * np.array(slopes)))
        self.critic.update(seen)

    def snapshot(self) -> Any:
        return self.policy

    def _draw(self, outputs: np.ndarray) -> tuple[Any, np.ndarray]:
        """An action, and the slope of its log-probability by the outputs."""
        if self.space.ranges:
            noise = self.rng.standard_normal(len(outputs))
            return self.space.action(outputs + _NOISE * noise), noise / _NOISE
        scores = np.append(0.0, outputs)
        odds = np.exp(scores - scores.max())
        choice = int((scores + self.rng.gumbel(size=len(scores))).argmax())  # a draw from the softmax
        slope = -odds / odds.sum()
        slope[choice] += 1
        return self.space.actions[choice], slope[1:]

    def _tiles(self, states: Any) -> list[list[tuple[int, ...]]]:
        """For each state, its tile in each of several shifted grids."""
        low, high = np.array(self.space.scales).T
        places = 2 * (np.array(states) - low) / (high - low) / _TILE_WIDTH
        cells = np.floor(places[:, None, :] + self._offsets).astype(int).tolist()
        return [[(grid, *cell) for grid, cell in enumerate(step)] for step in cells]

    def _worth(self, tiles: list[tuple[int, ...]]) -> float:
        return sum(map(self.critic.value, tiles)) / len(tiles)

    def _climb(self, gradient: np.ndarray) -> None:
        """One step of Adam, which makes the rate independent of the scale of the rewards."""
        self._steps += 1
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _MEMORY) * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - _MEMORY**self._steps)) + 1e-30
        rate = self.rate * _NOISE if self.space.ranges else self.rate
        self.policy = self.space.policy(self.policy.weights + rate * self._mean / spread)
