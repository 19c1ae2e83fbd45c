"""Function approximation: the policy, and a function for each action, over the features of a state."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.checks import is_hashable
from learnkit.credit.temporal.episode import Episode, missing_action
from learnkit.credit.temporal.regression import Linear, Refitted, regression, widened
from learnkit.errors import LearnkitError

MAX_ACTIONS = 256

_OTHER_ACTIONS = "Put real-valued actions in a few classes, or use GAE, which takes any action."


def _require_hashable(episode: Episode) -> None:
    if not is_hashable(episode.actions):
        raise LearnkitError(f"Actions such as {episode.actions[0]!r:.60} are not hashable. {_OTHER_ACTIONS}")


class Policy:
    """The actions seen so far, in a fixed order, and their probabilities given the features.

    Where an episode does not give the probabilities, they come from a linear fit to the actions taken.
    """

    def __init__(self) -> None:
        self.actions: dict[Hashable, int] = {}
        self._frequencies = Linear()

    def observe(self, episode: Episode) -> np.ndarray:
        """Learn the episode's actions, and give their places in the order."""
        taken = self.places(episode)
        if taken.min() < 0:
            self._admit([action for action in dict.fromkeys(episode.actions) if action not in self.actions])
            taken = self.places(episode)
        self._frequencies.add(episode.matrix, taken[:, None] == np.arange(len(self.actions)))
        return taken

    def _admit(self, new: list[Hashable]) -> None:
        if len(self.actions) + len(new) > MAX_ACTIONS:
            raise LearnkitError(
                f"There are over {MAX_ACTIONS} different actions, such as {new[-1]!r:.60}, and this method fits a "
                "function for each. " + _OTHER_ACTIONS
            )
        self.actions |= {action: len(self.actions) + place for place, action in enumerate(new)}

    def places(self, episode: Episode) -> np.ndarray:
        """Each step's action as its place in the order, or -1 if it has not been seen."""
        _require_hashable(episode)
        return np.array([self.actions.get(action, -1) for action in episode.actions])

    def estimated(self, features: np.ndarray) -> np.ndarray:
        """The fitted probability of each action, with a row for each row of features."""
        chances = np.maximum(self._frequencies.predict(features), 1e-9)
        return chances / chances.sum(axis=1, keepdims=True)

    def chances(self, episode: Episode) -> np.ndarray:
        """The probability of each known action at each step. Nothing is known of the others, so they are left out."""
        given: Any = episode.probabilities
        if given is None:
            return self.estimated(episode.matrix)
        whole = [step for step, chance in enumerate(given) if not isinstance(chance, float)]
        chances = np.empty((len(given), len(self.actions))) if len(whole) == len(given) else self._shared(episode)
        if whole:
            chances[whole] = [self._listed(given[step], step, episode.actions[step]) for step in whole]
        return chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-300)

    def centred(self, episode: Episode, values: np.ndarray) -> np.ndarray:
        """From every action's value at each step, that of the action taken less the policy's mean."""
        taken = self.places(episode)
        gaps = values[np.arange(len(taken)), taken][:, None] - values
        return np.where(taken >= 0, (self.chances(episode) * gaps).sum(axis=1), 0.0)

    def _listed(self, chances: Mapping[Any, float], step: int, taken: Hashable) -> list[float]:
        if taken not in chances:
            raise missing_action(step, taken)
        return [chances.get(action, 0.0) for action in self.actions]

    def _shared(self, episode: Episode) -> np.ndarray:
        """The other actions share what the probability of the one taken leaves."""
        own = np.array([[chance if isinstance(chance, float) else 0.0] for chance in episode.probabilities or ()])
        taken = self.places(episode)[:, None] == np.arange(len(self.actions))
        others = np.where(taken, 0.0, self.estimated(episode.matrix))
        return np.where(taken, own, (1 - own) * others / np.maximum(others.sum(axis=1, keepdims=True), 1e-300))


class ActionFunctions:
    """For each action, a function from features to a row of targets. The first target is the action's value.

    Before anything is learned, every value is `initial`.
    """

    def __init__(self, regressor: Any, rate: float | None = None, initial: float = 0.0) -> None:
        self.policy = Policy()
        self._regressor, self._rate, self._initial = regressor, rate, initial
        self._functions: dict[int, Linear | Refitted] = {}
        self._outputs = 1

    def add(self, episode: Episode, targets: np.ndarray) -> None:
        """Learn a row of targets for each step."""
        self._add(episode.matrix, self.policy.observe(episode), targets)

    def add_all(self, episodes: Sequence[tuple[Episode, np.ndarray]]) -> None:
        """Learn from several episodes, each with its targets, as if they were one."""
        steps = [(episode.matrix, self.policy.observe(episode), targets) for episode, targets in episodes]
        self._add(*map(np.concatenate, zip(*steps, strict=True)))

    def _add(self, features: np.ndarray, taken: np.ndarray, targets: np.ndarray) -> None:
        self._outputs = max(self._outputs, targets.shape[1])
        for place in range(len(self.policy.actions)):
            if (steps := taken == place).any():
                if place not in self._functions:
                    self._functions[place] = regression(self._regressor, self._rate)
                self._functions[place].add(features[steps], targets[steps])

    def predict(self, features: np.ndarray) -> np.ndarray:
        """The targets, by row of features, action and column."""
        return np.stack([widened(each.predict(features), 0, self._outputs) for each in self._functions.values()], 1)

    def worths(self, episode: Episode, start: int = 0) -> list[float]:
        """The value of each step's own action. An action that is new is worth the mean of the others."""
        if not self._functions:
            return [self._initial] * len(episode.actions[start:])
        values, taken = self.predict(episode.matrix)[:, :, 0], self.policy.places(episode)
        return np.where(taken >= 0, values[np.arange(len(taken)), taken], values.mean(axis=1))[start:].tolist()

    def after(self, episode: Episode) -> float | None:
        """The policy's mean value where the episode was cut."""
        if episode.final_features is None:
            return None
        if not self._functions:
            return self._initial
        final = episode.final_features[None]
        return float(self.policy.estimated(final)[0] @ self.predict(final)[0, :, 0])

    def effects(self, episode: Episode) -> np.ndarray:
        """The first target for each step's own action, less the policy's mean."""
        if not self._functions:
            return np.zeros(len(episode))
        return self.policy.centred(episode, self.predict(episode.matrix)[:, :, 0])


def as_step(rule: Any, width: int) -> Episode:
    """A pair of features and an action as an episode of one step, by which a fitted function is asked for a value."""
    try:
        features, action = rule
        step = Episode(actions=[action], rewards=[0], features=[features])
        if step.width == width:
            return step
    except (TypeError, ValueError):
        pass
    raise LearnkitError(
        f"This method has learned from features, so it has no value for the rule {rule!r:.80}. "
        f"Ask for value((features, action)), with {width} features."
    )
