"""One suite for all executors, then what is particular to each kind."""

import asyncio
import contextlib
import ctypes
import ctypes.util
import faulthandler
import functools
import importlib
import logging
import math
import multiprocessing
import multiprocessing.pool
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import attrs
import cloudpickle
import distributed
import numpy as np
import psutil
import pytest
from joblib.externals import loky

import learnkit as lk
from learnkit import LearnkitError
from learnkit.engine.executors import dask_worker, futures, open_executor
from learnkit.engine.executors.batching import Backlog, Pace
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Censored, Failure, Job, Traced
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


@pytest.fixture(scope="module")
def loky_pool():
    """Its processes are fresh interpreters that outlive a run."""
    with loky.ProcessPoolExecutor(1) as pool:
        yield pool


class Bare(Executor):
    """Only the interface: it does not tell its size."""

    def __init__(self, inner):
        self.submit, self.shutdown = inner.submit, inner.shutdown


def forked_pool():
    return ProcessPoolExecutor(2, multiprocessing.get_context("fork"))


def evaluator_of(evaluate, cases=range(10**6), **settings):
    return Evaluator(lk.Problem(None, None, {"all": cases}, evaluate, **settings))


def as_async(evaluate):
    @functools.wraps(evaluate)
    async def call(*args, **keywords):
        await asyncio.sleep(0)
        return evaluate(*args, **keywords)

    return call


@pytest.fixture
def where(kind, request, monkeypatch):
    """The keywords of `open_executor` for this kind."""
    monkeypatch.setenv("LEARNKIT_FORK", "0" if kind == "fresh interpreters" else "1")
    pools = {"threads": lambda: ThreadPoolExecutor(3), "bare": lambda: Bare(ThreadPoolExecutor(1))}
    if pool := (pools | {"process pool": forked_pool}).get(kind):
        with pool() as client:
            yield {"client": client}
    elif kind in ("dask", "loky"):
        yield {"client": request.getfixturevalue("client" if kind == "dask" else "loky_pool")}
    else:
        yield {
            "in process": {},
            "one worker": {"timeout": 1000},
            "two workers": {"workers": 2},
            "fresh interpreters": {"timeout": 1000},
            "coroutines": {"workers": 3},
        }[kind]


@pytest.fixture
def executor(kind, where):
    """Opens an executor of this kind on an `evaluate`."""
    with contextlib.ExitStack() as stack:

        def opened(evaluate, problem=(), **limits):
            evaluator = evaluator_of(as_async(evaluate) if kind == "coroutines" else evaluate, **dict(problem))
            return stack.enter_context(contextlib.closing(open_executor(evaluator, **where | limits)))

        yield opened


def jobs(count, hypothesis=None, cap=None):
    return [Job(hypothesis, "all", case, case + 7, cap) for case in range(count)]


def run(executor, count, hypothesis=None, deadline=math.inf, cap=None):
    results = list(executor.run(jobs(count, hypothesis, cap), deadline))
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


FUTURES = ["threads", "bare", "process pool", "loky"]


