import itertools
import pickle

import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Classifiers

SPACE = Classifiers(["a", "b", "c", "d"], ["stay", "go", "turn"])
INPUTS = list(itertools.product([0, 1], repeat=4))


def by_text(lines, bits):
    for line in lines:
        pattern, action = line.split(" -> ")
        if all(symbol in ("#", str(bit)) for symbol, bit in zip(pattern, bits, strict=True)):
            return action
    return "stay"


def test_it_keeps_the_laws_of_a_space():
    assert lk.check_space(SPACE) == ["sampling", "parts", "storage"]


def test_the_first_matching_pattern_acts_and_hidden_rules_do_not_matter():
    rng = np.random.default_rng(0)
    for _ in range(50):
        lines = [f"{''.join(rng.choice(list('01##'), 4))} -> {rng.choice(SPACE.actions)}" for _ in range(6)]
        policy = SPACE.decode(lines)
        assert [policy(bits) for bits in INPUTS] == [by_text(lines, bits) for bits in INPUTS]


def test_cut_points_make_bits_and_print_as_intervals():
    space = Classifiers({"angle": [1, -1, 0], "spin": [0]}, ["left", "right"])
    policy = space.decode(["110# -> right", "###0 -> right"])
    assert space.describe(policy).splitlines() == [
        "if angle > 0 and angle <= 1 then right",
        "if spin <= 0 then right",
        "otherwise left",
    ]
    assert policy((0.5, 1)) == policy(np.array([0.5, 1])) == policy({"spin": 1, "angle": 0.5}) == "right"
    assert policy([1.5, 1]) == "left"


def test_close_cut_points_stay_apart_in_words():
    space = Classifiers({"price": [1000000.25, 1000000.5]})
    assert space.parts(space.decode(["#1 -> 1", "1# -> 1"])) == [
        "if price > 1000000.5 then 1",
        "if price > 1000000.25 then 1",
    ]


def test_neighbours_are_inherited_together_more_often_than_distant_rules():
    space, rng = Classifiers(4), np.random.default_rng(0)
    donor = space.decode([f"{number:04b} -> 1" for number in range(8)])
    children = [set(space.crossover(space.decode([]), donor, rng).rules) for _ in range(500)]
    near, far = (sum({donor.rules[1], donor.rules[other]} <= child for child in children) for other in (2, 6))
    assert near > 2 * far > 0


def test_lists_stay_within_their_limit():
    space, rng = Classifiers(12, max_rules=5), np.random.default_rng(0)
    policy = space.sample(rng)
    for _ in range(300):
        policy = space.mutate(space.crossover(policy, space.sample(rng), rng), rng)
        assert len(policy.rules) <= 5


def test_dropped_parts_fall_to_the_baseline():
    policy, baseline = SPACE.decode(["1### -> go", "#1## -> turn"]), SPACE.decode(["#### -> go"])
    assert SPACE.encode(SPACE.keep(policy, {"if b then turn"}, None)) == ["#1## -> turn"]
    assert SPACE.keep(policy, set(), baseline) == baseline


def test_a_list_survives_saving_and_pickling(tmp_path):
    policy = SPACE.decode(["1#0# -> turn"])
    lk.save(tmp_path / "rules.json", SPACE, policy)
    assert lk.load(tmp_path / "rules.json", SPACE) == policy == pickle.loads(pickle.dumps(policy))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: SPACE.decode(["1### -> go", "1# -> go"]), "Rule 2"),
        (lambda: SPACE.decode(["1### -> jump"]), "stay, go, turn"),
        (lambda: SPACE.decode("1### -> go"), "list of rules"),
        (lambda: SPACE.read((1, 0)), "2 values"),
        (lambda: SPACE.read({"a": 1}), "lacks b, c, d"),
        (lambda: SPACE.read((1, 0, np.nan, 0)), "finite number"),
        (lambda: SPACE.read([1, 0, "1", None]), "finite number"),
        (lambda: Classifiers({"a", "b"}), "a set has no order"),
        (lambda: Classifiers(0), "at least 1"),
        (lambda: Classifiers(3, [1, "1"]), "print differently"),
        (lambda: Classifiers({"angle": []}), "cut points"),
    ],
)
def test_mistakes_are_named(attempt, words):
    with pytest.raises(lk.LearnkitError, match=words):
        attempt()
