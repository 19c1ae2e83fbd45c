import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import learnkit as lk
from learnkit.domains import binpacking, jobshop
from learnkit.spaces import Formula
from tests.benchmarks.jobshop import is_feasible
from tests.support import shared

PRIORITIES = {
    "spt": lambda times, step: times[step],
    "mopnr": lambda times, step: step - len(times),
    "mwkr": lambda times, step: -sum(times[step:]),
    "fdd-mwkr": lambda times, step: Fraction(sum(times[: step + 1]), sum(times[step:])),
}


def non_delay(shop, priority):
    """The textbook definition, in exact arithmetic."""
    machines, times = shop.machines.tolist(), shop.times.astype(int).tolist()
    starts, ready, free = [[] for _ in times], [0] * len(times), [0] * shop.shape[1]
    for _ in range(shop.times.size):
        steps = {job: len(done) for job, done in enumerate(starts) if len(done) < len(times[job])}
        start, _, job = min((max(ready[j], free[machines[j][k]]), priority(times[j], k), j) for j, k in steps.items())
        starts[job].append(start)
        ready[job] = free[machines[job][steps[job]]] = start + times[job][steps[job]]
    return starts


def awkward_shop(seed):
    """Many ties, operations that take no time, and machines visited twice."""
    rng = np.random.default_rng(seed)
    times = rng.integers(0, 4, (6, 4))
    times[:, -1] += 1
    return jobshop.Shop("awkward", rng.integers(0, 3, (6, 4)), times)


@pytest.mark.parametrize("name", PRIORITIES)
def test_named_rules_match_their_definitions(name):
    for shop in [*map(awkward_shop, range(20)), jobshop.generate(10, 6, 0)]:
        assert jobshop.schedule(jobshop.rule(name), shop).starts.tolist() == non_delay(shop, PRIORITIES[name])


def test_named_rules_give_the_known_sums_on_taillards_instances():
    shops = [jobshop.read_shops(shared("data", "jobshop", f"ta{number:02}.txt"))[0] for number in range(1, 81)]
    sums = [sum(jobshop.schedule(jobshop.rule(name), shop).makespan for shop in shops) for name in PRIORITIES]
    assert sums == [236158, 222240, 221765, 219143]


def test_every_rule_gives_a_feasible_schedule():
    space, rng = jobshop.DispatchRules(), np.random.default_rng(0)
    shops = [
        jobshop.generate(1, 1, 0),
        jobshop.generate(8, 5, 1, two_stage=True),
        jobshop.Shop("0", [[0, 1]], [[0, 0]]),
    ]
    rules = [jobshop.rule("time/idle - exp(work_left/waited)", 1), *(space.sample(rng) for _ in range(40))]
    for seed, rule in enumerate(rules):
        for shop in [*shops, awkward_shop(seed)]:
            assert is_feasible(jobshop.schedule(rule, shop))


def test_a_machine_waits_only_as_long_as_the_delay_allows():
    shop = jobshop.Shop("wait", [[1, 0, 2], [0, 1, 2]], [[10, 1, 1], [4, 2, 50]])
    starts = [jobshop.schedule(jobshop.rule("mwkr", delay), shop).starts[1, 1] for delay in (0, 0.6, 0.7, 1)]
    assert starts == [10, 10, 4, 4]  # it arrives at 4, two thirds of the way to the earliest completion, at 6


def test_the_unit_of_time_changes_nothing():
    rule = jobshop.rule(" + ".join(f"{(-1) ** i}*{name}" for i, name in enumerate(jobshop.FEATURES)), 0.75)
    shop = jobshop.generate(12, 8, 3)
    in_hours = jobshop.Shop("hours", shop.machines, shop.times / 64)
    assert (jobshop.schedule(rule, in_hours).starts * 64 == jobshop.schedule(rule, shop).starts).all()


def test_two_stage_shops_keep_the_halves_apart():
    machines = jobshop.generate(20, 10, 0, two_stage=True).machines
    assert (np.sort(machines[:, :5]) == range(5)).all()
    assert (np.sort(machines[:, 5:]) == range(5, 10)).all()


def test_a_saved_rule_keeps_its_delay_and_a_typed_one_has_none(tmp_path):
    lk.check_space(jobshop.DispatchRules())
    rule = jobshop.rule("time + 2*idle", 0.8)
    lk.save(tmp_path / "rule.json", jobshop.DispatchRules(), rule)
    assert jobshop.rule(str(tmp_path / "rule.json")) == rule
    assert jobshop.rule("time + 2*idle").delay == 0
    assert jobshop.rule("FDD/MWKR") == jobshop.problem().incumbent


