"""What a strategy learns from a test."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.engine.store.record import Entry
from learnkit.errors import LearnkitError
from learnkit.problem.cases import Case, Slot


class Scores:
    """The improvements over the incumbent of some hypotheses on some cases. Made by `Lab.test`."""

    SHORTFALL_WEIGHT = 4.0
    """In `merit`, how many times a shortfall in one subdomain outweighs a gain in the mean."""

    def __init__(
        self,
        *,
        hypotheses: Sequence[Any],
        entries: Sequence[Entry],
        failed: Sequence[bool],
        gains: np.ndarray,
        cases: Sequence[Case],
        columns: dict[str, list[int]],
        margins: dict[str | None, float],
        traces: Mapping[tuple[Entry, Slot], bytes],
        find: Callable[[Any], Entry | None],
        is_search_slot: Callable[[Slot], bool],
    ) -> None:
        self._hypotheses, self._entries, self._failed = hypotheses, entries, failed
        self._gains, self._columns, self._margins, self._find = gains, columns, margins, find
        self._cases, self._traces, self._is_search_slot = cases, traces, is_search_slot
        self._rows = {id(hypothesis): row for row, hypothesis in enumerate(hypotheses)}
        self._summary: tuple[list[float], list[float]] | None = None

    def improvements(self, hypothesis: Any, measure: str | None = None) -> dict[str, np.ndarray]:
        """By subdomain and case, on the objective or on a constrained measure; minus infinity where it failed.

        Cases on which the incumbent failed are left out. A run that was cut off at its cap counts as if it had
        ended there; see `censored`.
        """
        if measure is not None and measure not in self._margins:
            raise LearnkitError(f"The problem has no measure {measure!r}.")
        gains = self._gains[self._row(hypothesis), :, 0 if measure is None else list(self._margins).index(measure)]
        if self.failed(hypothesis):
            gains = np.where(np.isnan(gains), -np.inf, gains)
        return {name: gains[columns] for name, columns in self._columns.items()}

    def failed(self, hypothesis: Any) -> bool:
        """Whether it has raised, timed out or given no number, in this test or an earlier one, with no penalty set."""
        return self._failed[self._row(hypothesis)]

    def failure(self, hypothesis: Any) -> str | None:
        """How it failed on a search case, in a line, if it has."""
        faults = self._entries[self._row(hypothesis)].faults()
        return next((failure.summary for slot, failure in faults if self._is_search_slot(slot)), None)

    def censored(self, hypothesis: Any) -> dict[str, np.ndarray]:
        """In the layout of `improvements`: whether the run reached its cap, so that the truth may be worse."""
        cut = self._entries[self._row(hypothesis)].censored
        mask = np.array([any(slot in cut for slot, _ in case.calls) for case in self._cases], dtype=bool)
        return {name: mask[columns] for name, columns in self._columns.items()}

    def traces(self, hypothesis: Any) -> list[tuple[Case, bytes]]:
        """What a hypothesis with `start_recording` recorded in this test. A result that was known has no trace."""
        entry = self._entries[self._row(hypothesis)]
        keys = [(case, (entry, slot)) for case in self._cases for slot, _ in case.calls]
        return [(case, self._traces[key]) for case, key in keys if key in self._traces]

    def mean(self, hypothesis: Any) -> float:
        """The mean improvement, subdomains weighing the same."""
        return self._summarize()[0][self._row(hypothesis)]

    def merit(self, hypothesis: Any) -> float:
        """The mean improvement, less four times the most by which a subdomain misses its tolerance or a constraint."""
        means, shortfalls = self._summarize()
        row = self._row(hypothesis)
        return means[row] - self.SHORTFALL_WEIGHT * shortfalls[row]

    def ranked(self) -> list[Any]:
        """Best first: those that fall short nowhere by mean improvement, the others by merit, the failed last."""
        means, shortfalls = self._summarize()
        order = sorted(
            range(len(means)),
            key=lambda row: (shortfalls[row] > 0, self.SHORTFALL_WEIGHT * shortfalls[row] - means[row]),
        )
        return [self._hypotheses[row] for row in order]

    def _summarize(self) -> tuple[list[float], list[float]]:
        if self._summary is None:
            weights = np.zeros((len(self._columns), self._gains.shape[1]))
            for row, columns in enumerate(self._columns.values()):
                weights[row, columns] = 1 / (len(columns) or 1)
            by_subdomain = weights @ np.where(np.isnan(self._gains), 0.0, self._gains)
            means = by_subdomain[:, :, 0].sum(axis=1) / (sum(map(bool, self._columns.values())) or 1)
            shortfalls = -(by_subdomain + list(self._margins.values())).min(axis=(1, 2), initial=0.0)
            if any(self._failed):
                means[list(self._failed)], shortfalls[list(self._failed)] = -math.inf, math.inf
            self._summary = means.tolist(), shortfalls.tolist()
        return self._summary

    def _row(self, hypothesis: Any) -> int:
        if (row := self._rows.get(id(hypothesis))) is not None:
            return row
        if (entry := self._find(hypothesis)) is not None and entry in self._entries:
            return self._entries.index(entry)
        raise LearnkitError(f"These scores are not of {hypothesis!r:.200}; pass it to lab.test first.")
