"""What happened in one episode."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_flag, field_check, is_hashable
from learnkit.errors import LearnkitError

Rules = tuple[Hashable, ...]

_LARGEST_FEATURE = 1e100  # Sums of squares must not overflow.


def _steps(items: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(items, np.ndarray) and items.ndim == 1:
        return tuple(items.tolist())
    try:
        return tuple(items)
    except TypeError:
        raise LearnkitError(f"An episode needs lists with one item a decision, not {items!r}.") from None


def finite_rewards(rewards: Iterable[Any]) -> tuple[float, ...]:
    steps = _steps(rewards)
    try:
        numbers = tuple(map(float, steps))
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"Rewards must be numbers, with 0 for a step that paid nothing: {error}") from None
    if not all(map(math.isfinite, numbers)):
        step = next(step for step, reward in enumerate(numbers) if not math.isfinite(reward))
        raise LearnkitError(f"The reward at step {step} is {numbers[step]}. Give a finite number, such as a penalty.")
    return numbers


def ordered(items: Iterable[Any]) -> tuple[Any, ...]:
    """A set's order depends on the hash seed, and results must not."""
    return tuple(sorted(items, key=repr)) if isinstance(items, set | frozenset) else _steps(items)


def _fired(rules: Any) -> Rules:
    if isinstance(rules, tuple | list):
        return tuple(rules)
    return (rules,) if isinstance(rules, str | bytes) or not isinstance(rules, Iterable) else ordered(rules)


def _optional_steps(items: Iterable[Any] | None) -> Any:
    return None if items is None else _steps(items)


def is_pair_with(rule: Any, action: Any) -> bool:
    """Whether the rule has the form `(context, action)` for this action. `==` could give an array."""
    if type(rule) is not tuple or len(rule) != 2:
        return False
    return rule[1] is action or (is_hashable((rule[1], action)) and rule[1] in {action})


def _chance(given: Any) -> float | Mapping[Any, float]:
    try:
        if type(given) is dict or hasattr(given, "__iter__"):
            chances = given if hasattr(given, "keys") else dict(enumerate(map(float, given)))
            if min(chances.values()) >= 0 and abs(sum(chances.values()) - 1) < 1e-3:
                return chances
        elif 0 <= given <= 1 + 1e-9:
            return float(given)
    except (TypeError, ValueError):
        pass
    raise LearnkitError(
        f"An episode's probabilities hold {given!r}. For each step give the probability of the action taken, "
        "or a mapping or list of every action's probability that adds up to 1."
    )


def _chances(probabilities: Any) -> tuple[float | Mapping[Any, float], ...] | None:
    is_vector = isinstance(probabilities, np.ndarray) and probabilities.ndim == 1 and probabilities.dtype == float
    if is_vector and np.all((probabilities >= 0) & (probabilities <= 1)):  # This is far quicker than one by one.
        return _steps(probabilities)
    return None if probabilities is None else tuple(map(_chance, _steps(probabilities)))


def missing_action(step: int, taken: Any) -> LearnkitError:
    return LearnkitError(
        f"The probabilities of step {step} leave out the action taken, {taken!r}. "
        "Give a mapping from action to probability; a list serves only for actions 0, 1, 2..."
    )


