"""A temporal model learned from the episodes themselves."""

from collections.abc import Hashable, Sequence

import attrs
import numpy as np

from learnkit.credit.temporal.choices import Choices
from learnkit.credit.temporal.episode import Episode, Rules, require_episode
from learnkit.credit.temporal.shrinkage import Contrasts, Prior
from learnkit.credit.temporal.tally import ANYWHERE, Tally
from learnkit.credit.temporal.values import bootstrapped, centred, returns

EXACT_LAGS = 128
"""Longer lags are pooled in bins that widen, so that a step's cost hardly grows with the episode."""

EDGES = np.concatenate([np.arange(EXACT_LAGS), EXACT_LAGS * 1.05 ** np.arange(300)]).astype(int)

# The tally's columns. After these three, each lag has two: with the episode's last reward, and without it.
RETURN, DURATION, ENDING, LAGS = range(4)

WAGE_SAMPLE = 40  # the rewards from which the usual pay of a step is judged
REFIT_GROWTH = 1.2  # the model is fitted again whenever the episodes have grown by this factor
INHERITED_FIRINGS = 10
PAGE_CELLS = 4096  # rules are valued a page at a time, which bounds the memory and the cost of one value


@attrs.frozen(kw_only=True, eq=False)
class _Model:
    """Columns that add up to the return, the prior of their effects, and that of what they leave over."""

    columns: np.ndarray
    lags: Prior
    rest: Prior

    def effects(self, table: Contrasts) -> np.ndarray:
        found = self.lags.shrink(table.columns(self.columns)).sum(axis=1)
        return found + self.rest.shrink(_left_over(table, found))[:, 0]


