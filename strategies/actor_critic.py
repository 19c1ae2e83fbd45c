"""Actor-critic: a temporal method says what each decision earned, and a network moves toward the better ones."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

import learnkit as lk
from learnkit.checks import check_number, field_check
from learnkit.credit import GAE, Episode
from learnkit.spaces import Network

from .episodes import Feedback, critic_factory, require_space, train
from .imitation import starting_policy

__all__ = ["ActorCritic"]

_FOURIER_FEATURES = 48  # The critic sees the observation and these random features of it (Rahimi and Recht, 2007).
_FREQUENCY = 2.0  # A feature's phase turns by about this much from the middle of the inputs' ranges to their ends.
_NOISE = 0.3  # This is the standard deviation on a real action, before it is bounded.
_BATCH = 12  # The policy takes a step after so many episodes.
_MEMORY = 0.99  # The Fisher matrix is a mean that fades by this factor an episode.
_DAMPING = 0.01  # This share of its mean diagonal is added to it, to bound a step in directions seldom tried.
_LEAST_DAMPING = 1e-6  # A policy that has settled has no Fisher information, and would take endless steps.
_LAST_RATE = 0.2  # The last steps are this share of the first.


@attrs.frozen
class ActorCritic:
    """Natural policy gradient (Kakade, 2001) on a `Network`, from the `effects` of a temporal method.

    Args:
        method: makes the critic, which gets features of each observation.
        rate: how far the first steps move the policy: about the change in an output, measured in the noise that
            explores.
    """

    method: Callable[[], Any] = attrs.field(
        default=functools.partial(GAE, lam=0.98, discount=0.99), validator=critic_factory
    )
    rate: float = attrs.field(default=0.07, validator=field_check(check_number, above=0), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Play episodes on the `lab`'s cases, and yield snapshots of the actor. `learn` calls this."""
        require_space(lab, Network, self)
        start, budget = starting_policy(lab), max(lab.remaining, 1)

        def rate() -> float:
            """Steps shrink as the budget is spent, so that the policy settles."""
            return self.rate * max(lab.remaining / budget, _LAST_RATE)

        yield from train(lab, _Actor(start, self.method(), rate, lab.rng))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "actor critic", "method": self.method, "rate": self.rate}


class _Actor:
    """Draws actions around the network's outputs: by softmax among choices, with normal noise on real actions.

    The critic knows a choice by its number. It knows a real action by the output that the noise moved most, and which
    way, so that a method with a function for each action can serve there too.
    """

    def __init__(self, policy: Any, critic: Any, rate: Callable[[], float], rng: np.random.Generator) -> None:
        self.policy, self.critic, self.rate, self.rng = policy, critic, rate, rng
        self.space: Network = policy.space
        self.decisions: list[tuple[Any, int, np.ndarray, list[float]]] = []
        inputs, size = len(self.space.inputs), self.space.size
        self._frequencies = rng.normal(0, _FREQUENCY / inputs**0.5, (inputs, _FOURIER_FEATURES))
        self._phases = rng.uniform(0, 2 * np.pi, _FOURIER_FEATURES)
        self._gradient, self._fisher = np.zeros(size), np.zeros((size, size))
        self._episodes, self._steps = 0, 0.0

    def __call__(self, observation: Any) -> Any:
        values = tuple(self.space.read(observation))  # It is a copy, since an environment may reuse its array.
        outputs = self.policy.outputs(values)
        if self.space.ranges:
            noise = self.rng.standard_normal(len(outputs))
            most_moved = int(np.abs(noise).argmax())
            direction = 2 * most_moved + int(noise[most_moved] > 0)
            directions = 2 * len(noise)
            self.decisions.append((values, direction, noise / _NOISE, [1 / directions] * directions))
            return self.space.action(outputs + _NOISE * noise)
        scores = np.append(0.0, outputs)
        odds = np.exp(scores - scores.max())
        chances = odds / odds.sum()
        choice = int((scores + self.rng.gumbel(size=len(scores))).argmax())  # This is a draw from the softmax.
        slope = (np.arange(len(scores)) == choice) - chances
        self.decisions.append((values, choice, slope[1:], chances.tolist()))
        return self.space.actions[choice]

    def learn(self, played: Feedback) -> None:
        states, actions, slopes, chances = zip(*self.decisions, strict=True)
        final = None if played.final_state is None else tuple(self.space.read(played.final_state))
        seen = Episode(
            states,
            actions,
            played.rewards,
            features=self._features(states),
            probabilities=chances,
            truncated=played.truncated,
            final_state=final,
            final_features=None if final is None else self._features([final])[0],
            final_rules=None if final is None else [(final, action) for action in range(len(chances[0]))],
        )
        effects = np.asarray(self.critic.effects(seen), dtype=float)
        if effects.shape != (len(seen),) or not np.isfinite(effects).all():
            raise lk.LearnkitError(f"The critic's effects are {effects!r:.80}, expected a finite number a decision.")
        self.critic.update(seen)
        scores = np.array(slopes)  # Each row is the slope of an action's log-probability by the outputs.
        self._gradient += self.policy.gradient(states, effects[:, None] * scores)
        whole = self.policy.gradient(states, scores)
        self._fisher = _MEMORY * self._fisher + np.outer(whole, whole)
        self._steps = _MEMORY * self._steps + len(seen)
        self._episodes += 1
        if self._episodes % _BATCH == 0:
            self._step()

    def snapshot(self) -> Any:
        return self.policy

    def _features(self, states: Any) -> np.ndarray:
        low, high = np.array(self.space.scales).T
        places = 2 * (np.array(states) - low) / (high - low) - 1
        return np.hstack([places, np.cos(places @ self._frequencies + self._phases)])

    def _step(self) -> None:
        """A step of fixed length in the Fisher metric, so that neither the rewards' scale nor the weights' matters."""
        fisher, gradient = self._fisher / self._steps, self._gradient
        self._gradient = np.zeros_like(gradient)
        damping = max(_DAMPING * fisher.diagonal().mean(), _LEAST_DAMPING)
        if gradient.any():
            gradient = gradient / np.abs(gradient).max()  # That of a settled policy would underflow when squared.
            direction = np.linalg.solve(fisher + damping * np.eye(len(fisher)), gradient)
            step = self.rate() * direction / np.sqrt(direction @ gradient)
            self.policy = self.space.policy(self.policy.weights + step)
