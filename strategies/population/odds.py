"""What a hypothesis is worth, given that it counts only if it passes the gate in every subdomain."""

import math
from typing import Any, Self

import attrs
import numpy as np
from scipy.special import ndtr

import learnkit as lk

from .pairs import margins

_SIGNIFICANT = 2.3  # standard errors that a win needs, about, with the risk spread over looks and the guard
_PILOT = 24  # cases a subdomain that the gate runs before its first look
_UNCONFIRMED = 0.01  # of its size, the worth of a gain that cannot pass
_TINY = 1e-12
_FAINT = 0.15  # a chance of passing so small that risk is better spent on showing a split


@attrs.frozen(kw_only=True)
class Odds:
    """The gate as a search sees it. Arrays end in an axis of outputs: the objective in each subdomain, then each
    constraint in each subdomain."""

    outputs: tuple[tuple[str, str | None], ...]
    margins: np.ndarray
    subdomains: int
    evaluations: float  # that the gate will have, each a case with all its repeats
    pools: np.ndarray  # the most cases that it could use

    @classmethod
    def of(cls, lab: lk.Lab) -> Self:
        problem, count = lab.problem, len(lab.subdomains)
        limits = margins(lab)
        outputs = tuple((subdomain, measure) for measure in limits for subdomain in lab.subdomains)
        kept = 0.8 * lab.gate.holdout / (1 - lab.gate.holdout)  # confirmation cases for a search case, less the pilot
        sources = [problem.subdomains[name] for name, _ in outputs]
        pools = [np.inf if callable(cases) else kept * len(cases) for cases in sources]
        return cls(
            outputs=outputs,
            margins=np.array([limits[measure] for _, measure in outputs], dtype=float),
            subdomains=count,
            evaluations=lab.reserve / problem.repeats,
            pools=np.minimum(pools, lab.gate.max_cases or np.inf),
        )

    @property
    def cases(self) -> np.ndarray:
        """About how many the gate can give to a subdomain in doubt, when most of the others are won early."""
        pairs = max(self.evaluations / 2 - _PILOT * self.subdomains, self.evaluations / 3)
        return np.maximum(np.minimum(self.pools, pairs / (1 + (self.subdomains - 1) / 4)), 3)

    def given(self, evaluations: float) -> Self:
        """The odds if the search left the gate this many more evaluations."""
        return attrs.evolve(self, evaluations=self.evaluations + evaluations)

    def samples(self, scores: lk.Scores, hypothesis: Any) -> list[np.ndarray]:
        """For each output, the improvements case by case."""
        found = {
            measure: scores.improvements(hypothesis, measure) for measure in {measure for _, measure in self.outputs}
        }
        return [found[measure].get(subdomain, np.empty(0)) for subdomain, measure in self.outputs]

    def gain(self, means: np.ndarray) -> np.ndarray:
        return means[..., : self.subdomains].mean(axis=-1)

    def slack(self, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """How far each mean lies above the least that the gate would find significant."""
        return means + self.margins - _SIGNIFICANT * spreads / np.sqrt(self.cases)

    def merit(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray | float = 0.0) -> np.ndarray:
        """The gain times the chance of a pass, less the worst shortfall, which gives a direction far from any pass.

        The chance is squared, because the best of many estimates is too hopeful. A gain everywhere ranks above a tie,
        even if the gate has too few cases to confirm it: the result can then say how many more it needs.
        """
        gain, chance = self.gain(means), self.chances(means, errors, spreads).prod(axis=-1)
        shortfall = np.maximum(-self.slack(means, spreads).min(axis=-1), 0)
        merit, cleared = np.minimum(gain, chance**2 * gain) - shortfall, means + self.margins
        least = np.minimum(cleared[..., : self.subdomains].min(axis=-1), gain)
        return np.where((least > 0) & (cleared >= 0).all(axis=-1), np.maximum(merit, _UNCONFIRMED * least), merit)

    def chances(self, means: np.ndarray, errors: np.ndarray | float, spreads: np.ndarray) -> np.ndarray:
        """Of passing on each output, when the means are known only to within standard `errors`."""
        noise, slack = self._noise(errors, spreads), self.slack(means, spreads)
        ties_pass = np.arange(len(self.outputs)) >= self.subdomains
        certain = (slack > 0) | ((slack == 0) & ties_pass)
        return np.where(noise > 0, ndtr(slack / np.where(noise > 0, noise, 1)), certain)

    def stakes(self, means: np.ndarray, errors: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """By what share a unit of each output moves the expected gain: through the gain, and through the chance."""
        noise = np.maximum(self._noise(errors, spreads), _TINY)
        z = np.clip(self.slack(means, spreads) / noise, -1, 8)  # a lost cause gets no more than a doubtful one
        through_chance = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) / ndtr(z) / noise
        through_gain = 1 / self.subdomains / max(self.gain(means), self.gain(noise))
        return through_chance + through_gain * (np.arange(len(means)) < self.subdomains)

    def finalists(self, means: np.ndarray, errors: np.ndarray, spreads: np.ndarray) -> list[int]:
        """The rows to send to the gate: that of the highest expected gain, and a safer one if it is in doubt.

        Each further finalist takes risk and evaluations from the others, so none is sent without cause.
        """
        chance = self.chances(means, errors, spreads).prod(axis=-1)
        expected = chance**2 * np.maximum(self.gain(means), 0)
        best = int((expected if expected.max() > 0 else self.merit(means, spreads)).argmax())
        safest = int(chance.argmax())
        if chance[safest] < _FAINT or self.gain(means - errors)[best] <= 0:
            return [best, *self._specialists(means - errors, spreads)]
        return [best, safest] if chance[safest] > chance[best] + 0.25 else [best]

    def _noise(self, errors: np.ndarray | float, spreads: np.ndarray) -> np.ndarray:
        """How far the gate's mean may fall from the search's: by the search's error, and by its own sample's."""
        return np.sqrt(errors**2 + spreads**2 / self.cases)

    def _specialists(self, means: np.ndarray, spreads: np.ndarray) -> list[int]:
        """When nothing is likely to pass: up to two rows that would show in which subdomains there is a gain."""
        wins = (self.slack(means, spreads) > self.margins)[:, : self.subdomains]
        rows: list[int] = []
        while len(rows) < 2 and wins.any():
            gains = np.where(wins, means[:, : self.subdomains], 0).sum(axis=1)
            rows.append(int(np.lexsort((gains, wins.sum(axis=1)))[-1]))
            wins = wins & ~wins[rows[-1]]
        return rows
