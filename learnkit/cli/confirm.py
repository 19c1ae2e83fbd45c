"""learnkit confirm: put given candidates, or a journal's near miss, through the gate."""

import argparse
from typing import Any

import attrs

import learnkit as lk
from learnkit.cli import exporting, options, targets, tune, userfile
from learnkit.files import refuse_overwriting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 0 if a candidate is accepted, 1 if none is, and 2 for bad input."
    parser.add_argument("target", metavar="TARGET", help=f"as for learn ({targets.HELP}), or a scenario of tune's")
    parser.add_argument(
        "candidates",
        nargs="*",
        metavar="CANDIDATE",
        help="a saved file, text that the space can parse, or JSON; with none, the near miss of the --journal",
    )
    parser.add_argument("--save", type=options.output_path, metavar="FILE", help="write the hypothesis to use, as JSON")
    options.add_answer_flags(parser)
    exporting.add_flag(parser)
    targets.add_scoring_flags(parser)
    targets.add_domain_flags(parser)
    parser.add_argument("--strategy", metavar="NAME", help="the strategy that wrote the journal, if it chose the space")
    options.add_run_flags(parser, searching=False)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    is_problem = args.target in targets.DOMAINS or ".py" in args.target
    inputs = [userfile.path_of(args.target), *(word for word in args.candidates if targets.is_file(word))]
    refuse_overwriting([args.journal, *options.answer_files(args), args.export, args.report], inputs)
    result = _confirm_problem(args) if is_problem else _confirm_scenario(args)
    return 0 if result.accepted and (not args.candidates or _is_given(result, args.candidates)) else 1


def _confirm_problem(args: argparse.Namespace) -> "lk.Result":
    gate = _gate(args)
    with options.quiet_stdout(), options.run_settings(args) as settings:
        problem, _ = targets.problem_of(args)
        result = _confirm(args, problem, gate=gate, **settings)
    with options.saving_answers(args, problem.space, result):
        options.show(args, result)
        exporting.write(args.export, problem.space, result.best, accepted=result.accepted)
    return result


def _confirm_scenario(args: argparse.Namespace) -> "lk.Result":
    """The scenario's own budget is that of its search, which the journal has spent, so only a flag sets a limit."""
    scenario = tune.read(args.target, args)
    gate = _gate(args, **scenario.gate)
    with options.quiet_stdout(), tune.run_settings(args, scenario) as settings:
        unwanted = {"rounds", "start", "budget", "seconds", "total_cost"} - options.given(args, *settings).keys()
        result = _confirm(args, scenario.problem, gate=gate, **{k: v for k, v in settings.items() if k not in unwanted})
    with options.saving_answers(args, scenario.problem.space, result):
        tune.show(args, scenario, result)
    return result


def _is_given(result: "lk.Result", words: list[str]) -> bool:
    """The accepted hypothesis may instead be an earlier winner of the journal."""
    space = result.problem.space if result.problem else None
    return result.describe(result.best) in [result.describe(targets.candidate(word, space)) for word in words]


def _gate(args: argparse.Namespace, **defaults: Any) -> "lk.Gate":
    """A retest goes on under the journal's last gate, as far as no flag changes it."""
    if not args.candidates and args.journal:
        defaults |= attrs.asdict(lk.read_journal(args.journal).gate)
        if options.given(args, "risk", "delta", "worst_loss"):
            defaults |= {"delta": None} | ({"worst_loss": None} if args.delta is not None else {})
    return options.gate_from(args, **defaults)


def _confirm(args: argparse.Namespace, problem: "lk.Problem", **settings: Any) -> "lk.Result":
    exporting.check(args.export, problem.space)
    candidates = [targets.candidate(word, problem.space) for word in args.candidates]
    return lk.confirm(problem, candidates or None, report=options.live_page(args), **settings)
