"""Running the methods on one testbed with one seed, and measuring how far they are from its truth."""

import functools
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from learnkit.credit.attribution.games import shapley
from learnkit.credit.catalog import Entry
from learnkit.credit.laboratory.experiment.gradients import GradientTest, effects_of
from learnkit.credit.laboratory.faults import running
from learnkit.credit.laboratory.testbeds.games import Game
from learnkit.credit.temporal.episode import Episode
from learnkit.credit.temporal.method import TemporalMethod
from learnkit.credit.temporal.world import World
from learnkit.errors import LearnkitError

TEST_EPISODES = 50
TEST_STEPS = 1_000
"""Each seed is scored on fresh episodes: at least so many of them, with at least so many steps in all."""

_BATCH = 500  # Episodes are made so many at a time, so that memory does not grow.
_VAST = 1e100  # An error from here on counts as diverged.
_EXACT = 1e-20  # An error below this is rounding.
_TRUTH_STEP = 0.25  # Decisions are alike if their true effects round to the same multiple of this share of the usual.


class Checkpoint(NamedTuple):
    """One method at one point of one seed's curve."""

    spent: int
    error: float
    cosine: float


class Run(TypedDict):
    """One method with one seed, as JSON values.

    `kinds` has a row for each kind of decision or part: a number that names it, how many were scored, and the sum and
    the sum of squares of their final misses.
    """

    curve: list[Checkpoint]
    kinds: list[list[float]]
    gradient: tuple[float, float] | None
    labels: list[str]
    truth: list[float]
    example: list[float]


def score(testbed: Entry, methods: list[Entry], seed: int, *, episodes: int, budget: int) -> dict[str, Run]:
    """Each method's run on a world, or on a game."""
    with running(testbed.name):
        made = testbed()
    if isinstance(made, Game):
        return _score_game(testbed.name, made, methods, seed, budget)
    return _score_world(testbed.name, made, methods, seed, episodes)


def make_method(method: Entry, world: World, seed: int) -> TemporalMethod:
    """A fresh temporal method, checked for what it must have."""
    with running(method.name):
        made = method(world=world, seed=seed)
    if missing := [name for name in ("update", "effects") if not callable(getattr(made, name, None))]:
        raise LearnkitError(
            f"{method.name} has no {' or '.join(missing)}. A temporal method has update(episode) and "
            "effects(episode); a structural one is a function of (value, parts)."
        )
    return made


def _score_world(testbed: str, world: World, methods: list[Entry], seed: int, episodes: int) -> dict[str, Run]:
    """All methods learn from the same episodes, and are scored on the same fresh ones after 10, 30, 100... of them."""
    training, testing, visiting = np.random.default_rng(seed).spawn(3)
    learners = {method.name: make_method(method, world, seed) for method in methods}
    with running(testbed):
        tests, truth = _test_episodes(world, testing)
        gradients = GradientTest(world, tests, visiting)
    stops = [stop for power in range(1, 12) for stop in (10**power, 3 * 10**power) if stop < episodes] + [episodes]
    curves: dict[str, list[Checkpoint]] = {name: [] for name in learners}
    estimates, done = {}, 0
    while done < episodes:
        size = min(next(stop for stop in stops if stop > done) - done, _BATCH)
        with running(testbed):
            batch = [world.play(training) for _ in range(size)]
        done += size
        for name, learner in learners.items():
            with running(f"{name} on {testbed}"):
                for episode in batch:
                    learner.update(episode)
                if done in stops:
                    estimates[name] = np.concatenate([effects_of(learner, episode) for episode in tests])
                    curves[name].append(_checkpoint(done, estimates[name], truth))
    kinds, labels, runs = _kinds(tests, truth), list(map(str, range(len(tests[0])))), {}
    for name, learner in learners.items():
        runs[name] = _run(curves[name], estimates[name], truth, kinds, labels)
        if math.isfinite(curves[name][-1].error):
            with running(f"{name} on {testbed}"):
                runs[name]["gradient"] = gradients.score(learner)
    return runs


