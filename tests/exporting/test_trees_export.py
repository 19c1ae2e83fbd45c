import collections
import functools
import itertools
import linecache
import math
import random
import runpy
import xml.sax.saxutils
from ctypes import c_bool, c_double, c_longlong
from math import tanh as squash
from typing import NewType

import numpy as np
import pytest

import learnkit as lk
from learnkit.cli.userfile import load
from learnkit.exporting import check_export, export
from learnkit.spaces import Integer, Real
from learnkit.spaces.trees import Trees
from tests.exported import compile_c, run_python, typed

TINY = 1e-9
WORDS = {"a": "ant", "b": "bee"}
Word, Letter, Share = NewType("Word", str), NewType("Letter", str), NewType("Share", float)


def _safe(b):
    return b if abs(b) > TINY else 1


def div(a: float, b: float) -> float:
    """Protected division."""
    return a / _safe(b)


def blend(share: Share, double: float, sqrt: float) -> float:
    total: float = share * double
    total += (1 - share) * sqrt
    if total > 3 or not total > -3:
        return math.copysign(3, total)
    elif 0 < total <= 1 and double:
        total = math.sqrt(total)
    return min(total, 2.5, max(double, -math.pi))


def squashed(a: float, unused: bool) -> Share:
    return Share((squash(a) + 1) / 2)


@functools.cache
def power(a: float, n: int) -> float:
    return -(np.clip(a, -2, 2) ** n) + (a > 0) / (1 + (n > 1))


def less(a: float, b: float) -> bool:
    return a < b


def pick(test: bool, yes: float, no: float) -> float:
    return float(np.where(test, yes, no))


def spell(letter: Letter) -> Word:
    return Word("".join(WORDS.get(each, each) for each in letter))


def wrap(a: float) -> float:
    return a % 1


def test_random_trees_agree_in_python_and_c(tmp_path):
    inputs = {"div": float, "*/ np??/": float, "if": bool, "count": int}
    functions = [div, blend, squashed, power, less, pick]
    space, rng = Trees(functions, inputs, float, {float: Real(-2, 2), int: Integer(0, 3)}), np.random.default_rng(0)
    trees = list(itertools.accumulate(range(90), lambda one, _: space.mutate(one, rng), initial=space.sample(rng)))
    trees = [
        *trees[::30],
        space.parse("pick(less(div, 1), power(div, count), blend(squashed(div, `if`), div(2, div), 1))"),
    ]
    assert all(any(function.__name__ + "(" in str(tree) for tree in trees) for function in functions)
    library = compile_c("".join(export(space, tree, "c", f"f{n}") for n, tree in enumerate(trees)), tmp_path)
    for n, tree in enumerate(trees):
        in_python = run_python(export(space, tree, "python")).rule
        in_c = typed(library[f"f{n}"], c_double, c_double, c_double, c_bool, c_longlong)
        for row in itertools.product([0.0, -1.5, 0.7], [0.0, 2.0, -9.0], [True, False], [0, 3]):
            assert in_python(*row) == tree(*row) == pytest.approx(in_c(*row), rel=1e-9), (tree, row)


def test_a_grammar_goes_to_python_with_its_texts_as_data():
    letters = ["a", '"""\nraise SystemExit #', "é"]
    space = Trees({"say": spell}, returns=Word, constants={Letter: letters})
    trees = {space.sample(np.random.default_rng(seed)) for seed in range(20)}
    assert {run_python(export(space, tree)).rule() for tree in trees} == set(map(spell, letters))
    with pytest.raises(lk.LearnkitError, match="not Word"):
        check_export(space, "c")


def test_a_function_that_was_made_by_another_carries_its_values():
    def scaler(factor):
        def scale(a: float) -> float:
            return factor * a

        return scale

    space = Trees({"twice": scaler(2), "thrice": scaler(3)}, {"x": float})
    assert run_python(export(space, space.parse("thrice(x)"))).rule(5) == 15
    assert run_python(export(space, space.parse("twice(thrice(x))"))).rule(5) == 30


def test_says_what_stands_in_the_way():
    generator = np.random.default_rng()

    def noisy(a: float) -> float:
        return a + generator.normal()

    unwritten = {}
    exec("def typed_in(a: float) -> float: return a", unwritten)
    for function, language, message in [
        (wrap, "c", "because of `a % 1`"),
        (noisy, "python", "noisy cannot be exported: generator: "),
        (unwritten["typed_in"], "python", "Define it in a file"),
    ]:
        with pytest.raises(lk.LearnkitError, match=message):
            check_export(Trees([function], {"x": float}), language)


def plus(a: float, b: float) -> float:
    return a + b


