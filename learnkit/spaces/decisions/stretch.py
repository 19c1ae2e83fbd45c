"""A stretch of a run's decisions. They are noted quickly one by one, and condensed many at a time."""

from collections.abc import Sequence

import numpy as np

from learnkit.spaces.decisions.trace import KindTrace

_MOST_WAITING = 50_000  # options
_MOST_SAMPLED_OPTIONS = 32  # Of a sampled decision's options, only the best so many are kept.

_Decision = tuple[int, np.ndarray, np.ndarray]
"""Its number, its options, and their priorities: the rule's own, those after the perturbation, and after the noise."""


class Stretch:
    """Consecutive decisions, and the feedback on them. The arguments are those of the `ExploringRule`.

    Attributes:
        first: the number of the first decision.
        rewards, addressed: as in `DecisionTrace`.
    """

    def __init__(
        self, *, first: int, length: int, widths: Sequence[int], temperature: float, leeway: float, sampled: int
    ) -> None:
        self.first = first
        self.rewards, self.addressed = [0.0] * length, [0.0] * length
        self._widths, self._temperature, self._leeway, self._sampled = widths, temperature, leeway, sampled
        self._waiting: list[list[_Decision]] = [[] for _ in widths]
        self._waiting_options = 0
        self._condensed: list[list[KindTrace]] = [[] for _ in widths]

    def add(self, kind: int, number: int, options: np.ndarray, priorities: np.ndarray) -> None:
        # A simulator may fill the same array again for its next decision.
        self._waiting[kind].append((number, options.copy(), priorities))
        self._waiting_options += len(options)
        if self._waiting_options > _MOST_WAITING:
            self.condense()

    def condense(self) -> None:
        """Keep only what a trace holds of the decisions so far."""
        for waiting, condensed in zip(self._waiting, self._condensed, strict=True):
            if waiting:
                condensed.append(self._trace_of(waiting))
                waiting.clear()
        self._waiting_options = 0

    def kinds(self) -> list[KindTrace]:
        self.condense()
        pairs = zip(self._condensed, self._widths, strict=True)
        return [KindTrace.joined([self._empty(width), *condensed]) for condensed, width in pairs]

    def _trace_of(self, decisions: list[_Decision]) -> KindTrace:
        numbers, matrices, priorities = zip(*decisions, strict=True)
        counts = np.fromiter(map(len, matrices), dtype=int)
        starts, options = counts.cumsum() - counts, np.concatenate(matrices)
        own, perturbed, noisy = np.concatenate(priorities, axis=1)

        def highest(values: np.ndarray) -> np.ndarray:
            """For each decision, the row of the first option with the highest value."""
            rows = np.flatnonzero(~(values < np.maximum.reduceat(values, starts).repeat(counts)))
            return rows[rows.searchsorted(starts)]

        preferred = highest(own)
        barred = own < own[preferred].repeat(counts) - self._leeway
        perturbed[barred] = noisy[barred] = -np.inf
        favourite = challenger = taken = highest(perturbed)
        chances, summaries, kept = np.zeros(len(counts)), np.zeros((len(counts), 0)), favourite != preferred
        if self._temperature:
            taken = highest(noisy)
            noisy[favourite] = -np.inf
            odds = np.exp((perturbed - perturbed[favourite].repeat(counts)) / self._temperature)
            chances = 1 - 1 / np.add.reduceat(odds, starts)
            challenger = np.where(chances > 0, highest(noisy), favourite)
            summaries, kept = _summaries(options, starts, counts), np.ones(len(counts), dtype=bool)
        sample = self._sample(decisions)
        return KindTrace(
            numbers=np.array(numbers)[kept],
            preferred=options[preferred[kept]],
            favourite=options[favourite[kept]],
            challenger=options[challenger[kept]],
            chances=chances[kept],
            challenged=(taken != favourite)[kept],
            summaries=summaries[kept],
            options=np.concatenate([options[:0], *sample]),
            counts=np.fromiter(map(len, sample), dtype=int),
        )

    def _sample(self, decisions: list[_Decision]) -> list[np.ndarray]:
        if not self._sampled:
            return []
        choices = [decision for decision in decisions if len(decision[1]) > 1]
        sample = []
        for place in np.linspace(0, len(choices) - 1, min(len(choices), self._sampled), dtype=int):
            _, options, priorities = choices[place]
            if len(options) > _MOST_SAMPLED_OPTIONS:
                options = options[np.sort(np.argsort(-priorities[0], kind="stable")[:_MOST_SAMPLED_OPTIONS])]
            sample.append(options)
        return sample

    def _empty(self, width: int) -> KindTrace:
        rows, whole = np.zeros((0, width)), np.zeros(0, dtype=int)
        return KindTrace(
            numbers=whole,
            preferred=rows,
            favourite=rows,
            challenger=rows,
            chances=np.zeros(0),
            challenged=np.zeros(0, dtype=bool),
            summaries=np.zeros((0, 2 * width + 1 if self._temperature else 0)),
            options=rows,
            counts=whole,
        )


def _summaries(options: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    means = np.add.reduceat(options, starts) / counts[:, None]
    deviations = options - means.repeat(counts, axis=0)
    variances = np.add.reduceat(deviations * deviations, starts) / counts[:, None]
    return np.column_stack([means, np.sqrt(variances), counts])
