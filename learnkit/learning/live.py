"""The page of `learn(report=…)`, which is rewritten while the run goes on."""

import contextlib
import os
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs

from learnkit.display import Blocks, Chart, Items, Page, Paragraph, Section, Series
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Stage
from learnkit.engine.store.store import Listener
from learnkit.errors import LearnkitError
from learnkit.files import refuse_overwriting
from learnkit.learning.result import Result, result_of
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Observation
from learnkit.report import write_page
from learnkit.report.status import status_page
from learnkit.results.history import Tried, tried

_SECONDS_BETWEEN = 2
_MOST_SHARE = 0.01  # A page that is slow to write is written less often, to keep within this share of the run's time.


def check_report(report: Any, journal: str | os.PathLike[str] | None) -> None:
    """Refuse a path that cannot take the page, before anything is run."""
    if report is None:
        return
    if report == "" or not isinstance(report, str | os.PathLike):
        raise LearnkitError(f"report must be the path of a file, such as 'run.html'; got {report!r:.80}.")
    path = Path(report)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise LearnkitError(f"The report {path} cannot be written. Name a file in a folder that exists.")
    refuse_overwriting([report], [journal])


def reported(session: Session, report: str | os.PathLike[str] | None, run: Callable[[], None]) -> Result:
    """Call `run`, and return its result. Meanwhile, and at the end, keep a page at the path `report`."""
    if report is None:
        run()
        return result_of(session)
    page = LivePage(session, Path(report).absolute())  # An `evaluate` may change the working directory.
    if page.path.is_file() or not page.path.exists():  # A pipe or a device gets only the last page.
        session.store.listeners.append(page)
    try:
        run()
    except BaseException:
        with contextlib.suppress(LearnkitError):
            page.write(running=False)
        raise
    result = result_of(session)
    write_or_warn(page.path, result)
    return result


def write_or_warn(path: str | os.PathLike[str], result: Any) -> None:
    """Write a result's page. A failure is only a warning, since the result must not be lost with its page."""
    try:
        write_page(path, result)
    except LearnkitError as error:
        warnings.warn(str(error), stacklevel=4)


class LivePage(Listener):
    """Writes between evaluations and never from a thread, which would disturb evaluations that measure time."""

    def __init__(self, session: Session, path: Path) -> None:
        self.path = path
        self._session = session
        self._shortlist: Sequence[Any] = ()
        self._gains: list[tuple[int, float]] = []
        self._due = self._last_cost = 0.0

    def on_observation(self, entry: Entry, slot: Slot, observation: Observation, trace: bytes | None) -> None:
        self._write_if_due()

    def on_stage(self, stage: Stage) -> None:
        if stage.finished:
            self._shortlist = ()
            return
        if stage.finalists:
            self._shortlist = [self._session.store.entries[stage.finalists[0]].hypothesis]
        self._write_if_due()

    def on_shortlist(self, shortlist: Sequence[Any]) -> None:
        self._shortlist = shortlist
        self._write_if_due()

    def write(self, *, running: bool) -> None:
        began = time.monotonic()
        try:
            write_page(self.path, self._page(running))
        finally:
            cost = time.monotonic() - began
            usual_cost = min(cost, self._last_cost)  # One slow write must not freeze the page for minutes.
            self._due, self._last_cost = began + max(_SECONDS_BETWEEN, usual_cost / _MOST_SHARE), cost

    def _write_if_due(self) -> None:
        if time.monotonic() >= self._due:
            with contextlib.suppress(LearnkitError):  # A full disk, say, is no reason to end the run.
                self.write(running=True)

    def _page(self, running: bool) -> Page:
        result, leader = self._so_far(running), self._leader()
        if leader and leader.improvements:
            self._gains.append((result.evaluations, result.units.number(leader.mean)))
        chart = Chart(across="evaluations", up=result.units.axis, series=[Series("", [(0, 0.0), *self._gains])])
        written = f"Written at {time.strftime('%H:%M:%S on %Y-%m-%d')}."
        if running:
            written += " The page is rewritten as evaluations end, and reloads itself."
        page = status_page(result, leader)
        blocks: Blocks = [
            page.blocks,
            Section("Progress", chart if self._gains else None, lead="The mean of whichever hypothesis was leading."),
            Items(result.warnings),
            Paragraph(written, small=True),
        ]
        return attrs.evolve(page, blocks=blocks, refresh=_SECONDS_BETWEEN if running else 0)

    def _so_far(self, running: bool) -> Result:
        current, past = self._session.stages.current, self._session.stages.past
        if current and not (past and past[-1] is current):
            past = [*past, attrs.evolve(current, elapsed=self._session.clock.elapsed)]
        # Looking for zeros reads every result, which is too slow to repeat.
        return attrs.evolve(result_of(self._session), stages=past, running=running, has_zeros=False)

    def _leader(self) -> Tried | None:
        store = self._session.store
        entry = store.find(self._shortlist[0]) if self._shortlist else store.baseline
        if entry is None or entry.hypothesis is self._session.problem.incumbent:
            return None
        return next(tried([entry], store.entries[entry.baseline], store.scoring))
