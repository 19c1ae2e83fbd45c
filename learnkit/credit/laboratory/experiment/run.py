"""An experiment from start to finish: line up the entries, score them, and judge them against a baseline."""

import functools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count
from learnkit.credit.catalog import Entry
from learnkit.credit.laboratory.entries import CONTROLS
from learnkit.credit.laboratory.experiment.lineup import line_up
from learnkit.credit.laboratory.experiment.record import Experiment
from learnkit.credit.laboratory.experiment.results import Findings
from learnkit.credit.laboratory.experiment.runner import Runner
from learnkit.credit.laboratory.experiment.scoring import score
from learnkit.credit.laboratory.experiment.summary import findings_of
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate, Verdict, improvements
from learnkit.evaluation.gate import fewest_cases
from learnkit.evaluation.rules import rule_of
from learnkit.evaluation.trial import judge
from learnkit.phrases import counted, enumeration

_DIVERGED = 1e6  # A verdict counts an error as at most this.
_TIE = 1e-9  # Errors that differ by less, or by less than this share of their size, differ only by rounding.


def run_experiment(
    testbeds: Any = None,
    methods: Any = None,
    *,
    episodes: int = 1000,
    budget: int = 128,
    seeds: int = 5,
    seed: int = 0,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    baseline: Any = None,
    gate: Gate | None = None,
    workers: int = 1,
    executor: Any = None,
    journal: str | os.PathLike[str] | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Experiment:
    """Score credit-assignment methods on testbeds whose true credit is known.

    Args:
        testbeds: names, Worlds, Games or functions that make them, in a list or a mapping from names. By default, all.
        methods: names such as "window:weights=8", factories of temporal methods, or structural functions of
            `(value, parts)`, in a list or a mapping from names. By default, all that need no world model.
        episodes: how many a temporal method learns from.
        budget: how many subsets a structural method may evaluate.
        seeds: how many times to repeat each run.
        seed: another value gives other repetitions.
        sweep: values to try for a setting, in every method and testbed that has it.
        baseline: the method that the others of its kind must beat; by default the first.
        gate: how verdicts are reached. An improvement is the baseline's error less the method's.
        workers: how many processes run the seeds and testbeds. The results do not depend on it.
        executor: a `concurrent.futures.Executor` or a Dask client, to run them on instead.
        journal: a file that keeps each finished run, so that only the missing ones are run the next time.
        progress: called with a testbed's name, the runs done and their total.
    """
    for name, count in (("episodes", episodes), ("budget", budget)):
        check_count(name, count)
    runner = Runner(seeds=seeds, seed=seed, workers=workers, executor=executor, journal=journal, progress=progress)
    gate = Gate() if gate is None else gate
    if not isinstance(gate, Gate):
        raise LearnkitError(f"gate is {gate!r:.60}. Give a Gate, as in gate=lk.Gate(risk=0.05).")
    lineup = line_up(testbeds, methods, sweep, baseline)
    runs = runner.run(functools.partial(score, episodes=episodes, budget=budget), lineup.contests)
    findings = {bed.name: findings_of(bed, rivals, runs[bed.name]) for bed, rivals in lineup.contests}
    baselines = _baselines(findings, lineup.baseline)
    obstacles = _obstacles([bed for bed, _ in lineup.contests], seeds, gate) if baselines else ()
    return Experiment(
        episodes=episodes,
        budget=budget,
        seeds=seeds,
        testbeds=findings,
        verdicts={method: _verdict(findings, method, baselines, gate) for method in baselines},
        baselines=baselines,
        swept=lineup.swept,
        notes=(*lineup.notes, *obstacles, *_oddities(findings, budget)),
    )


def _baselines(findings: Mapping[str, Findings], chosen: str | None) -> dict[str, str]:
    baselines: dict[str, str] = {}
    for found in findings.values():
        baseline = chosen if chosen is not None and chosen in found.scores else next(iter(found.scores))
        baselines |= {method: baseline for method in found.scores if method != baseline}
    return baselines


def _obstacles(testbeds: list[Entry], seeds: int, gate: Gate) -> Iterator[str]:
    """What would keep even the best method from being accepted."""
    if seeds < fewest_cases(gate):
        yield f"No verdict can accept a method on fewer than {fewest_cases(gate)} seeds."
    controls = [testbed.name for testbed in testbeds if testbed.make in CONTROLS]
    if controls and not gate.tolerance:
        yield (
            "A verdict needs a win on every testbed, and the simplest method is already right on a control "
            f"({', '.join(controls)}). Leave the controls out, or give a tolerance."
        )


def _verdict(findings: Mapping[str, Findings], method: str, baselines: Mapping[str, str], gate: Gate) -> Verdict:
    def gain(found: Findings) -> np.ndarray:
        own, other = (
            np.minimum(found.scores[name].curve[-1].errors, _DIVERGED) for name in (method, baselines[method])
        )
        return improvements(np.where(np.isclose(own, other, rtol=_TIE, atol=_TIE), other, own), other, "difference")

    gains = {testbed: gain(found) for testbed, found in findings.items() if method in found.scores}
    rivals = list(baselines.values()).count(baselines[method])
    verdict = judge(gate, gains, rivals=rivals, hypothesis=method)
    return attrs.evolve(verdict, reason=_reason(verdict, gate, rivals))


def _reason(verdict: Verdict, gate: Gate, rivals: int) -> str:
    """The gate's reason in the laboratory's words, with the threshold that a high Pwin still missed."""
    if verdict.accepted:
        return f"It is {'within the tolerance' if gate.tolerance else 'better'} on every testbed."
    offer = (
        f" It would pass with a tolerance of {verdict.supported_tolerance:g}." if verdict.supported_tolerance else ""
    )
    if lost := [name for name, found in verdict.subdomains.items() if found.status == "lost"]:
        return f"It is worse on {enumeration(lost)}.{offer}"
    if not verdict.blockers:
        return "It is within the tolerance everywhere, but surely better nowhere."
    testbed = verdict.blockers[0]
    found, needed = verdict.subdomains[testbed], 1 - rule_of(gate).level(rivals)
    if found.pwin < needed and not gate.tolerance:
        shared = f", since {rivals} methods share the risk" if needed > 1 - rule_of(gate).level(1) else ""
        cause = f"its Pwin is {found.pwin:.4f} and must reach {needed:.4f}{shared}"
    else:
        cause = f"its Pwin is {found.pwin:.4f}, but {counted(found.n, 'seed')} cannot rule out a loss"
    more = f" About {counted(found.cases_needed, 'more seed')} would decide." if found.cases_needed else ""
    return f"On {testbed} {cause}.{more}{offer}"


def _oddities(findings: Mapping[str, Findings], budget: int) -> Iterator[str]:
    for testbed, found in findings.items():
        for method, scored in found.scores.items():
            if not math.isfinite(scored.error):
                yield f"{method} diverged on {testbed}: its estimates were NaN or vast. A smaller rate may help."
            if found.kind == "structural" and scored.curve[-1].spent > budget:
                yield f"{method} went past the budget, and made {scored.curve[-1].spent:,} evaluations on {testbed}."
