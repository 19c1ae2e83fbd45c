"""Where evaluations run.

    base          what the engine asks of an executor, and the one that runs in the calling process
    coroutines    an `async` evaluate, on an event loop; `stopwatch` times it
    futures       any `concurrent.futures.Executor`
    dask_client   a Dask cluster; `dask_worker` is the other end. With `futures` it shares `dispatch`
    processes     worker processes on this machine

A worker process has a handle in the engine (`worker`), a `supervisor` and a loop (`serving`). They talk as `wire`
describes. `forking` deals with the threads that a fork lacks.
"""

import concurrent.futures
import os
from typing import Any

from learnkit.engine.executors.base import Executor, InProcess, Limits
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator

__all__ = ["Executor", "open_executor"]


def open_executor(
    evaluator: Evaluator,
    *,
    workers: int = 1,
    client: Any = None,
    timeout: float | None = None,
    memory: float | None = None,
) -> Executor:
    """Choose the executor for `learn`'s arguments.

    Args:
        evaluator: what runs each job.
        workers: how many jobs run at once, unless `client` decides that.
        client: the user's `concurrent.futures.Executor` or Dask client. It is never shut down here.
        timeout: seconds for one job.
        memory: megabytes for one worker.
    """
    limits = Limits(timeout=timeout and float(timeout), memory=memory and float(memory))
    if isinstance(client, concurrent.futures.Executor):
        from learnkit.engine.executors.futures import FuturesExecutor

        return FuturesExecutor(evaluator, client, workers, limits)
    if client is None and evaluator.is_async and not limits.memory:
        from learnkit.engine.executors.coroutines import Coroutines

        return Coroutines(evaluator, workers, limits)
    if client is None and workers == 1 and limits == Limits():
        return InProcess(evaluator)
    if client is not None and not all(hasattr(client, method) for method in ("submit", "gather", "nthreads")):
        raise LearnkitError(
            "executor must be a concurrent.futures.Executor, such as ThreadPoolExecutor(8), or a Dask client; "
            f"got {client!r:.80}. For processes on this machine, set workers instead."
        )
    if os.name != "posix":
        raise LearnkitError(
            "workers, timeout, memory and Dask need Linux or macOS. "
            "On Windows, pass executor=concurrent.futures.ProcessPoolExecutor(), or run under WSL."
        )
    if client is None:
        from learnkit.engine.executors.processes import WorkerProcesses

        return WorkerProcesses(evaluator, workers, limits)
    from learnkit.engine.executors.dask_client import DaskExecutor

    return DaskExecutor(evaluator, client, limits)