@pytest.mark.parametrize(
    "kind", ["in process", "one worker", "two workers", "fresh interpreters", "dask", "coroutines", *FUTURES]
)
class TestEveryExecutor:
    def test_closures_seeds_and_local_classes_give_the_plain_result(self, executor):
        class Rule:
            weight = 3

        offset = np.arange(20_000)  # large enough that a remote worker must ask for it
        opened = executor(lambda h, case, seed: h.weight * case + seed + offset[case] + isinstance(h, Rule))
        for count in (0, 1, 3000, 5):
            assert run(opened, count, Rule()) == [5 * case + 8 for case in range(count)]

    def test_bad_results_fail_alone_and_a_fault_of_the_problem_is_raised(self, executor):
        def evaluate(hypothesis, case):
            if case == 1:
                raise RuntimeError("long story " * 50_000)
            return {2: None, 3: {"cost": math.nan, "size": 1}, 6: {"other": 1}}.get(case, {"cost": case, "size": 2})

        opened = executor(evaluate, {"objective": "cost", "constraints": {"size": lk.Constraint(0)}})
        results = run(opened, 6)
        assert kinds(results) == {1: "raised", 2: "invalid", 3: "invalid"}
        assert "RuntimeError: long story" in results[1].detail
        assert results[5] == (5, 2)
        with pytest.raises(LearnkitError, match="returned the measures"):
            run(opened, 7)

    def test_censored_results_and_large_traces_come_back(self, executor):
        class Recording:
            def start_recording(self, seed):
                return Recorder(seed)

        class Recorder(int):
            def trace(self):
                return bytes([self]) * 1_000_000

        opened = executor(lambda h, case, cap: 2 * case, {"capping": True})
        assert run(opened, 2, Recording(), cap=1) == [
            Traced(0, b"\7" * 1_000_000),
            Traced(Censored(bound=1, cost=2), b"\10" * 1_000_000),
        ]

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
        results = opened.run(jobs(2), math.inf)
        assert next(results) == (0, 0)
        eventually(lambda: logged(tmp_path / "pids"))
        opened.close()
        eventually(lambda: not running(logged(tmp_path / "pids")))

    @pytest.mark.parametrize("whom", [os.getpid, os.getppid], ids=["worker", "supervisor"])
    def test_sigterm_is_no_crash_unless_the_same_job_meets_it_again(self, executor, tmp_path, whom):
        def evaluate(hypothesis, case):
            log(tmp_path / "calls", case)
            if case == 6 or (case == 3 and logged(tmp_path / "calls").count(3) == 1):
                os.kill(whom(), signal.SIGTERM)
                time.sleep(600)
            return case

        results = run(executor(evaluate), 9)
        assert (kinds(results), results[3], len(results)) == ({6: "crashed"}, 3, 9)
        assert logged(tmp_path / "calls") == sorted([*range(9), 3, 6])

    def test_an_async_evaluate_keeps_one_loop_in_its_worker(self, executor):
        loops = []

        async def evaluate(hypothesis, case):
            loops.append(asyncio.get_running_loop())
            return len(set(loops))

        assert run(executor(evaluate, memory=1000), 20) == [1] * 20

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
        results = opened.run(jobs(100), math.inf)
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

    def test_a_module_s_pool_that_was_used_before_the_fork_works(self, executor, tmp_path, monkeypatch):
        (tmp_path / "pooled.py").write_text(
            "from concurrent.futures import ThreadPoolExecutor\n"
            "pool = ThreadPoolExecutor(1)\n"
            "def evaluate(h, case): return pool.submit(abs, -case).result() if case else 0\n"
        )
        monkeypatch.syspath_prepend(tmp_path)
        pooled = importlib.import_module("pooled")
        with pooled.pool:
            assert pooled.evaluate(None, 1) == 1
            assert run(executor(pooled.evaluate, timeout=20), 4) == [0, 1, 2, 3]

    @pytest.mark.parametrize("pool_type", [ThreadPoolExecutor, multiprocessing.pool.ThreadPool])
    def test_a_wait_for_an_inherited_pool_that_cannot_be_sent_gets_a_message(self, executor, pool_type):
        with pool_type(1) as pool:
            assert list(pool.map(abs, [-1])) == [1]
            with pytest.raises(LearnkitError, match="started before the workers"):
                run(executor(lambda h, case: sum(pool.map(abs, [case])), timeout=20), 1)

    def test_a_wait_for_a_thread_of_the_worker_s_own_is_no_deadlock(self, executor):
        def evaluate(hypothesis, case):
            with ThreadPoolExecutor(1) as own:
                return own.submit(time.sleep, 0.3).result() or unused._max_workers

        with ThreadPoolExecutor(1) as unused:
            unused.submit(int).result()
            assert run(executor(evaluate), 1) == [1]

    def test_forks_do_not_repeat_the_global_random_numbers(self, executor):
        assert len({run(executor(lambda h, case: np.random.random()), 1)[0] for _ in range(2)}) == 2


