"""When nothing wins everywhere: one hypothesis for each group of subdomains."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from learnkit.digest import digest
from learnkit.engine.session.settings import Settings
from learnkit.engine.store.scoring import Scoring
from learnkit.errors import LearnkitError, blaming
from learnkit.learning.calls import learn
from learnkit.learning.result import Result
from learnkit.problem.problem import Problem, check_is_problem
from learnkit.selection.rules import Rule, encode_rules
from learnkit.selection.selector import Selector
from learnkit.spaces import OneOf

_FEATURE = "subdomain"


@attrs.define(kw_only=True, eq=False, repr=False, slots=False)
class SubspaceSelector(Selector):
    """A selector whose one feature is "subdomain". Call it with a subdomain. `results` has each group's run."""

    results: Mapping[tuple[str, ...], Result]

    def __call__(self, subdomain: str) -> Any:
        known = [name for group in self.results for name in group]
        if str(subdomain) not in known:
            raise LearnkitError(f"Nothing was learned for a subdomain {subdomain!r}; there are {', '.join(known)}.")
        return self.choose({_FEATURE: str(subdomain)})

    def __str__(self) -> str:
        return "\n\n".join(f"== {', '.join(group)} ==\n{result}" for group, result in self.results.items())


def learn_subspaces(
    problem: Problem,
    groups: Iterable[Iterable[str]] | Mapping[str, Iterable[str]] | None = None,
    strategy: Any = "population",
    **settings: Any,
) -> SubspaceSelector:
    """Run `learn` once for each group, such as those of `result.split`. A subdomain in no group is a group of its own.

    The groups share the risk equally, and the limits by their number of subdomains. With a `journal`, each group gets
    a file of its own beside that path.

    Args:
        problem: what to improve.
        groups: lists of subdomains' names.
        strategy: as for `learn`.
        settings: the keywords of `learn`.

    Returns:
        A selector. Call it with a subdomain to get the hypothesis to use there. Its `results` has each group's run.
    """
    check_is_problem(problem)
    whole = Settings.of("learn_subspaces", settings)
    parts = _partition(problem, groups)
    count, results = len(problem.subdomains), {}
    for group in parts:
        share: dict[str, Any] = {
            "gate": attrs.evolve(whole.gate, risk=whole.gate.risk / len(parts)),
            "budget": whole.budget and max(whole.budget * len(group) // count, 1),
            "seconds": whole.seconds and whole.seconds * (len(group) / count),
            "total_cost": whole.total_cost and whole.total_cost * (len(group) / count),
            "start": whole.start,
            "journal": whole.journal and _beside(whole.journal, group),
        }
        part = attrs.evolve(problem, subdomains={name: problem.subdomains[name] for name in group})
        with blaming(f"In the group of {', '.join(group)}, with its share of the run"):
            results[group] = learn(part, strategy, **settings | share)
    return _selector(problem, results, whole.gate.tolerance)


def _selector(problem: Problem, results: Mapping[tuple[str, ...], Result], tolerance: float) -> SubspaceSelector:
    """Each group is one rule."""
    hypotheses = {"incumbent": problem.incumbent}
    rules: list[Rule] = []
    refused: list[Rule] = []
    guess: list[Rule] = []
    for number, (group, result) in enumerate(results.items()):
        conditions, finalist, guessed = (OneOf(_FEATURE, group),), f"finalist {number}", f"guess {number}"
        if result.verdict.subdomains:
            hypotheses[finalist] = result.verdict.hypothesis
            (rules if result.accepted else refused).append(Rule(conditions, finalist, result.verdict))
        if result.guess is not result.incumbent:
            hypotheses[guessed] = result.guess
            guess.append(Rule(conditions, guessed))
    data = {
        "incumbent": "incumbent",
        "features": {_FEATURE: "text"},
        "categories": {},
        "rules": encode_rules(rules),
        "refused": encode_rules(refused),
        "guess": encode_rules(guess),
        "measure": attrs.asdict(Scoring.of(problem).measures[0]),
        "tolerance": tolerance,
        "evaluations": sum(result.evaluations for result in results.values()),
        "risk": min(sum(result.risk for result in results.values()), 1.0),
        "remarks": [warning for result in results.values() for warning in result.warnings],
    }
    return SubspaceSelector(data=data, hypotheses=hypotheses, space=problem.space, results=results)


def _partition(problem: Problem, groups: Any) -> list[tuple[str, ...]]:
    if isinstance(groups, Mapping):
        groups = groups.values()
    if isinstance(groups, str) or not isinstance(groups, Iterable | None):
        raise LearnkitError(f"groups must be a list of lists of subdomains, such as result.split; got {groups!r:.80}.")
    parts = [_names(group) for group in groups or ()]
    named = [name for group in parts for name in group]
    for name in named:
        if name not in problem.subdomains:
            raise LearnkitError(f"There is no subdomain {name!r}; there are {', '.join(problem.subdomains)}.")
        if named.count(name) > 1:
            raise LearnkitError(f"Subdomain {name!r} is in two groups; it can have only one hypothesis.")
    return [*filter(None, parts), *((name,) for name in problem.subdomains if name not in named)]


def _names(group: Any) -> tuple[str, ...]:
    """As text, which is how a problem keeps them. A lone name is a group of one."""
    lone = isinstance(group, str) or not isinstance(group, Iterable)
    return (str(group),) if lone else tuple(map(str, group))


def _beside(journal: str | os.PathLike[str], group: tuple[str, ...]) -> Path:
    path = Path(journal)
    return path.with_name(f"{path.stem}-{digest(frozenset(group))[:8]}{path.suffix}")
