"""The second kind of experiment: does better credit give a better policy?"""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count, check_number
from learnkit.credit.catalog import Entry
from learnkit.credit.laboratory import figures
from learnkit.credit.laboratory.entries import USUAL_METHODS, WORLDS, method_entries
from learnkit.credit.laboratory.experiment.charts import Sample, sweeps
from learnkit.credit.laboratory.experiment.lineup import line_up
from learnkit.credit.laboratory.experiment.policy_learning import stops_of, train
from learnkit.credit.laboratory.experiment.runner import Runner
from learnkit.credit.laboratory.figures import mean_and_interval, mean_point
from learnkit.display import Chart, Charts, Displayed, Items, Page, Section, Series, Table
from learnkit.errors import LearnkitError

_USUAL = [entry.name for entry in method_entries(USUAL_METHODS) if not entry.structural]


def run_learning(
    testbeds: Any = None,
    methods: Any = None,
    *,
    episodes: int = 300,
    step: float = 0.3,
    seeds: int = 5,
    seed: int = 0,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    workers: int = 1,
    executor: Any = None,
    journal: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> "LearningCurves":
    """Train one policy-gradient learner with the credit of each temporal method, and record its return.

    The policy is a softmax that starts uniform. After each episode it moves along the gradient that the method's
    `effects` give, and then the method learns the episode. `step` is the usual length of that move, in logits. The
    other arguments are those of `run_experiment`.
    """
    check_count("episodes", episodes)
    check_number("step", step, above=0)
    runner = Runner(seeds=seeds, seed=seed, workers=workers, executor=executor, journal=journal, progress=progress)
    lineup = line_up(WORLDS if testbeds is None else testbeds, _USUAL if methods is None else methods, sweep)
    if not (contests := [(bed, rivals) for bed, rivals in lineup.contests if not rivals[0].structural]):
        raise LearnkitError("Learning needs a temporal testbed and method, such as key-to-door and inferred.")
    games = [f"{bed.name} was left out: it has no policy." for bed, rivals in lineup.contests if rivals[0].structural]
    curves = runner.run(functools.partial(train, episodes=episodes, step=step), contests)
    return LearningCurves(
        stops=tuple(stops_of(episodes)),
        seeds=seeds,
        curves={bed: {method: np.array(runs) for method, runs in found.items()} for bed, found in curves.items()},
        contests=contests,
        swept=lineup.swept,
        notes=(*lineup.notes, *games),
    )


@attrs.frozen(kw_only=True, eq=False)
class LearningCurves(Displayed):
    """The return of one learner against episodes, under each method's credit.

    Attributes:
        stops: the number of episodes at each point of a curve. A point is the mean return since the one before.
        curves: by testbed and method, an array with a row for each seed and a column for each point.
        notes: what was left out, and why.
    """

    stops: tuple[int, ...]
    seeds: int
    curves: Mapping[str, Mapping[str, np.ndarray]] = attrs.field(repr=False)
    notes: tuple[str, ...]
    _contests: list[tuple[Entry, list[Entry]]] = attrs.field(repr=False)
    _swept: Mapping[str, tuple[Any, ...]] = attrs.field(repr=False)

    @property
    def returns(self) -> dict[str, dict[str, float]]:
        """The mean return over all the episodes of learning, by testbed and then by method."""
        return self._by_cell(lambda curves: float(np.mean(self._overall(curves))))

    def rows(self) -> list[dict[str, Any]]:
        """Tidy data: a row for each testbed, method, seed and point of the curve, with the settings."""
        return [
            {"testbed": bed.name, "method": method.name, "seed": seed, "episodes": stop, "return": earned}
            | {f"testbed_{setting}": value for setting, value in bed.settings.items()}
            | {f"method_{setting}": value for setting, value in method.settings.items()}
            for bed, methods in self._contests
            for method in methods
            for seed, curve in enumerate(self.curves[bed.name][method.name].tolist())
            for stop, earned in zip(self.stops, curve, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The experiment as JSON values. An interval is a 95% confidence interval, or null for one seed."""
        return {
            "returns": self.returns,
            "intervals": self._by_cell(lambda curves: mean_and_interval(self._overall(curves))[1]),
            "curves": self._by_cell(self._points),
            "episodes": self.stops[-1],
            "seeds": self.seeds,
            "notes": list(self.notes),
        }

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the curves and any sweeps as SVG files, and give their paths."""
        return figures.save([*self._curve_charts(), *self._sweep_charts()], folder)

    def to_page(self) -> Page:
        """The curves, and each method's mean and final return."""
        spread = f"± is a 95% confidence interval over {self.seeds} seeds." if self.seeds > 1 else "There is one seed."
        return Page(
            kind="Credit experiment",
            headline=f"Learning with each method's credit: the return in {self.stops[-1]:,} episodes. {spread}",
            blocks=[
                Section("Learning curves", Charts(self._curve_charts()), lead="Higher is better."),
                Section("Mean return", self._table(self._overall)),
                Section("Final return", self._table(lambda curves: curves[:, -1])),
                Section("Sweeps", Charts(self._sweep_charts()), lead="The mean return against each setting."),
                Items(self.notes, "Note: "),
            ],
        )

    def _table(self, measure: Callable[[np.ndarray], Any]) -> Table:
        """`measure` gives a number for each seed from a method's curves."""

        def cell(curves: np.ndarray) -> str:
            mean, interval = mean_and_interval(measure(curves))
            return f"{mean:.3f}" + (f"±{interval[1] - mean:.3f}" if interval else "")

        columns = list(self._by_cell(cell).values())
        return Table(
            ["method", *self.curves], [[method, *(cells[method] for cells in columns)] for method in columns[0]]
        )

    def _overall(self, curves: np.ndarray) -> list[float]:
        return np.average(curves, axis=1, weights=np.diff([0, *self.stops])).tolist()

    def _points(self, curves: np.ndarray) -> list[dict[str, Any]]:
        found = zip(self.stops, map(mean_and_interval, curves.T), strict=True)
        return [{"episodes": stop, "return": mean, "interval": interval} for stop, (mean, interval) in found]

    def _curve_charts(self) -> Iterator[Chart]:
        for testbed, found in self.curves.items():
            series = [Series(method, map(mean_point, self.stops, curves.T)) for method, curves in found.items()]
            yield Chart(title=testbed, across="episodes", up="return", series=series)

    def _sweep_charts(self) -> Iterator[Chart]:
        returns = self._by_cell(self._overall)
        samples = [
            Sample(testbed.name, testbed.settings, method.name, method.settings, returns[testbed.name][method.name])
            for testbed, methods in self._contests
            for method in methods
        ]
        return sweeps(samples, self._swept, "mean return", log_y=False)

    def _by_cell(self, read: Callable[[np.ndarray], Any]) -> dict[str, dict[str, Any]]:
        return {bed: {method: read(curves) for method, curves in found.items()} for bed, found in self.curves.items()}
