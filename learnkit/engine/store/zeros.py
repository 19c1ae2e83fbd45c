"""Results of exactly zero, which no ratio can describe. A few are scored by a convention; many stop the run."""

from collections.abc import Sequence

import numpy as np

from learnkit.engine.store.record import Entry
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.store import Store, has_zero
from learnkit.errors import LearnkitError
from learnkit.phrases import counted

_FEWEST_FREQUENT = 5
_FREQUENT_SHARE = 0.05
_WAYS_OUT = "Give the problem a floor, such as the timer's resolution, or use the normalization 'difference'."


class ZeroWatch:
    """Stops a run in which zeros are frequent. Counting them reads every result, so it is done only as they double."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._next = _FEWEST_FREQUENT

    def check(self) -> None:
        store = self._store
        if store.zeros < max(self._next, _FREQUENT_SHARE * store.spent):
            return
        self._next = 2 * store.zeros
        count = unmatched_zeros(store.entries, store.scoring)
        if count >= max(_FEWEST_FREQUENT, _FREQUENT_SHARE * store.spent):
            raise LearnkitError(
                f"A normalization by ratios needs results above zero, but {count:,} of the {store.spent:,} so far are "
                f"exactly 0. {_WAYS_OUT} A journal resumes with either."
            )


def unmatched_zeros(entries: Sequence[Entry], scoring: Scoring) -> int:
    """How many zeros were set, by a ratio, against a result that is not zero."""
    ratios = np.array([measure.is_ratio for measure in scoring.measures])
    if not ratios.any():
        return 0
    zeros: set[object] = set()
    for entry in entries:
        baseline = entries[entry.baseline]
        for slot, found in entry.results.items():
            if slot in baseline.results and (has_zero(found) or has_zero(baseline.results[slot])):
                repetitions = [(*slot[:2], repeat) for repeat in range(scoring.repeats)]
                new, old = scoring.values([entry.results, baseline.results], repetitions)[:, 0, ratios]
                if ((new == 0) & (old > 0)).any():
                    zeros.add((entry, slot))
                if ((old == 0) & (new > 0)).any():
                    zeros.add((baseline, slot))
    return len(zeros)


def zero_warnings(entries: Sequence[Entry], scoring: Scoring) -> list[str]:
    count = unmatched_zeros(entries, scoring)
    warning = f"{counted(count, 'result')} of exactly 0 counted as half of the other result in a ratio. {_WAYS_OUT}"
    return [f"{warning} A finished journal takes neither, so start a new one."] if count else []
