"""Make a theory's proofs cheaper: a case is a query, and its cost is the work of the search for a proof."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from learnkit.errors import LearnkitError, blaming
from learnkit.formats.text import read_text
from learnkit.problem import Outcome, Problem
from learnkit.spaces.horn.reader import MAX_CHARACTERS, read_query
from learnkit.spaces.horn.theory import Learned, Theory

__all__ = ["problem", "read_theory"]

Queries = Sequence[str] | Callable[[int], str]


def problem(theory: Theory | str | os.PathLike[str], queries: Queries | Mapping[str, Queries]) -> Problem:
    """Return the problem of learning rules that make a theory's proofs cheaper. The incumbent is the theory alone.

    Args:
        theory: a `Theory`, its text, or the `Path` of its file.
        queries: a list of queries or a function from an index to one, or a mapping from each subdomain to either.
            Include queries that have no proof, if the workload has them: that is where a learned rule only costs.
    """
    if not isinstance(theory, Theory):
        theory = read_theory(theory) if isinstance(theory, os.PathLike) else Theory(theory)
    groups = queries if isinstance(queries, Mapping) else {"queries": queries}
    subdomains = {name: group if callable(group) else _checked(name, group) for name, group in groups.items()}
    evaluate: Any = partial(proof_cost, theory)
    evaluate.keeps_copies = True  # A query that is asked often weighs more.
    return Problem(space=theory, incumbent=(), subdomains=subdomains, evaluate=evaluate)


def read_theory(path: str | os.PathLike[str], *, operational: Iterable[str] = (), max_steps: int = 100_000) -> Theory:
    """Return the `Theory` in the file at `path`. `operational` and `max_steps` are as for `Theory`."""
    text = read_text(path, limit=MAX_CHARACTERS)
    with blaming(path):
        return Theory(text, operational=operational, max_steps=max_steps)


def proof_cost(theory: Theory, rules: Learned, query: str) -> Outcome:
    proof = theory.prove(query, rules)
    return Outcome(proof.cost, trace=proof)


def _checked(name: str, queries: Iterable[str]) -> list[str]:
    if isinstance(queries, str) or not isinstance(queries, Iterable):
        raise LearnkitError(f"Subdomain {name!r} is a {type(queries).__name__}. Give a list of queries, each a text.")
    listed = list(queries)
    for number, query in enumerate(listed, 1):
        with blaming(f"Subdomain {name!r}, case {number}"):
            read_query(query)
    return listed
