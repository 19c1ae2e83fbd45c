"""One suite for all executors, then what is particular to processes and to Dask."""

import contextlib
import ctypes
import ctypes.util
import faulthandler
import logging
import math
import os
import re
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cloudpickle
import distributed
import numpy as np
import psutil
import pytest

import learnkit as lk
from learnkit import LearnkitError
from learnkit.engine.evaluator import Evaluator, Failure
from learnkit.engine.executors import open_executor, outpost
from learnkit.engine.executors.batching import Backlog, Pace
from learnkit.spaces import Integer, Parameters, Real

cloudpickle.register_pickle_by_value(sys.modules[__name__])
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def local_cluster(**settings):
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        **settings,
    )


@pytest.fixture(scope="module")
def client():
    with (
        local_cluster(n_workers=2, threads_per_worker=1, processes=False) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def evaluator_of(evaluate, cases=range(10**6), **settings):
    settings = {"objective": None, "constraints": {}} | settings
    return Evaluator(SimpleNamespace(evaluate=evaluate, subdomains={"all": cases}, **settings))


@pytest.fixture
def executor(kind, request, monkeypatch):
    """Opens an executor of this kind on an `evaluate`."""
    settings = {
        "in process": {},
        "one worker": {"timeout": 1000},
        "two workers": {"workers": 2},
        "fresh interpreters": {"timeout": 1000},
        "dask": {"client": request.getfixturevalue("client") if kind == "dask" else None},
    }[kind]
    monkeypatch.setenv("LEARNKIT_FORK", "0" if kind == "fresh interpreters" else "1")
    with contextlib.ExitStack() as stack:

        def opened(evaluate, **limits):
            evaluator = evaluate if isinstance(evaluate, Evaluator) else evaluator_of(evaluate)
            return stack.enter_context(contextlib.closing(open_executor(evaluator, **settings | limits)))

        yield opened


def run(executor, count, hypothesis=None, deadline=math.inf):
    results = list(executor.run([(hypothesis, "all", case, case + 7) for case in range(count)], deadline))
    assert len(dict(results)) == len(results)
    return [measurement for _, measurement in sorted(results, key=lambda result: result[0])]


def kinds(measurements):
    return {index: each.kind for index, each in enumerate(measurements) if isinstance(each, Failure)}


def log(path, *numbers):
    with path.open("a") as file:
        print(*numbers, file=file)


def logged(path):
    return sorted(map(int, path.read_text().split())) if path.exists() else []


def eventually(condition, seconds=30):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def running(pids):
    def alive(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    return [pid for pid in pids if alive(pid)]


def segfault():
    faulthandler.disable()
    ctypes.string_at(0)


@pytest.mark.parametrize("kind", ["in process", "one worker", "two workers", "fresh interpreters", "dask"])
class TestEveryExecutor:
    def test_closures_seeds_and_local_classes_give_the_plain_result(self, executor):
        class Rule:
            weight = 3

        offset = np.arange(20_000)  # large enough that a Dask worker must ask for it
        opened = executor(lambda h, case, seed: h.weight * case + seed + offset[case] + isinstance(h, Rule))
        for count in (0, 1, 3000, 5):
            assert run(opened, count, Rule()) == [5 * case + 8 for case in range(count)]

    def test_bad_results_fail_alone_and_a_fault_of_the_problem_is_raised(self, executor):
        def evaluate(hypothesis, case):
            if case == 1:
                raise RuntimeError("long story " * 50_000)
            return {2: None, 3: {"cost": math.nan, "size": 1}, 6: {"other": 1}}.get(case, {"cost": case, "size": 2})

        opened = executor(evaluator_of(evaluate, objective="cost", constraints={"size": None}))
        results = run(opened, 6)
        assert kinds(results) == {1: "raised", 2: "invalid", 3: "invalid"}
        assert "RuntimeError: long story" in results[1].detail
        assert results[5] == (5, 2)
        with pytest.raises(LearnkitError, match="returned the measures"):
            run(opened, 7)

    def test_no_job_starts_after_the_deadline(self, executor):
        opened = executor(lambda h, case: time.sleep(0.01) or time.monotonic())
        run(opened, 8)
        assert run(opened, 5, deadline=time.monotonic()) == []
        assert len(run(opened, 10_000, deadline=time.monotonic() + 0.3)) < 200


@pytest.mark.parametrize("kind", ["one worker", "two workers", "dask"])
class TestIsolation:
    def test_a_crash_fails_alone_and_no_job_is_repeated(self, executor, tmp_path):
        def evaluate(hypothesis, case):
            log(tmp_path / "calls", case)
            if case == 150:
                segfault()
            return os._exit(3) if case == 151 else case

        results = run(executor(evaluate), 400)
        assert kinds(results) == {150: "crashed", 151: "crashed"}
        assert "Segmentation" in results[150].detail
        assert "status 3" in results[151].detail
        assert results[:150] + results[152:] == [*range(150), *range(152, 400)]
        assert logged(tmp_path / "calls") == list(range(400))

    def test_a_hang_in_c_fails_alone_and_its_children_die(self, executor, tmp_path):
        def evaluate(hypothesis, case):
            if case == 50:
                children = [subprocess.Popen(["sleep", "600"], start_new_session=new) for new in (False, True)]
                log(tmp_path / "pids", os.getpid(), *(child.pid for child in children))
                subprocess.run(["sh", "-c", f"sleep 600 & echo $! >> {tmp_path / 'pids'}"], check=True)
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock
            return case

        results = run(executor(evaluate, timeout=1.5), 100)
        assert kinds(results) == {50: "timed out"}
        assert len(results) == 100
        assert len(logged(tmp_path / "pids")) == 4
        assert not running(logged(tmp_path / "pids"))

    def test_closing_kills_work_in_flight(self, executor, tmp_path):
        def evaluate(hypothesis, case):
            if case:
                log(tmp_path / "pids", os.getpid(), subprocess.Popen(["sleep", "600"]).pid)
                time.sleep(600)
            return 0

        opened = executor(evaluate)
        results = opened.run([(None, "all", case, 0) for case in range(2)], math.inf)
        assert next(results) == (0, 0)
        eventually(lambda: logged(tmp_path / "pids"))
        opened.close()
        eventually(lambda: not running(logged(tmp_path / "pids")))

    def test_a_hungry_evaluation_fails_alone(self, executor):
        def evaluate(hypothesis, case):
            if case == 3:
                return len(b"x" * 80 * 2**20)  # gone again at once
            if case == 5:
                subprocess.run([sys.executable, "-c", "import time; x = b'x' * 2**27; time.sleep(600)"], check=False)
            return case

        assert kinds(run(executor(evaluate, memory=50), 10)) == {3: "out of memory", 5: "out of memory"}


@pytest.mark.parametrize("kind", ["one worker"])
class TestProcesses:
    def test_the_timeout_is_for_each_job_not_the_batch(self, executor):
        opened = executor(lambda h, case: time.sleep(0.3 * (case >= 50)) or case, timeout=1.2)
        assert run(opened, 55) == list(range(55))

    def test_results_are_not_held_up_by_a_slow_job_in_their_batch(self, executor):
        opened = executor(lambda h, case: time.sleep(600 * (case == 90)) or case)
        results = opened.run([(None, "all", case, 0) for case in range(100)], math.inf)
        assert [next(results)[0] for _ in range(90)] == list(range(90))

    def test_a_leak_does_not_fail_later_evaluations(self, executor):
        leak = []
        assert not kinds(run(executor(lambda h, case: leak.append(b"x" * 8 * 2**20) or case, memory=50), 20))

    def test_a_worker_is_kept_and_one_killed_while_idle_costs_nothing(self, executor):
        opened = executor(lambda h, case: os.getpid())
        (pid,) = {*run(opened, 5), *run(opened, 5)}
        os.kill(int(pid), signal.SIGKILL)
        eventually(lambda: not running([int(pid)]))
        results = run(opened, 5)
        assert len(results) == 5
        assert not kinds(results)

    def test_an_evaluation_that_kills_its_whole_group_fails_alone(self, executor):
        opened = executor(lambda h, case: os.killpg(0, signal.SIGKILL) if case == 2 else case)
        assert kinds(run(opened, 5)) == {2: "crashed"}

    def test_a_fork_inherits_what_cannot_be_pickled_but_a_hypothesis_must_pickle(self, executor):
        lock = threading.Lock()
        opened = executor(lambda h, case: lock.locked())
        assert run(opened, 1) == [0]
        with pytest.raises(LearnkitError, match="A hypothesis cannot be sent"):
            run(opened, 1, lock)

    def test_forks_do_not_repeat_the_global_random_numbers(self, executor):
        assert len({run(executor(lambda h, case: np.random.random()), 1)[0] for _ in range(2)}) == 2


@pytest.mark.parametrize("kind", ["fresh interpreters", "dask"])
def test_a_problem_that_cannot_travel_is_named(executor):
    class Homesick:
        def __reduce__(self):
            return __import__, ("a_module_that_workers_lack",)

    with pytest.raises(LearnkitError, match="The problem cannot be sent"):
        run(executor(evaluator_of(max, [threading.Lock()])), 1)
    with pytest.raises(LearnkitError, match=r"could not load the problem.*a_module_that_workers_lack"):
        run(executor(evaluator_of(max, [Homesick()])), 1)


@pytest.mark.parametrize("kind", ["fresh interpreters"])
def test_fresh_interpreters_are_isolated_too(executor):
    opened = executor(lambda h, case: [segfault, int, lambda: time.sleep(600)][case](), timeout=1.5)
    assert kinds(run(opened, 3)) == {0: "crashed", 2: "timed out"}


@pytest.mark.parametrize("kind", ["two workers", "dask"])
def test_learn_gives_one_result_whatever_the_workers(kind, client):
    def evaluate(h, case, seed):
        if h["n"] == 5:
            segfault() if os.getpid() != home else 1 / 0
        return 1 + (h["n"] - 7) ** 2 + h["x"] + np.random.default_rng([seed, h["n"]]).random()

    home, space = os.getpid(), Parameters({"n": Integer(1, 9), "x": Real(0, 1)})
    problem = lk.Problem(space, {"n": 2, "x": 0.5}, {"odd": int, "even": int}, evaluate)
    spread = {"executor": client} if kind == "dask" else {"workers": 2}
    alone, together = (lk.learn(problem, budget=300, **where) for where in ({}, spread))
    assert alone.accepted
    assert (alone.best, alone.evaluations, alone.verdict.pwin) == (
        together.best,
        together.evaluations,
        together.verdict.pwin,
    )


SCRIPT = """
    import os, subprocess, sys, time, types
    from learnkit.engine.evaluator import Evaluator
    from learnkit.engine.executors import open_executor

    def evaluate(hypothesis, case):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        with open(PIDS, "a") as file:
            print(os.getppid(), os.getpid(), child.pid, file=file)
        time.sleep(600)

    PIDS = os.path.abspath("pids")
    print("top of the script")
    problem = types.SimpleNamespace(evaluate=evaluate, subdomains={"all": [0]}, objective=None, constraints={})
    client = __import__("distributed").Client(sys.argv[1]) if sys.argv[1:] else None
    executor = open_executor(Evaluator(problem), workers=2, client=client)
    try:
        list(executor.run([(None, "all", 0, 0)] * 2, float("inf")))
    except KeyboardInterrupt:
        executor.close()
"""


@pytest.mark.parametrize(
    ("kind", "number"),
    [
        ("forks", signal.SIGKILL),
        ("forks", signal.SIGINT),
        ("fresh interpreters", signal.SIGKILL),
        ("dask", signal.SIGKILL),
    ],
)
def test_nothing_outlives_a_script_without_a_main_guard(kind, number, tmp_path, request):
    (tmp_path / "script.py").write_text(textwrap.dedent(SCRIPT))
    address = [request.getfixturevalue("client").scheduler.address] if kind == "dask" else []
    with subprocess.Popen(
        [sys.executable, "script.py", *address],
        cwd=tmp_path,
        env=os.environ | {"LEARNKIT_FORK": "1" if kind == "forks" else "0"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        try:
            eventually(lambda: len(logged(tmp_path / "pids")) == 6 or script.poll(), seconds=60)
            assert script.returncode is None, script.stderr.read()
        finally:
            if script.returncode is None:
                os.killpg(script.pid, number)  # the whole group, as a terminal does
        output, errors = script.communicate(timeout=30)
    eventually(lambda: not running(logged(tmp_path / "pids")))
    if number == signal.SIGINT:
        assert (script.returncode, output, errors) == (0, "top of the script\n", "")


def test_a_lost_dask_workers_jobs_run_again(tmp_path):
    def evaluate(hypothesis, case):
        if case == 20 and not (tmp_path / "lost").exists():
            log(tmp_path / "lost", os.getpid())
            psutil.Process().parent().parent().kill()  # the Dask worker above our keeper
            time.sleep(600)
        return case

    with (
        local_cluster(n_workers=1, threads_per_worker=2, processes=True) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        contextlib.closing(open_executor(evaluator_of(evaluate), client=client)) as opened,
    ):
        assert run(opened, 50) == list(range(50))
        assert logged(tmp_path / "lost")
        assert not running(logged(tmp_path / "lost"))


def test_an_idle_outpost_closes_and_opens_again(client, monkeypatch):
    monkeypatch.setattr(outpost, "IDLE_SECONDS", 0.1)
    with contextlib.closing(open_executor(evaluator_of(lambda h, case: os.getpid()), client=client)) as opened:
        pids = set(map(int, run(opened, 4)))
        eventually(lambda: not running(pids))
        assert len(run(opened, 4)) == 4


def test_a_cluster_with_no_workers_is_waited_for_until_the_deadline_and_a_closed_one_is_named(caplog):
    with local_cluster(n_workers=0, processes=False) as cluster:
        with distributed.Client(cluster, set_as_default=False) as client:
            opened = open_executor(evaluator_of(max), client=client)
            assert run(opened, 3, deadline=time.monotonic() + 0.2) == []
            assert "no workers" in caplog.text
        with pytest.raises(LearnkitError, match="out of reach"):
            run(opened, 3)
        opened.close()


def test_another_kind_of_executor_is_refused():
    with pytest.raises(LearnkitError, match=re.escape("must be a Dask client")):
        open_executor(evaluator_of(max), client=ThreadPoolExecutor())


@pytest.mark.parametrize(("seconds", "most"), [(1e-4, 20), (1.0, 1000)])
def test_batches_cover_the_jobs_in_order_and_follow_their_cost(seconds, most):
    backlog, batches = Backlog(1000, Pace(shortest=0.003, longest=0.05, seconds_a_job=seconds)), []
    while backlog:
        batches.append(backlog.take(2))
    assert [index for batch in batches for index in batch] == list(range(1000))
    assert len(batches) <= most
    assert max(map(len, batches)) <= math.ceil(0.05 / seconds)


def test_a_fork_does_not_wait_for_openmp_threads_that_it_lacks():
    gomp = ctypes.CDLL(ctypes.util.find_library("gomp") or pytest.skip("needs GNU OpenMP"))

    def evaluate(hypothesis, case):
        threads = []
        gomp.GOMP_parallel(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(threads.append), None, 2, 0)
        return len(threads)

    assert evaluate(None, 0) == 2
    with contextlib.closing(open_executor(evaluator_of(evaluate), timeout=20)) as opened:
        assert run(opened, 1) == [2]
