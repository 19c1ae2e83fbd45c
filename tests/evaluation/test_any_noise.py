"""The guard, the warnings between subdomains, known bounds, and the guarantee that rests on them."""

import attrs
import numpy as np
import pytest
from scipy import stats

import learnkit as lk
from learnkit.evaluation.looks import plan_looks
from learnkit.evaluation.normalization import Measure
from learnkit.evaluation.objective import Objective, PairedResults
from learnkit.evaluation.statistics import bearable_loss, gaffke_p_value
from learnkit.evaluation.trial import Trial, judge
from learnkit.evaluation.wording import guarantee

GATE = lk.Gate()
LOG, DIFFERENCE = (Measure(maximize=False, normalization=name) for name in ("log", "difference"))
STEADY = np.linspace(0.23, 0.43, 12)
BLOWN = np.append(STEADY[1:], -3)


def proven(verdict):
    return [name for name, found in verdict.subdomains.items() if found.proven]


def judge_results(objective, gate=GATE, **pairs):
    results = {name: PairedResults(*np.array(pair, dtype=float)) for name, pair in pairs.items()}
    gains = {name: objective.measure.gains(one.new, one.old) for name, one in results.items()}
    return judge(gate, gains, results=results, objective=objective)


@pytest.mark.parametrize(("wins", "losses"), [(3, 0), (7, 0), (9, 2), (40, 22), (600, 500)])
def test_on_wins_and_losses_gaffkes_test_is_the_sign_test(wins, losses):
    exact = stats.binomtest(wins, wins + losses, alternative="greater").pvalue
    assert gaffke_p_value(np.array([1.0] * wins + [0] * 5 + [-1] * (losses + 1))) == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("size", [5, 20, 100])
def test_gaffkes_p_value_agrees_with_a_bayesian_bootstrap(size):
    rng = np.random.default_rng(size)
    sample = np.append(rng.exponential(size=size), -size / 3)
    sampled = np.mean(rng.dirichlet(np.ones(size + 1), 40_000) @ sample <= 0)
    assert gaffke_p_value(sample * 1e-9) == pytest.approx(sampled, rel=0.1)


def test_the_bearable_loss_is_one_that_the_test_would_pass():
    assert bearable_loss(np.full(20, 0.5), 0.05) == pytest.approx(0.5 / (20 ** (1 / 20) - 1))
    sample = np.random.default_rng(0).normal(1, 1, 40)
    assert 0.03 < gaffke_p_value(np.append(sample, -bearable_loss(sample, 0.05))) < 0.052
    assert bearable_loss(sample - 1, 0.05) == bearable_loss(np.zeros(5), 0.05) == 0


def test_a_blow_up_in_one_subdomain_warns_the_others():
    samples = {"a": BLOWN, "b": STEADY, "sure": np.tile(STEADY, 20)}
    assert proven(judge(GATE, samples)) == ["sure"]
    assert proven(judge(GATE, samples, shares_tails=False)) == ["b", "sure"]
    assert proven(judge(GATE, {"a": [0.3] * 11 + [-3], "b": [0.3] * 12})) == []


def test_a_steady_loss_is_no_warning_and_nor_is_a_smaller_gain():
    assert proven(judge(GATE, {"a": STEADY - 3, "b": STEADY})) == ["b"]
    assert proven(judge(GATE, {"a": BLOWN + 2.99, "b": STEADY})) == ["a", "b"]


def test_a_warning_is_in_proportion_to_the_subdomains_own_scale():
    assert proven(judge(GATE, {"large": 1e6 * BLOWN, "small": np.tile(STEADY, 12)})) == ["small"]
    assert proven(judge(GATE, {"small": 1e-3 * BLOWN, "large": STEADY})) == ["large"]


def test_a_later_blow_up_elsewhere_reopens_an_early_win():
    trial, look = Trial(GATE, "ab"), plan_looks(GATE, 384)[0]
    trial.look({"a": (np.tile(STEADY, 2)[:, None], look)})
    assert trial.open_subdomains() == ["b"]
    trial.look({"b": (np.append(STEADY, BLOWN)[:, None], look)})
    assert trial.open_subdomains() == ["a", "b"]


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng, size: 1 - rng.exponential(size=size),
        lambda rng, size: np.exp(0.5) - rng.lognormal(size=size),
        lambda rng, size: np.where(rng.random(size) < 0.1, -3, 1 / 3) + rng.uniform(-0.1, 0.1, size),
    ],
)
def test_a_bad_tail_stays_within_the_risk(noise):
    samples = noise(np.random.default_rng(0), (100, 4, 20))
    assert sum(bool(proven(judge(GATE, dict(zip("abcd", one, strict=True))))) for one in samples) <= 5


