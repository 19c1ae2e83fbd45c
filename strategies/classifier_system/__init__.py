"""A classifier system: explicit credit for each rule, and a genetic algorithm that discovers new rules."""

from __future__ import annotations

import random
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import Any

import attrs

import learnkit as lk
from learnkit.checks import check_count, check_number, field_check
from learnkit.credit import Episode, ProfitSharing
from learnkit.spaces import Classifiers

from ..episodes import Feedback, method_factory, payoffs, require_space, train
from .condense import condense
from .pool import Member, Pool

__all__ = ["ClassifierSystem"]

_RULES_PER_BIT = 100
_RECENT_MESSAGES = 1500  # a snapshot must decide these as the pool does
_TRACKED_SITUATIONS = 4096  # a situation is a message and an action
_FAMILIAR = 20  # the visits after which a situation's value is trusted


@attrs.frozen
class ClassifierSystem:
    """Rules compete to act, `method` pays them, and those whose payoff is most predictable breed, as in Wilson's XCS.

    `size` is the most rules held, copies included (100 for each bit of a message by default). `exploration` is the
    share of decisions that are taken at random.
    """

    method: Callable[[], Any] = attrs.field(default=ProfitSharing, validator=method_factory)
    size: int | None = attrs.field(default=None, validator=field_check(check_count, least=10), kw_only=True)
    exploration: float = attrs.field(default=1.0, validator=field_check(check_number, least=0, most=1), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Play episodes on the `lab`'s cases, and yield snapshots of the rules. `learn` calls this."""
        require_space(lab, Classifiers, self)
        rng = random.Random(int(lab.rng.integers(2**63)))
        pool = Pool(lab.space, self.size or _RULES_PER_BIT * lab.space.width, self.method(), rng)
        yield from train(lab, _Player(pool, self.exploration))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "classifier system", "method": self.method, "size": self.size, "exploration": self.exploration}


class _Player:
    """Acts with the pool's rules, and after each episode has them paid, judged and bred."""

    def __init__(self, pool: Pool, exploration: float) -> None:
        self.pool = pool
        self.exploration = exploration
        self.decisions: list[tuple[int, int, list[Member]]] = []
        self.recent: deque[int] = deque(maxlen=_RECENT_MESSAGES)
        self.visits: Counter[tuple[int, int]] = Counter()

    def __call__(self, observation: Any) -> Any:
        message = self.pool.space.read(observation)
        action, advocates = self._choose(message)
        self.decisions.append((message, action, advocates))
        return self.pool.space.actions[action]

    def learn(self, played: Feedback) -> None:
        messages, actions, _ = zip(*self.decisions, strict=True)
        self.recent.extend(messages)
        paid = Episode(
            states=messages,
            actions=actions,
            rewards=played.rewards,
            rules=[self._fired(*decision) for decision in self.decisions],
            final_rules=None if played.final_state is None else self._next_rules(played.final_state),
            truncated=played.truncated,
        )
        earned = payoffs(self.pool.method, paid)
        self.pool.method.update(paid)
        for (message, action, advocates), sampled in zip(self.decisions, earned, strict=True):
            self.pool.reinforce(advocates, message, self._payoff((message, action), sampled))
        self.pool.trim()

    def snapshot(self) -> Any:
        return condense(self.pool, Counter(self.recent))

    def _choose(self, message: int) -> tuple[int, list[Member]]:
        pool, actions = self.pool, range(len(self.pool.space.actions))
        if pool.rng.random() < self.exploration:
            action = pool.rng.choice(actions)
            return action, pool.advocates(message, action)
        niches = {action: pool.advocates(message, action) for action in actions}
        best = max(actions, key=lambda action: pool.expect(niches[action]))
        return best, niches[best]

    def _fired(self, message: int, action: int, advocates: list[Member]) -> list[Any]:
        """The advocates' rules; and the situation itself, so that the method also values it apart from any rule."""
        rules: list[Any] = [member.rule for member in advocates]
        if (message, action) in self.visits or len(self.visits) < _TRACKED_SITUATIONS:
            self.visits[message, action] += 1
            rules.append((message, action))
        return rules

    def _next_rules(self, observation: Any) -> list[Any]:
        _, advocates = self._choose(self.pool.space.read(observation))
        return [member.rule for member in advocates]

    def _payoff(self, situation: tuple[int, int], sampled: float) -> float:
        """What the rules should have predicted. In one episode, luck hides the gap between a good rule and a rule that
        is too general, so the method's own value of the situation takes its place once there is one to trust."""
        return self.pool.method.value(situation) if self.visits[situation] > _FAMILIAR else sampled
