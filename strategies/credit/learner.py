"""The rule that is being learned: how it explores, and how it changes with what the runs show."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag

import learnkit as lk
from learnkit.spaces import DecisionTrace, ExploringRule

from . import evidence
from .geometry import LEEWAY
from .kind import Kind
from .runs import Group
from .sample import Sample
from .temporal import TemporalCredit

# Sizes of perturbations and steps are shares of the rule's own length.
_PERTURBATIONS = (0.6, 0.3)  # at the start of the search, and at its end
_CONFIRMED_SHARE = 1 / 3  # of that size, where the credit is confirmed
_LONGEST_STEP = 1.0
_USUAL_STEP = 0.6  # This shrinks with the root of the round's number. Only a step that is sure may be longer.
_LEAST_STEP = 0.3  # Of the usual one. The curvature is measured roughly, and must not stall the search.
_STEP_A_DEVIATION = 0.5
_TEMPERATURE = 0.6  # in typical leads, where a case has one pair of runs. More runs need less noise each.
_COOLING = 15  # After so many rounds the temperature falls, since the best rule under noise is not the best without.
_CONFIRMED, _REFUTED = 2.0, -4.0  # The support of the results for the temporal credit, in log likelihood.
# The log odds against compounds fall where the plain terms gain less than expected. The results alone say little about
# so many terms, and trying them costs little where nothing else has worked.
_DOUBT, _DOUBT_A_STANDARD_ERROR = 2.0, 3.0
_EXPECTED_GAIN = 2.0  # standard errors, by half of the budget
_SHORTENING = 2.0  # Exploring is made milder until its runs are at most so many times shorter than the rule's own.
_ADAPTATION, _LEAST_BOLDNESS = 0.2, 0.1
_FORGETTING = 1.5  # A round's weight is this power of how far into the search, so far, it came.
_OUTLIER = 2.5  # A case whose results spread more than this many times the usual counts for less.


class Learner:
    """What is remembered from round to round. It holds sums and a few decisions, never a trace.

    Attributes:
        kinds: the rule for each kind of decision.
        worths: for each kind, the improvement that a unit of each term is worth if it is gained at every decision.
        trust: the weight of the temporal credit in the last step, from 0 to 1.
    """

    def __init__(self, lab: lk.Lab, kinds: list[Kind], temporal: TemporalCredit, recorded: int) -> None:
        self._lab, self.kinds, self.temporal, self._recorded = lab, kinds, temporal, recorded
        terms = sum(len(kind.weights) for kind in kinds)
        self._results = evidence.Regression(lab.subdomains, terms)
        self._credits = evidence.Regression(lab.subdomains, terms)
        self.worths = [np.zeros(len(kind.weights)) for kind in kinds]
        self.trust = self._support = 0.0
        self._former_weights: list[np.ndarray] | None = None
        self._spreads: deque[float] = deque(maxlen=30)
        self._boldness = 1.0
        self._caution, self._doubt, self._progress, self._rounds = 1.0, _DOUBT, 0.0, 0

    @property
    def noise(self) -> float:
        """The usual spread of the results among the runs of one case."""
        return float(np.median(self._spreads)) if self._spreads else 0.0

    def short_rule(self) -> Any:
        return self._lab.space.joined(kind.short_rule() for kind in self.kinds)

    def survey(self, emphasis: Mapping[str, float], progress: float, significance: float) -> None:
        """Begin a round, when the share `progress` of the budget is spent. See `Steering.significance`."""
        self._progress = progress
        shortfall = min(_EXPECTED_GAIN * 2 * progress, _EXPECTED_GAIN) - max(significance, 0)
        self._doubt = _DOUBT - _DOUBT_A_STANDARD_ERROR * max(shortfall, 0)
        for kind in self.kinds:
            kind.survey(emphasis)

    def explorers(self, pairs: int) -> list[ExploringRule]:
        """The rules for one case: the rule itself, and then pairs of opposite perturbations."""
        rng = self._lab.rng
        temperature = self._boldness * _TEMPERATURE * math.sqrt(_COOLING / max(self._rounds, _COOLING) / pairs)
        if not self.temporal.has_feedback or self._support < _REFUTED:
            temperature = 0.0
        size = self._boldness * np.interp(self._progress, (0, 1), _PERTURBATIONS) / math.sqrt(len(self.kinds))
        if self._support > _CONFIRMED:  # The credit then teaches most, and large perturbations only spoil the runs.
            size *= _CONFIRMED_SHARE
        by_kind = [size * kind.geometry.perturbations(pairs, rng) for kind in self.kinds]
        rule = self._rule_of([kind.weights for kind in self.kinds])

        def exploring(changes: Sequence[Any], temperature: float) -> ExploringRule:
            return ExploringRule(
                rule=rule,
                perturbation=self._rule_of(changes),
                temperature=temperature,
                leeway=LEEWAY,
                recorded=self._recorded,
                label=int(rng.integers(2**53)),
            )

        # The rule's own run is a direct test, unless runs are too few to spare one from the temporal credit.
        rules = [exploring([0.0] * len(self.kinds), temperature if pairs == 1 else 0.0)]
        for changes in zip(*by_kind, strict=True):
            rules += [exploring(changes, temperature), exploring([-change for change in changes], temperature)]
        return rules

    def learn(self, groups: Sequence[Group], emphasis: Mapping[str, float]) -> None:
        """Assign credit for a round's runs, and take a step."""
        for regression in (self._results, self._credits):
            regression.fade((self._rounds / (self._rounds + 1)) ** _FORGETTING)
        self._rounds += 1
        for group in groups:
            if len(group.runs) > 1:
                self._add(group)
        self._former_weights = [kind.weights for kind in self.kinds]
        self._step(emphasis)
        self._caution = min(2 * self._caution, 1.0)

    def take_back(self) -> bool:
        """Undo the last step, and make the next one shorter. Returns whether there was one to undo."""
        if self._former_weights is None:
            return False
        for kind, weights in zip(self.kinds, self._former_weights, strict=True):
            kind.weights = weights
        self._former_weights, self._caution = None, self._caution / 4
        return True

    def _rule_of(self, weights: Sequence[Any]) -> Any:
        pairs = zip(self.kinds, weights, strict=True)
        return self._lab.space.joined(kind.terms.rule(own, rounded=False) for kind, own in pairs)

    def _add(self, group: Group) -> None:
        runs, gains = [run for run in group.runs if len(run.trace.numbers)], group.gains
        for run in runs:
            for kind, own in zip(self.kinds, run.trace.kinds, strict=True):
                kind.see(group.subdomain, Sample(own.options, own.counts))
            self.temporal.has_feedback |= run.trace.has_feedback

        self._adapt_boldness(group)
        if spread := float(gains.std()):
            self._spreads.append(spread)
        weight = min(1.0, _OUTLIER * self.noise / spread) if spread else 1.0
        departures = np.array([self._mean_departure(run.trace) for run in group.runs])
        departures -= departures.mean(axis=0)
        self._results.add(group.subdomain, weight * departures, weight * (gains - gains.mean()), len(gains) - 1)

        drawn = [run for run in runs if any(own.chances.any() for own in run.trace.kinds)]
        if len(drawn) > 1 and (rows := self.temporal.rows(group.subdomain, drawn, self.kinds)):
            self._credits.add(group.subdomain, *rows, len(rows[1]))

    def _adapt_boldness(self, group: Group) -> None:
        """In a game that mistakes end, bold exploring leaves few decisions to learn from."""
        own, *others = np.log1p([run.trace.decisions for run in group.runs])
        room = math.log(_SHORTENING) - (own - np.mean(others))
        self._boldness = float(np.clip(self._boldness * math.exp(_ADAPTATION * room), _LEAST_BOLDNESS, 1))

    def _mean_departure(self, trace: DecisionTrace) -> np.ndarray:
        """Over the run's own decisions, since a sum would be larger for a run merely because it lasted longer."""
        pairs = zip(self.kinds, trace.kinds, strict=True)
        sums = []
        for kind, own in pairs:
            taken = own.taken
            departed = (taken != own.preferred).any(axis=1)
            sums.append(kind.contrasts(taken[departed], own.preferred[departed]).sum(axis=0))
        return np.concatenate(sums) / max(len(trace.numbers), 1)

    def _step(self, emphasis: Mapping[str, float]) -> None:
        """Policy iteration within a trust region: the next priorities are the options' estimated values."""
        geometries = [kind.geometry for kind in self.kinds]
        basis = block_diag(*(np.vstack([one.centre, one.directions]) for one in geometries))
        is_centre = np.concatenate([[True, *np.zeros_like(one.is_compound)] for one in geometries])
        is_compound = np.concatenate([[False, *one.is_compound] for one in geometries])
        fit = evidence.fit(self._results, self._credits, basis, is_centre, is_compound, emphasis, self._doubt)
        if fit is None:
            return
        self.trust, self._support = fit.trust, fit.support
        covariance = fit.posterior.solve(np.eye(len(basis)))
        mean = covariance @ fit.posterior.shift
        usual = self._caution * _USUAL_STEP / np.sqrt(self._rounds)
        for place, (kind, centre) in enumerate(zip(self.kinds, np.flatnonzero(is_centre), strict=True)):
            geometry = kind.geometry
            rows = slice(centre + 1, centre + 1 + len(geometry.directions))
            # The rule's own priorities cannot be worth less than nothing, so the mean is taken on that condition.
            worth = mean[rows] - min(mean[centre], 0) * covariance[rows, centre] / covariance[centre, centre]
            change = worth @ geometry.directions
            self.worths[place] = max(mean[centre], 0) * geometry.centre + change
            if not (length := geometry.length(change)):
                continue
            overlaps = geometry.directions @ geometry.metric @ geometry.directions.T
            deviations = length / np.sqrt((overlaps * covariance[rows, rows]).sum())
            longest = np.clip(_STEP_A_DEVIATION * deviations, usual, self._caution * _LONGEST_STEP)
            scale = np.clip(mean[centre], length / longest, length / (_LEAST_STEP * usual))
            kind.move(change / scale)
