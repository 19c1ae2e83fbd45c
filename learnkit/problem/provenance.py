"""Which cases had a part in choosing a hypothesis. They must never confirm it.

A journal knows this of its own hypotheses. Outside one, a problem remembers it for the hypotheses of its runs, and a
saved file holds it for its own.
"""

import weakref
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import attrs
from attrs.validators import deep_iterable, deep_mapping, instance_of

from learnkit.digest import digest

_IDS = deep_mapping(instance_of(str), deep_iterable(instance_of((int, str)), instance_of(list)), instance_of(dict))
_COUNTS = deep_mapping(instance_of(str), instance_of(int), instance_of(dict))
_MOST_LOADED = 1000


@attrs.frozen(kw_only=True)
class UsedCases:
    """The cases of one run, by subdomain.

    Attributes:
        searched: the ids of a list's search set.
        judged: the ids of those that the gate ran.
        generated: for a function, how many of its first indices were in use.
    """

    searched: dict[str, list[int | str]] = attrs.field(validator=_IDS)
    judged: dict[str, list[int | str]] = attrs.field(validator=_IDS)
    generated: dict[str, int] = attrs.field(validator=_COUNTS)

    def without_judged(self) -> Self:
        return attrs.evolve(self, judged={})


@attrs.frozen(kw_only=True)
class PastRun:
    """A finished call of `learn`. `tried` and `starts` hold the keys of hypotheses."""

    space: Any
    evaluate: Any
    journal: Path | None
    tried: frozenset[str]
    starts: frozenset[str]
    cases: UsedCases


class Provenance:
    """The runs of one problem, and of its copies by `attrs.evolve`.

    The runs are kept outside it, so that they never travel to a worker or change a fingerprint.
    """

    def add(self, run: PastRun) -> None:
        _RUNS.setdefault(self, []).append(run)

    @property
    def runs(self) -> list[PastRun]:
        return _RUNS.get(self, [])


_RUNS: weakref.WeakKeyDictionary[Provenance, list[PastRun]] = weakref.WeakKeyDictionary()
_LOADED: deque[tuple[Any, list[UsedCases]]] = deque(maxlen=_MOST_LOADED)


def key_of(space: Any, hypothesis: Any) -> str:
    """Equal hypotheses have equal keys."""
    if hasattr(space, "encode"):
        try:
            return digest(space.encode(hypothesis))
        except Exception:  # A candidate that is given to `confirm` need not belong to the space.
            pass
    return digest(hypothesis)


def remember_file(hypotheses: Iterable[Any], cases: list[UsedCases]) -> None:
    """These very objects were loaded from a file that names these cases."""
    _LOADED.extendleft((hypothesis, cases) for hypothesis in hypotheses)


def from_file(hypothesis: Any) -> list[UsedCases]:
    return next((cases for loaded, cases in _LOADED if loaded is hypothesis), [])


def for_file(space: Any, hypotheses: Iterable[Any]) -> list[Mapping[str, Any]]:
    """As JSON, the cases that chose these hypotheses: in any run in this space, or in the files that they came from."""
    runs = [run for known in list(_RUNS.values()) for run in known if run.space is space]
    found: list[UsedCases] = []
    for hypothesis in hypotheses:
        key = key_of(space, hypothesis)
        for cases in [*from_file(hypothesis), *(run.cases for run in runs if key in run.tried)]:
            if cases not in found:
                found.append(cases)
    return [attrs.asdict(cases) for cases in found]
