"""Running an experiment's jobs, here or on workers, and keeping their results so that it can resume."""

import contextlib
import json
import math
import os
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from learnkit.checks import check_count, field_check
from learnkit.credit.catalog import Entry
from learnkit.engine.executors import open_executor
from learnkit.engine.journal.fingerprint import fingerprint
from learnkit.errors import LearnkitError
from learnkit.files import read_bytes
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure, Job, Traced
from learnkit.problem.problem import Problem

Work = Callable[[Entry, list[Entry], int], dict[str, Any]]
"""From a testbed, some methods and a seed to each method's result as JSON values, which the others do not affect."""

_HEADER = b'{"learnkit credit journal": 1}\n'


class _Task(NamedTuple):
    testbed: Entry
    methods: list[Entry]
    seed: int


class _TaskEvaluator(Evaluator):
    """Lets the engine's executors run tasks. Each task is a case, and its results come back as the trace."""

    def __init__(self, work: Work, tasks: list[_Task]) -> None:
        super().__init__(Problem(space=None, incumbent=None, subdomains={"tasks": tasks}))
        self._work = work

    def __call__(self, job: Job) -> Traced:
        with threadpool_limits(1):  # The matrices are small, and results must not depend on the threads.
            results = self._work(*self.case(job.subdomain, job.position))
        return Traced(0.0, json.dumps(results).encode())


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
        digests = {id(part): _digest(part) if journal else str(id(part)) for part in parts}

        def key(testbed: Entry, method: Entry, seed: int) -> str:
            return f"{digests[id(work)]} {digests[id(testbed)]} {digests[id(method)]} {seed}"

        tasks = [
            _Task(testbed, missing, seed)
            for testbed, methods in contests
            for seed in seeds
            if (missing := [method for method in methods if key(testbed, method, seed) not in known])
        ]
        with contextlib.closing(self._finished(work, tasks)) as finished:
            for done, (task, results) in enumerate(finished, 1):
                found = {key(task.testbed, method, task.seed): results[method.name] for method in task.methods}
                known.update(found)
                if journal:
                    journal.add(found)
                if self.progress:
                    self.progress(task.testbed.name, done, len(tasks))
        return {
            testbed.name: {method.name: [known[key(testbed, method, seed)] for seed in seeds] for method in methods}
            for testbed, methods in contests
        }

    def _finished(self, work: Work, tasks: list[_Task]) -> Generator[tuple[_Task, dict[str, Any]], None, None]:
        if not tasks:
            return
        jobs = [Job(None, "tasks", position, task.seed) for position, task in enumerate(tasks)]
        workers = min(self.workers, len(tasks))
        executor = open_executor(_TaskEvaluator(work, tasks), workers=workers, client=self.executor)
        with contextlib.closing(executor):
            for position, outcome in executor.run(jobs, math.inf):
                if not isinstance(outcome, Traced):
                    cause = outcome.summary if isinstance(outcome, Failure) else outcome
                    raise LearnkitError(f"A run on {tasks[position].testbed.name} {cause}. Try it with one worker.")
                yield tasks[position], json.loads(outcome.trace)


def _digest(part: Any) -> str:
    """A digest of code and settings, so that a method or a world that has been edited is run again."""
    return fingerprint((part.make, part.settings) if isinstance(part, Entry) else part, steady=True)
