"""Rules that depart from another a little, and record what comes of it."""

import functools
import operator
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.phrases import counted
from learnkit.spaces.decisions.columns import Columns
from learnkit.spaces.decisions.inputs import as_matrix, as_reward
from learnkit.spaces.decisions.rule import DecisionRule, Policy, kind_missing, of_kind
from learnkit.spaces.decisions.stretch import Stretch
from learnkit.spaces.decisions.trace import DecisionTrace, KindTrace

_STRETCH = 512  # Decisions are recorded or left out in stretches of this length, since credit needs what follows.
_NOISE_BATCH = 2048  # Random numbers are drawn so many at a time.
_LARGEST = 1e30  # A greater feature, such as a stand-in for infinity, counts as this, so that no product overflows.
_SAMPLED = 96  # About so many decisions of each kind are kept with all their options.


@attrs.frozen(kw_only=True)
class ExploringRule:
    """A rule that tries other options than its own, and whose runs leave a `DecisionTrace`.

    Attributes:
        rule: the rule that is explored.
        perturbation: a rule of the same space, whose priorities are added for the whole run.
        temperature: above 0, each decision is drawn at random, by the softmax of the priorities at this temperature.
        leeway: an option is never taken if the rule itself puts it more than this far behind the best.
        recorded: about the most decisions that a trace holds.
        label: seeds the random draws. It also tells apart rules that are otherwise equal, since a result that is
            already known comes with no trace.
    """

    rule: Policy
    perturbation: Policy
    temperature: float = 0.0
    leeway: float = 0.0
    recorded: int = 2 * _STRETCH
    label: int

    @property
    def is_perturbed(self) -> bool:
        """Whether the perturbation has any terms."""
        return any(one.expression.terms for one in self.perturbation.rules)

    def start_recording(self, seed: int) -> "Recorder":
        """What the simulator is given for one run."""
        return Recorder(self, seed)

    def __str__(self) -> str:
        return f"{self.rule}, perturbed by {self.perturbation}" if self.is_perturbed else f"{self.rule}, recorded"


