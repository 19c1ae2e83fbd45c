"""What the learners from episodes share: their checks, playing through the lab, and choosing snapshots."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

import learnkit as lk
from learnkit.credit import Episode

_RACED = 8  # So many of the last snapshots are compared at the end.
_RACE_SHARE = 0.1  # The evaluations that are reserved for this, as a share of the training episodes.
_SPACING = 0.2  # The gap between snapshots, as a share of the episodes so far.
_LEAST_SPACING, _MOST_SPACING = 50, 2000


def method_factory(owner: Any, field: Any, factory: Any) -> None:
    """An attrs validator for something that makes a temporal method which values rules."""
    _check_factory(owner, field, factory, ("update", "effects", "value"))


def critic_factory(owner: Any, field: Any, factory: Any) -> None:
    """An attrs validator for something that makes any temporal method."""
    _check_factory(owner, field, factory, ("update", "effects"))


def _check_factory(owner: Any, field: Any, factory: Any, needs: Sequence[str]) -> None:
    name = type(owner).__name__
    if not callable(factory):
        raise lk.LearnkitError(
            f"{name}: {field.name} is {factory!r:.80}, but each run needs a fresh method. Give a factory: a class such "
            "as learnkit.credit.BucketBrigade, or functools.partial(BucketBrigade, rate=0.2)."
        )
    try:
        method = factory()
    except TypeError as error:
        raise lk.LearnkitError(
            f"{name} cannot make its method: {error}. Supply the arguments with functools.partial."
        ) from error
    if missing := [needed for needed in needs if not hasattr(method, needed)]:
        raise lk.LearnkitError(f"{name} needs a method with {', '.join(missing)}, which {type(method).__name__} lacks.")


def require_space(lab: lk.Lab, kind: type, strategy: object) -> None:
    if not isinstance(lab.space, kind):
        raise lk.LearnkitError(
            f"{type(strategy).__name__} learns in a {kind.__name__} space, but this problem's is "
            f"{type(lab.space).__name__}. Give the problem a learnkit.spaces.{kind.__name__}, or use 'population'."
        )


class Feedback(NamedTuple):
    """A reward for each decision; and for an episode that was cut short, the observation at the cut, if known."""

    rewards: Sequence[float]
    truncated: bool = False
    final_state: Any = None


def feedback(lab: lk.Lab, outcome: lk.Outcome, decisions: int) -> Feedback:
    """What came of an evaluation in which the policy was called so many times.

    Where `evaluate` gives no episode, its result is the last decision's reward: all that is known is how it ended.
    """
    episode = outcome.trace
    if not isinstance(episode, Episode):
        return Feedback([0.0] * (decisions - 1) + [_reward(lab.problem, outcome.value)])
    if len(episode) != decisions:
        raise lk.LearnkitError(
            f"evaluate called the policy {decisions} times, but its episode has {len(episode)} decisions. "
            "Call the policy once for each, so that rewards can be matched with the decisions that earned them."
        )
    return Feedback(episode.rewards, episode.truncated, episode.final_state if episode.truncated else None)


def _reward(problem: lk.Problem, value: Any) -> float:
    result: Any = value.get(problem.objective) if isinstance(value, Mapping) else value
    try:
        number = float(result)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        if problem.penalty is None:
            raise lk.LearnkitError(
                f"evaluate returned {value!r:.80} for a policy that was still learning. Return a finite number, "
                "or give the problem a penalty to score in its place."
            )
        number = problem.penalty
    return number if problem.maximize else -number


class LiveLearner(Protocol):
    """A policy that explores as it acts, and remembers what it did until it is told the rewards."""

    decisions: list[Any]

    def __call__(self, observation: Any) -> Any: ...

    def learn(self, played: Feedback) -> None: ...

    def snapshot(self) -> Any:
        """The hypothesis that the learner would follow if it stopped exploring."""


def train(lab: lk.Lab, learner: LiveLearner) -> Iterator[list[Any]]:
    """Learn from one episode after another, yielding the latest snapshots; at the end, race the last few."""
    snapshots: list[Any] = []
    curves: dict[str, list[list[float]]] = {name: [] for name in lab.subdomains}
    episodes, width = 0, len(lab.subdomains)
    while True:
        spare = (lab.remaining - episodes * _RACE_SHARE) / (1 + _RACE_SHARE)
        if spare < width:
            break
        wanted = min(max(_LEAST_SPACING, episodes * _SPACING), _MOST_SPACING, spare)
        columns = [lab.cases(max(int(wanted / width), 1), name) for name in lab.subdomains]
        totals = [[_play(lab, learner, case) for case in row] for row in zip(*columns, strict=True)]
        episodes += len(totals) * width
        for curve, mean in zip(curves.values(), np.mean(totals, axis=0), strict=True):
            curve.append([episodes, mean])
        lab.note("credit over time", {"x": "episodes", "y": "reward while exploring", "series": curves})
        snapshot = learner.snapshot()
        lab.derive(snapshot, *snapshots[:1])
        snapshots = list(dict.fromkeys([snapshot, *snapshots]))[:_RACED]
        yield snapshots
    cases = lab.remaining // (width * (len(snapshots) + 1))
    if snapshots and cases:
        yield lab.test(snapshots, lab.cases(cases)).ranked()


def _play(lab: lk.Lab, learner: LiveLearner, case: lk.Case) -> float:
    learner.decisions = []
    outcome = lab.run(learner, case)
    played = feedback(lab, outcome, len(learner.decisions))
    if learner.decisions:
        learner.learn(played)
    return sum(played.rewards)


def payoffs(method: Any, episode: Episode) -> list[float]:
    """What each decision earned in this episode as the method sees it; if it has no `targets`, all that followed."""
    if hasattr(method, "targets"):
        return np.asarray(method.targets(episode)).tolist()
    return list(itertools.accumulate(reversed(episode.rewards)))[::-1]
