import itertools

import numpy as np
import pytest

import learnkit as lk
from learnkit.spaces import Conjunctions, Interval, Rules
from strategies import ProductionRules

SPACE = Rules(
    {"colour": list("rgbyk"), "shape": list("ost"), "odd": [0, 1], "size": Interval(0, 100), "age": Interval(0, 1)},
    ["keep", "sell", "scrap"],
)
TRUTH = SPACE.parse("if size > 80 then scrap\nif colour in {g, r} and shape = o then sell\nelse keep")


def sample(count, truth=TRUTH, noise=0.0, seed=0):
    rng, source = np.random.default_rng(seed), Conjunctions(SPACE.attributes)
    rows = [source.sample_example(rng) for _ in range(count)]
    rows = [x | {"size": 10 * int(x["size"] / 10) + 5} for x in rows]
    return [(x, SPACE.labels[rng.integers(3)] if rng.random() < noise else truth.predict(x)) for x in rows]


def learned(examples, space=SPACE, **settings):
    learner = ProductionRules(space, **settings)
    learner.extend(examples)
    return learner.hypotheses[0]


def errors(rules, examples):
    return sum(rules.predict(x) != label for x, label in examples)


@pytest.mark.parametrize("noise", [0, 0.25])
def test_it_finds_several_disjuncts_and_ignores_noise(noise):
    assert learned(sample(1000, noise=noise)) == TRUTH


def test_random_labels_get_no_rules():
    assert learned(sample(500, noise=1)).n_conditions == 0


def test_names_are_not_memorized():
    rng = np.random.default_rng(0)
    examples = [({"name": at}, bool(rng.integers(2))) for at in range(400)]
    assert learned(examples, Rules({"name": range(400)}, [True, False])).n_conditions == 0


@pytest.mark.parametrize(
    "written",
    [
        "if size > 50 then scrap\nif colour in {g, r} and shape = o then sell\nelse keep",  # a wrong threshold
        "if size > 80 then scrap\nif colour in {b, r} and shape = o then sell\nelse keep",  # wrong values
        "if size > 80 and odd = 1 then scrap\nif colour in {g, r} and shape = o then sell\nelse keep",  # a variable
        "if size > 80 then sell\nif colour in {g, r} and shape = o then sell\nelse keep",  # a wrong action
        "if colour in {g, r} and shape = o then sell\nelse keep",  # a missing rule above
        "if odd = 1 then scrap\nelse sell",  # nothing right
    ],
)
def test_written_rules_are_repaired(written):
    rules = learned(sample(600), rules=written)
    assert (errors(rules, sample(500, seed=1)), rules.n_conditions) == (0, 3)


def test_a_written_rule_that_no_example_contradicts_is_kept():
    rules = learned(sample(600), rules="if size > 999 and odd = 1 then sell\nif size > 80 then scrap\nelse keep")
    assert str(rules).splitlines()[0] == "if odd = 1 and size > 999 then sell"
    assert errors(rules, sample(500, seed=1)) == 0


def test_written_rules_are_the_incumbent_at_the_gate():
    better = lk.learn(
        lk.Problem.from_examples(SPACE, sample(800), "if size > 80 then scrap\nelse keep"), "production-rules"
    )
    assert (better.accepted, better.best) == (True, TRUTH)
    assert 0 < better.notes["concept"]["error_bound"] < 0.5
    kept = lk.learn(lk.Problem.from_examples(SPACE, sample(800, noise=0.1), str(TRUTH)), "production-rules")
    assert (kept.accepted, kept.best) == (False, TRUTH)


def test_it_learns_one_example_at_a_time():
    learner, mistakes = ProductionRules(SPACE), []
    for x, label in sample(400):
        mistakes.append(learner.predict(x) != label)
        learner.update(x, label)
    assert sum(mistakes[:200]) > 0 == sum(mistakes[200:])
    assert learner.hypotheses[0].n_conditions == 3


