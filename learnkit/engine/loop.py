"""The loop: search, fix the finalists, confirm, promote. Start reading here.

A stage is recorded as it goes. When a journal is resumed, the same code runs again: a step whose outcome is on record
is skipped, and the one that was interrupted is replayed.
"""

from collections.abc import Sequence
from typing import Any

import attrs

from learnkit.engine.confirmation import retest
from learnkit.engine.confirmation import step as confirmation
from learnkit.engine.search import step as search
from learnkit.engine.session import admission
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Stage, standing

_AUDIT_SHARE = 0.25  # The share of what is left of the budget that an audit may take.
_RETEST_SHARE = 0.5  # And that which a retest may take before a search, unless it needs more.


def learn(session: Session, strategy: Any) -> None:
    """Search and confirm, round by round, after settling whatever the journal has left open."""
    catch_up(session)
    if not reconsider(session):
        return
    least = admission.least_for_round(session.problem, session.settings)
    for rounds_left in range(session.settings.rounds, 0, -1):
        if not session.stages.resuming and not admission.can_begin(session, least):
            break
        stage = session.stages.begin("search", share=1 / rounds_left, least=least, rounds_left=rounds_left)
        finalists: Sequence[Entry] = ()
        if stage.finalists is None:
            stage, finalists = search.search(session, stage, strategy)
        judge(session, stage, finalists)


def judge(session: Session, stage: Stage, finalists: Sequence[Entry]) -> None:
    """Fix the finalists, confirm them on unseen cases, and promote the winner."""
    if stage.finalists is None:  # They are stored first, so that a crash cannot buy a second try.
        stage.finalists = [entry.number for entry in finalists]
        stage.allowance = confirmation.allowance(session, stage)
        session.stages.save(stage)
    if stage.verdicts is None:
        verdicts, winner = retest.review(session) if stage.kind == "review" else confirmation.confirm(session, stage)
        holder = standing(session.stages.past)
        if stage.kind == "audit":  # The holder gains the added subdomains, or is withdrawn.
            holder = holder and winner and attrs.evolve(holder, subdomains={**holder.subdomains, **winner.subdomains})
            winner = None
        session.stages.conclude(stage, verdicts, winner or holder)
    session.stages.past.append(stage)


def confirm(session: Session, candidates: Sequence[Any] | None) -> None:
    """The gate alone, for given candidates or for the journal's near miss."""
    catch_up(session)
    if kind := retest.asked(session, candidates):
        second_chance(session, kind)
    elif candidates:
        least = admission.least_for_gate(session.problem, session.settings, len(candidates))
        if session.stages.resuming or admission.can_begin(session, least):
            finalists = list(dict.fromkeys(map(session.store.entry, candidates)))
            judge(session, session.stages.begin("confirm"), finalists)


def catch_up(session: Session) -> None:
    """Finish a gate that was interrupted under a smaller budget. Then audit the standing incumbent, which must also
    beat the first in any subdomain that has been added since, or it falls."""
    stages = session.stages
    if stages.interrupted:
        judge(session, stages.enter(stages.interrupted), ())
    if stages.resuming == "audit" or (stages.unaudited() and not stages.resuming):
        least = admission.least_for_audit(session)
        judge(session, stages.begin("audit", share=_AUDIT_SHARE, least=least), [stages.incumbent])


def reconsider(session: Session) -> bool:
    """Give the near miss what it is due before any new search. Returns whether to go on to one."""
    kind = retest.due(session)
    if kind == "retest" and not retest.affordable(session):
        return False
    if kind:
        second_chance(session, kind, share=_RETEST_SHARE)
    return kind != "review"  # A tolerance was offered as the end of the run, at a stated price.


def second_chance(session: Session, kind: retest.Kind, share: float = 1.0) -> None:
    """The last near miss meets the gate again: on fresh cases, or under a tolerance."""
    finalist, budget = retest.finalist(session), session.settings.budget
    least = min(retest.evaluations_needed(session, advised=True), budget - session.store.spent) if budget else 0
    judge(session, session.stages.begin(kind, share=share, least=least), [finalist])
