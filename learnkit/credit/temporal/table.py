"""The values of decisions as a table of rules."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from learnkit.credit.temporal.choices import Choices
from learnkit.credit.temporal.episode import Episode, Rules


class Table:
    """Each rule estimates the payoff by itself, and a step is worth its rules' mean. A subclass says how."""

    def __init__(self) -> None:
        self.choices = Choices()

    def value(self, rule: Hashable) -> float:
        raise NotImplementedError

    def knows(self, rule: Hashable) -> bool:
        raise NotImplementedError

    def worth(self, rules: Rules) -> float:
        raise NotImplementedError

    def worths(self, episode: Episode, start: int = 0) -> list[float]:
        return list(map(self.worth, episode.rules[start:]))

    def after(self, episode: Episode) -> float | None:
        options = self.choices.after(episode)
        return None if options is None else sum(chance * self.worth(rules) for chance, rules in options)

    def effects(self, episode: Episode) -> np.ndarray:
        return centred(episode, self.choices, self.worth, self.knows)


class Averages(Table):
    """Each rule's value moves toward its targets at a `rate`, or is their plain average. It starts at `initial`."""

    def __init__(self, rate: float | None, initial: float) -> None:
        super().__init__()
        self.values: dict[Hashable, float] = {}
        self._rate, self._initial = rate, initial
        self._firings: dict[Hashable, int] = {}

    def value(self, rule: Hashable) -> float:
        return self.values.get(rule, self._initial)

    def knows(self, rule: Hashable) -> bool:
        return rule in self.values

    def worth(self, rules: Rules) -> float:
        values, initial = self.values, self._initial
        if len(rules) == 1:
            return values.get(rules[0], initial)
        return sum([values.get(rule, initial) for rule in rules]) / len(rules) if rules else initial

    def start(self, rule: Hashable, value: float) -> None:
        self.values[rule], self._firings[rule] = value, 1

    def forget(self, rule: Hashable) -> None:
        self.values.pop(rule, None)
        self._firings.pop(rule, None)
        self.choices.forget(rule)

    def step_size(self, rule: Hashable) -> float:
        """The step size for one more firing of the rule."""
        if self._rate is not None:
            return self._rate
        firings = self._firings[rule] = self._firings.get(rule, 0) + 1
        return 1 / firings

    def move(self, fired: Sequence[Rules], targets: Sequence[float]) -> None:
        values, initial, rate = self.values, self._initial, self._rate
        for rules, target in zip(fired, targets, strict=True):
            for rule in rules:
                value = values.get(rule, initial)
                values[rule] = value + (rate or self.step_size(rule)) * (target - value)


def centred(
    episode: Episode, choices: Choices, worth: Callable[[Rules], float], known: Callable[[Hashable], bool]
) -> np.ndarray:
    """The worth of each action taken, less the policy's mean over the actions of which anything is `known`."""
    effects = [0.0] * len(episode)
    for step, rules in enumerate(episode.rules):
        others = choices.others(episode, step)
        if any(map(known, rules)):
            taken, gain, unknown = worth(rules), 0.0, 0.0
            for chance, other in others:
                if any(map(known, other)):
                    gain += chance * (taken - worth(other))
                else:
                    unknown += chance
            effects[step] = gain / (1 - unknown) if gain and unknown < 1 else 0.0
    return np.array(effects, dtype=float)
