"""Mitchell's three searches for the hypotheses that agree with every example so far.

`absorb` takes one more example. If no hypothesis would be left, it returns False and changes nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, islice, repeat
from typing import Any, NamedTuple

from learnkit import LearnkitError


class Search:
    def __init__(self, space: Any) -> None:
        self.space = space
        self.positives: list[Any] = []
        self.negatives: list[Any] = []
        self.held: list[Any] = list(space.most_specific())

    def absorb(self, x: Any, label: bool) -> bool:
        examples = self.positives if label else self.negatives
        examples.append(x)
        absorbed = False
        try:
            absorbed = self._revise(x, label)
        finally:
            if not absorbed:
                examples.pop()
        return absorbed

    def _revise(self, x: Any, label: bool) -> bool:
        raise NotImplementedError

    def admits(self, hypothesis: Any) -> bool:
        """Whether it covers no negative example."""
        return not any(self.space.covers(hypothesis, x) for x in self.negatives)


class _Node(NamedTuple):
    """A hypothesis, and how many of the positives and negatives it is known to agree with."""

    hypothesis: Any
    positives: int
    negatives: int


class DepthFirstSearch(Search):
    """One hypothesis, and a stack of the alternatives that were passed over on the way to it."""

    def __init__(self, space: Any) -> None:
        super().__init__(space)
        self._untried = [_Node(hypothesis, 0, 0) for hypothesis in reversed(self.held[1:])]
        self._met = set(self.held)
        del self.held[1:]

    def _revise(self, x: Any, label: bool) -> bool:
        [current] = self.held
        if bool(self.space.covers(current, x)) == label:
            return True
        positives, negatives = len(self.positives), len(self.negatives)
        known = _Node(current, positives - 1, negatives) if label else _Node(current, positives, negatives - 1)
        stack = [*self._untried, known]
        met: set[Any] = set()
        while stack:
            node = stack.pop()
            revisions = self._revisions(*node)
            if revisions is None:
                self.held, self._untried = [node.hypothesis], stack
                self._met |= met
                return True
            for revision in reversed(revisions):
                if revision.hypothesis not in met and revision.hypothesis not in self._met:
                    met.add(revision.hypothesis)
                    stack.append(revision)
        return False

    def _revisions(self, hypothesis: Any, positives: int, negatives: int) -> list[_Node] | None:
        """The ways to mend the hypothesis's first mistake, or None if it makes none."""
        space = self.space
        for at in range(negatives, len(self.negatives)):
            if space.covers(hypothesis, self.negatives[at]):
                # Only a specialization that keeps the positives is of use; otherwise this is a dead end.
                narrower = space.specialize(hypothesis, self.negatives[at])
                kept = self.positives[:positives]
                return [_Node(h, positives, at + 1) for h in narrower if all(space.covers(h, x) for x in kept)]
        for at in range(positives, len(self.positives)):
            if not space.covers(hypothesis, self.positives[at]):
                wider = filter(self.admits, space.generalize(hypothesis, self.positives[at]))
                return [_Node(h, at + 1, len(self.negatives)) for h in wider]
        return None


class Frontier(Search):
    """S, the most specific hypotheses. Generalizing never loses a positive, so only negatives are tested again."""

    def __init__(self, space: Any, limit: int) -> None:
        super().__init__(space)
        self.limit = limit

    def _revise(self, x: Any, label: bool) -> bool:
        specific = self._specific_after(x, label)
        self.held = specific or self.held
        return bool(specific)

    def _specific_after(self, x: Any, label: bool) -> list[Any]:
        space = self.space
        if not label:
            return [s for s in self.held if not space.covers(s, x)]
        specific = _boundary(
            self.held,
            is_right=lambda s: space.covers(s, x),
            revise=lambda s: filter(self.admits, space.generalize(s, x)),
            beyond=lambda new, others: map(space.more_general, repeat(new), others),
        )
        return self._limited(specific, "S, the set of most specific hypotheses,", "depth-first, which keeps one")

    def _limited(self, hypotheses: Iterator[Any], what: str, alternative: str) -> list[Any]:
        found = list(islice(hypotheses, self.limit + 1))
        if len(found) > self.limit:
            raise LearnkitError(
                f"{what} grew past its limit of {self.limit:,} at {len(self.positives):,} positive and "
                f"{len(self.negatives):,} negative examples. It can multiply with each example, so a higher `limit` "
                f"seldom suffices. Use the strategy {alternative}, or keep fewer attributes."
            )
        return found


class Boundaries(Frontier):
    """S and G, by candidate elimination. G stands in for the negatives, and S for the positives."""

    def __init__(self, space: Any, limit: int) -> None:
        super().__init__(space, limit)
        self.general: list[Any] = list(space.most_general())
        self.members: list[Any] | None = None  # all of the version space, once it has been listed
        self.sample: list[Any] | None = None  # or some of it, until the next example, if listing has failed

    def _revise(self, x: Any, label: bool) -> bool:
        space, specific = self.space, self._specific_after(x, label)
        if not specific:
            return False

        def above_specific(hypothesis: Any) -> bool:
            return any(space.more_general(hypothesis, s) for s in specific)

        if label:
            self.general = [g for g in self.general if space.covers(g, x)]
        else:
            general = _boundary(
                self.general,
                is_right=lambda g: not space.covers(g, x),
                revise=lambda g: filter(above_specific, space.specialize(g, x)),
                beyond=lambda new, others: map(space.more_general, others, repeat(new)),
            )
            what = "G, the set of most general hypotheses,"
            self.general = self._limited(general, what, "breadth-first, which finds the same S without a G")
        self.held, self.sample = specific, None
        if self.members is not None:
            self.members = [h for h in self.members if bool(space.covers(h, x)) == label]
        return True

    def admits(self, hypothesis: Any) -> bool:
        return any(self.space.more_general(g, hypothesis) for g in self.general)


def _boundary(
    old: list[Any],
    is_right: Callable[[Any], bool],
    revise: Callable[[Any], Iterable[Any]],
    beyond: Callable[[Any, Iterable[Any]], Iterator[bool]],
) -> Iterator[Any]:
    """A boundary after one example: the members that are right, and the others' revisions that lie beyond none.

    `beyond` says, for each of several others, whether a hypothesis lies further from the boundary than that one, or
    level with it. The members are yielded as they are found, so that the caller can stop at its limit.
    """
    right: list[Any] = []
    wrong: list[Any] = []
    for hypothesis in old:
        (right if is_right(hypothesis) else wrong).append(hypothesis)
    yield from right
    families = [list(revise(parent)) for parent in wrong]
    yielded: set[Any] = set()
    for new in dict.fromkeys(chain.from_iterable(families)):
        if any(beyond(new, right)):
            continue
        # What lies beyond a revision lies beyond its parent too, which rules out most families at one test.
        related = list(chain.from_iterable(compress(families, beyond(new, wrong))))
        rivals = compress(related, beyond(new, related))
        # A rival that is level with it, as it is with itself, counts only once that rival has been yielded.
        if not any(rival in yielded or not any(beyond(rival, [new])) for rival in rivals):
            yielded.add(new)
            yield new
