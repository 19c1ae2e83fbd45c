"""How a run ended, able to show itself."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from learnkit.display import Displayed, Page, as_text
from learnkit.engine.journal import is_being_written, read_contents
from learnkit.engine.journal.hypotheses import decode_entries
from learnkit.engine.search.step import spare_lab
from learnkit.engine.session.opening import Session
from learnkit.engine.store.scoring import Scoring
from learnkit.errors import LearnkitError, blaming
from learnkit.learning.past_runs import remember_journal
from learnkit.report.run import run_page
from learnkit.report.tidy import result_rows
from learnkit.results.findings import Findings


class Result(Findings, Displayed):
    """What `learn` and `confirm` found. With a journal, it covers all of the journal's runs.

    It has three answers. `best` is a candidate that won in every subdomain if one was `accepted`, else the incumbent.
    `proven` says what to use in each subdomain, at the same risk. `guess` is the best single choice, with no
    guarantee. Print it for the reasons; in a notebook it shows as a page.

    Attributes:
        problem: None for a result that was read from a journal.
        evaluations: the calls of `evaluate`.
        journal: the path of its journal, if it has one.
        repeated: whether this call only repeated the journal's verdict.
        rechecked: how many of the journal's results this call measured again. They came out the same.
        running: whether it was read from the journal of a run that is still going.
    """

    def rows(self, table: str = "verdicts") -> list[dict[str, Any]]:
        """A tidy table, for a data frame or a CSV file: "verdicts", "history" or "cases"."""
        return result_rows(self, table)

    def to_page(self) -> Page:
        """All that there is to show of it, as blocks of `learnkit.display`."""
        return run_page(self)

    def __str__(self) -> str:
        return as_text(run_page(self, pictures=False))

    def __repr__(self) -> str:
        return f"Result(accepted={self.accepted}, best={self.best!r:.200}, evaluations={self.evaluations})"


def read_journal(path: str | os.PathLike[str], space: Any = None) -> Result:
    """The result that a journal holds, finished or not. It can be read while its run is going.

    Args:
        path: the journal's file.
        space: the problem's rule space. Without it, hypotheses have only `.data` and `.text`.
    """
    journal = Path(path)
    if not journal.exists():
        raise LearnkitError(f"There is no journal {path}.")
    held = is_being_written(journal)  # Asked first, so that a run which ends meanwhile is not called stopped.
    contents = read_contents(journal)
    if not contents.entries:
        raise LearnkitError(f"The journal {path} holds nothing yet.")
    for (entry, slot), observations in contents.unfinished.items():
        for observation in observations:
            entry.keep(slot, observation)
    if space is not None:
        with blaming(path):
            decode_entries(contents, space)
    finished = bool(contents.stages) and contents.stages[-1].finished
    result = Result(
        problem=None,
        evaluations=contents.spent,
        journal=journal,
        running=held and not finished,
        space=space,
        scoring=Scoring.from_dict(contents.facts["scoring"]),
        entries=contents.entries,
        stages=contents.stages,
    )
    if space is not None:
        remember_journal(contents, [result.guess, *(verdict.hypothesis for verdict in result.verdicts)])
    return result


def result_of(session: Session) -> Result:
    problem, settings, store = session.problem, session.settings, session.store
    return Result(
        problem=problem,
        evaluations=store.spent,
        journal=None if settings.journal is None else Path(settings.journal),
        space=problem.space,
        scoring=store.scoring,
        entries=store.entries,
        stages=session.stages.past,
        call=session.stages.call["number"],
        repeated=bool(session.stages.past) and not session.stages.concluded,
        rechecked=session.rechecked,
        has_zeros=bool(store.zeros),
        remarks=tuple(session.remarks),
        open_lab=partial(spare_lab, problem, settings.gate, settings.seed, session.pools),
    )