def test_a_formula_over_other_features_never_reaches_the_kernel():
    with pytest.raises(lk.LearnkitError, match="features"):
        jobshop.schedule(jobshop.Rule(Formula(["x"]).parse("x")), jobshop.generate(3, 3, 0))


def test_own_instances_are_grouped_by_subfolder_or_by_shape(tmp_path):
    counts = {(3, 2): 2, (4, 2): 9, (5, 2): 10, (6, 3): 10, (9, 3): 1}
    shops = [jobshop.generate(*shape, index) for shape, count in counts.items() for index in range(count)]
    groups = jobshop.problem(shops).subdomains
    assert {name: len(group) for name, group in groups.items()} == {"3x2 to 4x2": 11, "5x2": 10, "6x3 to 9x3": 11}
    for plant in ("north", "south"):
        (tmp_path / plant).mkdir()
        (tmp_path / plant / "monday.txt").write_text("1 2\n0 3 1 4\n")
    (tmp_path / "README.md").write_text("Our plants.")
    assert list(jobshop.problem(tmp_path).subdomains) == ["north", "south"]


def test_learning_beats_the_incumbent_on_other_shops():
    problem = jobshop.problem([jobshop.generate(20, 10, index) for index in range(400)])
    result = lk.learn(problem, budget=6000, seed=0)
    others = [jobshop.generate(20, 10, index) for index in range(1000, 1200)]
    learned, before = (
        sum(problem.evaluate(rule, shop) for shop in others) for rule in (result.best, problem.incumbent)
    )
    assert result.accepted
    assert learned < 0.985 * before
    old, new = jobshop.before_and_after(problem, result.best)
    assert old.shop is new.shop
    assert max(bar.end for bar in new.bars()) == new.makespan


def test_without_numba_the_results_are_the_same_and_it_says_so():
    line = (
        "print(j.schedule(j.rule('3*idle - lookahead - urgency/time', 1), j.generate(6, 5, 0)).starts.tolist(), "
        "b.pack(b.rule('waste + crowding/9 + left^3'), b.generate('or', 50, 0)).assignment.tolist())"
    )
    code = (
        f"import sys; sys.modules['numba'] = None; from learnkit.domains import jobshop as j, binpacking as b; {line}"
    )
    slow = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    shop = jobshop.schedule(jobshop.rule("3*idle - lookahead - urgency/time", 1), jobshop.generate(6, 5, 0))
    packing = binpacking.pack(binpacking.rule("waste + crowding/9 + left^3"), binpacking.generate("or", 50, 0))
    assert slow.stdout == f"{shop.starts.tolist()} {packing.assignment.tolist()}\n"
    assert slow.stderr.count("numba is not installed") == 1


def test_widening_lets_a_rule_wait_and_hardly_changes_its_schedules():
    space, rule = jobshop.problem().space, jobshop.rule("fdd-mwkr")
    wide, shops = space.widen(rule, 3, np.random.default_rng(0)), [jobshop.generate(10, 10, i) for i in range(40)]
    before, after = (sum(jobshop.schedule(each, shop).makespan for shop in shops) for each in (rule, wide))
    assert wide.delay == 1
    assert after == pytest.approx(before, rel=0.02)


def test_cached_machine_code_is_not_used_after_a_change_of_the_arithmetic(tmp_path):
    shutil.copytree(Path(lk.__file__).parent, tmp_path / "learnkit", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "small.py").write_text(
        "from learnkit.domains._compiled import kernel\n"
        "from learnkit.spaces.formula import arithmetic, terms\n"
        "@kernel(terms)\n"
        "def run():\n"
        "    return arithmetic.divide(0.0, 0.0)\n"
        "print(run())\n"
    )
    arithmetic, printed = tmp_path / "learnkit/spaces/formula/arithmetic.py", []
    for value in ("1.0", "7.00"):
        arithmetic.write_text(arithmetic.read_text().replace("1.0 if a == 0", f"{value} if a == 0"))
        printed.append(subprocess.check_output([sys.executable, tmp_path / "small.py"], text=True))
    assert printed == ["1.0\n", "7.0\n"]
