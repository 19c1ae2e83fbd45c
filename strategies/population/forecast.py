"""What the gate would make of a hypothesis: which finalists to send, and how much of the budget to keep for them."""

import math
from typing import Any, Self

import attrs
import numpy as np
from scipy.special import ndtr

import learnkit as lk

_UNCONFIRMED = 0.03  # What a safe gain is worth as a guess, where the same gain counts as 1 if it is accepted.
_SHORTFALL = 0.5  # The weight of the worst subdomain's loss.
_POWER = 2  # The probability of passing is squared, because the best of many estimates is too hopeful.
_FAINT = 0.15  # Under this probability of acceptance, risk is better spent on proving single subdomains.
_SAFER = 0.25  # A second finalist must be this much likelier to pass than the first.
_GATE_SHARES = (0.075, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6)  # The gate gets one of these shares of the budget.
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

    def worth(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """The gain to expect from the gate, less the worst subdomain's loss, which gives a direction far from any pass.

        A gain that cannot be confirmed still counts a little, since it may be the result's guess.
        """
        gain, accepted = self.gain(means), self.chances(means, spreads, errors).prod(axis=-1) ** _POWER
        shortfall = np.maximum(-(means + self.margins).min(axis=-1), 0)
        return np.minimum(gain, gain * (_UNCONFIRMED + (1 - _UNCONFIRMED) * accepted)) - _SHORTFALL * shortfall

    def expected(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """What a finalist is worth: its gain if it is accepted, and a little of it if it is only safe."""
        gain, cleared = self.gain(means), means + self.margins
        accepted = self.chances(means, spreads, errors).prod(axis=-1) ** _POWER
        safe = ndtr((cleared + _TINY) / np.maximum(errors, _TINY**2)).prod(axis=-1)
        worth = gain * ((1 - _UNCONFIRMED) * accepted + _UNCONFIRMED * safe)
        return np.where(worth > 0, worth, self.worth(means, spreads, errors).clip(max=0))

    def stakes(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """By what share a unit of each output moves the expected gain: through the gain, and through the chance."""
        outlook = self.outlooks[0]
        noise = np.maximum(np.sqrt(errors**2 + (self._by_measure(spreads) ** 2 / outlook.cases).ravel()), _TINY)
        slack = means + self.margins - outlook.threshold(self._by_measure(spreads)).ravel()
        z = np.clip(slack / noise, -1, 8)  # A lost cause gets no more than a doubtful one.
        through_chance = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) / ndtr(z) / noise
        through_gain = 1 / self.subdomains / max(self.gain(means), self.gain(noise))
        return through_chance + through_gain * (np.arange(len(means)) < self.subdomains)

    def finalists(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> list[int]:
        """The rows to send to the gate, best first.

        Each further finalist takes risk and evaluations from the others, so none is sent without cause: a safer one
        if the first is in doubt, or specialists if nothing is likely to pass.
        """
        chance = self.chances(means, spreads, errors).prod(axis=-1)
        best, safest = int(self.expected(means, spreads, errors).argmax()), int(chance.argmax())
        if chance[safest] < _FAINT or self.gain(means - errors)[best] <= 0:
            return self._with_specialists(best, means, spreads, errors)
        return [best, safest] if chance[safest] > chance[best] + _SAFER else [best]

    def _with_specialists(self, best: int, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray) -> list[int]:
        """Add rows for as long as each raises the gain that is expected to be proven, subdomain by subdomain."""
        rows, gains = [best], np.maximum(means - errors, 0)[:, : self.subdomains]
        proven = [
            gains * self._by_measure(self.chances(means, spreads, errors, count)).prod(axis=-2) for count in (1, 2, 3)
        ]
        while len(rows) < len(proven):
            without, shared = proven[len(rows) - 1][rows].max(axis=0).sum(), proven[len(rows)]
            with_each = np.maximum(shared, shared[rows].max(axis=0)).sum(axis=1)
            if with_each.max() <= (1 + _SAFER) * without:
                break
            rows.append(int(with_each.argmax()))
        return rows

    def _by_measure(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(*values.shape[:-1], -1, self.subdomains)


class Division:
    """Divides the budget between a search and the gate. Make it when the search begins.

    The gain is taken to grow as the power `returns` of the evaluations spent on searching, and it counts only if
    the gate accepts it.
    """

    def __init__(self, lab: lk.Lab, returns: float = 0.1) -> None:
        self._lab, self._returns = lab, returns
        self._usual, self._total = lab.reserve, lab.reserve + lab.remaining

    def settle(self, means: np.ndarray, spreads: np.ndarray, errors: np.ndarray, finalists: int = 1) -> None:
        """Keep for the gate what gives the highest expected gain, if the best of these rows is sent to it.

        The first half of the search changes nothing, since its leaders say little of the finalist.
        """
        lab = self._lab
        if 2 * (lab.reserve + lab.remaining - self._usual) > self._total - self._usual:
            return
        reserves = np.minimum(self._total * np.array(_GATE_SHARES), lab.reserve + lab.remaining)
        forecasts = [Forecast.of(lab, reserve - lab.reserve) for reserve in reserves]
        chances = np.array([one.chances(means, spreads, errors, finalists).prod(axis=-1).max() for one in forecasts])
        values = chances * (1 - np.array(_GATE_SHARES)) ** self._returns
        # Where acceptance is unlikely, the gate's cases still prove single subdomains and inform the guess.
        lab.keep_for_gate(self._usual if chances.max() < _FAINT else reserves[values.argmax()], finalists)
