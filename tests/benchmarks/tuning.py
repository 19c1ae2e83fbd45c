"""Parameter tuning against irace and Optuna, on the four tasks of the arena in ../shared/arena.

The arena runs each tuner and scores its answer on 400 unseen cases a family. irace needs `Rscript` with the irace
package, on the PATH or in $RSCRIPT.
"""

import argparse
import importlib
import os
import shutil
import statistics
import sys
from dataclasses import replace

from tests.support import shared

SETTINGS = [("walksat", 0), ("dispatch", 0), ("evolution", 0.2), ("anneal", 0.005), ("evolution", 0), ("anneal", 0)]
PLANS = [
    ("learnkit", 3000, 10),
    ("irace", 3000, 5),
    ("optuna", 3000, 5),
    ("optuna-guarded", 3000, 5),
]


def open_arena(module):
    """Import one of the arena's modules, leaving its folder as it is."""
    sys.path.insert(0, str(shared("arena")))
    sys.dont_write_bytecode = True
    return importlib.import_module(module)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuners", nargs="+", default=[tuner for tuner, _, _ in PLANS])
    parser.add_argument("--budgets", nargs="+", type=int, default=[budget for _, budget, _ in PLANS])
    args = parser.parse_args()
    contest = open_arena("contest")
    tasks = contest.TASKS
    for name in ("irace", "optuna"):  # they know nothing of a tolerance, so one run serves both rows of a task
        contest.TUNERS[name] = once_a_task(contest.TUNERS[name])
    columns = [f"{name}, tolerance {tolerance}" if tolerance else name for name, tolerance in SETTINGS]
    print(f"| tuner | budget | seeds | {' | '.join(columns)} |\n{'|---' * (3 + len(columns))}|")
    for tuner, budget, seeds in PLANS:
        if tuner not in args.tuners or budget not in args.budgets:
            continue
        if tuner == "irace" and not (os.environ.get("RSCRIPT") or shutil.which("Rscript")):
            print("| irace | skipped: Rscript was not found |")
            continue
        print(f"| {tuner} | {budget:,} | {seeds} |", end="")
        for name, tolerance in SETTINGS:
            runs = [
                contest.contest(replace(tasks[name], tolerance=tolerance), tuner, budget, seed) for seed in range(seeds)
            ]
            safe, regressed = (
                statistics.fmean(run["safe_gain"] for run in runs),
                sum(bool(run["regressed"]) for run in runs),
            )
            print(f" {safe:.3g} ({regressed}) |", end="", flush=True)
        print()


def once_a_task(tuner):
    answers = {}

    def run(task, budget, seed):
        if (task.name, budget, seed) not in answers:
            answers[task.name, budget, seed] = tuner(task, budget, seed)
        return answers[task.name, budget, seed]

    return run


if __name__ == "__main__":
    main()
