"""Temporal credit: what each decision earned, according to a method of `learnkit.credit`."""

import copy
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

import learnkit as lk
from learnkit.credit import Episode
from learnkit.spaces import DecisionTrace

from .kind import Kind
from .runs import Run

_NEGLIGIBLE = 0.1


class TemporalCredit:
    """Credits decisions that were drawn at random, in units of improvement.

    A method sees each run as an episode with two actions: 0 takes the favourite option, and 1 the challenger. Each
    subdomain has its own copy of the method. The feedback is scaled by the slope of the results on its sum, so neither
    its unit nor its sign matters.

    Attributes:
        has_feedback: whether any run has had some. Until then, no decision needs to be drawn at random.
    """

    def __init__(self, method: Any, subdomains: Sequence[str]) -> None:
        self.name = type(method).__name__
        self.has_feedback = False
        self._methods = {name: copy.deepcopy(method) for name in subdomains}
        self._agreements: list[float] = []

    @property
    def agreement(self) -> float | None:
        """The mean correlation between the results on one case and their feedback, if both have ever varied."""
        return float(np.mean(self._agreements)) if self._agreements else None

    def rows(self, subdomain: str, runs: Sequence[Run], kinds: Sequence[Kind]) -> tuple[np.ndarray, np.ndarray] | None:
        """For each decision in some runs of one case: the terms' departures and the credit, divided by its noise.

        A departure is the contrast of the challenger with the favourite, times the difference between taking it and
        the probability of that. Its mean is 0, so it is correlated with the credit only through its effect. These are
        the compatible features of Sutton et al. (2000). None if the runs do not show what the feedback is worth.
        """
        traces, gains = [run.trace for run in runs], np.array([run.gain for run in runs])
        earned, lengths = np.array([[trace.earned, trace.decisions] for trace in traces]).T
        if not np.ptp(gains) or np.ptp(earned) <= 1e-9 * np.abs(earned).max() or not lengths.all():
            return None
        self._agreements.append(float(np.corrcoef(earned, gains)[0, 1]))
        scale = np.mean(self._agreements) * gains.std() / earned.std() * lengths.mean()

        steps = [_Steps(trace, kinds) for trace in traces]
        credits = np.concatenate([trace.addressed - trace.addressed.mean() for trace in traces])
        # Feedback whose sum the decisions hardly change, such as a cache's first misses, would only add noise.
        if np.std([trace.unaddressed for trace in traces]) > _NEGLIGIBLE * earned.std():
            credits += self._credits(self._methods[subdomain], steps, earned, lengths)
        departures = np.concatenate([own.departures for own in steps])
        rewards = np.concatenate([trace.rewards - trace.rewards.mean() for trace in traces])
        # Effects that come from a fit look exact, but are no surer than the rewards from which they were fitted.
        # A critic can remove most of the rewards' noise. If it removes all, it has learned a few decisions by heart.
        least = _NEGLIGIBLE if _is_critic(self._methods[subdomain]) else 1.0
        noise = max(_deviation(departures, credits), least * _deviation(departures, rewards))
        return (departures / (scale * noise), credits / noise) if scale * noise else None

    def _credits(self, method: Any, steps: list["_Steps"], earned: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The method learns the runs, and then gives the effect of each of their decisions."""
        episodes = []
        for place, own in enumerate(steps):
            # A run's own length may be its result, which the critic must not know in advance.
            usual_earned, usual_length = np.delete(earned, place).mean(), np.delete(lengths, place).mean()
            still_to_earn = usual_earned * np.maximum(1 - own.numbers / usual_length, 0)
            described = [] if _is_critic(method) else [own.contrasts]
            episodes.append(own.episodes(np.column_stack([still_to_earn, own.states, *described])))
        for episode in itertools.chain(*episodes):
            method.update(episode)
        effects = [np.concatenate([self._effects(method, episode) for episode in own]) for own in episodes]
        return _less_common_luck([own.numbers for own in steps], effects)

    def _effects(self, method: Any, episode: Episode) -> np.ndarray:
        effects = np.asarray(method.effects(episode), dtype=float)
        if effects.shape != (len(episode),) or not np.isfinite(effects).all():
            raise lk.LearnkitError(
                f"{self.name}.effects must give one finite number for each of an episode's {len(episode):,} "
                f"decisions; got {effects!r:.80}."
            )
        return effects


class _Steps:
    """The recorded decisions of one run, of all kinds, in their order.

    Attributes:
        states: for each kind, a description of its latest decision's options.
        contrasts: by how much each term is greater for the challenger than for the favourite.
    """

    def __init__(self, trace: DecisionTrace, kinds: Sequence[Kind]) -> None:
        self._trace, self.numbers = trace, trace.numbers
        self._challenged, self._chances = np.zeros((2, len(trace.numbers)))
        states, contrasts = [], []
        for kind, own in zip(kinds, trace.kinds, strict=True):
            places = trace.numbers.searchsorted(own.numbers)
            self._challenged[places], self._chances[places] = own.challenged, own.chances
            contrasts.append(np.zeros((len(trace.numbers), len(kind.weights))))
            contrasts[-1][places] = kind.contrasts(own.challenger, own.favourite)
            means, deviations = np.hsplit(own.summaries[:, :-1], 2)
            described = np.column_stack([own.favourite, means, means**2 + deviations**2])
            latest = own.numbers.searchsorted(trace.numbers, side="right")
            states.append(np.vstack([np.zeros(described.shape[1]), described])[latest])
        self.states, self.contrasts = np.hstack(states), np.hstack(contrasts)

    @property
    def departures(self) -> np.ndarray:
        return self.contrasts * (self._challenged - self._chances)[:, None]

    def episodes(self, features: np.ndarray) -> list[Episode]:
        """One for each unbroken stretch of decisions."""
        chances = np.where(self._challenged, self._chances, 1 - self._chances)
        stretches = np.split(np.arange(len(self.numbers)), np.flatnonzero(np.diff(self.numbers) > 1) + 1)
        return [
            Episode(
                states=self.numbers[steps],
                actions=self._challenged[steps].astype(int),
                rewards=self._trace.rewards[steps],
                features=features[steps],
                probabilities=chances[steps],
                truncated=bool(self.numbers[steps[-1]] + 1 < self._trace.decisions),
            )
            for steps in stretches
        ]


def _is_critic(method: Any) -> bool:
    """A critic values states alone. Any other method compares the actions, so it must be told what they are."""
    return hasattr(method, "state_values")


def _less_common_luck(numbers: Sequence[np.ndarray], effects: Sequence[np.ndarray]) -> np.ndarray:
    """All the runs' effects, less what the other runs' effects at the same decisions predict of them.

    Runs of one case meet the same luck, such as the same demand. This is the input-dependent baseline of Mao et al.
    (2019). Where runs do not keep in step, its slope is near 0.
    """
    moments = np.unique(np.concatenate(numbers), return_inverse=True)[1]
    own = np.concatenate(effects)
    others = (np.bincount(moments, own)[moments] - own) / (len(effects) - 1)
    slope = np.clip(own @ others / (others @ others or 1), 0, 1)
    return own - slope * others


def _deviation(departures: np.ndarray, credits: np.ndarray) -> float:
    """The credits' noise. Decisions count as they do in the regression, since large departures tend to be noisy too."""
    squares = departures**2
    totals = squares.sum(axis=0)
    leverages = squares @ np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    return float(np.sqrt(leverages @ credits**2 / (leverages.sum() or 1)))
