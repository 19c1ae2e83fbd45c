"""A test for each rule of the gate."""

import itertools

import attrs
import numpy as np
import pytest
from scipy import stats

import learnkit as lk
from learnkit.evaluation.looks import plan_looks
from learnkit.evaluation.multiplicity import hochberg, holm
from learnkit.evaluation.trial import Trial, judge
from tests.problems import Counted, Labels, Nominate, simulated

GATE = lk.Gate()
LOOKS = plan_looks(GATE, 384)


def with_pwin(pwin, n=12):
    """A sample whose plain Pwin is exactly this."""
    return stats.zscore(np.arange(n), ddof=1) + stats.t.ppf(pwin, n - 1) / np.sqrt(n)


def first_look(sample, before=(), gate=GATE, look=LOOKS[0]):
    trial = Trial(gate, ["a"], before={"a": np.reshape(before, (-1, 1))})
    trial.look({"a": (np.reshape(sample, (-1, 1)), look)})
    return trial


def just_passing(level, n=40):
    """A sample that, with its worst case counted twice, has a Pwin just above `1 - level`."""
    base = stats.zscore(np.arange(n), ddof=1)
    guarded = np.append(base, base.min())
    return base - guarded.mean() + 1.001 * stats.t.ppf(1 - level, n) * stats.sem(guarded)


def test_risk_is_divided_among_finalists_but_not_subdomains():
    sample = just_passing(0.05)
    assert judge(GATE, dict.fromkeys("abcdefgh", sample)).accepted
    assert not judge(GATE, {"a": sample - 0.01}).accepted
    assert not judge(GATE, {"a": sample}, rivals=2).accepted
    assert judge(GATE, {"a": just_passing(0.025)}, rivals=2).accepted


def test_risk_is_divided_among_rounds():
    problem = simulated(lambda h, name, draw: draw.gauss(0.1, 1), "a")

    def cases_to_win(rounds, risk, seed):
        gate = lk.Gate(risk=risk, max_cases=192)
        result = lk.learn(problem, Nominate([seed + 1]), budget=5000 * rounds, gate=gate, rounds=rounds)
        found = result.verdicts[0].subdomains["a"]
        return found.status, found.n, found.cases_needed

    for seed in range(8):
        assert cases_to_win(4, 0.2, seed) == cases_to_win(1, 0.05, seed)
    assert any(cases_to_win(1, 0.2, seed) != cases_to_win(1, 0.05, seed) for seed in range(8))


def test_five_looks_and_their_shares():
    assert [(look.cases, round(look.share, 9)) for look in LOOKS] == [
        (24, 0.1),
        (48, 0.15),
        (96, 0.2),
        (192, 0.25),
        (384, 0.3),
    ]
    assert first_look(just_passing(0.005, 12)).passed
    assert first_look(just_passing(0.006, 12)).open_subdomains() == ["a"]


def test_a_clear_win_goes_on_to_a_thorough_sample_and_a_clear_loss_stops_early():
    wins, loses = (lk.confirm(simulated(lambda h, name, draw, by=by: draw.gauss(by, 1)), [1]) for by in (5, -5))
    assert [found.n for found in wins.verdict.subdomains.values()] == [300] * 4
    assert wins.evaluations == 4 * 2 * (12 + 300)
    assert loses.evaluations == 4 * 2 * (12 + 38)


def test_subdomains_that_win_early_leave_their_cases_to_one_in_doubt():
    problem = simulated(lambda h, name, draw: draw.gauss(0.17 if name == "d" else 5, 1))
    counts = [lk.confirm(problem, [h], budget=800).verdict.subdomains["d"].n for h in range(1, 9)]
    assert max(counts) > 250


def test_a_small_pool_has_fewer_looks_that_share_all_the_risk():
    assert [look.cases for look in plan_looks(GATE, 20)] == [20]
    assert [look.cases for look in plan_looks(GATE, 60)] == [30, 60]
    assert [look.cases for look in plan_looks(lk.Gate(min_cases=90), 192)] == [96, 192]
    assert [look.share for look in plan_looks(GATE, 100, affordable=True)] == [0, 0, 1]
    for cases, affordable in itertools.product((3, 47, 300, 301, 1000, 6000), (True, False)):
        looks = plan_looks(GATE, cases, affordable=affordable)
        assert sum(look.share for look in looks) == pytest.approx(1)
        assert [look.cases for look in looks] == sorted({look.cases for look in looks})


