"""Cases, their ids, and whether each is in the search set or the confirmation set."""

import contextlib
import copy
import itertools
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, Literal

import attrs

from learnkit.digest import TooDeep, portable_digest, stable_hash
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.pickling import dumps
from learnkit.problem.problem import Problem

CaseId = int | str
Role = Literal["search", "confirmation"]
"""The set that a case is in."""
Slot = tuple[str, CaseId, int]
"""Where a result is kept: subdomain, case and repetition."""

_RESEEDED = "~seed "  # In an id, it stands between that of a listed case and the number of a fresh seed.


@attrs.define(eq=False)
class Case:
    """One test input, as `Lab.cases` gives it.

    Attributes:
        subdomain: the name of its subdomain.
        id: its name within that subdomain.
    """

    subdomain: str
    id: CaseId
    position: int = attrs.field(repr=False)
    calls: tuple[tuple[Slot, int], ...] = attrs.field(repr=False)  # A slot and a seed for each repetition.
    evaluator: Evaluator = attrs.field(repr=False)

    @property
    def slots(self) -> list[Slot]:
        """Where its results are kept, one for each repetition."""
        return [slot for slot, _ in self.calls]

    @property
    def data(self) -> Any:
        """What `evaluate` receives."""
        return self.evaluator.case(self.subdomain, self.position)


def slots_of(cases: Iterable[Case]) -> list[Slot]:
    return [slot for case in cases for slot, _ in case.calls]


