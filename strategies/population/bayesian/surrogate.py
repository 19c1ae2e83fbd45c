"""The model as the search uses it: fitted to the trials, with the leaders among them."""

import numpy as np

import learnkit as lk

from ..forecast import Forecast
from .process import FEW_AXES, GaussianProcess
from .trials import Trial, Trials

OVERCONFIDENCE = 1.5  # The finalists' true errors are about this many times the model's, which chose them.
_MOST_TRIALS = 300  # A fit takes time as the cube of their number.
_ELITE = 8  # The best leaders stand for the finalist to come.
_STEPS, _SPARSE_STEPS = 5, 12  # Of the hyperparameters' optimizer, which goes on from where it last stopped.
_RELEARN = 1.5  # The hyperparameters move again whenever the number of fits has grown by this factor.


class Surrogate:
    """Predicts the improvements at any point, and their merit.

    Attributes:
        leaders: the best quarter of the trials, best first; none before the first fit.
        errors: the standard errors that are typical of the best leaders, by output.
    """

    def __init__(self, lab: lk.Lab) -> None:
        self.forecast = Forecast.of(lab)
        self.trials = Trials(lab, self.forecast)
        origin = lab.space.coordinates(lab.start) if lab.start is lab.incumbent else None
        subdomains, outputs = len(lab.subdomains), len(self.forecast.outputs)
        self.process = GaussianProcess(lab.space.categories, origin, subdomains, outputs // subdomains)
        self.leaders: list[Trial] = []
        self.errors = np.zeros(outputs)
        self._fits, self._relearn_at = 0, 0.0
        self._origin = origin

    @property
    def elite(self) -> np.ndarray:
        """The points of the best leaders."""
        return np.array([trial.point for trial in self.leaders[:_ELITE]])

    def fit(self, *, relearn: bool = False) -> None:
        """Take in the trials so far. The hyperparameters move now and then, and with `relearn`."""
        trials, process = self.trials, self.process
        if len(trials.kept) > _MOST_TRIALS and self.leaders:  # Those farthest from the best are forgotten.
            distances = process.kernel.distances(trials.points, self.elite[:1])[:, 0]
            trials.kept = [trials.kept[row] for row in np.sort(np.argsort(distances, kind="stable")[:_MOST_TRIALS])]
        points, sound = trials.points, np.flatnonzero(trials.sound())
        if not sound.size:
            self.leaders = []
            return
        fill_in = bool(self.leaders) and any(trial.censored for trial in trials.kept)
        seen = trials.observations(*((process.means(points), process.spreads(points)) if fill_in else (None, None)))
        self._fits += 1
        if relearn := relearn or self._fits >= self._relearn_at:
            self._relearn_at = _RELEARN * (self._fits + 1)
        steps = _STEPS if points.shape[1] <= FEW_AXES else _SPARSE_STEPS
        process.fit(seen, steps if relearn else 0)
        means, spreads, errors = self.estimates(points[sound])
        order = np.argsort(-self.forecast.merit(means, spreads, errors), kind="stable")[: max(len(sound) // 4, _ELITE)]
        self.leaders = [trials.kept[row] for row in sound[order]]
        self.errors = errors[order[:_ELITE]].mean(axis=0)

    def merit(self, points: np.ndarray, means: np.ndarray) -> np.ndarray:
        """That of these points if they had these means, and were known as well as the leaders are."""
        return self.forecast.merit(means, self.process.spreads(points), self.errors)

    def estimates(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The means, spreads and errors at these points, as `Forecast` takes them."""
        means, errors = self.process.predict(points)
        return means, self.process.spreads(points), errors

    def finalists(self, points: np.ndarray) -> list[int]:
        """The rows of these points to send to the gate, best first. The incumbent is not among them."""
        rows = [row for row, point in enumerate(points) if self._origin is None or (point != self._origin).any()]
        return [rows[row] for row in self.forecast.finalists(*self.estimates(points[rows]))] if rows else []
