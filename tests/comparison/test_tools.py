"""The output of benchmark tools: real files where they are at hand, and small ones in the forms that those lack."""

import json

import numpy as np
import pytest

import learnkit as lk
from tests.support import shared

LN2 = pytest.approx(np.log(2))


def real(*names, **settings):
    return lk.compare([shared("data", "results", name) for name in names], **settings)


def statuses(comparison):
    return {name: found.status for name, found in comparison.verdict.subdomains.items()}


@pytest.fixture
def pair(tmp_path):
    """Each case's baseline result, result and status."""

    def run(old, new, **settings):
        for name, text in (("old", old), ("new", new)):
            (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        rows = lk.compare(tmp_path / "old", tmp_path / "new", baseline="old", **settings).rows("cases")
        return {row["case"]: (row["baseline_result"], row["result"], row["status"]) for row in rows}

    return run


def test_crc32_is_refused_for_koopman_and_accepted_at_the_offered_tolerance():
    def judge(**settings):
        return real("go/crc-old.txt", "go/crc-new.txt", baseline="crc-old", subdomain="poly", **settings)

    verdict = judge().verdict
    assert (verdict.accepted, verdict.blockers) == (False, ("Koopman",))
    assert verdict.pwin == pytest.approx(0.296, abs=5e-4)
    assert verdict.supported_tolerance == pytest.approx(0.04, abs=0.005)
    assert judge(gate=lk.Gate(tolerance=verdict.supported_tolerance)).accepted == "crc-new"
    assert statuses(judge(measure="MB/s"))["IEEE"] == "won"


def test_the_maxsat_solver_with_the_better_mean_loses_on_maxclicque():
    settings = {"baseline": "qmaxsat0.21comp", "candidates": "qmaxsat0.21g2comp", "floor": 0.01}
    comparison = real("aslib/MAXSAT12-PMS", pattern="benchmarks/([^/]+/[^/]+)", **settings)
    rows = comparison.rows("cases")
    assert sum(row["result"] for row in rows) < sum(row["baseline_result"] for row in rows)
    assert max(row["result"] for row in rows) == 2100
    assert (comparison.verdict.kind, statuses(comparison)["pms_crafted/maxclicque"]) == ("trade-off", "lost")


@pytest.mark.parametrize("baseline", ["made_old", "made_old_again"])
def test_two_runs_of_the_same_commands_are_no_win(baseline):
    comparison = real("hyperfine/made_old.json", "hyperfine/made_old_again.json", baseline=baseline)
    assert (comparison.accepted, comparison.verdict.subdomains["all"].n) == (None, 10)


@pytest.mark.parametrize(
    ("tool", "subdomain", "expected"),
    [
        ("hyperfine", "kind", {"seq": "won", "rand": "undecided"}),
        ("gbench", "family", {"BM_Random": "lost", "BM_Sorted": "won"}),
    ],
)
def test_real_pairs(tool, subdomain, expected):
    assert (
        statuses(real(f"{tool}/made_old.json", f"{tool}/made_new.json", baseline="made_old", subdomain=subdomain))
        == expected
    )


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("go/fiber_duplicate_names.txt", 4),
        ("gbench/test1_run1.json", 14),
        ("gbench/googlecpp_output.json", 2),
        ("hyperfine/two.json", 2),
        ("hyperfine/made_failures.json", 2),
        ("pytest-benchmark/0001.json", 1),
        ("pytest-benchmark/several_units.json", 4),
        ("pytest-benchmark/made_old.json", 10),
        ("aslib/SAT11-HAND", 296 * 15),
    ],
)
def test_a_real_file_ties_with_itself(name, cases):
    path = shared("data", "results", name)
    found = lk.compare({"a": path, "b": path}, baseline="a").verdict.subdomains["all"]
    assert (found.n, found.pwin) == (cases, 0.5)


