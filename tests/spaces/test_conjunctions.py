import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import learnkit as lk
from learnkit.spaces import Conjunction, Conjunctions, Interval, Options

SHAPES = nx.DiGraph(
    [
        ("shape", "polygon"),
        ("shape", "regular"),
        ("polygon", "square"),
        ("polygon", "triangle"),
        ("polygon", "kite"),
        ("regular", "square"),
        ("regular", "triangle"),
        ("regular", "circle"),
    ]
)
SPACE = Conjunctions({"sky": ["sun", "rain"], "colour": Options("rgb"), "size": Interval(0, 10), "shape": SHAPES})
X = {"sky": "sun", "colour": "r", "size": 2, "shape": "square"}
[ONE] = SPACE.generalize(*SPACE.most_specific(), X)


@pytest.mark.parametrize("seed", range(2))
def test_it_keeps_the_laws_of_every_capability(seed):
    examples = [
        X,
        X | {"sky": None},
        X | {"size": math.nan, "shape": "circle"},
        X | {"colour": None, "shape": "polygon"},
    ]
    checked = lk.check_space(SPACE, examples if seed else None, seed=seed)
    assert checked == ["sampling", "generality order", "covering", "parts", "storage"]


def test_the_named_operators():
    assert str(ONE) == "sky = sun and colour = r and size = 2 and shape = square"
    assert str(SPACE.turn_constant_into_variable(ONE, "sky")) == "colour = r and size = 2 and shape = square"
    assert str(SPACE.drop_condition(ONE, "shape")) == "sky = sun and colour = r and size = 2"
    assert "colour in {g, r}" in str(SPACE.add_option(ONE, "colour", "g"))
    assert "2 <= size <= 7.5" in str(SPACE.widen_interval(ONE, "size", 7.5))
    assert [str(h.conditions[-1]) for h in SPACE.climb_taxonomy(ONE, "shape")] == [
        "shape under polygon",
        "shape under regular",
    ]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SPACE.add_option(ONE, "sky", "rain"), "declared as Options"),
        (lambda: SPACE.drop_condition(Conjunction(), "sky"), "no condition on 'sky'"),
        (lambda: SPACE.turn_constant_into_variable(SPACE.add_option(ONE, "colour", "g"), "colour"), "no single"),
        (lambda: SPACE.generalize(ONE, X | {"sky": "snu"}), "'snu' for 'sky'"),
        (lambda: SPACE.covers(ONE, X | {"size": "big"}), "'big' for 'size'"),
        (lambda: SPACE.covers(ONE, ("sun", "r")), "expected a mapping"),
        (lambda: SPACE.decode({"all": [{"attribute": "wind", "one_of": ["weak"]}]}), "not a conjunction on"),
        (lambda: Conjunctions({"sky": "sun"}), "Give a list"),
        (lambda: Conjunctions({"sky": [1, "1"]}), "print alike"),
        (lambda: Conjunctions({"shape": nx.DiGraph([(1, 2), (2, 1)])}), "without cycles"),
        (lambda: Conjunctions({"cell": [[0, 1], [1, 1]]}), "'cell': Each value must be hashable"),
        (lambda: Options(3), "Give a list"),
        (lambda: Interval(3, 1), "lower first"),
    ],
)
def test_misuse_is_explained(attempt, message):
    with pytest.raises(lk.LearnkitError, match=message):
        attempt()


def test_a_missing_or_unknown_value_meets_no_condition():
    for name, value in itertools.product(X, (None, math.nan, np.float32("nan"), pd.NA)):
        assert not SPACE.covers(ONE, X | {name: value})
        assert SPACE.generalize(ONE, X | {name: value}) == [SPACE.drop_condition(ONE, name)]
    assert not SPACE.covers(ONE, X | {"sky": "snow"})
    assert SPACE.widen_interval(ONE, "size", math.nan) == SPACE.drop_condition(ONE, "size")


def test_rows_and_columns_of_a_data_frame_serve():
    assert SPACE.generalize(*SPACE.most_specific(), pd.Series(X)) == [ONE]
    assert Options(pd.Series(["a", None, "b"], dtype="string")).values == ("a", "b")


def test_size_counts_the_hypotheses():
    space = Conjunctions({"sky": ["sun", "rain"], "colour": Options("rgb"), "shape": SHAPES})
    found = set(space.most_specific())
    while wider := {new for old in found for new in space.generalizations(old)} - found:
        found |= wider
    assert len(found) == space.size == 1 + 3 * 7 * 7


def test_values_that_json_lacks_come_back(tmp_path):
    space = Conjunctions({"cell": Options([(0, 0), (0, 1), (1, 1)]), "lit": [True, False]})
    [hypothesis] = space.generalize(*space.most_specific(), {"cell": (0, 1), "lit": False})
    lk.save(tmp_path / "h.json", space, hypothesis)
    assert lk.load(tmp_path / "h.json", space) == hypothesis
