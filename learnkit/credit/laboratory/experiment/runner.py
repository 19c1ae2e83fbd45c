"""Running an experiment's jobs, here or on workers, and keeping their results so that it can resume."""

import concurrent.futures
import contextlib
import json
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from learnkit.checks import check_count, field_check
from learnkit.credit.catalog import Entry
from learnkit.digest import fingerprint
from learnkit.errors import LearnkitError
from learnkit.files import read_bytes

Work = Callable[[Entry, list[Entry], int], dict[str, Any]]
"""From a testbed, some methods and a seed to each method's result as JSON values, which the others do not affect."""

_HEADER = b'{"learnkit credit journal": 1}\n'


class Job(NamedTuple):
    testbed: Entry
    methods: list[Entry]
    seed: int


class _Journal:
    """A file with a line of JSON for each finished run, known by a digest of all that it depends on."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self.known = Path(path), {}
        content = read_bytes(path) if self._path.exists() else b""
        if content and not content.startswith(_HEADER):
            raise LearnkitError(f"{path} is not the journal of a credit experiment. Name a new file.")
        for line in content.splitlines()[1:]:
            with contextlib.suppress(ValueError, TypeError):  # A line that was cut short is run again.
                key, result = json.loads(line)
                self.known[key] = result
        self._append(b"" if content.endswith(b"\n") else b"\n" if content else _HEADER)

    def add(self, results: dict[str, Any]) -> None:
        self._append("".join(f"{json.dumps(pair)}\n" for pair in results.items()).encode())

    def _append(self, lines: bytes) -> None:
        try:
            with self._path.open("ab") as stream:
                stream.write(lines)
        except OSError as error:
            raise LearnkitError(f"The journal {self._path} cannot be written: {error.strerror}.") from error


@attrs.frozen(kw_only=True)
class Runner:
    """How many times, and where, an experiment runs. The arguments are those of `run_experiment`."""

    seeds: int = attrs.field(validator=field_check(check_count))
    seed: int = attrs.field(validator=field_check(check_count, least=0))
    workers: int = attrs.field(validator=field_check(check_count))
    executor: Any
    journal: str | os.PathLike[str] | None
    progress: Callable[[str, int, int], None] | None

    def run(self, work: Work, contests: Sequence[tuple[Entry, list[Entry]]]) -> dict[str, dict[str, list[Any]]]:
        """By testbed and method, the result for each seed. It is the same for any workers, and after any resume."""
        journal = None if self.journal is None else _Journal(self.journal)
        known = journal.known if journal else {}
        seeds = np.random.SeedSequence(self.seed).generate_state(self.seeds).tolist()
        parts = [work, *(entry for testbed, methods in contests for entry in (testbed, *methods))]
        marks = {id(part): _mark(part) if journal else str(id(part)) for part in parts}

        def key(testbed: Entry, method: Entry, seed: int) -> str:
            return f"{marks[id(work)]} {marks[id(testbed)]} {marks[id(method)]} {seed}"

        jobs = [
            Job(testbed, missing, seed)
            for testbed, methods in contests
            for seed in seeds
            if (missing := [method for method in methods if key(testbed, method, seed) not in known])
        ]
        with contextlib.closing(self._finished(work, jobs)) as finished:
            for done, (job, results) in enumerate(finished, 1):
                found = {key(job.testbed, method, job.seed): results[method.name] for method in job.methods}
                known.update(found)
                if journal:
                    journal.add(found)
                if self.progress:
                    self.progress(job.testbed.name, done, len(jobs))
        return {
            testbed.name: {method.name: [known[key(testbed, method, seed)] for seed in seeds] for method in methods}
            for testbed, methods in contests
        }

    def _finished(self, work: Work, jobs: list[Job]) -> Any:
        if self.executor is None and (self.workers == 1 or len(jobs) < 2):
            with threadpool_limits(1):  # The matrices are small, and results must not depend on the threads.
                yield from ((job, work(*job)) for job in jobs)
            return
        with self._pool(len(jobs)) as pool:
            futures = {pool.submit(_run_pickled, _pickled(work, job)): job for job in jobs}
            try:
                for future in concurrent.futures.as_completed(futures):
                    yield futures[future], future.result()
            except concurrent.futures.BrokenExecutor as error:
                raise LearnkitError("A worker died, perhaps for want of memory. Try one worker.") from error
            finally:
                for future in futures:
                    future.cancel()

    @contextlib.contextmanager
    def _pool(self, jobs: int) -> Iterator[concurrent.futures.Executor]:
        if self.executor is None:
            forks = sys.platform == "linux" and os.environ.get("LEARNKIT_FORK") != "0"
            context = multiprocessing.get_context("fork" if forks else "spawn")
            with concurrent.futures.ProcessPoolExecutor(min(self.workers, jobs), context) as pool:
                yield pool
        elif isinstance(self.executor, concurrent.futures.Executor):
            yield self.executor
        elif hasattr(self.executor, "get_executor"):
            yield self.executor.get_executor(pure=False)
        else:
            raise LearnkitError(
                f"executor is {self.executor!r:.80}. Give a concurrent.futures.Executor or a Dask client."
            )


def _mark(part: Any) -> str:
    """A digest of code and settings, so that a method or a world that has been edited is run again."""
    return fingerprint((part.make, part.settings) if isinstance(part, Entry) else part, steady=True)


def _pickled(work: Work, job: Job) -> bytes:
    try:
        return cloudpickle.dumps((work, job))
    except Exception as error:
        raise LearnkitError(f"{job.testbed.name} or its methods cannot be sent to a worker: {error}") from error


def _run_pickled(payload: bytes) -> dict[str, Any]:
    work, job = cloudpickle.loads(payload)
    with threadpool_limits(1):
        return work(*job)
