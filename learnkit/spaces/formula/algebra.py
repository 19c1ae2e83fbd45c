"""Simplification: constants are folded, like terms are added up, and like factors multiplied out or cancelled.

Products of sums are left alone, since expanding them seldom makes a formula shorter.
"""

import functools
from collections.abc import Iterable

from learnkit.spaces.formula.arithmetic import apply, bounded
from learnkit.spaces.formula.terms import ONE, Term, Tree, order

_Product = tuple[tuple[Tree, int], ...]
"""Factors with their exponents, in a fixed order."""

_Sum = dict[_Product, float]
"""The weight of each product; none is zero."""

_MAX_EXPONENT = 64
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def simplified(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The same sum in its normal form, which simplifying again leaves as it is."""
    return _terms(_added((weight, _normal(tree)) for weight, tree in terms))


def weighted(weight: float, tree: Tree) -> Tree:
    """A term as one tree."""
    if weight == 1:
        return tree
    if tree == ONE:
        return weight
    if isinstance(tree, tuple) and tree[:2] == ("/", ONE):
        return ("/", weight, tree[2])
    return ("*", weight, tree)


def _normal(tree: Tree) -> _Sum:
    if isinstance(tree, str):
        return _factor(tree)
    if not isinstance(tree, tuple):
        return _constant(tree)
    operator, arguments = tree[0], [_normal(child) for child in tree[1:]]
    first, last = arguments[0], arguments[-1]
    if operator == "if":
        return _branched(*arguments)
    if _is_constant(first) and _is_constant(last):
        return _constant(apply(operator, *(argument.get((), 0.0) for argument in arguments)))
    if operator in ("+", "-"):
        return _added([(1.0, first), (1.0 if operator == "+" else -1.0, last)])
    if operator in ("*", "/"):
        return _multiplied(operator, first, last)
    if operator == "^" and _is_constant(last) and (power := _raised(first, last.get((), 0.0))) is not None:
        return power
    children = [_tree(argument) for argument in arguments]
    if operator in ("min", "max"):
        if children[0] == children[1]:
            return first
        children.sort(key=_rank)
    elif operator in _MIRRORED:
        if children[0] == children[1]:
            return _constant(apply(operator, 0.0, 0.0))
        if _rank(children[1]) < _rank(children[0]):
            operator, children = _MIRRORED[operator], children[::-1]
    return _factor((operator, *children))


def _branched(test: _Sum, yes: _Sum, no: _Sum) -> _Sum:
    if _is_constant(test):
        return yes if test else no
    return yes if yes == no else _factor(("if", _tree(test), _tree(yes), _tree(no)))


def _factor(tree: Tree) -> _Sum:
    return {((tree, 1),): 1.0}


def _constant(value: float) -> _Sum:
    return {(): bounded(value)} if value else {}


def _is_constant(value: _Sum) -> bool:
    return not any(value)


def _added(sums: Iterable[tuple[float, _Sum]]) -> _Sum:
    total: _Sum = {}
    for scale, value in sums:
        for product, weight in _expanded(value).items():
            total[product] = bounded(total.get(product, 0.0) + scale * weight)
    return {product: weight for product, weight in total.items() if weight}


def _expanded(value: _Sum) -> _Sum:
    """`2*(x + y)` multiplied out. This waits until the product is complete, so that `2*(x + y)/z` keeps its form."""
    match list(value.items()):
        case [(((("+", _, _) as total, 1),), weight)]:
            return _added([(weight, _normal(total))])
    return value


def _multiplied(operator: str, left: _Sum, right: _Sum) -> _Sum:
    (a, factors), (b, others) = _as_product(left), _as_product(right)
    exponents = dict(factors)
    for factor, exponent in others:
        exponents[factor] = exponents.get(factor, 0) + (exponent if operator == "*" else -exponent)
    return _from_product(apply(operator, a, b), exponents)


def _raised(base: _Sum, power: float) -> _Sum | None:
    weight, factors = _as_product(base)
    if not power.is_integer() or any(abs(exponent * power) > _MAX_EXPONENT for _, exponent in factors):
        return None
    return _from_product(apply("^", weight, power), {factor: n * int(power) for factor, n in factors})


def _as_product(value: _Sum) -> tuple[float, _Product]:
    if len(value) > 1:
        return 1.0, ((_tree(value), 1),)
    return next(((weight, product) for product, weight in value.items()), (0.0, ()))


def _from_product(weight: float, exponents: dict[Tree, int]) -> _Sum:
    product = tuple(sorted(((factor, n) for factor, n in exponents.items() if n), key=lambda pair: _rank(pair[0])))
    return {product: weight} if weight else {}


def _terms(value: _Sum) -> tuple[Term, ...]:
    terms = [(weight, _quotient(product)) for product, weight in _expanded(value).items()]
    return tuple(sorted(terms, key=lambda term: _rank(term[1])))


def _tree(value: _Sum) -> Tree:
    return _chain("+", [weighted(*term) for term in _terms(value)]) if value else 0.0


def _quotient(product: _Product) -> Tree:
    above = [_power(factor, n) for factor, n in product if n > 0]
    below = [_power(factor, -n) for factor, n in product if n < 0]
    numerator = _chain("*", above) if above else ONE
    return ("/", numerator, _chain("*", below)) if below else numerator


def _power(factor: Tree, exponent: int) -> Tree:
    return factor if exponent == 1 else ("^", factor, float(exponent))


def _chain(operator: str, trees: list[Tree]) -> Tree:
    return functools.reduce(lambda left, right: (operator, left, right), trees)


def _rank(tree: Tree) -> tuple[tuple[int, str], str]:
    return order(tree), repr(tree)
