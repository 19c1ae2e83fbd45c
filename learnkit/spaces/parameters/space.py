"""The space of named parameters."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from learnkit.errors import LearnkitError
from learnkit.spaces.parameters.configuration import Configuration
from learnkit.spaces.parameters.constraints import (
    Dimensions,
    Test,
    check_names,
    parents_first,
    read_conditions,
    read_forbidden,
)
from learnkit.spaces.parameters.dimensions import Choice, Dependent, Dimension, Integer, Real
from learnkit.spaces.parameters.expressions import Expression, Values

_STEP = 0.07
"""The scale of a mutation's logistic step: half of all steps are within 8% of the range, one in 20 is over 25%."""
_TRIES = 50  # So many plain draws are made, before a random walk leaves a forbidden combination.
_MOST_STEPS = 2000  # The walk gives up after so many steps.
_FIRST_STEPS = 5  # Its first steps keep near the point. After them, clauses are repaired one by one.
_LONGEST_STEP = 4  # Its steps grow to this multiple of a mutation's.
_GREED = 0.2  # A repair takes the move that breaks fewest clauses this often. Always doing so would go in circles.
_ABSENT: Any = object()


class Parameters:
    """A space of named parameters. A hypothesis is a read-only mapping from names to values.

    A test is text such as `"kind == 'swap' and moves > 3"`, or a mapping such as `{"kind": "swap"}`.

    Args:
        dimensions: a `Real`, `Integer` or `Choice` for each name.
        conditions: for some names, the test under which that parameter is active. An inactive one is left out of
            the hypothesis.
        forbidden: tests that no hypothesis may meet.
    """

    def __init__(
        self, dimensions: Dimensions, *, conditions: Mapping[str, Test] | None = None, forbidden: Iterable[Test] = ()
    ) -> None:
        self.dimensions = _checked(dimensions)
        tests = read_conditions(conditions or {}, dimensions)
        self._forbidden = read_forbidden(forbidden or (), dimensions)
        self.conditions = {name: test.text for name, test in tests.items()}
        self.forbidden = tuple(test.text for test in self._forbidden)

        axes = {name: axis for axis, name in enumerate(dimensions)}
        order = parents_first(dimensions, tests)
        self._plan = [(axes[name], name, dimensions[name], tests.get(name)) for name in order]
        self._fixed_shape = not tests and not any(isinstance(each, Dependent) for each in dimensions.values())
        self._free = [name for name, each in dimensions.items() if isinstance(each, Dependent) or _varies(each)]
        self._middle = [each.locate(each.at(0.5)) if isinstance(each, Choice) else 0.5 for each in dimensions.values()]

    def __repr__(self) -> str:
        extras = "".join(f", {name}={value!r}" for name in ("conditions", "forbidden") if (value := vars(self)[name]))
        return f"Parameters({self.dimensions!r}{extras})"

    def sample(self, rng: np.random.Generator) -> Configuration:
        """Return allowed values, drawn with `rng`, each uniformly on its own scale."""
        for _ in range(_TRIES):
            values = self._at(rng.random(len(self._plan)).tolist())
            if not self._violated(values):
                return values
        return self._allowed(values, rng)

    def mutate(self, hypothesis: Values, rng: np.random.Generator) -> Configuration:
        """Return the `hypothesis` with one parameter moved, and on average half of another, as drawn with `rng`."""
        names = [name for name in self._free if name in hypothesis]
        if not names:
            return self._allowed(self._stepped(hypothesis, {}, rng), rng)
        for _ in range(_TRIES):
            first, *draws = rng.random(2 * len(names) + 1).tolist()
            chosen, chance = names[int(first * len(names))], 0.5 / len(names)
            steps = {
                name: _logistic(how_far)
                for name, whether, how_far in zip(names, draws[::2], draws[1::2], strict=True)
                if name is chosen or whether < chance
            }
            values = self._stepped(hypothesis, steps, rng)
            if not self._violated(values):
                return values
        return self._allowed(self._stepped(hypothesis, {}, rng), rng)

    def crossover(self, a: Values, b: Values, rng: np.random.Generator) -> Configuration:
        """Return a child that has each parameter from `a` or `b`: uniform crossover, drawn with `rng`."""
        for _ in range(_TRIES):
            draws = zip(self.dimensions, rng.random(len(self._plan)).tolist(), strict=True)
            taken = {name: b[name] for name, draw in draws if draw < 0.5 and name in b}
            values = self._stepped({**b, **a, **taken}, {}, rng)
            if not self._violated(values):
                return values
        return self._allowed(self._stepped(a, {}, rng), rng)

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is allowed, with its active parameters in range. The rest are ignored."""
        return self.objection(hypothesis) is None

    def objection(self, hypothesis: Any) -> str | None:
        """Why the hypothesis lies outside the space, if it does."""
        if not isinstance(hypothesis, Mapping):
            return "it is not a mapping from names to values"
        faults = [f"{name!r} is not a parameter" for name in hypothesis if name not in self.dimensions]

        def pick(axis: int, name: str, dimension: Dimension) -> Any:
            if name not in hypothesis:
                faults.append(f"it has no value for {name}")
            elif hypothesis[name] not in dimension:
                faults.append(f"{name} is {hypothesis[name]!r}, outside {dimension}")
            else:
                return hypothesis[name]
            return dimension.at(0.5)

        clause = self._violated(self._assemble(pick))
        if faults:
            return faults[0]
        return f"it is forbidden by {clause.text}" if clause else None

    def active(self, values: Values) -> Configuration:
        """These values without those of inactive parameters."""
        return self._assemble(lambda axis, name, dimension: values.get(name, dimension.at(0.5)))

    @property
    def categories(self) -> list[int]:
        """For each parameter, its number of options if they are unordered, and otherwise 0."""
        return [len(d.options) if isinstance(d, Choice) and not d.ordered else 0 for d in self.dimensions.values()]

    def coordinates(self, hypothesis: Values) -> np.ndarray:
        """Return the `hypothesis` in the unit cube, an axis a parameter. Inactive ones lie in the middle."""
        point = self._middle.copy()
        for axis, name, declared, _ in self._plan:
            dimension = declared.given(hypothesis) if isinstance(declared, Dependent) else declared
            if dimension is not None and name in hypothesis:
                point[axis] = dimension.locate(hypothesis[name])
        return np.array(point)

    def moved(self, hypothesis: Values, coordinates: np.ndarray) -> Configuration:
        """Return the `hypothesis` moved to these `coordinates`, or nearby if that is forbidden."""
        point = np.asarray(coordinates, dtype=float).tolist()

        def pick(axis: int, name: str, dimension: Dimension) -> Any:
            old = hypothesis.get(name)
            if type(dimension) is not Real or type(old) is not float:
                return dimension.at(point[axis])
            if dimension.locate(old) == point[axis] and old in dimension:
                return old  # Going there and back would change its last digit.
            return dimension.at(point[axis])

        return self._allowed(self._assemble(pick), fallback=hypothesis)

    def parts(self, hypothesis: Values) -> list[str]:
        """Return the names that the `hypothesis` has values for, as the parts among which credit is shared."""
        return [name for name in self.dimensions if name in hypothesis]

    def keep(self, hypothesis: Values, parts: Collection[str], baseline: Values | None) -> Configuration:
        """Return the `hypothesis` with the values of these `parts`. The rest are the `baseline`'s, or mid-range."""
        kept = {name: hypothesis[name] for name in parts}
        wanted = kept if baseline is None else {**hypothesis, **baseline, **kept}
        values = self._assemble(lambda axis, name, dimension: _within(dimension, wanted.get(name, _ABSENT)))
        return self._allowed(values, fallback=baseline)

    def encode(self, hypothesis: Values) -> dict[str, Any]:
        """Return a `hypothesis` as JSON values, the same for equal ones. It may lie outside the space."""
        if not isinstance(hypothesis, Mapping):
            raise LearnkitError(f"{hypothesis!r:.80} is not a mapping from names to values, as Parameters needs.")
        if not self._fixed_shape and type(hypothesis) is not Configuration and self.contains(hypothesis):
            hypothesis = self.active(hypothesis)
        data = {name: each.encode(hypothesis[name]) for name, each in self.dimensions.items() if name in hypothesis}
        return data if len(data) == len(hypothesis) else {**hypothesis, **data}

    def decode(self, data: Any) -> Configuration:
        """Return the hypothesis for `data`. A number beyond its bounds is let through, as an incumbent may have one."""
        if not isinstance(data, Mapping):
            raise LearnkitError(f"The stored hypothesis {data!r:.80} is not a mapping. Is it from another space?")
        values = self.decode_values(data)
        for name, dimension in self.dimensions.items():
            if name not in values and name not in self.conditions and not isinstance(dimension, Dependent):
                raise LearnkitError(f"The stored hypothesis has no value for {name}. Is it from another space?")
        return values

    def decode_values(self, data: Mapping[str, Any]) -> Configuration:
        """As `decode`, but any parameter may be missing from the `data`."""
        check_names(data, self.dimensions, "The stored hypothesis")
        values = {}
        for name, dimension in self.dimensions.items():
            if name in data:
                try:
                    values[name] = dimension.decode(data[name])
                except (ValueError, OverflowError) as error:
                    raise LearnkitError(f"The stored {name} is {data[name]!r:.80}, expected {error}.") from None
        return Configuration(values)

    def describe(self, hypothesis: Any) -> str:
        """Return the `hypothesis` as text, such as `heat=0.5, kind=swap`."""
        if not isinstance(hypothesis, Mapping):
            return repr(hypothesis)
        return ", ".join(f"{name}={_shown(value)}" for name, value in hypothesis.items())

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "parameters",
            "dimensions": self.dimensions,
            "conditions": self.conditions,
            "forbidden": self.forbidden,
        }

    def _assemble(self, pick: Callable[[int, str, Dimension], Any]) -> Configuration:
        """Pick a value for each active parameter, after those that decide whether it is active."""
        values: dict[str, Any] = {}
        for axis, name, declared, condition in self._plan:
            if condition is None or condition.holds(values):
                dimension = declared.given(values) if isinstance(declared, Dependent) else declared
                if dimension is not None:
                    values[name] = pick(axis, name, dimension)
        if self._fixed_shape:
            return Configuration(values)
        return Configuration({name: values[name] for name in self.dimensions if name in values})

    def _at(self, point: list[float]) -> Configuration:
        return self._assemble(lambda axis, name, dimension: dimension.at(point[axis]))

    def _stepped(self, values: Values, steps: Mapping[str, float], rng: np.random.Generator) -> Configuration:
        def pick(axis: int, name: str, dimension: Dimension) -> Any:
            if name not in values:
                return dimension.at(rng.random())
            value = _within(dimension, values[name])
            return dimension.near(value, steps[name]) if name in steps else value

        return self._assemble(pick)

    def _violated(self, values: Values) -> Expression | None:
        for clause in self._forbidden:
            if clause.holds(values):
                return clause
        return None

    def _allowed(
        self, values: Configuration, rng: np.random.Generator | None = None, fallback: Values | None = None
    ) -> Configuration:
        """Walk out of forbidden combinations, in ever larger steps. Without `rng` the walk is always the same."""
        for attempt in range(_MOST_STEPS):
            clause = self._violated(values)
            if clause is None:
                return values
            rng = rng or np.random.default_rng(0)
            if attempt == _FIRST_STEPS and (repaired := self._repaired(values, rng)) is not None:
                return repaired
            if attempt == _TRIES and self.contains(fallback):
                return self._stepped(fallback or {}, {}, rng)
            if attempt > _TRIES and not self._violated(cornered := self._cornered(values, clause, rng)):
                return cornered
            names = [name for name in values if name in clause.names or attempt > _TRIES] or list(self.dimensions)
            growth = min((1 + attempt) / _FIRST_STEPS, _LONGEST_STEP)
            step = _logistic(rng.random()) * growth
            values = self._stepped(values, {names[rng.integers(len(names))]: step}, rng)
        raise LearnkitError(
            f"The forbidden combinations leave (almost) nothing: {_MOST_STEPS} tries found no allowed values. "
            "Loosen them, or narrow the ranges to what they allow."
        )

    def _repaired(self, values: Configuration, rng: np.random.Generator) -> Configuration | None:
        """Mend one violated clause at a time, by min-conflicts with random moves (Minton et al., 1992).

        Clauses that chain parameters together leave too little for a blind walk. Besides new values, it tries to
        swap two values, which sorts a chain of inequalities, and to copy one, which mends an equality.
        """

        def broken(values: Values) -> list[Expression]:
            return [clause for clause in self._forbidden if clause.holds(values)]

        for _ in range(min(_TRIES + 2 * len(self._forbidden) ** 2, _MOST_STEPS)):
            if not (clauses := broken(values)):
                return values
            clause = clauses[rng.integers(len(clauses))]
            if not (names := [name for name in values if name in clause.names]):
                return None
            shuffled = [names[at] for at in rng.permutation(len(names))]
            a, b = shuffled[0], shuffled[1 % len(shuffled)]  # They are the same in a clause of one parameter.
            changes = [{a: values[b], b: values[a]}, {a: values[b]}] if self._alike(a, b) else []
            moves = itertools.chain(
                (self._stepped({**values, **change}, {}, rng) for change in changes),
                (self._stepped(values, {name: _LONGEST_STEP * _logistic(rng.random())}, rng) for name in (a, b, a, b)),
            )
            mended = (move for move in moves if not clause.holds(move))
            if rng.random() < _GREED:
                values = min(mended, key=lambda move: len(broken(move)), default=values)
            else:
                values = next(mended, values)
        return None

    def _alike(self, a: str, b: str) -> bool:
        return a != b and type(self.dimensions[a]) is type(self.dimensions[b])

    def _cornered(self, values: Values, clause: Expression, rng: np.random.Generator) -> Configuration:
        """A limit on a sum of many parameters leaves a corner that no random walk finds. Pull them all toward one."""
        point, corner = self.coordinates(values), rng.integers(2)
        pulled = corner + (point - corner) * rng.random()
        return self._at(np.where([name in clause.names for name in self.dimensions], pulled, point).tolist())


