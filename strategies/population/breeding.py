"""New hypotheses from old, in a space that offers nothing but `sample`, `mutate` and perhaps `crossover`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import learnkit as lk
from learnkit.spaces import encode

_FRESH_SHARE = 0.1
_CROSSOVER_SHARE = 0.3
_TRIES = 20
_DIRECTED_CHOICES = 4


def identity(space: Any, hypothesis: Any) -> str:
    try:
        return repr(encode(space, hypothesis))
    except (lk.LearnkitError, TypeError, AttributeError):
        return repr(getattr(hypothesis, "__dict__", None) or hypothesis)


class Breeder:
    """Never offers a hypothesis twice, so a small space is soon known to be exhausted."""

    def __init__(self, lab: lk.Lab, known: Iterable[Any]) -> None:
        self._lab = lab
        self._seen = {identity(lab.space, hypothesis) for hypothesis in known}

    def brood(
        self, parents: Sequence[Any], size: int, *, fresh: float = _FRESH_SHARE, credit: Mapping[Any, float]
    ) -> list[Any]:
        """Up to `size` children of `parents`, which come best first. Mutation spares the parts with most `credit`."""
        children: list[Any] = []
        for attempt in range(_TRIES * size):
            child, sources = self._child(parents, fresh if attempt < _TRIES * size // 2 else 0.5, credit)
            if self.is_new(child):
                self._lab.derive(child, *sources)
                children.append(child)
                if len(children) == size:
                    break
        return children

    def is_new(self, hypothesis: Any) -> bool:
        count = len(self._seen)
        self._seen.add(identity(self._lab.space, hypothesis))
        return len(self._seen) > count

    def _child(self, parents: Sequence[Any], fresh: float, credit: Mapping[Any, float]) -> tuple[Any, list[Any]]:
        space, rng = self._lab.space, self._lab.rng
        if not parents or rng.random() < fresh:
            return space.sample(rng), []
        sources = [parents[int(len(parents) * rng.random() ** 2)]]
        child = sources[0]
        if hasattr(space, "crossover") and len(parents) > 1 and rng.random() < _CROSSOVER_SHARE:
            others = [parent for parent in parents if parent is not child]
            sources.append(others[rng.integers(len(others))])
            child = space.crossover(*sources, rng)
            if rng.random() < 0.5:
                return child, sources
        for _ in range(rng.geometric(0.7)):
            child = self._directed(child, credit) if credit else space.mutate(child, rng)
        return child, sources

    def _directed(self, parent: Any, credit: Mapping[Any, float]) -> Any:
        """Of a few mutants, the one that destroys the least credit."""
        space = self._lab.space

        def alone(hypothesis: Any, part: Any) -> str:
            return identity(space, space.keep(hypothesis, frozenset([part]), None))

        before = {part: alone(parent, part) for part in space.parts(parent) if part in credit}

        def lost(mutant: Any) -> float:
            parts = set(space.parts(mutant))
            return sum(credit[part] for part, was in before.items() if part not in parts or alone(mutant, part) != was)

        return min((space.mutate(parent, self._lab.rng) for _ in range(_DIRECTED_CHOICES)), key=lost)
