"""The selector's loop: search for a portfolio, fix the rules, prove them, and fit the guess to all that is known."""

import math
from collections.abc import Sequence
from typing import Any

import attrs

from learnkit.engine import loop
from learnkit.engine.confirmation.step import allowance
from learnkit.engine.search.step import search
from learnkit.engine.session import admission
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Kind, Stage, all_champions, latest_selector, standing
from learnkit.selection.feature_check import check_features_unchanged, feature_digests
from learnkit.selection.fitting import best_choices, provable_columns
from learnkit.selection.portfolio import PortfolioSearch, affordable_cases
from learnkit.selection.proof import RuleTrial
from learnkit.selection.rules import Rule, decode_rules, encode_rules
from learnkit.selection.sample import Sample, categories, draw, joined

_MOST_RULES = 8
_MOST_GUESSES = 12  # The guess learns from twice the cases, and no risk is divided among its rules.
_STANDS = "The new rules did not beat those of an earlier call on unseen cases, so those stand."
_STOPPED = "The time or the total cost ran out before the gate had run the cases that it planned."


def learn_rules(session: Session, strategy: Any) -> None:
    """Leave a selector in the last stage. As in `engine.loop`, a resumed call skips the steps that are on record."""
    stages = session.stages
    stored = latest_selector(session.journal.contents.stages) if session.journal else None
    if stored and not session.settings.trust_journal:
        check_features_unchanged(session, stored)
    if stages.interrupted and stages.interrupted.kind is Kind.SELECT:
        _attempt(session, stages.enter(stages.interrupted), strategy)
        stages.interrupted = None
    loop.catch_up(session, parts=2)
    least = admission.least_for_round(session.problem, session.settings)
    if stages.resuming or admission.can_begin(session, least):
        _attempt(session, stages.begin(Kind.SELECT, baseline=session.store.first), strategy)


def _attempt(session: Session, stage: Stage, strategy: Any) -> None:
    if not stage.finished:
        searched, unseen = draw(session, stage)
        if stage.searching:
            stage = _fix_rules(session, stage, strategy, searched)
        _prove(session, stage, searched, unseen)
    session.stages.past.append(stage)


def _fix_rules(session: Session, stage: Stage, strategy: Any, searched: Sample) -> Stage:
    """The rules are stored before the gate runs, so that a crash cannot buy a second try."""
    entries, earlier = session.store.entries, latest_selector(session.stages.past) or {}
    numbers = [rule["hypothesis"] for rule in (*earlier.get("rules", ()), *earlier.get("guess", ()))]
    numbers += [champion.hypothesis for champion in session.stages.champions.values()]
    portfolio = PortfolioSearch(session, strategy, searched, [entries[int(number)].hypothesis for number in numbers])
    stage, _ = search(session, stage, portfolio)
    members = _well_tested(session, searched, portfolio.members)
    measured, gains = searched.measured(session.store, members)
    kept = provable_columns(measured.table, gains, _MOST_RULES, session.settings.gate.risk)
    planned = _fitted(session, searched, [members[column] for column in kept], _MOST_RULES)
    stage.finalists = list(dict.fromkeys(int(rule.hypothesis) for rule in planned))
    stage.selector = {"planned": encode_rules(planned), "portfolio": [entry.number for entry in portfolio.members]}
    stage.allowance = allowance(session, stage)
    session.stages.save(stage)
    return stage


def _prove(session: Session, stage: Stage, searched: Sample, unseen: Sample) -> None:
    store, past, fixed = session.store, session.stages.past, stage.selector or {}
    last = store.spent + (math.inf if stage.allowance is None else stage.allowance)
    earlier = latest_selector(past) or {}
    old_rules = decode_rules(earlier.get("rules", ()))
    proof = RuleTrial(session, stage, unseen, decode_rules(fixed["planned"]), old_rules)
    judged = proof.judged(searched)
    proven = [rule for rule in judged if rule.verdict and rule.verdict.accepted]
    refused = [rule for rule in judged if rule not in proven]
    remarks = [_STOPPED] if proof.runner.stopped else []

    everything = joined(unseen, searched)
    members = [store.entries[number] for number in fixed["portfolio"]]
    if members and not proof.runner.stopped:  # What is left of the budget improves the guess.
        sound = [entry for entry in members if not store.failed(entry)]
        count = affordable_cases(everything.cases, [store.first, *sound], last - store.spent)
        proof.runner.run(session.scheduler.plan(sound, store.first, everything.cases[:count]))
    members = _well_tested(session, everything, members)
    guess = _fitted(session, everything, members, _MOST_GUESSES)
    if any(store.entries[int(rule.hypothesis)] not in members for rule in proven):
        guess = [attrs.evolve(rule, verdict=None) for rule in proven]

    stage.selector = {
        "incumbent": str(store.first.number),
        "features": everything.table.kinds,
        "categories": categories(everything.table),
        "rules": encode_rules(proven),
        "refused": encode_rules(refused),
        "guess": encode_rules(guess),
        "measure": attrs.asdict(store.scoring.measures[0]),
        "tolerance": session.settings.gate.tolerance,
        "remarks": remarks,
    }
    if old_rules and not proof.beats_standing(proven):
        stage.selector |= {"rules": earlier["rules"], "tolerance": earlier["tolerance"], "remarks": [*remarks, _STANDS]}
        stage.selector["features"] = earlier["features"] | everything.table.kinds
    if session.journal:
        stage.selector["feature digests"] = feature_digests(
            session, decode_rules(stage.selector["rules"]), everything.cases
        )
    session.stages.conclude(stage, [], standing(past), all_champions(past))


def _well_tested(session: Session, sample: Sample, members: Sequence[Entry]) -> list[Entry]:
    """A hypothesis that has failed is run no more, so it is left out unless it ran on most of the cases."""
    measured, _ = sample.measured(session.store, members)
    slots = [case.slots[0] for case in measured.cases]
    return [entry for entry in members if sum(slot in entry.known for slot in slots) >= len(slots) / 2]


def _fitted(session: Session, sample: Sample, members: Sequence[Entry], most: int) -> list[Rule]:
    measured, gains = sample.measured(session.store, members)
    return [Rule(region, str(members[column].number)) for region, column in best_choices(measured.table, gains, most)]
