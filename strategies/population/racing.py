"""The race: contenders meet on common cases, and further cases go only to those still in doubt (Birattari, 2002)."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import learnkit as lk

from .standings import Judge, Standings
from .variation import identity

_DOUBT = 2.5  # A contender is out when it trails by so many standard errors, where a wrong choice is dear.
_RECALLED = 8  # So many hypotheses of earlier runs enter the opening race; the most tested are the earlier winners.
_OPENING_SHARE = 0.03  # The opening race only picks a place to begin.

Row = list[lk.Case]
"""One case of each subdomain."""


class Finish(NamedTuple):
    """How a race ended.

    Attributes:
        standings: of the contenders that lasted to the end.
        ranked: all that did not fail, best first.
        twins: pairs of a contender that was dropped and the one that it behaves as.
    """

    standings: Standings
    ranked: list[Any]
    twins: list[tuple[Any, Any]]


def race(
    judge: Judge,
    field: Iterable[Any],
    budget: float = math.inf,
    *,
    first: int = 1,
    rows: Sequence[Row] = (),
    most: float = math.inf,
    places: int = 1,
    niche: Callable[[Any], Hashable] = lambda hypothesis: None,
    spared: Callable[[Standings], Iterable[int]] = lambda standings: (),
    doubt: float = _DOUBT,
) -> Finish:
    """Double the cases until no place is in doubt or about `budget` evaluations are spent.

    Args:
        judge: tests and ranks the contenders.
        field: the contenders.
        budget: one row is run even if this does not pay for it, so that no winner is untested.
        first: the number of rows to begin with.
        rows: the rows to use before any new ones.
        most: if given, the race goes to exactly so many rows.
        places: how many winners there are in each niche.
        niche: contenders compete only with those for which this gives the same.
        spared: gives the places in the standings of contenders that stay in any case.
        doubt: a contender is out when it trails the last winner by so many standard errors.
    """
    lab, rows, count = judge.lab, list(rows), 0
    alive, out, twins = list({id(one): one for one in field}.values()), list[Any](), []
    while True:
        cost = (len(alive) + 1) * judge.row_cost
        affordable = min(budget / (1 + (len(alive) > 2)), lab.remaining) / cost
        more = int(min(max(count, first), most - count, affordable if most == math.inf else most))
        rows += [lab.cases(1) for _ in range(max(count + more, 1) - len(rows))]
        before, count, budget = count, max(count + more, 1), budget - more * cost
        standings = judge.test(alive, [case for row in rows[:count] for case in row])
        bars, same = _last_winners([niche(one) for one in standings.hypotheses], places, twin := judge.twins(standings))
        hopes = judge.merits(standings, doubt * standings.paired_errors(bars))
        winning = same & (np.arange(len(bars)) <= bars)
        winning[list(spared(standings)) if len(standings) else []] = True
        doubtful = np.flatnonzero(same & ~winning & (hopes >= standings.merits[bars]))
        staying = winning.copy()
        staying[doubtful[: len(alive) // 2 if count * cost > budget / 3 else None]] = True
        known = standings.hypotheses
        twins += [(known[row], known[twin[row]]) for row in np.flatnonzero(~same & ~staying)]
        alive, out = (
            [known[row] for row in np.flatnonzero(staying)],
            [*(known[r] for r in np.flatnonzero(~staying)), *out],
        )
        exhausted = count > 1 and max(each.shape[1] for each in standings.cases) <= before
        if not alive or count >= most or (most == math.inf and (exhausted or count == before or not len(doubtful))):
            return Finish(standings.only(np.flatnonzero(staying)), alive + out, twins)


def _last_winners(niches: list[Hashable], places: int, twins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, that of the last winner in its niche; and whether it has a behaviour of its own."""
    distinct, winners = twins == np.arange(len(twins)), dict[Hashable, list[int]]()
    for row in np.flatnonzero(distinct).tolist():
        winners.setdefault(niches[row], []).append(row)
    return np.array([winners.get(each, [0])[:places][-1] for each in niches], dtype=int), distinct


def best(judge: Judge, field: Sequence[Any], budget: float, first: int = 1) -> list[Any]:
    """The contenders, best first. If all fail, the search's start."""
    return race(judge, field, budget, first=first).ranked or [judge.lab.start]


def known_hypotheses(lab: lk.Lab) -> list[Any]:
    """What a search should try first: its start, the user's starts, and the most tested of earlier runs."""
    recalled = [one for one, _ in sorted(lab.recall(), key=lambda known: len(known[1]))[::-1][:_RECALLED]]
    return list({identity(lab.space, one): one for one in [lab.start, *lab.starts, *recalled][::-1]}.values())[::-1]


def opening(judge: Judge) -> list[Any]:
    """The same, best first."""
    known = known_hypotheses(judge.lab)
    return (
        known
        if known[0] is judge.lab.incumbent and len(known) == 1
        else best(judge, known, _OPENING_SHARE * judge.lab.remaining)
    )


def final(judge: Judge, field: Sequence[Any], first: int = 8, rows: Sequence[Row] = ()) -> Iterator[list[Any]]:
    """The last race, which names the finalists by their chances at the gate. What it leaves goes to the gate."""

    def finalists(standings: Standings) -> list[int]:
        return judge.forecast.finalists(standings.means, standings.spreads, standings.errors)

    field = [one for one in field if one is not judge.lab.incumbent]
    # A handful of cases would say less than the search already knows.
    if not field or (not rows and judge.lab.remaining < 8 * (len(field) + 1) * judge.row_cost):
        return
    if standings := race(judge, field, first=first, rows=rows, spared=finalists).standings:
        yield [standings.hypotheses[row] for row in finalists(standings)]
