"""An experiment from start to finish: line up the entries, score them, and judge them against a baseline."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from learnkit.checks import check_count
from learnkit.credit.experiment.entries import USUAL_METHODS, Entry, method_entries, swept, testbed_entries
from learnkit.credit.experiment.results import Experiment, Findings
from learnkit.credit.experiment.scoring import blamed, score_game, score_world
from learnkit.credit.temporal import World
from learnkit.credit.testbeds import Game
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate, Verdict, improvements
from learnkit.evaluation.gate import fewest_cases
from learnkit.evaluation.trial import judge

_DIVERGED = 1e6  # the error that a verdict counts at most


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
        progress: called with a testbed's name, the runs done and their total.
    """
    for name, count in (("episodes", episodes), ("budget", budget), ("seeds", seeds)):
        check_count(name, count)
    check_count("seed", seed, least=0)
    beds = testbed_entries("all" if testbeds is None else testbeds)
    rivals = method_entries(USUAL_METHODS if methods is None else methods)
    grid = _grid(sweep or {}, [*beds, *rivals])
    built = [(bed, _build(bed)) for bed in swept(beds, grid)]
    rivals, chosen = _with_baseline(swept(rivals, grid), baseline)
    plan = [
        (bed, made, [rival for rival in rivals if rival.structural == isinstance(made, Game)]) for bed, made in built
    ]
    notes = list(_mismatches(plan, rivals if methods is not None else [], testbeds is not None))
    plan = [step for step in plan if step[2]]
    if not plan:
        raise LearnkitError(" ".join(["There is nothing to run.", *(notes or ["Name a testbed and a method."])]))

    repeats = np.random.SeedSequence(seed).generate_state(seeds).tolist()
    ticks = itertools.count(1)

    def tick(testbed: str) -> None:
        if progress:
            progress(testbed, next(ticks), len(plan) * seeds)

    findings = {
        bed.name: score_game(bed, made, suited, budget, repeats, functools.partial(tick, bed.name))
        if isinstance(made, Game)
        else score_world(bed, made, suited, episodes, repeats, functools.partial(tick, bed.name))
        for bed, made, suited in plan
    }
    gate, baselines = gate or Gate(), _baselines(findings, chosen)
    if baselines and seeds < fewest_cases(gate):
        notes.append(f"No verdict can accept a method on fewer than {fewest_cases(gate)} seeds.")
    return Experiment(
        episodes=episodes,
        budget=budget,
        seeds=seeds,
        testbeds=findings,
        verdicts={method: _verdict(findings, method, baselines, gate) for method in baselines},
        baselines=baselines,
        notes=(*notes, *_oddities(findings, budget)),
    )


def _grid(sweep: Mapping[str, Iterable[Any]], entries: list[Entry]) -> dict[str, list[Any]]:
    grid = {}
    for setting, values in sweep.items():
        if not any(entry.takes(setting) for entry in entries):
            known = dict.fromkeys(name for entry in entries for name in entry.parameters if entry.takes(name))
            offer = ", ".join(name for name in known if name not in ("value", "parts", "world"))
            raise LearnkitError(
                f"No chosen method or testbed has {setting!r} to sweep. They have {offer or 'nothing'}."
            )
        grid[setting] = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        if not grid[setting]:
            raise LearnkitError(f"The sweep of {setting} has no values. List some, as in rate=0.01,0.1.")
    return grid


def _build(testbed: Entry) -> World | Game:
    with blamed(testbed.name):
        made = testbed()
    if not isinstance(made, World | Game):
        raise LearnkitError(f"The testbed {testbed.name} gave {made!r}, expected a World or a Game.")
    return made


def _with_baseline(methods: list[Entry], baseline: Any) -> tuple[list[Entry], str | None]:
    """The methods, joined by the baseline if it is not one of them, and the name that it goes by."""
    if baseline is None or baseline in [method.name for method in methods]:
        return methods, baseline
    [wanted] = method_entries([baseline])
    for method in methods:
        if method.name == wanted.name or (method.make, method.settings) == (wanted.make, wanted.settings):
            return methods, method.name
    return swept([wanted, *methods], {}), wanted.name


def _mismatches(plan: list[tuple[Entry, Any, list[Entry]]], asked: list[Entry], beds_asked: bool) -> Iterator[str]:
    """What the user named, but cannot run for want of a partner of its kind."""
    for method in asked:
        if not any(method in suited for _, _, suited in plan):
            kind, example = ("structural", "gates") if method.structural else ("temporal", "scope")
            yield f"{method.name} was left out: it needs a {kind} testbed, such as {example}."
    for bed, made, suited in plan:
        if beds_asked and not suited:
            kind, example = ("structural", "shapley") if isinstance(made, Game) else ("temporal", "inferred")
            yield f"{bed.name} was left out: it needs a {kind} method, such as {example}."


def _baselines(findings: Mapping[str, Findings], chosen: str | None) -> dict[str, str]:
    baselines: dict[str, str] = {}
    for found in findings.values():
        baseline = chosen if chosen is not None and chosen in found.scores else next(iter(found.scores))
        baselines |= {method: baseline for method in found.scores if method != baseline}
    return baselines


def _verdict(findings: Mapping[str, Findings], method: str, baselines: Mapping[str, str], gate: Gate) -> Verdict:
    def errors(found: Findings, name: str) -> np.ndarray:
        return np.minimum(found.scores[name].curve[-1].errors, _DIVERGED)

    gains = {
        testbed: improvements(errors(found, method), errors(found, baselines[method]), "difference")
        for testbed, found in findings.items()
        if method in found.scores
    }
    return judge(gate, gains, rivals=list(baselines.values()).count(baselines[method]), hypothesis=method)


def _oddities(findings: Mapping[str, Findings], budget: int) -> Iterator[str]:
    for testbed, found in findings.items():
        for method, score in found.scores.items():
            if not math.isfinite(score.error):
                yield f"{method} diverged on {testbed}: its estimates were NaN or vast. A smaller rate may help."
            if found.kind == "structural" and score.curve[-1].spent > budget:
                yield f"{method} ignores the budget, and made {score.curve[-1].spent:,} evaluations on {testbed}."
