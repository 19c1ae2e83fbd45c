"""A hypothesis as a game: the score of a subset is the improvement of the hypothesis with only those parts."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.credit.attribution import games
from learnkit.credit.attribution.estimate import Fit
from learnkit.credit.attribution.records import PartCredit, StructuralCredit
from learnkit.digest import digest
from learnkit.engine.search.lab import Lab
from learnkit.errors import LearnkitError
from learnkit.problem.cases import Case
from learnkit.spaces.codec import belongs, encode

METHODS = {"shapley": "Shapley value", "leave-one-out": "leave-one-out", "ablation": "ablation path"}

_ENOUGH_CASES = 8  # in each subdomain
_FEWEST_CASES = 4  # below this, fewer subsets on more cases are the better use of a budget
_FEW_PARTS = 6
_SUBSETS_PER_PART = 16
_MOST_CASES = 500
_MOST_SUBSETS = 4096


def identity(space: Any, hypothesis: Any) -> str:
    return digest(encode(space, hypothesis))


def search_cases(lab: Lab, count: int) -> list[Case]:
    """Up to `count` different cases of each subdomain."""
    return list({(case.subdomain, case.id): case for case in lab.cases(min(count, _MOST_CASES))}.values())


class Ablation:
    """One hypothesis in one lab. `parts` are those that differ from the incumbent's; the others get no credit."""

    def __init__(self, lab: Lab, hypothesis: Any) -> None:
        self.lab, self.hypothesis = lab, hypothesis
        self._baseline = lab.incumbent if belongs(lab.space, lab.incumbent) else None
        self._every = list(dict.fromkeys(lab.space.parts(hypothesis)))
        self._repeats = lab.problem.repeats
        self._failures = 0
        whole = identity(lab.space, self.keeping(self._every))
        self.parts = [
            part for part in self._every if identity(lab.space, self.keeping(set(self._every) - {part})) != whole
        ]
        if identity(lab.space, self.keeping(self.parts)) != whole:  # some parts matter only together
            self.parts = self._every

    def keeping(self, parts: Collection[Hashable]) -> Any:
        return self.lab.space.keep(self.hypothesis, [part for part in self._every if part in parts], self._baseline)

    def cases_for(self, subsets: int, budget: int) -> int:
        """The cases a subdomain on which the budget pays for so many subsets and the incumbent."""
        return budget // self.least_budget(subsets)

    def least_budget(self, subsets: int) -> int:
        return (subsets + 1) * len(self.lab.subdomains) * self._repeats

    def fewest_subsets(self, method: str) -> int:
        count = len(self.parts)
        return {"shapley": count + 1, "leave-one-out": count + 2, "ablation": count * (count + 1) // 2 + 1}[method]

    def credit(self, method: str, budget: int) -> StructuralCredit:
        if budget < (least := self.least_budget(self.fewest_subsets(method))):
            raise LearnkitError(
                f"A budget of {budget:,} cannot share credit among {len(self.parts)} parts by {METHODS[method]}. "
                f"Give at least {least:,}, or use method='schema', which needs no evaluations."
            )
        wanted = self._shapley_subsets(budget) if method == "shapley" else self.fewest_subsets(method)
        cases = search_cases(self.lab, max(1, self.cases_for(wanted, budget)))
        before = self.lab.remaining
        game, columns = self._game(cases)
        order: Sequence[int] | None = None
        if method == "shapley":
            fit = games.share_fairly(game, min(budget // (len(cases) * self._repeats) - 1, _MOST_SUBSETS), self.lab.rng)
        elif method == "ablation":
            order = games.greedy_order(game)
            fit = games.along(game, order)
        else:
            fit = games.leave_out(game)
        base, gain = game.ends()
        exact = method != "shapley" or game.evaluations == 2 ** len(self.parts)
        spent = max(0, before - self.lab.remaining)
        subdomains, overall = summarize(fit, columns, self.parts, METHODS[method], exact, spent)
        return StructuralCredit(
            subdomains={name: self._listed(found, overall, order) for name, found in subdomains.items()},
            overall=self._listed(overall, overall, order),
            gain={name: float(gain[chosen].mean()) for name, chosen in columns.items()},
            base={name: float(base[chosen].mean()) for name, chosen in columns.items()},
            basis=self._basis(game, exact),
            units=self.lab.units,
        )

    def _shapley_subsets(self, budget: int) -> int:
        """All subsets, if that leaves each some cases; else a sample of them, on enough cases."""
        count = len(self.parts)
        needed = _ENOUGH_CASES if count <= _FEW_PARTS else _FEWEST_CASES
        if 2**count <= _MOST_SUBSETS and self.cases_for(2**count, budget) >= needed:
            return 2**count
        affordable = budget // (self.least_budget(0) * _ENOUGH_CASES) - 1
        return max(games.least_for_errors(count), min(affordable, _SUBSETS_PER_PART * count))

    def _game(self, cases: list[Case]) -> tuple[games.ScoreTable, dict[str, np.ndarray]]:
        """A column a case. A subset that fails counts as no gain, since the incumbent would stay."""
        whole = self.keeping(self.parts)
        scores = self.lab.test([whole], cases)
        sizes = {name: len(gains) for name, gains in scores.improvements(whole).items() if len(gains)}
        if scores.failed(whole) or not sizes:
            raise Unexplainable(
                f"The {'hypothesis' if sizes else 'incumbent'} fails on the search cases, so there is no gain to share "
                "out. Give the problem a penalty to score in place of a failure."
            )

        def score(subsets: list[frozenset]) -> Iterable[np.ndarray]:
            variants = [self.keeping(subset) for subset in subsets]
            scores = self.lab.test(variants, cases)
            for variant in variants:
                gains = np.concatenate(list(scores.improvements(variant).values()))
                self._failures += not np.isfinite(gains).all()
                yield np.where(np.isfinite(gains), gains, 0.0)

        columns = columns_of(sizes)
        return games.ScoreTable(self.parts, score, _mix(columns)), columns

    def _listed(self, found: PartCredit, overall: PartCredit, path: Sequence[int] | None) -> PartCredit:
        """Every part: along the path if there is one, else the most deserving first."""
        if path is None:
            listed = sorted(self._every, key=lambda part: -overall.get(part, 0.0))
        else:
            listed = list(dict.fromkeys([*(self.parts[index] for index in path), *self._every]))
        credits, errors = ({part: each.get(part, 0.0) for part in listed} for each in (found, found.errors))
        return attrs.evolve(found, credits=credits, errors=errors)

    def _basis(self, game: games.ScoreTable, exact: bool) -> str:
        how = "Exact" if exact else f"Estimated from {game.evaluations:,} of the 2^{len(self.parts)} subsets"
        failed = f" Subsets that failed on some case, and count there as no gain: {self._failures}."
        sampled = "cases" if exact else "subsets and cases"
        text = f"{how} on {len(game.mix):,} search cases; ± is a standard error over {sampled}."
        return text + failed if self._failures else text


class Unexplainable(LearnkitError):
    """The hypothesis has no measured gain."""


def columns_of(sizes: dict[str, int]) -> dict[str, np.ndarray]:
    """Which columns belong to each subdomain, as booleans, given its number of cases."""
    owners = np.repeat(np.arange(len(sizes)), list(sizes.values()))
    return {name: owners == index for index, name in enumerate(sizes)}


def summarize(
    fit: Fit, columns: dict[str, np.ndarray], parts: Sequence[Hashable], method: str, exact: bool, evaluations: int
) -> tuple[dict[str, PartCredit], PartCredit]:
    """Credit by case becomes credit by subdomain and over all, with the cases' spread added to its errors."""

    def mean_over(groups: dict[str, np.ndarray]) -> PartCredit:
        values, errors = fit.mean(_mix(groups))
        variance = sum(_variance_of_mean(fit.values[:, chosen]) for chosen in groups.values()) / len(groups) ** 2
        return PartCredit(
            credits=dict(zip(parts, values.tolist(), strict=True)),
            errors=dict(zip(parts, fit.cleaned(np.sqrt(errors**2 + variance)).tolist(), strict=True)),
            method=method,
            exact=exact,
            evaluations=evaluations,
        )

    return {name: mean_over({name: chosen}) for name, chosen in columns.items()}, mean_over(columns)


def _mix(columns: dict[str, np.ndarray]) -> np.ndarray:
    """A weight for each case, such that subdomains weigh the same."""
    return np.mean([chosen / chosen.sum() for chosen in columns.values()], axis=0)


def _variance_of_mean(values: np.ndarray) -> np.ndarray:
    count = values.shape[1]
    return values.var(axis=1, ddof=1) / count if count > 1 else np.full(len(values), math.inf)
