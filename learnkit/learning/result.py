"""How a run ended, able to show itself."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from learnkit.engine.search.step import spare_lab
from learnkit.engine.session.opening import Session
from learnkit.report.decisions import why_text
from learnkit.report.page import embed
from learnkit.report.page.blocks import Page
from learnkit.report.page.run import run_page
from learnkit.report.text import result_text
from learnkit.report.tidy import result_rows
from learnkit.results.findings import Findings


class Result(Findings):
    """What `learn` and `confirm` found. With a journal, it covers all of the journal's runs.

    It has three answers. `best` is a candidate that won in every subdomain if one was `accepted`, else the incumbent.
    `proven` says what to use in each subdomain, at the same risk. `guess` is the best single choice, with no
    guarantee. Print it for the reasons; in a notebook it shows as a page.

    Attributes:
        problem: None for a result that was read from a journal.
        evaluations: the calls of `evaluate`.
        journal: the path of its journal, if it has one.
    """

    def rows(self, table: str = "verdicts") -> list[dict[str, Any]]:
        """A tidy table, for a data frame or a CSV file: "verdicts", "history" or "cases"."""
        return result_rows(self, table)

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [result_text(self), why_text(self.notes.get("decisions"))]))

    def __repr__(self) -> str:
        return f"Result(accepted={self.accepted}, best={self.best!r:.200}, evaluations={self.evaluations})"

    def _page_(self) -> Page:
        return run_page(self)

    def _repr_html_(self) -> str:
        return embed(self)


def read_journal(path: str | os.PathLike[str], space: Any = None) -> Result:
    """The result that a journal holds, finished or not. It can be read while its run is going.

    Args:
        path: the journal's file.
        space: the problem's rule space. Without it, hypotheses have only `.data` and `.text`.
    """
    return Result._read(path, space)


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
        has_zeros=bool(store.zeros),
        remarks=tuple(session.remarks),
        open_lab=partial(spare_lab, problem, settings.gate, settings.seed, session.pools),
    )
