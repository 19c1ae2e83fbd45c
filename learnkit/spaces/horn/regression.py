"""Goal regression: the weakest operational conditions under which a proof still goes through."""

from collections.abc import Sequence

from learnkit.spaces.horn.clauses import Clause
from learnkit.spaces.horn.prover import Step
from learnkit.spaces.horn.terms import Bindings, Term, Variable, match, predicate, resolve


class Explanation:
    """The part of a proof that lies above its operational goals."""

    def __init__(self, steps: Sequence[Step], operational: Sequence[bool], loop_suffix: str) -> None:
        self._steps, self._suffix = steps, loop_suffix
        self._clauses: dict[int, Clause] = {}  # of the goals that are not operational, nor below one that is
        self._children: dict[int, list[int]] = {}  # of those goals
        for node, step in enumerate(steps):
            if step.parent is not None:
                if step.parent not in self._clauses:
                    continue
                self._children[step.parent].append(node)
            if step.clause is not None and not operational[node]:
                self._clauses[node], self._children[node] = step.clause, []

    def generalize(self, repeat: bool) -> list[Clause]:
        """One clause for the goal. With `repeat`, a predicate that called itself becomes a loop with its own clauses.

        A loop gets one clause for each way in which the proof went round it or left it, so it runs any number of times.
        """
        if not self._clauses:
            return []
        loops = self._recursive() if repeat else set()
        rounds = dict.fromkeys(self._regress(node, loops) for node in self._clauses if self._predicate(node) in loops)
        entry = self._entry() if self._predicate(0) in loops else self._regress(0, loops)
        return [entry, *sorted(rounds, key=self._goes_round)]

    def _predicate(self, node: int) -> tuple[str, int]:
        return predicate(self._steps[node].goal)

    def _recursive(self) -> set[tuple[str, int]]:
        """The predicates that stand below themselves."""
        above: dict[int | None, frozenset[tuple[str, int]]] = {None: frozenset()}
        found = set()
        for node in self._clauses:
            name, ancestors = self._predicate(node), above[self._steps[node].parent]
            above[node] = ancestors if name in ancestors else ancestors | {name}
            if name in ancestors:
                found.add(name)
        return found

    def _regress(self, root: int, loops: set[tuple[str, int]]) -> Clause:
        """Replay the proof's clauses on a general goal, leaving out what the example's facts would bind."""
        bindings: Bindings = {}
        conditions = []
        head, body = self._clauses[root].renamed()
        waiting = list(zip(body, self._children[root], strict=True))[::-1]
        while waiting:
            goal, node = waiting.pop()
            if node not in self._clauses:
                conditions.append(goal)
            elif predicate(goal) in loops:
                conditions.append(self._looped(goal))
            else:
                inner, body = self._clauses[node].renamed()
                match(inner, goal, bindings)  # cannot fail: the example's own goals are an instance of these
                waiting += list(zip(body, self._children[node], strict=True))[::-1]
        head = self._looped(head) if predicate(head) in loops else head
        return Clause(resolve(head, bindings), tuple(dict.fromkeys(resolve(goal, bindings) for goal in conditions)))

    def _entry(self) -> Clause:
        """The clause that hands the goal over to its loop."""
        name, *arguments = self._clauses[0].head
        head = (name, *(Variable(each.name if type(each) is Variable else "X") for each in arguments))
        return Clause(head, (self._looped(head),))

    def _looped(self, goal: Term) -> Term:
        """A loop has its own name: more clauses under the old one would double the cost of failing, each round."""
        return (goal[0].removesuffix(self._suffix) + self._suffix, *goal[1:])

    def _goes_round(self, clause: Clause) -> bool:
        return any(goal[0] == clause.head[0] for goal in clause.body)
