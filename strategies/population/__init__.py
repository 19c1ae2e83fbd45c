"""Population-based learning: competing hypotheses, raced on common cases, and new ones bred from the survivors."""

from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

import learnkit as lk
from learnkit.spaces import Boxed, Decomposable, Geometric, Reducible, Sampled, require

from . import bayesian, covariance, terms
from .evolution import Evolution
from .selection import Lexicase, Selection, Tournament
from .standings import Standings
from .variation import Variation, identity

__all__ = ["Lexicase", "Population", "Standings", "Tournament", "Variation"]

_SPECIAL_METHODS: dict[str, tuple[Callable[[lk.Lab], Iterator[list[Any]]], tuple[type, ...]]] = {
    "model": (bayesian.search, (Boxed,)),
    "covariance": (covariance.search, (Geometric,)),
    "terms": (terms.search, (Geometric, Decomposable)),
}
_METHODS = ("auto", "race", *_SPECIAL_METHODS)
_SIZE = 4  # A larger population spends a small budget on retesting its members.
_MOST_ORDERED_AXES = 24  # Along more, a few hundred points tell a model too little.


@attrs.frozen(kw_only=True)
class Population:
    """Looks for what will pass the gate in every subdomain, in any space with `sample` and `mutate`.

    `size`, `selection` and `variation` are the parts of the method "race", and giving any of them chooses it.

    Attributes:
        method: "auto" chooses by what the space offers: "model" (Gaussian processes of the subdomains) in a unit cube,
            "terms" for formulas, "covariance" where hypotheses differ only in numbers, else "race". Under "auto" the
            model also hands over to "covariance" once that promises more.
        size: how many hypotheses survive each generation; by default 4.
        selection: chooses a parent: `Tournament(2)` by default, `Lexicase()`, or a function of the `Standings` and a
            random generator that gives a row.
        variation: makes a child: `Variation()` by default, or a function like it.
    """

    method: str = "auto"
    size: int | None = None
    selection: Selection | None = None
    variation: Callable[..., Any] | None = None

    def __attrs_post_init__(self) -> None:
        if self.method not in _METHODS:
            raise lk.LearnkitError(f"Population has no method {self.method!r}. Choose one of {', '.join(_METHODS)}.")
        if self.size is not None and (not isinstance(self.size, int) or self.size < 1):
            raise lk.LearnkitError(f"Population's size is a whole number from 1; got {self.size!r}.")
        for name, example in (("selection", "Lexicase()"), ("variation", "Variation(crossover=0.5)")):
            if (part := getattr(self, name)) is not None and (not callable(part) or isinstance(part, type)):
                raise lk.LearnkitError(f"Population's {name} is a function, or such as {example}; got {part!r:.80}.")
        if self._has_parts and self.method in _SPECIAL_METHODS:
            raise lk.LearnkitError(f"size, selection and variation belong to the method 'race', not {self.method!r}.")

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Yield ever better shortlists, until the lab's budget is spent."""
        require(lab.space, Sampled, "Population")
        method = self.method if self.method != "auto" else "race" if self._has_parts else _suited(lab)
        if method == "race":
            size, selection = self.size or _SIZE, self.selection or Tournament()
            return Evolution(lab, size, selection, self.variation or Variation()).run()
        if method == "model" and self.method == "auto":
            return bayesian.search(lab, hand_over=True)
        search, capabilities = _SPECIAL_METHODS[method]
        for capability in capabilities:
            require(lab.space, capability, f"Population's method {method!r}")
        return search(lab)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "population",
            "method": self.method,
            "size": self.size,
            "selection": self.selection,
            "variation": self.variation,
        }

    @property
    def _has_parts(self) -> bool:
        return any(part is not None for part in (self.size, self.selection, self.variation))


def _suited(lab: lk.Lab) -> str:
    space, rng, sample = lab.space, np.random.default_rng(0), lab.space.sample
    if isinstance(space, Boxed):
        if len({identity(space, sample(rng)) for _ in range(100)}) <= 50:  # So few can each be tried.
            return "race"
        ordered = sum(not options for options in space.categories)
        is_wide = ordered > max(_MOST_ORDERED_AXES, len(space.categories) / 2)
        return "covariance" if is_wide and covariance.affords(lab) else "model"
    if not isinstance(space, Geometric) or isinstance(space, Reducible):
        return "race"
    if isinstance(space, Decomposable) and hasattr(space, "widen"):
        return "terms"
    return "race" if any(_changes_structure(space, sample(rng), rng) for _ in range(100)) else "covariance"


def _changes_structure(space: Any, parent: Any, rng: np.random.Generator) -> bool:
    """Whether a mutation gives what moving the parent's numbers cannot."""
    mutant = space.mutate(parent, rng)
    point = space.coordinates(mutant)
    if len(point) != len(space.coordinates(parent)) or not len(point):
        return True
    return identity(space, space.moved(parent, point)) != identity(space, space.moved(mutant, point))
