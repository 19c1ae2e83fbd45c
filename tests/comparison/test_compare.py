import numpy as np
import pytest
from scipy import stats

import learnkit as lk

OLD = {f"c{n}": 10.0 + n for n in range(12)}
NEW = {case: value / 2 for case, value in OLD.items()}
LONG = [
    {"instance": case, "who": name, "cost": value}
    for name, results in (("old", OLD), ("new", NEW))
    for case, value in results.items()
]


def families(**speedups):
    """Twelve cases a subdomain, with speed-ups that wobble by a per cent."""
    wobble = np.linspace(0.99, 1.01, 12)
    return {
        "subdomain": [name for name in speedups for _ in wobble],
        "old": np.concatenate([speedup * wobble for speedup in speedups.values()]),
        "new": np.ones(12 * len(speedups)),
    }


def sizes(comparison):
    return {name: found.n for name, found in comparison.verdict.subdomains.items()}


def test_means_and_pwin_agree_with_scipy_whatever_the_order_of_rows():
    rng = np.random.default_rng(0)
    times = rng.lognormal(0, 0.3, (2, 3, 9, 4))  # hypothesis, subdomain, case, repetition
    rows = [
        {"solver": "ab"[h], "subdomain": f"s{s}", "case": c, "seed": r, "time": times[h, s, c, r]}
        for h, s, c, r in rng.permutation(list(np.ndindex(times.shape)))
    ]
    verdict = lk.compare(rows, baseline="a").candidates["b"]
    for s, speedups in enumerate(times[0].mean(axis=-1) / times[1].mean(axis=-1)):
        gains, found = np.log(speedups), verdict.subdomains[f"s{s}"]
        assert (found.n, found.mean) == (9, pytest.approx(gains.mean()))
        assert found.pwin == pytest.approx(stats.ttest_1samp(gains, 0, alternative="less").pvalue)


def test_every_shape_of_data_gives_one_result():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"old": OLD, "new": NEW})
    shapes = [
        {"old": OLD, "new": NEW},
        {"old": {case: [value - 1, value + 1] for case, value in OLD.items()}, "new": NEW},
        {"old": {"all": OLD}, "new": {"all": NEW}},
        {"old": list(OLD.values()), "new": np.array(list(NEW.values()))},
        {"old": frame["old"], "new": frame["new"][::-1]},
        {"old": frame[["old"]], "new": frame[["new"]]},
        LONG,
        iter(LONG),
        frame,
        frame.reset_index(drop=True),
        pandas.DataFrame(LONG),
    ]
    found = {"n": 12, "mean": pytest.approx(np.log(2)), "pwin": 1.0, "status": "won"}
    expected = {"accepted": "new", "candidates": {"new": {"accepted": True, "pwin": 1.0, "subdomains": {"all": found}}}}
    expected |= {"proven": {"all": "new"}, "guess": "new"}
    for data in shapes:
        assert lk.compare(data, baseline="old").to_dict() == expected


@pytest.mark.parametrize(
    ("speedups", "tolerance", "kind", "words"),
    [
        ({"a": 2, "b": 1.5}, 0, "better everywhere", "better everywhere"),
        ({"a": 2, "b": 1}, 0.02, "better somewhere", "better somewhere and nowhere more than 2.0% worse"),
        ({"a": 2, "b": 0.5}, 0, "trade-off", "a trade-off"),
        ({"a": 1, "b": 0.5}, 0, "worse", "worse than old"),
        ({"a": 2, "b": 1}, 0, "undecided", "undecided"),
        ({"a": 1, "b": 1}, 0.02, "undecided", "not shown to beat old anywhere"),
    ],
)
def test_the_verdict_in_plain_words(speedups, tolerance, kind, words):
    comparison = lk.compare(families(**speedups), baseline="old", gate=lk.Gate(tolerance=tolerance))
    assert (comparison.verdict.kind, comparison.accepted) == (kind, "new" if kind.startswith("better") else None)
    assert words in comparison.verdict.reason
    assert "cannot confirm it" in str(comparison)


def test_the_risk_is_divided_among_candidates():
    results = {"old": [1.1, 1.2, 1.3, 1.4, 1.5], "new": [1] * 5}
    assert lk.compare(results, baseline="old").accepted == "new"
    results |= {f"other {n}": [2] * 5 for n in range(5)}
    assert lk.compare(results, baseline="old").accepted is None
    assert lk.compare(results, baseline="old", candidates="new").accepted == "new"


