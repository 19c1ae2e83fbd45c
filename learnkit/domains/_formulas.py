"""What the domains whose rules are formulas have in common."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from learnkit.errors import LearnkitError
from learnkit.saving import load
from learnkit.spaces.formula import Expression

T = TypeVar("T")


def find_rule(text: str | os.PathLike[str], named: Mapping[str, T], space: Any, parse: Callable[[str], T]) -> T:
    """A rule by its name, from a saved file, or typed as a formula."""
    text = os.fspath(text)
    name = text.strip().lower().translate(str.maketrans("/_ ", "---"))
    if name in named:
        return named[name]
    if text.lower().endswith(".json") or os.path.isfile(text):  # noqa: PTH113 (Path.is_file raises on a long formula)
        return load(text, space)
    try:
        return parse(text)
    except LearnkitError as error:
        raise LearnkitError(f"{error}\nA rule may also be a saved file, or one of: {', '.join(named)}.") from None


def legend(formula: Expression, meanings: Mapping[str, str]) -> str:
    """A line for each feature that the formula uses."""
    return glossary({name: meanings[name] for name in formula.uses})


def glossary(meanings: Mapping[str, str]) -> str:
    """A line for each feature, with its meaning."""
    width = max(map(len, meanings), default=0)
    return "".join(f"\n  {name:{width}}  {meaning}" for name, meaning in meanings.items())


def check_features(formula: Any, features: tuple[str, ...], domain: str) -> None:
    """A kernel does not check its indices, so it must never get a formula over other features."""
    if not isinstance(formula, Expression) or formula.features != features:
        raise LearnkitError(f"{formula!r:.80} is not over this domain's features. Make it with {domain}.rule(text).")