GO_OLD = "pkg: m\nBenchmarkA/n=1-8 \t10\t 4 ns/op\t 9 B/op\nBenchmarkA/n=2-8 10 4 ns/op\nBenchmarkB-8 10 6 ns/op\n"
GO_NEW = """goos: linux
pkg: m
BenchmarkA
BenchmarkA/n=1-2 \tprinted by the benchmark
      10\t 1 ns/op\t 3 B/op
BenchmarkA/n=1-2 10 3e0 ns/op 3 B/op
--- FAIL: BenchmarkA/n=2
    a_test.go:4: boom
--- FAIL: BenchmarkA
--- SKIP: BenchmarkB
FAIL\tm\t0.4s
"""


@pytest.mark.parametrize("as_json", [False, True])
def test_go_with_output_failures_and_another_number_of_processors(pair, as_json):
    pieces = [GO_NEW[start : start + 30] for start in range(0, len(GO_NEW), 30)]
    new = "\n".join(json.dumps({"Action": "output", "Output": piece}) for piece in pieces) if as_json else GO_NEW
    assert pair(GO_OLD, new) == {
        "BenchmarkA/n=1": (4, 2, "compared"),
        "BenchmarkA/n=2": (4, None, "failed"),
        "BenchmarkB": (6, None, "skipped"),
    }
    assert pair(GO_OLD, new, measure="B/op")["BenchmarkA/n=1"] == (9, 3, "compared")


def test_go_keeps_processor_counts_apart_and_follows_a_stated_direction(tmp_path):
    lines = "note: {0}\nBenchmarkA 1 {1} hits\nBenchmarkA-2 1 {1} hits\nBenchmarkA-4 1 {1} hits\n"
    (tmp_path / "f").write_text("Unit hits better=higher\n" + lines.format("before", 1) + lines.format("after", 2))
    assert lk.compare(tmp_path / "f", baseline="before").verdict.subdomains["all"].improvements == (LN2,) * 3


GOOGLE_CONSOLE = """Run on (2 X 2445 MHz CPU s)
Benchmark             Time             CPU   Iterations
-------------------------------------------------------
f<int, int>/8      1.00 us         1.00 us       100 items_per_second=1M/s
f<int, int>/8      3.00 us         3.00 us       100 items_per_second=1M/s
f<int, int>/8_mean   2.00 us       2.00 us         2
f<int, int>/8_stddev 1.41 us       1.41 us         2
f<int, int>/8_cv     70.0 %        70.0 %          2
g            ERROR OCCURRED: 'bad'
"""
GOOGLE_CSV = """Load Average: 0.1, 0.2, 0.3
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message
"f<int, int>/8",100,2,2,us,,,,,
"f_BigO",,9,9,N,,,,,
"g",,,,,,,,true,"bad"
"""
GOOGLE_AGGREGATES = {
    "benchmarks": [
        {"name": "f<int, int>/8_mean", "run_type": "aggregate", "real_time": 2, "time_unit": "us"},
        {"name": "f<int, int>/8_stddev", "run_type": "aggregate", "real_time": 9, "time_unit": "us"},
        {"name": "g", "run_type": "iteration", "error_occurred": True, "real_time": 0},
    ]
}


@pytest.mark.parametrize("new", [GOOGLE_CONSOLE, GOOGLE_CSV, GOOGLE_AGGREGATES], ids=["console", "csv", "aggregates"])
def test_google_benchmark_forms(pair, new):
    old = {"benchmarks": [{"name": name, "real_time": 4, "time_unit": "us"} for name in ("f<int, int>/8", "g")]}
    assert pair(old, new) == {"f<int, int>/8": (4, 2, "compared"), "g": (4, None, "failed")}


def test_hyperfine_versions_and_csv_match_by_parameters(pair):
    first = {"results": [{"command": f"old {n}", "mean": 4, "parameters": {"n": n}} for n in "12"]}
    second = {
        "schema_version": 2,
        "results": [
            {
                "command": f"new -n {n}",
                "parameters": {"n": {"value": n}},
                "measurements": [{"exit_code": int(n) - 1}],
                "summary": {"instructions": {"mean": 9}, "time_wall_clock": {"mean": 2, "unit": "second"}},
            }
            for n in "12"
        ],
    }
    assert pair(first, second) == {"n=1": (4, 2, "compared"), "n=2": (4, None, "failed")}
    assert pair(first, "command,mean,stddev,parameter_n\nz 1,1,0,1\nz 2,3,0,2\n")["n=2"] == (4, 3, "compared")


