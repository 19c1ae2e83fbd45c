"""The method for a unit cube of few axes: a model of the subdomains chooses the next generation.

Each generation runs on a few new cases, with more of them in the subdomains where the gate is most in doubt. Its
members are the best points of samples from the models (Thompson sampling), so that every result informs the choice.
The search ends early if the gate would make better use of the rest.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from threadpoolctl import ThreadpoolController

import learnkit as lk

from .odds import Odds
from .process import Observations, Processes

_BROOD = 7  # with the incumbent, eight: on four cases that fills 2, 4, 8, 16 or 32 workers evenly
_GENERATIONS = 32  # at two cases a subdomain; a larger budget buys more of both
_MOST_GENERATIONS = 200
_MOST_POINTS = 320
_ELITE = 8  # the best leaders, which stand for the finalist to come
_PROPOSALS = 200
_RECALLED = 150
_BOLDNESS = (2.0, 0.6)  # times the models' spread: they are too sure at first, and the last tests must check the best
_EVEN_SHARE = 0.3  # of the cases, spread evenly over the subdomains whatever the doubt
_HORIZONS = (1.0, 0.85, 0.7, 0.55)
_UNLIKELY, _LIKELY = 0.2, 0.65  # only between these chances of a pass is the gate worth more than searching on
_REGRET = 0.5  # standard errors by which the best point found is taken to fall short of the best there is
_SEARCH_RETURN = 0.1  # the gain is taken to grow as this power of the evaluations spent on searching


@attrs.frozen(kw_only=True)
class _Test:
    hypothesis: Any
    point: np.ndarray
    batch: int
    samples: list[np.ndarray] | None  # by output; None if it failed


def search(lab: lk.Lab) -> Iterator[list[Any]]:
    model, repeats = _Model(lab), lab.problem.repeats
    total = lab.remaining / repeats
    brood, generations = _plan(total / len(lab.subdomains))
    one_thread = functools.partial(ThreadpoolController().limit, limits=1, user_api="blas")
    model.recall()
    horizon = 1.0
    for generation in range(generations):
        affordable, progress = lab.remaining / repeats / (brood + 1), generation / generations / horizon
        if progress >= 1 or (generation and affordable < len(lab.subdomains)):
            break
        with one_thread():
            scattering = len(model.tests) < 2 * brood and generation < generations / 4
            boldness = float(np.interp(progress, (0, 1), _BOLDNESS))
            hypotheses = model.scatter(brood) if scattering else model.breed(brood, boldness)
        model.test(hypotheses, affordable / (generations - generation + 0.1), evenly=scattering)
        with one_thread():
            model.fit(relearn=generation % max(generations // 8, 1) == 1)
            horizon = model.horizon(total, (generation + 1) / generations)
            shortlist = model.shortlist(thorough=False)
        yield shortlist
    with one_thread():
        model.fit(relearn=True)
        model.odds = model.odds.given(lab.remaining / repeats)
        shortlist = model.shortlist(thorough=True)
    yield shortlist


def _plan(rows: float) -> tuple[int, int]:
    """The size of a generation and their number, when the budget buys so many rows of one case a subdomain."""
    brood = int(np.clip(math.sqrt(rows), min(3, max(rows - 1, 1)), _BROOD))
    most = max(rows / (brood + 1), 1)
    return brood, int(min(_GENERATIONS * math.sqrt(max(most / 2 / _GENERATIONS, 1)), most, _MOST_GENERATIONS))


class _Model:
    def __init__(self, lab: lk.Lab) -> None:
        self.lab = lab
        self.odds = Odds.of(lab)
        self.tests: list[_Test] = []
        self._categories = np.array(lab.space.categories)
        self._processes = Processes(lab.space.categories, len(self.odds.outputs))
        self._origin = lab.space.coordinates(lab.start)
        self._leaders: list[_Test] = []
        self._spreads = np.zeros(len(self.odds.outputs))
        self._stakes = np.zeros(len(self.odds.outputs))
        self._errors = np.zeros(len(self.odds.outputs))
        self._batch = 0

    def recall(self) -> None:
        """Take in earlier runs. Those that ran on the same cases were a batch."""
        batches: dict[tuple[Any, ...], tuple[list[Any], list[lk.Case]]] = {}
        for hypothesis, cases in self.lab.recall()[-_RECALLED:]:
            key = tuple((case.subdomain, case.id) for case in cases)
            batches.setdefault(key, ([], cases))[0].append(hypothesis)
        limit = 0.8 * self.lab.remaining  # the present incumbent may have to run on those cases
        for hypotheses, cases in reversed(batches.values()):
            if self.lab.remaining - len(cases) * self.lab.problem.repeats > limit:
                self._keep(hypotheses, self.lab.test(hypotheses, cases))
        if self.tests:
            self.fit(relearn=True)

    def test(self, hypotheses: list[Any], cases: float, *, evenly: bool) -> None:
        """Run a generation on about so many new cases. A subdomain that is not in doubt may get none."""
        lab, count = self.lab, self.odds.subdomains
        affordable = lab.remaining / lab.problem.repeats / (len(hypotheses) + 1)
        step = 4 if cases >= 4 else 1
        cases = max(int(min(step * round(cases / step), affordable)), count)
        shares = np.full(count, 1 / count) if evenly else self._attention()
        counts = np.diff(np.floor(lab.rng.random() + cases * np.cumsum([0, *shares]))).astype(int)
        chosen = [case for name, n in zip(lab.subdomains, counts.tolist(), strict=True) for case in lab.cases(n, name)]
        self._keep(hypotheses, lab.test(hypotheses, chosen))

    def _keep(self, hypotheses: list[Any], scores: lk.Scores) -> None:
        self._batch += 1
        for hypothesis in hypotheses:
            samples = None if scores.failed(hypothesis) else self.odds.samples(scores, hypothesis)
            point = self.lab.space.coordinates(hypothesis)
            self.tests.append(_Test(hypothesis=hypothesis, point=point, batch=self._batch, samples=samples))

    def fit(self, *, relearn: bool) -> None:
        if len(self.tests) > _MOST_POINTS and self._leaders:  # forget the points that are farthest from the best
            distances = self._processes.kernel.distances(_points(self.tests), self._leaders[0].point[None])[:, 0]
            self.tests = [self.tests[row] for row in np.sort(np.argsort(distances, kind="stable")[:_MOST_POINTS])]
        usable = [test for test in self.tests if test.samples is not None]
        if not usable:
            return
        self._processes.fit(self._observations(), steps=8 if relearn else 0)
        count = max(len(usable) // 4, _ELITE)
        # The models pass smoothly over a disaster. Among the leaders it would set the spreads.
        sound = [test for test, bad in zip(self.tests, self._processes.disasters, strict=False) if not bad]
        usable = [test for test in sound if test.samples is not None] or usable
        means, errors = self._processes.predict(_points(usable))
        for _ in range(2):  # the spreads that matter are those near the best, and who is best depends on them
            order = np.argsort(-self._merit(means - errors), kind="stable")[:count]
            self._spreads = _spreads([usable[row] for row in order], means[order])
        self._leaders = [usable[row] for row in order]
        self._errors = errors[order[:_ELITE]].mean(axis=0)
        self._stakes = self.odds.stakes(means[order[:_ELITE]].mean(axis=0), self._errors, self._spreads)

    def _observations(self) -> Observations:
        empty = [np.empty(0)] * len(self.odds.outputs)
        samples = [test.samples or empty for test in self.tests]
        counts = np.array([[len(sample) for sample in row] for row in samples], dtype=float)
        means = np.array([[sample.sum() for sample in row] for row in samples]) / np.maximum(counts, 1)
        failed = np.array([test.samples is None for test in self.tests])
        means[failed] = means.min(axis=0) - means.std(axis=0) - (0 if means.any() else 1)
        counts[failed] = counts.max(axis=0)
        points, batches = _points(self.tests), np.array([test.batch for test in self.tests])
        counts = np.maximum(counts, 1e-3)
        # The incumbent's improvement is zero by definition. It met each case once, where a whole brood did, hence 0.1.
        if self.lab.start is self.lab.incumbent:
            points, batches = np.vstack([points, self._origin]), np.append(batches, 0)
            means, counts = np.vstack([means, np.zeros(means.shape[1])]), np.vstack([counts, counts.sum(axis=0) * 0.1])
        return Observations(points=points, means=means, counts=counts, batches=batches, spreads=self._spreads)

    def _attention(self) -> np.ndarray:
        """Each subdomain's share of the cases: by its noise, and by how much an error there would cost."""
        count = self.odds.subdomains
        weights = (self._spreads * self._stakes).reshape(-1, count).max(axis=0)
        weights = weights / weights.sum() if weights.any() else np.full(count, 1 / count)
        return _EVEN_SHARE / count + (1 - _EVEN_SHARE) * weights

    def horizon(self, total: float, spent: float) -> float:
        """The share of the search's `total` to spend: more finds a better point, and the rest helps the gate."""
        if not self._leaders:
            return 1.0
        means, _ = self._processes.predict(_points(self._leaders[:_ELITE]))

        def chance(share: float) -> float:
            better = means + _REGRET * self._errors * (1 - math.sqrt(spent / share))
            odds = self.odds.given((1 - share) * total)
            return float(odds.chances(better, self._errors, self._spreads).prod(axis=1).max())

        chances = {share: chance(share) for share in _HORIZONS}
        if chances[1.0] > _LIKELY or max(chances.values()) < _UNLIKELY:
            return 1.0
        return max(_HORIZONS, key=lambda share: chances[share] * share**_SEARCH_RETURN)

    def scatter(self, count: int) -> list[Any]:
        """The first generations: half anywhere, half around the start."""
        space, rng = self.lab.space, self.lab.rng
        near = self._around(np.tile(self._origin, (count // 2, 1)), np.full((count // 2, 1), 0.2))
        children = [space.moved(self.lab.start, point) for point in near]
        for child in children:
            self.lab.derive(child, self.lab.start)
        return children + [space.sample(rng) for _ in range(count - len(children))]

    def breed(self, count: int, boldness: float) -> list[Any]:
        if not self._leaders:
            return self.scatter(count)
        points = self._proposals(boldness)
        draws = self._processes.draw(points, count, self.lab.rng, boldness)
        chosen: list[int] = []
        for merits in self._merit(draws):
            merits[chosen] = -np.inf
            chosen.append(int(merits.argmax()))
        return [self._child(points[row]) for row in chosen]

    def shortlist(self, *, thorough: bool) -> list[Any]:
        """The best of the leaders; if `thorough`, of all that was tested and of the models' own optimum."""
        if not self._leaders:
            return []
        tested = [test for test in self.tests if test.samples is not None] if thorough else self._leaders
        points = np.vstack([_points(tested), self._climb()]) if thorough else _points(tested)
        means, errors = self._processes.predict(points)
        means -= errors - self._errors  # a point that is less well known than the leaders pays for it
        rows = self.odds.finalists(means, self._errors, self._spreads)
        return [tested[row].hypothesis if row < len(tested) else self._child(points[row]) for row in rows]

    def _climb(self) -> np.ndarray:
        """Points of high expected gain by the models, found in ever smaller steps from the leaders."""
        points = _points(self._leaders)
        for scale in (0.1, 0.05, 0.05, 0.02, 0.01):
            means, errors = self._processes.predict(points)
            best = points[np.argsort(-self._merit(means - errors), kind="stable")[:10]]
            nearby = self._around(np.repeat(best, 20, axis=0), np.full((20 * len(best), 1), scale))
            points = np.vstack([best, self._snapped(nearby)])
        return points

    def _merit(self, means: np.ndarray) -> np.ndarray:
        return self.odds.merit(means, self._spreads, self._errors)

    def _proposals(self, boldness: float) -> np.ndarray:
        """Many points around the leaders at many scales, thinned by the models' optimism."""
        rng, leaders = self.lab.rng, _points(self._leaders)
        count = 4 * _PROPOSALS
        parents = leaders[(len(leaders) * rng.random(count) ** 2).astype(int)]
        scales = np.exp(rng.uniform(math.log(0.03), math.log(0.3), (count, 1)))
        points = np.vstack([self._around(parents, scales), rng.random((count // 8, len(self._origin)))])
        means, errors = self._processes.predict(points)
        hopes = self._merit(means + (1 + boldness) * errors)
        return self._snapped(points[np.argsort(-hopes, kind="stable")[:_PROPOSALS]])

    def _around(self, points: np.ndarray, scales: np.ndarray) -> np.ndarray:
        rng, lengths = self.lab.rng, self._processes.kernel.lengths
        stretch = np.sqrt(lengths / np.exp(np.log(lengths).mean()))
        moved = np.clip(points + scales * stretch * rng.standard_normal(points.shape), 0, 1)
        switched = np.where(rng.random(points.shape) < scales, rng.random(points.shape), points)
        return np.where(self._categories > 0, switched, moved)

    def _snapped(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that are members of the space, each once."""
        space = self.lab.space
        return np.unique([space.coordinates(space.moved(self.lab.start, point)) for point in points], axis=0)

    def _child(self, point: np.ndarray) -> Any:
        distances = self._processes.kernel.distances(point[None], _points(self._leaders))
        parent = self._leaders[int(distances.argmin())].hypothesis
        child = self.lab.space.moved(parent, point)
        self.lab.derive(child, parent)
        return child


def _points(tests: list[_Test]) -> np.ndarray:
    return np.array([test.point for test in tests])


def _spreads(tests: list[_Test], means: np.ndarray) -> np.ndarray:
    """For each output, the standard deviation of single cases around the models' means."""
    by_output = zip(*(test.samples or () for test in tests), strict=True)
    residuals = [
        np.concatenate([sample - mean for sample, mean in zip(samples, means[:, output], strict=True)])
        for output, samples in enumerate(by_output)
    ]
    return np.array([math.sqrt(float(np.mean(values**2))) if len(values) else 0.0 for values in residuals])
