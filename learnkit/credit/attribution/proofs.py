"""Credit through a proof tree."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np

from learnkit.checks import check_number
from learnkit.credit.attribution.ablation import columns_of, search_cases, summarize
from learnkit.credit.attribution.estimate import Fit
from learnkit.credit.attribution.records import PartCredit, StructuralCredit
from learnkit.engine.search.lab import Lab
from learnkit.errors import LearnkitError


def through_proof(proof: Any, amount: float = 1.0) -> PartCredit:
    """Hand an amount down a proof: each step's clause keeps one share and gives an equal one to each subgoal.

    `proof` is a `Proof`, or a networkx tree whose nodes name their `clause`. A step with none, such as a comparison,
    takes no share. The credits add up to the amount, unless there is no proof.
    """
    check_number("amount", amount)
    tree = getattr(proof, "tree", proof)
    if not hasattr(tree, "successors"):
        raise LearnkitError(
            f"Credit through a proof needs a Proof or a networkx tree, not a {type(proof).__name__}. "
            "For a result, evaluate must return Outcome(value, trace=proof)."
        )
    _check_tree(tree)
    clauses = dict(tree.nodes(data="clause"))
    credits: dict[Hashable, float] = defaultdict(float)
    waiting = [(node, amount) for node in tree if not tree.in_degree(node) and clauses[node] is not None]
    while waiting:
        node, received = waiting.pop()
        subgoals = [child for child in tree.successors(node) if clauses[child] is not None]
        share = received / (len(subgoals) + 1)
        credits[clauses[node]] += share
        waiting += [(child, share) for child in reversed(subgoals)]
    return PartCredit(
        credits=dict(credits), errors=dict.fromkeys(credits, 0.0), method="proof tree", exact=True, evaluations=0
    )


def _check_tree(tree: Any) -> None:
    import networkx as nx

    if len(tree) and not nx.is_arborescence(tree):
        raise LearnkitError(
            "This graph is not a proof tree. It needs one root, and edges from each goal to its subgoals."
        )


def proof_credit(lab: Lab, hypothesis: Any, budget: int) -> StructuralCredit:
    """Each case's improvement goes down the hypothesis's proof of that case. A case with no proof goes to `base`."""
    each = (2 * lab.problem.repeats + 1) * len(lab.subdomains)  # the incumbent, the hypothesis, and its trace
    if budget < each:
        raise LearnkitError(f"A budget of {budget:,} pays for no proof in every subdomain. Give at least {each:,}.")
    before = lab.remaining
    shares, gains, sizes = [], [], Counter[str]()
    for case in search_cases(lab, budget // each):
        for gain in lab.test([hypothesis], [case]).improvements(hypothesis)[case.subdomain]:
            if not np.isfinite(gain):
                raise LearnkitError(f"The hypothesis fails on case {case.id} of {case.subdomain!r}, and has no proof.")
            shares.append(through_proof(lab.run(hypothesis, case).trace, gain))
            gains.append(gain)
            sizes[case.subdomain] += 1
    columns = columns_of(sizes)
    totals: dict[Hashable, float] = defaultdict(float)
    for share in shares:
        for clause, credit in share.items():
            totals[clause] += credit
    clauses = sorted(totals, key=lambda clause: -totals[clause])
    values = np.reshape([[share.get(clause, 0.0) for share in shares] for clause in clauses], (-1, len(shares)))
    subdomains, overall = summarize(Fit(values), columns, clauses, "proof tree", True, before - lab.remaining)
    unproved = np.where([not share for share in shares], gains, 0.0)
    return StructuralCredit(
        subdomains=subdomains,
        overall=overall,
        gain={name: float(np.mean(gains, where=chosen)) for name, chosen in columns.items()},
        base={name: float(unproved[chosen].mean()) for name, chosen in columns.items()},
        basis=f"Exact on {len(shares):,} search cases; ± is a standard error over cases.",
        units=lab.units,
    )
