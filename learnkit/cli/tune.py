"""`learnkit tune`: learn an external program's parameters."""

import argparse
import contextlib
import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs

import learnkit as lk
from learnkit.cli import options, targets, userfile
from learnkit.errors import LearnkitError
from learnkit.files import refuse_overwriting
from learnkit.phrases import printable

if TYPE_CHECKING:  # The functions import what they use, so that --help loads no numpy.
    from learnkit.domains.programs.command import Command
    from learnkit.domains.programs.scenario import Scenario

_NEVER = 1e9
"""A timeout that only buys isolation: in a worker, the program dies with us even if we are killed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a scenario in TOML, or one of irace's")
    parser.add_argument("--dry-run", action="store_true", help="check the scenario and show commands, but run nothing")
    parser.add_argument(
        "--strategy",
        default="population",
        metavar="NAME",
        help="a strategy's name, or FILE.py[:NAME] (default population)",
    )
    parser.add_argument(
        "--start", action="append", default=[], metavar="PARAMETERS", help="try these first: a saved file, or JSON"
    )
    parser.add_argument(
        "--normalization", metavar="NAME", help="how results are set against the incumbent's, such as log"
    )
    parser.add_argument("--floor", type=float, metavar="X", help="raise smaller results to this")
    parser.add_argument(
        "--capping", action=argparse.BooleanOptionalAction, help="cut short the runs that can no longer matter"
    )
    parser.add_argument("--save", type=options.output_path, metavar="FILE.json", help="write the best parameters here")
    options.add_answer_flags(parser)
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    refuse_overwriting([args.journal, *options.answer_files(args), args.report], [args.scenario])
    scenario = read(args.scenario, args)
    problem, gate = scenario.problem, options.gate_from(args, **scenario.gate)
    start = [targets.candidate(word, problem.space) for word in args.start]
    if args.dry_run:
        args.report = None
        options.show(args, _Plan.of(problem, scenario.command))
        return 0
    with options.quiet_stdout(), run_settings(args, scenario) as settings:
        strategy = userfile.strategy(args.strategy)
        result = lk.learn(problem, strategy, gate=gate, start=start, report=options.live_page(args), **settings)
    with options.saving_answers(args, problem.space, result):
        show(args, scenario, result)
    return 0


def read(path: str, args: argparse.Namespace) -> "Scenario":
    """Read a scenario under whichever of --normalization, --floor and --capping were given, and print its notes."""
    from learnkit.domains.programs.scenario import read_scenario

    scenario = read_scenario(path, **options.given(args, *{"normalization", "floor", "capping"} & vars(args).keys()))
    if vars(args).get("fresh_seeds") and not scenario.command.takes_seed:
        raise LearnkitError(
            "--fresh-seeds needs a command with {seed}. Without it, every run on an instance would be the same. "
            "Add {seed} to the command, or add instances."
        )
    for note in scenario.notes:
        print(f"learnkit: {printable(note)}", file=sys.stderr)
    return scenario


@contextlib.contextmanager
def run_settings(args: argparse.Namespace, scenario: "Scenario") -> Iterator[dict[str, Any]]:
    """Keywords of `learn`: the file's, overridden by the run flags. A flag for one limit replaces all its limits."""
    from learnkit.domains.programs.settings import LIMIT_KEYS

    with options.run_settings(args) as flags:
        replaced = LIMIT_KEYS if flags.keys() & LIMIT_KEYS else ()
        yield {"timeout": _NEVER} | {key: value for key, value in scenario.run.items() if key not in replaced} | flags


def show(args: argparse.Namespace, scenario: "Scenario", result: "lk.Result") -> None:
    """Print the result with the commands that follow from it, and write its page, as the output flags ask."""
    options.show(args, _Tuned(result, scenario.command), page=result)


@attrs.frozen
class _Tuned:
    result: "lk.Result"
    command: "Command"

    def __str__(self) -> str:
        result = self.result
        answers = {"Run it as" if result.accepted else "Keep running": result.best}
        if not result.accepted:
            answers |= {f"On {name!r}, this is proven": found for name, found in self._proven().items()}
            if result.guess is not result.incumbent:
                answers["The best guess, with no guarantee"] = result.guess
        commands = (f"{what}:\n  {printable(self.command.show(found))}" for what, found in answers.items())
        return "\n".join([f"{result}\n", *commands])

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {
            "command": self.command.show(self.result.best),
            "proven_commands": {name: self.command.show(found) for name, found in self._proven().items()},
            "guess_command": self.command.show(self.result.guess),
        }

    def _proven(self) -> dict[str, Any]:
        return {name: found for name, found in self.result.proven.items() if found is not self.result.incumbent}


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
        lines = [f"Instances: {counts}", "The incumbent:", f"  {self.incumbent}", "Random candidates:"]
        return "\n".join(map(printable, lines + [f"  {sample}" for sample in self.samples]))

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)
