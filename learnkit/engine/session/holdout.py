"""Dividing every subdomain's cases between the search and the gate, so that no case serves both."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from learnkit.digest import TooDeep, digest
from learnkit.engine.session import allocation
from learnkit.engine.store.record import unsettled
from learnkit.errors import LearnkitError
from learnkit.evaluation.gate import Gate, fewest_cases, sets_holdout
from learnkit.evaluation.looks import THOROUGH
from learnkit.evaluation.verdict import SubdomainVerdict, Verdict
from learnkit.problem.cases import CaseId, CasePool, Role
from learnkit.problem.problem import Problem, takes_seed
from learnkit.problem.provenance import UsedCases

_COPIES = "Copies count once. If they are separate trials, let evaluate take a seed, or name them with case_id."


def leave_out_copies(problem: Problem, pools: Mapping[str, CasePool]) -> list[str]:
    """Let equal cases count once, where they would only repeat one result. Returns what the result should say."""
    if _keeps_copies(problem):
        return []
    remarks = []
    for name, pool in pools.items():
        listed = len(pool)
        if pool.endless or (distinct := len(set(pool.digests))) == listed:
            continue
        if _runs_differ(problem):
            remarks.append(
                f"Subdomain {name!r} lists {distinct:,} distinct cases {listed:,} times, each time under another seed. "
                "The verdict speaks of those cases only."
            )
            continue
        pool.leave_out_copies()
        if pool.originals:
            remarks.append(f"Subdomain {name!r} lists {listed:,} cases, of which {len(pool):,} are distinct. {_COPIES}")
    return remarks


def bar(pools: Mapping[str, CasePool], used: Sequence[UsedCases]) -> None:
    """Keep the cases that chose a candidate from confirming it."""
    for name, pool in pools.items():
        if pool.endless:
            pool.barred = range(max((cases.generated.get(name, 0) for cases in used), default=0))
            continue
        lists = [found for cases in used for found in (*cases.searched.items(), *cases.judged.items())]
        # An id that is made from a case's content means the same case in every subdomain.
        related = [ids for home, ids in lists if home == name or home not in pools or pool.digests]
        pool.barred = {id_ for ids in related for id_ in ids}


def divide(
    problem: Problem,
    pools: Mapping[str, CasePool],
    gate: Gate,
    pairs: float,
    *,
    recorded: Mapping[str, Mapping[CaseId, Role]],
    near_miss: Verdict | None,
) -> None:
    """Put every listed case in the search set or the confirmation set.

    Args:
        pairs: how many comparisons the whole budget buys in one subdomain.
        recorded: the journal's division. It stands, even for a case that has moved to another subdomain.
        near_miss: cases that are added while one waits go first to its retest.
    """
    unproven = unsettled(near_miss) if near_miss else {}
    moved = {id_: role for name, roles in recorded.items() for id_, role in roles.items() if has_left(pools, name, id_)}
    elsewhere: dict[CaseId, Role] = {}
    # A case that two subdomains share is in the same set in both. Short lists go first, since they have least to spare.
    for name, pool in sorted(pools.items(), key=lambda item: len(item[1])):
        known = _known_roles(pool, recorded.get(name, {}), moved)
        wanted = allocation.confirmation_cases(gate, len(pool), pairs)
        if not pool.positions.keys().isdisjoint(recorded.get(name, {})):
            kept = sum(role == "confirmation" for role in known.values())
            wanted = max(wanted, kept + _added_to_confirm(gate, len(pool) - len(known), unproven.get(name)))
        pool.divide(wanted, {**elsewhere, **known})
        held = sum(role == "confirmation" for role in pool.roles.values())
        if held < min(wanted, fewest_cases(gate)) or held == len(pool):
            pool.divide(wanted, known)
        elsewhere |= pool.roles
    if _copies_count_once(problem):  # Where the subdomains could not agree, a searched case confirms in none.
        searched = {id_ for pool in pools.values() for id_ in pool.roles if pool.roles[id_] == "search"}
        for pool in pools.values():
            if isinstance(pool.barred, set):
                pool.barred |= searched


def check_enough(pools: Mapping[str, CasePool], gate: Gate, *, searching: bool) -> None:
    """Refuse a subdomain that has too few cases once the copies and the barred cases are left out."""
    fewest = fewest_cases(gate)
    for name, pool in pools.items():
        if pool.endless or gate.fresh_seeds:
            continue
        if len(pool) < fewest + searching:
            raise LearnkitError(
                f"Subdomain {name!r} has too few distinct cases: {len(pool)}, where it needs at least "
                f"{fewest + searching}. {_COPIES}"
            )
        if (left := sum(id_ not in pool.barred for id_ in pool.ids("confirmation"))) < fewest:
            raise LearnkitError(
                f"Subdomain {name!r} has {left} unseen cases left, where it needs at least {fewest}. The others had a "
                "part in choosing the candidate, so they cannot confirm it. Add new cases."
            )


def _added_to_confirm(gate: Gate, added: int, unproven: SubdomainVerdict | None) -> int:
    """How many of the cases that were added to a journal go to the gate. Its old ones may well be spent."""
    if gate.fresh_seeds:
        return 0
    if unproven and unproven.status != "lost" and not sets_holdout(gate):
        return max(unproven.retest_cases or 0, THOROUGH)
    return math.ceil(gate.holdout * added)


def _known_roles(pool: CasePool, recorded: Mapping[CaseId, Role], moved: Mapping[CaseId, Role]) -> dict[CaseId, Role]:
    known: dict[CaseId, Role] = {id_: "search" for id_ in pool.positions if id_ in pool.barred}
    if pool.digests:
        known |= moved
    known |= recorded
    for copy, original in pool.originals.items():
        if known.get(copy) == "search":
            known[original] = "search"
    return {id_: role for id_, role in known.items() if id_ in pool.positions}


def _keeps_copies(problem: Problem) -> bool:
    """Equal rows of a table or of a log are separate observations. Their `evaluate` says so by `keeps_copies`."""
    return bool(problem.case_id or getattr(problem.evaluate, "keeps_copies", False))


def _runs_differ(problem: Problem) -> bool:
    """Whether equal cases run under different seeds. A job of ask and tell always has a seed."""
    return problem.evaluate is None or takes_seed(problem.evaluate)


def _copies_count_once(problem: Problem) -> bool:
    return not _keeps_copies(problem) and not _runs_differ(problem)


def has_left(pools: Mapping[str, CasePool], name: str, id_: CaseId) -> bool:
    """Whether a subdomain no longer holds this case, as after it was renamed or split."""
    return name not in pools or not (pools[name].endless or pools[name].instance_of(id_) in pools[name].positions)


def independent(pools: Mapping[str, CasePool]) -> bool:
    """Whether no two subdomains have a case in common. A function is known by its first two cases."""
    if len(pools) == 1:
        return True
    counts = Counter(id_ for pool in pools.values() for id_ in pool.positions)
    repeated = {id_ for id_, count in counts.items() if count > 1}
    contents = [content for pool in pools.values() for content in _contents(pool, repeated)]
    return len(set(contents)) == len(contents)


def _contents(pool: CasePool, repeated: set[CaseId]) -> set[str]:
    """Of cases that the user names, only those whose names are `repeated` in another subdomain need be read."""
    if pool.digests:
        return {exact for _, exact in pool.digests}
    ids = range(2) if pool.endless else repeated & pool.positions.keys()
    try:
        return {digest(pool.case(id_).data) for id_ in ids}
    except TooDeep:
        return set()
