"""A model of when consequences arrive: the return in parts by lag, and which of those parts an action changes."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.credit.temporal.shrinkage import Contrasts, Prior

EXACT_LAGS = 128
"""Longer lags are pooled in bins that widen, so that a step's cost hardly grows with the episode."""

EDGES = np.concatenate([np.arange(EXACT_LAGS), EXACT_LAGS * 1.05 ** np.arange(300)]).astype(int)

# A span is a run of bins, given by places in EDGES: every single bin, and windows that each reach four times as far.
_CUTS = np.searchsorted(EDGES, 4 ** np.arange(1, 9)).tolist()
_SPANS = np.array(sorted([*((at, at + 1) for at in range(len(EDGES) - 1)), *zip([1, *_CUTS], _CUTS, strict=False)]))
_FIRST_LAGS = EDGES[_SPANS[:, 0]]
_SINGLE = _SPANS[:, 1] - _SPANS[:, 0] == 1

# The columns. After these three, each span has two: with the episode's last reward, and without it.
RETURN, DURATION, ENDING, SPANS = range(4)

USUAL_SAMPLE = 40  # The usual reward of a step is judged from so many rewards.
_LONG = 64  # In shorter episodes the return is itself a narrow enough window, and others would only split its evidence.
_BLOCK = 512  # Steps are taken so many at a time, which bounds the memory for a long episode.


def usual_reward(rewards: Sequence[float]) -> float:
    """What every step seems to pay. Any figure is unbiased; a good one keeps episodes' ends from passing for noise."""
    usual = float(np.median(rewards))
    return usual if abs(usual) > 2 * np.median(np.abs(np.subtract(rewards, usual))) else 0.0


