"""Return decomposition: RUDDER (Arjona-Medina, Gillhofer, Widrich, Unterthiner, Brandstetter and Hochreiter, 2019)."""

from collections.abc import Hashable

import attrs
import numpy as np

from learnkit.checks import check_number, field_check
from learnkit.credit.temporal.choices import Choices
from learnkit.credit.temporal.episode import Episode, Rules
from learnkit.credit.temporal.functions import Policy
from learnkit.credit.temporal.method import Method
from learnkit.credit.temporal.regression import widened, with_intercept
from learnkit.credit.temporal.table import centred
from learnkit.errors import LearnkitError

MAX_TERMS = 5_000


class _RuleTerms:
    """Each rule that fires adds its weight to the prediction."""

    def __init__(self) -> None:
        self._places: dict[Hashable, int] = {}
        self._choices = Choices()

    def __len__(self) -> int:
        return len(self._places)

    def learn(self, episode: Episode) -> tuple[list[int], np.ndarray]:
        """The terms that an episode has, and how much each step adds to each."""
        self._choices.observe(episode)
        local: dict[Hashable, int] = {}
        fired = [
            (step, local.setdefault(rule, len(local))) for step, rules in enumerate(episode.rules) for rule in rules
        ]
        steps = np.zeros((len(episode), len(local)))
        steps[[step for step, _ in fired], [place for _, place in fired]] = 1
        return [self._places.setdefault(rule, len(self._places)) for rule in local], steps

    def scales(self, mean_squares: np.ndarray) -> np.ndarray:
        return np.ones(len(mean_squares))

    def changes(self, episode: Episode, weights: np.ndarray) -> np.ndarray:
        return np.array([self._change(rules, weights) for rules in episode.rules])

    def effects(self, episode: Episode, weights: np.ndarray) -> np.ndarray:
        return centred(episode, self._choices, lambda rules: self._change(rules, weights), self._places.__contains__)

    def _change(self, rules: Rules, weights: np.ndarray) -> float:
        return sum([weights[self._places[rule]] for rule in rules if rule in self._places])


class _FeatureTerms:
    """Each action adds a linear function of the features to the prediction."""

    def __init__(self, origin: np.ndarray) -> None:
        self._origin, self._policy = origin, Policy()

    def __len__(self) -> int:
        return len(self._policy.actions) * (len(self._origin) + 1)

    def learn(self, episode: Episode) -> tuple[list[int], np.ndarray]:
        taken = self._policy.observe(episode)
        chosen = np.eye(len(self._policy.actions))[taken]
        steps = (chosen[:, :, None] * with_intercept(episode.matrix, self._origin)[:, None]).reshape(len(taken), -1)
        return list(range(len(self))), steps

    def scales(self, mean_squares: np.ndarray) -> np.ndarray:
        return np.where(mean_squares > 0, mean_squares, 1)

    def changes(self, episode: Episode, weights: np.ndarray) -> np.ndarray:
        taken = self._policy.places(episode)
        return np.where(taken >= 0, self._by_action(episode, weights)[np.arange(len(taken)), taken], 0.0)

    def effects(self, episode: Episode, weights: np.ndarray) -> np.ndarray:
        return self._policy.centred(episode, self._by_action(episode, weights))

    def _by_action(self, episode: Episode, weights: np.ndarray) -> np.ndarray:
        return with_intercept(episode.matrix, self._origin) @ weights.reshape(len(self._policy.actions), -1).T


@attrs.define(kw_only=True, eq=False)
class Rudder(Method):
    """Predicts an episode's total reward from its steps so far. A step earns its change to the prediction.

    The predictor is linear, where the paper's is an LSTM: each rule that fires adds a weight to it, or with features
    each action adds a linear function of them. It is fitted by least squares to the total after the last step and,
    with the weight `auxiliary` in all, after every step, as in the paper's auxiliary task. That makes a cause take
    the credit, and not the later states that show it. `ridge` draws the weights toward 0, as so many episodes would.
    The total of a cut episode is taken as it stands.
    """

    auxiliary: float = attrs.field(default=0.5, validator=field_check(check_number, least=0))
    ridge: float = attrs.field(default=0.1, validator=field_check(check_number, above=0))
    _terms: _RuleTerms | _FeatureTerms = attrs.field(init=False, factory=_RuleTerms, repr=False)
    _gram: np.ndarray = attrs.field(init=False, factory=lambda: np.zeros((2, 2)), repr=False)
    _solution: np.ndarray | None = attrs.field(init=False, default=None, repr=False)

    def __attrs_post_init__(self) -> None:
        if self.regressor is not None:
            raise LearnkitError("Rudder's predictor is linear, so it takes no regressor. Give it richer features.")

    def redistribute(self, episode: Episode) -> np.ndarray:
        """The episode's total reward, shared out by the changes in the prediction. The rest is shared equally."""
        if not self._has_steps(episode):
            return np.zeros(0)
        changes = self._terms.changes(episode, self._weights)
        return changes + (sum(episode.rewards) - changes.sum()) / len(episode)

    def _learn(self, episode: Episode) -> None:
        if episode.width and not self._terms:
            self._terms = _FeatureTerms(episode.matrix[0])
        terms, steps = self._terms.learn(episode)
        if (size := max(terms, default=0) + 3) > MAX_TERMS:
            raise LearnkitError(f"Rudder fits at most {MAX_TERMS:,} weights. Give fewer rules, or features.")
        rows = np.ones((len(episode), len(terms) + 2))  # The total to be predicted, an intercept, and the terms.
        rows[:, 0] = sum(episode.rewards)
        np.cumsum(steps, axis=0, out=rows[:, 2:])
        weights = np.full(len(episode), self.auxiliary / len(episode))
        weights[-1] += 1
        places = np.array([-2, -1, *terms]) + 2
        if size > len(self._gram):
            self._gram = widened(self._gram, *[size + size // 4] * 2)
        self._gram[places[:, None], places] += (rows.T * weights) @ rows
        self._solution = None

    @property
    def _weights(self) -> np.ndarray:
        if not self._terms:
            return np.zeros(0)
        if self._solution is None:
            size = 2 + len(self._terms)
            gram, episodes = self._gram[1:size, 1:size].copy(), self._gram[1, 1] / (1 + self.auxiliary)
            gram[np.diag_indices(len(gram))] += (
                self.ridge * np.r_[0, self._terms.scales(gram.diagonal()[1:] / episodes)]
            )
            self._solution = np.linalg.solve(gram, self._gram[1:size, 0])[1:]
        return self._solution

    def _effects(self, episode: Episode) -> np.ndarray:
        return self._terms.effects(episode, self._weights)
