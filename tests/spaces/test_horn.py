import itertools
import pickle
import random

import networkx as nx
import pytest

from learnkit import LearnkitError
from learnkit.spaces import Theory, unify

CUP = """
cup(X)         :- stable(X), liftable(X), open_vessel(X).
stable(X)      :- part(X,B), bottom(B), flat(B).
liftable(X)    :- light(X), part(X,H), handle(H).
open_vessel(X) :- part(X,C), concavity(C), points_up(C).
"""
O1 = """light(o1). color(o1,red). owner(o1,edgar). part(o1,h1). handle(h1).
part(o1,b1). bottom(b1). flat(b1). part(o1,c1). concavity(c1). points_up(c1)."""
TOWER = """
above(X, Y) :- supports(Y, X).
above(X, Y) :- supports(Z, X), above(Z, Y).
supports(Y, X) :- glued(X, Y).
supports(Y, X) :- on(X, Y).
"""


def rule(text):
    return Theory("a.").decode([text])[0]


def tower(height):
    return " ".join(f"on(b{level}, b{level + 1})." for level in range(height)) + f" ?- above(b0, b{height})."


@pytest.mark.parametrize(
    ("left", "right", "unifier"),
    [
        ("knows(john, X)", "knows(Y, mother(Y))", {"Y": "john", "X": "mother(john)"}),
        ("f(X, X)", "f(a, b)", None),
        ("X", "f(X)", None),
        ("f(X, Y)", "f(Y, g(X))", None),
        ("f(a)", "f(a, a)", None),
        ("f(_, _)", "f(1, 2)", {}),
        ("[H | T]", "[1, 'New York', -2.5]", {"H": "1", "T": "['New York', -2.5]"}),
        ("1", "'1'", None),
    ],
)
def test_unify(left, right, unifier):
    assert unify(left, right) == unifier


@pytest.mark.parametrize(("text", "query"), [(CUP + O1, "cup(o1)"), (CUP, O1 + " ?- cup(o1).")])
def test_the_cup(text, query):
    learned = Theory(text).prove(query).generalize()
    assert learned == rule(
        "cup(A) :- part(A,P), bottom(P), flat(P), light(A), part(A,Q), handle(Q), part(A,R),concavity(R),points_up(R)."
    )
    assert (learned.head, len(learned.conditions)) == ("cup(X)", 9)


def test_operationality_decides_where_regression_stops():
    conditions = Theory(CUP + O1, operational=["liftable"]).prove("cup(o1)").generalize().conditions
    assert len(conditions) == 7
    assert conditions[3] == "liftable(X)"
    assert Theory(CUP + O1, operational="cup/1").prove("cup(o1)").generalize() is None
    with pytest.raises(LearnkitError, match=r"'liftible'.*liftable/1"):
        Theory(CUP, operational=["liftible"])


def test_no_proof_gives_no_rule():
    proof = Theory(CUP + O1.replace("handle(h1).", "")).prove("cup(o1)")
    assert not proof
    assert proof.generalize() is proof.answer is None
    assert "No clause defines handle/1" in str(proof)


def test_the_tree():
    tree = Theory(CUP + O1).prove("cup(o1)").tree
    assert nx.is_arborescence(tree)
    assert [tree.nodes[node]["goal"] for node in tree[0]] == ["stable(o1)", "liftable(o1)", "open_vessel(o1)"]
    assert [node for node in tree if tree.nodes[node]["operational"]] == [node for node in tree if not tree[node]]
    assert len(tree) == 13


def test_cost_counts_goals_called_and_clauses_tried():
    theory = Theory("p(X) :- q(X), r(X). q(a). q(b). r(b).")
    assert theory.prove("p(X)").cost == 4 + 4  # p, q, r(a), r(b); the rule, q(a), q(b), r(b)
    assert theory.prove("p(X)").answer == {"X": "b"}


def test_regression_keeps_the_theorys_constants_and_arithmetic():
    theory = Theory("""
        safe(X, Y) :- weight(X, A), weight(Y, B), A < B.
        weight(X, W) :- volume(X, V), density(X, D), W is V * D.
        weight(X, 5) :- isa(X, table).
    """)
    proof = theory.prove("volume(box, 10). density(box, 0.3). isa(t, table). ?- safe(box, t).")
    assert str(proof.generalize()) == "safe(X, Y) :- volume(X, V), density(X, D), A is V * D, isa(Y, table), A < 5."


def test_a_querys_own_fact_never_becomes_a_law():
    proof = Theory(CUP).prove("stable(o). liftable(o). open_vessel(o). ?- cup(o).")
    assert proof.generalize().conditions == ["stable(X)", "liftable(X)", "open_vessel(X)"]


def test_a_repeated_rule_generalizes_to_any_number():
    theory = Theory(TOWER)
    proof = theory.prove(tower(3))
    assert proof.generalize() == theory.prove(tower(7)).generalize()
    looped, fixed = Theory(str(proof.generalize())), Theory(str(proof.generalize(repeat=False)))
    assert [bool(fixed.prove(tower(height))) for height in (1, 3, 4)] == [False, True, False]
    assert all(looped.prove(tower(height)) for height in (1, 2, 50))
    assert "supports" not in str(looped)
    assert theory.prove(tower(20), [proof.generalize()]).generalize() == proof.generalize()


def test_a_loop_below_the_goal_and_its_cost_on_failure():
    theory = Theory(TOWER + "high(X) :- above(X, Y), floor(Y).")
    learned = theory.prove("on(a, b). on(b, c). floor(c). ?- high(a).").generalize()
    assert learned.conditions == ["above_loop(X, Y)", "floor(Y)"]
    hopeless = tower(30).replace("above(b0, b30)", "high(b0)")
    assert theory.prove(hopeless, [learned, learned]).cost < 2 * theory.prove(hopeless).cost


