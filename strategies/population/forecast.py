"""What the gate would make of a hypothesis: the one merit by which all are ranked, and which to send to it."""

from typing import Any, Self

import attrs
import numpy as np
from scipy.special import ndtr

import learnkit as lk

_UNCONFIRMED = 0.03  # What a safe gain is worth as a guess, where the same gain counts as 1 if it is accepted.
_SHORTFALL = 0.5  # The weight of the worst loss.
FAINT = 0.15  # Under this probability of acceptance, risk is better spent on proving single subdomains.
_WORTH_ITS_RISK = 1.25  # A further finalist must raise what is expected to be proven by this factor.
_TINY = 1e-12


@attrs.frozen(kw_only=True)
class Forecast:
    """Values estimates of improvement by what the gate would make of them.

    Arrays end in an axis of outputs: the objective in each subdomain, then each constraint in each subdomain. `means`
    are known to within standard `errors`, and `spreads` are the standard deviations of single cases.

    Attributes:
        outputs: the subdomain and the measure of each; the objective is None.
        margins: how much worse each output may be.
        outlooks: the gate as it will be for one finalist, for two and for three.
    """

    outputs: tuple[tuple[str, str | None], ...]
    margins: np.ndarray
    subdomains: int
    outlooks: tuple[lk.Outlook, ...]

    @classmethod
    def of(cls, lab: lk.Lab, extra: float = 0) -> Self:
        """For this lab's gate, if it gets so many `extra` evaluations beyond its reserve."""
        limits = {None: lab.gate.tolerance} | {name: limit.margin for name, limit in lab.problem.constraints.items()}
        outputs = tuple((subdomain, measure) for measure in limits for subdomain in lab.subdomains)
        return cls(
            outputs=outputs,
            margins=np.array([limits[measure] for _, measure in outputs], dtype=float),
            subdomains=len(lab.subdomains),
            outlooks=tuple(lab.outlook(int(extra), finalists) for finalists in (1, 2, 3)),
        )

    def samples(self, scores: lk.Scores, hypothesis: Any) -> list[np.ndarray]:
        """For each output, the improvements case by case."""
        measures = {measure for _, measure in self.outputs}
        found = {measure: scores.improvements(hypothesis, measure) for measure in measures}
        return [found[measure].get(subdomain, np.empty(0)) for subdomain, measure in self.outputs]

    def gain(self, means: np.ndarray) -> np.ndarray:
        """The objective's mean over the subdomains."""
        return means[..., : self.subdomains].mean(axis=-1)

    def chances(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray, finalists: int = 1) -> np.ndarray:
        """The probability of passing the gate on each output."""
        cleared = means + self.margins
        errors = np.broadcast_to(errors, spreads.shape)
        by_measure = self.outlooks[finalists - 1].chances(*map(self._by_measure, (cleared, spreads, errors)))
        is_constraint = np.arange(len(self.outputs)) >= self.subdomains
        tied = (cleared == 0) & (spreads == 0) & is_constraint
        return np.where(tied, 1.0, by_measure.reshape(tied.shape))  # A constraint is met by ties, unlike the objective.

    def merit(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray, prices: Any = 0.0) -> np.ndarray:
        """The gain to expect from the gate, less the worst loss, which gives a direction far from any pass.

        A safe gain that cannot be confirmed still counts a little, since it may be the result's guess. The `prices` of
        the hypotheses' lengths come off their gains.
        """
        gain, slack = self.gain(means) - prices, means + self.margins
        accepted = self.chances(means, spreads, errors).prod(axis=-1)
        safe = ndtr((slack + _TINY) / np.maximum(errors, _TINY**2)).prod(axis=-1)
        expected = gain * ((1 - _UNCONFIRMED) * accepted + _UNCONFIRMED * safe)
        worst_loss = np.maximum(-slack.min(axis=-1), 0)
        return np.minimum(gain, expected) - _SHORTFALL * worst_loss

    def finalists(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> list[int]:
        """The rows to send to the gate, best first.

        Each further finalist takes risk and evaluations from the others, so the best goes alone if it may well pass.
        """
        best = int(self.merit(means, spreads, errors).argmax())
        chance = self.chances(means, spreads, errors).prod(axis=-1)
        if chance.max() < FAINT or self.gain(means - errors)[best] <= 0:
            return self._with_specialists(best, means, spreads, errors)
        return [best]

    def _with_specialists(self, best: int, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> list[int]:
        """Add rows for as long as each raises the gain that is expected to be proven, subdomain by subdomain."""
        rows, gains = [best], np.maximum(means - errors, 0)[:, : self.subdomains]
        proven = [
            gains * self._by_measure(self.chances(means, spreads, errors, count)).prod(axis=-2) for count in (1, 2, 3)
        ]
        while len(rows) < len(proven):
            without, shared = proven[len(rows) - 1][rows].max(axis=0).sum(), proven[len(rows)]
            with_each = np.maximum(shared, shared[rows].max(axis=0)).sum(axis=1)
            if with_each.max() <= _WORTH_ITS_RISK * without:
                break
            rows.append(int(with_each.argmax()))
        return rows

    def _by_measure(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(*values.shape[:-1], len(self.outputs) // self.subdomains, self.subdomains)
