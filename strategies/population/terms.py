"""Searching sums of terms, such as formulas: first the weights of a plain rule, then further terms where they pay."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnkit import Lab

from .covariance import Fit, Noise, generation_cost
from .division import Division
from .parabola import Parabola
from .pruning import FEWEST_ROWS, TERM_PRICE, least_for_pruning, pruned
from .racing import best, final, opening
from .screening import first_steps, screened
from .standings import Judge

_LAST_FIT_SHARE = 0.25  # The last fit has no doubtful terms to add noise, so it is the one that pays best.
_PLAIN_ROWS = 3000  # With fewer rows of cases, the plain rule gets all that it can use.
_CYCLE_ROWS = 25_000  # A cycle of adding, fitting and pruning needs about so many rows of noisy cases.
_LONE_TERMS = 24  # The plain rule takes up to so many features at once, since they help only together.
_NEW_TERMS = 4  # A cycle takes so many compound terms, the most promising of three times as many.
_CHECKING_SHARE, _MOST_CHECKS = 0.12, 1000  # Screening or pruning takes this share of a budget, up to so many tests.


def search(lab: Lab) -> Iterator[list[Any]]:
    """Yield the leader as it changes, and last the finalists."""
    return _Search(lab).run()


class _Search:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._space, self._noise = lab, lab.space, Noise()
        self._judge = Judge(lab, lambda one, gain: TERM_PRICE * abs(gain) * len(lab.space.parts(one)))
        self._leader = self._challenger = opening(self._judge)[0]
        self._division = Division(lab)
        self._tried: set[Any] = set()
        self._least_challenge = 3 * FEWEST_ROWS * self._judge.row_cost  # The incumbent runs too.

    def run(self) -> Iterator[list[Any]]:
        lab, total = self._lab, self._lab.remaining
        yield [self._leader]
        parabola = Parabola.detect(self._judge, self._leader) if hasattr(self._space, "widen") else None
        if not parabola:
            yield from self._fit_plain_rule()
        while True:
            total = max(total, lab.remaining)  # Under a time limit, the first estimate is often low.
            spare = lab.remaining - _LAST_FIT_SHARE * total / (3 if parabola else 1)
            if spare < (0.02 if parabola else 0.08) * total or lab.remaining < generation_cost(lab, self._leader):
                break
            if parabola:
                wide = self._widened(parabola.room(self._leader, spare))
                self._challenge(parabola.solve(wide, self._leader))
            else:
                yield from self._extend(min(spare, self._cycle_budget(total)))
            yield [self._leader]
        if not parabola or len(self._space.coordinates(self._leader)) > len(self._space.parts(self._leader)):
            yield from self._finish()

    def _fit_plain_rule(self) -> Iterator[list[Any]]:
        """Give every feature a weight, and fit the weights in bold steps."""
        lab, judge = self._lab, self._judge
        rows = lab.remaining // judge.row_cost
        wide = self._widened(int(np.clip(rows // 5, 3, _LONE_TERMS)), compounds=False)
        steps = first_steps(lab, wide)
        fit, generations = Fit(judge, wide, steps, self._noise, growth=4.0), 30 + 5 * len(steps)
        if rows < _PLAIN_ROWS:
            centres = fit.run_out(self._kept_for_adopting(wide), self._division, generations)
        else:
            centres = fit.run(0.6 * self._cycle_budget(lab.remaining), generations)
        for centre in centres:
            yield [centre, self._leader]
        self._adopt(fit)
        yield [self._leader]

    def _kept_for_adopting(self, rule: Any) -> float:
        """What pruning takes, if its share pays for that; and the challenge of a leader that is not the incumbent."""
        for_pruning = 0.05 * self._lab.remaining
        is_affordable = 0.7 * for_pruning >= least_for_pruning(self._judge, rule)
        return for_pruning * is_affordable + self._least_challenge * (self._leader is not self._lab.incumbent)

    def _extend(self, budget: float) -> Iterator[list[Any]]:
        """Add compound terms, fit and prune."""
        wide = self._widened(3 * _NEW_TERMS)
        wide, steps = screened(self._judge, wide, self._for_checking(budget), _NEW_TERMS)
        fit = Fit(self._judge, wide, steps, self._noise)
        for centre in fit.run(0.75 * budget, generations=30 + 5 * len(steps)):
            yield [centre, self._leader]
        self._adopt(fit)

    def _adopt(self, fit: Fit) -> None:
        """Prune the fit's result, and let it challenge the leader."""
        lab, judge = self._lab, self._judge
        lean = pruned(judge, fit.result(), min(0.16 * fit.spent, 0.7 * lab.remaining))
        if self._leader is lab.incumbent and lab.remaining < generation_cost(lab, lean):
            self._leader = lean  # The gate makes this comparison, and on more cases.
        else:
            self._challenge(lean, 0.06 * fit.spent)

    def _finish(self) -> Iterator[list[Any]]:
        """Fit the leader's constants once more, now that no doubtful terms add noise, and name the finalists."""
        lab, judge, noise = self._lab, self._judge, self._noise
        if self._leader is lab.incumbent:  # Nothing won, so the gate should hear of a near miss.
            self._leader = self._challenger
        lean = pruned(judge, self._leader, self._for_checking(lab.remaining))
        yield (field := [lean])
        if lab.remaining >= 2 * generation_cost(lab, lean):
            fit = Fit(judge, lean, first_steps(lab, lean), noise)
            for centre in fit.run(0.88 * lab.remaining):
                yield [centre, lean]
            field = best(judge, [*fit.finalists(), self._leader], 0.7 * lab.remaining, noise.cases)[:2]
        yield field[:1]
        yield from final(judge, field)

    def _widened(self, count: int, *, compounds: bool = True) -> Any:
        if not hasattr(self._space, "widen"):
            return self._leader
        rng, parts = self._lab.rng, self._space.parts(self._leader)
        wide = self._space.widen(self._leader, count, rng, skip=self._tried, compounds=compounds)
        if compounds and len(self._space.parts(wide)) < len(parts) + min(count, _NEW_TERMS):  # It is full: make room.
            half = self._space.keep(self._leader, [part for part in parts if rng.random() < 0.5], None)
            wide = self._space.widen(half, count, rng, skip=self._tried)
        if len(self._tried) > 60:
            self._tried.clear()  # What was of no use then may be now.
        self._tried.update(self._space.parts(wide))
        self._lab.derive(wide, self._leader)
        return wide

    def _challenge(self, challenger: Any, budget: float = 0.0) -> None:
        """The best of a fit is always lucky, so it must beat the leader on other cases."""
        budget = min(max(budget, self._least_challenge), self._lab.remaining)
        rows = max(int(budget / 3 / self._judge.row_cost), 1)
        pair = self._judge.test([self._leader, challenger], self._lab.cases(rows))
        if len(pair) and rows >= FEWEST_ROWS:
            self._division.settle(pair.means, pair.spreads, pair.errors)
        self._leader = pair.hypotheses[0] if pair else self._leader
        self._challenger = challenger

    def _for_checking(self, budget: float) -> float:
        return min(_CHECKING_SHARE * budget, _MOST_CHECKS * self._noise.cases * self._judge.row_cost)

    def _cycle_budget(self, total: int) -> float:
        """Under noise a short fit learns nothing, so the smaller the budget, the fewer cycles."""
        return float(np.clip(_CYCLE_ROWS * self._judge.row_cost, 0.15 * total, 0.42 * total))
