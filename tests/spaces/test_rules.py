import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnkit as lk
from learnkit.spaces import DecisionList, Interval, NoneOf, OneOf, Options, Production, Rules, Within

SPACE = Rules({"sky": Options(["sun", "cloud", "rain"]), "wind speed": Interval(0, 50)}, ["yes", "no"])
TEXT = """\
if sky in {cloud, sun} and 5 < "wind speed" <= 20.5 then yes
if "wind speed" is missing then no
if sky != rain then yes
else no"""


def test_it_keeps_the_laws_of_every_capability():
    assert lk.check_space(SPACE) == ["sampling", "parts", "storage"]


def test_the_first_rule_that_applies_decides():
    rules = SPACE.parse(TEXT)
    assert (str(rules), rules.n_conditions) == (TEXT, 4)
    cases = [("sun", 20.5), ("sun", None), ("sun", float("nan")), ("never seen", 1), ("rain", 10)]
    said = [rules.predict({"sky": sky, "wind speed": speed}) for sky, speed in cases]
    assert said == ["yes", "no", "no", "yes", "no"]


def test_rules_are_read_as_people_type_them():
    typed = """\ufeff# the club's rules\r
      IF Sky in {Sun, 'cloud'} AND wind speed > 5 and Wind Speed ≤ 20.5 THEN play = Yes  # mostly\r
\r
      else if "wind\xa0speed" is missing then no\r
      if sky is not rain then yes otherwise no\r\n"""
    assert SPACE.parse(typed) == SPACE.parse(TEXT)


@pytest.mark.parametrize("name", ["sky", "wind speed"])
def test_not_missing_is_known(name):
    typed, usual = (SPACE.parse(f"if {name} is {words} then yes else no") for words in ("not missing", "known"))
    assert typed == usual


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nif sky = snu then yes\nelse no", "Line 2 .* Did you mean .sun."),
        ("if sky = sun then yes", "need a last line"),
        ("else no\nif sky = sun then yes", "nothing can follow"),
        ("if sky > 3 then yes", "not numeric"),
        ("if wind speed > fast then yes", "not a number"),
        ("if wind speed > 2,5 then yes", "expected 'then', found ','"),
        ("if sky = sun or sky = rain then yes", "rule of its own"),
        ("if sky = sun and sky = rain then yes", "no example meets both"),
        ("if sky in {sun then yes", "expected a value"),
        ('if sky = "sun then yes', "out of place"),
        ("if sky = sun then maybe", "not a label"),
        (None, "read from text"),
    ],
)
def test_a_faulty_rule_is_named(text, message):
    with pytest.raises(lk.LearnkitError, match=message):
        SPACE.parse(text)


AWKWARD = (
    st.sampled_from(["a=b", "if", "Then", "2nd", "a b", "always", "anything", "missing", "1", "#", "<"]) | st.text()
)


@given(st.lists(AWKWARD, min_size=4, max_size=4, unique=True), st.floats(allow_nan=False, allow_infinity=False))
def test_any_names_print_and_reload(names, number):
    a, b, c, d = names
    space = Rules({a: [c, d], b: Interval(0, 1)}, [c, d])
    bodies = [[OneOf(a, [c]), Within(b, high=number)], [NoneOf(a, [d, None])], [Within(b, -1e309, 1e309)], []]
    for rules in (DecisionList([Production(body, c) for body in bodies], d), space.constant(c)):
        assert space.parse(space.describe(rules)) == rules
        assert space.decode(json.loads(json.dumps(space.encode(rules)))) == rules


def test_saved_rules_of_the_first_format_still_open():
    wind = {"attribute": "wind speed", "above": 5.0, "at_most": 20.5}
    saved = [
        {"if": [{"attribute": "sky", "one_of": ["cloud", "sun"]}, wind], "then": "yes"},
        {"if": [{"attribute": "wind speed", "one_of": [None]}], "then": "no"},
        {"if": [{"attribute": "sky", "none_of": ["rain"]}], "then": "yes"},
    ]
    assert SPACE.decode({"rules": saved, "else": "no"}) == SPACE.parse(TEXT)


def follow(tree, x):
    """Walk a printed tree."""
    lines = tree.splitlines()
    line, indent = lines[0], 0
    while line.endswith(" ?"):
        met = SPACE.parse(f"if {line[:-2]} then yes\nelse no").predict(x) == "yes"
        lead = "|- yes: " if met else "`- no: "
        lines = lines[next(at for at, text in enumerate(lines) if text[indent:].startswith(lead)) :]
        line, indent = lines[0][indent + len(lead) :], indent + 3
    return line


def test_the_tree_labels_everything_as_the_rules_do():
    rng = np.random.default_rng(0)
    bred = [SPACE.crossover(SPACE.sample(rng), SPACE.sample(rng), rng) for _ in range(15)]
    for rules in [SPACE.parse(TEXT), *bred]:
        tree = SPACE.tree(rules)
        for sky, speed in itertools.product(["sun", "rain", "fog", None], [0, 5, 12, 20.5, 33, 47, None]):
            x = {"sky": sky, "wind speed": speed}
            assert follow(tree, x) == rules.predict(x)


def test_a_vast_tree_is_refused():
    space = Rules({f"a{at}": [0, 1] for at in range(30)}, "pq")
    rules = DecisionList([Production([OneOf(f"a{at}", [1]), OneOf(f"a{at + 15}", [1])], "p") for at in range(15)], "q")
    with pytest.raises(lk.LearnkitError, match="Read them as rules"):
        space.tree(rules)
