"""A small environment with known dynamics: it can be played, replayed, and solved for the true credit."""

import math
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np

from learnkit.checks import check_number, field_check
from learnkit.credit.temporal.episode import Episode, ordered
from learnkit.errors import LearnkitError

MAX_STATES = 200_000
MAX_STEPS = 100_000

_REMEMBERED = 20_000
_DOUBTED = 50  # the first few transitions are asked for several times, to catch a step that draws its own luck

Chances = TypeVar("Chances", bound=tuple[Any, ...])


class Outcome(NamedTuple):
    probability: float
    state: Hashable
    reward: float


def draw(options: Sequence[Chances], luck: float) -> Chances:
    """The option that a uniform number picks; each starts with its probability."""
    for option in options:
        luck -= option[0]
        if luck < 0:
            break
    return option


def _reusable(actions: Any) -> Any:
    return ordered(actions) if isinstance(actions, Iterable) else actions


@attrs.frozen(kw_only=True, eq=False)
class World:
    """An environment, and the policy that acts in it.

    Attributes:
        start: the first state, or a list of `(probability, state)`. States are hashable, and hold all that matters
            for the future, whether or not the learner sees it.
        step: `(state, action)` to `(next state, reward)`, or to a list of `(probability, next state, reward)`. A next
            state of None ends the episode.
        actions: the actions, or a function from a state to those open in it.
        observe: from a state to what the learner sees; by default, the state.
        policy: from what is seen to a mapping from action to probability; by default, uniform.
        noise: the standard deviation of normal noise on every reward.
        effect: `(state, action)` to the true effect, for a world too large to enumerate.
    """

    start: Any
    step: Callable[[Any, Any], Any] = attrs.field(repr=False)
    actions: Iterable[Hashable] | Callable[[Any], Iterable[Hashable]] = attrs.field(default=(0, 1), converter=_reusable)
    observe: Callable[[Any], Hashable] | None = attrs.field(default=None, repr=False)
    policy: Callable[[Any], Mapping[Hashable, float]] | None = attrs.field(default=None, repr=False)
    noise: float = attrs.field(default=0.0, validator=field_check(check_number, least=0))
    effect: Callable[[Any, Any], float] | None = attrs.field(default=None, repr=False)
    _outcomes: dict[Hashable, list[Outcome]] = attrs.field(init=False, factory=dict, repr=False)
    _options: dict[Hashable, list[tuple[float, Hashable]]] = attrs.field(init=False, factory=dict, repr=False)
    _values: dict[Hashable, float] = attrs.field(init=False, factory=dict, repr=False)

    def sample(self, rng: np.random.Generator) -> tuple[Episode, np.ndarray]:
        """Play one episode. Gives it, and the true effect of each of its decisions."""
        luck = random.Random(int(rng.integers(2**63))).random
        state = draw(self.starts(), luck())[1]
        seen, actions, rewards, policies, truth = [], [], [], [], []
        while state is not None:
            options = self.options(state)
            action = draw(options, luck())[1]
            seen.append(self.seen(state))
            actions.append(action)
            policies.append({option: chance for chance, option in options})
            truth.append(self.advantage(state, action))
            _, state, reward = draw(self.outcomes(state, action), luck())
            rewards.append(reward)
            if len(actions) > MAX_STEPS:
                raise LearnkitError(f"An episode went past {MAX_STEPS:,} steps. End it with a next state of None.")
        noisy = rewards + self.noise * rng.standard_normal(len(rewards))
        return Episode(seen, actions, noisy, probabilities=policies), np.array(truth)

    def advantage(self, state: Hashable, action: Hashable) -> float:
        """The exact effect of an action: the expected return with it, less the expected return under the policy."""
        if self.effect is not None:
            return self.effect(state, action)
        expected = self._value(state)
        self._solve([outcome.state for outcome in self.outcomes(state, action)])
        gain = self._backed_up(state, action) - expected
        return gain if abs(gain) > 1e-12 * abs(expected) else 0.0

    def seen(self, state: Hashable) -> Hashable:
        """What the learner sees in a state."""
        return state if self.observe is None else self.observe(state)

    def starts(self) -> list[Outcome]:
        """The first states, with their probabilities."""
        given = self.start if isinstance(self.start, list) else [(1.0, self.start)]
        starts = _checked((*pair, 0.0) if isinstance(pair, tuple) else pair for pair in given)
        if not starts or any(outcome.state is None for outcome in starts):
            raise LearnkitError(
                f"The world's start is {self.start!r}. Give a hashable state other than None, "
                "or a list of (probability, state) whose probabilities add up to 1."
            )
        return starts

    def options(self, state: Hashable) -> list[tuple[float, Hashable]]:
        """The policy in a state: each action that it may take, after its probability."""
        if state not in self._options:
            _make_room(self._options)
            self._options[state] = self._policy(state)
        return self._options[state]

    def outcomes(self, state: Hashable, action: Hashable) -> list[Outcome]:
        """All that may follow an action: the probability, the next state, and the reward before noise."""
        if (state, action) not in self._outcomes:
            found = self._ask(state, action)
            if len(self._outcomes) < _DOUBTED and any(self._ask(state, action) != found for _ in range(8)):
                raise LearnkitError(
                    f"The world's step({state!r}, {action!r}) answers differently from call to call. Draw no random "
                    "numbers in it: return a list of (probability, next state, reward), or set noise=."
                )
            _make_room(self._outcomes)
            self._outcomes[state, action] = found
        return self._outcomes[state, action]

    def _ask(self, state: Hashable, action: Hashable) -> list[Outcome]:
        given = self.step(state, action)
        if found := _checked([(1.0, *given)] if isinstance(given, tuple) else given):
            return found
        raise LearnkitError(
            f"The world's step({state!r}, {action!r}) gave {given!r}. Return (next state, reward), or a list "
            "of (probability, next state, reward) whose probabilities add up to 1. States must be hashable."
        )

    def _policy(self, state: Hashable) -> list[tuple[float, Hashable]]:
        if self.policy is None:
            actions = self.actions(state) if callable(self.actions) else self.actions
            listed = list(dict.fromkeys(ordered(actions))) if isinstance(actions, Iterable) else []
            if not listed:
                raise LearnkitError(
                    f"The world's actions in {state!r} are {actions!r}. List one or more, as in (0, 1)."
                )
            return [(1 / len(listed), action) for action in listed]
        given = self.policy(self.seen(state))
        if not isinstance(given, Mapping) or not _is_distribution(list(given.values())):
            raise LearnkitError(
                f"The world's policy({self.seen(state)!r}) gave {given!r}. "
                "Return a mapping from action to probability that adds up to 1."
            )
        return [(chance, action) for action, chance in given.items() if chance]

    def _value(self, state: Hashable) -> float:
        if state not in self._values:
            self._solve([state])
        return self._values[state]

    def _backed_up(self, state: Hashable, action: Hashable) -> float:
        return sum([p * (reward + self._values.get(after, 0.0)) for p, after, reward in self.outcomes(state, action)])

    def _solve(self, roots: list[Hashable]) -> None:
        """Find the expected return from every state within reach, depth first and without recursion."""
        path: dict[Hashable, Iterator[Hashable]] = {None: iter(roots)}
        while True:
            state = next(reversed(path))
            after = next((after for after in path[state] if after is not None and after not in self._values), None)
            if after is not None:
                self._check_reach(after, path)
                path[after] = self._successors(after)
            elif state is None:
                return
            else:
                self._values[state] = sum(p * self._backed_up(state, action) for p, action in self.options(state))
                del path[state]

    def _successors(self, state: Hashable) -> Iterator[Hashable]:
        return (outcome.state for _, action in self.options(state) for outcome in self.outcomes(state, action))

    def _check_reach(self, state: Hashable, path: Mapping[Hashable, Any]) -> None:
        if state in path:
            raise LearnkitError(
                f"The state {state!r} can follow itself, so the world's episodes cannot be enumerated. "
                "Put the step number in the state, end at a last step, and hide the number with observe= if need be."
            )
        if len(self._values) + len(path) > MAX_STATES:
            raise LearnkitError(
                f"The world has over {MAX_STATES:,} states, too many to enumerate. Check that its episodes end "
                "(a next state of None), keep in a state only what affects the future, or give the truth as effect=."
            )


def _make_room(cache: dict[Hashable, Any]) -> None:
    if len(cache) > _REMEMBERED:
        cache.clear()


def _is_distribution(chances: list[Any]) -> bool:
    return all(isinstance(chance, Real) and float(chance) >= 0 for chance in chances) and abs(sum(chances) - 1) < 1e-6


def _checked(triples: Any) -> list[Outcome]:
    """The outcomes that can happen, or none if they are malformed."""
    try:
        found = [Outcome(float(chance), state, float(reward)) for chance, state, reward in triples]
        hash(tuple(found))
    except (TypeError, ValueError):
        return []
    sound = _is_distribution([one.probability for one in found]) and all(math.isfinite(one.reward) for one in found)
    return [outcome for outcome in found if outcome.probability] if sound else []
