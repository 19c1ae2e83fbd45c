"""The space of typed expression trees."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from learnkit.checks import check_count
from learnkit.errors import LearnkitError, blaming
from learnkit.spaces import nodes
from learnkit.spaces.parameters import Choice, Integer, Real
from learnkit.spaces.trees.arithmetic import find_arithmetic, tidied
from learnkit.spaces.trees.breeding import TreeBreeder
from learnkit.spaces.trees.grammar import ROOT, Grammar, Node, by_name
from learnkit.spaces.trees.parts import named_parts, shortenings, without
from learnkit.spaces.trees.source import c_source, python_source
from learnkit.spaces.trees.text import MAX_DEPTH, MAX_SIZE, laid_out, node_text, parse
from learnkit.spaces.trees.tree import Tree

_TRIES = 50
_LINE_WIDTH = 100
_SOURCES = {"python": python_source, "c": c_source}


class Trees:
    """Nested calls of your own functions, such as `pick(less(load, 0.5), load, 1)`, in which every type fits.

    A hypothesis is a `Tree`, which is called on the inputs. `parse` makes one from text.

    Args:
        functions: a list of functions, each with annotations for its parameters and result; or a mapping from the
            names to call them by. A type matches only itself, so `NewType`s can be the symbols of a grammar.
        inputs: the type of each of the tree's arguments, by name.
        returns: the type of the tree's value.
        constants: for a type, the constants that a tree may hold: a `Real` or `Integer` range, whose numbers are
            tuned, or a `Choice` or a list.
        max_size: the most calls, inputs and constants in a tree that a search builds.
        max_depth: how deeply it may nest calls.
    """

    def __init__(
        self,
        functions: Sequence[Callable[..., Any]] | Mapping[str, Callable[..., Any]],
        inputs: Mapping[str, Any] | None = None,
        returns: Any = float,
        constants: Mapping[Any, Any] | None = None,
        *,
        max_size: int = 40,
        max_depth: int = 17,
    ) -> None:
        check_count("max_size", max_size, most=MAX_SIZE)
        check_count("max_depth", max_depth, least=0, most=MAX_DEPTH)
        self.functions, self.inputs, self.returns = by_name(functions), _inputs(inputs), returns
        self.constants, self.max_size, self.max_depth = _constants(constants), max_size, max_depth
        self._grammar = Grammar(self.functions, self.inputs, returns, self.constants, max_depth)
        self._arithmetic = find_arithmetic(self._grammar, self.functions)
        if self._grammar.least(ROOT, max_depth) > max_size:
            raise LearnkitError(
                f"No tree fits max_size={max_size} and max_depth={max_depth}. Raise them: the smallest tree is "
                f"{node_text(self._grammar.smallest[ROOT]):.200}."
            )

    def __repr__(self) -> str:
        return f"Trees([{', '.join(self.functions)}], inputs=[{', '.join(self.inputs)}])"

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a tree of this space, with its size, depth and constants in the limits."""
        return (
            isinstance(hypothesis, Tree)
            and hypothesis.inputs == tuple(self.inputs)
            and self._fits(hypothesis.root)
            and self._grammar.allows(hypothesis.root, ROOT)
        )

    # Text and storage

    def parse(self, text: str) -> Tree:
        """Read the tree in `text`, and check its types. It may exceed the limits that bind a search."""
        if not isinstance(text, str):
            raise LearnkitError(f"A tree is read from text, such as 'f(x, 1)'; got {text!r:.80}.")
        return self._tree(parse(text, self._grammar))

    def syntax(self) -> str:
        """How a tree is written, in words for a proposer's prompt."""
        grammar = self._grammar
        lines = [f"Nested calls that give {grammar.name(ROOT)}, with at most {self.max_size} nodes and no operators."]
        for name, (_, arguments, result) in grammar.signatures.items():
            about = (self.functions[name].__doc__ or "").strip().partition("\n")[0]
            lines.append(
                f"  {name}({', '.join(map(grammar.name, arguments))}) -> {grammar.name(result)}  {about}".rstrip()
            )
        lines += [f"  the input {node_text(name)}: {grammar.name(kind)}" for name, kind in grammar.inputs.items()]
        for kind, each in grammar.constants.items():
            values = (
                ", ".join(each.options)
                if isinstance(each.values, Choice)
                else f"{each.values.low} to {each.values.high}"
            )
            lines.append(f"  constants of {grammar.name(kind)}: {values}")
        return "\n".join(lines)

    def describe(self, hypothesis: Tree) -> str:
        """Return the `hypothesis` as text, broken into lines if it is long."""
        return laid_out(_root(hypothesis), _LINE_WIDTH)

    def encode(self, hypothesis: Tree) -> str:
        """Return the text of the `hypothesis`, as journals and saved files hold it. No function's code is stored."""
        return node_text(_root(hypothesis))

    def decode(self, data: Any) -> Tree:
        """Return the tree that `encode` turned into `data`."""
        return self.parse(data)

    def export(self, hypothesis: Tree, language: str, name: str) -> str:
        """For `learnkit.export`: the `hypothesis` in a `language`, as a function `name` with those that it calls.

        It takes the inputs in order.
        """
        return _SOURCES[language](hypothesis, self._grammar, name, self.describe(hypothesis))

    def check_export(self, language: str, name: str) -> None:
        """Refuse if some tree could not be exported in a `language` as `name`, so that a search fails early."""
        _SOURCES[language](self._tree(self._grammar.smallest[ROOT]), self._grammar, name, "", whole_space=True)

    # Searching

    def sample(self, rng: np.random.Generator) -> Tree:
        """Return a tree drawn with `rng`, most often a small one."""
        return self._tree(self._breeder(rng).sample(self.max_size))

    def mutate(self, hypothesis: Tree, rng: np.random.Generator) -> Tree:
        """Return the `hypothesis` with one change, drawn with `rng`.

        A constant, leaf or function is changed, or a subtree is added, replaced or cut out.
        """
        return self._bred(lambda: self._breeder(rng).mutate(hypothesis.root), hypothesis)

    def crossover(self, a: Tree, b: Tree, rng: np.random.Generator) -> Tree:
        """Return `a` with a subtree of `b`, drawn with `rng`."""
        return self._bred(lambda: self._breeder(rng).crossover(a.root, b.root), a)

    def coordinates(self, hypothesis: Tree) -> np.ndarray:
        """Return the `hypothesis`'s constants from `Real` or `Integer` ranges, left to right. A range is one unit."""
        ranges = self._grammar.constants
        return np.array([ranges[each.kind].coordinate(each) for _, each in self._grammar.tunable(hypothesis.root)])

    def moved(self, hypothesis: Tree, coordinates: np.ndarray) -> Tree:
        """Return the `hypothesis` with the constants that lie nearest to these `coordinates`."""
        root, ranges = hypothesis.root, self._grammar.constants
        for (path, old), coordinate in zip(self._grammar.tunable(root), map(float, coordinates), strict=True):
            if coordinate != ranges[old.kind].coordinate(old) and not math.isnan(coordinate):
                root = nodes.replaced(root, path, ranges[old.kind].at(coordinate))
        return self._tree(root)

    def length(self, hypothesis: Tree) -> int:
        """Return the number of nodes in the `hypothesis`."""
        return hypothesis.size

    def shorter(self, hypothesis: Tree) -> list[Tree]:
        """Return each tree that one cut makes of the `hypothesis`.

        One call gives way to one of its subtrees, or a sum loses a weight by rescaling.
        """
        whole = self._arithmetic[ROOT]
        cuts = [*shortenings(self._grammar, hypothesis.root), *(whole.rescalings(hypothesis.root) if whole else ())]
        roots = sorted(dict.fromkeys(map(self._tidied, cuts)), key=nodes.size)
        return [self._tree(root) for root in roots if nodes.size(root) < hypothesis.size and self._fits(root)]

    # Parts

    def parts(self, hypothesis: Tree) -> list[str]:
        """Return the texts of the `hypothesis`'s innermost calls, and of the leaves that stand beside a call."""
        return list(named_parts(hypothesis.root))

    def keep(self, hypothesis: Tree, parts: Collection[str], baseline: Tree | None) -> Tree:
        """Return the `hypothesis` with only these `parts` and the `baseline`'s. With none kept, it is the baseline.

        A call that loses an argument gives way to another of its own type, as `add(a, b)` does to `a`.
        """
        if baseline is not None and not parts:
            return baseline
        shared = {node_text(node) for _, node in nodes.subtrees(baseline.root)} if baseline is not None else set()
        dropped = {path for name, path in named_parts(hypothesis.root).items() if name not in {*parts, *shared}}
        left = without(self._grammar, hypothesis.root, dropped)
        return self._tree(self._grammar.smallest[ROOT] if left is None else left)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "trees",
            "functions": self.functions,
            "inputs": self.inputs,
            "returns": self.returns,
            "constants": self.constants,
            "max_size": self.max_size,
            "max_depth": self.max_depth,
        }

    def _tree(self, root: Any) -> Tree:
        return Tree(tuple(self.inputs), root, self.functions)

    def _tidied(self, root: Node) -> Node:
        return tidied(root, self._grammar, self._arithmetic)

    def _fits(self, root: Node) -> bool:
        return nodes.size(root) <= self.max_size and nodes.depth(root) <= self.max_depth

    def _breeder(self, rng: np.random.Generator) -> TreeBreeder:
        return TreeBreeder(self._grammar, self._arithmetic, self.max_depth, rng)

    def _bred(self, breed: Callable[[], Node | None], otherwise: Tree) -> Tree:
        """The first child that is new and within the limits."""
        for _ in range(_TRIES):
            if (root := breed()) is not None and (root := self._tidied(root)) != otherwise.root and self._fits(root):
                return self._tree(root)
        return otherwise


def _root(hypothesis: Any) -> Node:
    if not isinstance(hypothesis, Tree):
        raise LearnkitError(f"{hypothesis!r:.80} is not a tree of this space. Make one with space.parse(text).")
    return hypothesis.root


def _inputs(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None) or not all(isinstance(name, str) and name for name in given or ()):
        raise LearnkitError(f'inputs maps each name to its type, as in {{"load": float}}; got {given!r:.80}.')
    return dict(given or {})


def _constants(given: Any) -> dict[Any, Real | Integer | Choice]:
    if not isinstance(given, Mapping | None):
        raise LearnkitError(f"constants maps types to their values, as in {{float: Real(-2, 2)}}; got {given!r:.80}.")
    with blaming("The constants of a type are a Real, an Integer, a Choice or a list"):
        return {
            annotation: values if isinstance(values, Real | Integer | Choice) else Choice(values)
            for annotation, values in (given or {}).items()
        }
