"""The third kind of experiment: does a method with a smaller error learn a better decision rule?"""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.credit.laboratory.entries import USUAL_METHODS, method_entries
from learnkit.credit.laboratory.experiment.run import run_experiment
from learnkit.display import Displayed, Page, Paragraph, Table, Units
from learnkit.engine.search.registry import strategy
from learnkit.errors import LearnkitError
from learnkit.learning import learn
from learnkit.problem import Problem
from learnkit.spaces import Decisions
from learnkit.values import finite_or_none

_CRITIC = "gae:least_squares=true,lam=0.8,rate=0.03"  # The strategy's own default.
_TESTBEDS = ("scope", "continuous")


def run_rules(
    problem: Problem,
    testbeds: Any = None,
    methods: Any = None,
    *,
    budget: int = 100,
    episodes: int = 1000,
    seeds: int = 3,
    seed: int = 0,
    **running: Any,
) -> "RuleGains":
    """Score temporal methods against the true credit, and let the strategy "credit" learn a rule with each of them.

    Args:
        problem: one whose space is `Decisions`.
        testbeds, methods, episodes, seeds, seed: as in `run_experiment`.
        budget: the evaluations for one rule, with the gate's.
        running: `workers` or `executor`.
    """
    if not isinstance(problem.space, Decisions):
        raise LearnkitError(f"Rules are learned in the space Decisions, not in {type(problem.space).__name__}.")
    named = method_entries([_CRITIC, *USUAL_METHODS] if methods is None else methods)
    entries = {entry.name: entry for entry in named if not entry.structural}
    if not entries:
        raise LearnkitError("A rule is learned with a temporal method, such as gae or inferred. Name one.")
    for entry in entries.values():
        entry.require_episodes_alone()
    testbeds = _TESTBEDS if testbeds is None else testbeds
    errors = run_experiment(testbeds, entries.values(), episodes=episodes, seeds=seeds, seed=seed, **running).errors
    gains: dict[str, list[float]] = {name: [] for name in entries}
    for name, entry in entries.items():
        for own_seed in range(seed, seed + seeds):
            learner = strategy("credit", method=entry())
            result = learn(problem, learner, budget=budget, seed=own_seed, progress=False, **running)
            gains[name].append(result.verdict.mean)  # It is measured on cases that the search never saw.
    return RuleGains(errors=errors, gains=gains, budget=budget, units=result.units)


@attrs.frozen(kw_only=True)
class RuleGains(Displayed):
    """Each temporal method's error in the laboratory, beside the gain of the rules that it learned.

    Attributes:
        errors: by testbed and then by method.
        gains: by method, each seed's improvement over the incumbent on unseen cases.
    """

    errors: Mapping[str, Mapping[str, float]]
    gains: Mapping[str, list[float]]
    budget: int
    _units: Units = attrs.field(repr=False)

    def rows(self) -> list[dict[str, Any]]:
        """Tidy data: a row for each method and seed. A figure that is not finite is None."""
        return [
            {"method": method, "seed": seed, "gain": finite_or_none(gain)}
            | {f"error_{testbed}": finite_or_none(errors[method]) for testbed, errors in self.errors.items()}
            for method, gains in self.gains.items()
            for seed, gain in enumerate(gains)
        ]

    def to_dict(self) -> dict[str, Any]:
        """The experiment as JSON values."""
        return {"budget": self.budget, "rows": self.rows()}

    def to_page(self) -> Page:
        """A row for each method, with the best rules first."""
        rows, signed = [], self._units.signed
        for method, gains in sorted(self.gains.items(), key=lambda item: -np.mean(item[1])):
            errors = [f"{errors[method]:.3g}" for errors in self.errors.values()]
            rows.append([method, *errors, signed(float(np.mean(gains))), signed(min(gains)), signed(max(gains))])
        header = ["method", *(f"error on {testbed}" for testbed in self.errors), "gain", "worst seed", "best seed"]
        reading = "An error of 0 is exact, and giving no credit scores 1. A gain is measured on unseen cases."
        return Page(
            kind="Credit experiment",
            headline=f"Each method's error in the laboratory, and the gain of its rule after {self.budget:,} runs.",
            blocks=[Table(header, rows), Paragraph(reading, small=True)],
        )
