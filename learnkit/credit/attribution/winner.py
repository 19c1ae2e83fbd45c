"""Credit for the parts of a run's winner."""

from typing import Any

import attrs

from learnkit.checks import check_count
from learnkit.credit.attribution.ablation import METHODS, Ablation
from learnkit.credit.attribution.proofs import proof_credit
from learnkit.credit.attribution.records import StructuralCredit
from learnkit.credit.attribution.schemata import schema_credit
from learnkit.engine.search.lab import Lab
from learnkit.errors import LearnkitError
from learnkit.learning.result import Result
from learnkit.problem.problem import Problem
from learnkit.spaces.codec import belongs
from learnkit.spaces.protocols import Decomposable, require

_NEAREST_MISS = "For the nearest miss, give hypothesis=result.verdict.hypothesis."


def structural(
    result: Result, budget: int = 2000, *, method: str = "shapley", hypothesis: Any = None
) -> StructuralCredit:
    """Credit by subdomain and part for `result.best`, or for another `hypothesis`, on search cases alone.

    `method` is "shapley", "leave-one-out", "ablation", "schema" (from the history, at no cost) or "proof" (where
    `evaluate` gives a proof as its trace). `budget` is a hard cap on calls of `evaluate`.
    """
    check_count("budget", budget, least=0)
    if method not in (known := [*METHODS, "schema", "proof"]):
        raise LearnkitError(f"There is no method {method!r} of structural credit. Choose one of {', '.join(known)}.")
    if (problem := getattr(result, "problem", None)) is None:
        raise LearnkitError("Structural credit needs a result that has its problem. Give the one that learn() returns.")
    if hypothesis is not None or result.accepted:
        return _credit(result, problem, result.best if hypothesis is None else hypothesis, method, budget)
    if not belongs(problem.space, result.best):
        raise LearnkitError(f"Nothing was accepted, and the incumbent lies outside the space. {_NEAREST_MISS}")
    credit = _credit(result, problem, result.best, method, budget)
    return attrs.evolve(credit, basis=f"Nothing was accepted, so this is the incumbent. {_NEAREST_MISS} {credit.basis}")


def _credit(result: Result, problem: Problem, hypothesis: Any, method: str, budget: int) -> StructuralCredit:
    if method == "proof":
        return proof_credit(_lab(result, budget), hypothesis, budget)
    require(problem.space, Decomposable, "Structural credit")
    if hasattr(problem.space, "contains") and not problem.space.contains(hypothesis):
        raise LearnkitError(f"{hypothesis!r:.80} lies outside the rule space, so it has no parts. Give one of its own.")
    if method == "schema":
        return schema_credit(problem.space, hypothesis, result.history, list(problem.subdomains), result.units)
    return Ablation(_lab(result, budget), hypothesis).credit(method, budget)


def _lab(result: Result, budget: int) -> Lab:
    lab = result.lab(max(budget, 1))
    if len(lab.cases(1)) < len(lab.subdomains):
        raise LearnkitError(
            "This run gave all its cases to the gate, and credit is measured on search cases. "
            "Call confirm() with a journal, which sets some aside, or use learn()."
        )
    return lab
