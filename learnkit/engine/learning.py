"""The two ways in: `learn` searches and confirms, `confirm` only confirms."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from learnkit.engine import registry
from learnkit.engine.budget import default_budget, least_for_gate, least_for_search
from learnkit.engine.digest import digest, settings_digest
from learnkit.engine.problem import Problem, check_is_problem
from learnkit.engine.result import Result
from learnkit.engine.session import Session, open_session
from learnkit.engine.settings import Settings
from learnkit.errors import LearnkitError
from learnkit.evaluation.gate import Gate, fewest_cases

_DEFAULT_GATE = Gate()
_AUDIT_SHARE = 0.25  # of what is left of the budget


def learn(
    problem: Problem,
    strategy: Any = "population",
    *,
    budget: int | None = None,
    seconds: float | None = None,
    gate: Gate = _DEFAULT_GATE,
    rounds: int = 1,
    workers: int = 1,
    executor: Any = None,
    timeout: float | None = None,
    memory: float | None = None,
    journal: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Result:
    """Search for a better hypothesis, and accept it only if it wins in every subdomain on cases it has not seen.

    Args:
        problem: what to improve.
        strategy: a name, or an object with `search(lab)`, which is copied.
        budget: a hard cap on calls of `evaluate`, the incumbent's and the gate's included.
        seconds: a limit on time. With neither limit, a default budget applies, and the result states it.
        gate: what it takes to be accepted.
        rounds: how many times to search and confirm; each winner is the next round's incumbent.
        workers: processes that evaluate.
        executor: a Dask client, to evaluate on a cluster instead.
        timeout: seconds after which an evaluation fails.
        memory: megabytes beyond which an evaluation fails.
        journal: a file that keeps the run. The same call resumes it, and a changed call builds on it.
        seed: with a budget and a repeatable `evaluate`, one seed gives one result, whatever the workers.
        progress: whether to draw a progress bar; by default, on a terminal.
    """
    check_is_problem(problem)
    settings = Settings(
        budget=budget,
        seconds=seconds,
        gate=gate,
        rounds=rounds,
        workers=workers,
        executor=executor,
        timeout=timeout,
        memory=memory,
        journal=journal,
        seed=seed,
        progress=progress,
    )
    strategy = registry.resolve(strategy)
    count, repeats = len(problem.subdomains), problem.repeats
    # A later round's winner faces the first incumbent too, which costs as much as a second finalist.
    least = least_for_search(count, repeats) + least_for_gate(gate, count, repeats, finalists=min(settings.rounds, 2))
    unlimited = budget is None and seconds is None
    if unlimited:
        settings = attrs.evolve(settings, budget=max(default_budget(count, repeats), 4 * least) * settings.rounds)
    _check_sizes(problem, fewest_cases(gate) * settings.rounds, search=1)
    _check_budget(settings, least * settings.rounds)
    with open_session(problem, settings, settings_digest(strategy) if journal else "", holdout=gate.holdout) as session:
        if unlimited:
            session.remarks.append(
                f"No budget or time was given, so the default budget of {settings.budget:,} applied."
            )
        _audit(session)
        for rounds_left in range(settings.rounds, 0, -1):
            if not session.resuming and not _can_go_on(session, least):
                break
            stage = session.begin("search", share=1 / rounds_left, least=least, rounds_left=rounds_left)
            session.search(stage, strategy)
            session.confirm(stage)
        return session.result()


def confirm(problem: Problem, candidates: Iterable[Any], *, gate: Gate = _DEFAULT_GATE, **settings: Any) -> Result:
    """Put given hypotheses through the gate, with no search. The risk is divided among them.

    It takes `learn`'s keywords, except `rounds`. Without a journal, every case of a list may be used, so none of them
    may have had a part in choosing the candidates.
    """
    check_is_problem(problem)
    if isinstance(candidates, str | Mapping) or not isinstance(candidates, Iterable):
        raise LearnkitError("confirm takes a list of candidates; put a single one in brackets.")
    given, chosen = list(candidates), Settings.of("confirm", {"gate": gate, **settings}, without="rounds")
    if not given:
        raise LearnkitError("confirm needs at least one candidate.")
    least = least_for_gate(gate, len(problem.subdomains), problem.repeats, len(given))
    _check_sizes(problem, fewest_cases(gate), search=int(bool(chosen.journal)))
    _check_budget(chosen, least)
    task, holdout = (digest(given), gate.holdout) if chosen.journal else ("", 1.0)
    with open_session(problem, chosen, task, holdout=holdout) as session:
        _audit(session)
        if session.resuming or _can_go_on(session, least):
            stage = session.begin("confirm")
            session.fix(stage, list(dict.fromkeys(map(session.ledger.entry, given))))
            session.confirm(stage)
        return session.result()


def _audit(session: Session) -> None:
    """A standing incumbent must also beat the first in the subdomains that have been added since, or it falls."""
    added = session.unaudited()
    if session.resuming == "audit" or (added and not session.resuming):
        least = least_for_gate(session.settings.gate, len(added), session.problem.repeats)
        if not session.resuming:
            _check_budget(session.settings, session.ledger.spent + least)
        holder = session.incumbent
        stage = session.begin("audit", share=_AUDIT_SHARE, least=least)
        session.fix(stage, [holder])
        session.confirm(stage)


def _can_go_on(session: Session, least: int) -> bool:
    """Whether there are evaluations and fresh cases for another attempt; if not, the result says so."""
    budget, spent = session.settings.budget, session.ledger.spent
    used_up = [name for name in session.pools if session.fresh_count(name) < fewest_cases(session.settings.gate)]
    if used_up:
        session.remarks.append(
            f"The confirmation cases of {', '.join(used_up)} are spent. Add cases to go on learning."
        )
    elif budget is not None and budget - spent < least:
        session.remarks.append(
            f"The budget counts the {spent:,} evaluations already made. To go on, raise it above {spent + least:,}."
        )
    else:
        return True
    return False


def _check_sizes(problem: Problem, confirmation: int, search: int) -> None:
    for name, cases in problem.subdomains.items():
        if not callable(cases) and len(cases) < confirmation + search:
            needs = f"{confirmation} to confirm on" + (" and one to search on" if search else "")
            raise LearnkitError(
                f"Subdomain {name!r} has too few cases: {len(cases)}, where it needs at least {confirmation + search} "
                f"({needs}). Add cases, or merge it with another subdomain."
            )


def _check_budget(settings: Settings, least: int) -> None:
    if settings.budget is not None and settings.budget < least:
        raise LearnkitError(
            f"This budget is too small to confirm anything: the least that would do is {least}. "
            "A few hundred evaluations for each subdomain is a more useful start."
        )
