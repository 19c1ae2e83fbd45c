"""Dispatching rules, and the space of them."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_number
from learnkit.domains._formulas import check_features, find_rule, glossary, legend
from learnkit.domains.jobshop import dispatch
from learnkit.domains.jobshop.kernel import start_times
from learnkit.errors import LearnkitError
from learnkit.exporting import LANGUAGES, PYTHON, C, Check, verified
from learnkit.spaces.formula import Expression, Formula
from learnkit.spaces.formula.expression import program_of
from learnkit.spaces.formula.portable import rule_source
from learnkit.spaces.formula.source import formula_checks

FEATURES = {
    "time": "this operation's time",
    "idle": "how long the machine would stand idle waiting for the job",
    "work_done": "the job's work so far, with this operation",
    "work_left": "the job's remaining work, with this operation",
    "ops_left": "the job's remaining operations, with this one",
    "next_time": "the time of the job's next operation",
    "next_queue": "the work queued at the job's next machine",
    "waited": "how long the job has been waiting",
    "urgency": "the square of the job's remaining work over that of the busiest machine or longest job",
    "lookahead": "the work that the job will soon bring to bottleneck machines with short queues",
    "congestion": "how long the queues are at the job's next few machines",
    "bottleneck_work": "the job's later work on bottleneck machines, over that of the busiest machine or longest job",
    "load": "how nearly this machine is the bottleneck, from 0 to 1",
    "pressure": "the square of the highest urgency among the jobs that compete for this machine",
    "lost_time": "idle, weighted by how little this machine can afford it",
    "strained_work": "the job's later work on strained machines, over that of the busiest machine or longest job",
    "criticality": "the cube of the job's remaining time, with likely waits, over the time that the shop still needs",
    "supply": "the work that the job has for the most strained machines, if they are soon to run short",
    "handoff": "the work that the job brings next to machines with short queues",
    "next_wait": "how long the job would wait at its next machine, up to 2",
    "blocking": "how long the competing jobs would be held up, weighted by how much each matters",
}
_FORMULAS = Formula(FEATURES, operators=("*", "/", "min", "max", "sqrt"), max_size=120, digits=3)
_DELAY_PER_COORDINATE = 2.0
_IDLE_CHARGE = "2*idle + 4*lost_time"
_WAITING = "waiting"
_MEANING = "The job with the least value goes first. Times are in mean operation times."


@attrs.frozen
class Rule:
    """The job with the least value of `formula` goes first.

    At a `delay` of 0 no machine waits while it has work. At 1 it may wait for any job that arrives before it could have
    finished another; in between, for that fraction of the time.
    """

    formula: Expression
    delay: float = attrs.field(default=0.0)

    @delay.validator
    def _check_delay(self, _: Any, delay: float) -> None:
        check_number("delay", delay)
        if not 0 <= delay <= 1:
            raise LearnkitError(f"delay must lie between 0 (never wait) and 1; got {delay!r}.")


NAMED = {
    "fdd-mwkr": Rule(_FORMULAS.parse("work_done/work_left")),
    "mopnr": Rule(_FORMULAS.parse("-ops_left")),
    "mwkr": Rule(_FORMULAS.parse("-work_left")),
    "spt": Rule(_FORMULAS.parse("time")),
}


@attrs.frozen
class DispatchRules:
    """A formula's space, with the delay as one more coordinate and one more part."""

    formulas: Formula = _FORMULAS

    def contains(self, rule: Any) -> bool:
        """Whether it is a rule whose formula lies in `formulas`."""
        return isinstance(rule, Rule) and self.formulas.contains(rule.formula)

    def sample(self, rng: np.random.Generator) -> Rule:
        """A small random formula with a random delay."""
        return Rule(self.formulas.sample(rng), _tidy(rng.random()))

    def mutate(self, rule: Rule, rng: np.random.Generator) -> Rule:
        """The rule with one change to its formula, or now and then to its delay."""
        if rng.random() < 0.1:
            return Rule(rule.formula, _tidy(rule.delay + rng.normal(0, 0.3)))
        return Rule(self.formulas.mutate(rule.formula, rng), rule.delay)

    def crossover(self, a: Rule, b: Rule, rng: np.random.Generator) -> Rule:
        """A formula with terms from both rules, and the delay of either."""
        return Rule(self.formulas.crossover(a.formula, b.formula, rng), a.delay if rng.random() < 0.5 else b.delay)

    def widen(self, rule: Rule, count: int, rng: np.random.Generator, **options: Any) -> Rule:
        """Nearly the same rule with more terms. One that never waits may now wait, but is charged much for it.

        Waiting only pays together with that charge, so a fit that had to find both would often find neither.
        """
        formula = rule.formula
        if not rule.delay and self.formulas.contains(charged := self.formulas.parse(f"{formula} + {_IDLE_CHARGE}")):
            return Rule(self.formulas.widen(charged, count, rng, **options), 1.0)
        return Rule(self.formulas.widen(formula, count, rng, **options), rule.delay)

    def coordinates(self, rule: Rule) -> np.ndarray:
        """The formula's coordinates, then one for the delay."""
        return np.append(self.formulas.coordinates(rule.formula), rule.delay / _DELAY_PER_COORDINATE)

    def moved(self, rule: Rule, coordinates: np.ndarray) -> Rule:
        """The rule with the numbers that these coordinates stand for."""
        delay = float(coordinates[-1]) * _DELAY_PER_COORDINATE
        delay = rule.delay if delay == rule.delay else _tidy(delay)
        return Rule(self.formulas.moved(rule.formula, coordinates[:-1]), delay)

    def parts(self, rule: Rule) -> list[str]:
        """The formula's terms, and `waiting` if the rule has a delay."""
        terms = self.formulas.parts(rule.formula)
        return [*terms, _WAITING] if rule.delay else terms

    def keep(self, rule: Rule, parts: Collection[str], baseline: Rule | None) -> Rule:
        """The rule with only these parts; the others are the baseline's, or absent."""
        terms = [part for part in parts if part != _WAITING]
        formula = self.formulas.keep(rule.formula, terms, baseline.formula if baseline else None)
        if _WAITING in parts or (parts and not rule.delay):
            return Rule(formula, rule.delay)
        return Rule(formula, baseline.delay if baseline else 0.0)

    def encode(self, rule: Rule) -> dict[str, Any]:
        """The formula's text and the delay, which is what journals and saved files hold."""
        if not isinstance(rule, Rule):
            raise LearnkitError(f"{rule!r:.80} is not a job-shop rule. Make one with jobshop.rule(text).")
        return {"formula": str(rule.formula), "delay": float(rule.delay)}

    def decode(self, data: Any) -> Rule:
        """The inverse of `encode`."""
        if not isinstance(data, dict) or set(data) != {"formula", "delay"}:
            raise LearnkitError(f"A job-shop rule has a formula and a delay; found {data!r:.80}.")
        return Rule(self.formulas.parse(data["formula"]), data["delay"])

    def describe(self, rule: Rule) -> str:
        """The formula, how long a machine may wait, and what the features mean."""
        waiting = "No machine waits while it has work."
        if rule.delay:
            waiting = f"A machine may wait for a job, up to {rule.delay:.0%} of the time it needs to finish any other."
        return f"{self.formulas.describe(rule.formula)}\n\n{_MEANING}\n{waiting}{legend(rule.formula, FEATURES)}"

    def parse(self, text: str) -> Rule:
        """Read a formula, which may end in a delay: `time/work_left; delay = 0.3`."""
        found = re.search(r";\s*delay\s*=\s*([0-9]*\.?[0-9]+)\s*$", str(text))
        if found is None:
            return Rule(self.formulas.parse(text))
        return Rule(self.formulas.parse(text[: found.start()]), float(found[1]))

    def unparse(self, rule: Rule) -> str:
        """The text that `parse` reads."""
        return f"{rule.formula}; delay = {rule.delay:g}"

    def syntax(self) -> str:
        """How a rule is written and what its features mean, in words for a proposer's prompt."""
        delay = "It ends in `; delay = D`, where D is from 0 (no machine waits for a job while it has work) to 1."
        return f"{self.formulas.syntax()} {delay} {_MEANING}{glossary(FEATURES)}"

    def export(self, rule: Rule, language: str, name: str) -> str:
        """For `learnkit.export`: the formula, and a scheduler that computes its features."""
        check_features(getattr(rule, "formula", None), tuple(FEATURES), "jobshop")
        source = rule_source(dispatch, rule.formula, language, name, self.describe(rule), delay=float(rule.delay))
        checks = [*formula_checks(rule.formula, language, name), *_schedule_checks(rule, language, f"{name}_schedule")]
        return verified(source, LANGUAGES[language], checks)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "dispatch rules", "formulas": self.formulas}