def followed(rewards: Sequence[float] | np.ndarray, step_reward: float) -> Iterator[tuple[Any, np.ndarray]]:
    """Blocks of steps, and for each step a line of what followed: the return, and its parts by duration, end and span.

    `rewards` may also have a column for each of several episodes of one length. A block is then an index into that
    table, and its lines come in the order of the table's cells.
    """
    extra = np.subtract(rewards, step_reward)
    if extra.ndim == 2 and extra.shape[1] > (most := max(1, _BLOCK // len(extra))):
        for start in range(0, extra.shape[1], most):
            some = slice(start, start + most)
            yield from (((block, some), lines) for block, lines in followed(np.asarray(rewards)[:, some], step_reward))
        return
    steps, extra = len(extra), extra.reshape(len(extra), -1)
    so_far = np.zeros((steps + 1, extra.shape[1]))
    np.cumsum(extra, axis=0, out=so_far[1:])
    for start in range(0, steps, _BLOCK):
        block = slice(start, min(start + _BLOCK, steps))
        times = np.arange(block.start, block.stop)
        firsts, lasts = _SPANS[: _FIRST_LAGS.searchsorted(steps - start)].T
        reach = times + EDGES[: lasts.max() + 1, None]
        columns = np.empty((SPANS + 2 * len(firsts), len(times), extra.shape[1]))
        columns[DURATION] = step_reward * (steps - times[:, None])
        columns[RETURN] = so_far[-1] - so_far[block] + columns[DURATION]
        columns[ENDING] = extra[-1]
        for offset, sums in enumerate((so_far, so_far[:-1])):
            reached = sums.take(reach, axis=0, mode="clip")
            np.subtract(reached[lasts], reached[firsts], out=columns[SPANS + offset :: 2])
        yield block, columns.reshape(len(columns), -1).T


@attrs.frozen(kw_only=True, eq=False)
class Scope:
    """When the consequences of decisions arrive, as `Inferred` has found it.

    Attributes:
        lags: the number of steps from a decision to a reward. Past 128, each entry stands for a bin that starts there.
        sizes: for each lag, the root mean square effect of a decision on that reward.
        weights: for each lag, how much of its reward is counted, from 0 for noise to 1 for a clear consequence.
        ending: the weight of the episode's last reward where it is timed by the end and not by its lag; else None.
        duration: the weight of the `step_reward`, which every step pays, and by which an episode's length matters.
    """

    lags: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray
    ending: float | None = None
    duration: float = 0.0
    step_reward: float = 0.0

    def weigh(self, rewards: Sequence[float] | np.ndarray) -> np.ndarray:
        """For each decision, the weighted sum of the rewards that followed: a return with the noise left out."""
        earned = np.zeros(len(rewards))
        spans = SPANS + 2 * np.flatnonzero(_SINGLE)[: len(self.lags)] + (self.ending is not None)
        for block, columns in followed(rewards, self.step_reward):
            reached = spans < columns.shape[1]
            earned[block] = columns[:, spans[reached]] @ self.weights[reached]
            earned[block] += (self.ending or 0.0) * columns[:, ENDING] + self.duration * columns[:, DURATION]
        return earned


NO_SCOPE = Scope(lags=EDGES[:0], sizes=np.zeros(0), weights=np.zeros(0))


@attrs.frozen(kw_only=True, eq=False)
class _Stage:
    """Columns that are shrunk together. `covers[i, j]` says that column j holds the i-th of those shrunk before."""

    columns: np.ndarray
    covers: np.ndarray
    prior: Prior


def _left_over(table: Contrasts, columns: np.ndarray, explained: np.ndarray) -> Contrasts:
    chosen = table.columns(columns)
    return attrs.evolve(chosen, means=chosen.means - explained)


@attrs.frozen(kw_only=True, eq=False)
class LagModel:
    """Priors for the effects at single lags, for what those leave over in windows, and for the rest of the return."""

    stages: tuple[_Stage, ...]

    @classmethod
    def fit(cls, pages: Sequence[Contrasts], *, endings: bool = True) -> "LagModel | None":
        """Fit to a table in pages. With `endings`, the last reward is timed by the end if the data favour that."""
        if not any(page.variances.any() for page in pages):
            return None
        largest = max(np.abs(page.means).max() for page in pages)
        spans = np.arange((pages[0].means.shape[1] - SPANS) // 2)
        singles, windows = spans[_SINGLE[spans]], spans[~_SINGLE[spans] & (len(spans) > _LONG)]
        timings = np.r_[DURATION, SPANS + 2 * singles], np.r_[DURATION, ENDING, SPANS + 2 * singles + 1]
        priors = [Prior.fit((page.columns(columns) for page in pages), largest) for columns in timings[: 1 + endings]]
        by_end = int(priors[-1].evidence > priors[0].evidence)
        first = _Stage(columns=timings[by_end], covers=np.zeros((0, len(timings[by_end]))), prior=priors[by_end])
        inside = (_SPANS[singles, :1] >= _SPANS[windows, 0]) & (_SPANS[singles, 1:] <= _SPANS[windows, 1])
        later = [
            (SPANS + 2 * windows + by_end, np.pad(inside, ((1 + by_end, 0), (0, 0)))),
            (np.array([RETURN]), np.ones((len(first.columns) + len(windows), 1))),
        ]
        stages, found = [first], [first.prior.shrink(page.columns(first.columns)) for page in pages]
        for columns, covers in later[0 if len(windows) else 1 :]:
            rests = [_left_over(page, columns, own @ covers) for page, own in zip(pages, found, strict=True)]
            stages.append(_Stage(columns=columns, covers=covers.astype(float), prior=Prior.fit(rests, largest)))
            found = [np.hstack([own, stages[-1].prior.shrink(rest)]) for own, rest in zip(found, rests, strict=True)]
        return cls(stages=tuple(stages))

    def effects(self, table: Contrasts) -> np.ndarray:
        """Each row's effect on the return."""
        return self._shrunk(table)[1].sum(axis=1)

    def variances(self, table: Contrasts) -> np.ndarray:
        """The posterior variance of each row's effect, taking the columns as independent."""
        raw, start, total = self._shrunk(table)[0], 0, np.zeros(len(table.means))
        for stage in self.stages:
            rest = attrs.evolve(table.columns(stage.columns), means=raw[:, start : start + len(stage.columns)])
            total += stage.prior.variances(rest).sum(axis=1)
            start += len(stage.columns)
        return total

    @property
    def names(self) -> list[int | str]:
        """The columns of `by_lag`: "duration", perhaps "end", and the lags."""
        return [_name(column) for column in self.stages[0].columns]

    def by_lag(self, table: Contrasts) -> np.ndarray:
        """Each row's effects at single lags."""
        return self.stages[0].prior.shrink(table.columns(self.stages[0].columns))

    def scope(self, pages: Sequence[Contrasts], total: float, step_reward: float) -> Scope:
        """Each column's weight is the share of its contrasts that is kept, by its own stage or by a wider one.

        `total` is what the rows' weights add up to for one step.
        """
        count = len(self.stages[0].columns)
        holders = np.eye(count)  # Which of the first stage's columns each column of any stage holds.
        for stage in self.stages[1:]:
            holders = np.hstack([holders, stage.covers[:count]])
        kept, whole, squares = np.zeros(holders.shape[1]), np.zeros(holders.shape[1]), np.zeros(count)
        for page in pages:
            raw, found = self._shrunk(page)
            kept += page.weights @ (raw * found)
            whole += page.weights @ raw**2
            squares += page.weights @ (found @ (holders / holders.sum(axis=0)).T) ** 2
        weights = 1 - np.prod(1 - holders * kept / np.where(whole > 0, whole, 1), axis=1)
        timed = self.stages[0].columns >= SPANS
        return Scope(
            lags=EDGES[: timed.sum()].copy(),
            sizes=np.sqrt(squares[timed] / total),
            weights=weights[timed],
            ending=None if timed[1] else float(weights[1]),
            duration=float(weights[0]),
            step_reward=step_reward,
        )

    def _shrunk(self, table: Contrasts) -> tuple[np.ndarray, np.ndarray]:
        """For the columns of all stages: what the earlier stages left over, and how much of that is real."""
        raw = found = np.zeros((len(table.means), 0))
        for stage in self.stages:
            rest = _left_over(table, stage.columns, found @ stage.covers)
            raw, found = np.hstack([raw, rest.means]), np.hstack([found, stage.prior.shrink(rest)])
        return raw, found


def _name(column: int) -> int | str:
    if column < SPANS:
        return {DURATION: "duration", ENDING: "end"}[column]
    return int(_FIRST_LAGS[(column - SPANS) // 2])
