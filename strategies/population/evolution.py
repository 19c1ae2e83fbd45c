"""The general method: each generation, children race the members through a window of cases that these already know."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import learnkit as lk
from learnkit.spaces import Boxed, Geometric, Reducible

from .covariance import least_for_tuning, tune
from .division import Division, note_exhausted
from .polishing import polished, shortened
from .racing import Finish, Row, final, known_hypotheses, race
from .selection import Selection
from .standings import Judge, Standings
from .variation import Breeder

_NODE_PRICE = 0.25  # The standard errors that a unit of length must earn: luck alone earns less.
_CHILD_DOUBT = 0.5  # The same for a child. Most children are bad, and another costs less than a second look.
_QUIET = 1.5  # Where the leader's gain is so many times the noise of a row, many cheap tries beat a few careful ones.
_CLARITY = 30.0  # The window need not grow once the leader's gain is so many standard errors.
_SAFETY = 3.0  # A leader is safe once it is so many standard errors clear of every loss.
_PATIENCE = 700  # After so many children without progress, a new start does better than more of the same.
_STARTS = 5  # Many cheap tries pay only if the budget buys about so many starts.
_EXPLORING_SHARE = 0.85  # After this share of the budget, the winners of all starts breed on a wide window.
_FINAL_WINDOWS = 6  # Shortening the winner and picking the finalists take about so many full windows.
_POLISHING_SHARE = 0.15  # This pays for a dozen wide tests, which settle a number or two.


class Evolution:
    """One search. It starts afresh whenever it stalls, and ends by breeding the winners of all its starts."""

    def __init__(self, lab: lk.Lab, size: int, selection: Selection, variation: Callable[..., Any]) -> None:
        self._lab, self._size, self._selection, self._variation = lab, size, selection, variation
        self._length = lab.space.length if isinstance(lab.space, Reducible) else lambda hypothesis: 0
        self._judge = Judge(lab, lambda one, _: _NODE_PRICE * self._error * self._length(one))
        self._total, self._division = lab.remaining, Division(lab)
        self._first_reserve = lab.reserve
        self._error = 1e-9  # This is the standard error of the leader's gain on the window.
        self._tuning_rate = self._saved_for_tuning = 0.0
        self._champions: list[Any] = []
        self._waiting: list[Any] = []  # These enter the next race without having been bred for it.
        self._quiet = self._has_been_quiet = False  # Whether one row of cases tells hypotheses apart.
        self._begin(known_hypotheses(lab))

    def run(self) -> Iterator[list[Any]]:
        """Yield the leader after each generation, and last the finalists."""
        lab, exploring = self._lab, True
        while not self._members or lab.remaining > self._kept_for_final:
            before = lab.remaining
            self._total = max(self._total, before)  # Under a time limit, the first estimate is often low.
            if not self._generation():
                note_exhausted(lab)
                break
            if not self._members:
                continue
            yield [one for one in [*self._champions[:1], *self._members.hypotheses] if one is not lab.incumbent][:1]
            self._tune(before - lab.remaining)
            self._survey(exploring)
            if exploring and self._progress > _EXPLORING_SHARE - self._kept_for_final / self._total:
                exploring, self._waiting, self._champions = False, self._waiting + self._champions, []
            elif exploring and self._stale > _PATIENCE:
                field, budget = [*self._champions, self._members.hypotheses[0]], _PATIENCE / 20 * self._judge.row_cost
                self._champions = race(self._judge, field, budget).ranked[: self._size]
                self._begin([lab.space.sample(lab.rng) for _ in range(_PATIENCE // 7)])
        field = [one for one in self._champions + self._members.hypotheses if one is not lab.incumbent]
        if field and isinstance(lab.space, Reducible):
            spare = lab.remaining - self._kept_for_polishing
            yield (field := [shortened(self._judge, field[0], 0.7 * spare, self._rows, field[1:3])])
        if field and self._kept_for_polishing:
            yield (field := [polished(self._judge, field[0], lab.remaining, self._rows)])
        yield from final(self._judge, field[: self._size], len(self._rows), self._rows)

    @property
    def _progress(self) -> float:
        return 1 - self._lab.remaining / max(self._total, 1)

    @property
    def _widest(self) -> int:
        """The most rows in a window. The square root balances the number of children against the care for each."""
        return int(np.clip(math.sqrt(self._total / self._judge.row_cost), 2, 512))

    @property
    def _kept_for_final(self) -> float:
        windows = min(_FINAL_WINDOWS * self._widest * self._judge.row_cost, self._total / 4)
        return windows + self._kept_for_polishing

    @property
    def _kept_for_polishing(self) -> float:
        """Numbers that were judged on one row are rough."""
        return _POLISHING_SHARE * self._total * (self._has_been_quiet and isinstance(self._lab.space, Geometric))

    def _begin(self, founders: list[Any]) -> None:
        self._members: Standings = self._judge.test([], [])
        self._waiting = founders
        self._mark: Any = self._lab.incumbent
        self._stale: int = 0
        self._rows: list[Row] = []
        self._width, self._judged_on, self._steps = 1, 1, 0
        self._stand_ins: dict[int, Any] = {}
        self._breeder = Breeder(self._lab, self._variation, [self._lab.incumbent, *founders])

    def _generation(self) -> bool:
        """Breed and race. Returns whether there was anything left to try."""
        lab, members = self._lab, self._members
        held = {id(one) for one in members.hypotheses}
        brood = int(np.clip(self._widest // 4, min(4, max(self._total // self._judge.row_cost - 2, 1)), 32))
        samples = 1.0 if not members else 0.3 * (members.merits[0] <= 0 or len(members) < self._size)
        children = self._breeder.brood(self._selector(), brood, samples, self._steps)
        if not children and not self._waiting and self._judged_on >= self._widest:
            return False
        if not children:  # Only the numbers are left to change.
            self._saved_for_tuning = math.inf
        if not children or self._width >= 4 * self._judged_on:  # Those that fell on few cases get another chance.
            self._width = self._judged_on = self._width if children else min(4 * self._width, self._widest)
            self._breeder = Breeder(lab, self._variation, [lab.incumbent, *members.hypotheses])
        self._rows += [lab.cases(1) for _ in range(self._width - len(self._rows))]
        favoured = getattr(self._selection, "spared", lambda standings: ())

        def spared(standings: Standings) -> list[int]:
            """The members have run on the window already, so they are judged on all of it."""
            early = max(each.shape[1] for each in standings.cases) < self._width
            return [
                *favoured(standings),
                *(r for r, one in enumerate(standings.hypotheses) if early and id(one) in held),
            ]

        finish = race(
            self._judge,
            [*self._waiting, *members.hypotheses, *children],
            first=max(self._width // 32, 1),
            rows=[self._rows[row] for row in lab.rng.permutation(self._width)],
            most=self._width,
            places=self._size,
            niche=self._niche,
            spared=spared,
            doubt=_CHILD_DOUBT,
        )
        self._settle(finish, len(children), favoured)
        return True

    def _settle(self, finish: Finish, children: int, favoured: Callable[[Standings], Any]) -> None:
        """Keep the winners. A child that behaves as a member may breed in its place, which lets a search drift."""
        standings, self._waiting, self._stale = finish.standings, [], self._stale + children
        niches = [self._niche(one) for one in standings.hypotheses]
        kept = {
            row for row, niche in enumerate(niches) if niches[:row].count(niche) < self._size and niche <= niches[0] + 3
        }
        self._members = standings.only(sorted(kept.union(favoured(standings) if kept else ())))
        self._stand_ins |= {
            id(model): twin for twin, model in finish.twins if self._length(twin) <= self._length(model)
        }
        self._stand_ins = {id(one): self._stand_ins.get(id(one), one) for one in self._members.hypotheses}
        self._steps = min(self._steps + 1, 32) if len(finish.twins) > children / 2 else max(self._steps - 1, 0)

    def _niche(self, hypothesis: Any) -> int:
        """Where a case or two tell hypotheses apart, there is room for the best of each length, which are diverse."""
        return max(self._length(hypothesis) + 1, 4) // 2 if self._quiet else 0

    def _selector(self) -> Callable[[], Any]:
        rng, niches = self._lab.rng, np.array([self._niche(one) for one in self._members.hypotheses])
        groups = [self._members.only(np.flatnonzero(niches == niche)) for niche in np.unique(niches)]

        def select() -> Any:
            group = groups[rng.integers(len(groups))]
            row = self._selection(group, rng)
            if not isinstance(row, int | np.integer) or not 0 <= row < len(group):
                raise lk.LearnkitError(
                    f"A selection gives a row of the standings, 0 to {len(group) - 1}; got {row!r:.80}."
                )
            parent = group.hypotheses[row]
            return self._stand_ins[id(parent)] if rng.random() < 0.5 else parent

        return select

    def _survey(self, exploring: bool) -> None:
        """Measure the leader's noise and progress, and widen the window if the noise calls for it."""
        lab, leader = self._lab, self._members.hypotheses[0]
        count = max(self._width, min(4, self._widest // 4 + 1))
        self._rows += [lab.cases(1) for _ in range(count - len(self._rows))]
        pair = self._judge.test([leader, self._mark], [case for row in self._rows[:count] for case in row])
        if len(pair) < 2:
            self._mark = leader  # The mark is the last leader that was a clear step forward.
            return
        gains, row = self._judge.forecast.gain(pair.means), int(pair.hypotheses[0] is not leader)
        noise = float(np.linalg.norm(pair.spreads[row, : len(lab.subdomains)])) / len(lab.subdomains)
        allowed = math.ceil(self._widest * self._progress)
        roomy = isinstance(lab.space, Reducible) and self._total > _STARTS * _PATIENCE * self._judge.row_cost
        self._quiet = roomy and exploring and gains[row] > _QUIET * noise
        self._has_been_quiet |= self._quiet
        slack = pair.means[row] + self._judge.forecast.margins
        safe = gains[row] > 0 and (slack >= _SAFETY * pair.errors[row]).all()
        needed = (_CLARITY * noise / gains[row]) ** 2 if safe else allowed
        self._width = 1 if self._quiet else max(self._width, min(round(needed), allowed, 2 * self._width))
        self._error = max(noise / math.sqrt(self._width), 1e-9)
        if safe and exploring and lab.reserve == self._first_reserve:
            # The leader was chosen on these rows, and a later one may gain less in some subdomain.
            self._division.settle(pair.means / 2, pair.spreads, pair.errors)
        if self._judge.merits(pair, -self._error / 2)[row] > pair.merits[1 - row]:
            self._mark, self._stale = leader, 0

    def _tune(self, spent: int) -> None:
        """Save up to fit the leader's numbers: at first by how many there are, then by whether it has helped."""
        lab, leader = self._lab, self._members.hypotheses[0]
        if not isinstance(lab.space, Geometric) or isinstance(lab.space, Boxed):
            return
        numbers = len(lab.space.coordinates(leader))
        self._saved_for_tuning += spent * numbers / 10 * 2**self._tuning_rate
        cost = least_for_tuning(lab, leader) * (1 + numbers / 3)
        affordable = min(self._saved_for_tuning, (lab.remaining - self._kept_for_final) / 2)
        if numbers and cost < affordable and not self._quiet:  # While structures are cheap to try, the savings wait.
            self._waiting = [tune(lab, leader, affordable)]
            ranked = race(self._judge, [leader, *self._waiting], rows=self._rows, most=self._width).ranked
            step = 1 if ranked and ranked[0] is not leader else -1
            self._saved_for_tuning, self._tuning_rate = 0.0, min(max(self._tuning_rate + step, -2), 3)
