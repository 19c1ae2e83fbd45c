"""Where evaluations run."""

import os
from typing import Any

from learnkit.engine.evaluator import Evaluator
from learnkit.engine.executors.base import Executor, InProcess, Limits
from learnkit.errors import LearnkitError

__all__ = ["Executor", "open_executor"]


def open_executor(
    evaluator: Evaluator,
    *,
    workers: int = 1,
    client: Any = None,
    timeout: float | None = None,
    memory: float | None = None,
) -> Executor:
    """Choose the executor for `learn`'s arguments. `timeout` is in seconds a call, `memory` in megabytes a worker."""
    limits = Limits(timeout=timeout and float(timeout), memory=memory and float(memory))
    if client is None and workers == 1 and limits == Limits():
        return InProcess(evaluator)
    if os.name != "posix":
        raise LearnkitError("workers, executor, timeout and memory need Linux or macOS. On Windows, run under WSL.")
    if client is None:
        from learnkit.engine.executors.pool import WorkerPool

        return WorkerPool(evaluator, workers, limits)
    if not all(hasattr(client, method) for method in ("submit", "gather", "nthreads")):
        raise LearnkitError(
            f"executor must be a Dask client, such as distributed.Client(cluster), not {type(client).__name__}. "
            "For processes on this machine, set workers instead."
        )
    from learnkit.engine.executors.cluster import Cluster

    return Cluster(evaluator, client, limits)