def test_the_guard_refuses_what_the_plain_formula_would_pass():
    results = {"old": [10] * 12, "new": [9] * 11 + [13]}
    guarded = lk.compare(results, baseline="old")
    assert (guarded.verdict.pwin > 0.95, guarded.accepted) == (True, None)
    assert lk.compare(results, baseline="old", gate=lk.Gate(delta=0.45)).accepted == "new"


def test_of_several_that_pass_the_larger_improvement_is_taken():
    comparison = lk.compare({"old": [8] * 12, "good": [6] * 12, "best": [2, 4] * 6}, baseline="old")
    assert (comparison.accepted, comparison.candidates["good"].accepted) == ("best", True)


def test_a_subdomain_too_small_to_judge_is_named_and_blocks():
    results = {"subdomain": ["big"] * 12 + ["tiny"] * 2, "old": [2] * 14, "new": [1] * 14}
    comparison = lk.compare(results, baseline="old")
    assert (comparison.accepted, sizes(comparison)) == (None, {"big": 12, "tiny": 2})
    assert "Too small to judge, with under 3 cases: tiny (2)" in str(comparison)


SIZED = {
    "case": ["a/1", "a/2", "b/1", "b/2", "c"],
    "bytes": ["15", "1kB", "4 kB", "1e6", ""],
    "kind": ["x and y", "y", "y", "x", "x"],
    "old": [2] * 5,
    "new": [1] * 5,
}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"subdomain": "KIND"}, {"x and y": 1, "y": 2, "x": 2}),
        ({"pattern": r"(\w)/"}, {"a": 2, "b": 2, "(other)": 1}),
        ({"pattern": r"^\w"}, {"a": 2, "b": 2, "c": 1}),
        ({"rules": ["small: bytes <= 1000", "rest"]}, {"small": 2, "rest": 3}),
        ({"rules": {"p": "bytes > 2k and kind != x or case ~ ^c"}}, {"p": 2, "(other)": 3}),
        ({"rules": "p: kind = 'x and y'\np: kind == y\nq:"}, {"p": 3, "q": 2}),
    ],
)
def test_subdomains(settings, expected):
    assert sizes(lk.compare(SIZED, baseline="old", candidates="new", **settings)) == expected


def test_attributes_may_come_from_another_table_or_from_one_file_only(tmp_path):
    (tmp_path / "old.csv").write_text("case,subdomain,time\na,p,2\nb,q,2\nc,q,2\n")
    (tmp_path / "new.csv").write_text("Case,Time\nc,1\nb,1\na,1\n")
    (tmp_path / "about.csv").write_text("name,nodes\na,5\nb,5\nc,50\n")
    files = tmp_path / "old.csv", tmp_path / "new.csv"
    assert sizes(lk.compare(*files, baseline="old")) == {"p": 1, "q": 2}
    ruled = lk.compare(*files, baseline="old", rules=["few: nodes < 10", "many"], attributes=tmp_path / "about.csv")
    assert sizes(ruled) == {"few": 2, "many": 1}


def test_columns_that_describe_cases_are_no_candidates():
    results = {"benchmark": ["sort"] * 3, "size": [1, 2, 3], "seed": [1, 1, 1], "old": [8] * 3, "new": [9] * 3}
    comparison = lk.compare(results, baseline="old")
    assert (list(comparison.candidates), sizes(comparison)) == (["new"], {"all": 3})


def test_a_column_that_a_rule_reads_may_still_name_the_case():
    assert sizes(lk.compare(LONG, baseline="old", rules=["ones: instance ~ 1", "rest"])) == {"ones": 3, "rest": 9}
    results = {"benchmark": ["sort"] * 3, "size": [1, 2, 3], "old": [8] * 3, "new": [9] * 3, "remark": [""] * 3}
    comparison = lk.compare(results, baseline="old", rules=["small: size < 3", "large"])
    assert (list(comparison.candidates), sizes(comparison)) == (["new"], {"small": 2, "large": 1})


def test_a_total_row_is_no_case_but_a_benchmark_named_sum_is():
    for last, n in ((6, 3), (9, 4)):
        results = {"case": ["a", "b", "c", "Sum"], "old": [2, 4, 6, 2 * last], "new": [1, 2, 3, last]}
        assert sizes(lk.compare(results, baseline="old")) == {"all": n}