def test_hochberg_and_holm_agree_with_their_closed_tests():
    """Holm's is the closure of Bonferroni's test, and Hochberg's is that of Simes's with its stricter thresholds."""
    rng = np.random.default_rng(0)
    for _ in range(200):
        p = dict(zip("abcd", rng.random(4) ** 2 / 10, strict=True))
        subsets = [subset for size in range(1, 5) for subset in itertools.combinations(p, size)]

        def closure(rejects, p=p, subsets=subsets):
            return {name for name in p if all(rejects(sorted(map(p.get, one))) for one in subsets if name in one)}

        assert holm(p, 0.05) == closure(lambda ps: ps[0] < 0.05 / len(ps))
        assert hochberg(p, 0.05) == closure(lambda ps: any(x < 0.05 / (len(ps) - i) for i, x in enumerate(ps)))


def test_one_failure_halves_the_level_of_a_proof():
    samples = {"a": just_passing(0.025), "b": just_passing(0.025), "c": with_pwin(0.5, 40)}
    assert [found.proven for found in judge(GATE, samples).subdomains.values()] == [True, True, False]
    verdict = judge(GATE, samples | {"b": just_passing(0.03)})
    assert [(found.passed, found.proven) for found in verdict.subdomains.values()][:2] == [(True, False)] * 2


def test_a_won_subdomain_is_reopened_for_a_stricter_step():
    trial = Trial(GATE, "ab")
    trial.look({"a": (just_passing(0.004, 24).reshape(-1, 1), LOOKS[0])})
    assert trial.open_subdomains() == ["b"]
    trial.look({"b": (with_pwin(0.001, 24).reshape(-1, 1), LOOKS[0])})
    assert trial.open_subdomains() == ["a"]


@pytest.mark.parametrize("cases", [10, 25])
def test_with_a_worst_loss_the_risk_holds_exactly_for_blow_ups(cases):
    """A gain of 1, or with chance 1/10 a loss of 9. The binomial law gives the exact chance of an acceptance."""

    def chance_of_passing(gate):
        samples = [[-9.0] * losses + [1.0] * (cases - losses) for losses in range(cases + 1)]
        return stats.binom.pmf(range(cases + 1), cases, 0.1) @ [judge(gate, {"a": one}).accepted for one in samples]

    assert chance_of_passing(lk.Gate(worst_loss=9)) <= 0.05 < chance_of_passing(GATE)


def test_a_worst_loss_still_lets_a_gain_through_and_is_checked():
    gate = lk.Gate(worst_loss=1)
    assert judge(gate, {"a": [1, 1, 0, 1, -1] * 10}).accepted
    assert "worst_loss=1 rules out" in judge(gate, {"a": [1] * 50 + [-1.5]}).reason
    samples = {"a": [1] * 30, "b": [0.1, -0.1] * 15}
    tolerance = judge(gate, samples).supported_tolerance
    assert judge(attrs.evolve(gate, tolerance=tolerance), samples).accepted
    assert not judge(attrs.evolve(gate, tolerance=0.9 * tolerance), samples).accepted


@pytest.mark.parametrize("gate", [GATE, lk.Gate(risk=0.005), lk.Gate(delta=0.3), lk.Gate(worst_loss=4)])
@pytest.mark.parametrize("mean", [0.3, 0.6, 0.9])
def test_the_outlook_agrees_with_the_gate(gate, mean):
    class Asks:
        def search(self, lab):
            outlooks.append(lab.outlook())
            yield []

    outlooks = []
    lk.learn(simulated(None, subdomains={"a": range(30)}), Asks(), budget=200, gate=gate)
    samples = np.random.default_rng(0).normal(mean, 1, (150, 20))
    passed = np.mean([judge(gate, {"a": sample}).accepted for sample in samples])
    assert outlooks[0].chances([mean], [1.0]) == pytest.approx([passed], abs=0.15)


