"""A second chance for a journal's near miss: on fresh cases, or under a tolerance that its old cases support."""

import math
from collections.abc import Sequence
from typing import Any

import attrs

from learnkit.engine.confirmation.terms import Ruling
from learnkit.engine.session import admission, allocation
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import (
    Entry,
    Kind,
    Stage,
    last_attempt,
    near_miss,
    standing,
    unsettled,
    worth_retesting,
)
from learnkit.engine.store.scoring import objective_of
from learnkit.errors import LearnkitError
from learnkit.evaluation import SubdomainVerdict, Verdict
from learnkit.evaluation.gate import Gate, fewest_cases
from learnkit.evaluation.trial import tolerated

_UNADVISED = 100  # The sample of a retest in a subdomain where nothing says how large it should be.


def due(session: Session) -> Kind | None:
    """What `learn` owes the near miss before any search: it does once cases, fresh seeds or tolerance are added."""
    stages, gate = session.stages, session.settings.gate
    attempt, miss = last_attempt(stages.past), near_miss(stages.past)
    if stages.resuming or not attempt or not miss or attempt.call == stages.call:
        return _resumed(session)
    if _tolerable(session, attempt, miss):
        return Kind.REVIEW
    if attempt.untested:  # It was made for a few subdomains, and would take the new cases of all the others.
        return None
    changed = (
        attempt.call["cases"] != stages.call["cases"]
        or gate.fresh_seeds > attempt.gate.fresh_seeds
        or gate.tolerance > attempt.gate.tolerance
        or gate.totals < attempt.gate.totals
        or (session.problem.evaluate is None and attempt.call["budget"] != stages.call["budget"])  # It has no confirm.
    )
    return Kind.RETEST if changed and worth_retesting(miss) and _can_retest(session) else None


def asked(session: Session, candidates: Sequence[Any] | None) -> Kind | None:
    """What `confirm` owes the near miss: it does if it is the one candidate, or if none is given."""
    stages = session.stages
    attempt, miss = last_attempt(stages.past), near_miss(stages.past)
    if stages.resuming:
        return _resumed(session)
    if not attempt or not miss:
        if candidates is None and not standing(stages.past):
            raise LearnkitError(f"The journal {session.settings.journal} holds no near miss. Give candidates.")
        return None
    if candidates is not None and [session.store.find(one) for one in candidates] != [finalist(session)]:
        return None
    if _tolerable(session, attempt, miss):
        return Kind.REVIEW
    return Kind.RETEST if _can_retest(session) else None


def finalist(session: Session) -> Entry:
    miss = near_miss(session.stages.past)
    return session.store.entries[miss.hypothesis] if miss else session.stages.incumbent


def sample_sizes(session: Session) -> dict[str, int]:
    """The fresh cases that a retest wants in each subdomain: as many as were advised, or as have been added since.

    Where the near miss showed no gain, that is none, unless the gate has changed or it never ran there.
    """
    stages, gate = session.stages, session.settings.gate
    attempt, miss = last_attempt(stages.past), near_miss(stages.past)
    if not attempt or not miss:
        return {}
    stands, old = _stands(attempt.gate, gate), attempt.gate
    same_terms = (old.tolerance, old.fresh_seeds, old.totals) == (gate.tolerance, gate.fresh_seeds, gate.totals)
    changed = not (stands and same_terms)
    sizes = dict.fromkeys(session.pools.keys() - miss.subdomains.keys(), _UNADVISED)
    to_test = unsettled(miss) if stands else miss.subdomains
    for name, one in to_test.items():
        if name in session.pools:
            fresh = stages.fresh_count(name)
            added = 0 if fresh == math.inf else fresh - (attempt.fresh or {}).get(name, 0)
            sizes[name] = int(max(one.retest_cases or _UNADVISED * (changed or one.n < 2), added))
    return {name: max(sizes[name], fewest_cases(gate)) for name in session.pools if sizes.get(name, 0) > 0}


def advised_sizes(session: Session) -> dict[str, int]:
    """The part of `sample_sizes` that the refusal advised, or else as many cases as the near miss had."""
    sizes, miss = sample_sizes(session), near_miss(session.stages.past)
    if miss:
        for name, one in miss.subdomains.items():
            sizes[name] = min(sizes.get(name, 0), one.retest_cases or one.n)
    return sizes


def evaluations_needed(session: Session) -> int:
    """What the advised retest takes, with the fresh cases that there are."""
    sizes = advised_sizes(session)
    cases = sum(min(size, session.stages.fresh_count(name)) for name, size in sizes.items() if size)
    return int(2 * cases * session.problem.repeats)


def affordable(session: Session) -> bool:
    """A retest on the crumbs of a budget would add risk and spend cases for nothing, so half of it must be paid for."""
    budget, needed = session.settings.budget, evaluations_needed(session)
    if session.stages.resuming or not budget or budget - session.store.spent >= needed / 2:
        return True
    session.remarks.append(f"To retest the nearest miss, raise the budget to {session.store.spent + needed:,}.")
    return False


def carried(session: Session) -> dict[str, SubdomainVerdict]:
    """The findings that a retest takes over: the proofs that stand, and those where no fresh case can add anything."""
    stages, gate = session.stages, session.settings.gate
    attempt, miss = last_attempt(stages.past), near_miss(stages.past)
    if not attempt or not miss:
        return {}
    stands = _stands(attempt.gate, gate)
    wanted = sample_sizes(session)
    return {
        name: one if stands else attrs.evolve(one, proven=False)
        for name, one in miss.subdomains.items()
        if name in session.pools and (name not in wanted or stages.fresh_count(name) < fewest_cases(gate))
    }


def review(session: Session) -> Ruling:
    """Accept the near miss under the new tolerance.

    That needs no new case. The supported tolerance is a confidence bound, which holds for all tolerances at once.
    """
    miss = near_miss(session.stages.past)
    verdicts = [tolerated(miss, session.settings.gate, objective_of(session.problem))] if miss else []
    winner = next((verdict for verdict in verdicts if verdict.accepted), None)
    return Ruling(against_baseline=verdicts, against_incumbent=verdicts, winner=winner)


def _resumed(session: Session) -> Kind | None:
    kind = session.stages.resuming
    return kind if kind and kind.is_second_chance else None


def _tolerable(session: Session, attempt: Stage, miss: Verdict) -> bool:
    gate = session.settings.gate
    supported = miss.supported_tolerance is not None and gate.tolerance >= miss.supported_tolerance
    return (
        supported
        and session.pools.keys() == miss.subdomains.keys()
        and attempt.reviewable
        and _as_strict(attempt.gate, gate)
    )


def _stands(old: Gate, new: Gate) -> bool:
    return _as_strict(old, new) and old.tolerance <= new.tolerance


def _as_strict(old: Gate, new: Gate) -> bool:
    """Whether what was shown under the old gate counts under the new one, tolerance apart."""
    same_rule = (old.delta, old.worst_loss) == (new.delta, new.worst_loss)
    return same_rule and old.risk <= new.risk and old.fresh_seeds <= new.fresh_seeds


def _can_retest(session: Session) -> bool:
    earlier = carried(session)
    tested = [name for name in session.pools if name not in earlier]
    unproven = [name for name in sample_sizes(session) if name in earlier]
    least = allocation.least_for_gate(session.settings.gate, len(tested), session.problem.repeats)
    if not tested and not unproven:
        session.remarks.append("The nearest miss was not retested: it shows no gain where it is not proven.")
    return admission.can_begin(session, least, tested or unproven) and bool(tested)
