"""Labelled examples as a problem: a case is an `(x, label)` pair, and its result is a 0/1 loss."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import attrs

from learnkit.checks import unpack_example
from learnkit.errors import LearnkitError

Example = tuple[Any, Any]


@attrs.frozen
class Majority:
    """The incumbent for a space that has no hypothesis giving one label to everything."""

    label: Any

    def __str__(self) -> str:
        return f"always {self.label}"


@attrs.frozen
class Loss:
    """The `evaluate` of such a problem: 1 where a hypothesis gives an example the wrong label, else 0."""

    space: Any
    worst_result: ClassVar[float] = 1.0
    keeps_copies: ClassVar[bool] = True

    def __call__(self, hypothesis: Any, case: Example) -> float:
        x, label = case
        if isinstance(hypothesis, Majority):
            return float(hypothesis.label != label)
        if hasattr(self.space, "predict"):
            return float(self.space.predict(hypothesis, x) != label)
        return float(bool(self.space.covers(hypothesis, x)) != label)


def problem_parts(
    space: Any, examples: Iterable[Example] | Mapping[str, Iterable[Example]], incumbent: Any = None
) -> dict[str, Any]:
    """The keyword arguments of a `Problem`. An incumbent given as text is read by the space's `parse`."""
    if not hasattr(space, "predict") and not hasattr(space, "covers"):
        raise LearnkitError(
            f"Learning from examples needs predict(h, x) or covers(h, x), and {type(space).__name__} has neither. "
            "Add one, or build a Problem with an evaluate of your own."
        )
    groups = examples if isinstance(examples, Mapping) else {"all": examples}
    subdomains = {name: _pairs(space, name, group) for name, group in groups.items()}
    cases = [case for group in subdomains.values() for case in group]
    if not cases:
        raise LearnkitError("There are no examples. Give a list of (x, label) pairs.")
    if incumbent is None:
        incumbent = _majority(space, cases)
    elif isinstance(incumbent, str) and hasattr(space, "parse"):
        incumbent = space.parse(incumbent)
    return {
        "space": space,
        "incumbent": incumbent,
        "subdomains": subdomains,
        "evaluate": Loss(space),
        "normalization": "difference",
    }


def _pairs(space: Any, subdomain: str, examples: Iterable[Example]) -> list[Example]:
    if not isinstance(examples, Iterable):
        raise LearnkitError(f"The examples of {subdomain!r} are {examples!r:.80}; expected a list of (x, label) pairs.")
    pairs = []
    yes_or_no = not hasattr(space, "predict")
    for number, example in enumerate(examples, 1):
        name = f"Example {number} of {subdomain!r}"
        x, label = pair = unpack_example(example, name)
        if yes_or_no and label not in (True, False):
            raise LearnkitError(
                f"{name} has the label {label!r}, but a hypothesis of "
                f"{type(space).__name__} only covers an example or not. Use True and False, as in "
                f"(x, label == {label!r}), or learn in learnkit.spaces.Rules, which takes any labels."
            )
        pairs.append((x, bool(label)) if yes_or_no else pair)
    return pairs


def _majority(space: Any, cases: Sequence[Example]) -> Any:
    """Return a hypothesis that always gives the commonest label.

    It is a member of the space where one will do, so that a kept incumbent can be described and saved.
    """
    [(label, _)] = Counter(label for _, label in cases).most_common(1)
    if hasattr(space, "constant"):
        return space.constant(label)
    extremes = getattr(space, "most_general" if label else "most_specific", None)
    if extremes and not hasattr(space, "predict"):
        for hypothesis in extremes():
            if all(bool(space.covers(hypothesis, x)) == label for x, _ in cases):
                return hypothesis
    return Majority(label)
