"""The gradient of a softmax policy, as a method's credit gives it and as it truly is.

The policy has a logit for each action and each thing that the learner can see; with features, a linear one.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.world import World
from learnkit.errors import LearnkitError


class GradientScore(NamedTuple):
    """The squared bias and the variance of one episode's gradient, each over the exact gradient's squared length."""

    bias: float
    variance: float


def effects_of(method: Any, episode: Episode) -> np.ndarray:
    """A method's effects, checked for their shape."""
    effects = np.array(method.effects(episode), dtype=float)
    if effects.shape != (len(episode),):
        raise LearnkitError(
            f"effects() must return one number a decision, but gave shape {effects.shape} for {len(episode)} decisions."
        )
    return effects


def logit_slopes(method: Any, episode: Episode, actions: dict[Hashable, int]) -> np.ndarray:
    """The estimated slope of the return by each action's logit, with a row a step. The episode gives the whole policy.

    It is the effect times the slope of the log-probability of the action taken. A method with `advantages(episode)`,
    which gives each step a mapping from action to advantage, is asked for those instead.
    """
    chances = _by_action(episode.probabilities, actions)
    if hasattr(method, "advantages"):
        advantages = _by_action(method.advantages(episode), actions)
        return chances * (advantages - (chances * advantages).sum(axis=1, keepdims=True))
    taken = np.array([actions[action] for action in episode.actions])[:, None] == np.arange(len(actions))
    return effects_of(method, episode)[:, None] * (taken - chances)


def _by_action(steps: Any, actions: dict[Hashable, int]) -> np.ndarray:
    return np.array([[step.get(action, 0.0) for action in actions] for step in steps], dtype=float)


def numbered(items: Iterable[Hashable]) -> dict[Hashable, int]:
    """A number for each distinct item, in the order of their first appearance."""
    return {item: place for place, item in enumerate(dict.fromkeys(items))}


def standardizer(sample: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From rows of features to a policy's inputs: a 1, and each feature in standard deviations of the `sample`."""
    means, spreads = sample.mean(axis=0), np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0), np.inf)
    return lambda rows: np.column_stack([np.ones(len(rows)), (rows - means) / spreads])


class GradientTest:
    """Scores the gradients that a method gives on some test episodes, as Meulemans et al. (2023) do."""

    def __init__(self, world: World, tests: Sequence[Episode], rng: np.random.Generator) -> None:
        visits = world.visits(rng)
        seen, policies = list(map(world.seen, visits)), list(map(world.chances, visits))
        tested = [state for episode in tests for state in episode.states]
        offered: list[Any] = [*policies, *(step for episode in tests for step in episode.probabilities or ())]
        self._tests, self._actions = tests, numbered(action for policy in offered for action in policy)
        if world.features is None:
            places = numbered([*seen, *tested])
            columns = [places[state] for state in (*seen, *tested)]
            rows: Any = sparse.csr_array((np.ones(len(columns)), columns, np.arange(len(columns) + 1)))
        else:
            states = [*seen, *tested]
            features = np.array(list(map(world.features, states)), dtype=float).reshape(len(states), -1)
            rows = standardizer(features)(features)
        slopes = [
            {action: count * chance * world.advantage(state, action) for action, chance in policy.items()}
            for (state, count), policy in zip(visits.items(), policies, strict=True)
        ]
        self._exact = rows[: len(seen)].T @ _by_action(slopes, self._actions)
        ends = len(seen) + np.cumsum([len(episode) for episode in tests])
        self._inputs = [rows[end - len(episode) : end].T for episode, end in zip(tests, ends, strict=True)]

    def score(self, method: Any) -> GradientScore | None:
        """None where the exact gradient is 0. The bias is corrected for the luck of the test episodes."""
        if not (scale := float((self._exact**2).sum())) > 0:
            return None
        total, squares, count = np.zeros_like(self._exact), 0.0, len(self._tests)
        with np.errstate(all="ignore"):
            for episode, inputs in zip(self._tests, self._inputs, strict=True):
                miss = inputs @ logit_slopes(method, episode, self._actions) - self._exact
                total, squares = total + miss, squares + (miss**2).sum()
            bias = max(0.0, ((total**2).sum() - squares) / (count * (count - 1)))
            return GradientScore(float(bias / scale), float((squares / count - bias) / scale))
