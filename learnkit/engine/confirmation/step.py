"""The confirmation step: set up the gate for a stage's finalists, and say who won."""

import math

import attrs
import numpy as np

from learnkit.engine.confirmation.contests import Contest, Contests
from learnkit.engine.confirmation.terms import Ruling, Terms
from learnkit.engine.session import allocation, holdout
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Stage, mean_cost
from learnkit.engine.store.scoring import objective_of
from learnkit.evaluation import Verdict
from learnkit.evaluation.rules import rule_of
from learnkit.evaluation.trial import Trial

_TIME_TRUSTED = 0.8  # Only this share of the time left is planned for, since the gate's cases may be slower.
_SHARED = (
    "Some subdomains have cases in common, so what is proven was chosen by Holm's procedure. It has the stated risk, "
    "and so has an acceptance; the two together have at most twice that."
)
_RESEEDED = "It was confirmed on known instances under fresh seeds, so this speaks of those instances only."
_OUT_OF_TIME = "Time ran out before the gate had run the cases that it planned."
_OUT_OF_COST = "The total cost ran out before the gate had run the cases that it planned."
_CUT_SHORT = "A run was cut short at what was left of the total cost, so this stays undecided. Raise total_cost."


def evaluations_left(session: Session, stage: Stage, least: int = 0) -> float:
    """What the gate can count on. Time and cost are estimates, so they never leave it under its `least`."""
    store, speed = session.store, session.scheduler.speed
    estimates = [math.inf]
    if stage.seconds and speed < math.inf:
        estimates.append(_TIME_TRUSTED * speed * (stage.seconds - session.clock.elapsed))
    if stage.total_cost and (price := mean_cost(store.baseline)):
        estimates.append((stage.total_cost - session.scheduler.cost) / price)
    return min((stage.budget or math.inf) - store.spent, max(min(estimates), least))


def allowance(session: Session, stage: Stage) -> int | None:
    """The evaluations of the gate's plan, which is fixed with the finalists; None for no limit."""
    entrants = len(stage.finalists or ()) + len(stage.baselines) - 1
    least = allocation.least_for_gate(session.settings.gate, len(stage.tested), session.problem.repeats, entrants)
    left = evaluations_left(session, stage, least)
    return None if left == math.inf else int(left)


def run_gate(session: Session, stage: Stage, terms: Terms) -> Ruling:
    """Run a stage's finalists through the gate."""
    if not stage.finalists:
        return Ruling()
    store, gate, fresh = session.store, session.settings.gate, terms.fresh
    independent = holdout.independent(session.pools)
    finalists = [store.entries[number] for number in stage.finalists]
    # A later round's finalist must beat the first incumbent too. It meets both at once, so no order favours it.
    baselines = [store.entries[number] for number in stage.baselines]

    def trial(before: dict[str, np.ndarray]) -> Trial:
        return Trial(
            gate,
            fresh,
            objective=objective_of(session.problem),
            rivals=len(finalists) * stage.attempts,
            margins=store.scoring.margins,
            before=before,
            earlier=terms.earlier,
            independent=independent,
            known_better=terms.known_better,
        )

    contests = Contests(session, stage, fresh, finalists, baselines, trial, terms.champions)
    winner = contests.run()
    reseeded = gate.fresh_seeds and not all(session.pools[name].endless for name in fresh)

    def verdict(contest: Contest) -> Verdict:
        found = contest.trial.verdict(contest.entry.number)
        partly_proven = not found.accepted and any(one.proven for one in found.subdomains.values())
        cut_short = bool(contests.runner.cut_short & {contest.entry, contest.baseline})
        warnings = {
            _RESEEDED: reseeded,
            _OUT_OF_TIME: contests.runner.out_of_time,
            _OUT_OF_COST: contests.runner.out_of_cost and not cut_short,
            _CUT_SHORT: cut_short,
            _SHARED: partly_proven and not independent and rule_of(gate).sequential,
        }
        return attrs.evolve(
            found,
            subdomains={name: found.subdomains[name] for name in stage.subdomains if name in found.subdomains},
            warnings=[warning for warning, applies in warnings.items() if applies],
        )

    verdicts = {entry: [verdict(one) for one in contests.of(entry)] for entry in finalists}
    return Ruling(
        against_baseline=[found[0] for found in verdicts.values()],
        against_incumbent=[found[-1] for found in verdicts.values()],
        winner=verdicts[winner][-1] if winner else None,
    )
