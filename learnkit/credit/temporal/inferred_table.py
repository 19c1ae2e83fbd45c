"""How `Inferred` learns from episodes without features: an effect for each rule."""

import functools
from collections.abc import Hashable, Sequence

import attrs
import numpy as np

from learnkit.credit.temporal.episode import Episode, Rules
from learnkit.credit.temporal.lags import NO_SCOPE, RETURN, LagModel, Scope, followed
from learnkit.credit.temporal.markov import MarkovModel, MarkovValues, Transitions
from learnkit.credit.temporal.markov_check import Steps, checked
from learnkit.credit.temporal.shrinkage import Contrasts, reliabilities
from learnkit.credit.temporal.table import Table
from learnkit.credit.temporal.tally import ANYWHERE, Tally
from learnkit.credit.temporal.values import bootstrapped

INHERITED_FIRINGS = 10
_MOST_TRANSITIONS = 200_000  # A Markov model with more is too thinly spread to help, and is given up.


@attrs.frozen(kw_only=True, eq=False)
class _Markov:
    """A Markov model's effect for each rule, and how far to go toward it from the effect that was found by lag."""

    values: MarkovValues
    effects: np.ndarray
    advantages: np.ndarray
    trust: np.ndarray


@attrs.frozen(eq=False)
class _Fit:
    """What was known at a refit. The models wait until they are needed, which changes nothing but the cost."""

    pages: Sequence[Contrasts] = ()
    counted: MarkovModel | None = None
    episodes: Sequence[Steps] = ()

    @functools.cached_property
    def lags(self) -> LagModel | None:
        return LagModel.fit(self.pages)

    @functools.cached_property
    def markov(self) -> _Markov | None:
        if self.counted is None or self.lags is None:
            return None
        values = MarkovValues(self.counted)
        found = checked(values, self.episodes)
        parts = [(self.lags.effects(page), self.lags.variances(page), page.votes) for page in self.pages]
        effects, variances, votes = map(np.concatenate, zip(*parts, strict=True))
        trust = np.ones(len(effects))
        # The two estimates share their noise, so the one by lag is a fair anchor only where it is much the surer.
        if values.visits @ variances < values.visits @ found.variances / 2:
            trust = reliabilities(found.effects - effects, found.variances, votes)
        return _Markov(values=values, effects=found.effects, advantages=found.advantages, trust=trust)


class InferredTable(Table):
    """What followed each rule, and the models by which that is shrunk.

    While the rules are pairs of a state and an action, it also counts a Markov model, whose pairs have the same
    numbers as the tally's rules.
    """

    def __init__(self) -> None:
        super().__init__()
        self._tally = Tally()
        self._transitions: Transitions | None = Transitions()
        self._episodes: list[Steps] = []
        self._fit = _Fit()
        self._values: dict[int, float] = {}

    def record(self, episode: Episode, step_reward: float) -> None:
        self.choices.observe(episode)
        self._tally.record(episode, followed(bootstrapped(episode, self), step_reward))
        self._values.clear()
        if self._transitions is not None and len(self._transitions) < _MOST_TRANSITIONS and episode.by_state:
            self._episodes.append((np.array(self._transitions.record(episode), np.int32), np.array(episode.rewards)))
        else:
            self._give_up_markov()

    def refit(self, step_reward: float) -> None:
        counted = None if self._transitions is None else self._transitions.model()
        self._fit = _Fit(self._pages(), counted, list(self._episodes))

    def knows(self, rule: Hashable) -> bool:
        return rule in self._tally.rules.rows

    def worth(self, rules: Rules) -> float:
        return sum(map(self.value, rules)) / len(rules) if rules else self.value(ANYWHERE)

    def effects(self, episode: Episode) -> np.ndarray:
        effects = super().effects(episode)
        markov = self._fit.markov
        if markov and markov.values.model.limited and episode.by_state:  # Effects vary with the steps that are left.
            rows = np.array([self._tally.rules.rows.get(rule, len(markov.trust)) for (rule,) in episode.rules])
            steps = np.flatnonzero(rows < len(markov.trust))
            effects[steps] += markov.values.advantages(rows[steps], steps) - markov.advantages[rows[steps]]
        return effects

    def value(self, rule: Hashable) -> float:
        row = self._tally.rules.rows.get(rule)
        if row is None:
            return self._usual_return(rule)
        if row not in self._values:
            page = self._tally.page_of(row)
            usual_means, table = self._tally.contrasts(page)
            effects = self._fit.lags.effects(table) if self._fit.lags else np.zeros(len(page))
            if markov := self._fit.markov:
                modelled, trust = markov.effects[page.start : page.stop], markov.trust[page.start : page.stop]
                effects[: len(trust)] += trust * (modelled - effects[: len(trust)])
            self._values.update(zip(page, (usual_means[:, RETURN] + effects).tolist(), strict=True))
        return self._values[row]

    def lags(self, rule: Hashable) -> dict[int | str, float]:
        row = self._tally.rules.rows.get(rule)
        if row is None or self._fit.lags is None:
            return {}
        usual_means, table = self._tally.contrasts(range(row, row + 1))
        found = dict(zip(self._fit.lags.names, self._fit.lags.by_lag(table)[0].tolist(), strict=True))
        return found | {"diffuse": self.value(rule) - float(usual_means[0, RETURN]) - sum(found.values())}

    def scope(self, step_reward: float) -> Scope:
        return (
            model.scope(self._pages(), self._tally.rules.counts.sum(), step_reward)
            if (model := self._fit.lags)
            else NO_SCOPE
        )

    def inherit(self, child: Hashable, parent: Hashable) -> None:
        if parent in self._tally.rules.rows and child != parent:
            self._give_up_markov()
            self._tally.copy(child, parent, INHERITED_FIRINGS)
            self._values.pop(self._tally.rules.rows[child], None)

    def forget(self, rule: Hashable) -> None:
        self._give_up_markov()
        self._tally.rules.drop(rule)
        self.choices.forget(rule)

    def _give_up_markov(self) -> None:
        if self._transitions is not None:
            self._transitions, self._episodes, self._fit = None, [], _Fit(self._fit.pages)
            self._values.clear()

    def _pages(self) -> list[Contrasts]:
        return [self._tally.contrasts(page)[1] for page in self._tally.pages()]

    def _usual_return(self, rule: Hashable) -> float:
        """The mean in the rule's context, else that of the steps with no context, else 0."""
        contexts = [rule[0], ANYWHERE] if isinstance(rule, tuple) and len(rule) == 2 else [ANYWHERE]
        means = (self._tally.context_mean(context, RETURN) for context in contexts)
        return next((mean for mean in means if mean is not None), 0.0)
