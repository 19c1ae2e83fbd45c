"""learnkit learn: search for a better heuristic, and confirm it."""

import argparse

import learnkit as lk
from learnkit.cli import exporting, options, proposing, targets, userfile
from learnkit.files import refuse_overwriting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help=targets.HELP)
    parser.add_argument("--strategy", metavar="NAME", help="a strategy's name, or FILE.py[:NAME] (default population)")
    parser.add_argument(
        "--start", action="append", default=[], metavar="HYPOTHESIS", help="try this first: a saved file, text or JSON"
    )
    parser.add_argument(
        "--explain", action="store_true", help="say which parts earned the gain, and try a shorter rule"
    )
    parser.add_argument("--save", type=options.output_path, metavar="FILE", help="write the hypothesis to use, as JSON")
    options.add_answer_flags(parser)
    exporting.add_flag(parser)
    targets.add_scoring_flags(parser)
    targets.add_domain_flags(parser)
    proposing.add_flags(parser)
    options.add_run_flags(parser)
    options.add_gate_flags(parser)
    options.add_output_flags(parser)


def run(args: argparse.Namespace) -> int:
    files = [userfile.path_of(spec) for spec in (args.target, args.strategy or "") if ".py" in spec]
    refuse_overwriting([args.journal, *options.answer_files(args), args.export, args.report], files)
    gate = options.gate_from(args)
    with options.quiet_stdout(), options.run_settings(args) as settings:
        problem, domain = targets.problem_of(args)
        exporting.check(args.export, problem.space)
        named = args.strategy or getattr(domain, "STRATEGY", "population")
        strategy = proposing.strategy(args) or userfile.strategy(named)
        if args.explain:
            strategy = lk.credit.Explained(strategy)
        if not options.given(args, "budget", "seconds", "total_cost") and hasattr(domain, "BUDGET"):
            settings["budget"] = domain.BUDGET
        start = [targets.candidate(word, problem.space) for word in args.start]
        result = lk.learn(problem, strategy, gate=gate, start=start, report=options.live_page(args), **settings)
    with options.saving_answers(args, problem.space, result):
        options.show(args, result)
        if args.explain and not args.json:
            print(f"\n{lk.credit.explanation(result)}")
        exporting.write(args.export, problem.space, result.best, accepted=result.accepted)
    return 0
