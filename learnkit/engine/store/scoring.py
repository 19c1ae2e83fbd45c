"""From stored observations to improvements."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.objective import Objective, PairedResults
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Censored, Failure, Observation
from learnkit.problem.problem import Problem

Results = Mapping[Slot, Observation]
_ANY: Slot = ("", 0, 0)


@attrs.frozen(kw_only=True)
class Scoring:
    """The part of a problem that gives results their meaning. The first measure is the objective."""

    measures: tuple[Measure, ...]
    penalty: float | None
    repeats: int
    floor: float | None = None

    @classmethod
    def of(cls, problem: Problem) -> Self:
        measures = [
            Measure(name=problem.objective, maximize=bool(problem.maximize), normalization=str(problem.normalization))
        ]
        for name, limit in problem.constraints.items():
            how = limit.normalization or str(problem.normalization)
            measures.append(
                Measure(name=name, maximize=bool(limit.maximize), normalization=how, margin=float(limit.margin))
            )
        penalty, floor = (None if value is None else float(value) for value in (problem.penalty, problem.floor))
        return cls(measures=tuple(measures), penalty=penalty, repeats=int(problem.repeats), floor=floor)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "measures": tuple(Measure(**measure) for measure in data["measures"])})

    @property
    def margins(self) -> dict[str, float]:
        return {str(measure.name): measure.margin for measure in self.measures[1:]}

    def gains(
        self, rivals: Sequence[Results], baseline: Results, slots: Sequence[Slot]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Improvements by rival, case and measure, NaN where there is no number; and which cases the baseline has.

        A censored result counts at its bound, and a penalty stands in for the objective alone. The constraints then
        count as tied.
        """
        values = self.values([baseline, *rivals], slots)
        gains = np.empty_like(values[1:])
        for column, measure in enumerate(self.measures):
            gains[:, :, column] = measure.gains(values[1:, :, column], values[0, :, column])
        if len(self.measures) > 1:
            gains[np.isnan(gains) & ~np.isnan(gains[:, :, :1])] = 0.0
        return gains, ~np.isnan(values[0, :, 0])

    def can_score(self, observation: Observation) -> bool:
        """No ratio describes a negative result."""
        numbers = self.values([{_ANY: observation}], [_ANY] * self.repeats)[0, 0]
        return not any(number < 0 and one.is_ratio for number, one in zip(numbers, self.measures, strict=True))

    def paired(self, rival: Results, baseline: Results, slots: Sequence[Slot]) -> PairedResults:
        """The objective's results on those of the cases where both have a number."""
        values = self.values([rival, baseline], slots)[:, :, 0]
        return PairedResults(*values[:, ~np.isnan(values).any(axis=0)])

    def objective_gains(self, new: np.ndarray, old: np.ndarray) -> np.ndarray:
        return self.measures[0].gains(self._floored(new), self._floored(old))

    def by_subdomain(self, rivals: Sequence[Results], baseline: Results) -> dict[str, np.ndarray]:
        """`gains` on all the cases that the first rival shares with the baseline."""
        cases = sorted({slot[:2] for slot in rivals[0] if slot in baseline}, key=repr)
        gains = self.gains(rivals, baseline, [(*case, repeat) for case in cases for repeat in range(self.repeats)])[0]
        columns: dict[str, list[int]] = {}
        for column, (subdomain, _) in enumerate(cases):
            columns.setdefault(subdomain, []).append(column)
        return {subdomain: gains[:, indices] for subdomain, indices in columns.items()}

    def common(self, rival: Results, baseline: Results) -> dict[str, np.ndarray]:
        """By subdomain, the improvements on every case where both have a number."""
        found = self.by_subdomain([rival], baseline)
        return {subdomain: gains[0][~np.isnan(gains[0, :, 0])] for subdomain, gains in found.items()}

    def values(self, tables: Sequence[Results], slots: Sequence[Slot]) -> np.ndarray:
        """Results by table, case and measure, with a case's repetitions averaged."""
        found = [table.get(slot) for table in tables for slot in slots]
        shape = (len(tables), len(slots) // self.repeats, self.repeats, len(self.measures))
        try:
            values = np.array(found, dtype=float).reshape(shape)
        except (TypeError, ValueError):  # Some have failed, or are censored.
            values = np.array([self._numbers(one) for one in found], dtype=float).reshape(shape)
        values = values.mean(axis=2) if self.repeats > 1 else values[:, :, 0]
        if self.floor is not None:
            values[:, :, 0] = self._floored(values[:, :, 0])
        return values

    def _floored(self, results: np.ndarray) -> np.ndarray:
        return results if self.floor is None else np.maximum(results, self.floor)

    def _numbers(self, found: Observation | None) -> tuple[float | None, ...]:
        no_constraints = [None] * (len(self.measures) - 1)
        if found is None:
            return (None, *no_constraints)
        if isinstance(found, Failure):
            return (self.penalty, *no_constraints)
        if isinstance(found, Censored):
            return (found.bound, *no_constraints)
        return found if isinstance(found, tuple) else (found,)


def objective_of(problem: Problem) -> Objective:
    """An `evaluate` with a cut-off or a 0/1 loss gives its largest result as the attribute `worst_result`."""
    scoring, ceiling = Scoring.of(problem), getattr(problem.evaluate, "worst_result", None)
    if ceiling is not None and scoring.penalty is not None:
        ceiling = max(ceiling, scoring.penalty)
    return Objective(scoring.measures[0], floor=scoring.floor, ceiling=ceiling)
