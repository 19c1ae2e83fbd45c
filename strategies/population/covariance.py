"""Searching a space with coordinates: covariance adaptation on common cases, with more effort under noise."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit import Case, Lab, Scores

from .cmaes import CMAES, usual_size
from .division import Division, note_exhausted
from .forecast import Forecast
from .importance import has_importance
from .pruning import put_back
from .quadratic import COSTS, Quadratic, rank_correlation
from .racing import best, final, opening
from .standings import Judge

STEP = 0.2  # A space's coordinates are scaled so that this is a bold first step.
_BOXED_GROWTH = 2.5  # Steps of half the box are the widest that are of use.
_RACE_SHARE = 0.02  # This share of a search chooses among its centres, since it may have passed its peak.
_AGREEMENT = 0.7  # Effort rises until two tests rank a generation with this correlation.
_SAME_CASES = 0.9  # Above this correlation, new cases are not worth the incumbent's runs on them.
_FEW_GENERATIONS = 12  # Fewer generations hardly move the numbers.
_NOISE_COST = 12  # A fit takes so many times as long again where single cases vary by as much as they gain.
_TRIAL_GENERATIONS = 2  # So many show whether the gain is clear of the noise.
_NORMAL_MAD = 1.48  # A normal standard deviation is so many median absolute deviations.
_PATIENCE = 8  # A fit ends after so many generations in a row that are flat, or have no new point.
_FLAT = 1e-4  # A generation is flat if its merits differ by less than this share of the gain.


def search(
    lab: Lab, known: Sequence[Any] = (), division: Division | None = None, fit: "Fit | None" = None
) -> Iterator[Any]:
    """Fit from the best that is `known`; whenever that converges, fit again with twice the points (IPOP-CMA-ES)."""
    judge, noise, division = Judge(lab), fit.noise if fit else Noise(), division or Division(lab)
    shortlist = list(known) or opening(judge)[:1]
    yield shortlist
    start, growth = shortlist[0], _BOXED_GROWTH if hasattr(lab.space, "categories") else 100.0
    axes, total = len(lab.space.coordinates(start)), lab.remaining
    singles = (axes + 2) * judge.row_cost * has_importance(lab)  # This puts each parameter back on one row.
    for_pruning = min(np.clip(total / 12, 1.4 * singles, 2.5 * singles), total / 6)
    while True:
        fit = fit or Fit(judge, start, np.full(axes, STEP), noise, growth)
        for centre in fit.run_out(for_pruning + _RACE_SHARE * lab.remaining, division):
            yield [centre, shortlist[0]]
        rivals = [*shortlist, *fit.finalists()]
        shortlist = best(judge, rivals, min(_RACE_SHARE * fit.spent, lab.remaining - for_pruning), noise.cases)[:2]
        yield shortlist
        if fit.spent < generation_cost(lab, start):
            note_exhausted(lab)
            break
        if lab.remaining - for_pruning < least_for_tuning(lab, start) / 2:
            break
        fit, noise.least_effort = None, 2 * noise.least_effort
        start = lab.space.sample(lab.rng)
    if for_pruning:
        yield [put_back(lab, shortlist[0], lab.remaining)]
    else:
        yield from final(judge, shortlist)


def trial(lab: Lab) -> tuple["Fit", list[Any]]:
    """Begin a fit in a boxed space. Returns it, with its leader if that shows that it `pays` to go on."""
    judge = Judge(lab)
    fit = Fit(judge, lab.start, np.full(len(lab.space.categories), STEP), Noise(), _BOXED_GROWTH)
    for _ in fit.run(lab.remaining, _TRIAL_GENERATIONS):
        pass
    fit.first_tests.append((fit.finalists()[::2], lab.cases(3)))
    tested = judge.test(*fit.first_tests[-1])
    is_clear = bool(tested) and pays(lab, judge.forecast, tested.means[0], tested.spreads[0])
    return fit, tested.hypotheses[:1] if is_clear else []


def affords(lab: Lab, fits: float = 1.0) -> bool:
    """Whether the budget buys so many fits without noise, each of a generation for every axis."""
    generations = fits * max(_FEW_GENERATIONS, len(lab.space.coordinates(lab.start)))
    return lab.remaining + lab.reserve / 2 > generations * generation_cost(lab, lab.start)


def pays(lab: Lab, forecast: Forecast, means: np.ndarray, spreads: np.ndarray) -> bool:
    """Whether the budget buys enough generations from a leader with these means and spreads of single cases.

    The generations that it takes grow with the square of the noise. The leader must also be clear of a loss in each
    output, since a fit finds it hard to reach the narrow region in which conflicting subdomains all gain.
    """
    slack = means + forecast.margins
    noise = float(np.max(spreads / np.maximum(slack, 1e-100)))
    return bool(slack.min() >= 0 and slack.any()) and affords(lab, 1 + _NOISE_COST * noise**2)


def least_for_tuning(lab: Lab, hypothesis: Any) -> int:
    """The evaluations below which tuning would hardly move the numbers."""
    return _FEW_GENERATIONS * generation_cost(lab, hypothesis)


def generation_cost(lab: Lab, hypothesis: Any) -> int:
    """The evaluations of the smallest generation, the incumbent's among them."""
    points = usual_size(len(lab.space.coordinates(hypothesis))) + 1
    return points * len(lab.subdomains) * lab.problem.repeats


