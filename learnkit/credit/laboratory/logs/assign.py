"""Credit for every step of some logged episodes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.checks import is_hashable
from learnkit.credit.laboratory.entries import method_entries
from learnkit.credit.laboratory.experiment.gradients import effects_of
from learnkit.credit.laboratory.faults import running
from learnkit.credit.laboratory.logs.importance import OffPolicy, off_policy
from learnkit.credit.laboratory.logs.reading import Log
from learnkit.credit.laboratory.logs.record import LoggedCredit
from learnkit.credit.temporal.episode import Episode, chances_taken, require_episode
from learnkit.credit.temporal.inferred import Inferred
from learnkit.errors import LearnkitError

Target = Mapping[Any, Mapping[Any, float]] | Callable[[Any], Mapping[Any, float]]

_FEW_EPISODES = 30
_MISSING_WEIGHT = 0.8  # A mean weight below this says that the log misses part of what the target does.


def assign(episodes: Iterable[Episode], methods: Any = "inferred", *, target: Target | None = None) -> LoggedCredit:
    """Let temporal methods learn from logged episodes, and give every step's credit by each.

    Args:
        episodes: any episodes, such as those of `read_episodes`.
        methods: one or more, given as for `run_experiment`.
        target: another policy, for which importance-weighted estimates are wanted: a mapping or a function from a
            state (or its features) to each action's probability. By default, a log's `target_probability` is used.
    """
    given = list(episodes)
    for episode in given:
        require_episode(episode)
    if not given or not all(given):
        raise LearnkitError("Credit needs one or more episodes, each with a decision in it.")
    numbers = tuple(map(str, range(len(given))))
    log = episodes if isinstance(episodes, Log) else Log(episodes=tuple(given), names=numbers)
    effects, scope = {}, None
    for entry in method_entries(methods):
        entry.require_episodes_alone()
        with running(entry.name):
            method = entry(seed=0)
            for episode in log:
                method.update(episode)
            effects[entry.name] = [effects_of(method, episode) for episode in log]
        if not all(np.isfinite(each).all() for each in effects[entry.name]):
            raise LearnkitError(f"{entry.name} diverged on these episodes. A smaller rate may help.")
        scope = scope or (method.scope() if isinstance(method, Inferred) else None)
    if not effects:
        raise LearnkitError("Name a method, such as inferred.")
    chances = log.targets if target is None else [_chances(target, episode) for episode in log]
    other = None if chances is None else off_policy(log, _ratios(log, chances))
    return LoggedCredit(log=log, effects=effects, scope=scope, target=other, notes=(*log.notes, *_doubts(log, other)))


def _chances(target: Target, episode: Episode) -> np.ndarray:
    """The target's probability of each action taken."""
    chances = []
    for state, action in zip(episode.states, episode.actions, strict=True):
        if isinstance(target, Mapping) and (episode.width or state not in target):
            raise LearnkitError(
                f"The target policy says nothing of the state {state!r:.60}. List every state, or give the log a "
                "column target_probability."
            )
        policy = target[state] if isinstance(target, Mapping) else target(state)
        if not isinstance(policy, Mapping) or not 0 <= policy.get(action, 0) <= 1:
            raise LearnkitError(f"The target policy gave {policy!r:.80}. Map each action to its probability.")
        chances.append(policy.get(action, 0))
    return np.array(chances, dtype=float)


def _ratios(log: Log, targets: Sequence[np.ndarray]) -> list[np.ndarray]:
    ratios = []
    for name, episode, chances in zip(log.names, log, targets, strict=True):
        if (logged := chances_taken(episode)) is None:
            raise LearnkitError(
                "Importance weights need the probability with which each action was taken. Give the log a column "
                "probability."
            )
        if not all(logged):
            raise LearnkitError(f"Episode {name}, step {logged.index(0)}: the action taken has a probability of zero.")
        ratios.append(chances / logged)
    return ratios


def _doubts(log: Log, other: OffPolicy | None) -> Iterator[str]:
    steps = [step for episode in log for step in zip(episode.states, episode.actions, strict=True)]
    if not log[0].width and is_hashable(tuple(steps)):
        actions_tried = Counter(state for state, _ in set(steps))
        if alone := sum(actions_tried[state] == 1 for state, _ in steps):
            yield (
                f"{alone:,} of the {len(steps):,} steps are in states where only one action was ever taken, so their "
                "effect is not known. If the states seldom repeat, describe them by features."
            )
    if other and other.effective_episodes < _FEW_EPISODES:
        yield f"The target's estimates rest on about {other.effective_episodes:.0f} episodes, too few to be trusted."
    if other and other.mean_weight < _MISSING_WEIGHT:
        yield (
            f"The mean importance weight is {other.mean_weight:.2g}, and should be near 1: the target does what the "
            "log seldom or never shows, and its estimates leave that out."
        )