@pytest.mark.parametrize("kind", ["fresh interpreters", "dask", "process pool"])
def test_a_problem_that_cannot_travel_is_named(executor):
    class Homesick:
        def __reduce__(self):
            return __import__, ("a_module_that_workers_lack",)

    with pytest.raises(LearnkitError, match="The problem cannot be sent"):
        run(executor(max, {"cases": [threading.Lock()]}), 1)
    with pytest.raises(LearnkitError, match=r"could not load the problem.*a_module_that_workers_lack"):
        run(executor(max, {"cases": [Homesick()]}), 1)


@pytest.mark.parametrize("kind", ["fresh interpreters"])
def test_fresh_interpreters_are_isolated_too(executor):
    opened = executor(lambda h, case: [segfault, int, lambda: time.sleep(600)][case](), timeout=1.5)
    assert kinds(run(opened, 3)) == {0: "crashed", 2: "timed out"}


@pytest.mark.parametrize("kind", ["fresh interpreters"])
def test_a_fresh_interpreters_start_does_not_count_as_memory(executor, tmp_path, monkeypatch):
    for name in ("heavy", "weighty"):
        (tmp_path / f"{name}.py").write_text("table = b'x' * 2**26\nscratch = len(b'x' * 2**26)")
    monkeypatch.syspath_prepend(tmp_path)

    class Rule:
        def __reduce__(self):
            return importlib.import_module, ("weighty",)

    heavy = importlib.import_module("heavy")

    def evaluate(hypothesis, case):
        time.sleep(0.1)
        return len(heavy.table * 3) if case == 2 else case

    assert kinds(run(executor(evaluate, memory=40), 3, Rule())) == {2: "out of memory"}


def test_a_process_that_has_loaded_jax_starts_fresh_interpreters(monkeypatch):
    monkeypatch.delenv("LEARNKIT_FORK", raising=False)
    monkeypatch.setitem(sys.modules, "jax", math)
    evaluator = evaluator_of(lambda h, case: float("jax" in sys.modules))
    with contextlib.closing(open_executor(evaluator, timeout=100)) as opened:
        assert run(opened, 1) == [0]


def tuning_problem(crash):
    def evaluate(h, case, seed):
        if h["n"] == 5:
            segfault() if crash else 1 / 0
        return 1 + (h["n"] - 7) ** 2 + h["x"] + np.random.default_rng([seed, h["n"]]).random()

    space = Parameters({"n": Integer(1, 9), "x": Real(0, 1)})
    return lk.Problem(space, {"n": 2, "x": 0.5}, {"odd": int, "even": int}, evaluate)


@pytest.fixture(scope="module")
def alone():
    return lk.learn(tuning_problem(crash=False), budget=300)


@pytest.mark.parametrize("kind", ["two workers", "dask", "threads", "process pool", "coroutines"])
def test_learn_gives_one_result_whatever_the_workers(kind, where, alone):
    problem = tuning_problem(crash=kind in ("two workers", "dask"))
    if kind == "coroutines":
        problem = attrs.evolve(problem, evaluate=as_async(problem.evaluate))
    together = lk.learn(problem, budget=300, workers=where.get("workers", 1), executor=where.get("client"))
    assert alone.accepted
    assert (alone.best, alone.evaluations, alone.verdict.pwin) == (
        together.best,
        together.evaluations,
        together.verdict.pwin,
    )