def rule(text: str, delay: float | None = None) -> Rule:
    """A rule by its name, from a saved file, or typed as a formula. `delay` replaces its own, if it has one."""
    found = find_rule(text, NAMED, DispatchRules(), DispatchRules().parse)
    return found if delay is None else Rule(found.formula, delay)


def _schedule_checks(rule: Rule, language: str, function: str) -> Iterator[Check]:
    """Small shops for an export to schedule. Those with short times have many ties."""
    rng = np.random.default_rng(0)
    for longest in (2, 4, 99, 99):
        machines, times = rng.integers(5, size=(9, 8)), rng.integers(longest + 1, size=(9, 8)).astype(float)
        starts, makespan = start_times(machines, times, program_of(rule.formula), float(rule.delay))
        if language == PYTHON.name:
            yield Check(PYTHON.call(function, machines.tolist(), times.tolist()), starts.tolist())
        else:
            routes = f"(int[]){{{', '.join(map(str, machines.flat))}}}"
            arrays = f"{routes}, {C.literal(times.ravel().tolist())}, (double[{times.size}]){{0}}"
            yield Check(f"{function}({times.shape[0]}, {times.shape[1]}, {arrays})", makespan)


def _tidy(delay: float) -> float:
    return round(min(max(0.0, delay), 1.0), 2)
