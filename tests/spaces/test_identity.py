"""What a journal or a saved file knows a space, a strategy and an option by."""

import functools
import json
import math

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Choice, Formula, Parameters, Real
from learnkit.spaces.identity import identity_of


def test_an_identity_is_plain_data_without_class_names():
    assert identity_of(Parameters({"x": Real(0, 1), "kind": Choice(["a", (1, 2)])}, forbidden=["x > 0.9"])) == {
        "kind": "parameters",
        "dimensions": {
            "x": {"kind": "real", "low": 0.0, "high": 1.0, "log": False, "digits": None},
            "kind": {"kind": "choice", "options": ["a", [1, 2]], "ordered": False},
        },
        "conditions": {},
        "forbidden": ["x > 0.9"],
    }


def test_a_users_class_counts_by_its_public_attributes():
    class Own:
        def __init__(self, size, cache):
            self.size, self.inner, self._cache = size, Formula(["x"]), cache

    class Extended(Parameters):
        def __init__(self, size, cache):
            super().__init__({"x": Real(0, 1)})
            self.size, self._cache = size, cache

    for kind in (Own, Extended):
        assert identity_of(kind(1, [])) == identity_of(kind(1, [5])) != identity_of(kind(2, []))
        json.dumps(identity_of(kind(1, [])))


@attrs.frozen
class Kernel:
    width: int


def times(factor):
    return lambda x: factor * x


OPTIONS = {
    "functions": [math.sin, math.cos],
    "one name": [math.sin, np.sin],
    "lambdas": [lambda x: x + 1, lambda x: x - 1],
    "closures": [times(2), times(3)],
    "partials": [functools.partial(pow, 2), functools.partial(pow, 3)],
    "objects": [Kernel(1), Kernel(2)],
    "classes": [int, float],
    "infinities": [math.inf, -math.inf],
}


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_a_saved_option_is_found_in_a_reordered_list(tmp_path, options):
    first, second = options
    lk.save(tmp_path / "h.json", Parameters({"f": Choice([first, second])}), {"f": first})
    assert lk.load(tmp_path / "h.json", Parameters({"f": Choice([second, "new", first])}))["f"] is first


@pytest.mark.parametrize("name", [name for name in OPTIONS if name != "one name"])
def test_a_saved_option_that_is_gone_is_refused(tmp_path, name):
    first, second = OPTIONS[name]
    lk.save(tmp_path / "h.json", Parameters({"f": Choice([first, second])}), {"f": first})
    with pytest.raises(lk.LearnkitError, match="expected one of"):
        lk.load(tmp_path / "h.json", Parameters({"f": Choice([second])}))


def test_an_option_that_an_older_file_holds_by_its_place_is_found_by_its_description(tmp_path):
    old = {"format": "learnkit hypothesis", "version": 1, "description": "f=sin", "hypothesis": {"f": {"option": 0}}}
    (tmp_path / "h.json").write_text(json.dumps(old))
    for options in ([math.sin, math.cos], [math.cos, math.sin]):
        assert lk.load(tmp_path / "h.json", Parameters({"f": Choice(options)})) == {"f": math.sin}
    with pytest.raises(lk.LearnkitError, match="not in the space"):
        lk.load(tmp_path / "h.json", Parameters({"f": Choice([math.cos, math.tan])}))
