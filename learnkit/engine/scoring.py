"""From stored measurements to improvements."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from learnkit.engine.cases import Slot
from learnkit.engine.evaluator import Failure, Measurement
from learnkit.engine.problem import Problem
from learnkit.evaluation.normalization import normalize

Results = Mapping[Slot, Measurement]


@attrs.frozen(kw_only=True)
class Measure:
    name: str | None
    maximize: bool
    normalization: str
    margin: float = 0.0


@attrs.frozen(kw_only=True)
class Scoring:
    """The part of a problem that gives results their meaning. The first measure is the objective."""

    measures: tuple[Measure, ...]
    penalty: float | None
    repeats: int

    @classmethod
    def of(cls, problem: Problem) -> Self:
        measures = [
            Measure(name=problem.objective, maximize=bool(problem.maximize), normalization=problem.normalization)
        ]
        for name, limit in problem.constraints.items():
            how = limit.normalization or problem.normalization
            measures.append(
                Measure(name=name, maximize=bool(limit.maximize), normalization=how, margin=float(limit.margin))
            )
        penalty = None if problem.penalty is None else float(problem.penalty)
        return cls(measures=tuple(measures), penalty=penalty, repeats=int(problem.repeats))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        measures = tuple(Measure(**measure) for measure in data["measures"])
        return cls(measures=measures, penalty=data["penalty"], repeats=data["repeats"])

    @property
    def margins(self) -> dict[str, float]:
        return {str(measure.name): measure.margin for measure in self.measures[1:]}

    def gains(
        self, rivals: Sequence[Results], baseline: Results, slots: Sequence[Slot]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Improvements by rival, case and measure, NaN where there is no number; and which cases the baseline has."""
        values = self._values([baseline, *rivals], slots)
        gains = np.empty_like(values[1:])
        for column, measure in enumerate(self.measures):
            new, old = values[1:, :, column], values[0, :, column]
            gains[:, :, column] = normalize(new, old, measure.normalization, measure.maximize)
        if self.penalty is not None:  # it stands in for the objective; the constraints count as tied
            gains[:, :, 1:] = np.nan_to_num(gains[:, :, 1:])
        return gains, ~np.isnan(values[0, :, 0])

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

    def _values(self, tables: Sequence[Results], slots: Sequence[Slot]) -> np.ndarray:
        found = [table.get(slot) for table in tables for slot in slots]
        shape = (len(tables), len(slots) // self.repeats, self.repeats, len(self.measures))
        try:
            values = np.array(found, dtype=float).reshape(shape)
        except (TypeError, ValueError):  # some are failures
            values = np.array([self._numbers(one) for one in found], dtype=float).reshape(shape)
        return values.mean(axis=2) if self.repeats > 1 else values[:, :, 0]

    def _numbers(self, measurement: Measurement | None) -> tuple[float | None, ...]:
        if measurement is None or isinstance(measurement, Failure):
            return (None if measurement is None else self.penalty, *[None] * (len(self.measures) - 1))
        return measurement if isinstance(measurement, tuple) else (measurement,)