@attrs.define(eq=False)
class Inferred:
    """Learns when each rule's consequences arrive, and counts the rewards of only those moments. It has no settings.

    For every rule and lag it contrasts the reward that followed the rule with the mean in the same context. Empirical
    Bayes keeps the contrasts that are real and shrinks the others away, and with them the noise of a whole return.
    An effect spread too thinly to show at any one lag is still caught in the return. All episodes weigh the same, so
    it is slow to follow a policy that changes.
    """

    _tally: Tally = attrs.field(init=False, factory=Tally, repr=False)
    _choices: Choices = attrs.field(init=False, factory=Choices, repr=False)
    _first_rewards: list[float] = attrs.field(init=False, factory=list, repr=False)
    _wage: float = attrs.field(init=False, default=0.0, repr=False)
    _episodes: int = attrs.field(init=False, default=0, repr=False)
    _next_fit: float = attrs.field(init=False, default=0.0, repr=False)
    _model: _Model | None = attrs.field(init=False, default=None, repr=False)
    _values: dict[int, float] = attrs.field(init=False, factory=dict, repr=False)

    def update(self, episode: Episode) -> None:
        """Learn from one episode."""
        require_episode(episode)
        if not episode.actions:
            return
        self._choices.observe(episode)
        if len(self._first_rewards) < WAGE_SAMPLE:
            self._first_rewards += episode.rewards
            self._wage = _wage(self._first_rewards)
        self._tally.record(episode, _columns(bootstrapped(episode, self._choices, self._worth), self._wage))
        self._values.clear()
        self._episodes += 1
        if self._episodes >= self._next_fit:
            self._model = self._fit()
            self._next_fit = self._episodes * REFIT_GROWTH

    def value(self, rule: Hashable) -> float:
        """The reward expected from the rule's firing on. A rule not yet seen gets its context's mean."""
        row = self._tally.rules.rows.get(rule)
        if row is None:
            return self._usual_return(rule)
        if row not in self._values:
            page = self._page(row - row % self._page_rows)
            usual_means, table = self._tally.contrasts(page)
            values = usual_means[:, RETURN] + (self._model.effects(table) if self._model else 0.0)
            self._values.update(zip(page, values.tolist(), strict=True))
        return self._values[row]

    def effects(self, episode: Episode) -> np.ndarray:
        """For each decision, the value of the action taken less the policy's mean there. Learns nothing."""
        return centred(episode, self._choices, self._worth)

    def targets(self, episode: Episode) -> np.ndarray:
        """For each decision, the return that followed. Learns nothing."""
        require_episode(episode)
        return np.array(returns(bootstrapped(episode, self._choices, self._worth)), dtype=float)

    def lags(self, rule: Hashable) -> dict[int | str, float]:
        """The learned temporal model: the rule's effect at each lag.

        The keys "end" and "duration" hold its effect on the episode's last reward and through the episode's length,
        and "diffuse" what no single lag shows. Together they give the rule's value less its context's mean.
        """
        row = self._tally.rules.rows.get(rule)
        if row is None or self._model is None:
            return {}
        _, table = self._tally.contrasts(range(row, row + 1))
        found = self._model.lags.shrink(table.columns(self._model.columns))[0]
        names = [_name(column) for column in self._model.columns]
        diffuse = float(self._model.effects(table)[0] - found.sum())
        return dict(zip(names, found.tolist(), strict=True)) | {"diffuse": diffuse}

    def inherit(self, child: Hashable, parent: Hashable) -> None:
        """Start a new rule with a few firings' worth of its parent's record."""
        if parent in self._tally.rules.rows and child != parent:
            self._tally.copy(child, parent, INHERITED_FIRINGS)
            self._values.pop(self._tally.rules.rows[child], None)

    def forget(self, rule: Hashable) -> None:
        """Drop a rule that will not fire again."""
        self._tally.rules.drop(rule)
        self._choices.forget(rule)

    def _usual_return(self, rule: Hashable) -> float:
        """The mean in the rule's context, else that of the steps with no context, else 0."""
        contexts = [rule[0], ANYWHERE] if isinstance(rule, tuple) and len(rule) == 2 else [ANYWHERE]
        means = (self._tally.context_mean(context, RETURN) for context in contexts)
        return next((mean for mean in means if mean is not None), 0.0)

    def _worth(self, rules: Rules) -> float:
        return sum(map(self.value, rules)) / len(rules) if rules else self.value(ANYWHERE)

    @property
    def _page_rows(self) -> int:
        return max(1, PAGE_CELLS // self._tally.rules.sums.shape[1])

    def _page(self, start: int) -> range:
        return range(start, min(start + self._page_rows, self._tally.rules.height))

    def _fit(self) -> _Model | None:
        """Time the last reward by its lag or by the episode's end, whichever the data favour."""
        starts = range(0, self._tally.rules.height, self._page_rows)
        pages = [self._tally.contrasts(self._page(start))[1] for start in starts]
        if not any(page.variances.any() for page in pages):
            return None
        largest, width = max(np.abs(page.means).max() for page in pages), pages[0].means.shape[1]
        timings = np.r_[DURATION, LAGS:width:2], np.r_[DURATION, ENDING, LAGS + 1 : width : 2]
        priors = [Prior.fit((page.columns(columns) for page in pages), largest) for columns in timings]
        columns, lags = max(zip(timings, priors, strict=True), key=lambda pair: pair[1].evidence)
        rests = (_left_over(page, lags.shrink(page.columns(columns)).sum(axis=1)) for page in pages)
        return _Model(columns=columns, lags=lags, rest=Prior.fit(rests, largest))


def _wage(rewards: Sequence[float]) -> float:
    """What every step seems to pay. Any figure is unbiased; a good one keeps episodes' ends from passing for noise."""
    usual = float(np.median(rewards))
    return usual if abs(usual) > 2 * np.median(np.abs(np.subtract(rewards, usual))) else 0.0


def _columns(rewards: Sequence[float], wage: float) -> np.ndarray:
    """For each step, what followed it: the return, and its parts by duration, ending and lag."""
    steps = len(rewards)
    extra = np.subtract(rewards, wage)
    so_far = np.concatenate([[0.0], np.cumsum(extra)])
    reach = np.arange(steps)[:, None] + EDGES[: np.searchsorted(EDGES, steps) + 1]
    columns = np.empty((steps, LAGS + 2 * (reach.shape[1] - 1)))
    columns[:, DURATION] = wage * np.arange(steps, 0, -1)
    columns[:, RETURN] = so_far[-1] - so_far[:-1] + columns[:, DURATION]
    columns[:, ENDING] = extra[-1]
    columns[:, LAGS::2] = np.diff(so_far[np.minimum(reach, steps)])
    columns[:, LAGS + 1 :: 2] = np.diff(so_far[np.minimum(reach, steps - 1)])
    return columns


def _left_over(table: Contrasts, found: np.ndarray) -> Contrasts:
    """The contrast in the return, less the effects that were found at single lags."""
    whole = table.columns(slice(RETURN, RETURN + 1))
    return attrs.evolve(whole, means=whole.means - found[:, None])


def _name(column: int) -> int | str:
    return {DURATION: "duration", ENDING: "end"}[column] if column < LAGS else int(EDGES[(column - LAGS) // 2])
