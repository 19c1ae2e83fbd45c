import math

import numpy as np
import pandas as pd
import pytest

import learnkit as lk
from learnkit.problem.features import FeatureTable, check_features
from learnkit.selection.conditions import contains
from learnkit.spaces.conjunctions.conditions import NoneOf, OneOf, Within, all_hold
from tests.problems import bowl

ROWS = [
    {"size": None, "kind": "a", "dense": True, "unknown": None},
    {"size": np.int64(3), "kind": math.nan, "dense": np.False_, "unknown": pd.NA},
    {"kind": np.str_("b"), "size": 7.5, "dense": 1, "unknown": math.nan},
]


def test_kinds_follow_from_the_values_that_are_known():
    table = FeatureTable.of(ROWS)
    assert table.kinds == {"size": "number", "kind": "text", "dense": "number", "unknown": None}
    assert table.columns["kind"].tolist() == ["a", None, "b"]
    assert table.take(np.array([False, True, True])).columns["size"].tolist() == [3, 7.5]
    assert check_features(pd.Series(ROWS[1]), {"size": "number", "kind": "text"}) == {"size": 3, "kind": None}


@pytest.mark.parametrize(
    "conditions",
    [
        [],
        [Within("size", high=3)],
        [OneOf("size", [None])],
        [NoneOf("kind", ["a"]), Within("dense", high=0)],
        [OneOf("kind", ["b", None])],
    ],
)
def test_a_table_meets_conditions_as_its_rows_do(conditions):
    assert contains(conditions, FeatureTable.of(ROWS)).tolist() == [all_hold(conditions, row) for row in ROWS]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"a": 1, "b": 2}, {"a": 1}], "lacks the feature 'b'"),
        ([{"a": 1}, {"a": 1, "b": 2}], "lacks the feature 'b'"),
        ([{"a": 1}, {"a": None}, {"a": "2"}], "'a' is '2', but in other cases it is a number"),
        ([{"a": "x"}, {"a": 2}], "in other cases it is a text"),
        ([{"a": np.ones(2)}], "a number, a text or None"),
        ([{"a": 10**400}], "too large"),
        ([{0: 1}], "not a text"),
        ([[1, 2]], "must be a mapping"),
    ],
)
def test_bad_features_are_named(rows, message):
    with pytest.raises(lk.LearnkitError, match=message):
        FeatureTable.of(rows)


def test_a_failing_function_is_reported_with_its_case():
    with pytest.raises(lk.LearnkitError, match="features failed on the case 0: ZeroDivisionError"):
        FeatureTable.of_cases(bowl(features=lambda case: {"inverse": 1 / case}), [1, 0])
