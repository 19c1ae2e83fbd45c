"""One policy-gradient learner, trained on a world with the credit of any method."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from learnkit.credit.catalog import Entry
from learnkit.credit.laboratory.experiment.gradients import logit_slopes, numbered, standardizer
from learnkit.credit.laboratory.experiment.scoring import make_method
from learnkit.credit.laboratory.faults import running
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.world import World

POINTS = 20
"""A curve has so many points, each the mean return of the episodes since the last."""

_MEMORY = 0.99  # The gradient's usual length is a mean that fades by this factor an episode.
_EXPLORATION = 0.05  # This share of the probability is spread evenly, so that every action goes on being tried.
_SCALING_EPISODES = 20  # Features are standardized by so many episodes of the world's own policy.


def stops_of(episodes: int) -> list[int]:
    """The numbers of episodes at which a curve has its points."""
    return sorted({-(-episodes * point // POINTS) for point in range(1, POINTS + 1)})


def train(testbed: Entry, methods: list[Entry], seed: int, *, episodes: int, step: float) -> dict[str, list[float]]:
    """Each method's curve. All start from the uniform policy, and meet the same random numbers."""
    with running(testbed.name):
        world = testbed()
    curves, stops = {}, stops_of(episodes)
    for entry in methods:
        method, (scaling, rng) = make_method(entry, world, seed), np.random.default_rng(seed).spawn(2)
        with running(f"{entry.name} on {testbed.name}"):
            policy, totals = _Softmax(world, step, scaling), []
            for _ in range(episodes):
                episode = world.play(rng, policy)
                policy.climb(method, episode)
                method.update(episode)
                totals.append(sum(episode.rewards))
        curves[entry.name] = [float(part.mean()) for part in np.split(np.array(totals), stops[:-1])]
    return curves


class _Softmax:
    """A logit for each action and each thing seen, or a linear function of the features for each action.

    After every episode it takes a step along the gradient. The step is divided by the gradient's usual length, and
    not weight by weight, so that the scale of the credit does not matter and its proportions do.
    """

    def __init__(self, world: World, step: float, rng: np.random.Generator) -> None:
        self._features, self._step = world.features, step
        self._weights: dict[Hashable, Any] = {}  # By action with features, and else by pair of what is seen and action.
        self._square = self._episodes = 0.0
        if world.features is not None:
            self._inputs = standardizer(np.concatenate([world.play(rng).matrix for _ in range(_SCALING_EPISODES)]))

    def __call__(self, seen: Hashable, actions: Sequence[Hashable]) -> list[float]:
        if self._features is None:
            logits = np.array([self._weights.get((seen, action), 0.0) for action in actions])
        else:
            [row] = self._inputs(np.array(self._features(seen), dtype=float).reshape(1, -1))
            logits = np.array([row @ self._weights[action] if action in self._weights else 0.0 for action in actions])
        odds = np.exp(logits - logits.max())
        return ((1 - _EXPLORATION) * odds / odds.sum() + _EXPLORATION / len(odds)).tolist()

    def climb(self, method: Any, episode: Episode) -> None:
        """The method has not yet seen this episode. A step that is not finite is left out."""
        policies: Any = episode.probabilities
        actions = numbered(action for policy in policies for action in policy)
        slopes = logit_slopes(method, episode, actions)
        gradient: dict[Hashable, Any] = {}
        if episode.width:
            gradient = dict(zip(actions, slopes.T @ self._inputs(episode.matrix), strict=True))
        else:
            for seen, row in zip(episode.states, slopes.tolist(), strict=True):
                for action, slope in zip(actions, row, strict=True):
                    gradient[seen, action] = gradient.get((seen, action), 0.0) + slope
        with np.errstate(all="ignore"):
            square = float(np.square(list(gradient.values())).sum())
        if 0 < square < np.inf:
            self._square, self._episodes = _MEMORY * self._square + square, _MEMORY * self._episodes + 1
            size = self._step * (self._episodes / self._square) ** 0.5
            for key, slope in gradient.items():
                self._weights[key] = self._weights.get(key, 0.0) + size * slope
