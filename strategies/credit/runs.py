"""Running exploring rules through the lab."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

import learnkit as lk
from learnkit.spaces import DecisionTrace, ExploringRule


@attrs.frozen(eq=False)
class Run:
    """One recorded run, and its improvement over the incumbent."""

    gain: float
    trace: DecisionTrace


@attrs.frozen(eq=False)
class Group:
    """The runs on one case that did not fail. The first was the rule's own, and its `gain` is -inf if it failed."""

    subdomain: str
    gain: float
    runs: list[Run]

    @property
    def gains(self) -> np.ndarray:
        return np.array([run.gain for run in self.runs])


def run_groups(lab: lk.Lab, plans: Sequence[tuple[Sequence[ExploringRule], lk.Case]]) -> list[Group]:
    """Each plan's rules on its case, all in one batch. A case on which the incumbent failed gives no group."""
    groups = []
    for (rules, case), scores in zip(plans, lab.test_each([(rules, [case]) for rules, case in plans]), strict=True):
        gains = [gain_on(lab, scores, rule, case) for rule in rules]
        runs = []
        for rule, gain in zip(rules, gains, strict=True):
            _report_misuse(scores.failure(rule))
            if gain is not None and np.isfinite(gain) and (traces := scores.traces(rule)):
                runs.append(Run(gain, DecisionTrace.from_bytes(traces[0][1])))
        if gains[0] is not None:
            groups.append(Group(case.subdomain, gains[0], runs))
    return groups


def gain_on(lab: lk.Lab, scores: lk.Scores, rule: Any, case: lk.Case) -> float | None:
    """The improvement in a test on this one case, less the penalty of `Scores.merit` for a broken constraint."""
    gains = scores.improvements(rule)[case.subdomain]
    if not len(gains):
        return None
    constraints = lab.problem.constraints.items()
    slacks = [scores.improvements(rule, name)[case.subdomain][0] + limit.margin for name, limit in constraints]
    return float(gains[0] + scores.SHORTFALL_WEIGHT * min([0.0, *slacks]))


def _report_misuse(failure: str | None) -> None:
    """Only an exploring rule checks `to`. A wrong one is a fault of the simulator, which no other rule would avoid."""
    if failure and "feedback was given to=" in failure:
        raise lk.LearnkitError(failure[failure.index("feedback was given") :].removesuffix(")"))
