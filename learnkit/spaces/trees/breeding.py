"""Random trees, and random changes to them. The results are well typed, but not yet checked for size."""

import bisect
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from learnkit.spaces.chance import T, pick
from learnkit.spaces.nodes import Path, replaced, subtrees
from learnkit.spaces.trees.arithmetic import ByKind
from learnkit.spaces.trees.constants import Constant
from learnkit.spaces.trees.grammar import ROOT, Grammar, Node, Signature

_CONSTANT_SHARE = 0.3  # of leaves, however many inputs there are
_THRESHOLD_SHARE = 0.65  # the same in a branch's test, where a constant has many values to get wrong
_SPARE_NODES = (0, 0, 0, 2, 2, 4)  # in a new argument, beyond the fewest possible: small steps succeed most often


@attrs.frozen
class TreeBreeder:
    """Draws trees of one grammar from one generator. A change gives None where it does not apply."""

    grammar: Grammar
    arithmetic: ByKind
    max_depth: int
    rng: np.random.Generator
    constant_share: float = _CONSTANT_SHARE

    def sample(self, max_size: int) -> Node:
        """A tree of random size, mostly small."""
        least = self.grammar.least(ROOT, self.max_depth)
        return self._grown(ROOT, min(least + self.rng.geometric(0.15) - 1, max_size), self.max_depth)

    def mutate(self, root: Node) -> Node | None:
        """One change, of a kind that is drawn first, so that the tree's size does not bias the choice."""
        branching = any(map(_is_branch, self.grammar.signatures.values()))
        changes: dict[Callable[[Node], Node | None], float] = {
            self._retuned: 1.5,
            self._swapped: 1.5,
            self._wrapped: 3.5,
            self._branched: 5 * branching,
            self._rebranched: 8 * branching,
            self._regrown: 1.5,
            self._shrunk: 1,
            self._with_term: 3.5 if branching else 16.5,  # A rule that cannot branch gains most by new terms.
        }
        ends = list(itertools.accumulate(changes.values()))
        return list(changes)[bisect.bisect(ends, self.rng.random() * ends[-1])](root)

    def crossover(self, mother: Node, father: Node) -> Node | None:
        """The mother with a subtree of the father's, in place of one of hers or joined to it by a new call."""
        graft = self._place(father)[1]
        places = [each for each in subtrees(mother) if self.grammar.kind(each[1]) == self.grammar.kind(graft)]
        if self.rng.random() < 0.3:
            return self._wrapped(mother, graft)
        return replaced(mother, self._pick(places)[0], graft) if places else None

    def _retuned(self, root: Node) -> Node | None:
        """With one constant moved."""
        if not (places := [(path, node) for path, node in subtrees(root) if isinstance(node, Constant)]):
            return None
        path, old = self._pick(places)
        return replaced(root, path, self.grammar.constants[old.kind].changed(old, self.rng))

    def _swapped(self, root: Node) -> Node | None:
        """With another leaf in place of a leaf; or another function, or order of arguments, in a call."""
        path, old = self._place(root)
        kind = self.grammar.kind(old)
        if not isinstance(old, tuple) or len(old) == 1:
            return replaced(root, path, self._grown(kind, 1, 0))
        signature = self._pick(self.grammar.giving[kind])
        arguments = old[:0:-1] if signature.name == old[0] else old[1:]
        return self._with_call(root, path, signature, arguments, in_order=True)

    def _wrapped(self, root: Node, *others: Node) -> Node | None:
        """With a new call around a subtree, which is often the whole tree. The call also takes the `others`."""
        path, old = self._place(root, whole=0.25)
        kinds = [self.grammar.kind(each) for each in (old, *others)]
        fitting = [
            each
            for each in self.grammar.giving[kinds[0]]
            if all(each.arguments.count(kind) >= kinds.count(kind) for kind in kinds)
        ]
        return self._with_call(root, path, self._pick(fitting), [old, *others]) if fitting else None

    def _branched(self, root: Node) -> Node | None:
        """With a subtree made one of two alternatives under a new, plain test.

        A branch needs a change of its own, since it seldom helps unless its test is simple.
        """
        path, old = self._place(root, whole=0.6)
        kind, depth = self.grammar.kind(old), self.max_depth - len(path)
        branches = [each for each in self.grammar.giving[kind] if _is_branch(each)]
        if not branches or math.isinf(self.grammar.least_call(signature := self._pick(branches), depth)):
            return None
        tests = [self._test(each, depth - 1) for each in signature.arguments if each != kind]
        return self._with_call(root, path, signature, [*tests, old, self._alternative(old, depth - 1)])

    def _rebranched(self, root: Node) -> Node | None:
        """With a new plain test, or a new plain alternative, in a branch. Its other parts are then often right."""
        branches = [(path, call) for path, call in _calls(root) if _is_branch(self.grammar.signatures[call[0]])]
        if not branches:
            return None
        path, branch = self._pick(branches)
        place, depth = self._pick(range(1, len(branch))), self.max_depth - len(path) - 1
        if (kind := self.grammar.kind(branch[place])) != self.grammar.kind(branch):
            return replaced(root, (*path, place), self._test(kind, depth))
        return replaced(root, (*path, place), self._plain(kind, depth, self._pick((0, 2, 2, 2))))

    def _test(self, kind: int, depth: int) -> Node:
        """A smallest tree, often with a threshold. One near an end of its range would seldom divide the cases."""
        test = self._plain(kind, depth, 2 * (self.rng.random() < 1 / 8), _THRESHOLD_SHARE)
        for path, old in self.grammar.tunable(test):
            constants = self.grammar.constants[old.kind]
            test = replaced(test, path, constants.nearest(constants.values.at(self.rng.beta(4, 4))))
        return test

    def _alternative(self, old: Node, depth: int) -> Node:
        """What may serve where this subtree does not: a part of it, nothing at all, or a plain tree."""
        kind = self.grammar.kind(old)
        parts = [node for place, node in subtrees(old) if place and self.grammar.kind(node) == kind]
        if parts and self.rng.random() < 0.2:
            return self._pick(parts)
        if (own := self.arithmetic[kind]) and self.rng.random() < 0.25:
            return own.constants.nearest(0)
        return self._plain(kind, depth, self._pick((0, 2)))

    def _plain(self, kind: int, depth: int, extra: int, constant_share: float = _CONSTANT_SHARE / 2) -> Node:
        """A smallest tree, or one with so many `extra` nodes. There are few such, so a search soon has met them all."""
        breeder = attrs.evolve(self, constant_share=constant_share)
        return breeder._grown(kind, self.grammar.least(kind, depth) + extra, depth)

    def _regrown(self, root: Node) -> Node | None:
        """With a new small tree, or a copy of another of its subtrees, in place of a subtree."""
        path, old = self._place(root)
        kind = self.grammar.kind(old)
        if self.rng.random() < 0.2:
            return replaced(root, path, self._pick([n for _, n in subtrees(root) if self.grammar.kind(n) == kind]))
        return replaced(root, path, self._small(kind, self.max_depth - len(path), extra=2))

    def _shrunk(self, root: Node) -> Node | None:
        """With a call replaced by one of its own subtrees, most often an argument."""
        if not (calls := _calls(root)):
            return None
        path, old = self._pick(calls)
        inner = old[1:] if self.rng.random() < 0.8 else [node for place, node in subtrees(old) if place]
        fitting = [node for node in inner if self.grammar.kind(node) == self.grammar.kind(old)]
        return replaced(root, path, self._pick(fitting)) if fitting else None

    def _with_term(self, root: Node) -> Node | None:
        """With a weighted term added, or now and then a subtree weighted: changes that can be as slight as need be."""
        path, old = self._place(root, whole=0.7)
        kind = self.grammar.kind(old)
        if (own := self.arithmetic[kind]) is None or not self.grammar.inputs_of[kind]:
            return None
        constants = own.constants
        if path and not isinstance(old, Constant) and self.rng.random() < 0.3:
            return replaced(root, path, (own.times, constants.changed(constants.nearest(1), self.rng), old))
        term: Node = self._pick(self.grammar.inputs_of[kind])
        if self.rng.random() < 0.25:
            term = self._grown(kind, 3, self.max_depth)
        if self.rng.random() < 0.6:
            term = (own.times, constants.nearest(constants.drawn(self.rng).value * 10 ** -self.rng.random()), term)
        return replaced(root, path, (self._pick([name for name in (own.plus, own.minus) if name]), old, term))

    def _with_call(
        self, root: Node, path: Path, signature: Signature, given: Sequence[Node], *, in_order: bool = False
    ) -> Node | None:
        """With a call at `path` that takes those of the `given` arguments that fit, and small new ones."""
        depth = self.max_depth - len(path)
        if math.isinf(self.grammar.least_call(signature, depth)):
            return None
        kinds = signature.arguments
        arguments: dict[int, Node] = {}
        for node in given:
            if free := [n for n, kind in enumerate(kinds) if n not in arguments and kind == self.grammar.kind(node)]:
                arguments[free[0] if in_order else self._pick(free)] = node
        call = [arguments[n] if n in arguments else self._small(kind, depth - 1) for n, kind in enumerate(kinds)]
        return replaced(root, path, (signature.name, *call))

    def _small(self, kind: int, depth: int, extra: int = 0) -> Node:
        depth = depth if math.isfinite(self.grammar.least(kind, depth)) else self.max_depth + len(self.grammar.types)
        return self._grown(kind, self.grammar.least(kind, depth) + self._pick(_SPARE_NODES) + extra, depth)

    def _grown(self, kind: int, size: float, depth: int, *, variable: bool = False) -> Node:
        """A tree of up to `size` nodes. A `variable` one is no constant, if that can be helped."""
        grammar = self.grammar
        fitting = [each for each in grammar.giving[kind] if grammar.least_call(each, depth) <= size]
        if calls := [each for each in fitting if each.arguments]:
            return self._grown_call(self._pick(calls), size, depth)
        leaves: list[Node] = [*grammar.inputs_of[kind], *((each.name,) for each in fitting)]
        if kind in grammar.constants and (not leaves or (not variable and self.rng.random() < self.constant_share)):
            return grammar.constants[kind].drawn(self.rng)
        return self._pick(leaves) if leaves else self._small(kind, depth)

    def _grown_call(self, signature: Signature, size: float, depth: int) -> Node:
        kinds = signature.arguments
        spare = int(size - self.grammar.least_call(signature, depth))
        shares = [0] * len(kinds)
        for nodes in [2] * (spare // 2) + [spare % 2]:  # Most calls add two nodes to a leaf.
            shares[self._pick(range(len(kinds)))] += nodes
        variable = self.rng.integers(len(kinds))  # A call on constants alone would only be another constant.
        arguments = (
            self._grown(kind, self.grammar.least(kind, depth - 1) + shares[n], depth - 1, variable=bool(n == variable))
            for n, kind in enumerate(kinds)
        )
        return (signature.name, *arguments)

    def _place(self, root: Node, whole: float = 0.0) -> tuple[Path, Node]:
        """A random subtree with its path; with the chance `whole`, the root."""
        return ((), root) if whole and self.rng.random() < whole else self._pick(list(subtrees(root)))

    def _pick(self, options: Sequence[T]) -> T:
        return pick(options, self.rng)


def _calls(root: Node) -> list[tuple[Path, tuple[Any, ...]]]:
    """Every call in the tree, with its path."""
    return [(path, node) for path, node in subtrees(root) if isinstance(node, tuple)]


def _is_branch(signature: Signature) -> bool:
    """Whether it takes two arguments of its own type, and one of another."""
    return 2 <= signature.arguments.count(signature.result) < len(signature.arguments)
