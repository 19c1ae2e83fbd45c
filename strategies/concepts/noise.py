"""When no hypothesis agrees with all the examples: which of them conflict, and which hypothesis errs least."""

import bisect
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Example = tuple[Any, bool]

SAMPLE = 400  # examples of each label that guide the search
BEAM = 3
MISTAKES_TRIED = 10
PATIENCE = 2


def smallest_conflict(count: int, consistent: Callable[[list[int]], bool]) -> list[int]:
    """Positions of examples that conflict, none of which can be spared. All `count` together must conflict."""
    conflict: list[int] = []
    while consistent(conflict):
        # The example that ends the shortest conflicting run is needed, and no later one is.
        count = bisect.bisect_left(range(count), True, key=lambda at: not consistent([*range(at + 1), *conflict]))
        conflict.insert(0, count)
    return conflict


def least_wrong(space: Any, examples: Sequence[Example], starts: Iterable[Any]) -> Any:
    """A hypothesis with few errors, by beam search from each start. Finding the very fewest is NP-hard."""
    sample: list[tuple[Any, bool, float]] = []
    for label in (True, False):
        xs = [x for x, given in examples if given == label]
        chosen = _spread(xs, SAMPLE)
        sample += [(x, label, len(xs) / len(chosen)) for x in chosen]

    @functools.cache
    def mistakes(hypothesis: Any) -> list[tuple[Any, bool, float]]:
        return [case for case in sample if bool(space.covers(hypothesis, case[0])) != case[1]]

    def loss(hypothesis: Any) -> float:
        return sum(weight for _, _, weight in mistakes(hypothesis))

    def revisions(hypothesis: Any) -> Iterable[Any]:
        for label, mend in ((True, space.generalize), (False, space.specialize)):
            for x in _spread([x for x, given, _ in mistakes(hypothesis) if given == label], MISTAKES_TRIED):
                yield from mend(hypothesis, x)

    finalists = dict.fromkeys(starts)
    for start in list(finalists):
        best, beam, met, idle = start, [start], {start}, 0
        while beam and idle < PATIENCE:
            fresh = dict.fromkeys(new for old in beam for new in revisions(old) if new not in met)
            met.update(fresh)
            beam = sorted(fresh, key=loss)[:BEAM]
            best, idle = (beam[0], 0) if beam and loss(beam[0]) < loss(best) else (best, idle + 1)
        finalists[best] = None
    return min(finalists, key=lambda h: sum(bool(space.covers(h, x)) != label for x, label in examples))


def _spread(items: Sequence[Any], most: int) -> Sequence[Any]:
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]
