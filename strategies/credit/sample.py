"""Whole decisions that a rule met, on which other rules can be tried at no cost."""

from collections.abc import Iterable
from typing import Self

import attrs
import numpy as np


@attrs.frozen(eq=False)
class Sample:
    """The options of some decisions, one after another, and how many each decision had."""

    options: np.ndarray
    counts: np.ndarray

    @classmethod
    def joined(cls, samples: Iterable[Self]) -> Self:
        parts = list(samples)
        return cls(np.concatenate([one.options for one in parts]), np.concatenate([one.counts for one in parts]))

    @property
    def starts(self) -> np.ndarray:
        """The row of each decision's first option."""
        return np.cumsum(self.counts) - self.counts

    def has_choice(self) -> bool:
        """Whether any decision has options that differ."""
        return bool((self.options != self.options[self.starts.repeat(self.counts)]).any())

    def last(self, decisions: int) -> "Sample":
        counts = self.counts[-decisions:]
        return Sample(self.options[len(self.options) - counts.sum() :], counts)

    def choices(self, priorities: np.ndarray) -> np.ndarray:
        """For each decision, the row with the highest priority, the first of equals."""
        return self._ranked(priorities)[self.starts]

    def rivals(self, priorities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each option that is not chosen: its row, that of the choice which beat it, and its rank from 1."""
        ranked, first = self._ranked(priorities), self.starts.repeat(self.counts)
        ranks = np.arange(len(ranked)) - first
        beaten = ranks > 0
        return ranked[beaten], ranked[first[beaten]], ranks[beaten]

    def _ranked(self, priorities: np.ndarray) -> np.ndarray:
        return np.lexsort((-priorities, np.arange(len(self.counts)).repeat(self.counts)))
