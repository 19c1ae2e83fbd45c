import collections
import copy
import ctypes
import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import learnkit as lk
from learnkit.spaces import Decisions, DecisionTerms, DecisionTrace, ExploringRule
from tests.exported import compile_c, run_python, typed

SPACE = Decisions(["queue", "speed", "size"])
RULE = SPACE.parse("-queue + 0.1*speed")
ROWS = [[3, 1, 5], [1, 2, 5], [1, 4, 5], [2, 9, 5]]
MAPPINGS = [{"name": "a", "size": size, "speed": speed, "queue": queue} for queue, speed, size in ROWS]
KINDS = Decisions({"route": ["queue", "speed", "size"], "the sequence": ["time", "slack"]})
BOTH = KINDS.parse({"route": "-queue + 0.1*speed", "the sequence": "-time*slack"})
Server = collections.namedtuple("Server", "size speed queue")


@pytest.fixture(scope="module")
def exported():
    return run_python(lk.export(SPACE, RULE))


@pytest.mark.parametrize("space", [SPACE, KINDS])
def test_the_space_keeps_the_laws(space):
    assert lk.check_space(space) == ["sampling", "geometry", "parts", "storage"]


@pytest.mark.parametrize(
    "options",
    [
        ROWS,
        np.array(ROWS),
        np.asfortranarray(ROWS, dtype=np.float32),
        MAPPINGS,
        pd.DataFrame(MAPPINGS, index=[7, 5, 3, 1]),
        pd.DataFrame(ROWS),
        pd.DataFrame(MAPPINGS).to_records(),
        pd.DataFrame(MAPPINGS).to_dict("list"),
        [Server(*row[::-1]) for row in ROWS],
    ],
)
def test_every_form_of_options_gives_the_same_position(options, exported):
    choice = RULE.choose(options)
    assert (choice, type(choice), exported.rule_choose(options)) == (2, int, 2)
    assert RULE.priorities(options) == pytest.approx([-2.9, -0.8, -0.6, -1.1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no options"),
        (np.empty((0, 3)), "no options"),
        (pd.DataFrame(MAPPINGS)[:0], "no options"),
        (np.ones((4, 2)), r"3 columns \(queue, speed, size\); got the shape \(4, 2\)"),
        (np.ones((3, 5)), "transpose"),
        (np.ones(3), "row of its own"),
        ([[1, 2, 3], [1, 2]], "one number for each feature"),
        ([[1, 2, "fast"]], "fast"),
        ([[1, 2, 3], [1, 2, np.nan]], "Option 1 has size = nan"),
        ([[np.inf, 2, 3]], "Option 0 has queue = inf"),
        ([[1, None, 3]], "Option 0 has speed = nan"),
        ([MAPPINGS[0], {"queue": 1, "size": 2}], "Option 1 has no 'speed'"),
        (pd.DataFrame(MAPPINGS).drop(columns="speed"), "no column speed"),
        (None, "an array, a data frame or a list of mappings"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lk.LearnkitError, match=message):
        RULE.choose(options)


def test_columns_that_are_mappings_are_refused_by_the_rule_and_by_its_export(exported):
    options = pd.DataFrame(MAPPINGS).to_dict()
    with pytest.raises(lk.LearnkitError, match="one number for each feature"):
        RULE.choose(options)
    with pytest.raises(ValueError, match="list of numbers"):
        exported.rule_choose(options)


def in_c(library, name):
    function = typed(getattr(library, name), ctypes.c_int, ctypes.c_void_p, ctypes.c_int)
    return lambda options: function(options.ctypes.data, len(options))


def test_exports_choose_as_the_rule_does_on_ties_and_awkward_values(tmp_path):
    features, rng = list("abcde"), np.random.default_rng(0)
    one = Decisions(features, operators=["+", "-", "*", "/", "min", "max", "abs", "if", "<"])
    texts = ["-a - 0.3*b + 0.7*c - 0.1*d*e", "0.1*e + 0.2*d + 0.3*c - 0.7*b + 0.1*a", "a/b - c/d", "0"]
    texts += [str(one.mutate(one.crossover(one.sample(rng), one.sample(rng), rng), rng)) for _ in range(12)]
    by_kind = {f"k{place}": text for place, text in enumerate(texts)}
    space = Decisions(dict.fromkeys(by_kind, features))
    rules = space.parse(by_kind)
    python, c = run_python(lk.export(space, rules)), compile_c(lk.export(space, rules, "c"), tmp_path)
    decisions = [np.array([[1.0, 1, 1, 3, 1], [1, 2, 1, 0, 3]]), *rng.integers(0, 4, (150, 12, 5)).astype(float)]
    decisions += list(rng.choice([0.0, 0.1, -3, 1e-9, 1e18, -1e60, 1e200], (30, 4, 5)))
    for kind in rules:
        name = f"rule_{kind}_choose"
        chosen = [rules[kind].choose(options) for options in decisions]
        assert chosen == [rules[kind].priorities(options).argmax() for options in decisions]
        assert chosen == list(map(getattr(python, name), decisions)) == list(map(in_c(c, name), decisions))


def test_the_first_of_equal_options_is_chosen():
    rng = np.random.default_rng(0)
    for count in range(2, 12):
        space = Decisions([f"x{n}" for n in range(count)])
        linear = " + ".join(f"{rng.normal()}*{name}" for name in space.features)
        for rule in map(space.parse, [linear, f"{linear} + x0*x1", "0"]):
            assert {rule.choose(np.tile(rng.normal(size=count), (rows, 1))) for rows in range(1, 12)} == {0}


def test_a_rule_saves_loads_and_pickles(tmp_path):
    rule = SPACE.parse("-queue*size/speed + max(speed, 2)")
    rule.choose(ROWS)
    lk.save(tmp_path / "rule.json", SPACE, rule)
    assert lk.load(tmp_path / "rule.json", SPACE) == rule == pickle.loads(pickle.dumps(rule)) == SPACE.parse(str(rule))


def test_each_kind_of_decision_has_its_own_rule(tmp_path):
    assert (BOTH["route"].choose(ROWS), BOTH["the sequence"].choose([[2, 3], [1, 4]])) == (2, 1)
    assert str(BOTH) == KINDS.describe(BOTH) == "route: -queue + 0.1*speed\nthe sequence: -slack*time"
    assert KINDS.parts(BOTH) == ["route: queue", "route: speed", "the sequence: slack*time"]
    assert str(KINDS.keep(BOTH, ["route: speed"], None)) == "route: 0.1*speed\nthe sequence: 0"
    lk.save(tmp_path / "rules.json", KINDS, BOTH)
    assert lk.load(tmp_path / "rules.json", KINDS) == pickle.loads(pickle.dumps(BOTH)) == KINDS.parse(str(BOTH)) == BOTH
    assert (
        run_python(lk.export(KINDS, BOTH)).rule_the_sequence_choose([{"slack": 3, "time": 2}, {"slack": 4, "time": 1}])
        == 1
    )


def test_widening_shares_the_new_terms_among_the_kinds_and_adds_no_constant():
    rng = np.random.default_rng(0)
    added = set(KINDS.parts(KINDS.widen(BOTH, 2, rng, compounds=False))) - set(KINDS.parts(BOTH))
    assert sorted(part.partition(":")[0] for part in added) == ["route", "the sequence"]
    assert SPACE.parts(SPACE.widen(RULE, 9, rng, compounds=False)) == ["queue", "size", "speed"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: BOTH["rout"], "no kind of decision 'rout'. There are route and the sequence"),
        (lambda: BOTH.choose(ROWS), r"policy\['route'\].choose"),
        (lambda: explorer(BOTH, BOTH).start_recording(0).choose(ROWS), r"policy\['route'\].choose"),
        (lambda: RULE["route"], "no named kinds"),
        (lambda: explorer().start_recording(0)["route"], "no named kinds"),
        (lambda: KINDS.parse("-queue"), "one formula for each kind"),
        (lambda: KINDS.parse({"route": "-queue"}), "one formula for each kind"),
        (lambda: KINDS.parse("route: time; the sequence: time"), "rule for 'route'"),
        (lambda: Decisions({}), "a name for each kind"),
        (lambda: Decisions({"route": "queue"}), "kind 'route'"),
        (lambda: lk.export(SPACE, BOTH), "not a rule of this space"),
    ],
)
def test_mistakes_about_kinds_are_named(mistake, message):
    with pytest.raises(lk.LearnkitError, match=message):
        mistake()


