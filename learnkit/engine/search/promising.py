"""What the search's own results say of a hypothesis, with a discount for the search's optimism."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from learnkit.engine.store.record import Entry
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.store import Store
from learnkit.evaluation.safe_gain import Belief, safe_gain

_MOST_CONSIDERED = 30  # Of the hypotheses that met no gate, only the most tested can be known well enough.
_SEARCH_TRUST = 0.5  # The search chose by its means, so they count for this much of their size, give or take the rest.


def most_promising(store: Store, entries: Sequence[Entry]) -> Entry | None:
    """By the search's own results, the entry that the gate should see first, if any looks better than the baseline."""
    values = {}
    for entry in dict.fromkeys([*entries[:1], *most_tested(entries)]):
        gains = store.scoring.common(entry.known, store.baseline.results)
        if gains and not unfit(entry, store.baseline, gains, store.scoring):
            values[entry] = math.prod(safe_gain([searched_belief(rows[:, 0]) for rows in gains.values()]))
    best = max(values, key=values.__getitem__, default=None)
    return best if best and values[best] > 0 else None


def searched_belief(sample: np.ndarray) -> Belief:
    plain = Belief.of(sample)
    error = abs(plain.mean) if sample.size == 1 else plain.error
    return Belief(_SEARCH_TRUST * plain.mean, math.hypot(error, (1 - _SEARCH_TRUST) * plain.mean))


def unfit(entry: Entry, baseline: Entry, gains: Mapping[str, np.ndarray], scoring: Scoring) -> bool:
    """Whether it has never run, has failed, or breaks a constraint on average."""
    margins = np.array(list(scoring.margins.values()))
    broken = any(len(rows) and (rows[:, 1:].mean(axis=0) + margins < 0).any() for rows in gains.values())
    return not gains or broken or bool(scoring.penalty is None and entry.faults(baseline))


def most_tested(entries: Iterable[Entry]) -> list[Entry]:
    """Among equals the later, since a search improves."""
    answers = (entry for entry in entries if not entry.is_probe)
    return sorted(answers, key=lambda entry: (entry.evaluations, entry.number), reverse=True)[:_MOST_CONSIDERED]