@pytest.mark.parametrize("cases", [3, 4, 6, 8, 14])
def test_with_0_1_losses_the_risk_holds_exactly(cases):
    """The candidate is right just where the baseline is wrong, which is half of the time."""
    wrong = [np.arange(cases) < losses for losses in range(cases + 1)]
    accepted = [judge_results(Objective(), a=(new, ~new)).accepted for new in wrong]
    assert stats.binom.pmf(range(cases + 1), cases, 0.5) @ accepted <= 0.05
    assert accepted[0] == (cases > 4)


def test_a_candidate_that_reaches_the_cut_off_must_bear_a_timeout_on_a_usual_case():
    def passes(cases, hardest):
        return judge_results(Objective(LOG, ceiling=100), a=([0.7] * cases + [hardest], [1] * cases + [100])).accepted

    assert [passes(20, 99), passes(20, 100), passes(60, 100)] == [True, False, True]


def test_a_cut_off_limits_what_a_warning_can_mean():
    near = (20 * np.exp(-STEADY), np.full(12, 20.0))
    far = (np.exp(-BLOWN), np.ones(12))
    assert proven(judge_results(Objective(LOG), near=near, far=far)) == []
    assert proven(judge_results(Objective(LOG, ceiling=21), near=near, far=far)) == ["near"]


@pytest.mark.parametrize(
    ("objective", "cases", "ending"),
    [
        (Objective(LOG), 5, ", apart from losses beyond 133%, which strike under 1 case in 2."),
        (Objective(LOG), 300, ", apart from losses beyond a factor of 1,000, which strike under 1 case in 100."),
        (Objective(LOG, floor=0.1, ceiling=10), 300, "."),
        (Objective(DIFFERENCE, ceiling=10), 20, ", apart from losses beyond 6.19, which strike under 1 case in 7."),
        (Objective(DIFFERENCE, ceiling=10), 40, "."),
    ],
)
def test_the_guarantee_makes_no_exception_where_the_cases_bear_a_known_bound(objective, cases, ending):
    verdict = judge_results(objective, a=([1] * cases, [2] * cases))
    assert (
        guarantee(verdict.subdomains, objective.measure, 0)
        == f"Guarantee for any noise: better on average in a{ending}"
    )


def test_the_guarantee_names_each_limit_where_none_serves_all():
    sample = np.append(np.linspace(0, 2, 14), -1.5)
    verdict = judge(lk.Gate(tolerance=0.01), {"a": sample, "b": 100 * sample, "tied": np.linspace(-1e-3, 1e-3, 30)})
    words = guarantee(verdict.subdomains, DIFFERENCE, 0.01)
    assert "at most 0.01 worse on average in a, b and tied" in words
    assert all(f"in {name}" in words.partition("beyond")[2] for name in verdict.subdomains)
    assert guarantee(judge(GATE, {"a": -sample}).subdomains, DIFFERENCE, 0) == ""


def test_a_verdict_from_another_rule_says_only_what_it_could_have_missed():
    verdict = judge(attrs.evolve(GATE, delta=0.05), {"a": np.ones(20)})
    assert guarantee(verdict.subdomains, LOG, 0) == "A fault that strikes under 1 case in 7 could have been missed."


@pytest.mark.parametrize("share", [0.015, 0.05, 0.2, 0.35])
def test_the_guarantee_is_true_for_a_blow_up_of_any_frequency(share):
    """With a mean of zero, a proof is true only if its exception covers the blow-up, and its frequency."""
    loss, false = (1 - share) / share, 0.0
    for count in range(21):
        found = judge(GATE, {"a": [-loss] * count + [1.0] * (20 - count)}).subdomains["a"]
        if found.proven and not (found.loss_limit < loss and share < found.loss_share):
            false += stats.binom.pmf(count, 20, share)
    assert false <= 0.05
