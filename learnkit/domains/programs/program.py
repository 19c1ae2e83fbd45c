"""An external program as the `evaluate` of a problem."""

import math
import re
import shlex
import signal
from collections.abc import Mapping
from typing import Any

import attrs

from learnkit.domains.programs.command import Command
from learnkit.domains.programs.instances import Instance
from learnkit.domains.programs.running import Execution, run
from learnkit.problem.jobs import Failure
from learnkit.problem.secrets import without_secrets

MEASURES = ("output", "time", "cpu", "bytes")
TIMES = ("time", "cpu")

_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)"
_ALONE = re.compile(rf"^[ \t]*({_NUMBER})[ \t]*$", re.IGNORECASE | re.MULTILINE)
_ONE_OR_TWO = re.compile(rf"^[ \t]*({_NUMBER}(?:[ \t]+{_NUMBER})?)[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TERMINATED = (-signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGINT, 128 + signal.SIGTERM)
"""The statuses of a program that was told to stop, and of a shell whose last command was."""


@attrs.frozen(kw_only=True)
class Program:
    """Runs the command on an instance, and returns its measures or a failure.

    Under a `cap`, a timed program is killed there, and a runner gets it as its bound.

    Attributes:
        folder: where it runs.
        measures: those of `MEASURES` to return, the objective first.
        pattern: a regular expression whose one group is the result in the program's output.
        runner: whether it answers as irace's target runners do: a cost, and perhaps a time.
        stdin: whether the instance's file is its standard input.
        exit_codes: those that mean success.
        cutoff: the seconds after which it is killed.
        par: the penalized average runtime's factor: a run that is cut off counts as so many cutoffs.
        bound_digits: the decimals to which a runner's bound is rounded up when a cap tightens it.
        build: a digest of the program's files. Only a journal reads it, and so notices a rebuilt program.
    """

    command: Command
    folder: str
    measures: tuple[str, ...]
    pattern: str | None
    runner: bool
    stdin: bool
    exit_codes: tuple[int, ...]
    cutoff: float | None
    par: float
    bound_digits: int
    build: str

    @property
    def ignores_seed(self) -> bool:
        """A command without `{seed}` makes the same run under every seed, so fresh seeds give no fresh cases."""
        return not self.command.takes_seed

    @property
    def worst_result(self) -> float | None:
        """The largest objective that it can return, if its cut-off sets one. The gate uses it to bound losses."""
        if self.cutoff and self.measures[0] in TIMES:
            return self.par * self.cutoff
        if self.runner and self.command.cutoff and self.par > 1 and self.measures[0] == "output":
            return self.par * self.command.cutoff
        return None

    def __call__(
        self, hypothesis: Mapping[str, Any], instance: Instance, seed: int, cap: float | None = None
    ) -> dict[str, float] | Failure:
        objective, limit, command = self.measures[0], self.cutoff, self.command
        if cap is not None and objective in TIMES:
            limit = min(cap, limit or math.inf)
        elif cap is not None and self.runner and command.cutoff:
            scale = 10**self.bound_digits
            command = attrs.evolve(command, cutoff=min(max(math.ceil(cap * scale), 1) / scale, command.cutoff))
        words = command.fill(hypothesis, instance, seed)
        try:
            ran = self._run(words, instance, limit)
        except OSError as error:
            advice = "If it is a script, its first line must name an interpreter (#!/bin/sh) and end without a CR."
            return Failure(kind="raised", detail=f"{advice}\nCannot run {words[0]}: {error}")
        known = {"time": ran.seconds, "cpu": ran.cpu_seconds, "bytes": float(ran.size)}
        if ran.cut_off and limit is not None:
            if limit != self.cutoff:
                return {objective: max(known[objective], limit)}
            if all(measure in TIMES for measure in self.measures):
                return dict.fromkeys(self.measures, self.par * limit)
            return Failure(kind="timed out", detail=_failure_detail(words, ran, f"was cut off after {limit:g} s"))
        if ran.status not in self.exit_codes:
            if ran.status < 0:
                cause = signal.strsignal(-ran.status)
                return Failure(kind="crashed", detail=_failure_detail(words, ran, f"died: {cause}"))
            return Failure(kind="raised", detail=_failure_detail(words, ran, f"exited with status {ran.status}"))
        if "output" in self.measures:
            try:
                known["output"] = self._cost(ran, command.cutoff) if self.runner else self._printed(ran)[0]
            except ValueError as error:
                return Failure(kind="invalid", detail=_failure_detail(words, ran, str(error)))
        return {measure: known[measure] for measure in self.measures}

    def _run(self, words: list[str], instance: Instance, limit: float | None) -> Execution:
        """A job scheduler signals every process, in any order, so a program that is told to stop gets a second try."""
        stdin_file = instance.words[0] if self.stdin else None
        for _ in range(2):
            ran = run(words, folder=self.folder, stdin_file=stdin_file, limit=limit, by_cpu=self.measures[0] == "cpu")
            if ran.status not in _TERMINATED or ran.status in self.exit_codes:
                break
        return ran

    def _cost(self, ran: Execution, bound: float | None) -> float:
        """A runner's cost, where it was given this bound."""
        cost, *time = self._printed(ran)
        if math.isinf(cost):
            raise ValueError("printed Inf, which rejects the configuration")
        if bound and bound != self.command.cutoff:  # What it prints for a run that it gave up may be a penalty.
            return bound if max([cost, *time]) >= bound else cost
        return bound * self.par if bound and self.par > 1 and cost >= bound else cost

    def _printed(self, ran: Execution) -> list[float]:
        """The result, and perhaps a runner's time. The last match counts, so progress and warnings do no harm."""
        usual = _ONE_OR_TWO if self.runner else _ALONE
        pattern = usual if self.pattern is None else re.compile(self.pattern, re.MULTILINE)
        output, errors = (pattern.findall(_text(stream)) for stream in (ran.output, ran.errors))
        if not output and not errors:
            if self.pattern is None:
                raise ValueError("printed no line with a number alone; set pattern, such as 'cost: (\\S+)'")
            raise ValueError(f"printed nothing that matches {self.pattern}")
        last = (output or errors)[-1]
        if pattern is _ONE_OR_TWO:  # irace splits both streams at white space, so the two may be on separate lines.
            numbers = " ".join(output + errors).split()
            words = numbers if len(numbers) == 2 else last.split()
            return [float(word) for word in words]
        try:
            return [float(last)]
        except ValueError:
            raise ValueError(f"printed {last!r:.40} where the pattern expects a number") from None


def _text(stream: bytes) -> str:
    return _COLOUR.sub("", stream.decode(errors="replace")).replace("\r\n", "\n").replace("\r", "\n")


def _failure_detail(words: list[str], ran: Execution, what: str) -> str:
    """The command, some of what it said, and on the last line what went wrong."""
    lines = [f"  {line[:200]}" for stream in (ran.output, ran.errors) for line in _excerpt(stream)]
    return "\n".join([f"$ {shlex.join(words)}", *lines, f"The program {what}."])


def _excerpt(stream: bytes) -> list[str]:
    """Both ends: a complaint comes before a page of usage, or after a page of progress."""
    lines = [] if b"\0" in stream else [line for line in without_secrets(_text(stream)).splitlines() if line.strip()]
    return lines if len(lines) <= 8 else [*lines[:3], "…", *lines[-4:]]