def test_several_rows_may_sum_up():
    results = {"case": ["a", "b", "c", "Total", "Mean"], "old": [2, 4, 9, 15, 5], "new": [1, 2, 3, 6, 2]}
    assert sizes(lk.compare(results, baseline="old")) == {"all": 3}


@pytest.mark.parametrize("column", ["speedup", "Change (%)", "nodes", "old_sd", "new std"])
def test_a_column_beside_the_results_wins_nothing_unless_it_is_named(column):
    results = {"old": [8] * 12, "new": [9] * 12, column: [0.9] * 12}
    comparison = lk.compare(results, baseline="old")
    assert (comparison.accepted, list(comparison.candidates)) == (None, ["new"])
    assert f"not as results: {column}." in str(comparison)
    assert lk.compare(results, baseline="old", candidates=column).accepted == column


def test_a_hypothesis_may_have_a_status_column_of_its_own():
    results = {"old_time": [8] * 12, "old_status": ["ok"] * 12, "new_time": [1] * 12, "new_status": ["ok"] * 12}
    results["new_status"][4] = "crash"
    comparison = lk.compare(results, baseline="old_time")
    assert (comparison.accepted, list(comparison.candidates)) == (None, ["new_time"])
    assert "new_time failed on row 5" in comparison.verdict.reason


def test_numbers_may_name_the_hypotheses():
    rows = [{"case": case, "batch": batch, "time": 64 / batch} for case in OLD for batch in (16, 32)]
    assert lk.compare(rows, baseline=16).accepted == "32"


def test_a_win_that_rests_on_a_few_extreme_cases_is_not_called_better():
    results = {"old": [30] * 20 + [1] * 80, "new": [1] * 20 + [3] * 80}
    assert lk.compare(results, baseline="old").accepted is None
    comparison = lk.compare(results, baseline="old", normalization="symmetric")
    assert (comparison.accepted, comparison.verdict.doubtful) == ("new", True)
    words = f"{3**0.8 / 30**0.2:.4g}× worse than old by the geometric mean, and worse on 80 of 100 cases"
    assert words in comparison.verdict.reason
    assert not lk.compare({"old": OLD, "new": NEW}, baseline="old").verdict.doubtful


def test_a_penalty_that_rewards_failure_is_pointed_out():
    results = {"old": [10] * 3, "new": ["crash"] * 3}
    noted = ["failing may look like a gain" in str(lk.compare(results, baseline="old", penalty=p)) for p in (1, 10)]
    assert noted == [True, False]


def test_failures_block_unless_they_are_scored():
    results = {"old": [10] * 30, "new": [1] * 29 + ["timeout"]}
    assert lk.compare(results, baseline="old", partial=True).accepted is None
    assert lk.compare(results, baseline="old", cutoff=20).rows("cases")[-1]["result"] == 20
    assert lk.compare(results, baseline="old", cutoff=20, penalty=200).rows("cases")[-1]["result"] == 200
    assert lk.compare({"old": results["new"], "new": [0.5] * 30}, baseline="old").accepted == "new"


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("status", "SAT", "Time out"),
        ("status", "no error", "error"),
        ("exit_code", 0, 137),
        ("success", True, False),
        ("error", "", "Bus fault"),
    ],
)
def test_a_status_column_marks_failures(column, good, bad):
    rows = [{**row, column: good} for row in LONG]
    assert lk.compare(rows, baseline="old").accepted == "new"
    rows[-1] |= {column: bad, "cost": "n/a"}
    assert "new failed on c11" in lk.compare(rows, baseline="old").verdict.reason


def test_measures_are_never_averaged_together():
    rows = [{**row, "metric": "time"} for row in LONG] + [{**row, "metric": "memory", "cost": 1} for row in LONG]
    with pytest.raises(lk.LearnkitError, match="several measures: time, memory"):
        lk.compare(rows, baseline="old")
    means = [lk.compare(rows, baseline="old", measure=name).verdict.mean for name in ("time", "memory")]
    assert means == pytest.approx([np.log(2), 0])