def tune(lab: Lab, hypothesis: Any, evaluations: float) -> Any:
    """The hypothesis with better numbers, found in about so many evaluations."""
    steps = np.maximum(0.3 * np.abs(lab.space.coordinates(hypothesis)), 0.05)
    fit = Fit(Judge(lab), hypothesis, steps, Noise(), growth=4.0)
    for _ in fit.run(evaluations):
        pass
    return fit.result()


@attrs.define
class Noise:
    """How far one test can be trusted, and the effort that follows: first more points, then more cases for each.

    Attributes:
        agreement: the rank correlation between two tests of one generation on different cases.
        effort: the evaluations of a generation, as a multiple of the usual size on one case of each subdomain.
        least_effort: the effort without noise, as far as the budget allows.
    """

    agreement: float = _AGREEMENT
    effort: float = 1.0
    least_effort: float = 1.7

    @property
    def cases(self) -> int:
        """How many cases from each subdomain a point is tested on."""
        return max(round(self.effort / (2 * self.least_effort)), 1)

    @property
    def trust(self) -> float:
        return min(max(self.agreement + 0.2, 0.3), 1.0)

    def size(self, dimensions: int, rows: float) -> int:
        """How many points to test, an even number, in a fit that can make so many tests of one row in all."""
        usual = usual_size(dimensions)
        least = min(self.least_effort, max(rows / _FEW_GENERATIONS / usual, 1.0))
        # Where noise hides the ranking, a few sure generations get further than many doubtful ones.
        most = rows / (self.trust * _enough_generations(dimensions)) / usual
        self.effort = max(least, min(self.effort, most))
        return 2 * round(usual * self.effort / self.cases / 2)

    def observe(self, first: np.ndarray, second: np.ndarray) -> None:
        if first.min() < first.max() or second.min() < second.max():
            agreement = rank_correlation(first, second)
            self.agreement += 0.5 * (agreement - self.agreement)
            self.effort *= math.exp(2 * (_AGREEMENT - agreement))