class Recorder:
    """Stands in for a rule during one run of an `ExploringRule`."""

    def __init__(self, exploring: ExploringRule, seed: int) -> None:
        self._exploring = exploring
        self._rng = np.random.default_rng([seed, exploring.label])
        self._choosers = [_Chooser(self, exploring, place) for place in range(len(exploring.rule.rules))]
        self._by_kind = dict(zip(exploring.rule.kinds, self._choosers, strict=False))
        self._decisions, self._earned, self._unaddressed = 0, 0.0, 0.0
        self._noise, self._noise_used = np.zeros(0), 0
        self._stretches: dict[int, Stretch] = {}
        self._stretch: Stretch | None = None
        self._stride = 1

    def __getitem__(self, kind: str) -> "_Chooser":
        return of_kind(self._by_kind, kind)

    @property
    def features(self) -> tuple[str, ...]:
        """As `DecisionRule.features`."""
        return self._only.features

    def priorities(self, options: Any) -> np.ndarray:
        """Those of the rule that is explored."""
        return self._only.priorities(options)

    def choose(self, options: Any) -> int:
        """As `DecisionRule.choose`."""
        return self.decide(self._only, options)

    def feedback(self, reward: float, to: int | None = None) -> None:
        """As `DecisionRule.feedback`, but `to` is checked."""
        reward = as_reward(reward)
        if to is not None:
            index, offset = divmod(self._checked(to), _STRETCH)
            if index in self._stretches:
                self._stretches[index].addressed[offset] += reward
        else:
            self._unaddressed += reward
            if self._stretch is not None:
                self._stretch.rewards[(self._decisions - 1) % _STRETCH] += reward
        self._earned += reward

    def decide(self, chooser: "_Chooser", options: Any) -> int:
        """Make and record a decision of the chooser's kind."""
        matrix, squares = as_matrix(options, chooser.features)
        if squares > _LARGEST**2:
            matrix = matrix.clip(-_LARGEST, _LARGEST)
        if not self._decisions % _STRETCH:
            self._begin_stretch()
        # The rows are the rule's own priorities, those after the perturbation, and those after the noise too.
        priorities = chooser.columns.sums(matrix, chooser.weights)
        if self._exploring.temperature:
            noisy = priorities[2]
            noisy += self._gumbel(len(matrix))
        preferred, _, taken = priorities.argmax(1).tolist()
        least = priorities.item(0, preferred) - self._exploring.leeway
        if priorities.item(0, taken) < least:
            taken = int(np.where(priorities[0] < least, -np.inf, priorities[2]).argmax())
        if self._stretch is not None:
            self._stretch.add(chooser.place, self._decisions, matrix, priorities)
        self._decisions += 1
        return int(taken)

    def trace(self) -> bytes:
        """The run so far, for `DecisionTrace.from_bytes`."""
        stretches = list(self._stretches.values()) or [self._new_stretch()]
        by_kind = zip(*(stretch.kinds() for stretch in stretches), strict=True)
        numbers = np.concatenate([stretch.first + np.arange(_STRETCH) for stretch in stretches])
        made = numbers < self._decisions
        return DecisionTrace(
            decisions=self._decisions,
            earned=self._earned,
            unaddressed=self._unaddressed,
            numbers=numbers[made],
            rewards=np.concatenate([stretch.rewards for stretch in stretches])[made],
            addressed=np.concatenate([stretch.addressed for stretch in stretches])[made],
            kinds=tuple(_thinned(KindTrace.joined(parts)) for parts in by_kind),
        ).to_bytes()

    def __str__(self) -> str:
        return str(self._exploring)

    @functools.cached_property
    def _only(self) -> "_Chooser":
        if self._by_kind:
            raise kind_missing(self._exploring.rule.kinds)
        return self._choosers[0]

    def _checked(self, to: Any) -> int:
        try:
            if not isinstance(to, bool) and 0 <= operator.index(to) < self._decisions:
                return operator.index(to)
        except TypeError:
            pass
        raise LearnkitError(
            f"feedback was given to={to!r:.80}, which is no decision of this run. It has made "
            f"{counted(self._decisions, 'decision')} so far. Each call of choose counts as one, from number 0."
        )

    def _gumbel(self, count: int) -> np.ndarray:
        """The highest priority after this noise is added is a draw from the softmax (the Gumbel-max trick)."""
        start = self._noise_used
        if start + count > len(self._noise):
            self._noise, start = self._rng.gumbel(0, self._exploring.temperature, max(count, _NOISE_BATCH)), 0
        self._noise_used = start + count
        return self._noise[start : start + count]

    def _begin_stretch(self) -> None:
        """Every `stride`-th stretch is recorded, and the stride doubles whenever too many are held."""
        if self._stretch is not None:
            self._stretch.condense()
        index = self._decisions // _STRETCH
        if not index % self._stride and len(self._stretches) >= max(self._exploring.recorded // _STRETCH, 2):
            self._stride *= 2
            self._stretches = {at: kept for at, kept in self._stretches.items() if not at % self._stride}
        self._stretch = None
        if not index % self._stride:
            self._stretch = self._stretches[index] = self._new_stretch()

    def _new_stretch(self) -> Stretch:
        exploring = self._exploring
        return Stretch(
            first=self._decisions,
            length=_STRETCH,
            widths=[len(chooser.features) for chooser in self._choosers],
            temperature=exploring.temperature,
            leeway=exploring.leeway,
            sampled=0 if exploring.is_perturbed else _SAMPLED,
        )


class _Chooser:
    """Stands in for the rule of one kind of decision."""

    def __init__(self, recorder: Recorder, exploring: ExploringRule, place: int) -> None:
        rule: DecisionRule = exploring.rule.rules[place]
        own = {tree: weight for weight, tree in rule.expression.terms}
        added = {tree: weight for weight, tree in exploring.perturbation.rules[place].expression.terms}
        trees = list(own | added)
        perturbed = [own.get(tree, 0.0) + added.get(tree, 0.0) for tree in trees]
        self.place, self.features, self.priorities = place, rule.features, rule.priorities
        self.columns = Columns(rule.features, trees)
        self.weights = self.columns.spread(np.array([[own.get(tree, 0.0) for tree in trees], perturbed, perturbed]))
        self._recorder = recorder

    def choose(self, options: Any) -> int:
        return self._recorder.decide(self, options)

    def feedback(self, reward: float, to: int | None = None) -> None:
        self._recorder.feedback(reward, to)


def _thinned(trace: KindTrace) -> KindTrace:
    """With the options of only as many decisions as one stretch keeps."""
    kept = np.zeros(len(trace.counts), dtype=bool)
    kept[np.linspace(0, len(kept) - 1, min(len(kept), _SAMPLED), dtype=int)] = True
    return attrs.evolve(trace, options=trace.options[kept.repeat(trace.counts)], counts=trace.counts[kept])
