"""Cases, their names, and their side: for the search, or for confirmation."""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import attrs

from learnkit.engine.digest import digest, shuffled
from learnkit.engine.evaluator import Evaluator
from learnkit.engine.problem import Problem, takes_seed
from learnkit.errors import LearnkitError

CaseId = int | str
Side = Literal["search", "confirmation"]
Slot = tuple[str, CaseId, int]
"""Where a result is kept: subdomain, case and repetition."""


@attrs.define(eq=False)
class Case:
    """One test input. Its underscored fields are the engine's, and no concern of a strategy."""

    subdomain: str
    id: CaseId
    _position: int = attrs.field(repr=False)
    _calls: tuple[tuple[Slot, int], ...] = attrs.field(repr=False)  # a slot and a seed for each repetition
    _evaluator: Evaluator = attrs.field(repr=False)

    @property
    def data(self) -> Any:
        """What `evaluate` receives."""
        return self._evaluator.case(self.subdomain, self._position)


class Pool:
    """The cases of one subdomain. Order and sides follow from their ids and the seed, not from the list's order.

    A function's indices come in pairs, and a coin sends one of each pair to either side.
    """

    def __init__(self, problem: Problem, evaluator: Evaluator, name: str, seed: int) -> None:
        self.name = name
        self.endless = callable(problem.subdomains[name])
        self.sides: dict[CaseId, Side] = {}
        self._evaluator = evaluator
        self._seed = seed
        self._repeats = range(problem.repeats)
        self._seeded = takes_seed(problem.evaluate)
        self._positions = {} if self.endless else _positions(problem, name)

    def divide(self, holdout: float, fewest: int, known: Mapping[CaseId, Side]) -> None:
        """Keep about `holdout` of a list for confirmation, at least `fewest`. A `known` side stands for good."""
        order = sorted(self._positions, key=lambda id_: (shuffled(self._seed, self.name, id_), str(id_)))
        wanted = max(round(holdout * len(order)), fewest)
        if holdout < 1:
            wanted = min(wanted, len(order) - 1)
        lacking = wanted - sum(known.get(id_) == "confirmation" for id_ in order)
        kept = set([id_ for id_ in order if id_ not in known][: max(lacking, 0)])
        self.sides = {id_: known.get(id_) or ("confirmation" if id_ in kept else "search") for id_ in order}

    def for_search(self) -> "Pool":
        """This pool; or, if `confirm` took every case, a copy with all of them free now that the verdict is in."""
        if self.endless or "search" in self.sides.values():
            return self
        freed = copy.copy(self)
        freed.sides = dict.fromkeys(self.sides, "search")
        return freed

    def __len__(self) -> int:
        """The length of a list; zero for a function."""
        return len(self._positions)

    def ids(self, side: Side) -> Iterator[CaseId]:
        if self.endless:
            return (self.index(side, pair) for pair in itertools.count())
        return (id_ for id_, found in self.sides.items() if found == side)

    def index(self, side: Side, pair: int) -> int:
        """The member of this pair of a function's indices that the coin sent to this side."""
        return 2 * pair + (shuffled(self._seed, self.name, pair) + (side == "search")) % 2

    def side_of(self, id_: CaseId) -> Side | None:
        if self.endless and isinstance(id_, int):
            return "search" if self.index("search", id_ // 2) == id_ else "confirmation"
        return self.sides.get(id_)

    def case(self, id_: CaseId) -> Case:
        slots = [(self.name, id_, repeat) for repeat in self._repeats]
        calls = [(slot, shuffled(self._seed, *slot) if self._seeded else 0) for slot in slots]
        position = int(id_) if self.endless else self._positions[id_]
        return Case(self.name, id_, position, tuple(calls), self._evaluator)

    def search_cases(self) -> Iterator[Case]:
        """Without end: a list is cycled."""
        cases = map(self.case, self.ids("search"))
        return cases if self.endless else itertools.cycle(cases)


def _positions(problem: Problem, name: str) -> dict[CaseId, int]:
    cases: Any = problem.subdomains[name]
    positions: dict[CaseId, int] = {}
    occurrences: Counter[str] = Counter()
    for position, case in enumerate(cases):
        if problem.case_id is None:
            content = digest(case)
            id_: CaseId = f"{content}#{occurrences[content]}"
            occurrences[content] += 1
        else:
            given = problem.case_id(case)
            id_ = given if type(given) is int and abs(given) < 2**63 else str(given)
        if positions.setdefault(id_, position) != position:
            raise LearnkitError(
                f"case_id gives {id_!r} for cases {positions[id_]} and {position} of subdomain {name!r}. "
                "Every case of a subdomain needs an id of its own."
            )
    return positions
