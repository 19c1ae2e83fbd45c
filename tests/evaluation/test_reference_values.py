"""The figures of Wah's article, as its own formulas give them, and the properties of Pwin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import learnkit as lk

TIMES = {
    "C75": [30.19, 43.12, 71.93],
    "C76": [30.31, 43.34, 72.49],
    "C86": [26.21, 34.09, 104.51],
    "C99": [40.61, 24.65, 98.41],
}
ORDERS = {  # against C75 or C76, C86, and C99
    "ratio": ["C99 C86 C75 C76", "C75 C76 C99 C86", "C75 C76 C86 C99"],
    "symmetric": ["C99 C75 C76 C86", "C75 C76 C86 C99", "C86 C99 C75 C76"],
    "harmonic": ["C75 C76 C86 C99", "C86 C75 C76 C99", "C99 C86 C75 C76"],
    "log": ["C86 C75 C76 C99"] * 3,
}
results = st.lists(st.tuples(st.floats(0.01, 100), st.floats(0.01, 100)), min_size=2, max_size=20).map(np.transpose)


def order(baseline, normalization):
    return " ".join(sorted(TIMES, key=lambda name: -lk.improvements(TIMES[name], baseline, normalization).mean()))


@pytest.mark.parametrize("normalization", ORDERS)
def test_the_four_computers(normalization):
    expected = [ORDERS[normalization][0], *ORDERS[normalization]]
    assert [order(baseline, normalization) for baseline in TIMES.values()] == expected


def test_the_four_computers_against_their_median():
    assert order(np.median(list(TIMES.values()), axis=0), "symmetric") == "C75 C99 C86 C76"


@pytest.mark.parametrize(
    ("mean", "spread", "expected"),
    [
        (0.336, 1.231, [0.7127, 0.7948, 0.9271]),
        (-0.129, 0.222, [0.1318, 0.0496, 0.0017]),
        (0.514, 0.456, [0.9673, 0.9970, 1.0]),
    ],
)
def test_pwin_at_5_10_and_30_cases(mean, spread, expected):
    found = [lk.pwin(mean + spread * stats.zscore(np.arange(n), ddof=1)) for n in (5, 10, 30)]
    assert found == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("normalization", "faster", "slower"),
    [
        ("symmetric", 1, -1),
        ("log", np.log(2), -np.log(2)),
        ("ratio", 1, -0.5),
        ("harmonic", 0.5, -1),
        ("difference", 2, -4),
    ],
)
def test_twice_as_fast_and_twice_as_slow(normalization, faster, slower):
    assert lk.improvements([2, 8], [4, 4], normalization) == pytest.approx([faster, slower])
    assert lk.improvements([4, 4], [2, 8], normalization, maximize=True) == pytest.approx([faster, slower])


def test_pwin_is_a_one_sided_t_test():
    sample = np.random.default_rng(0).normal(0.2, 1, 17)
    assert lk.pwin(sample) == pytest.approx(1 - stats.ttest_1samp(sample, 0, alternative="greater").pvalue)


@given(results)
def test_swapping_the_contenders_gives_the_complement(pair):
    assert lk.pwin(lk.improvements(*pair)) + lk.pwin(lk.improvements(*pair[::-1])) == pytest.approx(1)


@given(results, st.sampled_from([2.0**-600, 2.0**40]), st.sampled_from(["symmetric", "difference"]))
def test_units_change_nothing(pair, unit, normalization):
    assert lk.pwin(lk.improvements(*pair * unit, normalization)) == pytest.approx(
        lk.pwin(lk.improvements(*pair, normalization))
    )


def test_ties_and_certain_wins():
    assert lk.pwin(lk.improvements([1, 2, 3, 0], [1, 2, 3, 0])) == 0.5
    assert lk.pwin(lk.improvements([0.3] * 12, [0.1 + 0.2] * 12)) == 0.5
    assert lk.pwin(lk.improvements([100] * 12, [200] * 12)) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.improvements([0], [1]), "'difference', or give the results a floor"),
        (lambda: lk.improvements([1, 2], [1]), "2 results and the baseline 1"),
        (lambda: lk.improvements([np.nan], [1]), "NaN"),
        (lambda: lk.improvements([1], [1], "geometric"), "Choose one of symmetric"),
        (lambda: lk.pwin([]), "at least one case"),
        (lambda: lk.Gate(risk=5), "risk must be"),
        (lambda: lk.Gate(tolerance=-1), "tolerance must be"),
        (lambda: lk.Gate(min_cases=50, max_cases=10), "above max_cases"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(lk.LearnkitError, match=message):
        call()
