"""Schema credit: what the hypotheses that a search tried anyway say about each part of the winner."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from learnkit.credit.attribution.ablation import identity
from learnkit.credit.attribution.records import PartCredit, StructuralCredit
from learnkit.display import Units
from learnkit.errors import LearnkitError
from learnkit.spaces.codec import belongs

_NEAR = 0.1  # in the space's coordinates


def schema_credit(
    space: Any, hypothesis: Any, history: Sequence[Any], subdomains: Sequence[str], units: Units
) -> StructuralCredit:
    """The mean improvement of the hypotheses that share a part, less that of the others (after Holland's schemata).

    It is a correlation: a useless part that was inherited along with a good one shares its credit.
    """
    tried = [
        entry
        for entry in history
        if not entry.failed and all(name in entry.improvements for name in subdomains)
        if belongs(space, entry.hypothesis)
    ]
    key = identity(space, hypothesis)
    own = next((entry for entry in tried if identity(space, entry.hypothesis) == key), None)
    if own is None:
        raise LearnkitError("The search did not try this hypothesis in every subdomain. Use method='shapley' instead.")
    gains = np.array([[entry.improvements[name] for name in subdomains] for entry in tried])
    gains = np.column_stack([gains, gains.mean(axis=1)])  # the last column is the mean over subdomains
    present = [set(space.parts(entry.hypothesis)) for entry in tried]
    credits, errors = {}, {}
    for part in dict.fromkeys(space.parts(hypothesis)):
        alike = _likeness(space, hypothesis, part)
        shared = np.array([part in has and alike(entry.hypothesis) for entry, has in zip(tried, present, strict=True)])
        credits[part], errors[part] = _contrast(gains[shared], gains[~shared])
    order = sorted(credits, key=lambda part: -credits[part][-1])
    *columns, overall = (
        PartCredit(
            credits={part: float(credits[part][column]) for part in order},
            errors={part: float(errors[part][column]) for part in order},
            method="schema",
            exact=False,
            evaluations=0,
        )
        for column in range(len(subdomains) + 1)
    )
    return StructuralCredit(
        subdomains=dict(zip(subdomains, columns, strict=True)),
        overall=overall,
        gain={name: own.improvements[name] for name in subdomains},
        basis=f"Among {len(tried):,} tried hypotheses, the mean of those with the part less that of the rest.",
        units=units,
    )


def _likeness(space: Any, hypothesis: Any, part: Hashable) -> Callable[[Any], bool]:
    """Whether another hypothesis has this part with the same content; numbers need only be near."""
    alone = space.keep(hypothesis, [part], None)
    if not hasattr(space, "coordinates"):
        key = identity(space, alone)
        return lambda other: identity(space, space.keep(other, [part], None)) == key
    centre = space.coordinates(alone)
    reach = np.where(getattr(space, "categories", 0), 1e-9, _NEAR)

    def near(other: Any) -> bool:
        point = space.coordinates(space.keep(other, [part], None))
        return point.shape == centre.shape and bool(np.isclose(point, centre, 0, reach, equal_nan=True).all())

    return near


def _contrast(these: np.ndarray, those: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The difference of two means, column by column, and its standard error. A part that never varied gets 0."""
    unknown = np.full(these.shape[1], math.inf)
    if not len(those):
        return np.zeros(these.shape[1]), unknown
    difference = these.mean(axis=0) - those.mean(axis=0)
    if min(len(these), len(those)) < 2:
        return difference, unknown
    return difference, np.sqrt(these.var(axis=0, ddof=1) / len(these) + those.var(axis=0, ddof=1) / len(those))
