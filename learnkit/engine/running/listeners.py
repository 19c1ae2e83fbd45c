"""Showing a run as it goes: to a user's callback, and as a progress bar."""

import statistics
import sys
import textwrap
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from learnkit.display import Units
from learnkit.engine.running.clock import Clock
from learnkit.engine.store.record import Entry, Stage
from learnkit.engine.store.store import Listener, Store
from learnkit.evaluation import Verdict
from learnkit.events import STOP, Evaluated, Event, GateLook, NewLeader
from learnkit.phrases import printable
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Censored, Failure, Observation
from learnkit.spaces.codec import plain_text

_REDRAW = 0.2  # The least seconds between two drawings of the bar.
_LEADER_WIDTH = 48


class Callback(Listener):
    """Turns facts into the events of `learnkit.events`. What a journal replays is not told again."""

    def __init__(self, store: Store, clock: Clock, callback: Callable[[Event], Any], stop: Callable[[], None]) -> None:
        self._store, self._clock, self._callback, self._stop = store, clock, callback, stop
        self._confirming = False
        self._leader: Any = None

    def on_stage(self, stage: Stage) -> None:
        self._confirming = not stage.searching

    def on_observation(self, entry: Entry, slot: Slot, observation: Observation, trace: bytes | None) -> None:
        found = observation[0] if isinstance(observation, tuple) else observation
        self._tell(
            Evaluated(
                hypothesis=entry.hypothesis,
                evaluations=self._store.spent,
                subdomain=slot[0],
                case=slot[1],
                value=None if isinstance(found, Failure) else found.bound if isinstance(found, Censored) else found,
                censored=isinstance(found, Censored),
                error=found.summary if isinstance(found, Failure) else None,
                confirming=self._confirming,
            )
        )

    def on_shortlist(self, shortlist: Sequence[Any]) -> None:
        entry = self._store.find(shortlist[0]) if shortlist else self._store.baseline
        leader = entry or shortlist[0]
        if leader is not self._leader and leader is not self._store.baseline:
            self._leader, improvement = leader, _improvement(self._store, entry)
            self._tell(NewLeader(hypothesis=shortlist[0], evaluations=self._store.spent, improvement=improvement))

    def on_look(self, verdict: Callable[[], Verdict]) -> None:
        so_far = verdict()
        hypothesis = self._store.entries[so_far.hypothesis].hypothesis
        named = attrs.evolve(so_far, hypothesis=hypothesis)
        self._tell(GateLook(hypothesis=hypothesis, evaluations=self._store.spent, verdict=named))

    def _tell(self, event: Event) -> None:
        if not self._clock.replaying and self._callback(event) is STOP:
            self._stop()


class Progress(Listener):
    """A tqdm bar on standard error, or in a notebook, with the leader and its improvement."""

    def __init__(self, store: Store, budget: int | None) -> None:
        with warnings.catch_warnings(action="ignore"):  # In a notebook without widgets, tqdm warns and draws text.
            from tqdm.auto import tqdm

        class Bar(tqdm):
            monitor_interval = 0  # Its thread would be of no use, and workers are forked.

        objective = store.scoring.measures[0]
        self._store, self._units = store, Units(objective.normalization, objective.maximize)
        self._shortlist: Sequence[Any] = ()
        self._next = 0.0
        shape = "{desc} {percentage:3.0f}%|{bar:10}| {n:,}/{total:,}" if budget else "{desc} {n:,} evaluations"
        self._bar = Bar(
            desc="searching",
            total=budget,
            initial=store.spent,
            bar_format=shape + " {elapsed}{postfix}",
            file=sys.stderr,
            leave=False,
            dynamic_ncols=True,
        )

    def on_stage(self, stage: Stage) -> None:
        self._bar.set_description_str("searching" if stage.searching else "confirming", refresh=False)
        self._draw()

    def on_observation(self, entry: Entry, slot: Slot, observation: Observation, trace: bytes | None) -> None:
        if time.monotonic() >= self._next:
            self._draw()

    def on_shortlist(self, shortlist: Sequence[Any]) -> None:
        self._shortlist = shortlist
        if time.monotonic() >= self._next:
            self._draw()

    def close(self) -> None:
        self._bar.close()

    def _draw(self) -> None:
        if self._shortlist:
            leader = self._shortlist[0]
            gain = _improvement(self._store, self._store.find(leader))
            name = textwrap.shorten(plain_text(leader), 10 * _LEADER_WIDTH, placeholder="")[:_LEADER_WIDTH]
            label = "leader" if gain is None else f"leader {self._units.signed(gain)}"
            self._bar.set_postfix_str(printable(f"{label}: {name}"), refresh=False)
        self._bar.n = self._store.spent
        self._bar.refresh()
        self._next = time.monotonic() + _REDRAW


def _improvement(store: Store, entry: Entry | None) -> float | None:
    found = store.scoring.common(entry.known, store.baseline.results) if entry else {}
    means = [float(gains[:, 0].mean()) for gains in found.values() if len(gains)]
    return statistics.fmean(means) if means else None
