import itertools
import json
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnkit as lk
from learnkit.spaces import Boxed, Choice, Integer, Parameters, Real
from learnkit.spaces.parameters.expressions import UNKNOWN, Expression

RANGES = {"heat": Real(1e-5, 1 / 3, log=True), "moves": Integer(1, 50), "kind": Choice(["swap", "insert", "flip"])}
PLAIN = Parameters(RANGES)
SHAPED = Parameters(
    RANGES | {"depth": Integer(1, 1000, log=True), "size": Choice([2, 4, 8], ordered=True)},
    conditions={"heat": "depth > 3", "depth": {"kind": ["swap", "flip"]}},
    forbidden=["moves * size > 200", {"kind": "flip", "size": 2}],
)
ODD = Parameters(
    {
        "option": Choice([None, (1, 2), [3], math.sqrt, 2.5, True]),
        "fixed": Real(1 / 3, 1 / 3),
        "rounded": Real(0, 0.99, digits=1),
        "huge": Integer(-(2**70), 2**70),
    }
)


def obeys_shaped(h):
    deep = h["kind"] in ("swap", "flip")
    return (
        ("depth" in h) == deep
        and ("heat" in h) == (deep and h["depth"] > 3)
        and 1e-5 <= h.get("heat", 0.1) <= 1 / 3
        and h["moves"] * h["size"] <= 200
        and (h["kind"], h["size"]) != ("flip", 2)
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("space", [PLAIN, SHAPED, ODD])
def test_the_laws_of_a_space_hold(space):
    assert isinstance(space, Boxed)
    lk.check_space(space)


@pytest.mark.parametrize("space", [PLAIN, SHAPED, ODD])
def test_hypotheses_survive_json_pickle_and_coordinates(space, rng):
    copy = pickle.loads(pickle.dumps(space))
    for h in (space.sample(rng) for _ in range(100)):
        assert copy.decode(json.loads(json.dumps(space.encode(h)))) == h
        assert hash(pickle.loads(pickle.dumps(h))) == hash(h)
        assert space is ODD or space.moved(h, space.coordinates(h)) == h


def test_a_hypothesis_is_a_read_only_dict(rng):
    h = PLAIN.sample(rng)
    assert h == dict(h)
    assert [type(value) for value in h.values()] == [float, int, str]
    for change in (lambda: h.update(heat=1), lambda: h.__setitem__("heat", 1), lambda: h.pop("heat"), h.clear):
        with pytest.raises(TypeError, match="read-only"):
            change()


def test_every_operator_keeps_to_conditions_and_forbidden_combinations(rng):
    h = SHAPED.sample(rng)
    for _ in range(300):
        other = SHAPED.sample(rng)
        made = [
            SHAPED.mutate(dict(h), rng),
            SHAPED.crossover(h, other, rng),
            SHAPED.moved(h, rng.normal(0.5, 1, 5)),
            SHAPED.keep(h, [name for name in h if rng.random() < 0.5], other),
            SHAPED.keep(h, [], None),
        ]
        assert all(obeys_shaped(each) and SHAPED.contains(each) for each in [other, *made])
        assert (SHAPED.keep(h, SHAPED.parts(h), other), SHAPED.keep(h, [], other)) == (h, other)
        h = made[0]


@given(st.floats(1e-300, 1e300), st.floats(1e-300, 1e300), st.booleans(), st.floats())
def test_values_lie_within_any_bounds_at_any_coordinate(a, b, log, position):
    low, high = sorted([a, b])
    space = Parameters({"x": Real(low, high, log), "n": Integer(math.ceil(low), math.ceil(high), log)})
    h = space.moved({}, np.array([position, position]))
    assert low <= h["x"] <= high
    assert math.ceil(low) <= h["n"] <= math.ceil(high)


def test_samples_are_even_on_their_scale(rng):
    space = Parameters({"x": Real(1e-4, 1, log=True), "n": Integer(1, 4)})
    samples = [space.sample(rng) for _ in range(4000)]
    for counts in (Counter(math.floor(math.log10(h["x"])) for h in samples), Counter(h["n"] for h in samples)):
        assert len(counts) == 4
        assert all(900 < count < 1100 for count in counts.values())


def test_mutation_always_changes_something_and_reaches_every_point(rng):
    space = Parameters({"n": Integer(1, 3), "c": Choice(["a", "b", "c", "d"]), "fixed": Choice([0])})
    h, seen = space.sample(rng), set()
    for _ in range(300):
        h, before = space.mutate(h, rng), h
        assert h != before
        seen.add(h)
    assert len(seen) == 12


def test_categories_and_coordinates():
    assert SHAPED.categories == [0, 0, 3, 0, 0]
    point = PLAIN.coordinates({"heat": math.sqrt(1e-5 / 3), "moves": 1, "kind": "flip"})
    assert point == pytest.approx([0.5, 0.01, 2.5 / 3])


def test_equal_dicts_encode_alike_and_inactive_values_do_not_count():
    h = {"moves": 3, "kind": "insert", "size": 4}
    typed = {"size": 4.0, "moves": np.int64(3), "kind": "insert", "heat": 0.1, "depth": 7}
    assert SHAPED.contains(typed)
    assert json.dumps(SHAPED.encode(typed)) == json.dumps(SHAPED.encode(h))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"moves": 51}, "moves is 51"),
        ({"moves": 1.5}, "outside"),
        ({"kind": "swap"}, "no value for depth"),
        ({"moves": 50, "size": 8}, "forbidden"),
        ({"extra": 1}, "not a parameter"),
        ({"moves": "3"}, "outside"),
    ],
)
def test_what_lies_outside_is_explained_and_can_be_bred_from(change, reason, rng):
    outsider = {"moves": 3, "kind": "insert", "size": 4} | change
    assert reason in SHAPED.objection(outsider)
    assert SHAPED.contains(SHAPED.mutate(outsider, rng))