def _matrix(rows: Any) -> np.ndarray | None:
    """Features as a read-only copy, with a row a step. A flat list is one feature."""
    if rows is None:
        return None
    try:
        matrix = np.array(rows if hasattr(rows, "__len__") else list(rows), dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise LearnkitError(f"features must be a row of numbers for each step, all of one length: {error}") from None
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or (len(matrix) and not matrix.size):
        raise LearnkitError(f"features have the shape {matrix.shape}. Give a row of one or more numbers for each step.")
    if not (sound := np.abs(matrix) < _LARGEST_FEATURE).all():
        step, column = np.argwhere(~sound)[0]
        raise LearnkitError(
            f"Feature {column} at step {step} is {matrix[step, column]}. Give finite numbers, below {_LARGEST_FEATURE}."
        )
    matrix.flags.writeable = False
    return matrix


def _row(features: Any) -> np.ndarray | None:
    matrix = None if features is None else _matrix([features])
    return None if matrix is None else matrix[0]


_SAME_ARRAYS = attrs.cmp_using(eq=np.array_equal)


@attrs.frozen
class Episode:
    """A run of decisions. `rewards[t]` is the feedback that arrived just after decision `t`.

    Attributes:
        states, actions, rewards: one item a decision. With `features`, the states may be left out.
        features: a row of numbers for each step, which describes its state. Given them, a method fits a function for
            each action in place of a table, and does not look at `rules`.
        rules: the hashable rules that fired at each step: by default the one pair `(state, action)`. A rule of the
            form `(context, action)` is compared with the other actions' rules in the same context.
        probabilities: each step's policy: the probability of the action taken, or every action's as a mapping or a
            list. By default, the frequencies seen so far stand in.
        truncated: whether the episode was cut short, as by a time limit.
        final_state, final_features, final_rules: where it was cut, and the rules that would have fired there.
        by_state: whether each step's only rule is the pair of its state and action. It is worked out, and not given.
    """

    states: tuple[Any, ...] = attrs.field(default=None, converter=_optional_steps)
    actions: tuple[Any, ...] = attrs.field(default=None, converter=_steps)
    rewards: tuple[float, ...] = attrs.field(default=None, converter=finite_rewards)
    features: np.ndarray | None = attrs.field(
        converter=_matrix, default=None, eq=_SAME_ARRAYS, hash=False, kw_only=True
    )
    final_features: np.ndarray | None = attrs.field(
        converter=_row, default=None, eq=_SAME_ARRAYS, hash=False, kw_only=True
    )
    rules: tuple[Rules, ...] = attrs.field(default=None, converter=_optional_steps, kw_only=True)
    probabilities: tuple[float | Mapping[Any, float], ...] | None = attrs.field(
        default=None, converter=_chances, kw_only=True
    )
    final_state: Any = attrs.field(default=None, kw_only=True)
    final_rules: Rules | None = attrs.field(default=None, converter=attrs.converters.optional(_fired), kw_only=True)
    truncated: bool = attrs.field(default=False, validator=field_check(check_flag), kw_only=True)
    by_state: bool = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        if self.states is None and self.features is None:
            raise LearnkitError("An episode needs its states, or their features: give one for each decision.")
        for name in ("states", "rewards", "rules", "probabilities", "features"):
            items = getattr(self, name)
            if items is not None and len(items) != len(self.actions):
                hint = " The state after the last action goes in final_state." if name == "states" else ""
                raise LearnkitError(
                    f"The episode has {len(self.actions)} actions but {len(items)} {name}; give one a decision.{hint}"
                )
        if self.final_features is not None and len(self.final_features) != self.width and self.actions:
            raise LearnkitError(
                f"The episode has {len(self.final_features)} final_features, but {self.width} features a step."
            )
        if self.states is None:
            object.__setattr__(self, "states", tuple(map(tuple, self.matrix.tolist())))
        pairs = tuple(zip(zip(self.states, self.actions, strict=True)))
        rules = pairs if self.rules is None else self._fired_by_step()
        object.__setattr__(self, "rules", rules)
        object.__setattr__(self, "by_state", rules is pairs or (is_hashable((rules, pairs)) and rules == pairs))

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def width(self) -> int:
        """The number of features of a step, or 0."""
        return 0 if self.features is None else self.features.shape[1]

    @property
    def matrix(self) -> np.ndarray:
        """The features, with no columns if there are none."""
        return np.zeros((len(self), 0)) if self.features is None else self.features

    @property
    def matrix_to_end(self) -> np.ndarray:
        """The features, and a row for where the episode was cut. The last step's stands in if that is not known."""
        return np.vstack([self.matrix, self.matrix[-1] if self.final_features is None else self.final_features])

    def _fired_by_step(self) -> tuple[Rules, ...]:
        if self.rules and all(map(is_pair_with, self.rules, self.actions)):
            raise LearnkitError(
                f"The first step's rules are {self.rules[0]!r:.80}, which could be one rule or two. "
                "Give each step a list, as in rules=[[(context, action)], ...]."
            )
        return tuple(map(_fired, self.rules))


def require_episode(episode: Any) -> None:
    """A method keeps its values by rule. An episode that only serves as a trace may have rules that cannot be kept."""
    if not isinstance(episode, Episode):
        raise LearnkitError(f"Expected a credit.Episode(states, actions, rewards), not {episode!r:.80}.")
    if episode.features is None and not is_hashable((episode.rules, episode.final_rules)):
        steps = (*episode.rules, episode.final_rules or ())
        rule = next(rule for rules in steps for rule in rules if not is_hashable(rule))
        raise LearnkitError(
            f"The rule {rule!r} is not hashable. For continuous states, give the episode features=, a row of "
            "numbers for each step, or rules such as rules=[[(cell_of(state), action)], ...]."
        )


def contexts_of(rules: Sequence[Any], action: Any) -> list[Hashable] | None:
    """The contexts, if every rule is a pair of a context and this action."""
    for rule in rules:
        if not is_pair_with(rule, action):
            return None
    return [rule[0] for rule in rules] or None


def situations(episode: Episode) -> tuple[Sequence[Hashable], Hashable | None]:
    """What a table of states knows each step by, and the place of a cut if that is known.

    It is the state, unless the episode's rules are `(context, action)` pairs, whose contexts then stand for it.
    """
    if not episode.by_state:
        cells = list(map(contexts_of, episode.rules, episode.actions))
        if all(cells):
            final = tuple(rule[0] for rule in episode.final_rules or () if type(rule) is tuple and len(rule) == 2)
            return [tuple(cell or ()) for cell in cells], final or None
        if not is_hashable((episode.states, episode.actions)):
            raise LearnkitError("This method keeps a table of states, and these are not hashable. Give features=.")
    return episode.states, episode.final_state if is_hashable(episode.final_state) else None


def chances_taken(episode: Episode) -> list[float] | None:
    """The probability of each action taken, if the episode gives it."""
    if episode.probabilities is None:
        return None
    chances = []
    for step, (given, taken) in enumerate(zip(episode.probabilities, episode.actions, strict=True)):
        if not isinstance(given, float) and taken not in given:
            raise missing_action(step, taken)
        chances.append(given if isinstance(given, float) else given[taken])
    return chances