def test_a_larger_budget_buys_the_cases_that_a_rare_gain_needs():
    def fixes_3_and_breaks_1_percent(h, name, draw):
        return float(u < 0.03) - float(u > 0.99) if (u := draw.random()) else 0.0

    problem = simulated(fixes_3_and_breaks_1_percent, "a")
    passes = [sum(lk.confirm(problem, [h], budget=budget).accepted for h in range(1, 16)) for budget in (430, 3200)]
    assert passes[0] <= 5
    assert passes[1] >= 12


@pytest.mark.parametrize(("index", "floor"), list(enumerate([0.03, 0.10, 0.20, 0.40])))
def test_giving_up_is_undecided_unless_the_loss_is_significant(index, floor):
    look = LOOKS[index]
    assert not first_look(with_pwin(floor + 0.005), look=look).hopeless
    abandoned = first_look(with_pwin(floor - 0.005), look=look)
    assert abandoned.hopeless
    assert abandoned.verdict().subdomains["a"].status == "undecided"
    assert first_look(with_pwin(0.001), look=look).verdict().subdomains["a"].status == "lost"


def test_the_guard_counts_the_worst_case_yet_seen():
    usually = np.linspace(0.9, 1.1, 12)
    assert first_look(usually, before=[1, -1]).passed
    assert not first_look(usually, before=[1, -9]).passed
    assert first_look(usually, before=[1, -9]).verdict().pwin == pytest.approx(1)


def test_the_guard_is_never_above_zero():
    assert first_look([1] * 3, look=plan_looks(GATE, 3)[0]).passed
    assert not first_look([1] * 3, before=[1], gate=lk.Gate(risk=0.02), look=plan_looks(GATE, 3)[0]).passed


def test_the_pilot_feeds_the_guard_and_not_the_mean():
    met = []

    def evaluate(hypothesis, case):
        met.extend([case] * hypothesis)
        return 0.0 if not hypothesis else 9.0 if len(met) == 1 else -1.0

    problem = lk.Problem(Labels(), 0, {"a": lambda index: index}, evaluate, normalization="difference")
    found = lk.confirm(problem, [1]).verdict.subdomains["a"]
    assert (found.mean, found.status) == (1, "won")
    assert len(met) == 12 + found.n


def test_ties_do_not_pass_a_tolerance_on_few_cases():
    gate, gains = lk.Gate(tolerance=0.01), np.tile([1.0, 1, 1, 0], 10)
    assert judge(gate, {"gains": gains, "ties": np.zeros(12)}).subdomains["ties"].status == "undecided"
    assert judge(gate, {"gains": gains, "ties": np.zeros(400)}).subdomains["ties"].status == "no worse"


def test_gains_are_capped_and_losses_are_not():
    sample = np.linspace(0.9, 1.1, 11)
    lucky = first_look([*sample, 1000], before=[1])
    assert lucky.passed
    assert lucky.verdict().mean == pytest.approx(1011 / 12)
    assert not first_look([*sample, 1000], before=[500]).passed
    assert not first_look([*sample, -1000], before=[1]).passed


def test_a_tolerance_means_nowhere_much_worse_and_better_somewhere():
    gate, noise = lk.Gate(tolerance=0.1), 0.01 * with_pwin(0.5, 40)
    verdict = judge(gate, {"a": noise + 1, "b": noise - 0.05})
    assert verdict.accepted
    assert [found.status for found in verdict.subdomains.values()] == ["won", "no worse"]
    assert judge(gate, {"a": noise + 1, "b": noise - 0.15}).subdomains["b"].status == "lost"
    assert "not shown to be better anywhere" in judge(gate, {"a": noise, "b": noise}).reason


def test_better_somewhere_divides_the_risk_among_subdomains():
    gate, flat = lk.Gate(tolerance=5), with_pwin(0.5, 40)
    assert not judge(gate, {"a": just_passing(0.04), "b": flat}).accepted
    assert judge(gate, {"a": just_passing(0.025), "b": flat}).accepted


