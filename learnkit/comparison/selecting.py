"""Results that already exist, as a problem for `learn_selector`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from learnkit.comparison.features import FeatureSources
from learnkit.comparison.grid import Grid, ScoringOptions, build_grid
from learnkit.comparison.merging import MergedRuns
from learnkit.comparison.sources import read_sources
from learnkit.comparison.subdomains import Partition
from learnkit.errors import LearnkitError
from learnkit.formats.results import ReadOptions
from learnkit.phrases import counted
from learnkit.problem.problem import Problem

_ASLIB_FEATURES = "feature_values.arff"


@attrs.frozen
class Names:
    """The space of the hypotheses that the results name."""

    names: tuple[str, ...]

    def sample(self, rng: np.random.Generator) -> str:
        return self.names[rng.integers(len(self.names))]

    def mutate(self, hypothesis: str, rng: np.random.Generator) -> str:
        return self.sample(rng)


def results_problem(
    paths: Sequence[str | os.PathLike[str]], features: Sequence[str], reading: ReadOptions, scoring: ScoringOptions
) -> tuple[Problem, list[str]]:
    """The problem of choosing among the results' hypotheses, and notes on how the files were read.

    Without a baseline, the incumbent is the best single hypothesis. An ASlib folder brings its own features.
    """
    own = Path(paths[0], _ASLIB_FEATURES)
    if not features and not own.is_file():
        raise LearnkitError("Give the features of the cases with --features: a table by case, or names of columns.")
    sources = FeatureSources.of(list(features) or [own], reading.dialect)
    runs, names = read_sources(paths, attrs.evolve(reading, attributes=sources.columns), needs_baseline=False)
    merged = MergedRuns(runs, None)
    grid = build_grid(merged, Partition.of(None, None, ()).apply(merged), names, scoring)
    if grid.maximize.any() != grid.maximize.all():
        raise LearnkitError("More is better in some cases and less in others. Choose one measure with --measure.")
    table, notes = sources.for_grid(merged, grid)
    columns = {name: column.tolist() for name, column in table.columns.items()} if table else {}
    incumbent = _best_single(grid) if reading.baseline is None else 0
    if reading.baseline is None:
        notes.append(f"The incumbent is {names[incumbent]}, which is best on its own. Name another with --baseline.")
    usable = ~np.isnan(grid.values[incumbent])
    if not usable.all():
        count = counted(int((~usable).sum()), "case")
        notes.append(f"Left out {count} where the incumbent has no result: {grid.case_names(~usable)}.")
    results = dict(zip(names, grid.values.tolist(), strict=True))

    def case_id(case: int) -> str:
        return f"{grid.subdomains.names[grid.subdomains.codes[case]]}/{grid.cases.names[grid.cases.codes[case]]}"

    def features_of(case: int) -> dict[str, Any]:
        return {name: column[case] for name, column in columns.items()}

    problem = Problem(
        Names(tuple(names)),
        names[incumbent],
        {"all": np.flatnonzero(usable).tolist()},
        lambda name, case: results[name][case],
        maximize=bool(grid.maximize.all()),
        case_id=case_id,
        features=features_of,
    )
    return problem, [*grid.notes, *notes]


def _best_single(grid: Grid) -> int:
    """Of the hypotheses with the most results, that of the best total."""
    totals = np.nansum(grid.values, axis=1) * (-1 if grid.maximize.all() else 1)
    return int(np.lexsort([totals, np.isnan(grid.values).sum(axis=1)])[0])
