"""What another policy would have earned, by importance sampling (Precup, Sutton and Singh, 2000)."""

from collections.abc import Sequence

import attrs
import numpy as np

from learnkit.credit.laboratory.figures import mean_and_interval
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.states import StateValues
from learnkit.credit.temporal.window import LastDecision
from learnkit.errors import LearnkitError

_VAST = 1e150  # The square of a weight must not overflow.


@attrs.frozen(kw_only=True, eq=False)
class OffPolicy:
    """Estimates for a target policy, from episodes that another policy played.

    Attributes:
        returns: by estimator, the target's mean return and its 95% confidence interval. "ordinary" and "per-decision"
            are unbiased; "weighted" divides by the sum of the weights, which trades a small bias for less variance.
        effective_episodes: how many episodes of the target itself would tell as much (Kish's formula).
        mean_weight: it is near 1, unless the target does what the log seldom or never shows.
        weights: for each episode, the product of the ratios of target to logged probability, up to each step.
        effects: for each episode, each decision's effect if the target policy acts after it, and in its place.
    """

    returns: dict[str, tuple[float, tuple[float, float] | None]]
    effective_episodes: float
    mean_weight: float
    weights: list[np.ndarray] = attrs.field(repr=False)
    effects: list[np.ndarray] = attrs.field(repr=False)


def off_policy(episodes: Sequence[Episode], ratios: Sequence[np.ndarray]) -> OffPolicy:
    """`ratios` has, for each step, the target's probability of the action taken over the logged one."""
    with np.errstate(all="ignore"):
        weights = [np.cumprod(each) for each in ratios]
        later = [_weighted_returns(episode, each) for episode, each in zip(episodes, ratios, strict=True)]
    if not all(np.abs(each).max() < _VAST for each in (*weights, *later)):
        raise LearnkitError("The importance weights overflow. Give a target nearer the logged policy.")
    finals = np.array([each[-1] for each in weights])
    totals = np.array([sum(episode.rewards) for episode in episodes])
    returns = {
        "ordinary": mean_and_interval(finals * totals),
        "per-decision": mean_and_interval(
            [own @ episode.rewards for own, episode in zip(weights, episodes, strict=True)]
        ),
    }
    if finals.any():
        mean = finals @ totals / finals.sum()  # Its interval is by the delta method.
        returns["weighted"] = mean_and_interval(mean + finals * (totals - mean) / finals.mean())
    return OffPolicy(
        returns=returns,
        effective_episodes=float(finals.sum() ** 2 / ((finals**2).sum() or 1)),
        mean_weight=float(finals.mean()),
        weights=weights,
        effects=_effects(episodes, ratios, later),
    )


def _weighted_returns(episode: Episode, ratios: np.ndarray) -> np.ndarray:
    """Each step's return, with every reward weighted by the ratios of the decisions between the step and it."""
    returns = np.array(episode.rewards)
    for step in range(len(returns) - 2, -1, -1):
        returns[step] += ratios[step + 1] * returns[step + 1]
    return returns


def _effects(episodes: Sequence[Episode], ratios: Sequence[np.ndarray], later: list[np.ndarray]) -> list[np.ndarray]:
    """The mean weighted return after each action, less the target's mean of those over the steps in the same state."""
    values = LastDecision()  # It learns the mean of what it is given as the reward of each step.
    for episode, returns in zip(episodes, later, strict=True):
        values.update(attrs.evolve(episode, rewards=returns, truncated=False))
    gains = [values.effects(episode) for episode in episodes]
    weighted, total = StateValues(None, None), StateValues(None, None)
    for episode, ratio, gain in zip(episodes, ratios, gains, strict=True):
        weighted.learn(episode, (ratio * gain).tolist())
        total.learn(episode, ratio.tolist())
    effects = []
    for episode, gain in zip(episodes, gains, strict=True):
        shares = 1.0 if episode.width else np.maximum(total.along(episode)[:-1], 1e-300)
        effects.append(gain - np.array(weighted.along(episode)[:-1]) / shares)
    return effects
