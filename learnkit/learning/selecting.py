"""`learn_selector`: which hypothesis suits which case."""

import os
from functools import partial
from typing import Any

import attrs

from learnkit.engine.search import registry
from learnkit.engine.session.settings import Settings
from learnkit.errors import LearnkitError
from learnkit.learning.calls import check_evaluates, learning_session
from learnkit.learning.live import check_report, reported, write_or_warn
from learnkit.learning.past_runs import remember_run
from learnkit.problem.problem import Problem
from learnkit.selection.loop import learn_rules
from learnkit.selection.selector import Selector
from learnkit.spaces.identity import identity_of


def learn_selector(
    problem: Problem, strategy: Any = "population", *, report: str | os.PathLike[str] | None = None, **settings: Any
) -> Selector:
    """Find hypotheses that complement each other, and a few rules that choose among them by a case's features.

    The rules are fixed on the search cases. Each hypothesis then meets the gate on the unseen cases that they send to
    it, and all share one risk.

    Args:
        problem: what to improve. It needs `features`.
        strategy: as for `learn`. It searches once for each kind of case. A space that is small enough is run in full.
        report: as for `learn`.
        settings: the keywords of `learn`. `rounds` must be 1.

    Returns:
        A `Selector`, whose `choose(features)` gives a proven hypothesis or the incumbent.
    """
    check_evaluates(problem)
    chosen, strategy = Settings.of("learn_selector", settings), registry.resolve(strategy)
    if problem.features is None:
        raise LearnkitError(
            'learn_selector needs the features of a case. Give the problem features=lambda case: {"size": ...}.'
        )
    if chosen.rounds != 1:
        raise LearnkitError("learn_selector learns in one round. To go on later, give it a journal and more cases.")
    check_report(report, chosen.journal)
    with learning_session(problem, _Selecting(strategy), chosen) as session:
        result = reported(session, report, partial(learn_rules, session, strategy))
        remember_run(session)
    if result.selector_data is None:
        raise LearnkitError(" ".join(["No selector could be learned.", *session.remarks]))
    selector = Selector.of(result, result.selector_data, problem.space)
    if report is not None:
        write_or_warn(report, selector)
    return selector


@attrs.frozen
class _Selecting:
    """Tells a journal that this call is not one of `learn` with the same strategy."""

    strategy: Any

    def journal_identity(self) -> dict[str, Any]:
        return {"kind": "selector", "strategy": identity_of(self.strategy)}
