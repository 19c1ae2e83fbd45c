"""Bayesian optimization in a unit cube: a model of every result chooses the next generation.

Read on in `schedule` (how many points and cases), `acquisition` (which points) and `surrogate` (the model).
"""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

import learnkit as lk

from .. import covariance
from ..division import Division, note_exhausted
from ..forecast import Forecast
from ..importance import CREDIBLE, has_importance, note_importance
from ..racing import known_hypotheses
from ..standings import Judge
from .acquisition import Acquisition
from .process import FEW_AXES
from .schedule import Schedule
from .surrogate import OVERCONFIDENCE, Surrogate
from .trials import Trial

__all__ = ["search"]

_RECALLED = 150
_LEAST_FITS = 1.5  # With a smaller budget, a trial of covariance adaptation would take too much of it.
_LARGE_SHARE = 0.25  # A parameter with this share of a real gain is named, however unsure the model is.
_REVIEW = 4  # After every so many generations, the leader's results on so many cases may end the model's turn.


def search(lab: lk.Lab, *, hand_over: bool = False) -> Iterator[list[Any]]:
    """Search a boxed space, yielding the finalists so far after each generation. Every one of them has been run.

    With `hand_over`, covariance adaptation goes on from the leader as soon as that promises more than the model.
    With numbers alone and nothing to trade off, covariance adaptation is tried first, and the model takes in its tests.
    """
    division = Division(lab)
    tests: list[tuple[list[Any], list[lk.Case]]] = []
    is_plain = len(Forecast.of(lab).outputs) == 1 and not any(lab.space.categories)
    if hand_over and is_plain and len(known_hypotheses(lab)) == 1 and covariance.affords(lab, _LEAST_FITS):
        fit, leaders = covariance.trial(lab)
        if leaders:
            yield from covariance.search(lab, leaders, division, fit)
            return
        tests = fit.first_tests
    optimizer, finalists = _Optimizer(lab, division, hand_over), []
    try:
        for finalists in optimizer.generations(tests):
            yield [trial.hypothesis for trial in finalists]
    finally:  # The budget or the time may end the search at any test.
        if finalists and not optimizer.has_handed_over:
            optimizer.report(finalists)
    if optimizer.has_handed_over:
        yield from covariance.search(lab, [trial.hypothesis for trial in finalists], division)


