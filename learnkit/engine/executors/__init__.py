"""Where evaluations run."""

from typing import Any

from learnkit.engine.evaluator import Evaluator
from learnkit.engine.executors.base import Executor, InProcess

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
    return InProcess(evaluator)
