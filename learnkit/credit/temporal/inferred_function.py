"""How `Inferred` learns from episodes with features: an effect for each action, as a function of them."""

from collections import deque
from typing import Any

import attrs
import numpy as np

from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.feature_tally import FeatureTally
from learnkit.credit.temporal.functions import ActionFunctions, as_step
from learnkit.credit.temporal.lags import NO_SCOPE, LagModel, Scope, followed
from learnkit.credit.temporal.regression import MOST_ROWS, Linear
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.values import bootstrapped

_FEW_FEATURES = 10  # With more, all their products would be too many terms, and only their squares are taken.


class InferredFunction:
    """What followed each action as a linear function of the features, and the model of lags by which that is shrunk.

    With a regressor, that model serves only to find the scope. It then also has the features' products, so that it
    notices effects that are not linear.
    """

    def __init__(self, regressor: Any) -> None:
        self._regressor = regressor
        self._tally, self._returns = FeatureTally(), Linear()
        self._fitted_model: LagModel | None = None
        self._due: float | None = None
        self._weights: np.ndarray | None = None
        self._width = self._kept_steps = 0
        self._kept: deque[tuple[Episode, tuple[float, ...]]] = deque()
        self._fitted = ActionFunctions(regressor)

    def record(self, episode: Episode, step_reward: float) -> None:
        rewards = bootstrapped(episode, self) if self._width else episode.rewards
        self._tally.record(self._expanded(episode), followed(rewards, step_reward))
        self._returns.add(episode.matrix, np.array(returns(rewards))[:, None])
        self._width, self._weights = episode.width, None
        if self._regressor is not None:
            self._kept.append((episode, rewards))
            self._kept_steps += len(episode)
            while self._kept_steps - len(self._kept[0][0]) >= MOST_ROWS:
                self._kept_steps -= len(self._kept.popleft()[0])

    def refit(self, step_reward: float) -> None:
        """The fit waits until it is needed, since a whole log is often learned before any effect is asked for."""
        self._due = step_reward

    @property
    def _model(self) -> LagModel | None:
        if self._due is not None:
            step_reward, self._due = self._due, None
            self._fitted_model = LagModel.fit([self._tally.terms().table])
            if self._regressor is not None:
                scope, self._fitted = self.scope(step_reward), ActionFunctions(self._regressor)
                self._fitted.add_all([(episode, scope.weigh(rewards)[:, None]) for episode, rewards in self._kept])
        return self._fitted_model

    def worths(self, episode: Episode, start: int = 0) -> list[float]:
        """Each step's state stands for its decision, which saves a fit of the effects."""
        return self._returns.predict(episode.matrix[start:])[:, 0].tolist()

    def after(self, episode: Episode) -> float | None:
        final = episode.final_features
        return None if final is None else float(self._returns.predict(final[None])[0, 0])

    def effects(self, episode: Episode) -> np.ndarray:
        model = self._model
        if self._regressor is not None:
            return self._fitted.effects(episode)
        if model is None:
            return np.zeros(len(episode))
        if self._weights is None:
            terms = self._tally.terms()
            self._weights = terms.to_weights @ model.effects(terms.table)
        return self._tally.effects(episode, self._weights)

    def value(self, rule: Any) -> float:
        step = as_step(rule, self._width)
        return self.worths(step)[0] + float(self.effects(step)[0])

    def lags(self, rule: Any) -> dict[int | str, float]:
        step = as_step(rule, self._width)
        if self._model is None:
            return {}
        terms, expanded = self._tally.terms(), self._expanded(step)
        weights = terms.to_weights @ self._model.by_lag(terms.table)
        effects = [float(self._tally.effects(expanded, column)[0]) for column in weights.T]
        diffuse = float(self.effects(step)[0]) - sum(effects)
        return dict(zip(self._model.names, effects, strict=True)) | {"diffuse": diffuse}

    def scope(self, step_reward: float) -> Scope:
        return self._model.scope([self._tally.terms().table], 1.0, step_reward) if self._model else NO_SCOPE

    def _expanded(self, episode: Episode) -> Episode:
        if self._regressor is None:
            return episode
        features, width = episode.matrix, episode.width
        left, right = np.triu_indices(width) if width <= _FEW_FEATURES else np.diag_indices(width)
        terms = np.hstack([features, features[:, left] * features[:, right]])
        return attrs.evolve(episode, features=terms, final_features=None)