def test_sampling_goes_on_until_better_somewhere_is_decided():
    problem = simulated(lambda h, name, draw: draw.gauss(0.35 * (name == "a"), 1), "ab")
    verdict = lk.confirm(problem, [1], gate=lk.Gate(tolerance=10)).verdict
    assert verdict.accepted
    assert verdict.subdomains["a"].n > 12


def constrained(memory, margin):
    def evaluate(hypothesis, case):
        return {"time": 1.0 if hypothesis else 2.0, "memory": memory(case) if hypothesis else 1.0}

    limits = {"memory": lk.Constraint(margin)}
    return lk.Problem(Labels(), 0, {"a": lambda i: i}, evaluate, objective="time", constraints=limits)


def test_a_constraint_is_tested_like_a_tolerance():
    def noisy(level, seed):
        return constrained(lambda case: level * np.exp(np.random.default_rng([seed, case]).normal(0, 0.1)), 0.05)

    assert sum(lk.confirm(noisy(1.06, seed), [1]).accepted for seed in range(20)) <= 1
    assert lk.confirm(noisy(1.0, 0), [1]).accepted
    found = lk.confirm(noisy(1.5, 0), [1]).verdict.subdomains["a"]
    assert (found.status, found.blocked_by) == ("lost", "memory")


def test_a_margin_of_zero_is_met_when_no_case_is_worse():
    assert lk.confirm(constrained(lambda case: 1.0, 0), [1]).accepted
    assert not lk.confirm(constrained(lambda case: 1.0 + (case // 2 == 3), 0), [1]).accepted


def test_three_cases_are_needed():
    assert not judge(GATE, {"a": [1, 1]}).accepted
    assert judge(GATE, {"a": [1, 1, 1]}).accepted


def test_a_refusal_says_which_tolerance_the_data_would_support():
    samples = {"a": with_pwin(0.9999, 30), "b": with_pwin(0.3, 30)}
    tolerance = judge(GATE, samples).supported_tolerance
    assert judge(lk.Gate(tolerance=tolerance), samples).accepted
    assert not judge(lk.Gate(tolerance=0.9 * tolerance), samples).accepted


def test_a_fixed_delta_is_the_plain_rule():
    gate = lk.Gate(delta=0.25)
    assert judge(gate, {"a": with_pwin(0.76), "b": with_pwin(0.99)}).accepted
    assert not judge(gate, {"a": with_pwin(0.74), "b": with_pwin(0.99)}).accepted


def test_of_several_that_pass_the_larger_gain_wins_or_with_delta_the_higher_pwin():
    problem = simulated(lambda h, name, draw: draw.gauss(1, 0.1) if h == 1 else draw.gauss(3, 3), "a")
    assert lk.confirm(problem, [1, 2], gate=lk.Gate(min_cases=100)).best == 2
    assert lk.confirm(problem, [2, 1], gate=lk.Gate(delta=0.05, max_cases=12)).best == 1


def test_when_none_passes_the_result_names_the_blocker_and_the_alternatives():
    problem = simulated(lambda h, name, draw: draw.gauss(1 if (name == "a") == (h == 1) else -1, 0.3), "ab")
    result = lk.confirm(problem, [1, 2])
    assert (result.accepted, result.best) == (False, 0)
    assert len(result.verdict.blockers) == 1
    assert [other.hypothesis for other in result.alternatives] == [3 - result.verdict.hypothesis]
    assert sorted(result.split) == [("a",), ("b",)]
    assert "An alternative won in" in str(result)


def test_an_undecided_subdomain_says_about_how_many_cases_it_needs():
    sample = with_pwin(0.85, 50)
    needed = judge(GATE, {"a": sample}).subdomains["a"].cases_needed
    assert 50 < needed < 250
    assert judge(GATE, {"a": np.tile(sample, 2 + needed // 50)}).accepted


def test_a_short_budget_ends_in_a_last_look_and_is_never_passed():
    problem = simulated(lambda h, name, draw: draw.gauss(0.1, 1))
    for budget in (24, 25, 101, 333, 1001):
        counted = Counted(problem.evaluate)
        result = lk.confirm(attrs.evolve(problem, evaluate=counted), [1], budget=budget)
        assert len(counted.calls) == result.evaluations <= budget
        assert min(found.n for found in result.verdict.subdomains.values()) >= 3
