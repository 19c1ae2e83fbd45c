import itertools
import pickle
import runpy

import networkx as nx
import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Conjunctions, Interval, Options, Parameters, Real
from strategies import BreadthFirst, Conflict, DepthFirst, VersionSpace
from tests.support import ROOT

LEARNERS = [DepthFirst, BreadthFirst, VersionSpace]
WEATHER = {
    "Sky": ["Sunny", "Cloudy", "Rainy"],
    "AirTemp": ["Warm", "Cold"],
    "Humidity": ["Normal", "High"],
    "Wind": ["Strong", "Weak"],
    "Water": ["Warm", "Cool"],
    "Forecast": ["Same", "Change"],
}


def day(text):
    return dict(zip(WEATHER, text.split(), strict=True))


ENJOY_SPORT = [
    (day("Sunny Warm Normal Strong Warm Same"), True),
    (day("Sunny Warm High Strong Warm Same"), True),
    (day("Rainy Cold High Strong Warm Change"), False),
    (day("Sunny Warm High Strong Cool Change"), True),
]


def taught(learner, examples):
    for x, label in examples:
        learner.update(x, label)
    return learner


def bits(count):
    return Conjunctions({f"b{at}": [0, 1] for at in range(count)})


def row(values):
    return {f"b{at}": int(value) for at, value in enumerate(values)}


def test_enjoy_sport_step_by_step():
    learner, sizes = VersionSpace(Conjunctions(WEATHER)), []
    assert len(learner.hypotheses) == learner.space.size == 973
    for example in ENJOY_SPORT:
        learner.update(*example)
        sizes.append((len(learner.general), len(learner.hypotheses)))
    assert sizes == [(1, 64), (1, 32), (3, 28), (2, 6)]
    assert list(map(str, learner.specific)) == ["Sky = Sunny and AirTemp = Warm and Wind = Strong"]
    assert list(map(str, learner.general)) == ["Sky = Sunny", "AirTemp = Warm"]
    votes = {
        "Sunny Warm Normal Strong Cool Change": (6, True),
        "Rainy Cold Normal Weak Warm Same": (0, False),
        "Sunny Warm Normal Weak Warm Same": (3, None),
        "Sunny Cold Normal Strong Warm Same": (2, None),
    }
    assert {text: (6 * learner.vote(day(text)), learner.predict(day(text))) for text in votes} == votes
    assert learner.most_informative(map(day, votes)) == day("Sunny Warm Normal Weak Warm Same")
    assert learner.most_informative(x for x, _ in ENJOY_SPORT) is None


def test_enjoy_sport_with_the_negative_first():
    learner = VersionSpace(Conjunctions(WEATHER))
    assert [len(taught(learner, [ENJOY_SPORT[at]]).general) for at in (2, 0, 1, 3)] == [7, 4, 3, 2]


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_collapse_names_the_examples_that_conflict_and_changes_nothing(kind):
    learner = taught(kind(Conjunctions(WEATHER)), ENJOY_SPORT)
    before, spoiler = learner.hypotheses, (day("Sunny Warm Normal Strong Cool Same"), False)
    with pytest.raises(Conflict, match="example 5, False") as caught:
        learner.update(*spoiler)
    conflict = pickle.loads(pickle.dumps(caught.value))
    assert (conflict.positions, conflict.examples) == ([0, 3, 4], [ENJOY_SPORT[0], ENJOY_SPORT[3], spoiler])
    assert learner.hypotheses == before
    assert taught(learner, ENJOY_SPORT).hypotheses == before


def random_attribute(rng):
    """A declaration, its values, and every set of them that a condition can allow: worked out apart from the space."""
    values = list("abcd"[: rng.integers(2, 5)])
    singles, everything = [{value} for value in values], set(values) | {None}
    match rng.integers(3):
        case 0:
            return values, values, [*singles, everything]
        case 1:
            sets = [set(chosen) for size in range(1, len(values)) for chosen in itertools.combinations(values, size)]
            return Options(values), values, [*sets, everything]
    kinds = {"left": {"a", "b", "c"}, "right": {"b", "c", "d"}}
    graph = nx.DiGraph((kind, value) for kind, members in kinds.items() for value in sorted(members))
    return graph, list("abcd"), [*map(set, "abcd"), *kinds.values(), {*"abcd", None}]


