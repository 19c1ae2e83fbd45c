"""Any strategy as a learner of rules, with or without the gate."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from learnkit.engine import Problem, Result, learn
from learnkit.engine.examples import Example
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.spaces.conjunctions import Conjunction, Conjunctions, Interval
from learnkit.spaces.protocols import Ordered
from learnkit.spaces.rules import DecisionList, Production, Rules

FEWEST_TO_CONFIRM = 12
_SEARCH_BUDGET = 100_000
_AFFIRMATIVE = frozenset({"yes", "y", "true", "t", "1", "1.0", "+", "positive", "pos"})


def learns_one_concept(strategy: Any) -> bool:
    return getattr(strategy, "needs", None) is Ordered


def for_rules(strategy: Any, positive: Any = None) -> Any:
    return OneRule(strategy, positive) if learns_one_concept(strategy) else strategy


def gated(problem: Problem, strategy: Any, gate: Gate, **settings: Any) -> Result:
    """`learn`, by default with a budget that lets the gate use every row that is kept for it."""
    if "seconds" not in settings:
        rows = len(_examples(problem))
        settings.setdefault("budget", min(100 * rows, _SEARCH_BUDGET) + 4 * rows)
    return learn(problem, strategy, gate=gate, **settings)


def ungated(problem: Problem, strategy: Any, **settings: Any) -> tuple[DecisionList, dict[str, Any]]:
    """The strategy's first choice, unconfirmed, and its notes."""
    if isinstance(strategy, OneRule) or hasattr(strategy, "extend"):
        desk = _Desk(problem.space, problem.incumbent, _examples(problem))
        return next(iter(desk.shortlist(strategy)), problem.incumbent), desk.notes
    # It tests its hypotheses, so it needs a real lab, and it plans for a gate. Only the verdict goes unused.
    result = gated(problem, strategy, Gate(holdout=0.25), **settings)
    return result.verdicts[0].hypothesis if result.verdicts else problem.incumbent, result.notes


class ConflictingRows(LearnkitError):
    """A concept learner's conflict, with its examples in the table's own labels."""

    def __init__(self, message: str, examples: Sequence[Example] = ()) -> None:
        super().__init__(message)
        self.examples = examples


@attrs.frozen
class OneRule:
    """A learner of one conjunction as a learner of rules: `if <conjunction> then <positive>, else <the other>`."""

    learner: Any
    positive: Any = None

    def search(self, lab: Any) -> Iterator[list[DecisionList]]:
        examples = lab.examples()
        counts = Counter(label for _, label in examples)
        if len(lab.space.labels) > 2:
            raise LearnkitError(
                f"Only binary classification is supported. This strategy learns one concept, and there are "
                f"{len(lab.space.labels)} labels. Use production-rules, or set one label against the rest "
                "(on the command line, --positive LABEL)."
            )
        if len(counts) < 2:
            yield [lab.space.constant(label) for label in counts]
            return
        named = [label for label in counts if str(label).casefold() in _AFFIRMATIVE]
        choices = [self.positive] if self.positive is not None else named or sorted(counts, key=counts.__getitem__)
        space, failures = _conjunctions(lab.space), []
        for positive in choices:
            desk = _Desk(space, None, [(x, label == positive) for x, label in examples])
            try:
                found = desk.shortlist(self.learner)
            except LearnkitError as error:
                failures.append((error, positive))
                continue
            [negative] = counts.keys() - {positive}
            # Each label that might have been the concept had its own chance of a lucky fit.
            lab.note("concept", desk.notes["concept"] | {"label": str(positive), "risk": 0.05 * len(choices)})
            yield [_as_rules(conjunction, positive, negative) for conjunction in found]
            return
        failure, positive = failures[0]
        if examples := getattr(failure, "examples", []):
            [negative] = counts.keys() - {positive}
            raise ConflictingRows(str(failure), [(x, positive if covered else negative) for x, covered in examples])
        raise failure


@attrs.define
class _Desk:
    """The part of a lab that a learner from examples uses."""

    space: Any
    incumbent: Any
    _examples: Sequence[Example]
    notes: dict[str, Any] = attrs.field(factory=dict)

    def shortlist(self, strategy: Any) -> list[Any]:
        return next(iter(deque(strategy.search(self), maxlen=1)), [])

    def examples(self) -> list[Example]:
        return list(self._examples)

    def note(self, name: str, data: Any) -> None:
        self.notes[name] = data

    def derive(self, child: Any, *parents: Any) -> None:
        """Without a run there is no history to keep."""


def _examples(problem: Problem) -> list[Example]:
    groups: Mapping[str, Any] = problem.subdomains
    return [example for group in groups.values() for example in group]


def _conjunctions(space: Rules) -> Conjunctions:
    """A column may have values that the table does not show, so even a constant one can be part of the concept."""
    return Conjunctions(
        {
            name: kind
            if isinstance(kind, Interval) or len(kind.values) > 1
            else [*kind.values, f"not {kind.values[0]}"]
            for name, kind in space.attributes.items()
        }
    )


def _as_rules(conjunction: Conjunction, positive: Any, negative: Any) -> DecisionList:
    if conjunction.conditions:
        return DecisionList([Production(conjunction.conditions, positive)], negative)
    return DecisionList((), negative if conjunction.empty else positive)
