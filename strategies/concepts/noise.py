"""When no hypothesis agrees with all the examples: which of them conflict, and which hypothesis errs least."""

import bisect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

Example = tuple[Any, bool]
_Weighted = tuple[Any, bool, float]

SAMPLE = 400  # examples of each label that guide the search
BEAM = 3
MISTAKES_TRIED = 10
PATIENCE = 2  # steps without a better hypothesis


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
    sample: list[_Weighted] = []
    for label in (True, False):
        xs = [x for x, given in examples if given == label]
        chosen = _spread(xs, SAMPLE)
        sample += [(x, label, len(xs) / len(chosen)) for x in chosen]
    finalists = dict.fromkeys(h for start in starts for h in (start, _descend(space, start, sample)))
    return min(finalists, key=lambda h: sum(bool(space.covers(h, x)) != label for x, label in examples))


class _Tested(NamedTuple):
    loss: float
    hypothesis: Any
    wrong: list[_Weighted]
    right: list[_Weighted]


def _descend(space: Any, start: Any, sample: list[_Weighted]) -> Any:
    best = _test(space, start, sample, math.inf)
    beam, met, idle = [best], {start}, 0
    while beam and idle < PATIENCE:
        parents, beam = beam, []
        for parent in parents:
            likely_wrong_first = parent.wrong + parent.right
            for new in _revisions(space, parent):
                if new not in met:
                    met.add(new)
                    to_beat = beam[-1].loss if len(beam) == BEAM else math.inf
                    tested = _test(space, new, likely_wrong_first, to_beat)
                    beam = sorted([*beam, tested], key=lambda one: one.loss)[:BEAM]
        idle += 1
        if beam and beam[0].loss < best.loss - 1e-9:
            best, idle = beam[0], 0
    return best.hypothesis


def _test(space: Any, hypothesis: Any, cases: list[_Weighted], bound: float) -> _Tested:
    """Stops once the loss reaches the bound, as the hypothesis is then of no use."""
    loss, wrong, right = 0.0, [], []
    for case in cases:
        x, label, weight = case
        if bool(space.covers(hypothesis, x)) == label:
            right.append(case)
            continue
        wrong.append(case)
        if (loss := loss + weight) >= bound:
            break
    return _Tested(loss, hypothesis, wrong, right)


def _revisions(space: Any, tested: _Tested) -> Iterator[Any]:
    for label, mend in ((True, space.generalize), (False, space.specialize)):
        for x in _spread([x for x, given, _ in tested.wrong if given == label], MISTAKES_TRIED):
            yield from mend(tested.hypothesis, x)


def _spread(items: Sequence[Any], most: int) -> Sequence[Any]:
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]
