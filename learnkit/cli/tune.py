"""`learnkit tune`: learn an external program's parameters."""

import argparse
import shlex
import sys
from typing import Any

import attrs

import learnkit as lk
from learnkit.cli import options

_NEVER = 1e9
"""A timeout that only buys isolation: in a worker, the program dies with us even if we are killed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", help="a scenario in TOML, or one of irace's")
    parser.add_argument("--dry-run", action="store_true", help="check the scenario and show commands, but run nothing")
    parser.add_argument("--strategy", default="population", help="(default population)")
    parser.add_argument("--normalization", help="how results are set against the incumbent's, such as log")
    parser.add_argument("--save", type=options.output_path, metavar="FILE.json", help="write the best parameters here")
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    from learnkit.domains.programs import read_scenario

    scenario = read_scenario(args.scenario)
    problem = scenario.problem
    if args.normalization:
        problem = attrs.evolve(problem, normalization=args.normalization)
    for note in scenario.notes:
        print(f"learnkit: {note}", file=sys.stderr)
    if args.dry_run:
        args.report = None
        options.show(args, _Plan.of(problem, scenario.command))
        return 0

    gate = options.gate_from(args, **_without(scenario.gate, ["risk"] if args.delta is not None else []))
    limited = args.budget is not None or args.seconds is not None
    defaults = {"timeout": _NEVER} | _without(scenario.run, ["budget", "seconds"] if limited else [])
    with options.quiet_stdout(), options.run_settings(args) as settings:
        defaults = _without(defaults, ["workers"] if "executor" in settings else [])
        result = lk.learn(problem, args.strategy, gate=gate, **defaults | settings)
    if args.save:
        lk.save(args.save, problem.space, result.best)
    options.show(argparse.Namespace(json=args.json, report=None), _Tuned(result, scenario.command.show(result.best)))
    if args.report:
        lk.report.write_page(args.report, result)
    return 0


def _without(settings: Any, names: list[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}


@attrs.frozen
class _Tuned:
    result: "lk.Result"
    command: str

    def __str__(self) -> str:
        return f"{self.result}\n\n{'Run it as' if self.result.accepted else 'Keep running'}:\n  {self.command}"

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {"command": self.command}


@attrs.frozen
class _Plan:
    instances: dict[str, int]
    incumbent: str
    samples: list[str]

    @classmethod
    def of(cls, problem: Any, command: Any) -> "_Plan":
        import numpy as np

        rng, first = np.random.default_rng(0), next(iter(problem.subdomains.values()))[0]
        hypotheses = [problem.incumbent, *(problem.space.sample(rng) for _ in range(3))]
        incumbent, *samples = (shlex.join(command.fill(hypothesis, first, 1)) for hypothesis in hypotheses)
        return cls({name: len(cases) for name, cases in problem.subdomains.items()}, incumbent, samples)

    def __str__(self) -> str:
        counts = ", ".join(f"{count} in {name}" for name, count in self.instances.items())
        samples = "\n  ".join(self.samples)
        return f"Instances: {counts}\nThe incumbent:\n  {self.incumbent}\nRandom candidates:\n  {samples}"

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)
