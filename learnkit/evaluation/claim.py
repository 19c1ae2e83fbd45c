"""One statement under sequential test: "in this subdomain, this measure is no more than a margin worse"."""

from typing import Literal

import attrs
import numpy as np

from learnkit.evaluation.gate import Gate, Look, fewest_cases
from learnkit.evaluation.statistics import pwin

_CAP = 3.0  # times the largest absolute improvement seen before confirmation


@attrs.define
class Evidence:
    """A candidate's improvements on one measure, by subdomain: those seen `before` confirmation, and its `sample`."""

    before: dict[str, np.ndarray]
    sample: dict[str, np.ndarray]

    def guarded(self, subdomain: str) -> np.ndarray:
        """The sample as a win must survive it: gains capped, and one more case as bad as the worst yet seen.

        A t-test alone is fooled by "usually a little better, now and then far worse".
        """
        sample = self.sample[subdomain]
        worst = self.worst(subdomain)
        if np.count_nonzero(sample) < sample.size / 2:  # among ties a loss may simply not have come up yet
            sizes = np.abs(np.concatenate([*self.before.values(), *self.sample.values()]))
            if sizes.any():
                worst = min(worst, -float(np.median(sizes[sizes > 0])))
        largest = max(np.abs(seen).max(initial=0.0) for seen in self.before.values())
        return np.append(np.minimum(sample, _CAP * largest) if largest else sample, worst)

    def worst(self, subdomain: str) -> float:
        """The worst improvement yet seen in the subdomain, or zero if that is less."""
        return float(min(self.before[subdomain].min(initial=0.0), self.sample[subdomain].min(initial=0.0)))


@attrs.define(kw_only=True)
class Claim:
    """That the mean improvement plus `margin` is above zero, to be shown at a risk of `risk` over all looks.

    With `ties_suffice`, it is also met when no case is worse.
    """

    gate: Gate
    evidence: Evidence
    subdomain: str
    margin: float
    risk: float
    ties_suffice: bool = False
    state: Literal["open", "met", "refuted", "undecided"] = "open"
    level: float = attrs.field(default=attrs.Factory(lambda self: self.risk, takes_self=True))
    _met_by_ties: bool = False

    def judge(self, look: Look) -> None:
        if self.state != "open" and not self._met_by_ties:  # a later case can still break a run of ties
            return
        sample = self.evidence.sample[self.subdomain]
        if sample.size < fewest_cases(self.gate):
            self.state = "undecided" if look.last else "open"
            return
        if self.gate.delta is None:
            self.level, refuting = self.risk * look.share, self.gate.risk * look.share
        else:
            self.level = refuting = 0.5 - self.gate.delta
        self._met_by_ties = self.ties_suffice and self.evidence.worst(self.subdomain) == 0
        plain = pwin(sample + self.margin)
        if self._met_by_ties or pwin(self.tested()) > 1 - self.level:
            self.state = "met"
        elif plain < refuting:
            self.state = "refuted"
        else:
            self.state = "undecided" if look.last or plain < look.give_up else "open"

    def tested(self) -> np.ndarray:
        """The numbers whose mean must be significantly above zero."""
        if self.gate.delta is not None:
            return self.evidence.sample[self.subdomain] + self.margin
        return self.evidence.guarded(self.subdomain) + self.margin