def explorer(perturbation="0", rule=RULE, leeway=10.0, **settings):
    perturbation = SPACE.parse(perturbation) if isinstance(perturbation, str) else perturbation
    return ExploringRule(rule=rule, perturbation=perturbation, leeway=leeway, label=7, **settings)


def test_a_perturbed_rule_records_its_departures_and_the_feedback():
    recorder = explorer("0.5*speed").start_recording(0)
    recorder.feedback(-1)
    assert recorder.choose(ROWS[:1]) == 0
    assert recorder.choose(ROWS) == 3
    recorder.feedback(np.float32(3))
    recorder.feedback(5, to=np.int64(0))
    trace = DecisionTrace.from_bytes(recorder.trace())
    assert (trace.decisions, trace.earned, trace.rewards.tolist(), trace.addressed.tolist()) == (2, 7, [0, 3], [5, 0])
    (own,) = trace.kinds
    assert (own.numbers.tolist(), own.preferred.tolist(), own.taken.tolist()) == ([1], [ROWS[2]], [ROWS[3]])


def test_at_a_temperature_decisions_follow_the_softmax_and_the_trace_has_its_probabilities():
    recorder, options = explorer(temperature=0.5, leeway=1, recorded=5000).start_recording(0), np.array(ROWS, float)
    choices = [recorder.choose(options) for _ in range(4000)]
    odds = np.exp(np.array([-np.inf, -0.8, -0.6, -1.1]) / 0.5)  # The first option is beyond the leeway.
    assert np.bincount(choices) / 4000 == pytest.approx(odds / odds.sum(), abs=0.035)
    (own,) = DecisionTrace.from_bytes(recorder.trace()).kinds
    assert (own.taken == options[choices]).all()
    assert own.chances == pytest.approx(1 - odds[2] / odds.sum())
    untaken = own.challenger[~own.challenged]
    assert np.mean(untaken[:, 1] == 2) == pytest.approx(odds[1] / (odds[1] + odds[3]), abs=0.05)
    assert own.summaries[0] == pytest.approx([*options.mean(axis=0), *options.std(axis=0), 4])


