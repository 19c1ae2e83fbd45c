"""The learning problem: list lengths or item distributions as subdomains, and Best Fit to beat."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from learnkit.checks import check_count
from learnkit.domains.binpacking.rules import NAMED, PackingRules, bins_used
from learnkit.domains.instances import subdomains_of
from learnkit.errors import LearnkitError
from learnkit.formats.binpacking import Items, read_items
from learnkit.problem import Problem

_LENGTHS = (120, 250, 500, 1000)


def _triplets(rng: np.random.Generator, count: int) -> np.ndarray:
    """Falkenauer's bins of exactly three items, shuffled."""
    first = rng.integers(380, 491, -(-count // 3))
    second = rng.integers(250, (1000 - first) // 2 + 1)
    return rng.permutation(np.concatenate([first, second, 1000 - first - second]))[:count]


DISTRIBUTIONS: dict[str, tuple[int, Callable[[np.random.Generator, int], np.ndarray]]] = {
    "or": (150, lambda rng, count: rng.integers(20, 101, count)),
    "weibull": (100, lambda rng, count: np.clip(np.rint(45 * rng.weibull(3, count)), 1, 100).astype(int)),
    "triplets": (1000, _triplets),
    "small": (100, lambda rng, count: rng.integers(10, 41, count)),
    "uniform": (100, lambda rng, count: rng.integers(1, 101, count)),
}
"""Each distribution's capacity, and its way of drawing sizes."""


def generate(distribution: str, length: int, index: int) -> Items:
    """Random list number `index` of this length, from `or`, `weibull`, `triplets`, `small` or `uniform`."""
    check_count("length", length)
    check_count("index", index, least=0)
    capacity, draw = DISTRIBUTIONS[_known(distribution)]
    rng = np.random.default_rng([*_known(distribution).encode(), length, index])
    return Items(f"{distribution} {length} #{index}", capacity, draw(rng, length))


def problem(
    distributions: str | Sequence[str] | None = None, instances: Any = None, *, lengths: Sequence[int] | None = None
) -> Problem:
    """Learn an online packing rule, on generated lists or on your own.

    With one distribution, by default OR-Library's, the subdomains are list lengths; with several, the distributions.
    `instances` is a folder, a list of files or `Items`, or a mapping from subdomain to either. `lengths` are those of
    the generated lists. By default they are 120, 250, 500 and 1,000. A list's length is a feature of the problem, so
    the gate notices a loss on short lists inside a subdomain.
    """
    if (distributions or lengths) and instances is not None:
        raise LearnkitError("Give distributions and lengths, or instances, not both.")
    if not isinstance(lengths, Sequence | None):
        raise LearnkitError(f"lengths is a list of numbers of items, such as [30, 60, 120]; got {lengths!r:.80}.")
    for length in lengths or ():
        check_count("A length", length)
    given = distributions.split(",") if isinstance(distributions, str) else distributions
    names = list(dict.fromkeys(map(_known, given or ["or"])))
    lengths = tuple(lengths or _LENGTHS)
    subdomains: dict[str, Any]
    if instances is not None:
        subdomains = subdomains_of(instances, Items, read_items, lambda items: (len(items.sizes),), " items")
        lengths = [len(items.sizes) for group in subdomains.values() for items in group]
    elif len(names) == 1:
        subdomains = {f"{length} items": partial(generate, names[0], length) for length in lengths}
    else:
        subdomains = {name: partial(_of_any_length, name, lengths=lengths) for name in names}
    incumbent = NAMED["best-fit"]
    bins_used(incumbent, generate("or", 2, 0))  # Compile now: once for all workers, and before any clock starts.
    space = PackingRules(shortest=min(lengths, default=None))
    return Problem(space, incumbent, subdomains, bins_used, features=_features_of_list)


def _features_of_list(items: Items) -> dict[str, int]:
    return {"length": len(items.sizes)}


def _of_any_length(distribution: str, index: int, lengths: Sequence[int]) -> Items:
    return generate(distribution, lengths[index // 2 % len(lengths)], index)


def _known(distribution: str) -> str:
    name = str(distribution).strip().lower()
    if name not in DISTRIBUTIONS:
        raise LearnkitError(f"There is no distribution {distribution!r}. Choose from: {', '.join(DISTRIBUTIONS)}.")
    return name