def test_hyperfine_commands_match_by_their_arguments(pair):
    old, new = ({"results": [{"command": f"./{name} {file}", "mean": 1} for file in "ab"]} for name in ("old", "new"))
    assert list(pair(old, new)) == ["a", "b"]


def test_one_hyperfine_file_holds_a_hypothesis_a_command():
    results = [
        {"command": f"{program} {n}", "mean": mean, "parameters": {"n": n}}
        for n in "123"
        for program, mean in (("gzip -1", 1), ("xz", 2))
    ]
    assert lk.compare({"results": results}, baseline="xz").accepted == "gzip -1 {n}"


def test_a_pytest_parameter_can_be_the_hypothesis():
    benchmarks = [
        {
            "fullname": f"t.py::t[{how}-{n}]",
            "params": {"how": f"<function {how} at 0x1>", "n": n},
            "stats": {"data": [t]},
        }
        for n in range(3)
        for how, t in (("slow", 2), ("fast", 1))
    ]
    assert lk.compare({"benchmarks": benchmarks}, baseline="slow").accepted == "fast"


SCENARIO = """@relation r
@attribute instance_id string
@attribute repetition numeric
@attribute algorithm string
@attribute quality numeric
@attribute time numeric
@attribute runstatus {ok, timeout, crash}
@data
i,1,a,1,10,ok
i,1,b,3,1000,timeout
j,1,a,1,10,ok
j,1,b,?,0.1,crash
"""


@pytest.mark.parametrize(
    "description",
    [
        "performance_measures:\n  - quality\n  - time\nmaximize:\n- yes\n- no\n"
        "performance_type: [solution_quality, runtime]\nalgorithm_cutoff_time: 100 # s\n",
        "performance_measures: quality, time\nmaximize: true, false\n"
        "performance_type: solution_quality, runtime\nalgorithm_cutoff_time: '100'\n",
    ],
)
def test_an_aslib_description_gives_direction_and_cutoff(tmp_path, description):
    (tmp_path / "algorithm_runs.arff").write_text(SCENARIO)
    (tmp_path / "description.txt").write_text(description)
    for measure, expected in ((None, [np.log(3), None]), ("time", [np.log(0.1)] * 2)):
        rows = lk.compare(tmp_path, baseline="a", measure=measure).rows("cases")
        assert [row["improvement"] for row in rows] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"results": [{"command": "x",\n"mean": 1', "line 2: not valid JSON"),
        ('{"results": [{"command": "x"}]}', "not as hyperfine writes it"),
        ('{"benchmarks": []}', "no benchmark results"),
        ("[" * 100_000, "nested too deeply"),
        ("Benchmark 1: x\n  Time (mean ± σ):  1 ms ± 0 ms\n", "--export-json"),
        ("goos: linux\nPASS\nBenchmarkX\n", "no benchmark results"),
        ("Dear reader,\nthese, I fear\nare no, results\n", "holds no results"),
    ],
    ids=range(7),
)
def test_damaged_output_is_refused(pair, text, message):
    with pytest.raises(lk.LearnkitError, match=message):
        pair(text, text)


def go(names, suffix="", figures="4 ns/op"):
    return "".join(f"Benchmark{name}{suffix} 10 {figures}\n" for name in names)


@pytest.mark.parametrize("names", [["H/SHA-256"], ["H/SHA-256", "H/SHA-512"], ["H/SHA-256", "H/MD5", "Sort"]])
@pytest.mark.parametrize("suffixes", [("", "-8"), ("-8", ""), ("-4", "-8")])
def test_a_go_name_may_end_in_a_number_on_any_count_of_cpus(pair, names, suffixes):
    old, new = (go(names, suffix) for suffix in suffixes)
    assert pair(old, new, subdomain="arg1") == {f"Benchmark{name}": (4, 4, "compared") for name in names}


