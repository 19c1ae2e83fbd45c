"""Who is each subdomain's champion after an attempt. A champion gives way only to a finalist that has beaten it."""

import attrs

from learnkit.engine.confirmation.terms import Ruling, Terms
from learnkit.engine.store.record import Champion, Entry, Stage
from learnkit.engine.store.store import Store
from learnkit.evaluation import Verdict
from learnkit.evaluation.objective import Objective
from learnkit.evaluation.trial import judge
from learnkit.evaluation.verdict import strongest_proof
from learnkit.problem.cases import slots_of


def new_champions(store: Store, stage: Stage, terms: Terms, ruling: Ruling) -> dict[str, Champion]:
    """Of several finalists that qualify in a subdomain, the accepted one is taken, or else that of the largest gain."""
    champions = {}
    for name in stage.subdomains:
        qualified = [
            verdict
            for against_baseline, verdict in zip(ruling.against_baseline, ruling.against_incumbent, strict=True)
            if _is_proven(verdict, name) and _beats_champion(store, stage, terms, against_baseline, name)
        ]
        if chosen := strongest_proof(qualified, name, ruling.winner):
            champions[name] = Champion(
                hypothesis=chosen.hypothesis,
                against=stage.first,
                evidence=chosen.subdomains[name],
                tolerance=stage.gate.tolerance,
                call=stage.call["number"],
            )
    return champions


def _is_proven(verdict: Verdict, name: str) -> bool:
    return name in verdict.subdomains and verdict.subdomains[name].proven


def _beats_champion(store: Store, stage: Stage, terms: Terms, against_baseline: Verdict, name: str) -> bool:
    champion, finalist = terms.champions.get(name), store.entries[against_baseline.hypothesis]
    if champion is None:
        return True
    if champion is finalist or name not in terms.fresh:
        return False
    if champion.number == stage.incumbent:  # The gate itself has compared the two.
        return _is_proven(against_baseline, name) and against_baseline.subdomains[name].status == "won"
    return _wins_duel(store, stage, terms, finalist, name)


def _wins_duel(store: Store, stage: Stage, terms: Terms, finalist: Entry, name: str) -> bool:
    """One look at the cases of this attempt. All the duels that the attempt could hold share its risk."""
    slots = slots_of(terms.fresh[name].taken)
    scoring, champion = store.scoring, terms.champions[name]
    results = scoring.paired(finalist.results, champion.results, slots)
    verdict = judge(
        attrs.evolve(stage.gate, tolerance=0.0),
        {name: scoring.objective_gains(results.new, results.old)},
        results={name: results},
        objective=Objective(scoring.measures[0]),
        rivals=len(stage.finalists or ()) * len(terms.champions) * stage.attempts,
    )
    return verdict.accepted
