"""One statement under sequential test: "in this subdomain, this measure is no more than a margin worse"."""

import attrs

from learnkit.evaluation.evidence import Evidence
from learnkit.evaluation.looks import Look
from learnkit.evaluation.rules import AcceptanceRule
from learnkit.evaluation.statistics import pwin

EARLY_LOSS = 10  # Before the last look, a loss must be this many times as sure, since there are several chances.


@attrs.define(kw_only=True, eq=False)
class Claim:
    """That the mean improvement plus `margin` is above zero.

    Attributes:
        ties_suffice: it is also met while no case is worse.
        p_value: valid under the looks: the least of p ÷ share. It is never under the plain p-value of all the cases so
            far, so that later cases can withdraw an early win.
        share: that of the last look that had any.
        refuted: the opposite has been shown.
        ended: there will be no further look that could meet it.
    """

    rule: AcceptanceRule
    evidence: Evidence
    subdomain: str
    margin: float
    fewest: int
    ties_suffice: bool = False
    p_value: float = 1.0
    share: float = 1.0
    refuted: bool = False
    ended: bool = False
    _least: float = 1.0

    def judge(self, look: Look) -> None:
        """Take a look at the evidence as it now stands."""
        self.ended |= look.last
        sample = self.evidence.sample[self.subdomain]
        if sample.size < self.fewest:
            return
        self.revise(look.share)
        plain = pwin(sample + self.margin)
        is_only_look = look.last and look.share == 1
        self.refuted = plain < self.rule.level(1 if is_only_look else EARLY_LOSS)
        self.ended |= self.refuted or (plain < look.give_up and not self._is_tied())

    def revise(self, share: float = 0.0) -> None:
        """Test again, spending this share of the risk. With none, a win can only be withdrawn."""
        if self.evidence.sample[self.subdomain].size < self.fewest:
            return
        latest = self.rule.p_value(self.evidence, self.subdomain, self.margin)
        if share:
            self._least, self.share = min(self._least, latest / share), share
        self.p_value = 0.0 if self._is_tied() else max(self._least, latest)

    def _is_tied(self) -> bool:
        return self.ties_suffice and self.evidence.worst(self.subdomain) == 0

    def least_margin(self, level: float) -> float:
        """The least margin with which the cases so far would have met it."""
        return self.rule.least_margin(self.evidence, self.subdomain, level * self.share)
