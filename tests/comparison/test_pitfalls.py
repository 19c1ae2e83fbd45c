"""Inputs that have tripped other tools for judging results."""

import json

import numpy as np
import pytest

import learnkit as lk


@pytest.fixture
def judge(tmp_path):
    def run(baseline="old", files=None, **settings):
        for name, text in files.items():
            (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return lk.compare([tmp_path / name for name in files], baseline=baseline, **settings)

    return run


def only(comparison):
    (found,) = comparison.verdict.subdomains.values()
    return found


def speedups(comparison):
    return pytest.approx(np.exp(only(comparison).improvements).tolist())


def halved(n=12):
    return {"old": dict.fromkeys(range(n), 200), "new": dict.fromkeys(range(n), 100)}


def hyperfine(times, code=0):
    return {"results": [{"command": f"run {n}", "times": times, "exit_codes": [0, code]} for n in range(12)]}


def test_a_missing_case_is_named_and_the_rest_compared():
    comparison = lk.compare({"old": {"x": 40, "y": 9000}, "new": {"x": 40}}, baseline="old")
    assert (only(comparison).n, comparison.accepted) == (1, None)
    assert "missing for new: y." in str(comparison)


@pytest.mark.parametrize("side", ["old", "new"])
def test_nothing_is_accepted_on_a_partial_set_unless_asked(side):
    results = halved()
    results[side]["y"] = 9000
    refused, asked = (lk.compare(results, baseline="old", partial=partial) for partial in (False, True))
    assert (refused.accepted, asked.accepted) == (None, "new")
    assert "--partial" in str(refused)
    assert ": y." in str(asked)


@pytest.mark.parametrize(("old", "new"), [([1, 2, 3], [1, 2, 3]), ([0.1 + 0.2] * 12, [0.3] * 12), ([0] * 3, [0] * 3)])
def test_ties(old, new):
    comparison = lk.compare({"old": old, "new": new}, baseline="old")
    assert (comparison.accepted, only(comparison).pwin, only(comparison).mean) == (None, 0.5, 0)
    assert "a tie" in str(comparison)
    json.dumps(comparison.to_dict(), allow_nan=False)


def test_a_win_without_variance():
    comparison = lk.compare(halved(), baseline="old")
    assert (comparison.accepted, speedups(comparison)) == ("new", [2] * 12)
    assert "50% lower" in str(comparison)


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": "case,old,new\nx,1.9 ns,0.0021 us\n"},
        {"t.csv": "case,old (ns),new [µs]\nx,1.9,0.0021\n"},
        {"t.csv": "case,old,new\n,ns,(us)\nx,1.9,0.0021\n"},
        {"t.csv": "case,hypothesis,value,unit\nx,old,1.9,ns\nx,new,0.0021,us\n"},
        {"old.csv": "case,time_ns\nx,1.9\n", "new.csv": "case,time_us\nx,0.0021\n"},
        {"old.txt": "BenchmarkX 1 1.9 ns/op\n", "new.txt": "BenchmarkX 1 0.0021 us/op\n"},
        {
            "old.json": {"benchmarks": [{"name": "x", "real_time": 1.9, "time_unit": "ns"}]},
            "new.json": {"benchmarks": [{"name": "x", "real_time": 0.0021, "time_unit": "us"}]},
        },
    ],
)
def test_units_are_converted(judge, files):
    assert "new takes 1.105 times as long" in str(judge(files=files))


def test_units_that_do_not_convert_are_refused(judge):
    with pytest.raises(lk.LearnkitError, match="do not convert"):
        judge(files={"t.csv": "case,old,new\nx,1.9 ns,2 MB\n"})


def test_a_first_result_is_not_taken_for_a_heading(judge):
    with pytest.raises(lk.LearnkitError, match=r"seems to start with a result, 2\.5"):
        judge(files={"old.txt": "2.5\n3.5\n", "new.txt": "1.5\n2.5\n"})


def test_files_that_may_hold_different_measures_are_pointed_out(judge):
    comparison = judge(files={"old.csv": "case,time\nx,2\n", "new.csv": "case,memory\nx,1\n"})
    assert "time against memory" in str(comparison)


