"""An external program as the `evaluate` of a problem."""

import re
import shlex
import signal
from collections.abc import Mapping
from typing import Any

import attrs

from learnkit.domains.programs.command import Command
from learnkit.domains.programs.instances import Instance
from learnkit.domains.programs.running import Run, run
from learnkit.engine.evaluator import Failure

MEASURES = ("output", "time", "cpu", "bytes")
TIMES = ("time", "cpu")

_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)"
_ALONE = re.compile(rf"^[ \t]*({_NUMBER})[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COST_AND_TIME = re.compile(rf"^[ \t]*({_NUMBER})(?:[ \t]+{_NUMBER})?[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@attrs.frozen(kw_only=True)
class Program:
    """Gives each of `measures`, of which the first is the objective."""

    command: Command
    folder: str
    measures: tuple[str, ...]
    pattern: str | None
    runner: bool
    """Whether it answers as irace's target runners do: a cost, and perhaps a time."""
    stdin: bool
    exit_codes: tuple[int, ...]
    cutoff: float | None
    par: float
    build: str
    """A digest of the program's files. Nothing reads it but a journal, which thereby notices a rebuilt program."""

    def __call__(self, hypothesis: Mapping[str, Any], instance: Instance, seed: int) -> dict[str, float] | Failure:
        words = self.command.fill(hypothesis, instance, seed)
        feed = instance.words[0] if self.stdin else None
        try:
            ran = run(words, folder=self.folder, feed=feed, cutoff=self.cutoff)
        except OSError as error:
            advice = "If it is a script, its first line must name an interpreter (#!/bin/sh) and end without a CR."
            return Failure(kind="raised", detail=f"{advice}\nCannot run {words[0]}: {error}")
        if ran.cut_off:
            if self.cutoff and all(measure in TIMES for measure in self.measures):
                return dict.fromkeys(self.measures, self.par * self.cutoff)
            return Failure(kind="timed out", detail=_account(words, ran, f"was cut off after {self.cutoff:g} s"))
        if ran.status not in self.exit_codes:
            if ran.status < 0:
                return Failure(kind="crashed", detail=_account(words, ran, f"died: {signal.strsignal(-ran.status)}"))
            return Failure(kind="raised", detail=_account(words, ran, f"exited with status {ran.status}"))
        known = {"time": ran.seconds, "cpu": ran.cpu_seconds, "bytes": float(ran.size)}
        if "output" in self.measures:
            try:
                known["output"] = self._printed(ran)
            except ValueError as error:
                return Failure(kind="invalid", detail=_account(words, ran, str(error)))
        return {measure: known[measure] for measure in self.measures}

    def _printed(self, ran: Run) -> float:
        """The last match counts, so progress before it and warnings around it do no harm."""
        usual = _COST_AND_TIME if self.runner else _ALONE
        pattern = usual if self.pattern is None else re.compile(self.pattern, re.MULTILINE)
        for stream in (ran.output, ran.errors):
            if found := pattern.findall(_text(stream)):
                try:
                    value = float(found[-1])
                except ValueError:
                    raise ValueError(f"printed {found[-1]!r:.40} where the pattern expects a number") from None
                bound = self.command.cutoff
                return bound * self.par if self.runner and bound and self.par > 1 and value >= bound else value
        if self.pattern is None:
            raise ValueError("printed no line with a number alone; set pattern, such as 'cost: (\\S+)'")
        raise ValueError(f"printed nothing that matches {self.pattern}")


def _text(stream: bytes) -> str:
    return _COLOUR.sub("", stream.decode(errors="replace")).replace("\r\n", "\n").replace("\r", "\n")


def _account(words: list[str], ran: Run, what: str) -> str:
    """The command, some of what it said, and on the last line what went wrong."""
    lines = [f"  {line[:200]}" for stream in (ran.output, ran.errors) for line in _excerpt(stream)]
    return "\n".join([f"$ {shlex.join(words)}", *lines, f"The program {what}."])


def _excerpt(stream: bytes) -> list[str]:
    """Both ends: a complaint comes before a page of usage, or after a page of progress."""
    lines = [] if b"\0" in stream else [line for line in _text(stream).splitlines() if line.strip()]
    return lines if len(lines) <= 8 else [*lines[:3], "…", *lines[-4:]]
