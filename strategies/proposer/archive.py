"""The best hypotheses so far, all tested on one panel of search cases."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

import learnkit as lk

from ..population import Lexicase
from ..population.racing import race
from ..population.standings import Judge, Standings

_ELITE = 3  # kept for their merit, besides the best in each subdomain
_ALSO_RANS = 12  # the latest to be dropped, which still serve as parents for variety
_PARENTS = 4  # Prompts with more are longer and dearer, and the best in three subdomains fit beside the leader.
_MOST_ROWS = 200
_FEWEST_KEPT_ROWS = 4  # A panel does not shrink below this, or chance would unseat the members.
_GROWTH = 1.25  # The panel grows by at least this factor, since each step is another batch of tests.
_FIRST_ROWS = 3  # No newcomer is dropped on fewer, since a standard error would mean little.


@attrs.frozen(eq=False)
class Tested:
    """A hypothesis with its improvements on some cases, by subdomain."""

    hypothesis: Any
    merit: float
    gains: dict[str, np.ndarray]
    cases: Sequence[lk.Case]

    @property
    def means(self) -> dict[str, float]:
        """The mean improvement in each subdomain."""
        return {name: float(gains.mean()) if len(gains) else 0.0 for name, gains in self.gains.items()}

    def worst_case(self, subdomain: str) -> Any:
        """None if that cannot be told, because cases on which the incumbent failed have no improvement."""
        cases = [case for case in self.cases if case.subdomain == subdomain]
        return cases[int(self.gains[subdomain].argmin())].data if len(cases) == len(self.gains[subdomain]) else None


class Archive:
    """A row is one case of each subdomain. Members have run on every row, so that their scores can be compared.

    Attributes:
        members: the incumbent and those that lead overall or in a subdomain, best first.
        also_rans: the latest of the others.
    """

    def __init__(self, lab: lk.Lab) -> None:
        self._lab, self._judge = lab, Judge(lab)
        self._rows: list[list[lk.Case]] = []
        self._size = 0  # the rows in use
        self.members: list[Tested] = []
        self.also_rans: list[Tested] = []

    @property
    def test_cost(self) -> int:
        """The most evaluations that one newcomer can take."""
        return self._size * self._judge.row_cost

    @property
    def least_test_cost(self) -> int:
        """The same, once the panel has shrunk as far as it may."""
        return min(self._size, _FEWEST_KEPT_ROWS) * self._judge.row_cost

    def resize(self, evaluations: float, newcomers: float) -> None:
        """Make the panel as large as these evaluations allow, if they must pay for so many newcomers on all of it.

        What early dropping saves is so spent on better estimates, and with no newcomers to come, on the final choice.
        """
        held, rows = max(len(self.members), 1), evaluations / self._judge.row_cost
        grown = (rows + held * self._size) / (held + newcomers)  # The members must catch up on new rows.
        least = max(min(self._size, _FEWEST_KEPT_ROWS), 1)
        size = int(np.clip(min(grown, rows / newcomers) if newcomers else grown, least, _MOST_ROWS))
        if size < self._size or size > (_GROWTH if newcomers else 1) * self._size:
            self._rows += [self._lab.cases(1) for _ in range(size - len(self._rows))]
            self._size = size
            self._rank([each.hypothesis for each in self.members] or [self._lab.incumbent])

    def race(self, newcomers: list[Any]) -> list[tuple[Any, str]]:
        """Test them on doubling numbers of rows, and admit the best. Returns those that failed, with the messages."""
        if not newcomers:
            return []
        lab, members = self._lab, [each.hypothesis for each in self.members]
        # One row finds most of those that crash or hang, and a hang costs a whole timeout.
        lab.test(newcomers, self._cases(1))

        def spared(standings: Standings) -> list[int]:
            held = [row for row, one in enumerate(standings.hypotheses) if any(one is each for each in members)]
            return [*held, *Lexicase().spared(standings)]

        field = [*members, *newcomers]
        finish = race(self._judge, field, first=_FIRST_ROWS, rows=self._rows, most=self._size, spared=spared)
        lasted, cases = {id(one) for one in finish.standings.hypotheses}, self._cases(_FIRST_ROWS)
        scores = lab.test(newcomers, cases)
        self._retire(self._tested([one for one in newcomers if id(one) not in lasted], cases))
        self._rank([*members, *(one for one in newcomers if id(one) in lasted)])
        # Under a penalty, one that has failed stays in the race, but its message is still worth passing on.
        return [(one, message) for one in newcomers if (message := scores.failure(one))]

    def parents(self) -> list[Tested]:
        """The leader, the best in each subdomain as far as there is room, and others at random."""
        rng = self._lab.rng
        leader, *champions = self._leaders()
        others = [each for each in (*self.members, *self.also_rans) if each not in (leader, *champions)]
        chosen = [leader, *(champions[n] for n in rng.permutation(len(champions)))][:_PARENTS]
        for other in (others[n] for n in rng.permutation(len(others))):
            if len(chosen) < _PARENTS and all(other.means != each.means for each in chosen):
                chosen.append(other)
        return chosen

    def rivals(self) -> list[Tested]:
        """All but the incumbent, best first."""
        tested = [*self.members, *sorted(self.also_rans, key=lambda each: -each.merit)]
        return [each for each in tested if each.hypothesis is not self._lab.incumbent]

    def _leaders(self) -> list[Tested]:
        """The best overall, and then the best in each subdomain."""
        champions = [max(self.members, key=lambda each: each.means[name]) for name in self._lab.subdomains]
        return list(dict.fromkeys([self.members[0], *champions]))

    def _rank(self, hypotheses: list[Any]) -> None:
        lab = self._lab
        self.members = self._tested(hypotheses, self._cases(self._size))
        kept = [*self.members[:_ELITE], *self._leaders(), *(e for e in self.members if e.hypothesis is lab.incumbent)]
        self._retire([each for each in self.members if each not in kept])
        self.members = [each for each in self.members if each in kept]

    def _tested(self, hypotheses: list[Any], cases: list[lk.Case]) -> list[Tested]:
        """Those that do not fail, best first."""
        standings = self._judge.test(hypotheses, cases)
        gains = [dict(zip(self._lab.subdomains, each, strict=True)) for each in zip(*standings.cases, strict=True)]
        rows = zip(standings.hypotheses, standings.merits.tolist(), gains, strict=True)
        return [Tested(*row, cases) for row in rows]

    def _retire(self, dropped: list[Tested]) -> None:
        self.also_rans = [*self.also_rans, *dropped][-_ALSO_RANS:]

    def _cases(self, rows: int) -> list[lk.Case]:
        """Each once, since a short list of cases is cycled."""
        return list(
            {(case.subdomain, case.id): case for row in self._rows[: min(rows, self._size)] for case in row}.values()
        )
