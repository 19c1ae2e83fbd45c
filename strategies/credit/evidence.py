"""Structural credit: what each term is worth, from all the runs so far.

By the performance difference lemma (Kakade and Langford, 2002), a perturbed run's gain over the rule is the sum of the
advantages of its departures from it. If an option's value is linear in the terms, a run's result is therefore linear
in the terms' mean difference between the options taken and those that the rule preferred. That regression is the
episodic natural actor-critic (Peters and Schaal, 2008). Temporal credit gives a second regression for the same
weights, with a row for each decision. It is far less noisy but may be biased, so it serves as a prior for the first,
with the weight under which the results are most likely (a power prior).
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

_TRUSTS = (1.0, 0.1)
_SCALES = (1.0, 0.25)  # Credit that ignores side effects, such as a miss's, is too large but may point the right way.
_SPREADS = (1.0, 10.0)  # The prior variance of a term's worth, in times what a single run can measure.
_USELESS = 0.001  # That of a compound is the same, or else this share of it.
_JITTER = 1e-10


class Gaussian(NamedTuple):
    """A normal distribution or likelihood in natural parameters: its mean solves `precision @ mean = shift`."""

    precision: np.ndarray
    shift: np.ndarray

    def times(self, other: "Gaussian") -> "Gaussian":
        return Gaussian(self.precision + other.precision, self.shift + other.shift)

    def solve(self, right: np.ndarray) -> np.ndarray:
        return cho_solve((self._factor(), True), right, check_finite=False)

    def log_mass(self) -> float:
        """The logarithm of its integral, up to a constant."""
        factor = self._factor()
        whitened = solve_triangular(factor, self.shift, lower=True, check_finite=False)
        return float(whitened @ whitened / 2 - np.log(factor.diagonal()).sum())

    def _factor(self) -> np.ndarray:
        return np.linalg.cholesky(self.precision + _JITTER * np.diag(self.precision.diagonal()))


class Fit(NamedTuple):
    """What is believed of the terms' worth.

    Attributes:
        posterior: of the worth along each row of the basis.
        trust: the weight of the temporal credit, from 0 to 1.
        support: the log of how much likelier the results are with the temporal credit than without it.
    """

    posterior: Gaussian
    trust: float
    support: float


class Regression:
    """The sums for a regression of a target on the terms, by subdomain. They do not grow with the rows."""

    def __init__(self, subdomains: Sequence[str], terms: int) -> None:
        self._products = {name: np.zeros((terms + 1, terms + 1)) for name in subdomains}
        self._rows, self._cases = dict.fromkeys(subdomains, 0.0), dict.fromkeys(subdomains, 0.0)

    def add(self, subdomain: str, terms: np.ndarray, targets: np.ndarray, freedom: int) -> None:
        """Add the rows of one case, which have so many degrees of `freedom`."""
        rows = np.column_stack([terms, targets])
        self._products[subdomain] += rows.T @ rows
        self._rows[subdomain] += freedom
        self._cases[subdomain] += 1

    def fade(self, share: float) -> None:
        for name in self._products:
            self._products[name] *= share
            self._rows[name] *= share
            self._cases[name] *= share

    def along(self, basis: np.ndarray, emphasis: Mapping[str, float]) -> tuple[Gaussian, float, float]:
        """The normal equations for multiples of the basis's rows, the targets' sum of squares, and the rows' number."""
        # A subdomain's cases together weigh as its emphasis, however many there are.
        usual = float(np.mean(list(self._cases.values())))
        weights = {name: emphasis[name] * usual / (max(cases, usual / 2) or 1) for name, cases in self._cases.items()}
        products = np.sum([weight * self._products[name] for name, weight in weights.items()], axis=0)
        # Through a square root, rounding cannot make a sum of squares negative, however collinear the terms are.
        units = np.sqrt(products.diagonal())
        scales = np.where(units > 0, units, 1)
        sizes, axes = np.linalg.eigh(products / np.outer(scales, scales))
        root = units[:, None] * axes * np.sqrt(np.maximum(sizes, 0))
        along = basis @ root[:-1]
        equations = Gaussian(along @ along.T, along @ root[-1])
        return equations, products[-1, -1], sum(weight * self._rows[name] for name, weight in weights.items())


def fit(
    results: Regression,
    credits: Regression,
    basis: np.ndarray,
    is_centre: np.ndarray,
    is_compound: np.ndarray,
    emphasis: Mapping[str, float],
    doubt: float,
) -> Fit | None:
    """The posterior along the `basis`; None while no result has depended on a choice.

    `doubt` is the log of the prior odds that compounds are useless.
    """
    equations, squares, runs = results.along(basis, emphasis)
    sizes = equations.precision.diagonal()
    a_run = sizes[~is_centre].sum() / (runs or 1)
    if not squares > 0 or not a_run > 0:
        return None
    # The prior is worth one run about each direction, and next to nothing about the rule's own scale.
    prior = np.where(is_centre, 0.01 * sizes + _JITTER * a_run, a_run)
    explained = equations.times(_centred(prior)).solve(equations.shift) @ equations.shift
    noise = max(squares - explained, _JITTER * squares) / runs
    measured, prior = Gaussian(equations.precision / noise, equations.shift / noise), prior / noise

    def with_credit(trust: float, scale: float) -> tuple[float, float, Gaussian]:
        weighted = Gaussian(trust * credited.precision / scale**2, trust * credited.shift / scale)
        before = _centred(prior).times(weighted)
        likelihood = before.times(measured).log_mass() - before.log_mass()
        return likelihood, trust, weighted.times(measured)

    # The credits were scaled to a variance of 1 as they were added.
    credited, _, decisions = credits.along(basis, emphasis)
    views = [with_credit(0.0, 1.0)]
    if decisions:
        views += itertools.starmap(with_credit, itertools.product(_TRUSTS, _SCALES))
    support = max((likelihood for likelihood, _, _ in views[1:]), default=views[0][0]) - views[0][0]
    _, trust, data = max(views, key=lambda view: view[0])
    return Fit(_likeliest_posterior(data, prior, is_centre, is_compound, doubt), trust, support)


def _likeliest_posterior(
    data: Gaussian, prior: np.ndarray, is_centre: np.ndarray, is_compound: np.ndarray, doubt: float
) -> Gaussian:
    """Empirical Bayes: the data choose how large the terms' worth may be, and whether compounds have any."""
    views = []
    for spread, compound_spread in itertools.product(_SPREADS, (_USELESS, 1.0)):
        precisions = prior / np.select([is_centre, is_compound], [1.0, spread * compound_spread], spread)
        posterior = data.times(_centred(precisions))
        likelihood = posterior.log_mass() + np.log(precisions).sum() / 2
        views.append((likelihood + doubt * (compound_spread == _USELESS), posterior))
    return max(views, key=lambda view: view[0])[1]


def _centred(precisions: np.ndarray) -> Gaussian:
    return Gaussian(np.diag(precisions), np.zeros(len(precisions)))