def test_a_go_unit_may_start_with_a_digit(pair):
    old, new = go("A", figures="100 ns/op 50 99th-ns"), go("A", figures="100 ns/op 20 99th-ns")
    assert pair(old, new, measure="99th-ns") == {"BenchmarkA": (50, 20, "compared")}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Benchmark   Time   CPU   Iterations\n", "{} {time} ns {time} ns {}\n"),
        ("name,iterations,real_time,cpu_time,time_unit\n", "{},{},{time},{time},ns\n"),
    ],
)
def test_googles_own_aggregates_are_no_cases_but_a_benchmark_with_such_a_name_is(pair, header, row):
    aggregates = [(f"f_{name}", 2, 99) for name in ("mean", "median", "stddev", "max", "p_90")]
    entries = [("f", 500, 1), ("f", 500, 3), *aggregates, ("f_min", 700, 5)]
    text = header + "".join(row.format(name, iterations, time=time) for name, iterations, time in entries)
    assert pair(text, text) == {"f": (2, 2, "compared"), "f_min": (5, 5, "compared")}


@pytest.mark.parametrize("word", ["inf", "-inf", "nan", "-nan", "Infinity"])
def test_google_json_may_hold_numbers_as_c_prints_them(pair, word):
    text = f'{{"benchmarks": [{{"name": "f/k: inf, x", "rate": {word},\n"real_time": 2, "last": {word}\n}}]}}'
    assert pair(text, text) == {"f/k: inf, x": (2, 2, "compared")}


def pytest_entry(name, params, time):
    return {"fullname": f"t.py::{name}", "params": params, "stats": {"mean": time}}


@pytest.mark.parametrize("settings", [{"subdomain": "n"}, {"subdomain": "arg1", "hypothesis": "arg2"}])
def test_pytest_parameters_keep_their_names_beside_an_object(settings):
    benchmarks = [
        pytest_entry(f"t[{n}-{how}]", {"impl": f"UNSERIALIZABLE[<function {how} at 0x7f{n}>]", "n": n}, time)
        for n in (100, 200)
        for how, time in (("loop", 2), ("builtin", 1))
    ]
    verdict = lk.compare({"benchmarks": benchmarks}, baseline="loop", **settings).verdict
    assert (verdict.hypothesis, {n: found.mean for n, found in verdict.subdomains.items()}) == (
        "builtin",
        {"100": LN2, "200": LN2},
    )


def test_other_tests_in_the_file_are_no_candidates():
    benchmarks = [
        pytest_entry(f"test_sum[{how}-{n}]", {"how": how, "n": n}, time)
        for n in range(6)
        for how, time in (("loop", 2), ("builtin", 1))
    ]
    others = [pytest_entry("test_plain", None, 1), pytest_entry("test_sort[quick]", {"how": "quick"}, 1)]
    comparison = lk.compare({"benchmarks": benchmarks + others}, baseline="loop")
    assert (list(comparison.candidates), comparison.accepted) == (["builtin"], "builtin")
    assert "(none), quick" in comparison.notes[0]


def test_hyperfines_memory_comes_with_a_warning_after_a_first_command():
    data = {"results": [{"command": name, "mean": 1, "memory_usage_byte": [900, 900]} for name in ("big", "small")]}
    assert "largest of all runs so far" in str(lk.compare(data, baseline="big", measure="memory"))
    assert "largest" not in str(lk.compare(data, baseline="big"))


@pytest.mark.parametrize("stored", ["100", "1000"])
@pytest.mark.parametrize("described", [False, True])
def test_under_par10_a_timeout_scores_ten_times_the_cutoff(tmp_path, stored, described):
    (tmp_path / "algorithm_runs.arff").write_text(
        SCENARIO.replace("time numeric", "PAR10 numeric").replace("1000", stored).replace(",10,", ",50,")
    )
    if described:
        (tmp_path / "description.txt").write_text("performance_type: runtime\nalgorithm_cutoff_time: 100\n")
    assert [row["result"] for row in lk.compare(tmp_path, baseline="a", measure="PAR10").rows("cases")] == [1000, 1000]
    rows = lk.compare(tmp_path, baseline="a", measure="PAR10", penalty=300).rows("cases")
    assert [row["result"] for row in rows] == [300, 300]