def _score_game(testbed: str, game: Game, methods: list[Entry], seed: int, budget: int) -> dict[str, Run]:
    with running(testbed):
        exact = shapley(game.value, game.parts)
        parts, truth = list(exact), _nonzero(np.array(list(exact.values())))
    smaller = [budget // divisor for divisor in (8, 4, 2) if budget // divisor > len(parts)]  # These are for the curve.
    runs = {}
    for method in methods:
        budgets = [*smaller, budget] if method.takes("budget") else [budget]
        with running(f"{method.name} on {testbed}"):
            plays = [_play(method, game, parts, most, seed) for most in budgets]
        curve = [_checkpoint(spent, estimate, truth) for spent, estimate in plays]
        runs[method.name] = _run(curve, plays[-1][1], truth, range(len(parts)), list(map(str, parts)))
    return runs


def _test_episodes(world: World, rng: np.random.Generator) -> tuple[list[Episode], np.ndarray]:
    episodes: list[Episode] = []
    truths, steps = [], 0
    while len(episodes) < TEST_EPISODES or steps < TEST_STEPS:
        episode, truth = world.sample(rng)
        episodes.append(episode)
        truths.append(truth)
        steps += len(episode)
    return episodes, _nonzero(np.concatenate(truths))


def _kinds(tests: list[Episode], truth: np.ndarray) -> list[int]:
    """A number for each decision, the same in any process for the same state, action and, roughly, true effect."""
    steps = [
        (None if episode.width else state, action)
        for episode in tests
        for state, action in zip(episode.states, episode.actions, strict=True)
    ]
    unit = _TRUTH_STEP * 2.0 ** round(math.log2(np.sqrt(np.mean(truth**2))))
    levels = np.rint(truth / unit) * unit + 0.0
    return [zlib.crc32(ascii(each).encode()) for each in zip(steps, levels.tolist(), strict=True)]


def _play(method: Entry, game: Game, parts: list[Any], budget: int, seed: int) -> tuple[int, np.ndarray]:
    value = functools.cache(game.value)
    credit = method(value, list(parts), budget=budget, seed=seed)
    if not isinstance(credit, Mapping) or any(part not in credit for part in parts):
        raise LearnkitError(f"A structural method must return a mapping with a number for every part, not {credit!r}.")
    spent = value.cache_info().misses
    if method.takes("budget") and spent > budget:
        raise LearnkitError(f"It evaluated {spent:,} subsets on a budget of {budget:,}. Keep within the budget.")
    return budget if method.takes("budget") else spent, np.array([credit[part] for part in parts], dtype=float)


def _nonzero(truth: np.ndarray) -> np.ndarray:
    if not truth.any():
        raise LearnkitError("The true credit is zero throughout, so no error can be scaled. Let some choice matter.")
    return truth


def _checkpoint(spent: int, estimate: np.ndarray, truth: np.ndarray) -> Checkpoint:
    scale = np.linalg.norm(truth)
    with np.errstate(all="ignore"):
        error = float(np.sum(((estimate - truth) / scale) ** 2))
    if not error < _VAST:
        return Checkpoint(spent, math.inf, 0.0)
    cosine = float(estimate @ truth / (np.linalg.norm(estimate) * scale or 1))
    return Checkpoint(spent, error if error > _EXACT else 0.0, cosine)


def _run(
    curve: list[Checkpoint], estimate: np.ndarray, truth: np.ndarray, kinds: Sequence[int], labels: list[str]
) -> Run:
    estimate = estimate if math.isfinite(curve[-1].error) else np.zeros_like(truth)
    names, members = np.unique(kinds, return_inverse=True)
    sums = [np.bincount(members, (estimate - truth) ** power) for power in (0, 1, 2)]
    return Run(
        curve=curve,
        kinds=np.column_stack([names, *sums]).tolist(),
        gradient=None,
        labels=labels,
        truth=truth[: len(labels)].tolist(),
        example=estimate[: len(labels)].tolist(),
    )
