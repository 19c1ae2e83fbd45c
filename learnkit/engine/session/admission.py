"""Whether there are cases and budget enough to begin. If not, the user is told what would do."""

import itertools
from collections.abc import Iterable

import attrs

from learnkit.engine.session import allocation
from learnkit.engine.session.opening import Session
from learnkit.engine.session.settings import Settings
from learnkit.engine.store.record import total_cost
from learnkit.errors import LearnkitError, blaming
from learnkit.evaluation.gate import fewest_cases
from learnkit.problem.features import FeatureTable
from learnkit.problem.problem import Problem, takes_seed
from learnkit.spaces.codec import belongs

_FEATURES_TRIED = 1000  # The first so many cases of a list are checked.
_MADE_CASES_TRIED = 10  # A function may be slow to make them.


def for_learning(problem: Problem, settings: Settings) -> tuple[Settings, list[str]]:
    """Check a call of `learn`. Returns its settings, with the default budget if it has no limit, and remarks."""
    least, remarks = least_for_round(problem, settings), []
    if settings.budget is None and settings.seconds is None and settings.total_cost is None:
        usual = allocation.default_budget(len(problem.subdomains), problem.repeats)
        settings = attrs.evolve(settings, budget=max(usual, 4 * least) * settings.rounds)
        remarks.append(f"No budget or time was given, so the default budget of {settings.budget:,} applied.")
    _check(problem, settings, least * settings.rounds, fewest_cases(settings.gate) * settings.rounds, search=1)
    for hypothesis in settings.start:
        if hasattr(problem.space, "contains") and not belongs(problem.space, hypothesis):
            raise LearnkitError(f"start holds {hypothesis!r:.200}, which lies outside the problem's space.")
    return settings, remarks


def for_confirming(problem: Problem, settings: Settings, candidates: Iterable[object]) -> list[str]:
    """Check a call of `confirm`. Returns remarks."""
    candidates = list(candidates)
    least = least_for_gate(problem, settings, len(candidates)) if candidates else 0
    _check(problem, settings, least, fewest_cases(settings.gate), search=int(bool(settings.journal)))
    bounded = hasattr(problem.space, "contains")
    return [
        f"The candidate {one!r:.200} lies outside the problem's space."
        for one in candidates
        if bounded and one is not problem.incumbent and not belongs(problem.space, one)
    ]


def least_for_round(problem: Problem, settings: Settings) -> int:
    """A later round's finalist faces the first incumbent too, which costs as much as a second finalist."""
    gate = least_for_gate(problem, settings, finalists=min(settings.rounds, 2))
    return allocation.least_for_search(len(problem.subdomains), problem.repeats) + gate


def least_for_gate(problem: Problem, settings: Settings, finalists: int) -> int:
    return allocation.least_for_gate(settings.gate, len(problem.subdomains), problem.repeats, finalists)


def least_for_audit(session: Session) -> int:
    """An audit cannot be skipped, so a budget that is too small for it is refused."""
    least = allocation.least_for_gate(session.settings.gate, len(session.stages.unaudited()), session.problem.repeats)
    if not session.stages.resuming:
        budget, spent = session.settings.budget, session.store.spent
        if budget is not None and budget < spent + least:
            raise LearnkitError(
                f"This budget is too small for the new subdomains. It counts the {spent:,} evaluations that the "
                f"journal has made, so the least that would do is {spent + least}."
            )
    return least


def can_begin(session: Session, least: int, subdomains: Iterable[str] | None = None) -> bool:
    """Whether there are evaluations and fresh cases for another attempt; if not, the result says so."""
    settings, spent, stages = session.settings, session.store.spent, session.stages
    if stages.stopped:
        return False
    names = session.pools if subdomains is None else subdomains
    if used_up := [name for name in names if stages.fresh_count(name) < fewest_cases(settings.gate)]:
        remark = f"The confirmation cases of {', '.join(used_up)} are spent. Add cases to go on learning."
    elif settings.budget is not None and settings.budget - spent < least:
        remark = (
            f"The budget counts the {spent:,} evaluations already made. To go on, raise it above {spent + least:,}."
        )
    elif settings.total_cost and (cost := total_cost(session.store.entries)) >= settings.total_cost:
        remark = f"The total cost counts the {cost:,.6g} already spent. To go on, raise it."
    else:
        return True
    just_retested = stages.past and stages.past[-1].call == stages.call and stages.past[-1].kind.is_second_chance
    if not just_retested and remark not in session.remarks:
        session.remarks.append(remark)
    return False


def _check(problem: Problem, settings: Settings, least: int, confirmation: int, search: int) -> None:
    if settings.total_cost and problem.maximize:
        raise LearnkitError("total_cost limits the sum of the results, so they must be costs; leave maximize off.")
    if settings.gate.fresh_seeds and problem.evaluate is not None and not takes_seed(problem.evaluate):
        raise LearnkitError("fresh_seeds needs an evaluate that takes a keyword seed: without one, runs would repeat.")
    if not settings.gate.fresh_seeds:
        _check_sizes(problem, confirmation, search)
    if problem.features:  # The gate reads them last, which would be a late time for an error.
        _check_features(problem)
    _check_budget(settings, least)


def _check_sizes(problem: Problem, confirmation: int, search: int) -> None:
    for name, cases in problem.subdomains.items():
        if not callable(cases) and len(cases) < confirmation + search:
            needs = f"{confirmation} to confirm on" + (" and one to search on" if search else "")
            raise LearnkitError(
                f"Subdomain {name!r} has too few cases: {len(cases)}, where it needs at least {confirmation + search} "
                f"({needs}). Add cases, or merge it with another subdomain."
            )


def _check_features(problem: Problem) -> None:
    for name, cases in problem.subdomains.items():
        tried = map(cases, range(_MADE_CASES_TRIED)) if callable(cases) else itertools.islice(cases, _FEATURES_TRIED)
        with blaming(f"Subdomain {name!r}"):
            FeatureTable.of_cases(problem, tried)


def _check_budget(settings: Settings, least: int) -> None:
    if settings.budget is not None and settings.budget < least:
        raise LearnkitError(
            f"This budget is too small to confirm anything: the least that would do is {least}. "
            "A few hundred evaluations for each subdomain is a more useful start."
        )
