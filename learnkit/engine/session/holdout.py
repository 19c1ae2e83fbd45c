"""Dividing every subdomain's cases between the search and the gate, and noticing cases that are listed twice."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping

from learnkit.digest import TooDeep, digest
from learnkit.engine.session import allocation
from learnkit.engine.store.record import unsettled
from learnkit.evaluation.gate import Gate, fewest_cases, sets_holdout
from learnkit.evaluation.looks import THOROUGH
from learnkit.evaluation.verdict import Verdict
from learnkit.problem.cases import CaseId, CasePool, Side
from learnkit.problem.examples import Loss
from learnkit.problem.problem import Problem, takes_seed


def divide(
    pools: Mapping[str, CasePool],
    gate: Gate,
    pairs: float,
    *,
    recorded: Mapping[str, Mapping[CaseId, Side]],
    near_miss: Verdict | None,
) -> None:
    """Give every listed case a side. `pairs` is how many comparisons the whole budget buys in one subdomain.

    The `recorded` sides stand, even for a case that has moved to another subdomain. Cases that are added while a
    `near_miss` waits go first to its retest.
    """
    elsewhere: dict[CaseId, Side] = {}
    open_ = unsettled(near_miss) if near_miss else {}
    moved = {id_: side for name, sides in recorded.items() for id_, side in sides.items() if has_left(pools, name, id_)}
    for name, pool in pools.items():
        known = {id_: side for id_, side in recorded.get(name, {}).items() if id_ in pool.positions}
        retested = bool(known)
        known = {id_: side for id_, side in moved.items() if pool.digests and id_ in pool.positions} | known
        wanted = allocation.confirmation_cases(gate, len(pool), pairs)
        found = open_.get(name)
        if found and found.status != "lost" and retested and not sets_holdout(gate) and not gate.fresh_seeds:
            kept = sum(side == "confirmation" for side in known.values())
            wanted = max(wanted, kept + max(found.retest_cases or 0, THOROUGH))
        # A case that two subdomains share must not be searched on in one and confirm in the other.
        pool.divide(wanted, {**elsewhere, **known})
        held = sum(side == "confirmation" for side in pool.sides.values())
        if held < min(wanted, fewest_cases(gate)) or held == len(pool):
            pool.divide(wanted, known)
        elsewhere |= pool.sides


def has_left(pools: Mapping[str, CasePool], name: str, id_: CaseId) -> bool:
    """Whether a subdomain no longer holds this case, as after it was renamed or split."""
    return name not in pools or not (pools[name].endless or pools[name].instance_of(id_) in pools[name].positions)


def independent(pools: Mapping[str, CasePool]) -> bool:
    """Whether no two subdomains have a case in common. A function is known by its first two cases."""
    counts = Counter(id_ for pool in pools.values() for id_ in pool.positions)
    repeated = {id_ for id_, count in counts.items() if count > 1}
    contents = [_contents(pool, repeated) for pool in pools.values()] if len(pools) > 1 else []
    return len(set(itertools.chain(*contents))) == sum(map(len, contents))


def duplicate_warnings(problem: Problem, pools: Mapping[str, CasePool]) -> Iterator[str]:
    """Equal rows in a table of examples are separate observations, and are let be."""
    for name, pool in pools.items():
        distinct = len(set(pool.digests))
        if distinct < len(pool.digests) and not isinstance(problem.evaluate, Loss):
            yield (
                f"Subdomain {name!r} lists duplicates: its {len(pool):,} cases hold {distinct:,} distinct. "
                "The gate takes each as new evidence, so the risk is higher than stated. List each once"
                + (", and set repeats or fresh_seeds." if takes_seed(problem.evaluate) else ".")
            )


def _contents(pool: CasePool, repeated: set[CaseId]) -> set[str]:
    """Of cases that the user names, only those whose names are `repeated` in another subdomain need be read."""
    if pool.digests:
        return {exact for _, exact in pool.digests}
    try:
        return {digest(pool.case(id_).data) for id_ in (range(2) if pool.endless else repeated & pool.positions.keys())}
    except TooDeep:
        return set()