def with_own_types(space: Any, hypothesis: Any) -> Any:
    """A user's hypothesis with each whole number and option as the space has it, such as 20 for 20.0.

    It is returned itself if nothing needs to change, or if the space is not one of parameters.
    """
    if not isinstance(space, Parameters) or not isinstance(hypothesis, Mapping):
        return hypothesis
    changes = {}
    for name, value in hypothesis.items():
        dimension = space.dimensions.get(name)
        if isinstance(dimension, Choice) and value in dimension:
            own = dimension.decode(dimension.encode(value))
        elif isinstance(dimension, Integer) or (isinstance(dimension, Dependent) and dimension.whole):
            own = dimension.encode(value)
        else:
            continue
        if type(own) is not type(value):
            changes[name] = own
    return Configuration({**hypothesis, **changes}) if changes else hypothesis


def _checked(dimensions: Dimensions) -> dict[str, Dimension | Dependent]:
    if not isinstance(dimensions, Mapping) or not dimensions:
        raise LearnkitError("Parameters takes a mapping from names to ranges, such as {'heat': Real(0, 1)}.")
    for name, dimension in dimensions.items():
        if not isinstance(name, str):
            raise LearnkitError(f"The parameter name {name!r} is not a string.")
        if not isinstance(dimension, Real | Integer | Choice | Dependent):
            raise LearnkitError(
                f"The range of {name} is {dimension!r:.80}. Use Real(low, high), Integer(low, high) or Choice([...])."
            )
    return dict(dimensions)


def _varies(dimension: Dimension) -> bool:
    return len(dimension.options) > 1 if isinstance(dimension, Choice) else dimension.low < dimension.high


def _within(dimension: Dimension, value: Any) -> Any:
    """The value in its range's own type; or, for one outside the range, the nearest; or the middle."""
    if isinstance(dimension, Choice):
        return value if value in dimension else dimension.at(0.5)
    if type(value) is type(dimension.low) and dimension.low <= value <= dimension.high:
        return value
    if value in dimension:
        return dimension.encode(value)
    return dimension.at(dimension.locate(value) if isinstance(value, int | float) else 0.5)


def _logistic(draw: float) -> float:
    return _STEP * math.log((draw + 1e-18) / (1 - draw))


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else getattr(value, "__name__", None) or str(value)