def test_a_deep_proof_needs_no_recursion():
    proof = Theory(TOWER).prove(tower(1500))
    assert len(proof.tree) == 4500
    assert len(proof.generalize(repeat=False).conditions) == 1500


def random_program(rng):
    """Layers of rules over random facts, and all that follows from them, by trying every assignment."""
    true = {(name, a, b) for name in "ef" for a in "abc" for b in "abc" if rng.random() < 0.4}
    facts, rules = " ".join(f"{name}({a}, {b})." for name, a, b in sorted(true)), []
    for head, below in [("p", "ef"), ("p", "ef"), ("q", "efp"), ("q", "efp"), ("r", "pq"), ("r", "pqe")]:
        goals = [(name, *rng.choices("XYZXYa", k=2)) for name in (head, *rng.choices(below, k=2))]
        texts = [f"{name}({a}, {b})" for name, a, b in goals]
        rules.append((goals, f"{texts[0]} :- {', '.join(texts[1:])}."))
    for (goals, _), values in itertools.product(rules, itertools.product("abc", repeat=3)):
        head, *body = [tuple(dict(zip("XYZ", values, strict=True)).get(word, word) for word in goal) for goal in goals]
        if true.issuperset(body):
            true.add(head)
    return " ".join(text for _, text in rules), facts, true


@pytest.mark.parametrize("seed", range(25))
def test_the_prover_equals_enumeration_and_learned_rules_are_sound(seed):
    rules, facts, true = random_program(random.Random(seed))
    theory, pairs = Theory(rules + facts), list(itertools.product("abc", repeat=2))
    assert {pair for pair in pairs if theory.prove("r({}, {})".format(*pair))} == {t[1:] for t in true if t[0] == "r"}
    for pair in (pair for pair in pairs if ("r", *pair) in true):
        alone = Theory(f"{theory.prove('r({}, {})'.format(*pair)).generalize()} {facts}")
        covered = {("r", *other) for other in pairs if alone.prove("r({}, {})".format(*other))}
        assert ("r", *pair) in covered <= true


def test_lists_and_arithmetic():
    theory = Theory("total([], 0). total([H|T], S) :- total(T, R), S is R + H. same(X, X).")
    assert theory.prove("total([1, 2, 3.5], S)").answer == {"S": "6.5"}
    assert theory.prove("X is 10 - 2 - 3 * -(1 + 1) + -7 // 2 + 7 mod 4").answer == {"X": "14"}
    assert theory.prove("f(X, a) \\= f(b, b)").answer == {"X": "X"}
    assert not theory.prove("same(X, f(X))")


def test_text_reads_back():
    theory = Theory(
        """p('It''s', "a b", é, [a, B | _], 1e-7, -(1), '-', 2 - (3 - -4) * -X, (a = b) = c, is, mod(1)) :- q(_, _)."""
    )
    assert Theory(str(theory)).clauses == theory.clauses
    assert "2 - (3 - -4) * -(X)" in str(theory)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " % a note\r"),
        lambda text: "/* cups;\n mugs */ :- dynamic handle/1, flat/1.\n" + text.replace(" ", "\xa0"),
        lambda text: text.replace("edgar", "‘edgar’").replace(". ", ".").rstrip("."),
    ],
)
def test_text_as_people_type_it(change):
    assert Theory(change(CUP + O1)).clauses == Theory(CUP + O1).clauses


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.\nb :- c\nd.", "line 3, column 1: expected a comma or a full stop"),
        ("a :- b ; c.", "one clause for each alternative"),
        ("a :- b, !.", "cut"),
        ("a :- \\+ b.", "Negation"),
        ("a :- not(b).", "Negation"),
        ("Cup(x).", "small letter"),
        ("a :- X.", "expected a goal"),
        ("a(X) :- X <= 1.", "Write =<"),
        ("a(b, c.", r"expected a comma or '\)'"),
        ("a('b).", "Close the quote"),
        ("a. /* b.", "Close the comment"),
        ("X < 1.", "built in"),
        ("a. ?- a.", "holds no queries"),
        ("cups.pl", "read_theory"),
        ("% nothing", "no clauses"),
        ("a(1e999).", "too large"),
        pytest.param("a(" * 5000, "200 levels", id="deep"),
        pytest.param("a(" + "[" * 5000, "200 levels", id="deep list"),
        pytest.param("a(" + "1+" * 5000 + "1).", "200 levels", id="long sum"),
        pytest.param("a. " * 2_000_000, "over the limit", id="huge"),
        (None, "must be text"),
    ],
)
def test_bad_text_gets_a_message(text, message):
    with pytest.raises(LearnkitError, match=message):
        Theory(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(X) :- p(X), q.", "Gave up on p"),
        ("p(X) :- p(f(X)).", "200 levels"),
        ("p(X) :- p(f(X, X)).", "symbols"),
        ("p(X) :- Y is X * X + 1, p(Y).", "too large"),
        ("p(X) :- Y < X.", "Y is not a number"),
        ("p(X) :- Y is X / 0.", "by zero"),
    ],
)
def test_a_runaway_proof_gets_a_message(text, message):
    with pytest.raises(LearnkitError, match=message):
        Theory(text, max_steps=2000).prove("p(1)")


def test_rules_are_stored_and_pickled():
    theory = Theory(CUP + O1 + TOWER)
    rules = (theory.prove("cup(o1)").generalize(), theory.prove(tower(3)).generalize())
    assert theory.decode(theory.encode(rules)) == rules == pickle.loads(pickle.dumps(rules))
    assert pickle.loads(pickle.dumps(theory)).prove("cup(o1)", rules).cost < theory.prove("cup(o1)").cost
