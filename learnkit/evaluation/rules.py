"""The acceptance rules: Wah's fixed Δ, and a test that bounds the risk. All that differs between them is here."""

import math
from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np
from scipy.special import ndtri, stdtrit

from learnkit.evaluation.evidence import Evidence
from learnkit.evaluation.gate import Gate
from learnkit.evaluation.multiplicity import hochberg, holm
from learnkit.evaluation.statistics import cautious_p_value, margin_of_error, pwin
from learnkit.evaluation.verdict import Verdict

Numbers = np.ndarray | float


@attrs.frozen
class BoundedRisk:
    """Student's and Gaffke's tests on the guarded sample. Bonferroni's inequality divides the risk among looks."""

    total: float
    worst_loss: float = 0.0
    sequential: ClassVar[bool] = True  # A subdomain may be looked at more than once.

    def risk(self, attempts: int = 1) -> float:
        """The bound on a wrong claim at each of so many attempts that share the gate's risk."""
        return self.total / attempts

    def level(self, rivals: float) -> float:
        """What a p-value must be under, when so many claims share the risk."""
        return self.total / rivals

    def p_value(self, evidence: Evidence, subdomain: str, margin: float) -> float:
        return cautious_p_value(evidence.guarded(subdomain) + margin)

    def least_margin(self, evidence: Evidence, subdomain: str, level: float) -> float:
        """The least margin with which the claim would be met."""
        sample = evidence.guarded(subdomain)
        student = margin_of_error(sample, level) - float(sample.mean())
        if cautious_p_value(sample + student) <= level * (1 + 1e-6) or student >= -sample.min():
            return student
        from scipy.optimize import brentq  # It is slow to import, and seldom needed.

        def excess(margin: float) -> float:
            return cautious_p_value(sample + margin) - level

        return float(brentq(excess, student, -sample.min(), xtol=1e-300, rtol=1e-4))

    def least_mean(self, spreads: Numbers, cases: Numbers, level: float, loss: float = 0.0) -> np.ndarray:
        """About the least mean with which a sample of this spread and size would pass, if the guard is this loss."""
        size = np.add(cases, 1.0)
        critical = stdtrit(size - 1, 1 - level)
        # In normal noise, the guard lies about as far below the mean as the least of so many draws (Blom's formula).
        depth = ndtri((size - 0.375) / (size + 0.25))
        error = np.sqrt((1 + np.maximum(depth**2 - 1, 0) / size) / size)
        normal = spreads * (depth / size + critical * error)
        # A larger guard costs its own weight, and with no other noise Gaffke's test asks ln(1 / level) times that.
        weight = max(loss, self.worst_loss) / np.asarray(cases)
        guarded = weight + np.hypot(critical * spreads / np.sqrt(size), weight * (-math.log(level) - 1))
        return np.maximum(normal, guarded)

    def proven(self, p_values: Mapping[str, float], level: float, *, independent: bool) -> set[str]:
        """The subdomains whose claims can be made all at once."""
        found = hochberg(p_values, level)
        return found if independent or len(found) == len(p_values) else holm(p_values, level)

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        """Of several candidates that pass, the one with the highest rank is taken."""
        return (verdict.mean,)

    def describe(self, risk: float) -> str:
        return f"risk of a wrong acceptance {risk:.3g}"


@attrs.frozen
class FixedDelta:
    """Wah's rule as it stands: one look, and a subdomain is won when `Pwin > 0.5 + delta`."""

    delta: float
    sequential: ClassVar[bool] = False

    def risk(self, attempts: int = 1) -> float:
        return 1.0

    def level(self, rivals: float) -> float:
        return 0.5 - self.delta

    def p_value(self, evidence: Evidence, subdomain: str, margin: float) -> float:
        return 1 - pwin(evidence.sample[subdomain] + margin)

    def least_margin(self, evidence: Evidence, subdomain: str, level: float) -> float:
        sample = evidence.sample[subdomain]
        return margin_of_error(sample, level) - float(sample.mean())

    def least_mean(self, spreads: Numbers, cases: Numbers, level: float, loss: float = 0.0) -> np.ndarray:
        return stdtrit(np.maximum(cases, 2) - 1, 1 - level) * spreads / np.sqrt(cases)

    def proven(self, p_values: Mapping[str, float], level: float, *, independent: bool) -> set[str]:
        return {name for name, p in p_values.items() if p < level}

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        return verdict.pwin, verdict.mean  # Raising Δ until one candidate is left leaves that of the highest PWIN.

    def describe(self, risk: float) -> str:
        return f"fixed Δ {self.delta:g}"


AcceptanceRule = BoundedRisk | FixedDelta
"""How the claim "the mean improvement plus a margin is above zero" is tested in one subdomain."""


def rule_of(gate: Gate) -> AcceptanceRule:
    """The rule that the gate's settings choose."""
    return BoundedRisk(gate.risk, gate.worst_loss or 0.0) if gate.delta is None else FixedDelta(gate.delta)