def capped(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return min(function(*arguments), 4.0)

    return wrapper


@capped
def times(a: float, b: float) -> float:
    return a * b


def test_wrappers_and_defaults_keep_their_values(tmp_path):
    functions = {"plus": capped(plus), "times": times}
    for k in (2.0, 3.0):

        def scale(a: float, *, k=k) -> float:
            return k * a

        functions[f"by{k:.0f}"] = scale
    space = Trees(functions, {"x": float})
    tree = space.parse("plus(by2(x), times(x, by3(x)))")
    in_python = run_python(export(space, tree)).rule
    assert [in_python(x) for x in (0.5, -1.5, 9.0)] == [1.75, 1.0, 4.0]
    with pytest.raises(lk.LearnkitError, match="cannot be exported to C"):
        export(space, tree, "c")
    in_c = compile_c(export(space, space.parse("by2(x)"), "c"), tmp_path).rule
    assert typed(in_c, c_double, c_double)(5) == 10


PROBLEM = """
def plus(a: float, b: float) -> float:
    return a + b
def times(a: float, b: float) -> float:
    return a * b
"""


def test_an_edited_file_never_gives_another_function(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(PROBLEM)
    spaces = [Trees([times], {"x": float}) for times in (runpy.run_path(str(path))["times"], load(str(path), "times"))]
    imported, given_to_a_command = ((space, space.parse("times(x, x)")) for space in spaces)
    path.write_text("# one\n# two\n" + PROBLEM.replace("a * b", "a / b"))
    assert run_python(export(*given_to_a_command)).rule(3) == 9
    linecache.clearcache()
    with pytest.raises(lk.LearnkitError, match="no longer holds the code that was run"):
        export(*imported)
    path.write_text("# one\n# two\n\n" + PROBLEM)
    assert run_python(export(*imported)).rule(3) == 9


def escaped(text: str) -> str:
    return xml.sax.saxutils.escape(text)


def test_a_submodule_is_imported():
    space = Trees([escaped], {"x": str}, str)
    assert "import xml.sax.saxutils" in export(space, space.parse("escaped(x)"))


class State:
    def half(self, state: "State") -> float:
        return 0.5


def test_what_a_copy_would_change_is_refused_even_if_it_cannot_be_called():
    limits, counts = collections.namedtuple("Limits", "low high")(0, 1), collections.defaultdict(int)

    def low(state: State) -> float:
        return limits.low

    def counted(state: State) -> float:
        return counts[state]

    def stateful(state: State) -> float:
        nonlocal counts
        counts = None
        return 0.0

    for function, message in [(low, "Limits"), (counted, "defaultdict"), (State().half, "method"), (stateful, "keeps")]:
        with pytest.raises(lk.LearnkitError, match=message):
            check_export(Trees([function], {"state": State}), "python")


def test_an_export_that_differs_when_it_is_run_is_refused(monkeypatch):
    def scaled(a: float) -> float:
        return math.tau * a

    monkeypatch.setattr(math, "tau", 6.0)
    with pytest.raises(lk.LearnkitError, match=r"scaled\(1.0\) gives 6.28.*original gives 6.0"):
        check_export(Trees([scaled], {"x": float}), "python")


def test_random_and_endless_functions_do_not_stop_the_check():
    def noisy(a: float) -> float:
        return a + random.random()

    def halvings(a: float) -> float:
        count = 0
        while a != 1:
            a, count = a / 2, count + 1
        return count

    space = Trees([noisy, halvings], {"x": float})
    assert 3 <= run_python(export(space, space.parse("noisy(halvings(x))"))).rule(8) < 4


def extremes(a: float, b: float) -> float:
    return np.maximum(a, b) if a != 2 else np.minimum(a, b)


def builtin_extremes(a: float, b: float) -> float:
    return max(a, b, 1) if a != 2 else min(b, a)


def clipped(a: float, b: float) -> float:
    return np.clip(a, -1, b)


def test_nan_goes_through_c_as_through_python(tmp_path):
    space = Trees([extremes, builtin_extremes, clipped], {"x": float, "y": float})
    for name, function in space.functions.items():
        in_c = compile_c(export(space, space.parse(f"{name}(x, y)"), "c"), tmp_path).rule
        for row in itertools.product([math.nan, 2.0, -5.0, math.inf], repeat=2):
            np.testing.assert_equal(typed(in_c, c_double, c_double, c_double)(*row), function(*row))


def test_integers_that_c_would_round_are_refused():
    def product(a: int, b: int) -> int:
        return a * b

    def whole(a: float) -> int:
        return int(a)

    def raised(a: int, b: int) -> int:
        return a**b

    space = Trees([product, whole, raised], {"n": int, "x": float}, int, {int: Integer(0, 3)})
    assert "rule_Product(3.0, 3.0)" in export(space, space.parse("product(3, 3)"), "c")
    for text in ["product(n, n)", "product(whole(x), 3)", "raised(n, n)", "product(9007199254740993, 1)"]:
        with pytest.raises(lk.LearnkitError, match="xport to Python"):
            export(space, space.parse(text), "c")