class Fit:
    """Tuning the numbers in one hypothesis, from first `steps` along each coordinate."""

    def __init__(self, judge: Judge, start: Any, steps: np.ndarray, noise: Noise, growth: float = 1.5) -> None:
        self._judge, self._lab, self._start, self.noise = judge, judge.lab, start, noise
        space = self._lab.space
        self._categories = getattr(space, "categories", None)
        gaps = None if self._categories is None else _gaps(space, start)
        self._cmaes = CMAES(space.coordinates(start), steps, growth, self._categories, gaps)
        self._quadratic = Quadratic(self._cmaes)
        self._centres: list[np.ndarray] = []
        self._rows: list[list[Case]] = []
        self.first_tests: list[tuple[list[Any], list[Case]]] = []
        self._level: np.ndarray | None = None
        self._best, self._flat, self._idle, self.spent = start, 0, 0, 0

    @property
    def converged(self) -> bool:
        return max(self._flat, self._idle) >= _PATIENCE or self._cmaes.converged

    def run(self, budget: float, generations: float = math.inf) -> Iterator[Any]:
        """Yield a hypothesis that has run, now and then, until the fit converges or one of the limits is near."""
        lab, noise, row_cost = self._lab, self.noise, self._judge.row_cost
        end, rows = lab.remaining - budget, (self.spent + budget) / row_cost
        axes = len(self._cmaes.centre)
        while True:
            generation, before = len(self._centres), lab.remaining
            size = noise.size(axes, rows)
            # The noise is measured ever more seldom, and only where there is room for more effort.
            is_long = rows > _enough_generations(axes) * usual_size(axes)
            twice = is_long and generation > 0 and math.sqrt(generation).is_integer()
            cost = (size + 1) * noise.cases * row_cost
            leader = self._generation(size, twice and lab.remaining - end > 4 * cost, is_long)
            self.spent += max(before - lab.remaining, 0)
            self._idle = self._idle + 1 if lab.remaining >= before else 0  # Known results cost nothing.
            if leader is not None:
                yield leader
            unaffordable = self.spent + cost > rows * row_cost or lab.remaining < cost + max(end, 0)
            if self.converged or unaffordable or len(self._centres) >= generations:
                return

    def run_out(self, kept: float, division: Division, generations: float = math.inf) -> Iterator[Any]:
        """Run until only `kept` evaluations are left, and then on what the gate will not need for the centre."""
        lab, judge = self._lab, self._judge
        yield from self.run(lab.remaining - max(kept, 4 * judge.row_cost), generations)
        count = int(max(self.spent / judge.row_cost / 200, 4))
        if lab.remaining < count * judge.row_cost:
            return
        rows = self._rows[-count:]
        rows += [lab.cases(1) for _ in range(min(count - len(rows), lab.remaining // judge.row_cost - count))]
        if centre := judge.test(self.finalists()[1:2], [case for row in rows for case in row]):
            yield centre.hypotheses[0]
            division.settle(centre.means, centre.spreads, centre.errors)
        affordable = lab.remaining - kept > generation_cost(lab, self._start)
        if affordable and not self.converged and len(self._centres) < generations:
            yield from self.run(lab.remaining - kept, generations)

    def result(self) -> Any:
        """The last centre, once it has run."""
        return best(self._judge, self.finalists()[:1], 0)[0]

    def finalists(self) -> list[Any]:
        """The last centre; the centre averaged over the latest generations, which cancels noise; and the best point."""
        count = len(self._centres)
        return [self._averaged(count - 1, count), self._averaged(count - count // 4 - 1, count), self._best]

    def _generation(self, size: int, twice: bool, is_long: bool) -> Any | None:
        """Test a generation, and learn from it. Returns a leader that has run, if there is a new one."""
        lab, noise, count = self._lab, self.noise, self.noise.cases
        points = self._cmaes.ask(size, lab.rng)
        field = [lab.space.moved(self._start, point) for point in points]
        if noise.agreement < _SAME_CASES or len(self._rows) < count:
            self._rows += [lab.cases(1) for _ in range(count)]
        tests = [(field, [case for row in self._rows[-count:] for case in row])]
        centre = lab.space.moved(self._start, self._cmaes.centre) if twice else None
        if twice:
            tests.append(([*field, centre], lab.cases(count)))
        scores = lab.test_each(tests)
        if len(self._centres) < _TRIAL_GENERATIONS:
            self.first_tests += tests
        merits = [self._merits(each, field) for each in scores]
        if twice:
            noise.observe(*merits)
        merit = np.mean(merits, axis=0)
        self._cmaes.tell(merit, noise.trust, unbiased=is_long and noise.agreement < _SAME_CASES)
        with np.errstate(all="ignore"):
            self._quadratic.advance(points, COSTS[lab.problem.normalization](merits[0]), lab.rng)
            self._flat = 0 if np.ptp(merit) > _FLAT * abs(merit.max()) else self._flat + 1
        self._centres.append(self._cmaes.centre)
        parent, self._best = self._best, field[int(merit.argmax())]
        lab.derive(self._best, parent)
        if twice and not scores[1].failed(centre):
            return centre
        return self._best if len(self._centres) == 1 else None

    def _merits(self, scores: Scores, points: list[Any]) -> np.ndarray:
        """Merits, with each subdomain judged against its level in the recent generations.

        On a few noisy cases, some subdomain always seems to fall short. Taken at its word, it would decide the whole
        ranking, and drive the search back toward the incumbent, which never does.
        """
        standings, merits = self._judge.read(scores, points), np.full(len(points), -math.inf)
        means, trust, margins = standings.means, self.noise.trust, self._judge.forecast.margins
        if not standings or (standings.censored.all() and not np.ptp(means, axis=0).any()):
            return merits  # All failed or met the same caps, which is no plateau: the steps are too long.
        sound, gains = [not scores.failed(point) for point in points], self._judge.forecast.gain(means)
        if len(margins) == 1:  # With nothing to trade off, the merit only follows the gain.
            merits[sound] = gains
            return merits
        typical = np.median(means, axis=0)
        self._level = typical if self._level is None else self._level + trust**2 * (typical - self._level)
        scatter = np.broadcast_to(_NORMAL_MAD * np.median(np.abs(means - self._level), axis=0), means.shape)
        estimates = self._level + trust * (means - typical)
        merits[sound] = self._judge.forecast.merit(estimates, scatter * math.sqrt(self.noise.cases), trust * scatter)
        return merits

    def _averaged(self, first: int, end: int) -> Any:
        centres = np.array(self._centres[first:end])
        centre = centres.mean(axis=0)
        if self._categories is not None:
            centre = np.where(np.array(self._categories) > 0, centres[-1], centre)
        hypothesis = self._lab.space.moved(self._start, centre)
        self._lab.derive(hypothesis, self._best)
        return hypothesis


def _enough_generations(dimensions: int) -> int:
    """A fit with fewer generations has no effort to spare against noise."""
    return 40 + 4 * dimensions


def _gaps(space: Any, start: Any) -> np.ndarray:
    """The distance from the start to the next value on each axis of a boxed space; 0 if it is too small to matter."""
    centre = space.coordinates(start)
    inward, gaps = np.where(centre < 0.5, 1, -1), np.zeros(len(centre))
    for step in 0.51 / 2 ** np.arange(14):
        moved = np.abs(space.coordinates(space.moved(start, centre + step * inward)) - centre)
        gaps = np.where(moved > 0, moved, gaps)
    return np.where(moved > 0, 0.0, gaps)
