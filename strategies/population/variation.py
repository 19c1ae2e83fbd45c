"""New hypotheses from old, in a space that offers `sample`, `mutate` and perhaps `crossover`."""

from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

import learnkit as lk
from learnkit.spaces import encode

_TRIES = 20  # After so many known children for each one asked for, the neighbourhood counts as exhausted.


def _share(_: Any, field: Any, value: Any) -> None:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise lk.LearnkitError(f"Variation's {field.name} is a probability, from 0 to 1; got {value!r}.")


@attrs.frozen(kw_only=True)
class Variation:
    """How a child is made. Any function with the arguments and result of a call of this will do in its place.

    Attributes:
        fresh: the probability that it is a random sample.
        crossover: otherwise, that it has two parents, if the space has `crossover`.
        mutation: the probability of each mutation beyond the first, or of each after a crossover.
    """

    fresh: float = attrs.field(default=0.05, validator=_share)
    crossover: float = attrs.field(default=0.2, validator=_share)
    mutation: float = attrs.field(default=0.2, validator=_share)

    def __call__(self, space: Any, parent: Callable[[], Any], rng: np.random.Generator) -> Any:
        """A child. Each call of `parent` selects one."""
        if rng.random() < self.fresh:
            return space.sample(rng)
        if hasattr(space, "crossover") and rng.random() < self.crossover:
            child = space.crossover(parent(), parent(), rng)
        else:
            child = space.mutate(parent(), rng)
        for _ in range(rng.geometric(max(1 - self.mutation, 1 / _TRIES)) - 1):
            child = space.mutate(child, rng)
        return child

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "variation", "fresh": self.fresh, "crossover": self.crossover, "mutation": self.mutation}


def identity(space: Any, hypothesis: Any) -> str:
    """Text that is the same for equal hypotheses."""
    try:
        return repr(encode(space, hypothesis))
    except (lk.LearnkitError, TypeError, AttributeError):
        return repr(getattr(hypothesis, "__dict__", None) or hypothesis)


class Breeder:
    """Never offers a hypothesis twice, so a small space is soon known to be exhausted."""

    def __init__(self, lab: lk.Lab, variation: Callable[..., Any], known: Iterable[Any]) -> None:
        self._lab, self._variation = lab, variation
        self._seen = {identity(lab.space, hypothesis) for hypothesis in known}

    def brood(self, select: Callable[[], Any], size: int, samples: float = 0.0, steps: int = 0) -> list[Any]:
        """Up to `size` new children. A share of them are random `samples`; the others get more `steps` of mutation."""
        space, rng = self._lab.space, self._lab.rng
        children: list[Any] = []
        parents: list[Any] = []

        def parent() -> Any:
            parents.append(select())
            return parents[-1]

        for attempt in range(_TRIES * size):
            parents.clear()
            far = rng.random() < (samples if attempt < _TRIES * size // 2 else max(samples, 0.5))
            child = space.sample(rng) if far else self._variation(space, parent, rng)
            for _ in range(rng.integers(steps + 1) if parents else 0):
                child = space.mutate(child, rng)
            if (key := identity(space, child)) not in self._seen:
                self._seen.add(key)
                self._lab.derive(child, *parents)
                children.append(child)
                if len(children) == size:
                    break
        return children
