"""The loop: search, fix the finalists, confirm, promote. Start reading here.

A stage is recorded as it goes. When a journal is resumed, the same code runs again: a step whose outcome is on record
is skipped, and the one that was interrupted is replayed.
"""

from collections.abc import Sequence
from typing import Any

import attrs

from learnkit.engine.confirmation import retest
from learnkit.engine.confirmation.step import allowance
from learnkit.engine.kinds import KINDS
from learnkit.engine.search.step import search
from learnkit.engine.session import admission, allocation
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Kind, Stage, all_champions

_CATCH_UP_SHARE = 0.25  # The share of the remaining budget that an audit may take, or all defences together.
_RETEST_SHARE = 0.5  # The share that a retest may take before a search, unless it needs more.


def learn(session: Session, strategy: Any) -> None:
    """Search and confirm, round by round, after settling whatever the journal has left open."""
    catch_up(session, parts=2)
    if not reconsider(session):
        return
    stages, rounds = session.stages, session.settings.rounds
    least = admission.least_for_round(session.problem, session.settings)
    for rounds_left in range(rounds, 0, -1):
        tested = stages.with_fresh_cases()  # Nothing can be proven in the others, so they are not searched.
        if not stages.resuming and not admission.can_begin(session, least, tested or None):
            break
        stage = stages.begin(
            Kind.SEARCH, share=1 / rounds_left, least=least, rounds_left=rounds_left, attempts=rounds, tested=tested
        )
        finalists: Sequence[Entry] = ()
        if stage.searching:
            pools = {name: session.pools[name] for name in stage.tested}
            stage, finalists = search(attrs.evolve(session, pools=pools), stage, strategy)
        finish_stage(session, stage, finalists)


def finish_stage(session: Session, stage: Stage, finalists: Sequence[Entry]) -> None:
    """Fix the finalists, confirm them on unseen cases, and promote the winner."""
    if stage.searching:  # They are stored first, so that a crash cannot buy a second try.
        stage.finalists = [entry.number for entry in finalists]
        stage.allowance = allowance(session, stage)
        session.stages.save(stage)
    if not stage.finished:
        KINDS[stage.kind](session, stage).settle()
    session.stages.past.append(stage)


def confirm(session: Session, candidates: Sequence[Any] | None) -> None:
    """The gate alone, for given candidates or for the journal's near miss."""
    catch_up(session, parts=2 if candidates else 1)
    if kind := retest.asked(session, candidates):
        second_chance(session, kind)
    elif candidates:
        least = admission.least_for_gate(session.problem, session.settings, len(candidates))
        if session.stages.resuming or admission.can_begin(session, least):
            finalists = list(dict.fromkeys(map(session.store.entry, candidates)))
            finish_stage(session, session.stages.begin(Kind.CONFIRM), finalists)


def catch_up(session: Session, parts: int) -> None:
    """Finish a gate that was interrupted under a smaller budget, and test old proofs against what has changed.

    These tests take one of so many `parts` of the unspent confirmation cases, and leave the rest to what follows.
    """
    stages, incumbent = session.stages, session.store.first
    if stages.interrupted:
        finish_stage(session, stages.enter(stages.interrupted), ())
    if stages.past and stages.past[-1].first != incumbent.number:
        finish_stage(session, stages.begin(Kind.HANDOVER, baseline=incumbent), ())
    if stages.resuming is Kind.AUDIT or (stages.unaudited() and not stages.resuming):
        least, added = admission.least_for_audit(session), stages.unaudited()
        stage = stages.begin(
            Kind.AUDIT, share=_CATCH_UP_SHARE, least=least, rounds_left=parts, tested=added, baseline=incumbent
        )
        finish_stage(session, stage, [stages.incumbent])
    defend_champions(session, parts)


def defend_champions(session: Session, parts: int) -> None:
    """Each champion that was proven against another incumbent meets the problem's own, once in a call."""
    stages, incumbent = session.stages, session.store.first
    waiting: dict[int, list[str]] = {}
    for name, champion in all_champions(stages.past).items():
        if name in session.pools and incumbent.number not in (champion.against, champion.hypothesis):
            waiting.setdefault(champion.hypothesis, []).append(name)
    for number, names in waiting.items():
        tested = [name for name in names if name in stages.with_fresh_cases()]
        least = allocation.least_for_gate(session.settings.gate, len(tested), session.problem.repeats)
        if stages.resuming is Kind.DEFENCE or (
            not stages.resuming and admission.can_begin(session, least, tested or names)
        ):
            stage = stages.begin(
                Kind.DEFENCE,
                share=_CATCH_UP_SHARE / len(waiting),
                least=least,
                rounds_left=parts,
                attempts=len(waiting),
                tested=tested,
                baseline=incumbent,
            )
            finish_stage(session, stage, [session.store.entries[number]])


def reconsider(session: Session) -> bool:
    """Give the near miss what it is due before any new search. Returns whether to go on to one."""
    kind = retest.due(session)
    if kind is Kind.RETEST and not retest.affordable(session):
        return False
    if kind:
        second_chance(session, kind, share=_RETEST_SHARE, parts=2)
    return kind is not Kind.REVIEW  # A tolerance was offered as the end of the run, at a stated price.


def second_chance(session: Session, kind: Kind, share: float = 1.0, parts: int = 1) -> None:
    """The last near miss meets the gate again: on fresh cases, or under a tolerance."""
    finalist, budget = retest.finalist(session), session.settings.budget
    least = min(retest.evaluations_needed(session), budget - session.store.spent) if budget else 0
    finish_stage(session, session.stages.begin(kind, share=share, least=least, rounds_left=parts), [finalist])
