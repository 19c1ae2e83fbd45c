"""Any strategy as a learner of rules, with or without the gate."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from learnkit.display import Blocks
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.learning import Result, learn
from learnkit.problem import Problem
from learnkit.problem.examples import Example
from learnkit.spaces.conjunctions import Conjunction, Conjunctions, Interval
from learnkit.spaces.protocols import Ordered
from learnkit.spaces.rules import DecisionList, Production, Rules
from learnkit.values import value_key

FEWEST_TO_CONFIRM = 12
BOUND_RISK = 0.05  # The error bound that a learner notes has this risk.
_SEARCH_BUDGET_PER_ROW = 100
_GATE_BUDGET_PER_ROW = 4  # The gate runs the incumbent and three finalists.
_MAX_SEARCH_BUDGET = 100_000
_AFFIRMATIVE = frozenset({"yes", "y", "t", "1", "+", "positive", "pos"})


def learns_one_concept(strategy: Any) -> bool:
    return getattr(strategy, "needs", None) is Ordered


def for_rules(strategy: Any, positive: Any = None) -> Any:
    """The strategy in a form that searches a `Rules` space."""
    return OneRule(strategy, positive) if learns_one_concept(strategy) else strategy


def gated(problem: Problem, strategy: Any, gate: Gate, **settings: Any) -> Result:
    """`learn`, by default with a budget that lets the gate use every row that is kept for it."""
    if "seconds" not in settings:
        rows = len(examples_of(problem))
        settings.setdefault(
            "budget", min(_SEARCH_BUDGET_PER_ROW * rows, _MAX_SEARCH_BUDGET) + _GATE_BUDGET_PER_ROW * rows
        )
    return learn(problem, strategy, gate=gate, **settings)


def ungated(problem: Problem, strategy: Any, **settings: Any) -> tuple[DecisionList, dict[str, Any]]:
    """The strategy's first choice, unconfirmed, and its notes."""
    if isinstance(strategy, OneRule) or hasattr(strategy, "extend"):
        lab = _ExampleLab(problem.space, problem.incumbent, examples_of(problem))
        return next(iter(lab.shortlist(strategy)), problem.incumbent), lab.notes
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
        choices, failures = self._choices(counts), []
        for positive in choices:
            [negative] = counts.keys() - {positive}
            inner = _ExampleLab(_conjunctions(lab.space), None, [(x, label == positive) for x, label in examples])
            try:
                found = inner.shortlist(self.learner)
            except LearnkitError as error:
                failures.append(_relabelled(error, positive, negative))
                continue
            # Each label that might have been the concept had its own chance of a lucky fit.
            note = inner.notes["concept"] | {"label": str(positive), "risk": BOUND_RISK * len(choices)}
            lab.note("concept", note, show=[])  # The concept's own page tells it in words.
            yield [_as_rules(conjunction, positive, negative) for conjunction in found]
            return
        raise failures[0]

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "one rule", "learner": self.learner, "positive": self.positive}

    def _choices(self, counts: Counter[Any]) -> list[Any]:
        """The labels to try as the concept: the given one, else one that says yes, else both, the rarer first."""
        if self.positive is not None:
            return [self.positive]
        affirmative = [label for label in counts if value_key(str(label).casefold()) in _AFFIRMATIVE]
        return affirmative or sorted(counts, key=counts.__getitem__)


def _relabelled(error: LearnkitError, positive: Any, negative: Any) -> LearnkitError:
    examples = [(x, positive if covered else negative) for x, covered in getattr(error, "examples", ())]
    return ConflictingRows(str(error), examples) if examples else error


@attrs.define
class _ExampleLab:
    """The part of a lab that a learner from examples uses."""

    space: Any
    incumbent: Any
    _examples: Sequence[Example]
    notes: dict[str, Any] = attrs.field(factory=dict)

    def shortlist(self, strategy: Any) -> list[Any]:
        shortlists = list(strategy.search(self))
        return shortlists[-1] if shortlists else []

    def examples(self) -> list[Example]:
        return list(self._examples)

    def note(self, name: str, data: Any, show: Blocks = None) -> None:
        self.notes[name] = data

    def derive(self, child: Any, *parents: Any) -> None:
        """Without a run there is no history to keep."""


def examples_of(problem: Problem) -> list[Example]:
    groups: Mapping[str, Any] = problem.subdomains
    return [example for group in groups.values() for example in group]


def _conjunctions(space: Rules) -> Conjunctions:
    """A column may have values that the table does not show, so even a constant one can be part of the concept."""
    attributes = dict(space.attributes)
    for name, kind in space.attributes.items():
        if not isinstance(kind, Interval) and len(kind.values) == 1:
            attributes[name] = [*kind.values, f"not {kind.values[0]}"]
    return Conjunctions(attributes)


def _as_rules(conjunction: Conjunction, positive: Any, negative: Any) -> DecisionList:
    if conjunction.conditions:
        return DecisionList([Production(conjunction.conditions, positive)], negative)
    return DecisionList((), negative if conjunction.empty else positive)
