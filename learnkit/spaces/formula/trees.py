"""Expression trees as nested tuples: cheap to hash, compare and pickle."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

Tree = str | float | tuple[Any, ...]
"""A feature's name, a number, or an operator followed by its arguments."""

Term = tuple[float, Tree]
"""A weight and what it multiplies. A constant term multiplies `ONE`."""

Path = tuple[int, ...]

ONE = 1.0


def subtrees(tree: Tree, path: Path = ()) -> Iterator[tuple[Path, Tree]]:
    yield path, tree
    if isinstance(tree, tuple):
        for place in range(1, len(tree)):
            yield from subtrees(tree[place], (*path, place))


def replaced(tree: Tree, path: Path, new: Tree) -> Tree:
    if not path or not isinstance(tree, tuple):
        return new
    place = path[0]
    return (*tree[:place], replaced(tree[place], path[1:], new), *tree[place + 1 :])


@functools.lru_cache(maxsize=4096)
def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if isinstance(tree, tuple) else 1


def depth(tree: Tree) -> int:
    return 1 + max(map(depth, tree[1:])) if isinstance(tree, tuple) else 0


@functools.lru_cache(maxsize=4096)
def constants(tree: Tree) -> tuple[tuple[Path, float], ...]:
    """The numbers inside a term that may be tuned: not the exponents, nor the 1 of `1/x`, which the weight scales."""
    if not isinstance(tree, tuple):
        return ()
    found: list[tuple[Path, float]] = []
    for place, child in enumerate(tree[1:], 1):
        if not isinstance(child, float):
            found += [((place, *path), value) for path, value in constants(child)]
        elif (tree[0], place) != ("^", 2) and (tree[0], place, child) != ("/", 1, ONE):
            found.append(((place,), child))
    return tuple(found)


@functools.lru_cache(maxsize=4096)
def order(tree: Tree) -> tuple[int, str]:
    """A sort key: simple trees first and numbers last. It ignores the numbers' values, so tuning keeps the order."""
    if isinstance(tree, tuple):
        return size(tree), f"{','.join(order(child)[1] for child in tree[1:])};{tree[0]}"
    return (1, tree) if isinstance(tree, str) else (sys.maxsize, "#")
