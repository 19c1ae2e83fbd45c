"""The rule for one kind of decision, as weights of the terms that it has and of those that it might gain."""

from collections.abc import Mapping

import numpy as np

from learnkit.spaces import DecisionRule, Decisions, DecisionTerms

from .candidates import compound_terms, lone_terms
from .geometry import Geometry, contrasts
from .sample import Sample

_MOST_COMPOUNDS = 120
_WORKING_COMPOUNDS = 16  # While it learns, a rule has room for its plain terms and so many more.
_MOST_TERMS = 10  # of a finished rule, unless the user's had more
# A finished rule has no term that changes it by less than such a share of its length. Compounds are harder to read.
_NEGLIGIBLE, _NEGLIGIBLE_COMPOUND = 0.015, 0.05
_SAMPLED = 128  # decisions of each subdomain
_RARE = 0.05  # of the options


class Kind:
    """What the search holds of one kind of decision.

    Attributes:
        samples: by subdomain, the latest whole decisions.
        terms, weights: the rule as it stands.
        geometry: its neighbourhood, as of the last `survey`.
        is_complete: whether the terms include every compound that might be of use.
    """

    geometry: Geometry

    def __init__(
        self, space: Decisions, start: DecisionRule, samples: Mapping[str, Sample], rng: np.random.Generator
    ) -> None:
        self.space, self.samples = space, dict(samples)
        own = [part for part in space.parts(start) if part != "1"]  # A constant changes no choice.
        plain = DecisionTerms(space, [*lone_terms(space), *own]).names
        compounds = list(compound_terms(space, Sample.joined(samples.values()))) if samples else []
        self.is_complete = bool(samples) and len(compounds) <= _MOST_COMPOUNDS
        # Where there are too many, those of the features that the rule uses come first.
        used = set(start.expression.uses)
        order = sorted(rng.permutation(len(compounds)), key=lambda place: len(compounds[place][1] - used))
        self.terms = DecisionTerms(space, [*plain, *(compounds[place][0] for place in order[:_MOST_COMPOUNDS])])
        self.weights = self.terms.weights(start)
        self._is_compound = np.arange(len(self.weights)) >= len(plain)
        self._tolerances = np.where(self._is_compound, _NEGLIGIBLE_COMPOUND, _NEGLIGIBLE)
        self._most_terms = max(_MOST_TERMS, len(start.expression.terms))
        # A term of the user's that seldom acts may be there for an emergency, which exploring says little about.
        self._is_guard = (self.weights != 0) & (self._activity() < _RARE)

    def see(self, subdomain: str, sample: Sample) -> None:
        """Take in decisions that the rule met."""
        if len(sample.counts):
            earlier = [self.samples[subdomain]] if subdomain in self.samples else []
            self.samples[subdomain] = Sample.joined([*earlier, sample]).last(_SAMPLED)

    def survey(self, emphasis: Mapping[str, float]) -> None:
        self.geometry = Geometry(self.terms, self.weights, self._is_compound, self.samples, emphasis)
        self.weights = self.geometry.centre

    def contrasts(self, options: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each pair of options, by how much each term is greater for the first."""
        return contrasts(self.terms.values(options), self.terms.values(others))

    def move(self, change: np.ndarray) -> None:
        most = int((~self._is_compound).sum()) + _WORKING_COMPOUNDS
        self.weights = self.geometry.pruned(
            self.weights + change, most=most, tolerances=self._tolerances / 100, spared=self._is_guard
        )

    def short_rule(self) -> DecisionRule:
        """The rule with only the terms that matter, scaled so that the heaviest reads as 1 or -1."""
        for most in range(self._most_terms, 0, -1):
            weights = self.geometry.pruned(self.weights, most=most, tolerances=self._tolerances, spared=self._is_guard)
            heaviest = np.argmax(weights**2 * self.geometry.metric.diagonal())
            rule = self.terms.rule(weights / (abs(weights[heaviest]) or 1))
            if self.space.contains(rule):
                return rule
        return self.space.parse("0")

    def _activity(self) -> np.ndarray:
        """For each term, the share of the options in which it differs from the decision's first."""
        if not self.samples:
            return np.zeros(len(self.weights))
        sample = Sample.joined(self.samples.values())
        firsts = sample.options[sample.starts.repeat(sample.counts)]
        return (self.contrasts(sample.options, firsts) != 0).mean(axis=0)
