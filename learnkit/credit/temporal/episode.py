"""What happened in one episode, and the interface of the methods that learn from it."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Protocol

import attrs
import numpy as np

from learnkit.checks import check_flag, field_check, is_hashable
from learnkit.errors import LearnkitError

Rules = tuple[Hashable, ...]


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
        if hasattr(given, "__iter__"):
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


def _chances(probabilities: Iterable[Any] | None) -> tuple[float | Mapping[Any, float], ...] | None:
    return None if probabilities is None else tuple(map(_chance, _steps(probabilities)))


@attrs.frozen
class Episode:
    """A run of decisions. `rewards[t]` is the feedback that arrived just after decision `t`.

    `rules` lists the hashable rules that fired at each step: by default the one pair `(state, action)`. A rule of
    the form `(context, action)` is compared with the other actions' rules in the same context, which is how to
    describe continuous states. `probabilities` gives each step's policy: the probability of the action taken, or
    every action's as a mapping or a list. A `truncated` episode was cut short in `final_state`, where `final_rules`
    would have fired next.
    """

    states: tuple[Any, ...] = attrs.field(converter=_steps)
    actions: tuple[Any, ...] = attrs.field(converter=_steps)
    rewards: tuple[float, ...] = attrs.field(converter=finite_rewards)
    rules: tuple[Rules, ...] = attrs.field(default=None, converter=_optional_steps, kw_only=True)
    probabilities: tuple[float | Mapping[Any, float], ...] | None = attrs.field(
        default=None, converter=_chances, kw_only=True
    )
    final_state: Any = attrs.field(default=None, kw_only=True)
    final_rules: Rules | None = attrs.field(default=None, converter=attrs.converters.optional(_fired), kw_only=True)
    truncated: bool = attrs.field(default=False, validator=field_check(check_flag), kw_only=True)

    def __attrs_post_init__(self) -> None:
        for name in ("states", "rewards", "rules", "probabilities"):
            items = getattr(self, name)
            if items is not None and len(items) != len(self.actions):
                hint = " The state after the last action goes in final_state." if name == "states" else ""
                raise LearnkitError(
                    f"The episode has {len(self.actions)} actions but {len(items)} {name}; give one a decision.{hint}"
                )
        object.__setattr__(self, "rules", self._fired_by_step())

    def __len__(self) -> int:
        return len(self.actions)

    def _fired_by_step(self) -> tuple[Rules, ...]:
        if self.rules is None:
            return tuple((pair,) for pair in zip(self.states, self.actions, strict=True))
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
    if not is_hashable((episode.rules, episode.final_rules)):
        steps = (*episode.rules, episode.final_rules or ())
        rule = next(rule for rules in steps for rule in rules if not is_hashable(rule))
        raise LearnkitError(
            f"The rule {rule!r} is not hashable. For continuous states, give the episode its rules, "
            "such as rules=[[(cell_of(state), action)], ...]."
        )


class TemporalMethod(Protocol):
    """All that an experiment asks of a method. A learner also needs `value(rule)`."""

    def update(self, episode: Episode) -> None:
        """Learn from one episode."""

    def effects(self, episode: Episode) -> np.ndarray:
        """For each decision, the value of the action taken less the policy's mean there. Learns nothing."""