def test_decisions_are_numbered_across_kinds():
    recorder = explorer(BOTH, BOTH, temperature=1).start_recording(0)
    for _ in range(2):
        recorder["route"].choose(ROWS)
        recorder["the sequence"].choose([[1.7e9 + 1, 2], [1.7e9 + 2, 2]])
    recorder.feedback(1, to=3)
    trace = DecisionTrace.from_bytes(recorder.trace())
    assert [own.numbers.tolist() for own in trace.kinds] == [[0, 2], [1, 3]]
    assert trace.addressed.tolist() == [0, 0, 0, 1]
    assert trace.kinds[1].preferred[0, 0] == 1.7e9 + 1


def test_an_exploring_rule_never_goes_beyond_its_leeway():
    explorers = [explorer("queue*size", leeway=leeway) for leeway in (0.1, 1, 3)]
    assert [one.start_recording(0).choose(ROWS) for one in explorers] == [2, 3, 0]


def test_the_trace_of_a_long_run_is_bounded_and_covers_all_of_it():
    recorder, options = explorer("0.5*speed", temperature=1, recorded=2048).start_recording(0), np.array(ROWS, float)
    for number in range(10_000):
        recorder.choose(options)
        recorder.feedback(number, to=number // 2)
    trace = DecisionTrace.from_bytes(recorder.trace())
    assert len(trace.numbers) <= 2048 < 8000 < trace.numbers[-1]
    assert trace.addressed[:512].tolist() == [4 * number + 1 for number in range(512)]
    assert trace.earned == sum(range(10_000))


def test_a_recorder_holds_few_options_however_many_it_is_shown():
    recorder, options = explorer("speed").start_recording(0), np.ones((5000, 3))
    tracemalloc.start()
    for _ in range(200):
        recorder.choose(options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * options.nbytes / 2


@pytest.mark.parametrize("reward", [np.nan, np.inf, None, "late", [1, 2]])
def test_bad_feedback_is_named(reward):
    for policy in (RULE, BOTH, explorer().start_recording(0)):
        with pytest.raises(lk.LearnkitError, match="feedback takes a finite number"):
            policy.feedback(reward)


@pytest.mark.parametrize("to", [2, -1, 0.5, "0", True])
def test_feedback_to_no_decision_of_the_run_is_named(to):
    recorder = explorer().start_recording(0)
    recorder.choose(ROWS)
    recorder.choose(ROWS)
    with pytest.raises(lk.LearnkitError, match=r"no decision of this run\. It has made 2 decisions"):
        recorder.feedback(1, to=to)


def test_an_exploring_rule_comes_back_from_json():
    perturbation = DecisionTerms(SPACE, ["speed", "queue*size"]).rule([1 / 3, -1e-20], rounded=False)
    for space, exploring in ((SPACE, explorer(perturbation, temperature=0.3)), (KINDS, explorer(BOTH, BOTH))):
        assert space.decode(json.loads(json.dumps(space.encode(exploring)))) == exploring


def test_a_copy_of_a_recorder_still_chooses_rightly():
    recorder = explorer("queue*size").start_recording(0)
    recorder.choose(ROWS)
    assert copy.deepcopy(recorder).choose(ROWS[::-1]) == 3
