"""What direct tests of the rule say of each subdomain, and so where the next round should look."""

from collections.abc import Sequence

import numpy as np

_LEAST_EMPHASIS = 0.05
_GAIN, _SLOWING = 0.5, 0.75  # How far one test moves the weights, and the power of the tests by which that falls.
_DISASTER = 5.0  # standard deviations


class Steering:
    """Follows the rule's improvement by subdomain, and weighs each by the inverse of its gain.

    That climbs the sum of the gains' logarithms (Nash's bargaining solution), in which no subdomain can be given up
    for the others. Weighted gains are shrunk toward their mean by empirical Bayes, so that noise alone steers little.

    Attributes:
        emphasis: each subdomain's weight; their mean is about 1.
    """

    def __init__(self, subdomains: Sequence[str], tolerance: float) -> None:
        self.emphasis = dict.fromkeys(subdomains, 1.0)
        self._tolerance = tolerance
        self._tests: dict[str, list[tuple[int, float]]] = {name: [] for name in subdomains}
        self._due = np.zeros(len(subdomains))

    @property
    def tests(self) -> int:
        return sum(map(len, self._tests.values()))

    def next_subdomain(self) -> str:
        """Each gets its turn in proportion to the root of its emphasis."""
        shares = np.sqrt(list(self.emphasis.values()))
        self._due += shares / shares.sum()
        turn = int(self._due.argmax())
        self._due[turn] -= 1
        return list(self.emphasis)[turn]

    def record(self, gains: Sequence[tuple[str, float]], noise: float) -> None:
        """Take in a round's tests. `noise` is the spread of results among the runs of one case."""
        if not gains:
            return
        age = self.tests + len(gains)
        for name, gain in gains:
            self._tests[name].append((age, gain))
        means, errors, _ = self._beliefs(noise)
        if len(means) < 2 or not errors.all():
            return
        weights = np.array(list(self.emphasis.values()))
        # At the solution, the weighted gains are equal.
        weighted, errors = weights * (means + self._tolerance), weights * errors
        between = max(weighted.var(ddof=1) - np.mean(errors**2), 0)
        safe = weighted.mean() + (weighted - weighted.mean() - errors) * between / (between + errors**2)
        # This is in proportion to 1/safe where that is clearly positive, and grows only linearly with a loss.
        wanted = np.log((np.hypot(safe, 2 * errors.min()) - safe).clip(1e-9 * errors.min()))
        # The tests lag behind the weights, so bold changes would make them swing.
        rate = _GAIN * len(gains) / self.tests**_SLOWING
        weights *= np.exp(np.tanh(wanted - wanted.mean()) * rate)
        self.emphasis = dict(zip(self.emphasis, np.maximum(weights / weights.mean(), _LEAST_EMPHASIS), strict=True))

    def _beliefs(self, noise: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By subdomain: the mean gain of recent rules, its standard error, and the spread of one case."""
        everything = [test for tests in self._tests.values() for test in tests]
        rows = []
        for tests in self._tests.values():
            ages, gains = np.array(tests or everything).T
            mean = np.average(gains, weights=ages**2)
            rows.append(
                (
                    mean,
                    np.average((gains - mean) ** 2, weights=ages**2),
                    (ages**2).sum() ** 2 / (ages**4).sum() if tests else 1,
                )
            )
        means, variances, counts = np.array(rows).T
        spreads = np.sqrt(variances + (variances + variances.mean() / counts + noise**2) / counts)
        return means, spreads / np.sqrt(counts), spreads

    def is_disaster(self, gains: Sequence[tuple[str, float]], noise: float) -> bool:
        """Whether a new rule did far worse on some case than its forerunners give reason to expect."""
        if not self.tests:
            return False
        means, _, spreads = self._beliefs(noise)
        limits = dict(zip(self.emphasis, means - _DISASTER * np.maximum(spreads, noise), strict=True))
        return any(gain < limits[name] for name, gain in gains)

    def significance(self, noise: float) -> float:
        """By how many standard errors the recent rules' mean gain over subdomains is above zero."""
        if not self.tests:
            return 0.0
        means, errors, _ = self._beliefs(noise)
        return float(means.sum() / (np.linalg.norm(errors) or np.inf))
