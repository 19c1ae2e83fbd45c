"""The features of cases as a checked table. A feature is a number, a text or missing."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.phrases import listing
from learnkit.problem.problem import Problem
from learnkit.spaces.conjunctions.conditions import is_missing

FeatureKind = Literal["number", "text"]
Value = float | str | None


@attrs.frozen(eq=False)
class FeatureTable:
    """A row for each case, and a column for each feature.

    Attributes:
        columns: floats with NaN for a missing number, or objects with None for a missing text.
        size: the number of cases.
    """

    columns: Mapping[str, np.ndarray]
    size: int

    @classmethod
    def of(cls, rows: Iterable[Any]) -> Self:
        """From a mapping for each case. All must have the same names, and a name must keep to one kind of value."""
        kinds: dict[str, FeatureKind | None] = {}
        checked: list[dict[str, Value]] = []
        for row in rows:
            names = _names(row)
            if checked and (added := [name for name in names if name not in kinds]):
                raise _lacking(added, kinds)
            if not checked:
                kinds = dict.fromkeys(names)
            checked.append(check_features(row, kinds))
            kinds |= {name: _kind(value) for name, value in checked[-1].items() if value is not None}
        columns = {
            name: np.array([row[name] for row in checked], dtype=object if kind == "text" else float)
            for name, kind in kinds.items()
        }
        return cls(columns, len(checked))

    @classmethod
    def of_cases(cls, problem: Problem, cases: Iterable[Any]) -> Self:
        """From the problem's `features` of these cases, which are given as `evaluate` receives them."""
        return cls.of(features_of(problem, case) for case in cases)

    @property
    def kinds(self) -> dict[str, FeatureKind | None]:
        """Each feature's kind; None for one that is missing in every case."""
        return {name: _column_kind(column) for name, column in self.columns.items()}

    def take(self, rows: np.ndarray) -> Self:
        """The table of some rows, given by their numbers or by a mask."""
        rows = np.arange(self.size)[rows]
        return type(self)({name: column[rows] for name, column in self.columns.items()}, rows.size)


def check_features(features: Any, kinds: Mapping[str, FeatureKind | None]) -> dict[str, Value]:
    """One case's value for each name in `kinds`: a float, a text, or None if it is missing. Other names are ignored."""
    names = _names(features)
    if lacking := [name for name in kinds if name not in names]:
        raise _lacking(lacking, names)
    return {name: _value(name, features[name], kind) for name, kind in kinds.items()}


def features_of(problem: Problem, case: Any) -> Any:
    """What the problem's `features` gives for a case, unchecked."""
    if problem.features is None:
        raise LearnkitError("This problem has no features. Give it features=, a function from a case to a mapping.")
    try:
        return problem.features(case)
    except Exception as error:
        raise LearnkitError(f"features failed on the case {case!r:.80}: {type(error).__name__}: {error}") from error


def _names(features: Any) -> dict[str, None]:
    if not hasattr(features, "keys"):
        raise LearnkitError(f'The features of a case must be a mapping, such as {{"size": 10}}; got {features!r:.80}.')
    names = dict.fromkeys(features.keys())
    for name in names:
        if not isinstance(name, str):
            raise LearnkitError(f"The feature name {name!r:.80} is not a text. Use {str(name)!r:.80}.")
    return names


def _lacking(lacking: Iterable[str], present: Iterable[str]) -> LearnkitError:
    return LearnkitError(
        f"A case lacks the feature {listing(map(repr, lacking))}; it has {listing(map(repr, present)) or 'none'}. "
        "Give every case the same names, with None where a value is missing."
    )


def _value(name: str, given: Any, kind: FeatureKind | None) -> Value:
    if is_missing(given):
        return None
    if not isinstance(given, str | float | numbers.Real | np.bool_):
        raise LearnkitError(f"The feature {name!r} is {given!r:.80}. A feature is a number, a text or None.")
    try:
        value = str(given) if isinstance(given, str) else float(given)
    except OverflowError:
        raise LearnkitError(f"The feature {name!r} is too large for a float. Give its logarithm.") from None
    if kind not in (None, _kind(value)):
        raise LearnkitError(
            f"The feature {name!r} is {given!r:.80}, but in other cases it is a {kind}. "
            f"Give a {kind}, or None where it is missing."
        )
    return value


def _kind(value: float | str) -> FeatureKind:
    return "text" if isinstance(value, str) else "number"


def _column_kind(column: np.ndarray) -> FeatureKind | None:
    if column.dtype == object:
        return "text"
    return None if np.isnan(column).all() else "number"
