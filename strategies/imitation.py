"""A network that acts about as the incumbent does, from which to start learning (behaviour cloning)."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np
from scipy import optimize, special

import learnkit as lk

_EPISODES, _SHARE = 30, 0.03  # The incumbent is watched for so many episodes, or for this share of the budget.
_MOST_DECISIONS = 400
_LABEL_SMOOTHING = 0.2  # This share of the probability is spread evenly, so that the network goes on exploring.
_WEIGHT_DECAY = 1e-3  # It keeps the weights small, and so the units responsive.
_INITIAL_SCALE = 0.3  # A random network is scaled by this, so that it has no strong habits to unlearn.


def starting_policy(lab: lk.Lab) -> Any:
    """The user's own network if there is one; else one fitted to the incumbent's actions; else a weak random one."""
    if lab.starts or lab.space.contains(lab.incumbent):
        return lab.starts[0] if lab.starts else lab.incumbent
    fresh = lab.space.policy(_INITIAL_SCALE * lab.start.weights)
    decisions: list[tuple[tuple[float, ...], np.ndarray]] = []

    def watched(observation: Any) -> Any:
        """An incumbent need not be a function with the network's actions. Where it is not, the network acts."""
        with contextlib.suppress(TypeError, ValueError):
            action = lab.incumbent(observation)
            decisions.append((tuple(lab.space.read(observation)), _target(lab.space, action)))
            return action
        return fresh(observation)

    if count := int(min(_EPISODES, _SHARE * lab.remaining) / len(lab.subdomains)):
        for case in lab.cases(count):
            lab.run(watched, case)
    chosen = lab.rng.permutation(len(decisions))[:_MOST_DECISIONS]
    return _fitted(fresh, [decisions[place] for place in chosen]) if decisions else fresh


def _target(space: Any, action: Any) -> np.ndarray:
    """Real actions on a scale from -1 to 1, or a probability for each choice."""
    if not space.ranges:
        choices = len(space.actions)
        return (1 - _LABEL_SMOOTHING) * (np.arange(choices) == space.actions.index(action)) + _LABEL_SMOOTHING / choices
    low, high = np.array(space.ranges).T
    values = np.array(action, dtype=float).reshape(low.shape)
    places = 2 * (values - low) / (high - low) - 1
    if not np.isfinite(places).all():
        raise ValueError("The action is not a number.")
    return np.clip(places, -1, 1)


def _fitted(start: Any, decisions: list[tuple[tuple[float, ...], np.ndarray]]) -> Any:
    """Least squares for real actions, and least cross-entropy for choices."""
    space = start.space
    states = [state for state, _ in decisions]
    targets = np.array([target for _, target in decisions])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        policy = space.policy(weights)
        outputs = np.array([policy.outputs(state) for state in states])
        if space.ranges:
            misses = np.tanh(outputs) - targets
            total = (misses**2).sum() / 2
            slopes = misses * (1 - np.tanh(outputs) ** 2)
        else:
            logs = special.log_softmax(np.pad(outputs, ((0, 0), (1, 0))), axis=1)
            total = -(targets * logs).sum()
            slopes = (np.exp(logs) - targets)[:, 1:]
        penalty = _WEIGHT_DECAY * weights
        return total / len(states) + penalty @ weights / 2, policy.gradient(states, slopes) / len(states) + penalty

    fit = optimize.minimize(loss, start.weights, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return space.policy(fit.x)
