"""What a tree may be made of: functions, inputs and constants, by type.

Types are numbered, with 0 for the tree's own, and such a number is called a kind.
"""

import inspect
import logging
import math
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from learnkit.errors import LearnkitError
from learnkit.spaces.nodes import Path
from learnkit.spaces.trees.constants import Constant, Constants

Node = str | Constant | tuple[Any, ...]
"""An input's name, a constant, or a function's name followed by its arguments."""

ROOT = 0


class Signature(NamedTuple):
    """A function's name, and the kinds of its arguments and result."""

    name: str
    arguments: tuple[int, ...]
    result: int


class Grammar:
    """Reads the functions' annotations, and works out how small a tree of each type can be."""

    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]],
        inputs: Mapping[str, Any],
        returns: Any,
        constants: Mapping[Any, Any],
        max_depth: int,
    ) -> None:
        self.types = [returns]
        self.inputs = {name: self._number(annotation) for name, annotation in inputs.items()}
        self.constants = {(kind := self._number(key)): Constants(kind, values) for key, values in constants.items()}
        self.signatures = {name: self._signature(name, function) for name, function in functions.items()}
        kinds = range(len(self.types))
        self.inputs_of = [[name for name, its in self.inputs.items() if its == kind] for kind in kinds]
        self.giving = [[each for each in self.signatures.values() if each.result == kind] for kind in kinds]

        leaves: list[list[Node]] = [[*self.inputs_of[kind], *self._plain_constant(kind)] for kind in kinds]
        self.smallest: list[Node | None] = [next(iter(each), None) for each in leaves]
        self._least = [[1 if each else math.inf for each in leaves]]
        for depth in range(max(max_depth, len(self.types)) + 1):
            self._deepen(depth)
        self._check()

    def name(self, kind: int) -> str:
        """A type as messages write it."""
        annotation = self.types[kind]
        return str(annotation if typing.get_origin(annotation) else getattr(annotation, "__name__", annotation))

    def kind(self, node: Node) -> int:
        """The type of a node's value."""
        if isinstance(node, tuple):
            return self.signatures[node[0]].result
        return self.inputs[node] if isinstance(node, str) else node.kind

    def least(self, kind: int, depth: int) -> float:
        """The fewest nodes in a tree of this type and at most this depth; infinite if there is none."""
        return self._least[min(depth + 1, len(self._least) - 1)][kind] if depth >= 0 else math.inf

    def least_call(self, signature: Signature, depth: int) -> float:
        """The same, for a tree with this function at its root."""
        return 1 + sum(self.least(kind, depth - 1) for kind in signature.arguments)

    def allows(self, node: Any, kind: int) -> bool:
        """Whether it is a well-typed tree of this type, with its constants in range."""
        if isinstance(node, Constant):
            return node.kind == kind and kind in self.constants and node.value in self.constants[kind].values
        if not isinstance(node, tuple):
            return self.inputs.get(node) == kind
        signature = self.signatures.get(node[0])
        if signature is None or signature.result != kind or len(signature.arguments) != len(node) - 1:
            return False
        return all(map(self.allows, node[1:], signature.arguments))

    def tunable(self, node: Node, path: Path = ()) -> Iterator[tuple[Path, Constant]]:
        """The constants that are numbers on an axis, from left to right."""
        if isinstance(node, tuple):
            for place, child in enumerate(node[1:], 1):
                yield from self.tunable(child, (*path, place))
        elif isinstance(node, Constant) and self.constants[node.kind].tunable:
            yield path, node

    def _number(self, annotation: Any) -> int:
        if annotation not in self.types:
            self.types.append(annotation)
        return self.types.index(annotation)

    def _signature(self, name: str, function: Callable[..., Any]) -> Signature:
        known = {each.__name__: each for each in self.types if hasattr(each, "__name__")}  # These may be local names.
        try:
            signature = inspect.signature(function, eval_str=True, locals=known)
        except (NameError, TypeError, ValueError) as error:
            raise LearnkitError(f"The annotations of {name} cannot be read ({error}). {_example(name)}") from error
        arguments = []
        for each in signature.parameters.values():
            positional = each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
            if positional and each.annotation is not each.empty:
                arguments.append(self._number(each.annotation))
            elif positional:
                raise LearnkitError(f"The parameter {each.name} of {name} has no annotation. {_example(name)}")
            elif each.default is each.empty and each.kind is not each.VAR_KEYWORD:
                raise LearnkitError(
                    f"A tree passes a fixed number of arguments by position, so {name} cannot take {each}."
                )
        if signature.return_annotation is signature.empty:
            raise LearnkitError(f"The result of {name} has no annotation. {_example(name)}")
        return Signature(name, tuple(arguments), self._number(signature.return_annotation))

    def _plain_constant(self, kind: int) -> list[Constant]:
        if (constants := self.constants.get(kind)) is None:
            return []
        return [constants.nearest(next(iter(constants.options.values()), 0))]

    def _deepen(self, depth: int) -> None:
        """Add the least sizes at one more depth. The first row, before depth 0, is that of inputs and constants."""
        sizes = list(self._least[-1])
        found = list(self.smallest)
        for each in self.signatures.values():
            if (size := self.least_call(each, depth)) < sizes[each.result]:
                sizes[each.result] = size
                found[each.result] = (each.name, *(self.smallest[kind] for kind in each.arguments))
        self._least.append(sizes)
        self.smallest = found

    def _check(self) -> None:
        needed = {ROOT: "The tree must give"}
        pending = [ROOT]
        for kind in pending:
            for each in self.giving[kind]:
                new = [argument for argument in dict.fromkeys(each.arguments) if argument not in needed]
                needed |= dict.fromkeys(new, f"The function {each.name} takes")
                pending += new
        # The cause lies deepest, and most plainly in a type that no function gives.
        lacking = sorted(
            (kind for kind in reversed(needed) if self.smallest[kind] is None), key=lambda k: bool(self.giving[k])
        )
        if lacking:
            kind = lacking[0]
            raise LearnkitError(
                f"{needed[kind]} {self.name(kind)}, but no finite tree gives that type, and a type matches only "
                "itself. Add an input or constants of that type, or a function that makes one from other types."
            )
        if idle := [each.name for each in self.signatures.values() if each.result not in needed]:
            logging.getLogger("learnkit").warning(
                "No tree can use %s: nothing takes the type it gives.", ", ".join(idle)
            )


def by_name(
    functions: Sequence[Callable[..., Any]] | Mapping[str, Callable[..., Any]],
) -> dict[str, Callable[..., Any]]:
    """The functions, by the names that a tree's text calls them."""
    if not isinstance(functions, Sequence | Mapping) or isinstance(functions, str):
        raise LearnkitError(f"Trees takes a list of functions, or a mapping from their names; got {functions!r:.80}.")
    pairs = (
        functions.items() if isinstance(functions, Mapping) else [(getattr(f, "__name__", ""), f) for f in functions]
    )
    named: dict[str, Callable[..., Any]] = {}
    for name, function in pairs:
        if not callable(function) or not isinstance(name, str) or not name.isidentifier():
            raise LearnkitError(f"{function!r:.80} is not a function with a name. {_example('it')}")
        if named.setdefault(name, function) is not function:
            raise LearnkitError(f"Two functions are called {name}. Rename one, or give a mapping from names.")
    return named


def _example(name: str) -> str:
    return (
        f"Define {name} with the type of each parameter and of the result, as in: def less(a: float, b: float) -> bool"
    )
