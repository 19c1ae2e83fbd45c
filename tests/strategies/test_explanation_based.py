import attrs
import pytest

import learnkit as lk
from learnkit import credit
from learnkit.domains import proofs
from learnkit.spaces import Theory

THEORY = """
may_read(U, D) :- owner(D, U).
may_read(U, D) :- belongs(U, T), granted(T, D).
may_read(U, D) :- public(D).
belongs(U, T) :- leads(U, T).
belongs(U, T) :- member(U, T).
"""
PUBLIC, TEAM = "may_read(U, D) :- public(D).", "may_read(U, D) :- member(U, T), granted(T, D)."


def requests(teams, reasons):
    memberships = " ".join(f"member(u, t{team})." for team in range(teams))
    return [f"{memberships} {reason} ?- may_read(u, d)." for reason in reasons] * 40


def access():
    staff = requests(1, ["public(d).", "public(d).", "granted(t0, d)."])
    return proofs.problem(THEORY, {"staff": staff, "guests": requests(12, ["public(d).", "", ""])})


def test_one_rule_is_kept_and_one_refused():
    problem = access()
    public, team = problem.space.decode([PUBLIC, TEAM])
    assert lk.confirm(problem, [(public,)]).accepted
    again = lk.learn(attrs.evolve(problem, incumbent=(public,)), "explanation-based", budget=900)
    assert not again.accepted
    assert again.verdict.hypothesis == (public, team)
    assert [found.status for found in again.verdict.subdomains.values()] == ["won", "lost"]


def test_the_strategy_measures_each_rule_and_notes_its_proof():
    result = lk.learn(access(), "explanation-based", budget=900)
    assert list(map(str, result.best)) == [PUBLIC]
    public, team = result.notes["utility"]["rules"]
    assert (public["chosen"], team["chosen"]) == (True, False)
    assert team["improvements"]["guests"] < 0
    assert result.notes["proof"]["rule"] == PUBLIC
    assert [node["goal"] for node in result.notes["proof"]["nodes"]] == ["may_read(u, d)", "public(d)"]


def test_a_loop_learned_on_short_chains_speeds_up_long_ones():
    theory = Theory(
        """
        reach(X, Y) :- hop(X, Y).
        reach(X, Y) :- hop(X, Z), reach(Z, Y).
        hop(X, Y) :- rail(X, Y).
        hop(X, Y) :- ferry(X, Y).
        hop(X, Y) :- road(X, Y).
    """
        + " ".join(f"road({town}, {town + 1})." for town in range(300))
    )
    queries = [f"reach({start}, {start + 2 + start % 4})" for start in range(60)]
    result = lk.learn(proofs.problem(theory, queries), "explanation-based", budget=600)
    assert len(result.best) == 1
    assert theory.prove("reach(0, 200)", result.best).cost < theory.prove("reach(0, 200)").cost / 2


def test_credit_for_the_learned_rules():
    result = lk.learn(access(), "explanation-based", budget=900)
    found = credit.structural(result, 200, method="proof")
    assert found["guests"][PUBLIC] > 0
    for name in found:
        assert sum(found[name].values()) + found.base[name] == pytest.approx(found.gain[name])
    assert credit.structural(result, 200)["staff"][result.best[0]] > 0


def test_rules_are_saved_and_a_journal_resumes(tmp_path):
    problem = access()
    result = lk.learn(problem, "explanation-based", budget=600, journal=tmp_path / "run.db")
    assert lk.learn(access(), "explanation-based", budget=600, journal=tmp_path / "run.db").best == result.best != ()
    lk.save(tmp_path / "rules.json", problem.space, result.best)
    assert lk.load(tmp_path / "rules.json", Theory(THEORY)) == result.best


def test_queries_with_no_proof_teach_nothing():
    result = lk.learn(proofs.problem(THEORY, requests(1, [""])), "explanation-based", budget=300)
    assert (result.accepted, result.notes["utility"]["rules"]) == (False, [])


def test_a_theory_is_read_from_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "access.pl").write_bytes(THEORY.replace("\n", "\r\n").encode("utf-16"))
    assert proofs.read_theory(tmp_path / "access.pl").clauses == Theory(THEORY).clauses
    (tmp_path / "access.pl").write_text(THEORY + "a :- b; c.")
    with pytest.raises(lk.LearnkitError, match=r"access\.pl: the theory, line 7"):
        proofs.problem(tmp_path / "access.pl", ["a"])


def test_bad_input_gets_a_message():
    with pytest.raises(lk.LearnkitError, match="'staff', case 2"):
        proofs.problem(THEORY, {"staff": ["may_read(u, d)", "may_read(u"]})
    with pytest.raises(lk.LearnkitError, match="list of queries"):
        proofs.problem(THEORY, "may_read(u, d)")
    with pytest.raises(lk.LearnkitError, match="needs a Theory"):
        lk.learn(attrs.evolve(access(), space=object()), "explanation-based")
    with pytest.raises(lk.LearnkitError, match="trace=proof"):
        lk.learn(attrs.evolve(access(), evaluate=lambda rules, query, seed: 1), "explanation-based")