def test_a_skipped_run_is_no_win(judge):
    old = [{"name": f"b/{n}", "real_time": 5} for n in range(12)]
    new = [{"name": f"b/{n}", "real_time": 0, "skipped": True} for n in range(12)]
    for partial in (False, True):
        comparison = judge(files={"old.json": {"benchmarks": old}, "new.json": {"benchmarks": new}}, partial=partial)
        assert comparison.accepted is None
        assert "skipped for new" in str(comparison)


@pytest.mark.parametrize("code", [1, None])
def test_a_quick_failure_is_no_win(judge, code):
    comparison = judge(files={"old.json": hyperfine([1, 1]), "new.json": hyperfine([0.002] * 2, code)}, partial=True)
    assert (comparison.accepted, only(comparison).status) == (None, "lost")
    assert "new failed on run 0" in str(comparison)


def test_one_zero_offers_difference_or_a_floor():
    results = {"old": [1, 2, 3], "new": [0, 1, 2]}
    with pytest.raises(lk.LearnkitError, match=r"row 1.*difference.*--floor"):
        lk.compare(results, baseline="old")
    assert only(lk.compare(results, baseline="old", normalization="difference")).improvements == (1, 1, 1)
    assert speedups(lk.compare(results, baseline="old", floor=0.5)) == [2, 2, 1.5]


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": "case,unit,old,new\na,ops/s,500,250\nb,ms/op,8,4\n"},
        {
            "old.txt": "BenchmarkA 1 500 ops/s\nBenchmarkB 1 8 ms/op\n",
            "new.txt": "BenchmarkA 1 250 ops/s\nBenchmarkB 1 4 ms/op\n",
        },
    ],
)
def test_each_unit_has_its_direction(judge, files):
    assert speedups(judge(files=files)) == [0.5, 2]


def test_one_name_in_two_packages_is_two_cases(judge):
    text = "pkg: a\nBenchmarkX-4 1 {} ns/op\npkg: b\nBenchmarkX-4 1 {} ns/op\n"
    assert speedups(judge(files={"old.txt": text.format(2, 30), "new.txt": text.format(1, 10)})) == [2, 3]


def test_repetitions_are_one_case(judge):
    rows = "".join(f"x,{run},old,{2 + run % 2 * 2}\nx,{run},new,1\n" for run in range(10))
    comparison = judge(files={"t.csv": "case,run,solver,time\n" + rows})
    assert (comparison.accepted, speedups(comparison)) == (None, [3])


def test_a_mean_without_samples_loads(judge):
    for old in ({"results": [{"command": "x", "mean": 2}]}, {"benchmarks": [{"name": "x", "stats": {"mean": 2}}]}):
        new = json.dumps(old).replace("2", "1")
        assert speedups(judge(files={"old.json": old, "new.json": new})) == [2]


def test_swapping_columns_keeps_the_winner_and_swapping_roles_complements_pwin():
    old, new = [5, 7, 9, 4, 8], [4, 6, 9.5, 3, 5]
    one, other = (lk.compare(data, baseline="old") for data in ({"old": old, "new": new}, {"new": new, "old": old}))
    assert one.to_dict() == other.to_dict()
    assert lk.compare({"old": old, "new": new}, baseline="new").verdict.pwin == pytest.approx(1 - one.verdict.pwin)


@pytest.mark.parametrize(
    "text",
    ["case,None,NA\n1.10,2,1\n1.1,3,1\n", "case,solver,time\n1.10,None,2\n1.10,NA,1\n1.1,None,3\n1.1,NA,1\n"],
)
def test_names_stay_as_typed(judge, text):
    rows = judge("None", {"t.csv": text}).rows("cases")
    assert [(row["candidate"], row["case"], row["baseline_result"]) for row in rows] == [
        ("NA", "1.10", 2),
        ("NA", "1.1", 3),
    ]


@pytest.mark.parametrize(("last", "pwin", "explained"), [(1.5, 0.993, False), (15, 0.832, True)])
def test_one_large_gain_is_explained(last, pwin, explained):
    results = {"old": [1.1, 1.2, 1.3, 1.4, last], "new": [1] * 5}
    assert ("One large gain widened the spread" in str(lk.compare(results, baseline="old"))) == explained
    comparison = lk.compare(results, baseline="old", normalization="symmetric")
    assert comparison.verdict.pwin == pytest.approx(pwin, abs=5e-4)
    assert ("One large gain widened the spread" in str(comparison)) == explained
    assert ("--normalization log" in str(comparison)) == explained