class CasePool:
    """The cases of one subdomain. Their order and their sets follow from their ids and the seed, not from the list.

    A function's indices come in pairs, and a coin sends one of each pair to either set.

    Attributes:
        endless: whether the cases come from a function.
        positions: of a list's cases, by id.
        digests: of their content, by position, unless the problem names them: as `portable_digest` gives them.
        originals: for each copy that was left out, the id of the case that it equals.
        barred: the ids that must not confirm, though they may be in the confirmation set.
        generated: how many of a function's first indices have been handed out.
    """

    def __init__(self, problem: Problem, evaluator: Evaluator, name: str, seed: int) -> None:
        self.name = name
        self.endless = callable(problem.subdomains[name])
        self.roles: dict[CaseId, Role] = {}
        self.originals: dict[CaseId, CaseId] = {}
        self.barred: Container[CaseId] = ()
        self.generated = 0
        self._evaluator = evaluator
        self._seed = seed
        self._content_digests: dict[int, tuple[str, str]] = {}
        self._repeats = range(problem.repeats)
        source = problem.subdomains[name]
        self._listed = () if callable(source) else source
        self.digests = [] if problem.case_id else _digests(self._listed, name)
        if problem.case_id is None:
            self.positions = _numbered(portable for portable, _ in self.digests)
        else:
            self.positions = _named(map(problem.case_id, self._listed), name)

    def __len__(self) -> int:
        """The length of a list; zero for a function."""
        return len(self.positions)

    def labelled(self) -> Iterator[tuple[CaseId, Case]]:
        """The cases that a journal knows it by: all those of a list, or the first two of a function."""
        if self.endless:
            return ((f"#{index}", self.case(index)) for index in range(2))
        return ((id_, self.case(id_)) for id_ in self.positions)

    def content_digests(self, case: Case) -> tuple[str, str]:
        """As `portable_digest` gives them. They are empty for a case that is too deep, whose given name must do."""
        if self.digests:
            return self.digests[case.position]
        if case.position not in self._content_digests:
            try:
                self._content_digests[case.position] = portable_digest(case.data)
            except TooDeep:
                self._content_digests[case.position] = ("", "")
        return self._content_digests[case.position]

    def rename(self, names: Mapping[Any, CaseId]) -> None:
        self.positions = {names.get(id_, id_): position for id_, position in self.positions.items()}

    def leave_out_copies(self) -> None:
        """Keep only the first of several equal cases."""
        first: dict[tuple[str, str], CaseId] = {}
        for id_, position in self.positions.items():
            original = first.setdefault(self.digests[position], id_)
            if original != id_ and _equal(self._listed[self.positions[original]], self._listed[position]):
                self.originals[id_] = original
        self.positions = {id_: position for id_, position in self.positions.items() if id_ not in self.originals}

    def divide(self, wanted: int, known: Mapping[CaseId, Role]) -> None:
        """Keep the `wanted` number of a list's cases for confirmation, as nearly as the `known` roles allow."""
        order = sorted(self.positions, key=lambda id_: (stable_hash(self._seed, self.name, id_), str(id_)))
        lacking = wanted - sum(known.get(id_) == "confirmation" for id_ in order)
        kept = set([id_ for id_ in order if id_ not in known][: max(lacking, 0)])
        self.roles = {id_: known.get(id_) or ("confirmation" if id_ in kept else "search") for id_ in order}

    def for_search(self) -> "CasePool":
        """This pool; or, if `confirm` took every case, a copy with all of them free now that the verdict is in."""
        if self.endless or "search" in self.roles.values():
            return self
        freed = copy.copy(self)
        freed.roles = dict.fromkeys(self.roles, "search")
        return freed

    def restricted(self, cases: Iterable[Case]) -> "CasePool":
        """A list that has only these search cases."""
        part = copy.copy(self)
        part.endless, part.positions = False, {case.id: case.position for case in cases}
        part.roles = dict.fromkeys(part.positions, "search")
        return part

    def ids(self, role: Role) -> Iterator[CaseId]:
        if self.endless:
            return (self.index(role, pair) for pair in itertools.count())
        return (id_ for id_, found in self.roles.items() if found == role)

    def reseeded_ids(self) -> Iterator[CaseId]:
        """Without end: every listed case under a new seed, in an order that the search's has no part in, and again."""
        for turn in itertools.count(1):
            ids = [reseeded_id(id_, turn) for id_ in self.positions]
            yield from sorted(ids, key=lambda id_: (stable_hash(self._seed, self.name, id_), id_))

    def index(self, role: Role, pair: int) -> int:
        """The member of this pair of a function's indices that the coin gave this role."""
        return 2 * pair + (stable_hash(self._seed, self.name, pair) + (role == "search")) % 2

    def role_of(self, id_: CaseId) -> Role | None:
        if self.endless and isinstance(id_, int):
            return "search" if self.index("search", id_ // 2) == id_ else "confirmation"
        return self.roles.get(id_)

    def instance_of(self, id_: CaseId) -> CaseId:
        """The listed case that a copy or a reseeded case stands for; any other id as it is."""
        if id_ in self.originals:
            return self.originals[id_]
        if not isinstance(id_, str) or id_ in self.positions or _RESEEDED not in id_:
            return id_
        name = id_.rpartition(_RESEEDED)[0]
        return int(name) if name not in self.positions and name.lstrip("-").isdecimal() else name

    def case(self, id_: CaseId) -> Case:
        slots = [(self.name, id_, repeat) for repeat in self._repeats]
        calls = [(slot, stable_hash(self._seed, *slot)) for slot in slots]
        position = int(id_) if self.endless else self.positions[self.instance_of(id_)]
        if self.endless:
            self.generated = max(self.generated, position + 1)
        return Case(self.name, id_, position, tuple(calls), self._evaluator)

    def search_cases(self) -> Iterator[Case]:
        """Without end: a list is cycled."""
        cases = map(self.case, self.ids("search"))
        return cases if self.endless else itertools.cycle(cases)


class FreshCases:
    """Hands out a subdomain's unspent confirmation cases, each once and in a fixed order; at most `size` of them."""

    def __init__(self, cases: Iterator[Case], size: float) -> None:
        self.size = size
        self._cases = cases
        self._ahead: list[Case] = []
        self.taken: list[Case] = []

    def peek(self, count: int) -> list[Case]:
        """The next cases, which stay to be taken."""
        count = int(min(count, self.size))
        self._ahead += itertools.islice(self._cases, max(count - len(self._ahead), 0))
        return self._ahead[:count]

    def take(self, count: int) -> list[Case]:
        taken = self.peek(count)
        del self._ahead[: len(taken)]
        self.size -= len(taken)
        self.taken += taken
        return taken


def reseeded_id(id_: CaseId, turn: int) -> str:
    """The id of a listed case under its fresh seed number `turn`."""
    return f"{id_}{_RESEEDED}{turn}"


def _digests(cases: Iterable[Any], subdomain: str) -> list[tuple[str, str]]:
    try:
        return list(map(portable_digest, cases))
    except TooDeep as error:
        raise LearnkitError(
            f"{error}. It is a case of subdomain {subdomain!r}. Name the cases yourself, with Problem(case_id=...)."
        ) from None


def _equal(one: Any, other: Any) -> bool:
    """Equal digests are not enough, since an object may keep its state where no digest reads it."""
    with contextlib.suppress(Exception):  # Arrays cannot say whether they are equal.
        if one is other or one == other:
            return True
    try:
        return dumps(one) == dumps(other)
    except Exception:
        return False


def _numbered(digests: Iterable[str]) -> dict[CaseId, int]:
    """Equal cases are told apart by a count."""
    positions: dict[CaseId, int] = {}
    occurrences: Counter[str] = Counter()
    for position, content in enumerate(digests):
        positions[f"{content}#{occurrences[content]}"] = position
        occurrences[content] += 1
    return positions


def _named(names: Iterable[Any], subdomain: str) -> dict[CaseId, int]:
    positions: dict[CaseId, int] = {}
    for position, given in enumerate(names):
        id_ = given if type(given) is int and abs(given) < 2**63 else str(given)
        if positions.setdefault(id_, position) != position:
            raise LearnkitError(
                f"case_id gives {id_!r} for cases {positions[id_]} and {position} of subdomain {subdomain!r}. "
                "Every case of a subdomain needs an id of its own."
            )
    return positions