def test_advice_picks_among_rules_that_the_examples_cannot_tell_apart():
    space = Rules({"colour": ["red", "green"], "ripe": [True, False]}, ["eat", "wait"])
    examples = [({"colour": "red", "ripe": True}, "eat")] * 3 + [({"colour": "green", "ripe": False}, "wait")] * 4
    for relevant in ("colour", "ripe"):
        by_teacher = learned(examples, space, teacher=lambda x, label, relevant=relevant: [relevant])
        learner = ProductionRules(space)
        for x, label in examples:
            learner.update(x, label, advice=[relevant])
        for rules in (by_teacher, *learner.hypotheses):
            assert [c.attribute for rule in rules.rules for c in rule.conditions] == [relevant]
            assert errors(rules, examples) == 0


def test_a_teacher_leads_to_a_parity_that_no_gain_reveals():
    rng, names = np.random.default_rng(0), [f"b{at}" for at in range(30)]
    space = Rules(dict.fromkeys(names, (0, 1)), [0, 1])
    rows = [dict(zip(names, rng.integers(2, size=30).tolist(), strict=True)) for _ in range(600)]
    examples = [(x, sum(x[name] for name in names[:4]) % 2) for x in rows]
    assert errors(learned(examples[:300], space, teacher=lambda x, label: names[:4]), examples[300:]) == 0


def test_attributes_that_tell_nothing_alone_are_found():
    rng, names = np.random.default_rng(0), [f"n{at}" for at in range(15)]
    rows = [dict(zip(names, rng.normal(size=15).tolist(), strict=True)) for _ in range(1200)]
    examples = [(x, (x["n3"] > 0) != (x["n11"] > 0)) for x in rows]
    rules = learned(examples[:600], Rules(dict.fromkeys(names, Interval(-3, 3)), [True, False]))
    assert errors(rules, examples[600:]) < 15


def test_without_simplicity_every_label_is_trusted():
    examples = [(dict(zip("abcd", bits, strict=True)), sum(bits) % 2) for bits in itertools.product((0, 1), repeat=4)]
    assert errors(learned(examples, Rules(dict.fromkeys("abcd", (0, 1)), [0, 1]), simplicity=0), examples) == 0


def test_that_a_value_is_missing_can_be_the_reason():
    examples = [(x | {"age": None}, "scrap") if at % 4 else (x, "keep") for at, (x, _) in enumerate(sample(80))]
    assert str(learned(examples)) == "if age is known then keep\nelse scrap"


def test_thresholds_are_exact_on_many_distinct_values():
    examples = [({"age": at / 5000}, "sell" if at >= 1237 else "keep") for at in range(5000)]
    assert errors(learned(examples), examples) == 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ProductionRules(Conjunctions({"a": [0, 1]})).update({"a": 0}, True), "needs a learnkit.spaces.Rules"),
        (lambda: ProductionRules(SPACE).update({"odd": 0}, "burn"), "not among the labels"),
        (lambda: ProductionRules(SPACE).update({"Odd": 0}, "keep"), "must map some of"),
        (lambda: ProductionRules(SPACE).update({"odd": 0}, "keep", advice=["even"]), "'even', which is no attribute"),
        (lambda: ProductionRules(simplicity=-1), "at least 0"),
    ],
)
def test_misuse_is_explained(attempt, message):
    with pytest.raises(lk.LearnkitError, match=message):
        attempt()


@pytest.mark.parametrize("x", [{"size": "big"}, {"size": -np.inf}, {"colour": "mauve"}, {"colour": ["r", "g"]}])
def test_a_faulty_example_is_refused_and_does_no_harm(x):
    learner = ProductionRules(SPACE)
    with pytest.raises(lk.LearnkitError, match=repr(*x)):
        learner.update(x, "sell")
    learner.extend(sample(1000))
    assert learner.hypotheses == [TRUTH]


def test_every_condition_excludes_some_example():
    rng, space = np.random.default_rng(0), Rules(dict.fromkeys("abc", Interval(0, 1)), [False, True])
    for _ in range(20):
        rows = [dict(zip("abc", rng.random(3).tolist(), strict=True)) for _ in range(40)]
        examples = [(x, bool((x["a"] > 0.4 and x["b"] > 0.4) != (rng.random() < 0.15))) for x in rows]
        for rule in learned(examples, space).rules:
            for condition in rule.conditions:
                assert not all(condition.holds(x[condition.attribute]) for x in rows)
