"""Finding the faults of a problem before a long run does."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnkit.digest import digest
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure
from learnkit.problem.pickling import dumps
from learnkit.problem.problem import Problem, check_is_problem
from learnkit.problem.snapshot import Snapshot
from learnkit.spaces.codec import belongs

_CASES = 2  # So many cases of each subdomain are tried.


def check_problem(problem: Problem) -> None:
    """Raise a `LearnkitError` that lists every fault found in a few evaluations of each subdomain.

    The faults: `evaluate` fails for the incumbent, does not repeat under one seed, changes its arguments, or cannot
    reach a worker on another machine; a function gives different cases for one index.
    """
    check_is_problem(problem)
    faults = list(dict.fromkeys([*_evaluation_faults(problem), *_transport_faults(problem)]))
    if faults:
        raise LearnkitError("\n- ".join(["The problem has faults:", *faults]))


def _evaluation_faults(problem: Problem) -> Iterator[str]:
    evaluator = Evaluator(problem)
    hypotheses = {"the incumbent": problem.incumbent}
    if hasattr(problem.space, "sample"):
        hypotheses["a sampled hypothesis"] = problem.space.sample(np.random.default_rng(0))
    for name, source in problem.subdomains.items():
        if callable(source) and digest(evaluator.case(name, 0)) != digest(source(0)):
            yield f"Subdomain {name!r} gives different cases for one index. Seed its randomness with the index."
        if problem.evaluate is None:
            continue
        count = _CASES if callable(source) else min(_CASES, len(source))
        for position in range(count):
            for who, hypothesis in hypotheses.items():
                yield from _call_faults(evaluator, who, hypothesis, evaluator.case(name, position), name)


def _call_faults(evaluator: Evaluator, who: str, hypothesis: Any, case: Any, subdomain: str) -> Iterator[str]:
    results = []
    for _ in range(2):
        own_hypothesis, own_case = _copied(hypothesis), _copied(case)
        hypothesis_before, case_before = digest(own_hypothesis), Snapshot(own_case)
        results.append(evaluator.measure(own_hypothesis, own_case, 1))
        if digest(own_hypothesis) != hypothesis_before:
            yield "evaluate changes its hypothesis argument, which later evaluations share. Work on a copy."
        if case_before.changed_part():
            yield "evaluate changes its case argument, which later evaluations share. Work on a copy."
    first, second = results
    if isinstance(first, Failure):
        if "read-only" in first.detail or "does not support item assignment" in first.detail:
            yield f"evaluate changes its arguments, or tries to: it {first.summary}. Work on a copy."
        elif who == "the incumbent":
            yield f"evaluate fails for the incumbent in subdomain {subdomain!r}: {first.summary}."
    elif first != second:
        yield (
            "evaluate does not repeat under one seed. Take all randomness from a keyword `seed`. "
            "(If it measures time this is expected, and the gate allows for it.)"
        )


def _transport_faults(problem: Problem) -> Iterator[str]:
    parts = {"evaluate": problem.evaluate, "The incumbent": problem.incumbent}
    parts |= {f"Subdomain {name!r}": source for name, source in problem.subdomains.items()}
    if hasattr(problem.space, "sample") and not belongs(problem.space, problem.incumbent):
        parts["A sampled hypothesis"] = problem.space.sample(np.random.default_rng(0))
    for name, part in parts.items():
        try:
            dumps(part)
        except Exception as error:
            yield f"{name} cannot be pickled, so it cannot reach a worker ({error}). Open resources inside evaluate."


def _copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:
        return value