@pytest.mark.parametrize("seed", range(25))
def test_the_boundaries_equal_brute_force_in_every_order(seed):
    rng = np.random.default_rng(seed)
    declarations, domains, allowed = zip(*(random_attribute(rng) for _ in range(2 + seed % 2)), strict=True)
    space = Conjunctions(dict(zip("xyz", declarations, strict=False)))
    points = list(itertools.product(*([*values, None] for values in domains)))
    instances = [dict(zip("xyz", point, strict=False)) for point in points]
    concepts = {frozenset(itertools.product(*sets)) for sets in itertools.product(*allowed)} | {frozenset()}
    known = [point for point in points if None not in point]
    chosen = [(points if seed % 3 else known)[at] for at in rng.choice(len(known), 4, replace=False)]
    labels = rng.random(4) < 0.5
    fitting = {c for c in concepts if all((point in c) == label for point, label in zip(chosen, labels, strict=True))}
    specific = {c for c in fitting if not any(other < c for other in fitting)}
    general = {c for c in fitting if not any(other > c for other in fitting)}
    examples = [(instances[points.index(point)], label) for point, label in zip(chosen, labels, strict=True)]
    extensions = {}

    def meaning(hypotheses):
        for h in set(hypotheses) - extensions.keys():
            extensions[h] = frozenset(p for p, x in zip(points, instances, strict=True) if space.covers(h, x))
        assert len(set(hypotheses)) == len(hypotheses)
        return {extensions[h] for h in hypotheses}

    for order, kind in itertools.product(itertools.permutations(examples), LEARNERS):
        if not fitting:
            with pytest.raises(Conflict):
                taught(kind(space), order)
            continue
        learner = taught(kind(space), order)
        if kind is VersionSpace:
            assert (meaning(learner.specific), meaning(learner.general)) == (specific, general)
            assert meaning(learner.hypotheses) == fitting
        else:
            assert (
                meaning(learner.hypotheses) == specific
                if kind is BreadthFirst
                else meaning(learner.hypotheses) <= fitting
            )


def test_numeric_boundaries_reach_from_the_positives_to_the_negatives():
    examples = [({"heat": 0}, False), ({"heat": 3}, True), ({"heat": 9.5}, False), ({"heat": 5}, True)]
    for order in itertools.permutations(examples):
        learner = taught(VersionSpace(Conjunctions({"heat": Interval(0, 10)})), order)
        assert list(map(str, learner.hypotheses)) == ["3 <= heat <= 5", "0 < heat < 9.5"]


def test_depth_first_backtracks():
    graph = nx.DiGraph([("flier", "bat"), ("flier", "owl"), ("flier", "bee"), ("hunter", "bat"), ("hunter", "owl")])
    graph.add_edge("hunter", "fox")
    learner = taught(DepthFirst(Conjunctions({"x": graph})), [({"x": "bat"}, True), ({"x": "owl"}, True)])
    assert list(map(str, learner.hypotheses)) == ["x under flier"]
    assert list(map(str, taught(learner, [({"x": "bee"}, False)]).hypotheses)) == ["x under hunter"]


def test_depth_first_has_no_recursion_limit():
    learner = taught(DepthFirst(Conjunctions({"n": Interval(0, 1)})), [({"n": n}, True) for n in range(5000)])
    assert list(map(str, learner.hypotheses)) == ["0 <= n <= 4999"]


