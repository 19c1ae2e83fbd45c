"""When nothing wins everywhere: one hypothesis for each group of subdomains."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from learnkit.engine.digest import digest
from learnkit.engine.learning import learn
from learnkit.engine.problem import Problem
from learnkit.engine.result import Result
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate


@attrs.frozen
class Selector:
    """Call it with a subdomain to get the hypothesis to use there. `results` has each group's run."""

    results: Mapping[tuple[str, ...], Result]

    def __call__(self, subdomain: str) -> Any:
        for group, result in self.results.items():
            if subdomain in group:
                return result.best
        known = ", ".join(name for group in self.results for name in group)
        raise LearnkitError(f"Nothing was learned for a subdomain {subdomain!r}; there are {known}.")

    @property
    def evaluations(self) -> int:
        return sum(result.evaluations for result in self.results.values())

    def __str__(self) -> str:
        return "\n\n".join(f"== {', '.join(group)} ==\n{result}" for group, result in self.results.items())


def learn_subspaces(
    problem: Problem,
    groups: Iterable[Iterable[str]] | Mapping[str, Iterable[str]] | None = None,
    strategy: Any = "population",
    **settings: Any,
) -> Selector:
    """Run `learn` once for each group, such as those of `result.split`. A subdomain in no group is a group of its own.

    The groups share the risk equally, and `budget` and `seconds` by their number of subdomains. With a `journal`,
    each group gets a file of its own beside that path.
    """
    parts = _partition(problem, groups.values() if isinstance(groups, Mapping) else groups or ())
    gate = settings.pop("gate", Gate())
    results = {}
    for group in parts:
        own = dict(settings, gate=attrs.evolve(gate, risk=gate.risk / len(parts)))
        if own.get("budget") is not None:
            own["budget"] = max(own["budget"] * len(group) // len(problem.subdomains), 1)
        if own.get("seconds") is not None:
            own["seconds"] *= len(group) / len(problem.subdomains)
        if own.get("journal") is not None:
            own["journal"] = _beside(own["journal"], group)
        part = attrs.evolve(problem, subdomains={name: problem.subdomains[name] for name in group})
        try:
            results[group] = learn(part, strategy, **own)
        except LearnkitError as error:
            raise LearnkitError(f"In the group of {', '.join(group)}, with its share of the run: {error}") from error
    return Selector(results)


def _partition(problem: Problem, groups: Iterable[Iterable[str]]) -> list[tuple[str, ...]]:
    parts = [(group,) if isinstance(group, str) else tuple(map(str, group)) for group in groups]
    named = [name for group in parts for name in group]
    for name in named:
        if name not in problem.subdomains:
            raise LearnkitError(f"There is no subdomain {name!r}; there are {', '.join(problem.subdomains)}.")
        if named.count(name) > 1:
            raise LearnkitError(f"Subdomain {name!r} is in two groups; it can have only one hypothesis.")
    return [*filter(None, parts), *((name,) for name in problem.subdomains if name not in named)]


def _beside(journal: str | os.PathLike[str], group: tuple[str, ...]) -> Path:
    path = Path(journal)
    return path.with_name(f"{path.stem}-{digest(frozenset(group))[:8]}{path.suffix}")
