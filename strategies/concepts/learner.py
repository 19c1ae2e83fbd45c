"""What the three concept learners share: their examples, their answer to noise, and their way through a lab."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import attrs

from learnkit import Lab, LearnkitError
from learnkit.checks import check_number, field_check, unpack_example
from learnkit.evaluation.bounds import supported_error
from learnkit.spaces import Ordered, describe, require

from .noise import Example, least_wrong, smallest_conflict
from .searches import DepthFirstSearch, Search

MOST_NAMED = 12


class Conflict(LearnkitError):
    """No hypothesis agrees with all of `examples`, though one does when any of them is left out.

    `positions` count from 0 in the order in which the learner was given its examples.
    """

    def __init__(self, message: str, examples: Sequence[Example] = (), positions: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.examples, self.positions = list(examples), list(positions)


@attrs.define(eq=False)
class ConceptLearner:
    """`noise` is the share of examples that may be mislabelled. Those taken to be so are `set_aside`."""

    space: Any = None
    noise: float = attrs.field(default=0.0, kw_only=True, validator=field_check(check_number, least=0, below=0.5))

    needs: ClassVar[type] = Ordered  # tells RuleClassifier and the concept command to give it conjunctions

    _name: ClassVar[str]
    _examples: list[Example] = attrs.field(init=False, factory=list, repr=False)
    _aside: list[int] = attrs.field(init=False, factory=list, repr=False)
    _aside_at_review: int = attrs.field(init=False, default=0, repr=False)
    _search: Any = attrs.field(init=False, default=None, repr=False)

    @property
    def hypotheses(self) -> list[Any]:
        """Those that it holds, each of which fits every example that is not set aside."""
        return list(self._state.held)

    @property
    def set_aside(self) -> list[Example]:
        """The examples that it takes to be mislabelled."""
        return [self._examples[at] for at in self._aside]

    def predict(self, x: Any) -> bool | None:
        """Return whether `x` is in the concept, or None where the hypotheses that it holds disagree."""
        answers = {bool(self.space.covers(hypothesis, x)) for hypothesis in self._extremes()}
        return answers.pop() if len(answers) == 1 else None

    def error_bound(self, risk: float = 0.05) -> float | None:
        """An error that no hypothesis held exceeds, but for a chance of `risk`, if the examples were drawn at random.

        None if examples were set aside, or if the space states neither a finite `size` nor a `vc_bound`.
        """
        size, dimension = getattr(self.space, "size", math.inf), getattr(self.space, "vc_bound", None)
        check_number("risk", risk, above=0, below=1)
        if self._aside or (size == math.inf and dimension is None):
            return None
        measure: dict[str, Any] = {"dimension": dimension} if size == math.inf else {"size": size}
        return supported_error(len(self._examples), risk=risk, **measure) if self._examples else 1.0

    def update(self, x: Any, label: bool) -> None:
        """Learn from one example `x` and its `label`. After an error, such as a `Conflict`, nothing has changed."""
        example = _checked((dict(x) if type(x) is dict else x, label))  # a copy, as callers often refill one dict
        if self._state.absorb(*example):
            self._examples.append(example)
            return
        examples, aside = [*self._examples, example], len(self._aside) + 1
        # A review reads every example, so it waits until the evidence against the last one has grown by half.
        if aside <= min(1.5 * self._aside_at_review, self._allowance(len(examples))):
            self._aside.append(len(self._examples))
            self._examples.append(example)
        else:
            self._review(examples)

    def extend(self, examples: Iterable[tuple[Any, bool]]) -> None:
        """Learn from many examples at once. This takes the positives first, which keeps the search small."""
        everything = [*self._examples, *map(_checked, examples)]
        if self._fitted(self._probe(), everything) is None:  # a conflict is found before G has a chance to explode
            self._review(everything)
        else:
            self._search, self._examples = self._fitted(self._new_search(), everything), everything

    def search(self, lab: Lab) -> Iterator[list[Any]]:
        """Learn from the `lab`'s examples, and yield up to three hypotheses for the gate. `learn` calls this."""
        learner = attrs.evolve(self, space=lab.space)
        learner._check_space()
        learner.extend(lab.examples())
        summary = {
            "examples": len(learner._examples),
            "errors": len(learner._aside),
            "error_bound": learner.error_bound(),
        }
        boundaries = {
            name: {"size": len(members), "first": [describe(lab.space, h) for h in members[:MOST_NAMED]]}
            for name, members in learner._boundaries().items()
        }
        lab.note("concept", summary | boundaries)
        yield learner._shortlist()

    def _new_search(self) -> Search:
        raise NotImplementedError

    def _boundaries(self) -> dict[str, list[Any]]:
        return {}

    def _extremes(self) -> list[Any]:
        """Hypotheses that agree on an example only if all that are held do."""
        return list(self._state.held)

    def _shortlist(self) -> list[Any]:
        return self._extremes()[:3]

    @property
    def _state(self) -> Any:
        if self._search is None:
            self._check_space()
            self._search = self._new_search()
        return self._search

    def _check_space(self) -> None:
        if self.space is None:
            raise LearnkitError(f"Outside learn(), {self._name} needs its space: {type(self).__name__}(space).")
        require(self.space, self.needs, self._name)

    def _probe(self) -> Search:
        """The cheapest search that tells whether examples conflict."""
        self._check_space()
        return DepthFirstSearch(self.space)

    @staticmethod
    def _fitted(search: Search, examples: Iterable[Example]) -> Search | None:
        """The search after these examples, or None if they conflict."""
        positives_first = sorted(examples, key=lambda example: not example[1])
        return search if all(search.absorb(x, label) for x, label in positives_first) else None

    def _allowance(self, count: int) -> float:
        """The expected number of wrong labels, and room for bad luck, which is greatest early on."""
        expected = self.noise * count
        return expected + 3 * math.sqrt(expected) + 1 if self.noise else 0

    def _review(self, examples: list[Example]) -> None:
        """Set aside the fewest examples that will end a conflict, taking back any that were wrongly blamed."""
        if not self.noise:
            raise self._conflict(examples, "")
        starts = [*self._state.held[:1], *self.space.most_specific(), *self.space.most_general()]
        best = least_wrong(self.space, examples, starts)
        wrong = [bool(self.space.covers(best, x)) != label for x, label in examples]
        if sum(wrong) > self._allowance(len(examples)):
            raise self._conflict(
                examples,
                f"The best hypothesis found gets {sum(wrong):,} of {len(examples):,} examples wrong, "
                f"more than noise={self.noise:g} allows. ",
            )
        kept = (example for example, is_wrong in zip(examples, wrong, strict=True) if not is_wrong)
        self._search, self._examples = self._fitted(self._new_search(), kept), examples
        self._aside = [at for at, is_wrong in enumerate(wrong) if is_wrong]
        self._aside_at_review = len(self._aside)

    def _conflict(self, examples: list[Example], preface: str) -> Conflict:
        positions = smallest_conflict(
            len(examples), lambda chosen: self._fitted(self._probe(), (examples[at] for at in chosen)) is not None
        )
        lines = [f"  example {at + 1}, {examples[at][1]}: {examples[at][0]!r:.300}" for at in positions[:MOST_NAMED]]
        if len(positions) > MOST_NAMED:
            lines.append(f"  and {len(positions) - MOST_NAMED} more")
        headline = f"{preface}The version space is empty: no hypothesis agrees with these examples, which conflict:"
        advice = (
            f"If labels may be wrong, give {self._name} a share of them to tolerate, such as "
            f"noise={min(0.45, 2 * self.noise or 0.05):g}. If the concept has several cases, use "
            "production-rules on a Rules space."
        )
        return Conflict("\n".join([headline, *lines, advice]), [examples[at] for at in positions], positions)


def _checked(example: tuple[Any, Any]) -> Example:
    x, label = unpack_example(example)
    if label not in (True, False):
        raise LearnkitError(
            f"The label {label!r} is neither True nor False. Say whether the example is in the concept."
        )
    return example if type(label) is bool else (x, bool(label))