def haussler(count):
    return [(row([1] * count), True), *((row(np.arange(count) // 2 != pair), False) for pair in range(count // 2))]


@pytest.mark.parametrize("count", [4, 6, 10])
def test_g_grows_as_haussler_showed(count):
    learner = taught(VersionSpace(bits(count)), haussler(count))
    assert (len(learner.general), len(learner.hypotheses)) == (2 ** (count // 2), 3 ** (count // 2))


def test_a_g_past_its_limit_is_refused_and_breadth_first_does_without():
    with pytest.raises(lk.LearnkitError, match=r"G, .* limit of 100 .* breadth-first"):
        taught(VersionSpace(bits(60), limit=100), haussler(60))
    assert len(taught(BreadthFirst(bits(60)), haussler(60)).hypotheses) == 1


@pytest.mark.parametrize("count", [9, 14])
def test_each_question_settles_one_attribute(count):
    """14 attributes make a version space too large to list, so a sample of it votes."""
    rng, first = np.random.default_rng(0), np.ones(count)
    pool = [row(rng.random(count) < 0.7) for _ in range(50)] + [row(first - one) for one in np.eye(count)]
    learner, asked = taught(VersionSpace(bits(count)), [(row(first), True)]), 0
    while (x := learner.most_informative(pool)) is not None and asked < 3:
        assert sum(x.values()) == count - 1
        learner.update(x, bool(x["b0"] and x["b5"]))
        asked += 1
    assert asked == 3


def noisy(count, share, seed=0):
    rng = np.random.default_rng(seed)
    rows = [row(rng.random(8) < 0.6) for _ in range(count)]
    return [(x, bool(x["b1"] and x["b4"] and not x["b6"]) != (rng.random() < share)) for x in rows]


@pytest.mark.parametrize("kind", LEARNERS)
def test_noise_is_set_aside(kind):
    examples = noisy(300, 0.08)
    learner = taught(kind(bits(8), noise=0.1), examples)
    assert list(map(str, learner.hypotheses)) == ["b1 = 1 and b4 = 1 and b6 = 0"]
    assert learner.set_aside == [one for one, clean in zip(examples, noisy(300, 0), strict=True) if one != clean]
    assert learner.error_bound() is None
    with pytest.raises(Conflict, match=r"more than noise=0\.01 allows"):
        kind(bits(8), noise=0.01).extend(examples)


@pytest.mark.parametrize("name", ["depth-first", "breadth-first", "version-space"])
def test_through_the_gate_with_the_bound_that_the_examples_support(name):
    result = lk.learn(lk.Problem.from_examples(bits(8), noisy(400, 0)), name)
    assert (result.accepted, str(result.best)) == (True, "b1 = 1 and b4 = 1 and b6 = 0")
    assert result.notes["concept"]["error_bound"] == pytest.approx((np.log(3**8 + 1) + np.log(20)) / 200)


def test_misuse_is_explained():
    with pytest.raises(lk.LearnkitError, match="neither True nor False"):
        DepthFirst(bits(2)).update(row([0, 1]), "no")
    with pytest.raises(lk.LearnkitError, match="needs its space"):
        VersionSpace().update(row([0, 1]), True)
    with pytest.raises(lk.LearnkitError, match="covers, more_general"):
        lk.learn(lk.Problem(Parameters({"a": Real(0, 1)}), {"a": 0.5}, {"all": range(20)}, max), "version-space")


def test_the_plug_in_space_of_the_guide_under_four_strategies():
    problem = runpy.run_path(str(ROOT / "examples" / "custom_space.py"))["problem"]
    for name in ("depth-first", "breadth-first", "version-space", "population"):
        result = lk.learn(problem, name, budget=5000)
        assert result.accepted, name
        assert result.best == "TATAG" or (name == "population" and result.best in "TATAG")


@pytest.mark.parametrize("name", ["version-space", "production-rules"])
def test_examples_that_are_no_pairs_are_named(name):
    attributes = {"sky": ["sun", "rain"]}
    space = (
        lk.spaces.Conjunctions(attributes) if name == "version-space" else lk.spaces.Rules(attributes, [False, True])
    )
    with pytest.raises(lk.LearnkitError, match=r"pair \(x, label\); got 1"):
        lk.strategy(name, space=space).extend([1, 2])
