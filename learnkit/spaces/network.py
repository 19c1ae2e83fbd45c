"""Small neural networks that act as policies."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count
from learnkit.errors import LearnkitError
from learnkit.spaces.signals import as_actions, as_names, as_numbers

Range = tuple[float, float]

_WEIGHT_PER_COORDINATE = 4.0  # A search takes a coordinate's useful range to be about 1, and a weight's is wider.
_LEAST_MUTATION_STEP = 0.03
_MOST_DESCRIBED_WEIGHTS = 120


class NetworkPolicy:
    """One set of weights: call it with an observation to get an action."""

    def __init__(self, space: Network, weights: np.ndarray) -> None:
        self.space = space
        self.weights = np.array(weights, dtype=float)
        self.weights.flags.writeable = False
        self._first, self._second = space._layers(self.weights)

    def __call__(self, observation: Any) -> Any:
        outputs = self.outputs(observation)
        if self.space.ranges:
            return self.space.action(outputs)
        scores = [0.0, *outputs.tolist()]
        return self.space.actions[scores.index(max(scores))]

    def outputs(self, observation: Any) -> np.ndarray:
        """Return the score of each action but the first, whose score is zero, or each real action before bounding."""
        hidden = self.space.hidden
        sums = self._first.dot((*as_numbers(observation, self.space.inputs), 1.0))
        return sums[hidden:] + self._second.dot(np.tanh(sums[:hidden])) if hidden else sums

    def gradient(self, observations: Sequence[Any], slopes: np.ndarray) -> np.ndarray:
        """Backpropagate: return the gradient, by the weights, of the sum of `slopes[t] · outputs(observations[t])`."""
        raw = np.array([(*as_numbers(observation, self.space.inputs), 1.0) for observation in observations])
        units = np.tanh(raw @ self._first[: self.space.hidden].T)
        errors = np.hstack([slopes @ self._second * (1 - units**2), slopes])
        return np.concatenate([(errors.T @ raw @ self.space._scaling.T).ravel(), (slopes.T @ units).ravel()])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NetworkPolicy):
            return NotImplemented
        return self.space == other.space and np.array_equal(self.weights, other.weights)

    def __hash__(self) -> int:
        return hash(tuple(self.weights.tolist()))

    def __repr__(self) -> str:
        return f"NetworkPolicy({self.weights.round(3).tolist()})"


@attrs.frozen(init=False)
class Network:
    """A space of networks with one layer of tanh units, and direct links from the inputs to the outputs.

    A hypothesis is a policy: call it with an observation to get an action.

    Args:
        inputs: their number, their names, or a mapping from each name to its usual range, which is scaled to -1..1.
        actions: a number or a list of actions to choose among, or a mapping from each real action's name to its range.
        hidden: the number of hidden units. With 0, a policy is linear.

    Attributes:
        scales: the usual range of each input.
        ranges: the range of each real action. It is empty where the network chooses among actions.
    """

    inputs: tuple[str, ...]
    scales: tuple[Range, ...]
    actions: tuple[Any, ...]
    ranges: tuple[Range, ...]
    hidden: int
    _scaling: np.ndarray = attrs.field(eq=False, repr=False)

    def __init__(
        self,
        inputs: int | Sequence[str] | Mapping[str, Range],
        actions: int | Sequence[Any] | Mapping[str, Range] = 2,
        *,
        hidden: int = 4,
    ) -> None:
        names = as_names(inputs, "Network")
        scales = _ranges(inputs) if isinstance(inputs, Mapping) else ((-1.0, 1.0),) * len(names)
        ranges = _ranges(actions) if isinstance(actions, Mapping) else ()
        labels = tuple(actions) if isinstance(actions, Mapping) and ranges else as_actions(actions, "Network")
        check_count("Network: hidden", hidden, least=0)
        self.__attrs_init__(names, scales, labels, ranges, hidden, _scaling(scales))

    @property
    def size(self) -> int:
        """The number of weights."""
        return (self.hidden + self._outputs) * (len(self.inputs) + 1) + self._outputs * self.hidden

    def policy(self, weights: Any) -> NetworkPolicy:
        """Return the hypothesis with these `weights`.

        They are one flat list: for each hidden unit and then each output, a weight for each input and a bias; then, for
        each output, a weight for each hidden unit.
        """
        try:
            numbers = np.asarray(weights, dtype=float)
        except (TypeError, ValueError, OverflowError):
            numbers = np.empty(0)
        if numbers.shape != (self.size,) or not np.isfinite(numbers).all():
            raise LearnkitError(
                f"This network takes a list of {self.size} finite weights, not {weights!r:.60}. "
                "Use the inputs, actions and hidden units that the weights were learned with."
            )
        return NetworkPolicy(self, numbers)

    def read(self, observation: Any) -> Sequence[float]:
        """Return the values of an `observation`, which is a sequence or a mapping, in the order of the inputs."""
        return as_numbers(observation, self.inputs)

    def action(self, outputs: np.ndarray) -> tuple[float, ...]:
        """Return the real actions for a network's raw `outputs`, each squashed by tanh into its range."""
        pairs = zip(outputs.tolist(), self.ranges, strict=True)
        return tuple([min(high, low + (high - low) * (1 + math.tanh(output)) / 2) for output, (low, high) in pairs])

    def predict(self, hypothesis: NetworkPolicy, observation: Any) -> Any:
        """Return the action that the `hypothesis` takes on an `observation`."""
        return hypothesis(observation)

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a network of this space."""
        return isinstance(hypothesis, NetworkPolicy) and hypothesis.space == self

    def sample(self, rng: np.random.Generator) -> NetworkPolicy:
        """Return a network with normal weights, drawn with `rng`, that are smaller the more inputs there are."""
        return NetworkPolicy(self, rng.normal(0, 1 / math.sqrt(len(self.inputs) + 1), self.size))

    def mutate(self, hypothesis: NetworkPolicy, rng: np.random.Generator) -> NetworkPolicy:
        """Return the `hypothesis` with normal noise on every weight. `rng` draws its size too, from 0.03 to 1."""
        step = math.exp(rng.uniform(math.log(_LEAST_MUTATION_STEP), 0.0))
        return NetworkPolicy(self, hypothesis.weights + rng.normal(0, step, self.size))

    def coordinates(self, hypothesis: NetworkPolicy) -> np.ndarray:
        """Return the weights of the `hypothesis`, scaled so that a step of 0.1 is a moderate change."""
        return hypothesis.weights / _WEIGHT_PER_COORDINATE

    def moved(self, hypothesis: NetworkPolicy, coordinates: np.ndarray) -> NetworkPolicy:
        """Return the network at these `coordinates`. All have one structure, so the `hypothesis` is not used."""
        return self.policy(np.asarray(coordinates) * _WEIGHT_PER_COORDINATE)

    def parts(self, hypothesis: NetworkPolicy) -> list[str]:
        """Return names for the parts of any `hypothesis`: each hidden unit, each input's direct links, and the bias."""
        return [*(f"unit {unit + 1}" for unit in range(self.hidden)), *(f"direct {n}" for n in self.inputs), "bias"]

    def keep(self, hypothesis: NetworkPolicy, parts: Collection[str], baseline: NetworkPolicy | None) -> NetworkPolicy:
        """Return the `hypothesis` with the weights of these `parts`. The others are the `baseline`'s, or zero."""
        kept = np.array([part in parts for part in self.parts(hypothesis)])
        units, direct = kept[: self.hidden], kept[self.hidden :]
        mask = np.concatenate(
            [units.repeat(len(direct)), np.tile(direct, self._outputs), np.tile(units, self._outputs)]
        )
        return NetworkPolicy(self, np.where(mask, hypothesis.weights, 0.0 if baseline is None else baseline.weights))

    def encode(self, hypothesis: NetworkPolicy) -> list[float]:
        """Return the weights of the `hypothesis` as a list."""
        return hypothesis.weights.tolist()

    def decode(self, data: Any) -> NetworkPolicy:
        """Return the hypothesis for `data`, a list of weights."""
        return self.policy(data)

    def describe(self, hypothesis: NetworkPolicy) -> str:
        """Return the `hypothesis` as equations in the inputs' own units, or its size if it is too large to read."""
        if self.size > _MOST_DESCRIBED_WEIGHTS:
            return f"a network of {len(self.inputs)} inputs, {self.hidden} hidden units and {self.size} weights"
        first, second = self._layers(hypothesis.weights)
        units = [f"h{unit + 1}" for unit in range(self.hidden)]
        lines = [
            f"{unit} = tanh({_weighted_sum(row, [*self.inputs, ''])})" for unit, row in zip(units, first, strict=False)
        ]
        sums = [_weighted_sum(row, [*units, *self.inputs, ""]) for row in np.hstack([second, first[self.hidden :]])]
        if self.ranges:
            for name, (low, high), total in zip(self.actions, self.ranges, sums, strict=True):
                lines.append(f"{name} = {_weighted_sum([(high - low) / 2, (high + low) / 2], [f'tanh({total})', ''])}")
        elif len(sums) == 1:
            lines.append(f"{self.actions[1]} if {sums[0]} > 0, else {self.actions[0]}")
        else:
            lines.append("take the action with the highest score:")
            lines += [f"  {action}: {total}" for action, total in zip(self.actions, ["0", *sums], strict=True)]
        return "\n".join(lines)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "network",
            "inputs": self.inputs,
            "scales": self.scales,
            "actions": self.actions,
            "ranges": self.ranges,
            "hidden": self.hidden,
        }

    @property
    def _outputs(self) -> int:
        return len(self.ranges) or len(self.actions) - 1

    def _layers(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two matrices, with the scaling of the inputs folded into the first."""
        split = self.size - self._outputs * self.hidden
        first = weights[:split].reshape(self.hidden + self._outputs, -1)
        return first @ self._scaling, weights[split:].reshape(self._outputs, self.hidden)


def _ranges(named: Mapping[str, Any]) -> tuple[Range, ...]:
    found = []
    for name, ends in named.items():
        try:
            low, high = map(float, ends)
        except (TypeError, ValueError):
            low = high = math.nan
        if not 0 < high - low < math.inf:
            raise LearnkitError(f"Network: {name!r} has {ends!r:.60}. Give a finite range, low first, as in (-1, 1).")
        found.append((low, high))
    return tuple(found)


def _scaling(scales: Sequence[Range]) -> np.ndarray:
    """The matrix that maps the inputs, followed by a 1, from their usual ranges to -1..1."""
    low, high = np.array(scales).T
    matrix = np.diag([*2 / (high - low), 1.0])
    matrix[:-1, -1] = (low + high) / (low - high)
    return matrix


def _weighted_sum(weights: Any, names: Sequence[str]) -> str:
    """A weighted sum as text; the constant's name is empty."""
    terms = [f"{weight:.3g} {name}".strip() for weight, name in zip(weights, names, strict=True) if weight]
    return " + ".join(terms).replace("+ -", "- ") or "0"