class _Optimizer:
    def __init__(self, lab: lk.Lab, division: Division, hand_over: bool) -> None:
        self._lab, self._division, self._hand_over, self.has_handed_over = lab, division, hand_over, False
        self._surrogate = Surrogate(lab)
        self._acquisition = Acquisition(lab, self._surrogate)
        self._trials = self._surrogate.trials
        # Threads slow such small matrices down, and change the last digits. Evaluations keep theirs.
        self._one_thread = functools.partial(ThreadpoolController().limit, limits=1, user_api="blas")

    def generations(self, tests: list[tuple[list[Any], list[lk.Case]]]) -> Iterator[list[Trial]]:
        lab, surrogate, trials, acquisition = self._lab, self._surrogate, self._trials, self._acquisition
        self._recall()
        for test in tests:
            trials.run(*test)
        if tests:
            with self._one_thread():
                surrogate.fit()
        if lab.starts:
            trials.run(lab.starts, lab.cases(1))
        schedule = Schedule(lab)
        while not schedule.is_spent:
            if schedule.is_repeating:
                note_exhausted(lab)
                break
            with self._one_thread():
                size, cases = schedule.brood, schedule.next_cases()
                brood = acquisition.sample(size) if surrogate.leaders else acquisition.scatter(size)
            trials.run(brood, cases)
            if schedule.is_opening or not (finalists := self._learn()):
                continue
            yield finalists
            if self._hand_over and schedule.done % _REVIEW == 0 and self._is_outgrown(finalists[0]):
                self.has_handed_over = True
                return
        if surrogate.leaders and (finalists := self._finish(schedule)):
            yield finalists

    def report(self, finalists: list[Trial]) -> None:
        """Hand over what the model knows: estimates for the result's guess, and which parameters mattered."""
        lab, process = self._lab, self._surrogate.process
        with self._one_thread():
            means, errors = process.predict(np.array([trial.point for trial in finalists]))
            if has_importance(lab):
                gain = self._surrogate.forecast.gain
                self._note_importance(finalists[0].point, is_real=gain(means[0]) > CREDIBLE * gain(errors[0]))
        if process.varied[: len(lab.subdomains)].all():  # Otherwise ties so far would pass for a certain tie.
            for trial, *estimate in zip(finalists, means, OVERCONFIDENCE * errors, strict=True):
                lab.estimate(trial.hypothesis, *(dict(zip(lab.subdomains, one, strict=False)) for one in estimate))

    def _note_importance(self, point: np.ndarray, *, is_real: bool) -> None:
        """A real gain is owed to something: to each change that was not put back, or else to the large ones."""
        axes, effects, errors = self._acquisition.effects(point)
        names = list(self._lab.space.dimensions)
        share = 0.0 if len(names) > FEW_AXES else _LARGE_SHARE
        note_importance(self._lab, [names[axis] for axis in axes], effects, errors, share if is_real else 1.0)

    def _recall(self) -> None:
        """Take in earlier runs. Those that ran on the same cases were a batch."""
        lab = self._lab
        batches: dict[tuple[Any, ...], tuple[list[Any], list[lk.Case]]] = {}
        for hypothesis, cases in lab.recall()[-_RECALLED:]:
            key = tuple((case.subdomain, case.id) for case in cases)
            batches.setdefault(key, ([], cases))[0].append(hypothesis)
        limit = 0.8 * lab.remaining  # The present incumbent may have to run on those cases.
        for hypotheses, cases in reversed(batches.values()):
            if lab.remaining - len(cases) * lab.problem.repeats > limit:
                self._trials.run(hypotheses, cases)

    def _learn(self) -> list[Trial]:
        """Fit the model to the last generation, and name the finalists among the leaders."""
        with self._one_thread():
            self._surrogate.fit()
            if not self._surrogate.leaders:
                return []
            finalists = self._finalists(self._surrogate.leaders)
            self._division.settle(*self._surrogate.estimates(self._surrogate.elite), len(finalists) or 1)
            return finalists

    def _is_outgrown(self, leader: Trial) -> bool:
        """Whether covariance adaptation would make more of the remaining budget than the model.

        The model takes rugged costs for noise. So where the decision is near, the leader is tested on more cases.
        """
        lab, surrogate = self._lab, self._surrogate
        means, spreads, _ = surrogate.estimates(leader.point[None])
        if not covariance.pays(lab, surrogate.forecast, means[0], spreads[0] / 4):
            return False
        self._trials.run([leader.hypothesis], self._trials.latest_cases(_REVIEW))
        tested = Judge(lab).test([leader.hypothesis], self._trials.latest_cases(_REVIEW))
        return bool(tested) and covariance.pays(lab, surrogate.forecast, tested.means[0], tested.spreads[0])

    def _finish(self, schedule: Schedule) -> list[Trial]:
        """Run the model's own choice in every subdomain, and name the finalists among what has run."""
        lab, surrogate, trials = self._lab, self._surrogate, self._trials
        with self._one_thread():
            surrogate.fit(relearn=True)
            surrogate.forecast = Forecast.of(lab, lab.remaining)
            # Where subdomains conflict, the leaders stay near the incumbent, and the specialists are other trials.
            points = np.vstack([self._acquisition.climb(), trials.points[trials.sound()]])
            lean = [self._acquisition.put_back(points[row]) for row in surrogate.finalists(points)]
            chosen = [self._acquisition.child(point) for point in lean]
        count, rows = schedule.last_test(len(chosen))
        trials.run(chosen[:count], trials.latest_cases(rows))
        with self._one_thread():
            surrogate.fit()
            surrogate.forecast = Forecast.of(lab, lab.remaining)
            sound = [trials.kept[row] for row in np.flatnonzero(trials.sound())]
            return self._finalists([trial for trial in sound if trial.hypothesis in chosen] or sound)

    def _finalists(self, trials: list[Trial]) -> list[Trial]:
        return [trials[row] for row in self._surrogate.finalists(np.array([trial.point for trial in trials]))]
