"""The parts of a tree, and what is left of it without some of them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from learnkit.spaces.nodes import Path, replaced, size, subtrees
from learnkit.spaces.trees.grammar import Grammar, Node
from learnkit.spaces.trees.text import node_text


def named_parts(root: Node) -> dict[str, Path]:
    """The innermost calls, and the leaves that stand beside a call, by their text. A repeated text is numbered."""
    seen: Counter[str] = Counter()
    parts = {}
    for path, node in _innermost(root, ()):
        seen[text := node_text(node)] += 1
        parts[text if seen[text] == 1 else f"{text} #{seen[text]}"] = path
    return parts


def without(grammar: Grammar, node: Node, dropped: Collection[Path], path: Path = ()) -> Node | None:
    """What is left of a tree without the subtrees at these paths, if anything.

    A call that loses an argument gives way to another argument of its own type, as `add(a, b)` does to `a`. If it
    takes no such arguments, the smallest tree of the right type fills the gap.
    """
    if path in dropped:
        return None
    if not isinstance(node, tuple):
        return node
    left = [without(grammar, child, dropped, (*path, place)) for place, child in enumerate(node[1:], 1)]
    if None not in left:
        return (node[0], *left)
    signature = grammar.signatures[node[0]]
    pairs = list(zip(left, signature.arguments, strict=True))
    if signature.result in signature.arguments or all(child is None for child in left):
        return next((child for child, kind in pairs if child is not None and kind == signature.result), None)
    return (node[0], *(grammar.smallest[kind] if child is None else child for child, kind in pairs))


def shortenings(grammar: Grammar, root: Node) -> Iterator[Node]:
    """The trees in which one call has given way to one of its subtrees, or else to the smallest of its type."""
    for path, node in subtrees(root):
        kind = grammar.kind(node)
        others: Sequence[Node | None] = list(_nearest(grammar, node, kind))
        for other in others or [grammar.smallest[kind]]:
            if size(other) < size(node):
                yield replaced(root, path, other)


def _innermost(node: Node, path: Path) -> Iterator[tuple[Path, Node]]:
    children = node[1:] if isinstance(node, tuple) else ()
    if not children or (path and all(size(child) == 1 for child in children)):
        yield path, node
        return
    for place, child in enumerate(children, 1):
        yield from _innermost(child, (*path, place))


def _nearest(grammar: Grammar, node: Node, kind: int) -> Iterator[Node]:
    """The highest subtrees of this type below a node."""
    if not isinstance(node, tuple):
        return
    for child in node[1:]:
        if grammar.kind(child) == kind:
            yield child
        else:
            yield from _nearest(grammar, child, kind)