@pytest.mark.parametrize(
    ("results", "words"),
    [
        ([{**row, "cost": None, "accuracy": row["cost"]} for row in LONG], "--maximize"),
        ([{**row, "host": host} for row in LONG for host in "pq"], "differ in host were averaged"),
        (families(small=2, Small=2), '"small" and "Small" are kept apart'),
        (
            {"kind": ["p"] * 20 + ["q"] * 4, "case": range(24), "old": [9] * 20 + [0.9] * 4, "new": [1] * 24},
            "kind is q",
        ),
        ({"old": [1] * 20 + [3] * 80, "new": [30] * 20 + [1] * 80}, "a few extreme cases decide"),
        ({"metric": ["accuracy"] * 3, "old": [0.9] * 3, "new": [0.8] * 3}, "use --maximize"),
    ],
)
def test_what_may_mislead_is_pointed_out(results, words):
    measure = "accuracy" if words == "--maximize" else None
    assert words in str(lk.compare(results, baseline="old", measure=measure, normalization="symmetric"))


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (LONG, {"baseline": "odl"}, 'baseline "odl"'),
        (LONG, {"baseline": None, "hypothesis": "who"}, "--baseline. Choose from: old, new"),
        (LONG, {"subdomain": "family"}, 'no column or attribute "family"'),
        (LONG, {"pattern": "("}, "no regular expression"),
        (LONG, {"pattern": "zzz"}, "finds no name"),
        (LONG, {"rules": ["size < 3"]}, "NAME: CONDITIONS"),
        (LONG, {"rules": ["a: case < 3"]}, "needs numbers"),
        (LONG, {"rules": ["a"], "pattern": "a"}, "only one"),
        (LONG, {"floor": float("nan")}, "floor must be a finite number"),
        (LONG, {"gate": 0.05}, "must be a Gate"),
        ({"old": [1, 2, 3], "new": [1, "2,x", 3]}, {}, 'line 2: new is "2,x"'),
        ({"old": [1, 2], "new": [1]}, {}, "differ in length"),
        ({"old": {"a": 1}, "new": {"b": 1}}, {}, "no case in common"),
        ({"old": [1, 2]}, {}, "nothing to compare old with"),
        ({"old": [1] * 2000, "new": [1] * 2000}, {"subdomain": "case"}, "2,000 subdomains"),
        ({"old": [1], "new": [2]}, {"measure": "memory"}, 'no measure "memory"'),
        ({"old": [1], "new": [-1]}, {}, "if -1 marks a failed run"),
        (LONG, {"cutoff": 100, "maximize": True}, "a failed run would get the best score"),
        (LONG, {"maximize": "no"}, "True or False"),
        (LONG, {"candidates": "old"}, "old is the baseline"),
        (LONG, {"attributes": {}}, "path of a file"),
        (LONG, {"subdomain": 3, "case": None, "rules": None}, 'no column or attribute "3"'),
        (7, {}, "No results can be read"),
    ],
)
def test_bad_input_says_what_next(data, settings, message):
    with pytest.raises(lk.LearnkitError, match=message):
        lk.compare(data, **{"baseline": "old"} | settings)


def test_the_four_computers_of_wahs_article():
    times = {
        "C75": [30.19, 43.12, 71.93],
        "C76": [30.31, 43.34, 72.49],
        "C86": [26.21, 34.09, 104.51],
        "C99": [40.61, 24.65, 98.41],
    }
    comparison = lk.compare(times, orderings=True)
    orders = {}
    for ordering in comparison.orderings:
        orders.setdefault(ordering.method, []).append("".join(ordering.order))
    assert orders == {
        "ratio": ["C99C86C75C76", "C99C86C75C76", "C75C76C99C86", "C75C76C86C99"],
        "symmetric": ["C99C75C76C86", "C99C75C76C86", "C75C76C86C99", "C86C99C75C76"],
        "harmonic": ["C75C76C86C99", "C75C76C86C99", "C86C75C76C99", "C99C86C75C76"],
        "geometric": ["C86C75C76C99"] * 4,
        "median": ["C75C99C86C76"],
    }
    assert "depends on the baseline under: ratio, symmetric, harmonic." in str(comparison)


def test_orderings_show_ties_and_agreement():
    text = str(lk.compare({"b": [1, 2], "a": [1, 2], "c": [3, 4]}, orderings=True))
    assert "a = b c" in text
    assert "the same order" in text