@pytest.mark.parametrize("data", [[1], {"heat": 0.1}, {"heat": "x", "moves": 1, "kind": "swap"}, {"other": 1}])
def test_data_from_another_space_is_refused(data):
    with pytest.raises(lk.LearnkitError, match="stored"):
        PLAIN.decode(data)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Real(2, 1), "Swap"),
        (lambda: Real(0, 1, log=True), "above zero"),
        (lambda: Real(0, math.inf), "finite"),
        (lambda: Integer(0.5, 3), "not whole"),
        (lambda: Integer(10, 100, 10), "log must be True or False"),
        (lambda: Real(0, 1, digits=0.01), "digits must be a whole number"),
        (lambda: Choice("abc"), "list of options"),
        (lambda: Choice([1, 1.0]), "twice"),
        (lambda: Parameters({"x": (0, 1)}), "Use Real"),
        (lambda: Parameters(RANGES, conditions={"heat": "knid == 'swap'"}), 'Did you mean "kind"'),
        (lambda: Parameters(RANGES, conditions={"heat": "kind == 'swop'"}), "its options are"),
        (lambda: Parameters(RANGES, conditions={"heat": "moves > 1", "moves": "heat > 0"}), "circle"),
        (lambda: Parameters(RANGES, conditions={"heat": "'swop' == kind"}), "its options are"),
        (lambda: Parameters(RANGES, conditions={"heat": "kind > 'insert'"}), "List the values"),
        (lambda: Parameters({"level": Choice(["2", "10"])}, forbidden="1 < level < 5"), "List the values"),
        (lambda: Parameters(RANGES, conditions=["heat"]), "must map names to tests"),
        (lambda: Parameters(RANGES, forbidden=lambda h: True), "as text"),
        (lambda: Parameters(RANGES, forbidden="__import__('os')"), "not allowed"),
        (lambda: Parameters(RANGES, forbidden="-" * 5000 + "moves"), "Cannot read"),
        (lambda: Parameters(RANGES, forbidden="moves > 0").sample(np.random.default_rng(0)), "nothing"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(lk.LearnkitError, match=message):
        make()


@pytest.mark.parametrize("test", ["moves < 4 and\n kind == 'flip'", {"moves": range(1, 4), "kind": ("flip",)}])
def test_a_test_may_span_lines_or_list_its_values_in_any_sequence(test):
    space = Parameters(RANGES, forbidden=test)
    allowed = [space.contains({"heat": 0.1, "moves": moves, "kind": "flip"}) for moves in (1, 3, 4)]
    assert allowed == [False, False, True]


def test_a_narrow_allowed_region_is_still_sampled(rng):
    names = "abcdefgh"
    space = Parameters(dict.fromkeys(names, Real(0, 1)), forbidden=" + ".join(names) + " > 1")
    assert all(sum(space.sample(rng).values()) <= 1 for _ in range(5))


@pytest.mark.parametrize("text", ["a < b <= 2", "not a or b % 2 == 0 and a in [1, 2]", "max(a, b) ** 2 - a // 2 > 3"])
def test_expressions_agree_with_python(text):
    for a, b in itertools.product(range(4), repeat=2):
        assert Expression(text).holds({"a": a, "b": b}) == bool(eval(text))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("off != 1", UNKNOWN),
        ("not off == 1", UNKNOWN),
        ("off == 1 or `a.b` == 1", True),
        ("off == 1 and `a.b` == 2", False),
        ("not (off in [1])", True),
        ("active(off)", False),
        ("1 / (`a.b` - 1) > 0", UNKNOWN),
        ("9 ** 9 ** 9 ** 9 > 0", UNKNOWN),
    ],
)
def test_logic_has_three_values(text, answer):
    assert Expression(text)({"a.b": 1}) is answer
