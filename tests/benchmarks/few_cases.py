"""Tuning with 30 cases a family and a few hundred runs, by the contest in ../shared/arena/few_cases.py.

Two tasks are made here, as a check on tasks that had no part in the choice of the search's constants.
"""

import argparse
import importlib
import math
from unittest import mock

import numpy as np

from learnkit.problem import Problem
from tests.benchmarks.tuning import open_arena
from tests.problems import chance

ROWS = [
    *((task, budget, 20) for task in ("xgboost", "network", "walksat", "dispatch") for budget in (300, 1000)),
    ("cadical", 1000, 10),
    ("needle", 300, 10),
    ("pipeline", 300, 10),
]


def needle(config, family, case):
    """Three of twelve numbers matter, each case has an optimum of its own, and the noise has heavy tails."""
    own = chance(case)
    best = [0.55 + 0.05 * family, 0.3, 0.7 - 0.1 * family]
    misses = [config[f"x{axis}"] - value - own.gauss(0, 0.1) for axis, value in zip((1, 5, 9), best, strict=True)]
    distance = misses[0] ** 2 + (misses[1] + misses[0] / 2) ** 2 + misses[2] ** 2
    luck = chance(sorted(config.items()), case)
    return math.exp(own.lognormvariate(0, 0.5) * distance + 0.2 * luck.gauss(0, 1) / luck.uniform(0.2, 1))


def pipeline(config, family, case):
    """One method is better than the default only once its own step is right; too large a step often times out."""
    luck = chance(sorted(config.items()), case)
    step, method = math.log10(config["step"]), "abcd".index(config["method"])
    if luck.random() < step - 0.3:
        return 20.0
    cost = (0.0, 0.3, -0.35, 0.1)[method] + 0.15 * (step - (-1.5, -1, -0.5, -2)[method]) ** 2
    cost += 0.15 * config["cache"] * (family - 1.2) - 0.1 * config["sort"] + (config["share"] - 0.6) ** 2 / 2
    return math.exp(cost + luck.gauss(0, 0.15 + 0.1 * family))


def own_tasks(task):
    numbers = {f"x{axis}": ("real", 0.0, 1.0, False) for axis in range(12)}
    options = {"method": ("cat", list("abcd")), "step": ("real", 1e-3, 10.0, True), "share": ("real", 0.0, 1.0, False)}
    switches = dict.fromkeys(("cache", "sort", "verbose"), ("cat", [0, 1]))
    usual = {"method": "a", "step": 0.03, "share": 0.5} | dict.fromkeys(switches, 0)
    families = ("first", "second", "third")
    return {
        "needle": task("needle", numbers, dict.fromkeys(numbers, 0.0), families, needle),
        "pipeline": task("pipeline", options | switches, usual, families, pipeline),
    }


def with_default_normalization(*, normalization, **parts):
    """The arena names a normalization, and users do not."""
    return Problem(**parts)


@mock.patch("learnkit.Problem", with_default_normalization)
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuners", nargs="+", default=["learnkit", "optuna"])
    parser.add_argument("--tasks", nargs="+", default=[task for task, _, _ in ROWS])
    parser.add_argument("--budgets", nargs="+", type=int, default=[300, 1000])
    parser.add_argument("--first-seed", type=int, default=0, help="develop on other seeds than the contest's")
    args = parser.parse_args()
    contest = open_arena("few_cases")
    tasks = contest.TASKS | importlib.import_module("real").REAL | own_tasks(contest.Task)
    print("| tuner | task | budget | guess | regressed | accepted | proven | wrong |\n" + "|---" * 8 + "|")
    for tuner in args.tuners:
        runs = []
        for name, budget, seeds in ROWS:
            if name in args.tasks and budget in args.budgets:
                row = [contest.play(tasks[name], tuner, budget, args.first_seed + seed) for seed in range(seeds)]
                print(f"| {tuner} | {name} | {budget:,} | {cells(row)} |", flush=True)
                runs += row
        print(f"| {tuner} | all | | {cells(runs)} |")


def cells(runs):
    """Gains with their standard errors, and shares of runs. A peer has only the first two."""

    def cell(column):
        if column not in runs[0]:
            return ""
        values = np.array([run[column] for run in runs], dtype=float)
        if column in ("guess", "proven"):
            return f"{values.mean():.4f} ± {values.std(ddof=1) / math.sqrt(len(values)):.4f}"
        return f"{values.mean():.1%}"

    return " | ".join(map(cell, ("guess", "regressed", "accepted", "proven", "wrong")))


if __name__ == "__main__":
    main()
