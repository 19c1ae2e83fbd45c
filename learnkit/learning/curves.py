"""Comparing strategies over seeds, by the gain that each has reached after so many evaluations."""

import bisect
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count
from learnkit.display import Chart, Displayed, Page, Paragraph, Section, Series, Table, Units
from learnkit.engine import loop
from learnkit.engine.search import registry
from learnkit.engine.search.step import spare_lab
from learnkit.engine.session.opening import Session
from learnkit.engine.session.settings import Settings
from learnkit.errors import LearnkitError
from learnkit.evaluation.statistics import margin_of_error
from learnkit.events import Event, NewLeader
from learnkit.learning.calls import learning_session
from learnkit.learning.result import result_of
from learnkit.problem.problem import Problem, check_is_problem

_POINTS = 8


@attrs.frozen(eq=False)
class LearningCurves(Displayed):
    """What `learning_curves` found. Print it, show it in a notebook, or give it to `learnkit.report.write_page`.

    Attributes:
        evaluations: the points at which the searches were measured.
        gains: for each strategy, the gain by seed and point. It is 0 while there is no choice, or one that fails.
        accepted: for each strategy, whether the gate accepted its finalist, by seed.
        units: how to read the gains.
    """

    evaluations: tuple[int, ...]
    gains: Mapping[str, np.ndarray]
    accepted: Mapping[str, tuple[bool, ...]]
    units: Units = attrs.field(factory=Units)

    def to_page(self) -> Page:
        """The final gains, and the curves as a chart and as a table."""
        units = self.units
        means = {name: gains.mean(axis=0).tolist() for name, gains in self.gains.items()}
        series, rows = [], [[f"{evaluations:,}"] for evaluations in self.evaluations]
        for name, curve in means.items():
            series.append(Series(name, [(0, 0), *zip(self.evaluations, map(units.number, curve), strict=True)]))
            for row, gain in zip(rows, curve, strict=True):
                row.append(units.signed(gain))
        curves = [Chart(across="evaluations", up=units.axis, series=series), Table(["evaluations", *means], rows, ">")]
        lead = "The mean improvement of each search's first choice on cases that no search saw, averaged over seeds."
        best = max(means, key=lambda name: means[name][-1])
        return Page(
            kind="Learning curves",
            headline=f"The highest final gain: {best}, with {units.change(means[best][-1])} than the incumbent.",
            blocks=[
                self._summary(),
                Paragraph("In brackets are 95% intervals over seeds. One that includes zero shows no difference."),
                Section("Gain against evaluations", curves, lead=lead),
            ],
        )

    def _summary(self) -> Table:
        """Runs with one seed share their cases, so differences are paired."""
        (first, baseline), rows = next(iter(self.gains.items())), []
        for name, gains in self.gains.items():
            difference = "" if name == first else self._interval(gains[:, -1] - baseline[:, -1])
            rows.append([name, self._interval(gains[:, -1]), difference, f"{sum(self.accepted[name])} of {len(gains)}"])
        return Table(["strategy", "final gain", f"against {first}", "accepted"], rows)

    def _interval(self, sample: np.ndarray) -> str:
        mean, signed = float(sample.mean()), self.units.signed
        if len(sample) < 2:
            return signed(mean)
        margin = margin_of_error(sample, 0.025)
        return f"{signed(mean)} ({signed(mean - margin)} to {signed(mean + margin)})"


def learning_curves(
    problem: Problem,
    strategies: Mapping[str, Any],
    *,
    budget: int,
    seeds: int | Iterable[int] = 5,
    cases: int = 50,
    **settings: Any,
) -> LearningCurves:
    """Run each strategy on each seed, and measure how its gain grows with its evaluations.

    The figures come from confirmation cases, so choose a strategy on a problem whose verdict you do not need.

    Args:
        problem: what the strategies are to improve.
        strategies: by the names to show. Each is a strategy or its name, as for `learn`; the first is the baseline.
        budget: of each run, its gate included. Measuring takes up to nine times `cases` more in each subdomain.
        seeds: how many, or which.
        cases: how many unseen cases of each subdomain measure a gain.
        settings: further keywords of `learn`, except `journal`, `callback`, `rounds` and `seed`.

    Returns:
        A `LearningCurves`, which prints as tables and draws as a page.
    """
    check_is_problem(problem)
    check_count("budget", budget)
    check_count("cases", cases)
    if not isinstance(seeds, Iterable):
        check_count("seeds", seeds)
        seeds = range(seeds)
    if not isinstance(strategies, Mapping) or not strategies or not (seeds := list(seeds)) or not problem.evaluate:
        raise LearnkitError(
            "learning_curves needs seeds, an evaluate, and strategies by name: {'plain': 'population'}."
        )
    chosen = Settings.of("learning_curves", settings, without=("journal", "callback", "rounds", "seed"))
    resolved = {str(name): registry.resolve(strategy) for name, strategy in strategies.items()}
    points = tuple(budget * point // _POINTS for point in range(1, _POINTS + 1))
    runs = {
        name: [_curve(problem, strategy, attrs.evolve(chosen, budget=budget, seed=s), points, cases) for s in seeds]
        for name, strategy in resolved.items()
    }
    gains = {name: np.array([curve for curve, _ in found]) for name, found in runs.items()}
    accepted = {name: tuple(won for _, won in found) for name, found in runs.items()}
    units = Units(str(problem.normalization), bool(problem.maximize), problem.objective)
    return LearningCurves(points, gains, accepted, units)


def _curve(
    problem: Problem, strategy: Any, settings: Settings, points: tuple[int, ...], cases: int
) -> tuple[list[float], bool]:
    """One run's gain at each point, and whether it ended in an acceptance."""
    times, leaders = [0], [problem.incumbent]

    def follow(event: Event) -> None:
        if isinstance(event, NewLeader):
            times.append(event.evaluations)
            leaders.append(event.hypothesis)

    with learning_session(problem, strategy, attrs.evolve(settings, callback=follow)) as session:
        loop.learn(session, strategy)
        chosen = [leaders[bisect.bisect_right(times, point) - 1] for point in points]
        return _unseen_gains(session, chosen, cases), result_of(session).accepted


def _unseen_gains(session: Session, hypotheses: list[Any], count: int) -> list[float]:
    pools = session.pools
    lab = spare_lab(session.problem, session.settings.gate, session.settings.seed, pools, 2**62)
    cases = [pool.case(id_) for pool in pools.values() for id_ in itertools.islice(pool.ids("confirmation"), count)]
    scores = lab.test(hypotheses, cases)
    return [0.0 if scores.failed(one) else scores.mean(one) for one in hypotheses]