SCRIPT = """
    import os, subprocess, sys, time
    from learnkit import Problem
    from learnkit.problem.evaluator import Evaluator
    from learnkit.engine.executors import open_executor
    from learnkit.problem.jobs import Job

    def evaluate(hypothesis, case):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        with open(PIDS, "a") as file:
            print(os.getppid(), os.getpid(), child.pid, file=file)
        time.sleep(600)

    PIDS = os.path.abspath("pids")
    print("top of the script")
    problem = Problem(None, None, {"all": [0]}, evaluate)
    client = __import__("distributed").Client(sys.argv[1]) if sys.argv[1:] else None
    executor = open_executor(Evaluator(problem), workers=2, client=client)
    try:
        list(executor.run([Job(None, "all", 0, 0)] * 2, float("inf")))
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


def test_a_dask_worker_process_allows_multiprocessing_and_its_jobs_run_again_if_it_is_lost(tmp_path):
    def evaluate(hypothesis, case):
        if case == 5:
            with multiprocessing.Pool(1) as pool:
                return pool.apply(abs, [case])
        if case == 20 and not (tmp_path / "lost").exists():
            log(tmp_path / "lost", os.getpid())
            psutil.Process().parent().parent().kill()  # the Dask worker above our supervisor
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


def test_idle_processes_on_dask_end_and_start_again(client, monkeypatch):
    monkeypatch.setattr(dask_worker, "IDLE_SECONDS", 0.1)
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


def test_an_adaptive_cluster_grows_with_the_waiting_work():
    with (
        local_cluster(n_workers=1, threads_per_worker=1, processes=False) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        contextlib.closing(open_executor(evaluator_of(lambda h, case: time.sleep(0.2) or 0), client=client)) as opened,
    ):
        cluster.adapt(minimum=1, maximum=3, interval="100ms")
        assert any(len(cluster.scheduler.workers) == 3 for _ in opened.run(jobs(150), math.inf))


@pytest.mark.parametrize("client", [object(), ThreadPoolExecutor, "tcp://head:8786"])
def test_what_is_no_executor_is_refused(client):
    with pytest.raises(LearnkitError, match="or a Dask client"):
        open_executor(evaluator_of(max), client=client)


class TestFutures:
    @pytest.mark.parametrize("kind", ["threads", "bare"])
    def test_threads_need_no_pickling_and_the_executor_stays_open(self, executor, where):
        lock, seen = threading.Lock(), []
        opened = executor(lambda h, case: seen.append(h) or case, {"cases": lambda index: time.sleep(0) or index})
        assert run(opened, 500, lock) == list(range(500))
        assert seen == [lock] * 500
        opened.close()
        assert where["client"].submit(abs, -1).result() == 1

    @pytest.mark.parametrize("kind", ["threads"])
    def test_every_thread_is_used(self, executor):
        barrier = threading.Barrier(3)
        assert sorted(run(executor(lambda h, case: barrier.wait(30)), 3)) == [0, 1, 2]

    @pytest.mark.parametrize("kind", ["process pool"])
    def test_a_large_problem_is_packed_once_and_loaded_once_a_process(self, executor, tmp_path):
        class Cases(list):
            def __reduce__(self):
                log(tmp_path / "packed", 1)
                return lambda _: log(tmp_path / "loaded", os.getpid()) or range(100), (bytes(50_000),)

        opened = executor(lambda h, case: case, {"cases": Cases([0])})
        for _ in range(10):
            assert run(opened, 100) == list(range(100))
        assert logged(tmp_path / "packed") == [1]
        assert len(logged(tmp_path / "loaded")) == len(set(logged(tmp_path / "loaded")))

    def test_processes_that_always_lack_the_problem_still_get_through_it(self):
        class Forgetful(Executor):
            def submit(self, task):
                futures._evaluators.clear()
                future = Future()
                future.set_result(pickle.loads(pickle.dumps(task))())
                return future

        opened = open_executor(evaluator_of(lambda h, case: case, np.arange(20_000)), client=Forgetful())
        assert run(opened, 200) == list(range(200))

    @pytest.mark.parametrize("kind", ["process pool"])
    def test_a_broken_pool_blames_no_candidate_and_keeps_what_was_done(self, executor):
        opened, done = executor(lambda h, case: os._exit(1) if case == 150 else case), {}
        for _ in range(2):  # the second time, it refuses at once
            with pytest.raises(LearnkitError, match=r"BrokenProcessPool.*use workers="):
                done.update(opened.run(jobs(200), math.inf))
        assert done
        assert all(index == result for index, result in done.items())

    @pytest.mark.parametrize("kind", ["threads"])
    @pytest.mark.parametrize("limit", ["timeout", "memory"])
    def test_a_limit_that_cannot_be_enforced_is_refused(self, executor, limit):
        with pytest.raises(LearnkitError, match=f"{limit} cannot be enforced on a ThreadPoolExecutor"):
            executor(max, **{limit: 10})


def test_futures_and_coroutines_import_nothing_that_windows_lacks():
    modules = "learnkit.engine.executors.futures, learnkit.engine.executors.coroutines"
    script = f"import sys, {modules}; sys.exit('learnkit.engine.executors.worker' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


class TestCoroutines:
    def opened(self, evaluate, **settings):
        return contextlib.closing(open_executor(evaluator_of(evaluate), **settings))

    def test_workers_are_in_flight_on_one_loop_even_inside_another(self):
        barrier, flying = asyncio.Barrier(50), set()  # a barrier binds itself to the first loop that uses it

        async def evaluate(hypothesis, case):
            flying.add(case)
            count = len(flying)
            await barrier.wait()
            flying.remove(case)
            return count

        async def notebook_cell():
            with self.opened(evaluate, workers=50, timeout=30) as opened:
                return run(opened, 100) + run(opened, 50)

        assert [max(asyncio.run(notebook_cell())) for _ in range(2)] == [50, 50]

    def test_a_timeout_cancels_and_a_cancellation_fails_alone(self):
        cleaned = []

        async def evaluate(hypothesis, case):
            if case == 3:
                asyncio.current_task().cancel()
            if case == 4:
                raise asyncio.CancelledError
            try:
                await asyncio.sleep(600 if case in (1, 2) else 0)
            except asyncio.CancelledError:
                await asyncio.sleep(0.01)
                cleaned.append(case)
                if case != 2:
                    raise
            return case

        with self.opened(evaluate, workers=3, timeout=0.5) as opened:
            assert kinds(run(opened, 6)) == {1: "timed out", 2: "timed out", 3: "raised", 4: "raised"}
        assert sorted(cleaned) == [1, 2, 3]

    @pytest.mark.parametrize("in_a_task", [False, True])
    def test_the_time_in_which_others_block_the_loop_does_not_count(self, in_a_task):
        async def block():
            await asyncio.sleep(0)
            time.sleep(0.02)
            await asyncio.sleep(0)

        async def evaluate(hypothesis, case):
            await (asyncio.create_task(block()) if in_a_task else block())
            await asyncio.sleep(600 if case == 7 else 0.001)
            return case

        with self.opened(evaluate, workers=50, timeout=0.5) as opened:
            assert kinds(run(opened, 50)) == {7: "timed out"}

    def test_the_time_in_which_an_evaluation_itself_blocks_counts(self):
        async def evaluate(hypothesis, case):
            time.sleep(0.3 * (case == 1))
            while case == 2:
                time.sleep(0.02)
                await asyncio.sleep(0)
            return case

        with self.opened(evaluate, workers=4, timeout=0.25) as opened:
            assert kinds(run(opened, 4)) == {1: "timed out", 2: "timed out"}

    @pytest.mark.parametrize("raised", [False, True], ids=["as a signal", "from evaluate"])
    def test_ctrl_c_cancels_what_is_in_flight(self, raised):
        cleaned = []

        async def evaluate(hypothesis, case):
            if case == 2 and raised:
                raise KeyboardInterrupt
            if case == 2:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            try:
                await asyncio.sleep(600)
            finally:
                cleaned.append(case)

        async def notebook_cell():
            loops_own = signal.getsignal(signal.SIGINT)
            with pytest.raises(KeyboardInterrupt), self.opened(evaluate, workers=3, timeout=10) as opened:
                run(opened, 3)
            assert signal.getsignal(signal.SIGINT) is loops_own

        before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
        try:
            asyncio.run(notebook_cell())
        finally:
            signal.signal(signal.SIGINT, before)
        assert sorted(cleaned)[:2] == [0, 1]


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
