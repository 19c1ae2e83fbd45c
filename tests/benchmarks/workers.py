"""How well evaluations spread over workers. These are wall-clock figures: run them on an idle machine."""

import logging
import tempfile
import time
from pathlib import Path

import learnkit as lk
from learnkit.spaces import Parameters, Real

_LITTLE_HOUSEKEEPING = {  # 32 workers that monitor themselves in one process would take much of a core
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.tick.interval": "1s",
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "1h",
}


def problem(work, seconds, log=None):
    def evaluate(hypothesis, case):
        start = time.time()
        work(seconds)
        if log:
            with Path(log).open("a") as file:
                print(start, time.time(), file=file)
        return (
            1
            + sum((value - 0.3) ** 2 for value in hypothesis.values())
            + 0.1 * (hash((hypothesis["a"], case)) % 97) / 97
        )

    space = Parameters(dict.fromkeys("abcd", Real(0, 1)))
    return lk.Problem(space, dict.fromkeys("abcd", 0.8), dict.fromkeys("wxyz", int), evaluate)


def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def speed_up(work, seconds, budget):
    times, results = {1: [], 2: []}, []
    for workers in (1, 2) * 2:
        start = time.perf_counter()
        results.append(lk.learn(problem(work, seconds), budget=budget, workers=workers))
        times[workers].append(time.perf_counter() - start)
    assert len({(str(result.best), result.evaluations) for result in results}) == 1
    return min(times[1]) / min(times[2])


def busy_share(client, seconds, budget):
    """Time inside `evaluate`, over all that the workers had while `learn` ran."""
    with tempfile.NamedTemporaryFile("r") as log:
        start = time.perf_counter()
        lk.learn(problem(time.sleep, seconds, log.name), budget=budget, executor=client)
        elapsed = time.perf_counter() - start
        busy = sum(float(end) - float(begin) for begin, end in map(str.split, log))
    return busy / (elapsed * sum(client.nthreads().values()))


def main():
    import dask
    import distributed

    lk.learn(problem(compute, 0), budget=500)  # imports
    print("| evaluations | workers | result |\n|---|---|---|")
    for label, *case in [
        ("20 ms, computing", compute, 0.02, 600),
        ("20 ms, sleeping", time.sleep, 0.02, 600),
        ("0.1 ms, computing", compute, 1e-4, 30_000),
    ]:
        print(f"| {label} | 2 processes | {speed_up(*case):.2f} times as fast as one |", flush=True)
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(_LITTLE_HOUSEKEEPING),
        distributed.LocalCluster(
            n_workers=32,
            threads_per_worker=1,
            processes=False,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs=quiet,
            silence_logs=logging.ERROR,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        for seconds, budget in [(1.0, 3000), (0.5, 3000), (0.1, 6000), (0.02, 20_000)]:
            print(
                f"| {budget:,} of {seconds:g} s, sleeping | 32 Dask | {busy_share(client, seconds, budget):.0%} busy |",
                flush=True,
            )


if __name__ == "__main__":
    main()
